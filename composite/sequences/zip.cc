#include "composite/sequences/zip.h"

#include <algorithm>

namespace sorus {
namespace {

constexpr Diag<StringRef, size_t, Type> kNotSequence{
    "not-a-sequence", "sequence {1} of {0} is {2}, and not a tuple or a list of known length"};

}  // namespace

SmallVector<SmallVector<Node*>> Rows(GraphBuilder& b, StringRef caller, ArrayRef<Node*> sequences) {
  size_t length = sequences.empty() ? 0 : SIZE_MAX;
  for (auto [position, sequence] : llvm::enumerate(sequences)) {
    if (!IsSequence(sequence->type)) throw kNotSequence(caller, position + 1, sequence->type);
    length = std::min(length, sequence->type->items().size());
  }
  SmallVector<SmallVector<Node*>> rows(length);
  for (size_t i = 0; i < length; ++i)
    for (Node* sequence : sequences) rows[i].push_back(b.Item(sequence, i));
  return rows;
}

Result<Node*> ZipOperation::Generate(GraphBuilder& b, ArrayRef<Node*> sequences) const {
  auto rows = Rows(b, "zip", sequences);
  return b.Tuple(llvm::map_to_vector(rows, [&](ArrayRef<Node*> row) { return b.Tuple(row); }));
}

}  // namespace sorus
