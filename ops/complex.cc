// The parts of complex numbers. Sums and products take them whole, and composite/complex.cc makes all other
// functions from these.
#include "ops/elementwise.h"

namespace sorus {

using MakeComplex = Elementwise<[]<Real T>(T re, T im) { return Complex<T>{re, im}; }>;
using RealPart = Elementwise<[]<AnyComplex T>(T z) { return z.re; }>;
using ImaginaryPart = Elementwise<[]<AnyComplex T>(T z) { return z.im; }>;

constinit const OpDef kMakeComplex =
    MakeComplex::Define(ScalarOp::kMakeComplex, "make_complex", "(re, im): a complex number from its parts.");
constinit const OpDef kReal = RealPart::Define(ScalarOp::kReal, "real", "(z): the real part.");
constinit const OpDef kImag = ImaginaryPart::Define(ScalarOp::kImag, "imag", "(z): the imaginary part.");

}  // namespace sorus
