// The products that are made of plain ones of f32 or f64 matrices: those of complex and of 16-bit matrices,
// and those of a backward pass.
#include <cmath>
#include <new>

#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/call.h"
#include "runtime/values/array.h"

namespace sorus {
namespace {

/// A stack of matrices in the run's heap, with `rows` times the rows and `columns` times the columns of
/// `like`. Each row of `like` corresponds to a contiguous run of elements here.
template <typename T>
class Scaled {
 public:
  Scaled(SorusCall* call, const SorusTensor& like, int64_t rows, int64_t columns)
      : call_(static_cast<Call*>(call)),
        like_(like),
        shape_(like.shape, like.shape + like.rank),
        strides_(like.rank) {
    shape_.end()[-2] *= rows, shape_.back() *= columns;
    run_ = rows * shape_.back();
    std::optional<int64_t> bytes = ByteSize(DTypeOf<T>(), shape_);
    buffer_ = bytes ? call_->heap.Allocate(*bytes) : nullptr;
    if (!buffer_) throw std::bad_alloc();
    std::exclusive_scan(shape_.rbegin(), shape_.rend(), strides_.rbegin(), int64_t{1}, std::multiplies());
  }
  Scaled(const Scaled&) = delete;
  ~Scaled() { call_->heap.Release(buffer_); }

  operator SorusTensor() const {
    return {buffer_->data, shape_.data(), strides_.data(), like_.rank, static_cast<int32_t>(DTypeOf<T>())};
  }

  T operator[](int64_t position) const { return static_cast<const T*>(buffer_->data)[position]; }

  /// Calls `move(element, run, j, length)` for element j of each row of `like`.
  template <typename Element, typename Move>
  void ForEach(Move move) const {
    ForEachPart(call_, Stack(like_, like_.rank - 1).size(), run_, 0, [&](int64_t index, void*) {
      Row<Element> row(like_, index);
      T* run = static_cast<T*>(buffer_->data) + (index * run_);
      for (int64_t j = 0; j < row.size; ++j) move(row[j], run, j, row.size);
    });
  }

 private:
  Call* call_;
  const SorusTensor& like_;
  Extents shape_, strides_;
  int64_t run_;
  Buffer* buffer_;
};

/// Complex matrices as real ones in which the parts of each element lie side by side. It is a view if it can
/// be.
template <typename T>
class Interleaved {
 public:
  Interleaved(SorusCall* call, const SorusTensor& z)
      : z_(z), shape_(z.shape, z.shape + z.rank), strides_(z.strides, z.strides + z.rank) {
    if (strides_.back() != 1 && shape_.back() != 1)
      copy_.emplace(call, z, 1, 2).template ForEach<Complex<T>>([](Complex<T> x, T* run, int64_t j, int64_t) {
        run[2 * j] = x.re, run[(2 * j) + 1] = x.im;
      });
    for (int64_t& stride : strides_) stride *= 2;
    shape_.back() *= 2, strides_.back() = 1;
  }
  operator SorusTensor() const {
    if (copy_) return *copy_;
    return {z_.data, shape_.data(), strides_.data(), z_.rank, static_cast<int32_t>(DTypeOf<T>())};
  }

 private:
  const SorusTensor& z_;
  Extents shape_, strides_;
  std::optional<Scaled<T>> copy_;
};

void Multiply(SorusCall* call, const SorusTensor& c, const SorusTensor& a, const SorusTensor& b) {
  SorusTensor tensors[] = {c, a, b};
  if (sorus_matmul(call, tensors, 3)) throw std::bad_alloc();
}

/// Both ways take four real multiplications for each complex one. They differ in which operand is copied.
template <typename T>
void MultiplyComplex(SorusCall* call, const SorusTensor& c, const SorusTensor& a, const SorusTensor& b) {
  auto size = [](const SorusTensor& x) { return static_cast<double>(Stack(x, x.rank).size()); };
  if (size(b) <= (size(a) / 2) + (2 * size(c))) {
    // The real parts of a meet the rows of b, and the imaginary parts those of i b.
    Scaled<T> both(call, b, 2, 2);
    both.template ForEach<Complex<T>>([](Complex<T> x, T* run, int64_t j, int64_t n) {
      run[2 * j] = run[(2 * (n + j)) + 1] = x.re;
      run[(2 * j) + 1] = x.im, run[2 * (n + j)] = -x.im;
    });
    return Multiply(call, Interleaved<T>(call, c), Interleaved<T>(call, a), both);
  }
  // c = re(a) b + i im(a) b
  Scaled<T> parts(call, a, 2, 1), halves(call, c, 2, 2);
  parts.template ForEach<Complex<T>>(
      [](Complex<T> x, T* run, int64_t j, int64_t n) { run[j] = x.re, run[n + j] = x.im; });
  Multiply(call, halves, parts, Interleaved<T>(call, b));
  halves.template ForEach<Complex<T>>([](Complex<T>& x, const T* run, int64_t j, int64_t n) {
    x = {run[2 * j] - run[(2 * (n + j)) + 1], run[(2 * j) + 1] + run[2 * (n + j)]};
  });
}

/// Multiplies `a` and `b`, whose elements are of type T, after a function of its own has mapped each.
template <typename T, typename To>
void MultiplyMapped(SorusCall* call, const Scaled<To>& product, const SorusTensor& a, auto map_a,
                    const SorusTensor& b, auto map_b) {
  Scaled<To> left(call, a, 1, 1), right(call, b, 1, 1);
  left.template ForEach<T>([&](T x, To* run, int64_t j, int64_t) { run[j] = map_a(x); });
  right.template ForEach<T>([&](T x, To* run, int64_t j, int64_t) { run[j] = map_b(x); });
  Multiply(call, product, left, right);
}

template <typename T>
void MultiplyHalves(SorusCall* call, const SorusTensor& c, const SorusTensor& a, const SorusTensor& b) {
  Scaled<float> product(call, c, 1, 1);
  auto widen = [](T x) -> float { return x; };
  MultiplyMapped<T>(call, product, a, widen, b, widen);
  product.ForEach<T>([](T& x, const float* run, int64_t j, int64_t) { x = T(run[j]); });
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
  Scaled<T> clean(call, c, 1, 1);
  Scaled<float> from_a(call, c, 1, 1), from_b(call, c, 1, 1);
  MultiplyMapped<T>(call, clean, a, finite, b, finite);
  MultiplyMapped<T>(call, from_a, a, infinite, b, counted(b_wins));
  MultiplyMapped<T>(call, from_b, a, counted(a_wins), b, infinite);
  for (int64_t i = 0, size = Stack(c, c.rank).size(); i < size; ++i)
    if (from_a[i] == 0 && from_b[i] == 0) static_cast<T*>(c.data)[i] = clean[i];
}

}  // namespace

int32_t MatmulConverted(SorusCall* call, const SorusTensor* tensors) try {
  DType dtype = DTypeOf(tensors[0]);
  auto* multiply = dtype == DType::kF16    ? MultiplyHalves<Half>
                   : dtype == DType::kBF16 ? MultiplyHalves<BFloat>
                   : dtype == DType::kC64  ? MultiplyComplex<float>
                                           : MultiplyComplex<double>;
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
