// A plugin with one operator: the product of two complex tensors whose parts lie along the last axis. `a` is
// f32[N,C,H,W,2], and `b` is the same or has one channel for all.
#include <sorus/plugin.h>

namespace {

using namespace sorus;

constexpr Diag<Type, Type> kMismatch{"channel-mul-mismatch",
                                     "cannot multiply {0} by {1}, channel by channel"};

struct ChannelMul {
  static constexpr const char* kKernel = "channel_mul_kernel";

  static Result<Type> Infer(InferContext& cx, TensorType a, TensorType b) {
    auto mismatch = [&] { return kMismatch(a, b); };
    for (Type x : {a.type, b.type}) {
      if (x->dtype() != DType::kF32 || x->rank() != 5) return mismatch();
      SORUS_CHECK(cx.Require(Equal(x->dim(4), 2), mismatch));
    }
    for (size_t axis : {0, 2, 3}) SORUS_CHECK(cx.Require(Equal(a->dim(axis), b->dim(axis)), mismatch));
    SORUS_CHECK(cx.Require({Equal(b->dim(1), a->dim(1)), Equal(b->dim(1), 1)}, mismatch));
    return a.type;
  }

  static Node* Tangent(Forward& f) {
    return f.Sum([&](size_t i, Num dx) {
      return i == 0 ? dx(*OperatorOf(&f.op), f.x(1)) : f.x(0)(*OperatorOf(&f.op), dx);
    });
  }

  static Node* Adjoint(Backward& b, size_t i) {
    constexpr float kSigns[] = {1, -1};
    Num conjugate = b.x(1 - i) * b.b.Const(b.b.types().Keep(DType::kF32, {2}, kSigns));
    return b.Unbroadcast(b.dy(*OperatorOf(&b.op), conjugate), b.type(i));
  }
};

constexpr OpDef kChannelMul =
    Define<ChannelMul>("channel_mul", "(a, b): a product of packed complex tensors.");

/// One channel of one image. The result comes first among the tensors.
void MultiplyPlane(void* closure, int64_t plane, void* /*scratch*/) {
  const auto* tensors = static_cast<const SorusTensor*>(closure);
  const int64_t* shape = tensors[0].shape;
  auto row = [&](const SorusTensor& x, int64_t h) {
    int64_t n = plane / shape[1], c = plane % x.shape[1];
    return static_cast<float*>(x.data) + (n * x.strides[0]) + (c * x.strides[1]) + (h * x.strides[2]);
  };
  const int64_t *as = tensors[1].strides, *bs = tensors[2].strides;
  for (int64_t h = 0; h < shape[2]; ++h) {
    float *y = row(tensors[0], h), *a = row(tensors[1], h), *b = row(tensors[2], h);
    for (int64_t w = 0; w < shape[3]; ++w, a += as[3], b += bs[3]) {
      *y++ = (a[0] * b[0]) - (a[as[4]] * b[bs[4]]);
      *y++ = (a[0] * b[bs[4]]) + (a[as[4]] * b[0]);
    }
  }
}

int32_t Multiply(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return sorus_parallel_for(call, tensors[0].shape[0] * tensors[0].shape[1], 0, MultiplyPlane,
                            const_cast<SorusTensor*>(tensors));
}

traced::Tensor Translate(model::Operation& o) { return o[0](kChannelMul, o[1]); }

using namespace patterns;

constexpr Rule kCancelSigns{"cancel-signs", "channel_mul(-a, -b) => channel_mul(a, b)",
                            Call(kChannelMul, Call(kNegative, kAny), Call(kNegative, kAny)),
                            [](Rewriter& r, Node* a, Node* b) { return r.Same(kChannelMul, {a, b}); }};

}  // namespace

SORUS_PLUGIN(.operators = {&kChannelMul}, .kernels = {{ChannelMul::kKernel, Multiply}},
             .translators = {{"onnx.com.example.ChannelMul", Translate}, {"tf.ChannelMul", Translate}},
             .rules = {&kCancelSigns})
