// Turns values into single nodes and back, where the run has to hold them whole: as the entry's arguments and
// result, as the items of a list of run-time length, and in messages.
#pragma once

#include "abstract/engine/heap.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace sorus::engine {

/// What comes of looking into a value that holds the unknown one. It is never shown.
inline constexpr Diag<> kDependsOnError{"depends-on-error", "this depends on an earlier error"};

/// The abstract value that describes a value now. A record shows only its class, and a closure only its
/// graph.
Result<Type> TypeOf(Heap& heap, Val value);
/// The type with which a run-time list holds a value. A record or a function becomes a dict with a marker.
Result<Type> StoredTypeOf(Heap& heap, Val value);

/// Follows the objects that are packed into a run-time list.
struct Storing {
  Val list;
  bool is_addition = false;  ///< They were not in the list before.
  bool may_repeat = false;   ///< Set if the list may now hold some object twice.
  llvm::SmallPtrSet<Val, 4> seen;
};

/// The type that holds items of both types in one list. Numbers are promoted, sizes that differ become
/// unknown, and kinds that differ make a union.
Type JoinItems(Context& types, Type a, Type b);
/// The join of all the items of a list's content. `never` if there are none.
Result<Type> ItemTypeOf(Heap& heap, Val content);

/// A node of a type that holds the value's.
Result<Node*> Pack(Heap& heap, Val value, Type type, Storing* owner = nullptr);
/// The same, with the value's own type.
Result<Node*> Pack(Heap& heap, Val value);
/// A run-time list with the items of a list's content.
Result<Node*> PackList(Heap& heap, Val content, Type item, Storing* owner);
/// Makes new objects for the arrays and containers in a node, which was read from the list `owner`, if any.
Val Unpack(Heap& heap, Node* node, Val owner = nullptr);

/// Converts a number to a type that it was promoted to. A Python int that does not fit raises OverflowError.
Result<Node*> Promote(Builder& b, Node* number, NumberType type);

}  // namespace sorus::engine
