#include "driver/in_place/loan.h"

#include "driver/in_place/forms.h"

namespace sorus {

void Loan::Add(HostArray array) {
  size_t argument = values_.size();
  values_.push_back(FormOf(array));
  arrays_.push_back({std::move(array), argument, false, argument});
}

void Loan::AddList(std::vector<HostArray> arrays) {
  std::vector<Datum> items;
  items.reserve(arrays.size());
  for (HostArray& array : arrays) {
    items.emplace_back(array.Borrow());
    arrays_.push_back({std::move(array), values_.size(), true, values_.size()});
  }
  values_.emplace_back(Compound::kList, std::move(items));
}

void Loan::Clear() {
  values_.clear();
  arrays_.clear();
  bases_ = 0;
}

void Loan::ForEachGroup(function_ref<void(ArrayRef<size_t>)> visit) const {
  SmallVector<std::pair<std::pair<char*, char*>, size_t>, 8> spans;
  for (auto [i, lent] : llvm::enumerate(arrays_)) {
    auto bounds = lent.array.Bounds();
    bounds.first == bounds.second ? visit(i) : spans.push_back({bounds, i});
  }
  llvm::sort(spans);
  SmallVector<size_t, 8> group;
  for (const auto* next = spans.begin(); next != spans.end(); group.clear()) {
    for (char* end = next->first.second; next != spans.end() && next->first.first < end; ++next) {
      end = std::max(end, next->first.second);
      group.push_back(next->second);
    }
    visit(group);
  }
}

void Loan::Share(ArrayRef<size_t> group) {
  auto [low, high] = arrays_[group[0]].array.Bounds();
  DType dtype = arrays_[group[0]].array.dtype;
  for (size_t i : group) {
    const HostArray& array = arrays_[i].array;
    high = std::max(high, array.Bounds().second);
    if (array.dtype != dtype || !IsOnGrid(array, low)) dtype = DType::kU8;
  }
  size_t base = values_.size();
  values_.emplace_back(BaseBetween(dtype, low, high));
  ++bases_;
  for (size_t i : group) {
    Lent& lent = arrays_[i];
    values_[lent.argument] = FormOver(lent.array, base, dtype, low);
    lent.holder = base;
  }
}

bool Loan::Protect(const llvm::SmallBitVector& written) {
  if (written.none()) return true;
  auto is_written = [&](size_t i) {
    return arrays_[i].argument < written.size() && written[arrays_[i].argument];
  };
  SmallVector<SmallVector<size_t, 4>, 1> groups;
  ForEachGroup([&](ArrayRef<size_t> group) {
    if (IsDelicate(group) && llvm::any_of(group, is_written)) groups.emplace_back(group);
  });
  // The bases must come in the same order wherever the memory lies.
  llvm::sort(groups,
             [](const auto& a, const auto& b) { return *llvm::min_element(a) < *llvm::min_element(b); });
  for (ArrayRef<size_t> group : groups) {
    if (llvm::any_of(group, [&](size_t i) { return arrays_[i].is_listed; })) return false;
    if (group.size() > 1) Share(group);
    for (size_t i : group)
      if (Datum& value = values_[arrays_[i].argument]; !arrays_[i].array.is_writable) value = ReadOnly(value);
  }
  return true;
}

bool Loan::IsDelicate() const {
  bool is_delicate = false;
  ForEachGroup([&](ArrayRef<size_t> group) { is_delicate |= IsDelicate(group); });
  return is_delicate;
}

Loan::Memory Loan::MemoryOf(size_t handle) const {
  const Datum* value =
      llvm::find_if(values_, [&](const Datum& each) { return TensorIn(each) && handle-- == 0; });
  SORUS_ASSERT(value != values_.end(), "the handle is that of a tensor");
  size_t holder = value - values_.begin();
  const Lent* lent = llvm::find_if(arrays_, [&](const Lent& each) { return each.holder == holder; });
  SORUS_ASSERT(lent != arrays_.end(), "the tensor is the host's");
  return {TensorIn(*value)->data(), lent->argument, holder, IsWhole(*value) && holder == lent->argument};
}

}  // namespace sorus
