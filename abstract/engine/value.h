// The values that the engine computes with. Each describes a value of the source program in terms of nodes of
// the typed program, so tuples, closures and objects cost nothing at run time: only their leaves exist there.
// The exception is an object that escapes (objects/escape.h), which is boxed.
#pragma once

#include <cstdint>
#include <vector>

#include "abstract/operators/op_def.h"

namespace sorus::engine {

struct Origin;
struct Value;
using Val = const Value*;
using Vals = SmallVector<Val, 4>;

/// Another object that a write may affect, or be affected by.
struct Alias {
  enum class Relation : uint8_t {
    kSame,     ///< It may be this object, or share its memory.
    kHolder,   ///< It is a run-time list that may have this object inside.
    kHeld,     ///< It may be inside this object, which is a run-time list.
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

/// What is known of an object that is not boxed. One that comes from a join or a call has the join of its
/// sources' traits.
struct Traits {
  /// A join or a call may replace a view by an array with a row-major copy as its content. This says how the
  /// strides that NumPy would have compare with that content's.
  enum class Strides : uint8_t {
    kExact,    ///< They are the content's.
    kOrdered,  ///< In the same order, but perhaps with gaps.
    kUnknown,
  };
  enum class Owner : uint8_t {
    kProgram,
    kCaller,
    kEither,     ///< Its handle is negative in the runs where the program made it.
    kUntracked,  ///< It may be a copy that stands in for something of the caller's, and has no handle.
  };
  static constexpr int32_t kOpen = -1;

  Strides strides = Strides::kExact;
  Owner owner = Owner::kProgram;
  /// The caller has been told of it as it is now (objects/exports.h), so it has to be boxed if it changes.
  bool is_published = false;
  /// It is a view that a join or a call has made anew, and the program may hold it under another name too.
  bool may_be_other_view = false;
  /// The handle of a caller's list whose items were not captured. Its content is only what has been appended.
  int32_t sealed = kOpen;

  bool has_handle() const { return owner == Owner::kCaller || owner == Owner::kEither; }
  friend bool operator==(Traits, Traits) = default;
};

struct Value {
  enum class Kind : uint8_t {
    kLeaf,  ///< A node: a number, a constant or a source graph. Inside an object, also a tensor or a list.
    kAggregate,   ///< Immutable items.
    kArray,       ///< An object with identity, whose content is a tensor.
    kContainer,   ///< A list, dict, record or cell with identity. Its content is an aggregate or a run-time
                  ///< list.
    kBoxed,       ///< A container that lies in memory. The items are a label and a reference.
    kBoxedArray,  ///< An array that lies in memory. arrays/boxed_arrays.h lists its items.
    kView,        ///< What `op` gives on items[0], which is any array, and the other items.
    kUnion,       ///< One of the items, as `node` says. An item is null where it has been ruled out.
    kUnbound,     ///< In place of a variable that has no value.
    kLink,        ///< The content of an object that is item number items[1] of the run-time list items[0].
    kUnknown,     ///< The result of a call whose error has been reported. All that uses it is unknown too.
    kClobbered,   ///< The content of an object after a write to an alias. The object escapes if this is read.
  };
  /// As `trips`, asks for a loop to be unrolled however long it is.
  static constexpr int32_t kUnroll = -1;

  Kind kind;
  Compound compound = Compound::kTuple;
  /// A function's parameter, whose writes its callers repeat on their arguments.
  mutable bool is_parameter = false;
  mutable Traits traits;
  /// When it was made, by the heap's clock. Static values have 0, and equal ones are the same pointer.
  uint32_t birth = 0;
  /// On the counter of a loop, the number of trips if that is a constant.
  int32_t trips = 0;
  /// When an object was last written to, on any path.
  mutable uint32_t written_at = 0;
  Node* node = nullptr;
  ArrayRef<Val> items;
  const OpDef* op = nullptr;
  Type type = nullptr;    ///< Of a view, or a boxed, clobbered or linked array.
  Val carrier = nullptr;  ///< A union's number, in the promoted type (flow/mixed_numbers.h).

  // For objects. Views have `block` and `token` too.
  Origin* origin = nullptr;
  mutable Val handle = nullptr;  ///< The int by which the caller knows it.
  FuncGraph* block = nullptr;    ///< Where it was made.
  mutable Val token = nullptr;   ///< Its identity at run time, once that is needed.
  /// Of a view that may be an argument of the entry: an int, which is its position, or else -1.
  mutable Val argument = nullptr;

  // AbstractHeap maintains these.
  mutable Val content = nullptr;
  mutable std::vector<Alias>* aliases = nullptr;

  bool is_static() const { return birth == 0; }
  bool is_leaf() const { return kind == Kind::kLeaf; }
  bool is_number() const { return is_leaf() && node->type && node->type->is_scalar(); }
  bool is_array() const { return kind == Kind::kArray || kind == Kind::kView || kind == Kind::kBoxedArray; }
  bool is_view() const { return kind == Kind::kView; }
  /// Whether the heap holds its content.
  bool is_object() const { return kind == Kind::kArray || kind == Kind::kContainer; }
  bool is_boxed() const { return kind == Kind::kBoxed || kind == Kind::kBoxedArray; }
  bool is_container() const { return kind == Kind::kContainer || kind == Kind::kBoxed; }
  bool is_union() const { return kind == Kind::kUnion; }
  bool is(Compound wanted) const {
    return (kind == Kind::kAggregate || is_container()) && compound == wanted;
  }
  template <typename T>
  const T* literal() const {
    return is_leaf() ? node->literal<T>() : nullptr;
  }
  std::optional<int64_t> integer() const { return is_leaf() ? node->integer() : std::nullopt; }
  /// The array that a view looks into, or this.
  Val root() const { return is_view() ? items[0]->root() : this; }
};

constexpr bool IsMutable(Compound compound) {
  return compound == Compound::kList || compound == Compound::kDict || compound == Compound::kRecord ||
         compound == Compound::kCell;
}

}  // namespace sorus::engine
