#include "abstract/types/geometry.h"

namespace sorus {
namespace {

using Axis = Geometry::Axis;

std::optional<bool> Both(std::optional<bool> a, std::optional<bool> b) {
  if (a == false || b == false) return false;
  return a && b ? std::optional(true) : std::nullopt;
}

bool IsLong(const Axis& axis) { return axis.size != 1; }

/// Whether some axes can be walked as one, in row-major order.
std::optional<bool> CanJoin(ArrayRef<Axis> axes) {
  std::optional<bool> joins = true;
  auto long_axes = llvm::filter_to_vector<4>(axes, IsLong);
  bool may_be_empty = llvm::any_of(axes, [](const Axis& axis) { return !ProvablyAtMost(1, axis.size); });
  for (auto [outer, inner] : llvm::zip(long_axes, llvm::drop_begin(long_axes, !long_axes.empty()))) {
    Dim span = inner.stride * inner.size;
    bool is_known = !span.is_unknown() && !outer.stride.is_unknown();
    if (is_known && ProvablyEqual(outer.stride, span)) continue;
    bool both_count = !may_be_empty && ProvablyAtMost(2, outer.size) && ProvablyAtMost(2, inner.size);
    bool differ = is_known && ProvablyDifferent(outer.stride, span);
    joins = Both(joins, both_count && differ ? std::optional(false) : std::nullopt);
  }
  return joins;
}

}  // namespace

Geometry Geometry::Dense(DType dtype, ArrayRef<Dim> shape) {
  Geometry dense{dtype};
  for (auto [i, size] : llvm::enumerate(shape))
    dense.axes.push_back({size, Product(shape.drop_front(i + 1)) * ByteSize(dtype), static_cast<int>(i)});
  return dense;
}

Shape Geometry::shape() const { return Shape(llvm::map_range(axes, std::mem_fn(&Axis::size))); }

SmallVector<size_t, 4> Geometry::Order() const { return CommonOrder(*this, axes.size()); }

std::optional<bool> Geometry::IsContiguous() const {
  if (llvm::is_contained(shape(), 0)) return true;
  SmallVector<Axis, 4> all = axes;
  // To test that the last stride is one element, double all strides and append a dense axis of two elements.
  all.push_back({.size = 2, .stride = ByteSize(dtype)});
  for (Axis& axis : llvm::drop_end(all)) axis.stride *= 2;
  return CanJoin(all);
}

void Geometry::Reshape(ArrayRef<Dim> to) {
  Shape from = shape();
  SmallVector<Axis, 4> base = std::exchange(axes, Dense(dtype, to).axes);
  if (llvm::is_contained(from, 0)) return;
  for (size_t taken = 0, given = 0; taken < from.size();) {
    auto [from_count, to_count] = ShortestRuns(ArrayRef(from).drop_front(taken), to.drop_front(given));
    ArrayRef<Axis> run = ArrayRef(base).slice(taken, from_count);
    is_view = Both(is_view, CanJoin(run));
    auto innermost = llvm::find_if(llvm::reverse(run), IsLong);
    Axis next = innermost == run.rend() ? run.back() : *innermost;
    for (size_t i = to_count; i-- > 0; next.stride *= to[given + i]) {
      // Each depth of the base makes room for the axes that it is split into.
      int depth = next.depth == kRepeats ? kRepeats : static_cast<int>((next.depth * to.size()) + given + i);
      axes[given + i] = {to[given + i], next.stride, depth};
    }
    taken += from_count, given += to_count;
  }
  auto depths = llvm::to_vector<4>(llvm::map_range(axes, std::mem_fn(&Axis::depth)));
  for (Axis& axis : axes)
    if (axis.depth != kRepeats) axis.depth = llvm::count_if(depths, [&](int d) { return d < axis.depth; });
}

void Geometry::Reinterpret(DType to) {
  int64_t had = ByteSize(dtype), wanted = ByteSize(to);
  if (had < wanted) is_view = Both(is_view, Geometry{dtype, 0, {axes.pop_back_val()}}.IsContiguous());
  int deepest = 0;
  for (const Axis& axis : axes) deepest = std::max(deepest, axis.depth);
  if (had > wanted) axes.push_back({had / wanted, wanted, deepest + 1});
  dtype = to;
}

SmallVector<size_t, 4> CommonOrder(ArrayRef<Geometry> operands, size_t rank) {
  // Whether axis `a` is to lie inside axis `b`. Nothing if no operand moves along both.
  auto is_inside = [&](size_t a, size_t b) {
    std::optional<bool> all;
    for (const Geometry& operand : operands) {
      size_t missing = rank - operand.axes.size();
      if (std::min(a, b) < missing) continue;
      const Axis &x = operand.axes[a - missing], &y = operand.axes[b - missing];
      if (IsLong(x) && IsLong(y) && x.depth != Geometry::kRepeats && y.depth != Geometry::kRepeats)
        all = all.value_or(true) && x.depth > y.depth;
    }
    return all;
  };
  // An insertion sort from the innermost axis outwards, which looks past the pairs that have no order.
  SmallVector<size_t, 4> order;
  for (size_t axis = rank; axis-- > 0;) {
    size_t place = 0;
    for (size_t i = 0; i < order.size() && is_inside(axis, order[i]) != false; ++i)
      if (is_inside(axis, order[i])) place = i + 1;
    order.insert(order.begin() + place, axis);
  }
  return order;
}

std::pair<size_t, size_t> ShortestRuns(ArrayRef<Dim> from, ArrayRef<Dim> to) {
  for (size_t taken = 1; taken < from.size(); ++taken)
    for (size_t given = 0; given <= to.size(); ++given)
      if (Product(from.take_front(taken)) == Product(to.take_front(given))) return {taken, given};
  return {from.size(), to.size()};
}

}  // namespace sorus
