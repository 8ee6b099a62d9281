// The parts of complex numbers. Sums and products take them whole, and ops/complex_functions.cc makes
// all other functions from these.
#include "abstract/types/geometry.h"
#include "ops/elementwise.h"

namespace sorus {
namespace {

/// A part of an array is a view of it, so a write to one part keeps the other.
template <bool IsReal>
constexpr OpDef AsView(OpDef op) {
  op.view = [](const ViewSite& site, Geometry& g) {
    g.Reinterpret(site.result->dtype());
    g.axes.pop_back();
    g.offset += IsReal ? 0 : ByteSize(g.dtype);
  };
  op.write_back = [](GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    Node* other = b.Call(IsReal ? kImag : kReal, operands);
    return b.Call(kMakeComplex, {IsReal ? value : other, IsReal ? other : value});
  };
  return op;
}

using MakeComplex = Elementwise<[]<Real T>(T re, T im) { return Complex<T>{re, im}; }>;
using RealPart = Elementwise<[]<AnyComplex T>(T z) { return z.re; }>;
using ImaginaryPart = Elementwise<[]<AnyComplex T>(T z) { return z.im; }>;

/// Puts `g` into one part of a complex number, or takes that part out of it.
Num MovePart(Num g, bool imaginary) {
  if (IsComplex(g->dtype())) return g(imaginary ? kImag : kReal);
  return imaginary ? g.Like(0)(kMakeComplex, g) : g(kMakeComplex, 0.0);
}

}  // namespace

constinit const OpDef kMakeComplex =
    MakeComplex::Define<[](Slope s) { return MovePart(s.g, s.operand == 1); }>(
        ScalarOp::kMakeComplex, "make_complex", "(re, im): a complex number from its parts.");
constinit const OpDef kReal = AsView<true>(RealPart::Define<[](Slope s) { return MovePart(s.g, false); }>(
    ScalarOp::kReal, "real", "(z): the real part."));
constinit const OpDef kImag =
    AsView<false>(ImaginaryPart::Define<[](Slope s) { return MovePart(s.g, true); }>(
        ScalarOp::kImag, "imag", "(z): the imaginary part."));

}  // namespace sorus
