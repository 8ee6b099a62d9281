// Rules for strided views of a vector, and for `alias` and `private`. A layout is an offset, and then a size
// and a stride for each axis.
#include "ops/define.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

/// Applies `op` with the layout as one range of a slice. Null unless it is one element, or one axis with a
/// stride that is not 0.
Node* WithRange(Rewriter& r, const OpDef& op, Nodes leading, Nodes layout) {
  SmallVector<Node*> operands(leading);
  llvm::append_range(operands, layout);
  if (layout.size() == 1) {
    operands.append({r.Const(None()), r.Int(1)});
    return r.Same(op, operands);
  }
  Dim stride = layout.back()->type->value();
  bool is_range = layout.size() == 3 && !stride.is_unknown() && ProvablyDifferent(stride, 0);
  return is_range ? r.Same(op, operands) : nullptr;
}

/// The shape of a layout that takes all of a vector in its order.
std::optional<Shape> WholeShape(const Node* x, Nodes layout) {
  Shape shape;
  Dim count = 1;
  for (; layout.size() > 1; layout = layout.drop_back(2)) {
    Dim size = layout.end()[-2]->type->value(), stride = layout.back()->type->value();
    if (size != 1 && !ProvablyEqual(stride, count)) return std::nullopt;
    shape.insert(shape.begin(), size);
    count *= size;
  }
  bool is_whole = !shape.empty() && layout[0]->integer() == 0 && ProvablyEqual(count, x->type->dim(0));
  return is_whole ? std::optional(shape) : std::nullopt;
}

SmallVector<Node*> WithSizes(Rewriter& r, Node* x, ArrayRef<Dim> shape) {
  SmallVector<Node*> operands{x};
  for (Dim size : shape) operands.push_back(r.Size(size));
  return operands;
}

Node* ReplaceWhole(Rewriter& r, Node* x, Node* value, Nodes layout) {
  std::optional<Shape> shape = WholeShape(x, layout);
  Node* all = shape ? r.Unchecked(kBroadcast, WithSizes(r, value, *shape)) : nullptr;
  return all ? r.Same(kReshape, WithSizes(r, all, x->type->shape())) : nullptr;
}

/// Folds only a transpose that leaves a last stride of 1. Any other is better sunk below the arithmetic,
/// which then walks the memory in order.
Node* TransposeStrided(Rewriter& r, Node* x, Nodes layout, Nodes axes) {
  SmallVector<Node*> moved{layout[0]};
  for (const Node* axis : axes)
    llvm::append_range(moved, layout.slice(1 + (2 * AxisOf(axis, axes.size())), 2));
  return moved.back()->integer() == 1 ? r.Same(kStrided, x, moved) : nullptr;
}

constexpr Rule kRules[] = {
    {"whole-strided", "strided(x, 0, m, n, n, 1) => reshape(x, m, n), if that is all of x",
     Call(kStrided, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes layout) {
       std::optional<Shape> shape = WholeShape(x, layout);
       return shape ? r.Same(kReshape, WithSizes(r, x, *shape)) : nullptr;
     }},
    {"strided-as-slice", "strided(x, o, n, s) => slice(x, o, n, s), if s is not 0",
     Call(kStrided, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes layout) { return WithRange(r, kSlice, x, layout); }},
    {"strided-of-fill", "strided(broadcast(scalar, n), ...) => the scalar, broadcast",
     Call(kStrided, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes) { return x->type->rank() == 0 ? r.Fit(x) : nullptr; }},
    {"transpose-of-strided", "strided(x, o, m, 1, n, t).T => strided(x, o, n, t, m, 1)",
     Call(kTranspose, Call(kStrided, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes layout, Nodes axes) { return TransposeStrided(r, x, layout, axes); }},

    {"whole-update-strided", "update_strided(x, v, 0, m, n, n, 1) => reshape(v, m n), if that is all of x",
     Call(kUpdateStrided, kAny, kAny, kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes layout) { return ReplaceWhole(r, x, value, layout); }},
    {"update-strided-as-update", "update_strided(x, v, o, n, s) => update(x, v, o, n, s), if s is not 0",
     Call(kUpdateStrided, kAny, kAny, kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes layout) {
       return WithRange(r, kUpdate, {x, value}, layout);
     }},
    {"write-strided-as-write", "write_strided(x, v, o, n, s) => write(x, v, o, n, s), if s is not 0",
     Call(kWriteStrided, kAny, kAny, kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes layout) {
       return WithRange(r, kWrite, {x, value}, layout);
     }},

    {"idle-alias", "alias(x, shape of x) => x", Call(kAlias, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes) {
       return llvm::equal(x->type->shape(), r.root->type->shape(), ProvablyEqual) ? x : nullptr;
     }},
    {"alias-of-alias", "alias(alias(x, s), t) => alias(x, t)", Call(kAlias, Call(kAlias, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes sizes) { return r.Same(kAlias, x, sizes); }},
    {"idle-private", "private(private(x)) => private(x)", Call(kPrivate, Call(kPrivate, kAny)),
     [](Rewriter& r, Node*) { return r.root->operand(0); }},
};

}  // namespace

ArrayRef<Rule> StrideRules() { return kRules; }

}  // namespace sorus
