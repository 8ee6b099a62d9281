#include "backend/native/layout.h"

namespace sorus::native {
namespace {

void Append(SmallVectorImpl<Word>& words, Type formal, Type own, Border border, bool only_sizes) {
  bool absent = own->kind() != formal->kind();
  if (!only_sizes && formal->is_scalar()) words.push_back({Word::Kind::kNumber, formal->dtype(), own->value(), absent});
  if (!only_sizes && (formal->is_tensor() || formal->is_list()))
    words.push_back({.kind = Word::Kind::kBuffer, .absent = absent});
  for (size_t axis = 0; axis < formal->rank(); ++axis)
    words.push_back({.kind = Word::Kind::kSize, .dim = absent ? Dim::Unknown() : own->dim(axis)});
  if (formal->is_list() && border == Border::kMemory) return;
  for (auto [i, item] : llvm::enumerate(formal->items()))
    Append(words, item, absent ? own : own->item(i), border, only_sizes || formal->is_list());
}

}  // namespace

SmallVector<Word> LayoutOf(Type formal, Type own, Border border) {
  SmallVector<Word> words;
  Append(words, formal, own, border, false);
  return words;
}

}  // namespace sorus::native
