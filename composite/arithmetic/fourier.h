// Fourier transforms of real, complex and packed data, all over the one operator `fft`.
#pragma once

#include "composite/composites.h"

namespace sorus {

/// Adds these meta-graphs:
/// - fftn, ifftn, rfftn and irfftn (x, axes, sizes, norm), as in NumPy. The axes are distinct. Each size is
///   None or the signal's length, as a constant or a symbolic int.
/// - dft and idft (data, axes, signal_size), as in OpenVINO's opset 7.
/// - complex_mul(a, b), of [N,C,H,W,2] by [N,C,H,W,2] or [N,1,H,W,2].
void AddFourier(Composites& composites);

}  // namespace sorus
