// Primitives as the IR sees them, and the few that give a graph its structure. Operators extend this with
// their rules in abstract/operators/op_def.h.
#pragma once

#include <cstdint>

#include "ir/support.h"

namespace sorus {

enum class Effect : uint8_t {
  kNone,     ///< May be moved, shared or removed.
  kMayFail,  ///< May be shared or removed, but must not run where it would not have.
  kRead,     ///< Makes or reads an object. May be removed, but neither shared nor moved past a store.
  kOrdered,  ///< Keeps its place in the list.
};

struct Primitive {
  enum class Form : uint8_t {
#define SORUS_STRUCTURAL(Id, name, effect, doc) k##Id,
#include "ir/structural.def"
    kOperator,
  };

  Form form;
  Effect effect;
  const char* name;
  const char* doc;
};

#define SORUS_STRUCTURAL(Id, name, effect, doc) \
  inline constexpr Primitive k##Id{Primitive::Form::k##Id, Effect::effect, name, doc};
#include "ir/structural.def"

inline constexpr const Primitive* kStructuralPrimitives[] = {
#define SORUS_STRUCTURAL(Id, name, effect, doc) &k##Id,
#include "ir/structural.def"
};

}  // namespace sorus
