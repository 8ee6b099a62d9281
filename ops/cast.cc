// Changes of dtype.
#include <cstring>
#include <utility>

#include "abstract/types/geometry.h"
#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type, StringRef> kBadBitcast{"bitcast-mismatch", "cannot view the bytes of {0} as {1}",
                                            "ValueError"};

/// As NumPy on x86: a float goes to a narrow integer through an int32, which is INT32_MIN if the float does
/// not fit. A float that is too large for a uint64 gives 0.
template <typename To, typename From>
To CastElement(From x) {
  if constexpr (!std::integral<From> && std::integral<To> && !std::same_as<To, bool>) {
    if (std::same_as<To, uint64_t> && Convert<double>(x) >= 0x1p64) return 0;
    if (auto wide = Convert<int64_t>(x); sizeof(To) < 4 || std::same_as<To, int32_t>)
      return static_cast<To>(std::in_range<int32_t>(wide) ? wide : INT32_MIN);
  }
  return Convert<To>(x);
}

struct Cast {
  static constexpr ScalarOp kScalar = ScalarOp::kCast;
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, StaticType to) {
    if (x->is_tensor() && (x->rank() > 0 || !to.weak)) return cx.types.Tensor(to.dtype, x->shape());
    return cx.types.Scalar(to, x->value());
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    VisitDType(out.dtype(), [&]<typename To>(To) {
      VisitDType(in[0].dtype(), [&]<typename From>(From) {
        const auto* from = static_cast<const From*>(in[0].data());
        std::transform(from, from + (out.array() ? out.array()->size() : 1), static_cast<To*>(out.data()),
                       CastElement<To, From>);
      });
    });
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return GenerateElementwise(l, op, index);
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.dy.As(b.type(0)->dtype()); }
  static Node* Batch(Batching& b) { return b.all(0).As(b.type()->dtype()); }
};

/// bitcast(c64[N], f32) is f32[N,2], and bitcast(f32[N,2], c64) is c64[N].
struct Bitcast {
  static constexpr bool kReinterprets = true, kStacked = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, StaticType to) {
    auto error = [&] { return kBadBitcast(x, NumPyName(to.dtype)); };
    int64_t had = ByteSize(x->dtype()), wanted = ByteSize(to.dtype);
    if (!x->is_tensor() || (had < wanted && x->rank() == 0) || to.dtype == DType::kBool) return error();
    Shape shape(x->shape());
    if (had > wanted) shape.push_back(had / wanted);
    if (had < wanted) SORUS_CHECK(cx.Unify(shape.pop_back_val(), wanted / had, error));
    return cx.types.Tensor(to.dtype, shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    if (out.array()->bytes()) std::memcpy(out.data(), in[0].data(), out.array()->bytes());
    return Ok();
  }
  /// Only the packing of complex numbers keeps their values.
  static Node* Repack(RuleSite& s, Num g, Type to) {
    if (PartOf(g->dtype()) != PartOf(to->dtype()))
      throw kUnsupported(Str("the derivative of a view of ", s.type(0), " as ", s.type()));
    return g(kBitcast, s.b.Const(NumberType{to->dtype()}));
  }
  static Node* Tangent(Forward& f) { return Repack(f, f.dx(0), f.type()); }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return Repack(b, b.dy, b.type(0)); }
  static void View(const ViewSite& site, Geometry& g) { g.Reinterpret(site.result->dtype()); }
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    NumberType type{operands[0]->type->dtype()};
    return b.Call(type.dtype == DType::kBool ? kCast : kBitcast, {value, b.Const(type)});
  }
};

}  // namespace

constinit const OpDef kBitcast = Define<Bitcast>(
    "bitcast",
    "(x, dtype): the bytes of an array as another dtype. A last axis holds the parts of the wider one.");
constinit const OpDef kCast =
    Define<Cast>("cast", "(x, type): x converted as astype does. A scalar may also become a Python number.");

}  // namespace sorus
