// The products of a backward pass, in which a cotangent of 0 times an infinity or a NaN is 0. A non-finite
// element of an operand spoils a whole row or column of the plain product. So the product's first column and
// first row tell whether it needs repair.
#include <cmath>
#include <new>
#include <vector>

#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/values/array.h"

namespace sorus {
namespace {

template <typename T>
bool IsFinite(T x) {
  auto wide = Convert<Complex<double>>(x);
  return std::isfinite(wide.re) && std::isfinite(wide.im);
}

/// A dense stack of matrices, made from the elements of another.
template <typename T>
class Mapped {
 public:
  template <typename From>
  static Mapped Of(const SorusTensor& x, auto make) {
    Mapped mapped(x);
    for (int64_t i = 0, rows = Stack(x, x.rank - 1).size(); i < rows; ++i) {
      Row<const From> row(x, i);
      for (int64_t j = 0; j < row.size; ++j) mapped.elements[(i * row.size) + j] = make(row[j]);
    }
    return mapped;
  }

  explicit Mapped(const SorusTensor& like)
      : elements(Stack(like, like.rank).size()), like_(like), strides_(like.rank, 1) {
    for (int axis = like.rank - 1; axis > 0; --axis) strides_[axis - 1] = strides_[axis] * like.shape[axis];
  }

  SorusTensor tensor() {
    return {elements.data(), like_.shape, strides_.data(), like_.rank, static_cast<int32_t>(DTypeOf<T>())};
  }

  std::vector<T> elements;

 private:
  const SorusTensor& like_;
  Extents strides_;
};

template <typename T>
std::vector<T> Multiply(SorusCall* call, const SorusTensor& like, Mapped<T> a, Mapped<T> b) {
  Mapped<T> product(like);
  SorusTensor tensors[] = {product.tensor(), a.tensor(), b.tensor()};
  if (sorus_matmul(call, tensors, 3)) throw std::bad_alloc();
  return std::move(product.elements);
}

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

/// An element stays as it is if it has a non-finite factor that no winning 0 cancels. The others are
/// recomputed with non-finite factors taken as 0.
template <typename T>
void Repair(SorusCall* call, const SorusTensor* tensors) {
  const SorusTensor &c = tensors[0], &a = tensors[1], &b = tensors[2];
  bool a_wins = IntOf(tensors[3]) & 1, b_wins = IntOf(tensors[3]) & 2;
  if (!IsSpoilt<T>(c, b_wins, a_wins)) return;
  auto finite = [](const SorusTensor& x) {
    return Mapped<T>::template Of<T>(x, [](T element) { return IsFinite(element) ? element : T(); });
  };
  auto infinite = [](const SorusTensor& x) {
    return Mapped<float>::Of<T>(x, [](T element) { return !IsFinite(element); });
  };
  auto counted = [](const SorusTensor& x, bool wins) {
    return Mapped<float>::Of<T>(x, [&](T element) { return !wins || Convert<bool>(element); });
  };
  std::vector<T> clean = Multiply(call, c, finite(a), finite(b));
  std::vector<float> from_a = Multiply(call, c, infinite(a), counted(b, b_wins));
  std::vector<float> from_b = Multiply(call, c, counted(a, a_wins), infinite(b));
  for (size_t i = 0; i < clean.size(); ++i)
    if (from_a[i] == 0 && from_b[i] == 0) static_cast<T*>(c.data)[i] = clean[i];
}

}  // namespace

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
