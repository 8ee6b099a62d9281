#include "abstract/types/types.h"

#include <algorithm>

#include "llvm/Support/xxhash.h"

namespace sorus {

using Kind = Abstract::Kind;

Type Types::Intern(Abstract key) {
  auto note = [&](uint32_t newest_local, bool is_symbolic) {
    key.newest_local_ = std::max(key.newest_local_, newest_local);
    key.is_symbolic_ |= is_symbolic;
  };
  note(key.value_.newest_local(), !key.value_.terms().empty());
  for (Dim dim : key.shape_) note(dim.newest_local(), !dim.constant());
  for (Type item : key.items_) note(item->newest_local_, item->is_symbolic_);

  // Tensors are the most common by far, and their dims lie side by side without padding.
  size_t hash = key.is_tensor()
                    ? llvm::xxh3_64bits(StringRef(reinterpret_cast<const char*>(key.shape_.data()),
                                                  key.rank() * sizeof(Dim))) +
                          static_cast<size_t>(key.dtype())
                    : static_cast<size_t>(llvm::hash_combine(
                          key.kind_, key.compound_, key.dtype(), key.value_, key.graph_, key.object_,
                          key.items_, key.literal_ ? Hash(*key.literal_) : llvm::hash_code(0)));
  for (auto& [_, known] : llvm::make_range(interned_.equal_range(hash)))
    if (known == key) return &known;

  if (!key.shape_.empty()) key.shape_ = key.shape_.copy(arena_);
  if (!key.items_.empty()) key.items_ = key.items_.copy(arena_);
  if (const auto* text = key.literal<StringRef>()) key.literal_ = text->copy(arena_);
  if (const auto* name = key.literal<Name>()) key.literal_ = Name{name->path.copy(arena_)};
  return &interned_.emplace(hash, key)->second;
}

Type Types::Scalar(NumberType type, Dim value) {
  if (type.dtype == DType::kI64 && value.constant()) return TypeOf(Number(type, value.offset()));
  Abstract key(Kind::kScalar);
  key.number_ = type;
  if (type.dtype == DType::kI64) key.value_ = value;
  return Intern(key);
}

Type Types::Tensor(DType dtype, ArrayRef<Dim> shape) {
  Abstract key(Kind::kTensor);
  key.number_ = {dtype};
  key.shape_ = shape;
  return Intern(key);
}

Type Types::TensorOrScalar(DType dtype, ArrayRef<Dim> shape) {
  return shape.empty() ? Scalar({dtype}) : Tensor(dtype, shape);
}

Type Types::List(Type item) {
  Abstract key(Kind::kList);
  key.items_ = item;
  return Intern(key);
}

Type Types::Aggregate(Compound compound, ArrayRef<Type> items) {
  Abstract key(Kind::kAggregate);
  key.compound_ = compound;
  key.items_ = items;
  return Intern(key);
}

Type Types::Graph(const FuncGraph* graph) {
  Abstract key(Kind::kGraph);
  key.graph_ = graph;
  return Intern(key);
}

Type Types::NewRef(StringRef name) {
  std::string unique = name.str();
  for (size_t number = objects_.size(); objects_.contains(unique); ++number) unique = Str(name, '_', number);
  auto& entry = *objects_.try_emplace(unique).first;
  entry.second.name = entry.first();
  Abstract key(Kind::kRef);
  key.object_ = &entry.second;
  return Intern(key);
}

void Types::SetField(Type ref, size_t index, Type field) {
  std::vector<Type>& fields = ref->object_->fields;
  if (index == fields.size()) fields.emplace_back();
  fields[index] = field;
}

const Array* Types::Keep(DType dtype, ArrayRef<int64_t> shape, const void* elements) {
  Array array(dtype, Extents(shape.begin(), shape.end()), nullptr);
  StringRef bytes(static_cast<const char*>(elements), array.bytes());
  bool is_small = array.size() <= kSmallArray;
  size_t hash = is_small ? static_cast<size_t>(llvm::hash_value(bytes)) : 0;
  for (auto [_, known] : llvm::make_range(small_arrays_.equal_range(hash)))
    if (known->dtype() == dtype && known->shape() == array.shape() &&
        bytes == StringRef(static_cast<const char*>(known->data()), bytes.size()))
      return known;
  void* copy = arena_.Allocate(bytes.size() + 1, alignof(std::max_align_t));
  llvm::copy(bytes, static_cast<char*>(copy));
  // The arena owns the copy, so the array only borrows it.
  const Array* kept = Keep({dtype, array.shape(), std::shared_ptr<void>(std::shared_ptr<void>(), copy)});
  if (is_small) small_arrays_.emplace(hash, kept);
  return kept;
}

Type Types::TypeOf(const Literal& literal) {
  if (const auto* array = std::get_if<const Array*>(&literal))
    return Tensor((*array)->dtype(), Shape((*array)->shape().begin(), (*array)->shape().end()));
  const auto* number = std::get_if<Number>(&literal);
  Abstract key(number ? Kind::kScalar : Kind::kStatic);
  key.literal_ = literal;
  if (number) {
    key.number_ = number->type();
    bool fits = number->dtype() != DType::kU64 || number->As<int64_t>() >= 0;
    if (!IsInexact(number->dtype()) && fits) key.value_ = number->As<int64_t>();
  }
  return Intern(key);
}

Type Types::TypeOfDatum(const Datum& datum, bool keep_numbers) {
  if (const Number* number = datum.number()) return keep_numbers ? TypeOf(*number) : Scalar(number->type());
  if (const Array* array = datum.array())
    return Tensor(array->dtype(), Shape(array->shape().begin(), array->shape().end()));
  if (const std::string* text = datum.text()) return TypeOf(StringRef(*text));
  if (datum.is_none()) return TypeOf(None());
  SmallVector<Type> items;
  for (const Datum& item : datum.items()->values) {
    Compound kind = datum.items()->kind;
    bool is_key =
        (kind == Compound::kDict && items.size() % 2 == 0) || (kind == Compound::kTagged && items.empty());
    items.push_back(TypeOfDatum(item, keep_numbers || is_key));
  }
  return Aggregate(datum.items()->kind, items);
}

Type Types::MapDims(Type type, function_ref<Dim(Dim)> replace) {
  if (type->is_scalar())
    return type->is_symbolic() ? Scalar(type->number_type(), replace(type->value())) : type;
  Shape shape;
  for (Dim dim : type->shape()) shape.push_back(replace(dim));
  SmallVector<Type> items;
  for (Type item : type->items()) items.push_back(MapDims(item, replace));
  Abstract key = *type;
  key.shape_ = shape;
  key.items_ = items;
  key.newest_local_ = key.is_symbolic_ = false;
  return Intern(key);
}

Type Types::Join(Type a, Type b) {
  if (a == b || b->is_never()) return a;
  if (a->is_never()) return b;
  if (a->kind() != b->kind() || a->kind() == Kind::kStatic || a->kind() == Kind::kGraph || a->is_ref() ||
      a->number_type() != b->number_type() || a->compound() != b->compound() || a->rank() != b->rank() ||
      a->items().size() != b->items().size())
    return nullptr;
  if (a->is_scalar()) return Scalar(a->number_type());
  Shape shape;
  for (auto [x, y] : llvm::zip(a->shape(), b->shape())) shape.push_back(x == y ? x : Dim::Unknown());
  if (a->is_tensor()) return Tensor(a->dtype(), shape);
  SmallVector<Type> items;
  for (auto [x, y] : llvm::zip(a->items(), b->items()))
    if (!items.emplace_back(Join(x, y))) return nullptr;
  return a->is_list() ? List(items[0]) : Aggregate(a->compound(), items);
}

}  // namespace sorus
