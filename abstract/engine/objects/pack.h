// Turns values into single nodes and back, where the run has to hold them whole: as the entry's arguments and
// result, as the items of a list of run-time length, in the fields of boxed objects, and in messages.
#pragma once

#include "abstract/engine/objects/heap.h"
#include "abstract/engine/objects/item_types.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace sorus::engine {

/// The type of a value at this point. A record shows only its class, and a closure only its graph.
Result<Type> TypeOf(AbstractHeap& heap, Val value);
/// The type with which a run-time list or a field holds a value, as labels.h describes.
Result<Type> StoredTypeOf(AbstractHeap& heap, Val value);
/// The join of all the items of a list's content. `never` if there are none.
Result<Type> ItemTypeOf(AbstractHeap& heap, Val content, Constants constants = Constants::kForget);

/// Makes Pack use the stored form (labels.h), and track the aliases of the objects that go into `list`.
struct Storing {
  Val list = nullptr;
  bool is_addition = false;  ///< They were not in the list before.
  bool may_repeat = false;   ///< Set if the list may now hold some object twice.
  llvm::SmallPtrSet<Val, 4> seen;
};

/// The value as one node of `type`, which must hold the value's own type or be its promotion. Without
/// `storing`, the node is plain data: boxed objects are copied.
Result<Node*> Pack(AbstractHeap& heap, Val value, Type type, Storing* storing = nullptr);
/// Like Pack above, with the type that TypeOf or StoredTypeOf gives.
Result<Node*> Pack(AbstractHeap& heap, Val value);
Result<Node*> PackStored(AbstractHeap& heap, Val value);
/// A run-time list with the items of a list's content.
Result<Node*> PackList(AbstractHeap& heap, Val content, Type item, Storing* storing);
/// Makes objects for the arrays and containers in a node, which was read from the list `owner`, if any.
Val Unpack(AbstractHeap& heap, Node* node, Val owner = nullptr);

}  // namespace sorus::engine
