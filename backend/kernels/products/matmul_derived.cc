// The products that are made of plain ones: those of 16-bit matrices, and those of a backward pass.
#include <cmath>
#include <new>

#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/call.h"
#include "runtime/values/array.h"

namespace sorus {
namespace {

/// A dense stack of matrices in the run's heap, with the shape of `like`.
template <typename T>
class Dense {
 public:
  Dense(SorusCall* call, const SorusTensor& like)
      : call_(static_cast<Call*>(call)),
        like_(like),
        shape_(like.shape, like.shape + like.rank),
        strides_(like.rank) {
    std::optional<int64_t> bytes = ByteSize(DTypeOf<T>(), shape_);
    buffer_ = bytes ? call_->heap.Allocate(*bytes) : nullptr;
    if (!buffer_) throw std::bad_alloc();
    std::exclusive_scan(shape_.rbegin(), shape_.rend(), strides_.rbegin(), int64_t{1}, std::multiplies());
  }
  Dense(const Dense&) = delete;
  ~Dense() { call_->heap.Release(buffer_); }

  operator SorusTensor() const {
    return {buffer_->data, shape_.data(), strides_.data(), like_.rank, static_cast<int32_t>(DTypeOf<T>())};
  }

  T operator[](int64_t position) const { return static_cast<const T*>(buffer_->data)[position]; }

  /// Calls `move(theirs, ours)` with each element of `like`, and the one in its place here.
  template <typename Element, typename Move>
  void ForEach(Move move) const {
    ForEachPart(call_, Stack(like_, like_.rank - 1).size(), shape_.back(), 0, [&](int64_t index, void*) {
      Row<Element> row(like_, index);
      T* ours = static_cast<T*>(buffer_->data) + (index * row.size);
      for (int64_t j = 0; j < row.size; ++j) move(row[j], ours[j]);
    });
  }

 private:
  Call* call_;
  const SorusTensor& like_;
  Extents shape_, strides_;
  Buffer* buffer_;
};

void Multiply(SorusCall* call, const SorusTensor& c, const SorusTensor& a, const SorusTensor& b) {
  SorusTensor tensors[] = {c, a, b};
  if (sorus_matmul(call, tensors, 3)) throw std::bad_alloc();
}

/// Multiplies `a` and `b`, whose elements are of type T, after a function of its own has mapped each.
template <typename T, typename To>
void MultiplyMapped(SorusCall* call, const Dense<To>& product, const SorusTensor& a, auto map_a,
                    const SorusTensor& b, auto map_b) {
  Dense<To> left(call, a), right(call, b);
  left.template ForEach<T>([&](T x, To& to) { to = map_a(x); });
  right.template ForEach<T>([&](T x, To& to) { to = map_b(x); });
  Multiply(call, product, left, right);
}

template <typename T>
void MultiplyHalves(SorusCall* call, const SorusTensor& c, const SorusTensor& a, const SorusTensor& b) {
  Dense<float> product(call, c);
  auto widen = [](T x) -> float { return x; };
  MultiplyMapped<T>(call, product, a, widen, b, widen);
  product.ForEach<T>([](T& x, float wide) { x = T(wide); });
}

template <typename T>
bool IsFinite(T x) {
  auto wide = Convert<Complex<double>>(x);
  return std::isfinite(wide.re) && std::isfinite(wide.im);
}

/// A non-finite element of an operand spoils a whole row or column of the plain product, so the product's
/// first column and first row tell.
template <typename T>
bool IsSpoilt(const SorusTensor& c, bool by_a, bool by_b) {
  int64_t rows = c.shape[c.rank - 2], columns = c.shape[c.rank - 1], size = Stack(c, c.rank).size();
  bool is_finite = true;
  for (const T *matrix = static_cast<T*>(c.data), *end = matrix + size; matrix != end;
       matrix += rows * columns) {
    for (int64_t i = 0; by_a && i < rows; ++i) is_finite &= IsFinite(matrix[i * columns]);
    for (int64_t j = 0; by_b && j < columns; ++j) is_finite &= IsFinite(matrix[j]);
  }
  return !is_finite;
}

/// In a backward pass, a cotangent of 0 times an infinity or a NaN is 0. An element of the plain product
/// stays as it is if it has a non-finite factor that no winning 0 cancels. The others are recomputed with
/// non-finite factors taken as 0.
template <typename T>
void Repair(SorusCall* call, const SorusTensor* tensors) {
  const SorusTensor &c = tensors[0], &a = tensors[1], &b = tensors[2];
  bool a_wins = IntOf(tensors[3]) & 1, b_wins = IntOf(tensors[3]) & 2;
  if (!IsSpoilt<T>(c, b_wins, a_wins)) return;
  auto finite = [](T x) { return IsFinite(x) ? x : T(); };
  auto infinite = [](T x) { return !IsFinite(x); };
  auto counted = [](bool wins) { return [wins](T x) { return !wins || Convert<bool>(x); }; };
  Dense<T> clean(call, c);
  Dense<float> from_a(call, c), from_b(call, c);
  MultiplyMapped<T>(call, clean, a, finite, b, finite);
  MultiplyMapped<T>(call, from_a, a, infinite, b, counted(b_wins));
  MultiplyMapped<T>(call, from_b, a, counted(a_wins), b, infinite);
  for (int64_t i = 0, size = Stack(c, c.rank).size(); i < size; ++i)
    if (from_a[i] == 0 && from_b[i] == 0) static_cast<T*>(c.data)[i] = clean[i];
}

}  // namespace

int32_t MatmulConverted(SorusCall* call, const SorusTensor* tensors) try {
  auto* multiply = DTypeOf(tensors[0]) == DType::kF16 ? MultiplyHalves<Half> : MultiplyHalves<BFloat>;
  if (Stack(tensors[0], tensors[0].rank).size()) multiply(call, tensors[0], tensors[1], tensors[2]);
  return 0;
} catch (const std::bad_alloc&) {
  return 1;
}

int32_t MatmulStrong(SorusCall* call, const SorusTensor* tensors) try {
  if (int32_t failed = sorus_matmul(call, tensors, 3)) return failed;
  VisitDType(DTypeOf(tensors[0]), [&]<typename T>(T) {
    if constexpr (!std::integral<T>) Repair<T>(call, tensors);
  });
  return 0;
} catch (const std::bad_alloc&) {
  return 1;
}

}  // namespace sorus
