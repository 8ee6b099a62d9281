#include "abstract/engine/intrinsics/trees.h"

#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/intrinsics/identity.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/pack.h"

namespace sorus::engine {
namespace {

constexpr int kMaxDepth = 100;
constexpr Diag<> kLeafCount{"tree-mismatch", "the values are not nested in the same way", "ValueError"};

/// A mixed number, or a run-time list of them, in the promoted type. Any other value stays as it is.
Result<Val> PromotedLeaf(AbstractHeap& heap, Val leaf) {
  bool is_list = leaf->is(Compound::kList) && leaf->traits.sealed == Traits::kOpen;
  if (!is_list && !leaf->is_union()) return leaf;
  SORUS_TRY(Type type, TypeOf(heap, leaf));
  Type promoted = Promoted(heap.types, type);
  if (promoted == type || (!promoted->is_numeric() && !promoted->is_list())) return leaf;
  // A Python float is rounded, as it is in any arithmetic with a narrower one.
  bool rounds = IsMixedNumber(leaf) && IsInexact(promoted->dtype()) && promoted->dtype() != DType::kF64;
  SORUS_TRY(Node * node,
            rounds ? CastNumber(heap.b, leaf, promoted->number_type()) : Pack(heap, leaf, promoted));
  return Unpack(heap, node);
}

Result<Val> MapLeaves(AbstractHeap& heap, Val tree, function_ref<Val(Val)> replace, int depth = 0,
                      bool in_record = false) {
  using enum Compound;
  tree = heap.Narrowed(tree);
  if (depth > kMaxDepth) return kUnsupported("a value that is so deeply nested, or part of itself");
  if (IsStub(tree) && StubError(tree)->kind == ErrorKind::kNeedsCapture) return StubError(tree);
  SORUS_TRY(tree, PromotedLeaf(heap, tree));
  if (tree->is_union()) return kUnsupported("a transform of a value whose kind only the run decides");
  if (tree->is_array() || tree->is_number()) {
    DType dtype = (tree->is_array() ? heap.ArrayType(tree) : tree->node->type)->dtype();
    return in_record && !IsInexact(dtype) ? tree : replace(tree);
  }
  if (!tree->is(kTuple) && !tree->is(kList) && !tree->is(kDict) && !tree->is(kRecord)) return tree;
  if (tree->traits.sealed != Traits::kOpen) return NeedsCapture(tree->traits.sealed);
  SORUS_TRY(Val content, heap.Load(tree));
  if (content->is_leaf()) return replace(tree);
  Vals items(content->items);
  for (auto [i, item] : llvm::enumerate(items)) {
    if (tree->is(kDict) && i % 2 == 0) continue;
    SORUS_TRY(item, MapLeaves(heap, item, replace, depth + 1, in_record || tree->is(kRecord)));
  }
  return heap.Make(tree->compound, items);
}

/// The content of a container that holds nothing yet.
Val Blank(AbstractHeap& heap, Val content, Compound compound) {
  if (compound == Compound::kCell) return heap.Aggregate(compound, heap.Unbound());
  if (compound != Compound::kDict)
    return heap.Aggregate(compound, content->items.take_front(compound == Compound::kRecord));
  Vals entries(content->items);
  for (size_t i = 1; i < entries.size(); i += 2) entries[i] = heap.Unbound();
  return heap.Aggregate(compound, entries);
}

bool HoldsReferences(Type type) { return type->is_ref() || llvm::any_of(type->items(), HoldsReferences); }

Result<Val> Copy(AbstractHeap& heap, Val value, llvm::DenseMap<Val, Val>& copies, int depth) {
  if (!value || value->is_static()) return value;
  if (depth > kMaxDepth || (value->is_leaf() && HoldsReferences(value->node->type)))
    return kUnsupported("a transform that has to keep a copy of objects that are linked at run time");
  if (value->is_leaf()) return value;
  if (Val known = copies.lookup(value)) return known;
  SORUS_TRY(Val content, heap.Load(value));
  if (value->is_array()) return copies[value] = heap.Array(content);
  if (value->is_container()) {
    // The copy comes first, since its content may lead back to it.
    Val copy = copies[value] = heap.Container(value->compound, Blank(heap, content, value->compound));
    if (copy->is_object()) copy->traits.sealed = value->traits.sealed;
    SORUS_TRY(content, Copy(heap, content, copies, depth + 1));
    SORUS_CHECK(heap.Store(copy, content));
    return copy;
  }
  Vals items(value->items);
  Val identity = value->is(Compound::kClass) ? IdentityOfClass(value) : nullptr;
  if (identity) copies[identity] = identity;
  for (auto [i, item] : llvm::enumerate(items)) {
    InAlternative inside(heap, value, i);
    SORUS_TRY(item, Copy(heap, item, copies, depth));
  }
  return value->is_union() ? heap.Union(value->node, items, value->carrier)
                           : heap.Aggregate(value->compound, items);
}

Result<Val> PromoteNumbers(AbstractHeap& heap, Val tree, int depth) {
  SORUS_TRY(tree, PromotedLeaf(heap, heap.Narrowed(tree)));
  bool is_plain = tree->is(Compound::kTuple) || tree->is(Compound::kList) || tree->is(Compound::kDict);
  if (!is_plain || depth > kMaxDepth || tree->is_boxed() || tree->traits.sealed != Traits::kOpen) return tree;
  SORUS_TRY(Val content, heap.Load(tree));
  Vals items(content->items);
  for (Val& item : items) {
    SORUS_TRY(item, PromoteNumbers(heap, item, depth + 1));
  }
  return ArrayRef(items) == content->items ? tree : heap.Make(tree->compound, items);
}

}  // namespace

Result<Val> WithPromotedNumbers(AbstractHeap& heap, Val tree) { return PromoteNumbers(heap, tree, 0); }

Result<Val> LeavesOf(AbstractHeap& heap, Val tree) {
  Vals leaves;
  SORUS_CHECK(MapLeaves(heap, tree, [&](Val leaf) { return leaves.emplace_back(leaf); }));
  return heap.Tuple(leaves);
}

Result<Val> WithLeaves(AbstractHeap& heap, Val tree, ArrayRef<Val> leaves) {
  SORUS_TRY(Val own, LeavesOf(heap, tree));
  if (own->items.size() != leaves.size()) return kLeafCount();
  return MapLeaves(heap, tree, [&](Val) { return leaves.consume_front(); });
}

Result<Val> Snapshot(AbstractHeap& heap, Val value) {
  llvm::DenseMap<Val, Val> copies;
  return Copy(heap, value, copies, 0);
}

}  // namespace sorus::engine
