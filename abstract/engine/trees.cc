#include "abstract/engine/trees.h"

namespace sorus::engine {
namespace {

constexpr int kMaxDepth = 100;
constexpr Diag<> kLeafCount{"tree-mismatch", "the values are not nested in the same way"};

Result<Val> MapLeaves(Heap& heap, Val tree, function_ref<Val(Val)> replace, int depth = 0,
                      bool in_record = false) {
  using enum Compound;
  tree = heap.Narrowed(tree);
  if (depth > kMaxDepth) return kUnsupported("a value that is so deeply nested, or part of itself");
  if (tree->is_union()) return kUnsupported("a transform of a value whose kind only the run decides");
  if (tree->is_array() || tree->is_number()) {
    DType dtype = (tree->is_array() ? heap.ArrayType(tree) : tree->node->type)->dtype();
    return in_record && !IsInexact(dtype) ? tree : replace(tree);
  }
  if (!tree->is(kTuple) && !tree->is(kList) && !tree->is(kDict) && !tree->is(kRecord)) return tree;
  SORUS_TRY(Val content, heap.Load(tree));
  if (content->is_leaf()) return replace(tree);
  Vals items(content->items);
  for (auto [i, item] : llvm::enumerate(items)) {
    if (tree->is(kDict) && i % 2 == 0) continue;
    SORUS_TRY(item, MapLeaves(heap, item, replace, depth + 1, in_record || tree->is(kRecord)));
  }
  return heap.Make(tree->compound, items);
}

Result<Val> Copy(Heap& heap, Val value, llvm::DenseMap<Val, Val>& copies) {
  if (!value || value->is_static() || value->is_leaf()) return value;
  if (Val known = copies.lookup(value)) return known;
  SORUS_TRY(Val content, heap.Load(value));
  if (value->is_array()) return copies[value] = heap.Array(content, value->layout);
  if (value->is_object()) {
    Val copy = copies[value] = heap.Container(value->compound, content);
    SORUS_TRY(content, Copy(heap, content, copies));
    return heap.SetContent(copy, content), copy;
  }
  Vals items(value->items);
  for (Val& item : items) {
    SORUS_TRY(item, Copy(heap, item, copies));
  }
  return value->is_union() ? heap.Union(value->node, items) : heap.Aggregate(value->compound, items);
}

}  // namespace

Result<Val> LeavesOf(Heap& heap, Val tree) {
  Vals leaves;
  SORUS_CHECK(MapLeaves(heap, tree, [&](Val leaf) { return leaves.emplace_back(leaf); }));
  return heap.Tuple(leaves);
}

Result<Val> WithLeaves(Heap& heap, Val tree, ArrayRef<Val> leaves) {
  SORUS_TRY(Val own, LeavesOf(heap, tree));
  if (own->items.size() != leaves.size()) return kLeafCount();
  return MapLeaves(heap, tree, [&](Val) { return leaves.consume_front(); });
}

Result<Val> Snapshot(Heap& heap, Val value) {
  llvm::DenseMap<Val, Val> copies;
  return Copy(heap, value, copies);
}

}  // namespace sorus::engine
