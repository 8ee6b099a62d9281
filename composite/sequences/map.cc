#include "composite/sequences/map.h"

#include "composite/sequences/zip.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kTreeMismatch{
    "tree-mismatch", "hyper_map needs equally nested arguments, not {0} and {1}", "ValueError"};

/// Where `tree` holds what `model` holds at `index`. Dicts may list their keys in different orders.
std::optional<size_t> Counterpart(Type model, size_t index, Type tree) {
  if (tree->items().size() != model->items().size()) return std::nullopt;
  if (IsSequence(model)) return IsSequence(tree) ? std::optional(index) : std::nullopt;
  for (size_t key = 0; tree->is(Compound::kDict) && key < tree->items().size(); key += 2)
    if (tree->item(key) == model->item(index - 1)) return key + 1;
  return std::nullopt;
}

Node* MapLeaves(GraphBuilder& b, Node* function, ArrayRef<Node*> trees) {
  Type model = trees[0]->type;
  if (model->is_list()) throw kUnsupported("hyper_map over a list whose length is known only at run time");
  if (!IsSequence(model) && !model->is(Compound::kDict)) return b.Call(function, trees);
  SmallVector<Node*> results;
  for (size_t i = 0; i < model->items().size(); ++i) {
    if (model->is(Compound::kDict) && i % 2 == 0) {
      results.push_back(b.Item(trees[0], i));
      continue;
    }
    SmallVector<Node*> branches;
    for (Node* tree : trees) {
      std::optional<size_t> index = Counterpart(model, i, tree->type);
      if (!index) throw kTreeMismatch(model, tree->type);
      branches.push_back(b.Item(tree, *index));
    }
    results.emplace_back() = MapLeaves(b, function, branches);
  }
  return b.Make(model->compound(), results);
}

}  // namespace

Result<Node*> Map::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() < 2) throw NoOverload("map", arguments);
  auto rows = Rows(b, "map", arguments.drop_front());
  return b.Tuple(llvm::map_to_vector(rows, [&](ArrayRef<Node*> row) { return b.Call(arguments[0], row); }));
}

Result<Node*> HyperMap::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() < 2) throw NoOverload("hyper_map", arguments);
  return MapLeaves(b, arguments[0], arguments.drop_front());
}

}  // namespace sorus
