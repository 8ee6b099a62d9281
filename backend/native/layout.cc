#include "backend/native/layout.h"

namespace sorus::native {
namespace {

void Append(SmallVectorImpl<Word>& words, Type formal, Type own) {
  bool absent = own->kind() != formal->kind();
  if (formal->is_scalar())
    words.push_back({Word::Kind::kNumber, PartOf(formal->dtype()), own->value(), absent});
  if (formal->is_scalar() && IsComplex(formal->dtype()))
    words.push_back({.kind = Word::Kind::kImaginary, .dtype = PartOf(formal->dtype()), .absent = absent});
  if (formal->is_tensor() || formal->is_list())
    words.push_back({.kind = Word::Kind::kBuffer, .absent = absent});
  for (size_t axis = 0; axis < formal->rank(); ++axis)
    words.push_back({.kind = Word::Kind::kSize, .dim = absent ? Dim::Unknown() : own->dim(axis)});
  if (formal->is_list()) return;
  for (auto [i, item] : llvm::enumerate(formal->items())) Append(words, item, absent ? own : own->item(i));
}

}  // namespace

SmallVector<Word> LayoutOf(Type formal, Type own) {
  SmallVector<Word> words;
  Append(words, formal, own);
  return words;
}

SmallVector<Word> LayoutOfParameters(const FuncGraph& graph) {
  SmallVector<Word> words;
  for (const Parameter* parameter : graph.parameters()) Append(words, parameter->type, parameter->type);
  return words;
}

SmallVector<bool> InRegisters(ArrayRef<Word> parameters) {
  int floats = 8, integers = 5;  // One more holds the call.
  SmallVector<bool> fits;
  for (const Word& word : parameters)
    fits.push_back((IsFloat(word.dtype) && !IsHalf(word.dtype) ? floats : integers)-- > 0);
  return fits;
}

}  // namespace sorus::native
