// Fourier transforms and their windows. A last axis holds a real number, or the parts of a complex one.
#include <numbers>

#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Tensor Unpack(Tensor packed) {
  std::optional<int64_t> parts = packed.OfRank(2, INT_MAX).dim(-1).constant();
  if (!parts) Unsupported("a signal of type ", packed, ", which may or may not be complex");
  if (parts != 1 && parts != 2) Invalid("the last size of ", packed, " must be 1 or 2");
  Tensor x = packed.Widened();
  return parts == 1 ? x.At(-1, 0) : x.At(-1, 0)(kMakeComplex, x.At(-1, 1));
}

/// Gives a packed tensor.
Tensor Transform(Tensor x, int64_t axis, std::optional<Dim> length, bool inverse, bool one_sided) {
  Tracer& t = x.tracer();
  StringRef kind = !one_sided             ? (inverse ? "ifftn" : "fftn")
                   : inverse              ? "irfftn"
                   : IsComplex(x.dtype()) ? "fftn"
                                          : "rfftn";
  Tensor y = CallLibrary(
      t, kind,
      {x.node(), TupleOf(t, Dim(axis)), t.Tuple(length ? t.Size(*length) : t.Const(None())), nullptr});
  if (one_sided && kind == "fftn") y = y.Along(axis, 0, FloorDiv(y.dim(axis), 2) + 1);
  return IsComplex(y.dtype()) ? y.With(t.Call(kBitcast, {y.node(), t.Const(NumberType{PartOf(y.dtype())})}))
                              : y.Insert(-1);
}

Results Dft(const Operation& o, Tensor axis) {
  Tensor x = Unpack(o[0]);
  std::optional<Dim> length = o.has(1) ? std::optional(o.Scalar(1, DType::kI64).Size()) : std::nullopt;
  return WithAxis(axis, o[0].rank(), [&](int64_t own) {
    return Transform(x, own, length, o.Flag("inverse"), o.Flag("onesided")).As(o[0].dtype()).node();
  });
}

Tensor Stft(Operation& o) {
  Tensor x = o[0].rank() == 2 ? o[0].Widened() : Unpack(o[0].OfRank(3));
  Dim length = o.has(3) ? o[3].Size() : o.has(2) ? o[2].dim(0) : x.dim(1), step = o[1].Size();
  Require(o.t, AtMost(length, x.dim(1)), "the signal ", o[0], " is shorter than a frame");
  Require(o.t, AtMost(1, step), "the step must be at least 1");
  Dim frames = FloorDiv(x.dim(1) - length, step) + 1;
  x = x.WithSizes(kWindows, {1, length, 1, frames, step}).MoveAxis(1, 2);
  if (o.has(2)) x = x * o[2].Reshape(length).As(x.dtype());
  return Transform(x, 2, std::nullopt, false, o.Flag("onesided", true)).As(o[0].dtype());
}

/// a - b cos(x) + c cos(2 x), over one turn.
Tensor Window(const Operation& o, double a, double b, double c) {
  Dim size = o.Scalar(0, DType::kI64).Size();
  Tensor i = Iota(o.t, size).As(DType::kF64),
         x = i * (2 * std::numbers::pi) / i.Of(size - !o.Flag("periodic", true));
  return (((x * 2)(kCos)*c) - (x(kCos) * b) + a).As(o.DTypeOr("output_datatype", DType::kF32));
}

Tensor MelWeightMatrix(Operation& o) {
  Dim bands = o[0].Size(), length = o[1].Size();
  auto number = [&](size_t i) { return o[i].Scalar().As(DType::kF64); };
  auto mel = [&](size_t i) { return ((number(i) / 700) + 1)(kLog10); };
  Tensor steps = Iota(o.t, bands + 2).As(DType::kF64);
  Tensor hertz =
      (steps.Like(10)(kPower, (steps * (mel(4) - mel(3)) / steps.Of(bands + 2)) + mel(3)) - 1) * 700;
  Tensor edges = (hertz * steps.Of(length + 1) / number(2))(kFloor),
         bin = Iota(o.t, FloorDiv(length, 2) + 1).As(DType::kF64).Insert(1);
  Tensor left = edges.Along(0, 0, bands), peak = edges.Along(0, 1, bands), right = edges.Along(0, 2, bands);
  Tensor slope = ((bin - left) / (peak - left)).Where(bin < peak, (right - bin) / (right - peak));
  return bin.Like(1).Where(bin.Is(peak), slope(kMaximum, 0)).As(o.DTypeOr("output_datatype", DType::kF32));
}

constexpr Translator kRows[] = {
    {"BlackmanWindow", [](Operation& o) { return Window(o, 0.42, 0.5, 0.08); }},
    {"DFT", [](Operation& o) { return Dft(o, o.has(2) ? o.Scalar(2, DType::kI64) : o[0].Int(-2)); }},
    {"DFT_19", [](Operation& o) { return Dft(o, o[0].Int(o.Int("axis", 1))); }},
    {"HammingWindow",
     [](Operation& o) { return Window(o, o.Float("alpha", 0.54F), o.Float("beta", 0.46F), 0); }},
    {"HammingWindow_28", [](Operation& o) { return Window(o, 25.0 / 46, 21.0 / 46, 0); }},
    {"HannWindow", [](Operation& o) { return Window(o, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", MelWeightMatrix, "output_datatype|f32"},
    {"STFT", Stft},
};

}  // namespace

Family SignalOperators() { return kRows; }

}  // namespace sorus::onnx
