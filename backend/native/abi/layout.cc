#include "backend/native/abi/layout.h"

#include <utility>

namespace sorus::native {
namespace {

void Append(SmallVectorImpl<Word>& words, Type formal, Type own) {
  bool absent = own->kind() != formal->kind();
  if (formal->is_scalar())
    words.push_back({Word::Kind::kNumber, PartOf(formal->dtype()), own->value(), absent});
  if (formal->is_scalar() && !IsComplex(formal->dtype())) words.back().constant = formal->literal<Number>();
  if (formal->is_scalar() && IsComplex(formal->dtype()))
    words.push_back({.kind = Word::Kind::kImaginary, .dtype = PartOf(formal->dtype()), .absent = absent});
  if (formal->is_tensor() || formal->is_list())
    words.push_back({.kind = Word::Kind::kBuffer, .absent = absent});
  if (formal->is_ref()) words.push_back({.kind = Word::Kind::kObject, .absent = absent});
  for (size_t axis = 0; axis < formal->rank(); ++axis)
    words.push_back({.kind = Word::Kind::kSize, .dim = absent ? Dim::Unknown() : own->dim(axis)});
  if (formal->is_list()) return;
  size_t first = words.size();
  for (auto [i, item] : llvm::enumerate(formal->items())) Append(words, item, absent ? own : own->item(i));
  if (formal->is(Compound::kUnion)) words[first].is_small = formal->items().size() <= UINT8_MAX;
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

ObjectLayout::ObjectLayout(ArrayRef<Type> field_types) {
  for (Type type : field_types) {
    fields.emplace_back();
    for (const Word& word : LayoutOf(type)) fields.back().push_back({word, 0});
  }
  size_t end = sizeof(Object);
  for (size_t bytes : {8, 4, 2, 1})
    for (auto& field : fields)
      for (Slot& slot : field)
        if (slot.bytes() == bytes) slot.offset = std::exchange(end, end + bytes);
  words = llvm::divideCeil(end, 8);
}

OwningWords::OwningWords(const ObjectLayout& object) : words(object.words) {
  for (const auto& field : object.fields)
    for (const Slot& slot : field) Add(slot.word, slot.offset / 8);
}

OwningWords::OwningWords(Type list_item) : words(0) {
  for (const Word& word : LayoutOf(list_item)) Add(word, words++);
}

void OwningWords::Add(const Word& word, int64_t place) {
  if (word.kind == Word::Kind::kBuffer) owning.insert(owning.begin() + buffers++, place);
  if (word.kind == Word::Kind::kObject) owning.push_back(place);
}

SmallVector<bool> InRegisters(ArrayRef<Word> parameters) {
  int floats = 8, integers = 5;  // The sixth integer register holds the SorusCall.
  SmallVector<bool> fits;
  for (const Word& word : parameters)
    fits.push_back((IsFloat(word.dtype) && !IsHalf(word.dtype) ? floats : integers)-- > 0);
  return fits;
}

}  // namespace sorus::native
