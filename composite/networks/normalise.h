// Softmax and the normalisations of neural networks. They take real floats, compute halves as f32, and give
// the input's dtype. A scale or a bias may be None. The prelude's sorus/ops/_network.py has the formulas.
#pragma once

#include "composite/composites.h"

namespace sorus {

/// Adds these:
///   softmax(x, axis), log_softmax(x, axis)
///   layer_norm(x, scale, bias, axis, epsilon), rms_norm(x, scale, bias, axis, epsilon)
///   batch_norm(x, scale, bias, mean, variance, epsilon)
///   group_norm(x, scale, bias, groups, epsilon), instance_norm(x, scale, bias, epsilon)
void AddNormalisations(Composites& composites);

}  // namespace sorus
