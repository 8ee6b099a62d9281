#include "backend/interpreter/caller.h"

#include <cstring>
#include <new>
#include <utility>

#include "ops/ops.h"
#include "ops/strided.h"
#include "runtime/values/canonical.h"

namespace sorus::interpreter {
namespace {

/// Its address marks an undefined tensor. Null would not do, since an empty array may have null data.
alignas(Array::kAlignment) char undefined_elements;

void Repoint(Datum& value, const Array& from, const Array& to) {
  if (const Array* array = value.array()) {
    const std::shared_ptr<void>&own = array->memory(), &other = from.memory();
    if (array != &from && !own.owner_before(other) && !other.owner_before(own))
      value = Array(array->dtype(), array->shape(), to.memory());
  } else if (Items* items = value.items()) {
    for (Datum& item : items->values) Repoint(item, from, to);
  }
}

/// The operands of a write for just one element of its block.
SmallVector<Datum> OperandsAt(const OpDef& op, ArrayRef<Datum> operands, ArrayRef<int64_t> index) {
  SmallVector<Datum> one{Datum(), Number({operands[1].dtype()})};
  if (&op == &kWriteStrided) {
    int64_t offset = IntOf(operands[2]);
    for (auto [axis, i] : llvm::enumerate(index)) offset += i * IntOf(operands[4 + (2 * axis)]);
    one.push_back(Number::Int(offset));
    return one;
  }
  for (ArrayRef<Datum> range = operands.drop_front(2); !range.empty(); range = range.drop_front(3)) {
    int64_t steps = range[1].is_none() ? 0 : index.consume_front();
    one.append({Number::Int(IntOf(range[0]) + (steps * IntOf(range[2]))), Datum(), range[2]});
  }
  return one;
}

}  // namespace

Array UndefinedTensor(DType dtype, Extents shape) {
  return {dtype, std::move(shape), std::shared_ptr<void>(std::shared_ptr<void>(), &undefined_elements)};
}

Datum Caller::Lend(const Datum& argument) {
  if (const Array* array = argument.array()) {
    std::shared_ptr<void> memory(array->data(), [](void*) {});
    lent_.insert(memory);
    return Array(array->dtype(), array->shape(), std::move(memory));
  }
  if (!argument.items()) return argument;
  std::vector<Datum> items;
  for (const Datum& item : argument.items()->values) items.push_back(Lend(item));
  return {argument.items()->kind, std::move(items)};
}

void Caller::Reclaim(const Array& lent, function_ref<void(function_ref<void(Datum&)>)> for_each_root) {
  Array copy = CopyOf(lent);
  auto repoint = [&](Datum& root) {
    if (lent.memory().use_count() > 1) Repoint(root, lent, copy);
  };
  for_each_root(repoint);
  for (auto& [_, publication] : published_) repoint(publication.value);
}

void Caller::Publish(int64_t handle, Type key_type, Datum key, Datum value) {
  if (handle >= 0) published_[{handle, key_type}] = {handle, std::move(key), std::move(value)};
}

Datum Caller::Finish(const Datum& result, Effects& effects) {
  Datum exported = Export(result);
  effects = {};
  for (const auto& [_, each] : published_)
    effects.published.push_back({each.handle, each.key, Export(each.value)});
  // Each object may add more to the end.
  for (size_t i = 0; i < exported_.size(); ++i) {
    const Objects::Fields& fields = *exported_.begin()[i].first;
    effects.objects.push_back(Export({Compound::kTuple, fields}, /*is_field=*/true));
  }
  return exported;
}

Datum Caller::Export(const Datum& value, bool is_field) {
  if (value.array() && value.data() == &undefined_elements) return {};
  if (IsLent(value)) return is_field ? Datum() : CopyOf(*value.array());
  if (!value.items()) return value;
  const auto& [kind, values] = *value.items();
  if (kind == Compound::kReference)
    return {kind,
            {Number::Int(exported_.try_emplace(Objects::FieldsOf(value), exported_.size()).first->second)}};
  std::vector<Datum> items;
  for (auto [i, item] : llvm::enumerate(values)) {
    bool is_idle = kind == Compound::kUnion && i > 0 && std::cmp_not_equal(IntOf(values[0]) + 1, i);
    items.push_back(is_idle ? Datum() : Export(item, is_field));
  }
  return {kind, std::move(items)};
}

Status WriteMasked(const OpDef& op, Datum& out, ArrayRef<Datum> operands, const Datum& mask, bool stores_if) {
  Strided values(operands[1]);
  Extents index(values.shape.size());
  Status status = Ok();
  ForEachElement({values, mask}, [&](std::byte* const* elements) {
    if (status.ok() && As<bool>(elements[1]) == stores_if) {
      SmallVector<Datum> one = OperandsAt(op, operands, {index.data(), index.size()});
      std::memcpy(one[1].data(), elements[0], values.width);
      status = op.eval(out, one);
    }
    for (size_t axis = index.size(); axis-- > 0 && ++index[axis] == values.shape[axis];) index[axis] = 0;
  });
  return status;
}

}  // namespace sorus::interpreter
