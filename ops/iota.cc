#include <numeric>

#include "ops/define.h"

namespace sorus {
namespace {

struct Counting {
  static Result<Type> Infer(InferContext& cx, SizeValue count) {
    SORUS_TRY(Shape shape, CheckShape(cx, count));
    return cx.types.Tensor(DType::kI64, shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> /*in*/) {
    std::span<int64_t> elements = out.array()->elements<int64_t>();
    std::iota(elements.begin(), elements.end(), int64_t{0});
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& /*op*/, Index index) { return l.FromIndex(index[0]); }
};

}  // namespace

constinit const OpDef kIota = Define<Counting>("iota", "(count): the i64 vector 0, 1, ..., count - 1.");

}  // namespace sorus
