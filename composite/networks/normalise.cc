#include "composite/networks/normalise.h"

#include "composite/operands.h"

namespace sorus {
namespace {

using Arguments = ArrayRef<Node*>;

constexpr Diag<Type, Dim> kUnevenGroups{"channel-mismatch",
                                        "the channels of {0} do not split into {1} groups", "ValueError"};

/// A null scale or bias is left out.
Num Affine(Num y, Num scale, Num bias) {
  if (scale) y = y * scale;
  return bias ? y + bias : y;
}

/// The input, in the dtype that it is computed in.
struct Input {
  StringRef op;
  Num x;

  Num Mean(Num y, ArrayRef<int64_t> axes) const {
    Dim count = 1;
    for (int64_t axis : axes) count *= x.dim(axis);
    return y.Reduce(kReduceSum, axes, true) / x.Of(count);
  }
  Ints AxesFrom(int64_t first) const { return Sequence(first, x.rank()); }
  int64_t Axis(const Node* argument) const { return x.axis(ConstantOf(argument->type, op, "axis")); }

  /// Null for None. Anything else must broadcast to the input, and not the other way round.
  Num Factor(Node* argument, StringRef name) const {
    Type type = argument->type;
    if (type->literal<None>()) return {};
    auto wrong = [&] { return kBadArgument(op, name, Str("real, and broadcast to ", x), type); };
    if (!type->is_numeric() || IsComplex(type->dtype()) || type->rank() > x->rank()) throw wrong();
    for (auto [from, to] : llvm::zip(type->shape(), x.shape().take_back(type->rank())))
      Require(x.builder(), {Equal(from, to), Equal(from, 1)}, wrong);
    return x.With(argument).As(x.dtype());
  }

  /// Null for None. Anything else has an element for each channel, and the channels take `count` axes.
  Num PerChannel(Node* argument, StringRef name, size_t count = 1) const {
    Type type = argument->type;
    if (type->literal<None>()) return {};
    ArrayRef<Dim> channels = x.shape().slice(1, count);
    auto wrong = [&] {
      return kBadArgument(op, name, Str("a real vector of size ", Product(channels)), type);
    };
    if (!type->is_tensor() || IsComplex(type->dtype()) || type->rank() != 1) throw wrong();
    Require(x.builder(), Equal(type->dim(0), Product(channels)), wrong);
    return x.With(argument).As(x.dtype()).Reshape(Joined({channels, Ones(x.rank() - 1 - count)}));
  }

  Num InverseDeviation(Num variance, Node* epsilon) const {
    if (!epsilon->type->is_numeric() || epsilon->type->rank() > 0 || IsComplex(epsilon->type->dtype()))
      throw kBadArgument(op, "epsilon", "a real number", epsilon->type);
    return (variance + x.With(epsilon).As(x.dtype()))(kSqrt).Reciprocal();
  }

  /// The variance takes a second pass, since E[x²] - E[x]² would lose accuracy by cancellation.
  Num Standardised(ArrayRef<int64_t> axes, Node* epsilon, bool centred = true) const {
    Num y = centred ? x - Mean(x, axes) : x;
    return y * InverseDeviation(Mean(y * y, axes), epsilon);
  }

  /// For arguments (x, scale, bias, ..., epsilon).
  Num ByChannel(ArrayRef<int64_t> axes, Arguments arguments, size_t count = 1) const {
    Num scale = PerChannel(arguments[1], "scale", count), bias = PerChannel(arguments[2], "bias", count);
    return Affine(Standardised(axes, arguments.back()), scale, bias);
  }
};

template <bool IsLog>
Num Softmax(const Input& in, Arguments arguments) {
  int64_t axis = in.Axis(arguments[1]);
  Num shifted = in.x - in.x.Reduce(kReduceMax, axis, true);
  Num powers = shifted(kExp), total = powers.Reduce(kReduceSum, axis, true);
  return IsLog ? shifted - total(kLog) : powers / total;
}

template <bool IsCentred>
Num LayerNorm(const Input& in, Arguments arguments) {
  Num scale = in.Factor(arguments[1], "scale"), bias = in.Factor(arguments[2], "bias");
  return Affine(in.Standardised(in.AxesFrom(in.Axis(arguments[3])), arguments[4], IsCentred), scale, bias);
}

Num BatchNorm(const Input& in, Arguments arguments) {
  Num mean = in.PerChannel(arguments[3], "mean"), variance = in.PerChannel(arguments[4], "variance");
  if (!mean && !variance) {
    Ints axes = in.AxesFrom(1);
    axes[0] = 0;
    return in.ByChannel(axes, arguments);
  }
  if (!mean || !variance)
    throw kBadArgument(in.op, mean ? "variance" : "mean", "given if the other is",
                       arguments[mean ? 4 : 3]->type);
  Num scale = in.PerChannel(arguments[1], "scale"), bias = in.PerChannel(arguments[2], "bias");
  Num inverse = in.InverseDeviation(variance, arguments[5]), centred = in.x - mean;
  return Affine(centred, Affine(inverse, scale, {}), bias);
}

Num GroupNorm(const Input& in, Arguments arguments) {
  Num x = in.x;
  Dim groups = SizeOf(arguments[3]->type, in.op, "groups");
  auto uneven = [&] { return kUnevenGroups(arguments[0]->type, groups); };
  Require(x.builder(), AtMost(1, groups), uneven);
  Require(x.builder(), Equal(Mod(x.dim(1), groups), 0), uneven);
  Input split{in.op,
              x.Reshape(Joined({{x.dim(0), groups, FloorDiv(x.dim(1), groups)}, x.shape().drop_front(2)}))};
  return split.ByChannel(split.AxesFrom(2), arguments, 2).Reshape(x.shape());
}

Num InstanceNorm(const Input& in, Arguments arguments) { return in.ByChannel(in.AxesFrom(2), arguments); }

struct Normalisation {
  const char* name;
  size_t arity, least_rank;
  Num (*generate)(const Input&, Arguments);
};

constexpr Normalisation kNormalisations[] = {
    {"softmax", 2, 1, Softmax<false>},     {"log_softmax", 2, 1, Softmax<true>},
    {"layer_norm", 5, 1, LayerNorm<true>}, {"rms_norm", 5, 1, LayerNorm<false>},
    {"batch_norm", 6, 2, BatchNorm},       {"group_norm", 5, 2, GroupNorm},
    {"instance_norm", 4, 3, InstanceNorm},
};

}  // namespace

void AddNormalisations(Composites& composites) {
  for (const Normalisation& each : kNormalisations)
    composites.Add(each.name, each.arity, [&each](GraphBuilder& b, Arguments arguments) {
      Type x = arguments[0]->type;
      if (!x->is_tensor() || !IsFloat(x->dtype()) || x->rank() < each.least_rank)
        throw kBadArgument(each.name, "input",
                           Str("an array of floats of rank ", each.least_rank, " or more"), x);
      return each.generate({each.name, Num(b, arguments[0]).Widened()}, arguments).As(x->dtype());
    });
}

}  // namespace sorus
