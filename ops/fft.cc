// The discrete Fourier transform. composite/arithmetic/fourier.cc adds padding, scaling and real data.
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

using Wide = Complex<long double>;
using Signal = std::vector<Wide>;

/// exp(-2 pi i k / n)
Wide Root(uint64_t k, uint64_t n) {
  long double angle = -2 * std::numbers::pi_v<long double> * k / n;
  return {std::cos(angle), std::sin(angle)};
}

/// The forward transform of one length. A power of two is halved again and again. For any other,
/// jk = (j² + k² - (k - j)²) / 2 turns the sum into a convolution with a chirp (Bluestein).
class Transform {
 public:
  explicit Transform(size_t length)
      : padded_(std::has_single_bit(length) ? length : std::bit_ceil((2 * length) - 1)) {
    for (size_t k = 0; k < padded_ / 2; ++k) roots_.push_back(Root(k, padded_));
    if (padded_ == length) return;
    filter_.resize(padded_);
    for (size_t k = 0, square = 0; k < length; square = (square + (2 * k) + 1) % (2 * length), ++k) {
      chirp_.push_back(Root(square, 2 * length));
      filter_[k] = filter_[(padded_ - k) % padded_] = {chirp_[k].re / padded_, -chirp_[k].im / padded_};
    }
    filter_ = ByHalves(filter_);
  }

  Signal operator()(Signal x) const {
    if (chirp_.empty()) return ByHalves(std::move(x));
    Signal y(padded_);
    for (size_t k = 0; k < x.size(); ++k) y[k] = x[k] * chirp_[k];
    y = ByHalves(std::move(y));
    for (size_t k = 0; k < padded_; ++k) y[k] = y[k] * filter_[k];
    y = ByHalves(std::move(y));
    for (size_t k = 0; k < x.size(); ++k) x[k] = y[(padded_ - k) % padded_] * chirp_[k];
    return x;
  }

 private:
  /// x holds `count` interleaved transforms, and each round merges them in pairs (Stockham).
  Signal ByHalves(Signal x) const {
    Signal y(padded_);
    for (size_t half = padded_ / 2, count = half; count > 0; count /= 2, x.swap(y)) {
      for (size_t first = 0; first < half; first += count) {
        for (size_t i = first; i < first + count; ++i) {
          Wide even = x[first + i], odd = first ? x[first + i + count] * roots_[first] : x[i + count];
          y[i] = even + odd, y[i + half] = even - odd;
        }
      }
    }
    return x;
  }

  size_t padded_;
  Signal roots_, chirp_, filter_;
};

/// The inverse transform is the forward one, read backward from its first element.
template <typename T>
void TransformAxis(Strided lines, size_t axis, bool inverse) {
  int64_t length = std::exchange(lines.shape[axis], 1), stride = lines.strides[axis];
  Transform transform(length);
  ForEachElement(lines, [&](std::byte* const* at) {
    Signal line(length);
    for (int64_t k = 0; k < length; ++k) line[k] = Convert<Wide>(As<T>(at[0] + (k * stride)));
    line = transform(std::move(line));
    for (int64_t k = 0; k < length; ++k)
      As<T>(at[0] + (k * stride)) = Convert<T>(line[inverse && k ? length - k : k]);
  });
}

struct Fft {
  static constexpr const char* kKernel = "fft";
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType z, StaticInt sign, const Variadic<StaticInt>& axes) {
    if (!z->is_tensor() || !IsComplex(z->dtype())) return cx.WrongOperand(0, "a complex array");
    if (sign != 1 && sign != -1) return cx.WrongOperand(1, "1 or -1");
    SORUS_CHECK(CheckAxes(axes, z->rank()));
    return z.type;
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    if (out.array()->size() == 0) return Ok();
    Strided(out).CopyFrom(in[0]);
    auto* transform =
        out.dtype() == DType::kC64 ? TransformAxis<Complex<float>> : TransformAxis<Complex<double>>;
    for (const Datum& axis : in.drop_front(2))
      transform(out, AxisOf(axis, out.shape().size()), IntOf(in[1]) > 0);
    return Ok();
  }

  static Node* Adjoint(Backward& b, size_t /*i*/) {
    return b.CallWith(kFft, {b.dy, b.b.Int(-b.type(1)->value().offset())}, 2);
  }
  static Node* Batch(Batching& b) {
    SmallVector<Node*> operands{b.all(0), b.x(1)};
    for (size_t axis : b.axes_from(2)) operands.push_back(b.b.Int(axis + 1));
    return b.Call(kFft, operands);
  }
};

}  // namespace

constinit const OpDef kFft = Define<Fft>(
    "fft",
    "(z, sign, axes...): along each axis of length n, the sums of z[j] exp(sign 2 pi i j k / n), unscaled.");

}  // namespace sorus
