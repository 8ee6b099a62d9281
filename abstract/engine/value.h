// The values that the engine computes with. Each describes a value of the source program in terms of nodes of
// the typed program, so tuples, closures and objects cost nothing at run time: only their leaves exist there.
#pragma once

#include <cstdint>
#include <vector>

#include "abstract/op_def.h"

namespace sorus::engine {

enum class Layout : uint8_t { kDense, kStrided, kAny };

struct Value;
using Val = const Value*;
using Vals = SmallVector<Val, 4>;

/// Another object that a write may affect, or be affected by.
struct Alias {
  enum class Relation : uint8_t {
    kSame,     ///< It may be this object, or share its memory.
    kHolder,   ///< It is a run-time list that may have this object inside.
    kHeld,     ///< The reverse.
    kSibling,  ///< Both are run-time lists, and one object may be inside both.
  };
  Val object;
  Relation relation = Relation::kSame;

  /// The relation as the other object sees it.
  Relation reverse() const {
    return relation == Relation::kHeld     ? Relation::kHolder
           : relation == Relation::kHolder ? Relation::kHeld
                                           : relation;
  }
  friend bool operator==(const Alias&, const Alias&) = default;
};

struct Value {
  enum class Kind : uint8_t {
    kLeaf,  ///< A node: a number, a constant or a source graph. Inside an object, also a tensor or a list.
    kAggregate,  ///< Immutable items.
    kArray,      ///< An object with identity, whose content is a tensor.
    kContainer,  ///< The same for a list, dict, record or cell. The content is an aggregate, or a run-time
                 ///< list.
    kView,       ///< What `op` gives on items[0], an array or view, and the other items.
    kUnion,      ///< One of the items, as `node` says. An item is null where it has been ruled out.
    kUnbound,    ///< In place of a variable that has no value.
    kLink,       ///< The content of an object that is item number items[1] of the run-time list items[0].
    kUnknown,    ///< The result of a call whose error has been reported. All that uses it is unknown too.
    kStale,      ///< The content of an object that may have been written through another.
  };
  /// As `trips`, asks for a loop to be unrolled however long it is.
  static constexpr int32_t kUnroll = -1;

  Kind kind;
  Compound compound = Compound::kTuple;
  Layout layout = Layout::kDense;
  /// When it was made, by the heap's clock. Static values have 0, and equal ones are the same pointer.
  uint32_t birth = 0;
  /// On the counter of a loop, the number of trips if that is a constant.
  int32_t trips = 0;
  Node* node = nullptr;
  ArrayRef<Val> items;
  const OpDef* op = nullptr;
  Type type = nullptr;                 ///< Of a view, or a stale or linked array.
  const Location* location = nullptr;  ///< Of the write that made a content stale.

  // The heap's own.
  mutable Val content = nullptr;
  mutable std::vector<Alias>* aliases = nullptr;

  bool is_static() const { return birth == 0; }
  bool is_leaf() const { return kind == Kind::kLeaf; }
  bool is_number() const { return is_leaf() && node->type && node->type->is_scalar(); }
  bool is_array() const { return kind == Kind::kArray || kind == Kind::kView; }
  bool is_object() const { return kind == Kind::kArray || kind == Kind::kContainer; }
  bool is_union() const { return kind == Kind::kUnion; }
  bool is(Compound wanted) const {
    return (kind == Kind::kAggregate || kind == Kind::kContainer) && compound == wanted;
  }
  template <typename T>
  const T* literal() const {
    return is_leaf() ? node->literal<T>() : nullptr;
  }
  std::optional<int64_t> integer() const { return is_leaf() ? node->integer() : std::nullopt; }
  /// The object that a view looks into, or this.
  Val root() const { return kind == Kind::kView ? items[0]->root() : this; }
};

constexpr bool IsMutable(Compound compound) {
  return compound == Compound::kList || compound == Compound::kDict || compound == Compound::kRecord ||
         compound == Compound::kCell;
}

}  // namespace sorus::engine
