// The Fourier transforms. They work on the last axes, or with a count of 0 on those that an input lists.
#include "frontend/tensorflow/operators.h"

namespace sorus::tensorflow {
namespace {

template <int Count, bool Inverse, bool Real>
Tensor Transform(Operation& o) {
  Tensor x = o[0];
  o.result_rank = x.rank();
  Ints axes = Count ? Sequence(-Count, 0) : o[2].Constants();
  Nodes lengths(axes.size(), o.t.Const(None()));
  if (o.has(1))
    lengths =
        llvm::map_to_vector(o[1].Reshape(Dim(axes.size())).Sizes(), [&](Dim size) { return o.t.Size(size); });
  StringRef kind = Real ? (Inverse ? "irfftn" : "rfftn") : Inverse ? "ifftn" : "fftn";
  return CallLibrary(o.t, kind,
                     {x.node(), TupleOf(o.t, Shape(axes.begin(), axes.end())), o.t.Tuple(lengths), nullptr});
}

constexpr Translator kRows[] = {
    {"FFT", Transform<1, false, false>},
    {"FFT2D", Transform<2, false, false>},
    {"FFT3D", Transform<3, false, false>},
    {"FFTND", Transform<0, false, false>},
    {"IFFT", Transform<1, true, false>},
    {"IFFT2D", Transform<2, true, false>},
    {"IFFT3D", Transform<3, true, false>},
    {"IFFTND", Transform<0, true, false>},
    {"RFFT", Transform<1, false, true>, "Tcomplex|c64"},
    {"RFFT2D", Transform<2, false, true>, "Tcomplex|c64"},
    {"RFFT3D", Transform<3, false, true>, "Tcomplex|c64"},
    {"RFFTND", Transform<0, false, true>, "Tcomplex|c64"},
    {"IRFFT", Transform<1, true, true>, "Treal|f32"},
    {"IRFFT2D", Transform<2, true, true>, "Treal|f32"},
    {"IRFFT3D", Transform<3, true, true>, "Treal|f32"},
    {"IRFFTND", Transform<0, true, true>, "Treal|f32"},
};

}  // namespace

Family FourierOperators() { return kRows; }

}  // namespace sorus::tensorflow
