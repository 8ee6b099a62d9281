// What the modules of one compilation share: source files, types and operators. Contexts share nothing, so
// separate ones may be used on separate threads.
#pragma once

#include "abstract/types/types.h"
#include "ir/source.h"
#include "llvm/ADT/StringMap.h"

namespace sorus {

struct OpDef;

class Context final : public Types {
 public:
  Sources sources;
  llvm::StringMap<const OpDef*> operators;
};

/// The context of a module that was made with one.
inline Context& ContextOf(const Module& module) { return static_cast<Context&>(module.types()); }

}  // namespace sorus
