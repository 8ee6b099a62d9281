#include "backend/native/abi/marshal.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "backend/native/abi/layout.h"

namespace sorus::native {
namespace {

/// Whether an item of a union is an alternative that it does not hold.
bool IsIdle(Type type, ArrayRef<Datum> items, size_t index) {
  return type->is(Compound::kUnion) && index > 0 &&
         std::cmp_not_equal(items[0].number()->As<int64_t>() + 1, index);
}

Datum DatumOfConstant(Type type) {
  if (const auto* number = type->literal<Number>()) return *number;
  if (const auto* text = type->literal<StringRef>()) return Datum(text->str());
  if (!type->is_aggregate()) return {};
  std::vector<Datum> items;
  for (Type item : type->items()) items.push_back(DatumOfConstant(item));
  return {type->compound(), std::move(items)};
}

}  // namespace

void Marshal::Bind(Dim dim, int64_t value) {
  if (auto found = llvm::find(interface_.sizes, dim.symbol()); found != interface_.sizes.end())
    sizes_[found - interface_.sizes.begin()] = value;
}

void Marshal::Lend(void* data, int64_t length, uint64_t*& words) {
  buffers_.push_front({.data = data, .length = length});
  *words++ = reinterpret_cast<uint64_t>(&buffers_.front());
}

void* Marshal::DataOf(const Array& array) {
  Buffer* copy = call_.heap.guard_pages ? call_.heap.Allocate(array.bytes()) : nullptr;
  if (!copy) return array.data();
  std::copy_n(static_cast<const char*>(array.data()), array.bytes(), static_cast<char*>(copy->data));
  return guarded_copies_.emplace_front(call_.heap.Detach(copy)).get();
}

void Marshal::WriteUndefined(Type type, uint64_t*& words) {
  for (const Word& word : LayoutOf(type))
    *words++ = word.is_counted() ? reinterpret_cast<uint64_t>(&call_.nothing) : 0;
}

void Marshal::Write(Type type, const Datum& value, uint64_t*& words) {
  if (type->is_ref()) {
    WriteUndefined(type, words);
  } else if (type->is_scalar() && IsComplex(type->dtype())) {
    for (Number part : {value.number()->real(), value.number()->imag()}) *words++ = part.bits();
  } else if (type->is_scalar()) {
    Bind(type->value(), *words++ = value.number()->bits());
  } else if (type->is_tensor()) {
    if (interface_.lends) {
      *words++ = reinterpret_cast<uint64_t>(call_.heap.Lend(value.array()->data()));
    } else {
      Lend(DataOf(*value.array()), 0, words);
    }
    for (auto [dim, size] : llvm::zip(type->shape(), value.shape())) Bind(dim, *words++ = size);
  } else if (type->is_list()) {
    WriteList(type->item(0), value.items()->values, words);
  } else {
    for (auto [i, item] : llvm::enumerate(type->items()))
      IsIdle(type, value.items()->values, i) ? WriteUndefined(item, words)
                                             : Write(item, value.items()->values[i], words);
  }
}

void Marshal::WriteList(Type item, ArrayRef<Datum> items, uint64_t*& words) {
  const ItemLayout& layout = list_layouts_.try_emplace(item, item).first->second.layout;
  uint64_t* next = nullptr;
  if (interface_.lends) {
    // The run must be able to free the list. Otherwise its references to the items would make the first write
    // to each one copy it.
    Buffer* list = call_.heap.Allocate(8 * layout.words * items.size());
    if (!list) throw std::bad_alloc();
    list->items = &layout;
    list->length = std::ssize(items);
    *words++ = reinterpret_cast<uint64_t>(list);
    next = static_cast<uint64_t*>(list->data);
  } else {
    next = lists_.emplace_front(layout.words * items.size()).data();
    Lend(next, items.size(), words);
  }
  for (const Datum& value : items) Write(item, value, next);
}

bool Marshal::TakeEffects(Effects& effects) {
  reading_ = Reading::kResults;
  effects.published.clear();
  effects.objects.clear();
  for (auto [handle, number, holder] :
       call_.publications ? call_.publications->all() : std::span<const PublishedValue>()) {
    const PublicationForm& form = interface_.forms[number - 1];
    std::optional<Datum> value = TakeField(*holder, form.value, form.holder.fields[0]);
    if (!value) return false;
    effects.published.push_back({handle, DatumOfConstant(form.key), *std::move(value)});
    call_.heap.Disown(holder);
  }
  reading_ = Reading::kObjects;
  std::unordered_map<Type, ObjectLayout> layouts;
  // Each object may add more to the end.
  for (size_t i = 0; i < objects_.size(); ++i) {
    auto [object, type] = objects_.begin()[i];
    ArrayRef<Type> types = type->object()->fields;
    std::vector<Datum> fields;
    fields.reserve(types.size());
    for (auto [field, slots] : llvm::zip(types, layouts.try_emplace(type, types).first->second.fields)) {
      std::optional<Datum> value = TakeField(*object, field, slots);
      if (!value) return false;
      fields.push_back(*std::move(value));
    }
    effects.objects.emplace_back(Compound::kTuple, std::move(fields));
    call_.heap.Disown(object);
  }
  return true;
}

std::optional<Datum> Marshal::TakeField(const Object& object, Type type, ArrayRef<Slot> slots) {
  SmallVector<uint64_t, 8> words(slots.size());
  for (auto [word, slot] : llvm::zip(words, slots))
    std::memcpy(&word, reinterpret_cast<const char*>(&object) + slot.offset, slot.bytes());
  const uint64_t* next = words.data();
  return Read(type, next, true);
}

Datum Marshal::ReadReference(Type type, uint64_t word) {
  if (word == reinterpret_cast<uint64_t>(&call_.nothing)) return {};
  if (reading_ == Reading::kMessage) return {Compound::kReference, {}};
  auto* object = reinterpret_cast<Object*>(word);
  auto [found, is_new] = objects_.try_emplace(object, type);
  // Its fields will be taken, so it must never be freed.
  object->owners += is_new;
  return {Compound::kReference, {Number::Int(found - objects_.begin())}};
}

void Marshal::Skip(Type type, const uint64_t*& words, bool owned) {
  for (const Word& word : LayoutOf(type)) {
    if (owned && word.kind == Word::Kind::kBuffer) call_.heap.Release(reinterpret_cast<Buffer*>(*words));
    if (owned && word.kind == Word::Kind::kObject) call_.heap.Release(reinterpret_cast<Object*>(*words));
    ++words;
  }
}

std::optional<Datum> Marshal::Take(Type type, const uint64_t*& words) {
  reading_ = Reading::kResults;
  return Read(type, words, true);
}

std::optional<Datum> Marshal::Read(Type type, const uint64_t*& words, bool owned) {
  if (type->is_ref()) return ReadReference(type, *words++);
  if (type->is_scalar()) {
    Number number(type->number_type());
    for (size_t done = 0, part = ByteSize(PartOf(type->dtype())); done < ByteSize(type->dtype());
         done += part)
      std::memcpy(static_cast<char*>(number.data()) + done, words++, part);
    return type->literal<Number>() ? *type->literal<Number>() : number;
  }
  if (type->is_tensor()) return ReadTensor(type, words, owned);
  if (type->is_list()) return ReadList(type, words, owned);
  if (const auto* text = type->literal<StringRef>()) return Datum(text->str());
  if (!type->is_aggregate()) return Datum();
  std::vector<Datum> items;
  items.reserve(type->items().size());
  for (Type item_type : type->items()) {
    if (IsIdle(type, items, items.size())) {
      Skip(item_type, words, owned);
      items.emplace_back();
      continue;
    }
    std::optional<Datum> item = Read(item_type, words, owned);
    if (!item) return std::nullopt;
    items.push_back(*std::move(item));
  }
  return Datum(type->compound(), std::move(items));
}

std::optional<Datum> Marshal::ReadTensor(Type type, const uint64_t*& words, bool owned) {
  auto* buffer = reinterpret_cast<Buffer*>(*words);
  Extents shape(words + 1, words + 1 + type->rank());
  words += 1 + type->rank();
  if (buffer == &call_.nothing || (reading_ == Reading::kObjects && buffer->is_lent())) return Datum();
  std::optional<int64_t> bytes = ByteSize(type->dtype(), shape);
  if (!bytes) return std::nullopt;
  if (owned && buffer->owners == 1) return Array(type->dtype(), std::move(shape), call_.heap.Detach(buffer));
  // The host may write to a result, so none shares memory with an argument or with another result.
  Buffer* copy = call_.heap.Allocate(*bytes);
  if (!copy) return std::nullopt;
  Array array(type->dtype(), std::move(shape), call_.heap.Detach(copy));
  if (array.bytes()) std::memcpy(array.data(), buffer->data, array.bytes());
  if (owned) call_.heap.Release(buffer);
  return array;
}

std::optional<Datum> Marshal::ReadList(Type type, const uint64_t*& words, bool owned) {
  auto* list = reinterpret_cast<Buffer*>(*words++);
  bool last_owner = owned && list->owners == 1;
  std::vector<Datum> items;
  const auto* next = static_cast<const uint64_t*>(list->data);
  for (int64_t i = 0; i < list->length; ++i) {
    std::optional<Datum> item = Read(type->item(0), next, last_owner);
    if (!item) return std::nullopt;
    items.push_back(*std::move(item));
  }
  if (last_owner) list->length = 0;
  if (owned) call_.heap.Release(list);
  return Datum(Compound::kList, std::move(items));
}

}  // namespace sorus::native
