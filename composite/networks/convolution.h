// Convolution and pooling of a tensor [batch, channels, spatial...], with any number of spatial axes. Both
// slide windows over a padded copy: convolution then multiplies matrices, and pooling reduces.
//
// Sizes, strides and dilations are an int, or one for each spatial axis. Padding is what MarginsOf reads, or
// "valid", "same" or "same_lower". The last two give ceil(length / stride) results. If the total padding is
// odd, "same" puts the extra element after the data, and "same_lower" before. The prelude's
// sorus/ops/_network.py has the whole meaning of each operator.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// conv(x, weights, bias, strides, padding, dilations, groups)
Node* GenerateConv(GraphBuilder& b, ArrayRef<Node*> arguments);
/// conv_transpose(x, weights, bias, strides, padding, dilations, groups, output_padding)
Node* GenerateConvTranspose(GraphBuilder& b, ArrayRef<Node*> arguments);
/// max_pool(x, sizes, strides, padding, dilations, ceil_mode)
Node* GenerateMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments);
/// argmax_pool takes the arguments of max_pool, and then integer labels of x's shape. For each window it
/// gives the least label at which the maximum lies.
Node* GenerateArgMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments);
/// The sum of each window, for the arguments of max_pool.
Node* GenerateSumPool(GraphBuilder& b, ArrayRef<Node*> arguments);
/// average_pool(x, sizes, strides, padding, dilations, ceil_mode, count_padding)
Node* GenerateAveragePool(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
