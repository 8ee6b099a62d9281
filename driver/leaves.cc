#include "driver/leaves.h"

namespace sorus {

bool AddLeaves(const Datum& value, std::vector<Datum>& leaves) {
  const Items* items = value.items();
  if (value.text() || (items && items->kind == Compound::kText)) return false;
  if (items && items->kind == Compound::kUnion) {
    const Datum& held = items->values[1 + items->values[0].number()->As<int64_t>()];
    if (held.is_none()) leaves.emplace_back();
    return AddLeaves(held, leaves);
  }
  if (!items && !value.is_none()) leaves.push_back(value);
  for (size_t i = 0; items && i < items->values.size(); ++i)
    if ((items->kind != Compound::kDict || i % 2 == 1) && !AddLeaves(items->values[i], leaves)) return false;
  return true;
}

}  // namespace sorus
