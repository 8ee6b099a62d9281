// Sorting and searching along the last axis. NaN comes after every number, and the two zeros are equal.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <vector>

#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kSearchMismatch{"search-mismatch",
                                           "cannot search the rows of {0} for those of {1}", "ValueError"};

struct Rows : TensorType {
  static Result<Rows> Read(InferContext& cx, size_t i) {
    Type type = cx.operand(i);
    if (!type->is_tensor() || type->rank() == 0 || IsComplex(type->dtype()))
      return cx.WrongOperand(i, "a real array of rank 1 or more");
    return Rows{{type}};
  }
};

bool Precedes(long double a, long double b) { return a < b || (std::isnan(b) && !std::isnan(a)); }

/// A long double holds every real element exactly.
std::vector<long double> ValuesOf(const Datum& x) {
  std::vector<long double> values(x.array()->size());
  VisitDType(x.dtype(), [&]<typename T>(T) {
    llvm::transform(x.array()->elements<T>(), values.begin(), Convert<long double, T>);
  });
  return values;
}

/// For each place in the sorted rows, the position in its row of the element that goes there.
std::vector<int64_t> OrderOf(const Datum& x) {
  std::vector<long double> values = ValuesOf(x);
  std::vector<int64_t> order(values.size());
  for (int64_t length = x.shape().back(), first = 0; first < std::ssize(order); first += length) {
    auto row = order.begin() + first;
    std::iota(row, row + length, 0);
    std::sort(row, row + length, [x = &values[first]](int64_t i, int64_t j) {
      return i < j ? !Precedes(x[j], x[i]) : Precedes(x[i], x[j]);
    });
  }
  return order;
}

struct Sort {
  static constexpr const char* kKernel = "sort";
  static constexpr bool kStacked = true;

  static Result<Type> Infer(InferContext& /*cx*/, Rows x) { return x.type; }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    Strided to = out, from = in[0];
    for (auto [i, position] : llvm::enumerate(OrderOf(in[0])))
      std::memcpy(to.data + (i * to.width), from.data + ((i - (i % to.shape.back()) + position) * to.width),
                  to.width);
    return Ok();
  }
  static Node* Tangent(Forward& f) {
    Node* last = f.b.Int(f.type()->rank() - 1);
    return f.dx(0)(kGather, f.x(0)(kArgsort), last, last);
  }
};

struct Argsort {
  static constexpr const char* kKernel = "argsort";
  static constexpr bool kStacked = true;

  static Result<Type> Infer(InferContext& cx, Rows x) { return cx.types.Tensor(DType::kI64, x->shape()); }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    llvm::copy(OrderOf(in[0]), static_cast<int64_t*>(out.data()));
    return Ok();
  }
};

/// searchsorted(f32[B,N], f32[B,M], 0) is i64[B,M].
struct Searchsorted {
  static constexpr const char* kKernel = "searchsorted";

  static Result<Type> Infer(InferContext& cx, Rows sorted, Rows values, StaticInt /*right*/) {
    auto error = [&] { return kSearchMismatch(sorted, values); };
    if (sorted->dtype() != values->dtype() || sorted->rank() != values->rank()) return error();
    if (cx.operand(2)->dtype() != DType::kI64) return cx.WrongOperand(2, "an int");
    Shape shape(values->shape());
    for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      SORUS_TRY(shape[axis], cx.Unify(shape[axis], sorted->dim(axis), error));
    }
    return cx.types.Tensor(DType::kI64, shape);
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    std::vector<long double> sorted = ValuesOf(in[0]);
    int64_t length = in[0].shape().back(), right = IntOf(in[2]);
    for (auto [i, value] : llvm::enumerate(ValuesOf(in[1]))) {
      ArrayRef row = ArrayRef(sorted).slice(i / out.shape().back() * length, length);
      const auto* place =
          right ? llvm::upper_bound(row, value, Precedes) : llvm::lower_bound(row, value, Precedes);
      out.array()->elements<int64_t>()[i] = place - row.begin();
    }
    return Ok();
  }
  static Node* Batch(Batching& b) { return b.CallWith(kSearchsorted, {b.all(0), b.all(1)}, 2); }
};

}  // namespace

constinit const OpDef kSort = Define<Sort>("sort", "(x): each row in ascending order, with NaN last.");
constinit const OpDef kArgsort = Define<Argsort>(
    "argsort", "(x): the positions that would sort each row. Equal elements keep their order.");
constinit const OpDef kSearchsorted =
    Define<Searchsorted>("searchsorted",
                         "(sorted, values, right): for each value, how many in its sorted row are less, or "
                         "if `right` not greater.");

}  // namespace sorus
