#include "composite/networks/normalise.h"

#include "composite/operands.h"
#include "ops/ops.h"

namespace sorus {
namespace {

using Nodes = ArrayRef<Node*>;

constexpr Diag<Type, Dim> kUnevenGroups{"channel-mismatch",
                                        "the channels of {0} do not split into {1} groups", "ValueError"};

/// The input, in the dtype that it is computed in.
struct Input {
  GraphBuilder& b;
  StringRef op;
  Node* x;
  Shape shape;
  NumberType wide;

  /// Keeps the axes, with a size of 1.
  Node* Reduce(const OpDef& reduction, Node* y, ArrayRef<Dim> axes) const {
    Shape kept = shape;
    for (Dim axis : axes) kept[axis.offset()] = 1;
    return Reshape(b, CallWithSizes(b, reduction, y, axes), kept);
  }
  Node* Mean(Node* y, ArrayRef<Dim> axes) const {
    Dim count = 1;
    for (Dim axis : axes) count *= shape[axis.offset()];
    return b.Call(kDivide, {Reduce(kReduceSum, y, axes), b.Cast(b.Size(count), wide)});
  }
  Shape AxesFrom(size_t first) const {
    return llvm::to_vector_of<Dim, 4>(llvm::seq<int64_t>(first, shape.size()));
  }

  Result<size_t> Axis(const Node* argument) const {
    SORUS_TRY(int64_t axis, ConstantOf(argument->type, op, "axis"));
    return InferContext::CheckAxis(axis, shape.size());
  }

  /// Null for None. Anything else must broadcast to the input, and not the other way round.
  Result<Node*> Factor(Node* argument, StringRef name) const {
    Type type = argument->type;
    if (type->literal<None>()) return nullptr;
    auto wrong = [&] {
      return kBadArgument(op, name, Str("real, and broadcast to ", b.types().Tensor(wide.dtype, shape)),
                          type);
    };
    if (!type->is_numeric() || IsComplex(type->dtype()) || type->rank() > shape.size()) return wrong();
    for (auto [from, to] : llvm::zip(type->shape(), ArrayRef(shape).take_back(type->rank())))
      SORUS_CHECK(Require(b, {Equal(from, to), Equal(from, 1)}, wrong));
    return b.Cast(argument, wide);
  }

  /// Null for None. Anything else has an element for each channel, and the channels take `count` axes.
  Result<Node*> PerChannel(Node* argument, StringRef name, size_t count = 1) const {
    Type type = argument->type;
    if (type->literal<None>()) return nullptr;
    ArrayRef<Dim> channels = ArrayRef(shape).slice(1, count);
    auto wrong = [&] {
      return kBadArgument(op, name, Str("a real vector of size ", Product(channels)), type);
    };
    if (!type->is_tensor() || IsComplex(type->dtype()) || type->rank() != 1) return wrong();
    SORUS_CHECK(Require(b, Equal(type->dim(0), Product(channels)), wrong));
    return Reshape(b, b.Cast(argument, wide), Joined({channels, Ones(shape.size() - 1 - count)}));
  }

  /// 1 / sqrt(variance + epsilon)
  Result<Node*> InverseDeviation(Node* variance, Node* epsilon) const {
    if (!epsilon->type->is_numeric() || epsilon->type->rank() > 0 || IsComplex(epsilon->type->dtype()))
      return kBadArgument(op, "epsilon", "a real number", epsilon->type);
    return b.Call(kDivide,
                  {b.Const(Number(wide, 1)), b.Call(kSqrt, b.Call(kAdd, {variance, b.Cast(epsilon, wide)}))});
  }

  Node* Affine(Node* y, Node* scale, Node* bias) const {
    if (scale) y = b.Call(kMultiply, {y, scale});
    return bias ? b.Call(kAdd, {y, bias}) : y;
  }

  /// The variance takes a second pass, since E[x²] - E[x]² would lose accuracy by cancellation.
  Result<Node*> Standardised(ArrayRef<Dim> axes, Node* epsilon, bool centred = true) const {
    Node* y = centred ? b.Call(kSubtract, {x, Mean(x, axes)}) : x;
    SORUS_TRY(Node * inverse, InverseDeviation(Mean(b.Call(kMultiply, {y, y}), axes), epsilon));
    return b.Call(kMultiply, {y, inverse});
  }

  /// For arguments (x, scale, bias, ..., epsilon).
  Result<Node*> ByChannel(ArrayRef<Dim> axes, Nodes arguments, size_t count = 1) const {
    SORUS_TRY(Node * scale, PerChannel(arguments[1], "scale", count));
    SORUS_TRY(Node * bias, PerChannel(arguments[2], "bias", count));
    SORUS_TRY(Node * y, Standardised(axes, arguments.back()));
    return Affine(y, scale, bias);
  }
};

Result<Node*> Softmax(const Input& in, Nodes arguments) {
  SORUS_TRY(Dim axis, in.Axis(arguments[1]));
  Node* shifted = in.b.Call(kSubtract, {in.x, in.Reduce(kReduceMax, in.x, axis)});
  Node *powers = in.b.Call(kExp, shifted), *total = in.Reduce(kReduceSum, powers, axis);
  return in.op == "softmax" ? in.b.Call(kDivide, {powers, total})
                            : in.b.Call(kSubtract, {shifted, in.b.Call(kLog, total)});
}

Result<Node*> LayerNorm(const Input& in, Nodes arguments) {
  SORUS_TRY(Node * scale, in.Factor(arguments[1], "scale"));
  SORUS_TRY(Node * bias, in.Factor(arguments[2], "bias"));
  SORUS_TRY(size_t axis, in.Axis(arguments[3]));
  SORUS_TRY(Node * y, in.Standardised(in.AxesFrom(axis), arguments[4], in.op == "layer_norm"));
  return in.Affine(y, scale, bias);
}

Result<Node*> BatchNorm(const Input& in, Nodes arguments) {
  SORUS_TRY(Node * mean, in.PerChannel(arguments[3], "mean"));
  SORUS_TRY(Node * variance, in.PerChannel(arguments[4], "variance"));
  if (!mean && !variance) return in.ByChannel(Joined({Dim(0), in.AxesFrom(2)}), arguments);
  if (!mean || !variance)
    return kBadArgument(in.op, mean ? "variance" : "mean", "given if the other is",
                        arguments[mean ? 4 : 3]->type);
  SORUS_TRY(Node * scale, in.PerChannel(arguments[1], "scale"));
  SORUS_TRY(Node * bias, in.PerChannel(arguments[2], "bias"));
  SORUS_TRY(Node * inverse, in.InverseDeviation(variance, arguments[5]));
  return in.Affine(in.b.Call(kSubtract, {in.x, mean}), in.Affine(inverse, scale, nullptr), bias);
}

Result<Node*> GroupNorm(const Input& in, Nodes arguments) {
  SORUS_TRY(Dim groups, SizeOf(arguments[3]->type, in.op, "groups"));
  auto uneven = [&] { return kUnevenGroups(arguments[0]->type, groups); };
  SORUS_CHECK(Require(in.b, AtMost(1, groups), uneven));
  SORUS_CHECK(Require(in.b, Equal(Mod(in.shape[1], groups), 0), uneven));
  Shape shape =
      Joined({{in.shape[0], groups, FloorDiv(in.shape[1], groups)}, ArrayRef(in.shape).drop_front(2)});
  Input split{in.b, in.op, Reshape(in.b, in.x, shape), shape, in.wide};
  SORUS_TRY(Node * y, split.ByChannel(split.AxesFrom(2), arguments, 2));
  return Reshape(in.b, y, in.shape);
}

Result<Node*> InstanceNorm(const Input& in, Nodes arguments) {
  return in.ByChannel(in.AxesFrom(2), arguments);
}

struct Normalisation {
  const char* name;
  size_t arity, least_rank;
  Result<Node*> (*generate)(const Input&, Nodes);
};

constexpr Normalisation kNormalisations[] = {
    {"softmax", 2, 1, Softmax},
    {"log_softmax", 2, 1, Softmax},
    {"layer_norm", 5, 1, LayerNorm},
    {"rms_norm", 5, 1, LayerNorm},
    {"batch_norm", 6, 2, BatchNorm},
    {"group_norm", 5, 2, GroupNorm},
    {"instance_norm", 4, 3, InstanceNorm},
};

}  // namespace

void AddNormalisations(Composites& composites) {
  for (const Normalisation& each : kNormalisations)
    composites.Add(each.name, [&each](GraphBuilder& b, Nodes arguments) -> Result<Node*> {
      if (arguments.size() != each.arity) return NoOverload(each.name, arguments);
      Type x = arguments[0]->type;
      if (!x->is_tensor() || !IsFloat(x->dtype()) || x->rank() < each.least_rank)
        return kBadArgument(each.name, "input",
                            Str("an array of floats of rank ", each.least_rank, " or more"), x);
      NumberType wide{IsHalf(x->dtype()) ? DType::kF32 : x->dtype()};
      SORUS_TRY(Node * y, each.generate({b, each.name, b.Cast(arguments[0], wide), Shape(x->shape()), wide},
                                        arguments));
      return IsHalf(x->dtype()) ? b.Cast(y, {x->dtype()}) : y;
    });
}

}  // namespace sorus
