#include "driver/in_place/forms.h"

#include <numeric>

namespace sorus {
namespace {

Datum Form(const char* label, Datum inner, ArrayRef<int64_t> operands = {}) {
  std::vector<Datum> items;
  items.reserve(operands.size() + 3);
  items.emplace_back(std::string(label));
  items.push_back(std::move(inner));
  for (int64_t operand : operands) items.emplace_back(Number::Int(operand));
  return {Compound::kTagged, std::move(items)};
}

/// An array with its axes sorted from the longest stride to the shortest.
class SortedAxes {
 public:
  /// As in NumPy, an axis of one element or of stride 0 is not sorted, and keeps its place.
  explicit SortedAxes(const HostArray& given)
      : array{given.dtype, given.data, given.shape, given.strides}, given_(given), back_(given.shape.size()) {
    std::iota(back_.begin(), back_.end(), 0);
    SmallVector<size_t, 4> places;
    for (size_t axis = 0; axis < given.shape.size(); ++axis)
      if (given.shape[axis] > 1 && given.strides[axis] != 0) places.push_back(axis);
    SmallVector<size_t, 4> order = places;
    llvm::sort(order, [&](size_t a, size_t b) {
      return std::pair(-std::abs(given.strides[a]), a) < std::pair(-std::abs(given.strides[b]), b);
    });
    for (auto [place, axis] : llvm::zip(places, order)) {
      array.shape[place] = given.shape[axis];
      array.strides[place] = given.strides[axis];
      back_[axis] = static_cast<int64_t>(place);
    }
  }

  /// Takes a form of the sorted array to one of the array that was given.
  Datum Restore(Datum form) const {
    if (!llvm::is_sorted(back_)) form = Form("transpose", std::move(form), back_);
    return given_.is_swapped ? Form("byteswap", std::move(form)) : form;
  }

  HostArray array;

 private:
  const HostArray& given_;
  Extents back_;
};

Datum ViewOf(const HostArray& given, Datum base, DType base_dtype, const char* origin) {
  SortedAxes sorted(given);
  auto unit = static_cast<int64_t>(ByteSize(base_dtype)), width = static_cast<int64_t>(ByteSize(given.dtype));
  SmallVector<int64_t, 9> operands{(static_cast<char*>(given.data) - origin) / unit};
  for (auto [size, stride] : llvm::zip(sorted.array.shape, sorted.array.strides))
    operands.append({size, stride / unit});
  // With no axes the view would be a number.
  if (given.shape.empty()) operands.append({1, 1});
  if (width != unit) operands.append({width, 1});
  Datum view = Form("strided", std::move(base), operands);
  if (base_dtype != given.dtype) {
    view = Form("bitcast", std::move(view));
    view.items()->values.emplace_back(Number({given.dtype}));
  }
  return sorted.Restore(given.shape.empty() ? Form("reshape", std::move(view)) : std::move(view));
}

StringRef LabelOf(const Datum& form) { return *form.items()->values[0].text(); }

/// Whether an item of a form is a size, an offset or a stride that a symbol may stand for.
bool MayVary(const Datum& form, size_t index) {
  if (LabelOf(form) != "strided") return false;
  auto value = form.items()->values[index].number()->As<int64_t>();
  return index == 2 ? value != 0 : index % 2 == 1 || std::abs(value) > 1;
}

Type Describe(Types& types, const Datum& form, function_ref<std::string()> next_symbol) {
  auto dim_for = [&](int64_t value) {
    std::string symbol = next_symbol();
    // Symbols are never negative.
    return symbol.empty() ? Dim(value) : value < 0 ? Dim::Unknown() : types.dims().Symbol(symbol);
  };
  if (form.array()) return types.Tensor(form.dtype(), llvm::map_to_vector(form.array()->shape(), dim_for));
  if (!IsForm(form)) return types.TypeOfDatum(form, true);
  SmallVector<Type> items;
  for (auto [i, item] : llvm::enumerate(form.items()->values)) {
    if (i == 2 && LabelOf(form) == "bitcast") {
      items.push_back(types.TypeOf(item.number()->type()));
    } else if (i >= 2 && MayVary(form, i)) {
      items.push_back(types.Int(dim_for(item.number()->As<int64_t>())));
    } else {
      items.push_back(Describe(types, item, next_symbol));
    }
  }
  return types.Aggregate(Compound::kTagged, items);
}

}  // namespace

Datum FormOf(const HostArray& array) {
  if (array.is_plain()) return array.Borrow();
  if (SortedAxes sorted(array); sorted.array.is_plain()) return sorted.Restore(sorted.array.Borrow());
  auto [low, high] = array.Bounds();
  DType dtype = IsOnGrid(array, low) ? array.dtype : DType::kU8;
  return ViewOf(array, BaseBetween(dtype, low, high), dtype, low);
}

Datum FormOver(const HostArray& array, size_t base, DType base_dtype, const char* origin) {
  return ViewOf(array, Form("base", Number::Int(static_cast<int64_t>(base))), base_dtype, origin);
}

Datum ReadOnly(Datum form) { return Form("readonly", std::move(form)); }

Array BaseBetween(DType dtype, char* low, const char* high) {
  return HostArray{dtype, low, {(high - low) / static_cast<int64_t>(ByteSize(dtype))}}.Borrow();
}

bool IsOnGrid(const HostArray& array, const char* origin) {
  auto width = static_cast<int64_t>(ByteSize(array.dtype));
  for (auto [size, stride] : llvm::zip(array.shape, array.strides))
    if (size > 1 && stride % width != 0) return false;
  return reinterpret_cast<uintptr_t>(origin) % ByteSize(PartOf(array.dtype)) == 0 &&
         (static_cast<char*>(array.data) - origin) % width == 0;
}

bool IsForm(const Datum& value) { return value.items() && value.items()->kind == Compound::kTagged; }

const Array* TensorIn(const Datum& value) {
  return IsForm(value) ? TensorIn(value.items()->values[1]) : value.array();
}

bool IsWhole(const Datum& value) {
  return IsForm(value) && LabelOf(value) == "readonly" ? IsWhole(value.items()->values[1])
                                                       : value.array() != nullptr;
}

std::string SplitSizes(const Datum& form, Extents& sizes) {
  if (form.array()) {
    sizes.insert(sizes.end(), form.shape().begin(), form.shape().end());
    return Str(ShortName(form.dtype()), '[', form.shape().size(), ']');
  }
  if (form.number()) return Str(ShortName(form.dtype()), '=', ToString(*form.number()));
  std::string text = Str(LabelOf(form), '(');
  for (auto [i, item] : llvm::drop_begin(llvm::enumerate(form.items()->values))) {
    bool may_vary = i >= 2 && MayVary(form, i);
    if (may_vary) sizes.push_back(item.number()->As<int64_t>());
    text += !may_vary ? SplitSizes(item, sizes) : sizes.back() < 0 ? "-" : "+";
  }
  return text + ')';
}

Type TypeOfForm(Types& types, const Datum& form, function_ref<std::string(size_t)> symbol_of) {
  size_t position = 0;
  return Describe(types, form, [&] { return symbol_of(position++); });
}

}  // namespace sorus
