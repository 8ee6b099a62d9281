// Rules for the operators that only rearrange or repeat elements: reshape, transpose, broadcast and concat.
#include "ops/define.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

constexpr size_t kMaxJoined = 64;  // Keeps the flattening of a long chain linear.

Node* IfSameShape(Rewriter& r, Node* x) {
  return llvm::equal(x->type->shape(), r.root->type->shape(), ProvablyEqual) ? x : nullptr;
}

Node* IfScalar(Rewriter& r, Node* x) { return x->type->rank() == 0 ? r.Fit(x) : nullptr; }

/// A power is left alone, since NumPy computes it in another way when its exponent is a scalar.
bool ActsOnArrays(const Rewriter& r) { return r.root->type->rank() > 0 && !r.root->is(kPower); }

/// Whether some operand has each dim of the shape.
bool Cover(Nodes operands, ArrayRef<Dim> shape) {
  return llvm::all_of(llvm::seq<size_t>(1, shape.size() + 1), [&](size_t back) {
    return llvm::any_of(operands, [&](Node* x) {
      return x->type->rank() >= back && x->type->dim(x->type->rank() - back) == shape[shape.size() - back];
    });
  });
}

Node* DropBroadcast(Rewriter& r, Nodes operands) {
  if (!ActsOnArrays(r)) return nullptr;
  for (auto [i, operand] : llvm::enumerate(operands)) {
    Apply* broadcast = MatchApply(operand, kBroadcast);
    if (!broadcast) continue;
    SmallVector<Node*, 3> fewer(operands);
    fewer[i] = broadcast->operand(0);
    if (Cover(fewer, r.root->type->shape())) return r.Same(*r.root->primitive(), fewer);
  }
  return nullptr;
}

Node* SinkBroadcast(Rewriter& r, Nodes operands) {
  auto source = [](Node* x) { return MatchApply(x, kBroadcast) ? cast<Apply>(x)->operand(0) : x; };
  if (!ActsOnArrays(r) || !llvm::all_of(operands, [&](Node* x) { return source(x)->type->rank() == 0; }))
    return nullptr;
  SmallVector<Node*, 3> scalars;
  // The elements of an array wrap, where Python's ints would raise.
  for (Node* x : llvm::map_range(operands, source))
    scalars.push_back(x->type->is_scalar() ? r.Cast(x, {x->type->dtype()}) : x);
  return r.Fit(r.Call(*r.root->primitive(), scalars));
}

/// Whether a transpose only exchanges the last two axes.
bool TurnsMatrices(Nodes axes) {
  size_t rank = axes.size();
  return llvm::all_of(llvm::seq(rank), [&](size_t i) {
    return AxisOf(axes[i], rank) == (i + 2 < rank ? i : (2 * rank) - 3 - i);
  });
}

Node* TurnMatrices(Rewriter& r, Node* x) {
  SmallVector<Node*> operands{x};
  for (size_t axis = 0; axis < x->type->rank(); ++axis) operands.push_back(r.Int(axis));
  std::swap(operands.back(), operands.end()[-2]);
  return r.Unchecked(kTranspose, operands);
}

Node* AsReshape(Rewriter& r, Node* x) {
  return r.Same(kReshape, x,
                llvm::map_to_vector(r.root->type->shape(), [&](Dim dim) { return r.Size(dim); }));
}

Node* TransposeAsReshape(Rewriter& r, Node* x, Nodes axes) {
  SmallVector<size_t> moved;
  for (Node* axis : axes)
    if (size_t at = AxisOf(axis, axes.size()); x->type->dim(at) != 1) moved.push_back(at);
  return llvm::is_sorted(moved) ? AsReshape(r, x) : nullptr;
}

/// Null unless it is a transpose by these axes.
Node* Untransposed(Node* x, Nodes axes) {
  Apply* own = MatchApply(x, kTranspose);
  return own && ArrayRef(own->operands()).drop_front() == axes ? own->operand(0) : nullptr;
}

Node* ConcatBeforeTranspose(Rewriter& r, Nodes xs, Node* axis) {
  if (!MatchApply(xs[0], kTranspose)) return nullptr;
  SmallVector<Node*, 4> order = cast<Apply>(xs[0])->operands();
  Nodes axes = ArrayRef(order).drop_front();
  SmallVector<Node*> pieces = llvm::map_to_vector(xs, [&](Node* x) { return Untransposed(x, axes); });
  pieces.push_back(axes[AxisOf(axis, axes.size())]);
  order[0] = r.Unchecked(kConcat, pieces);
  return r.Unchecked(kTranspose, order);
}

Node* SinkTranspose(Rewriter& r, Nodes operands) {
  size_t rank = r.root->type->rank();
  const auto* first =
      llvm::find_if(operands, [&](Node* x) { return MatchApply(x, kTranspose) && x->type->rank() == rank; });
  if (first == operands.end()) return nullptr;
  SmallVector<Node*, 4> order = cast<Apply>(*first)->operands();
  Nodes axes = ArrayRef(order).drop_front();
  SmallVector<Node*, 3> plain(operands);
  for (Node*& x : plain) {
    if (x->type->rank() == 0) continue;
    if (Node* source = Untransposed(x, axes)) {
      x = source;
      continue;
    }
    if (llvm::count(x->type->shape(), 1) + 1 < std::ssize(x->type->shape())) return nullptr;
    SmallVector<Node*> reshape(rank + 1, r.Int(1));
    for (auto [axis, size] : llvm::zip(axes.take_back(x->type->rank()), x->type->shape()))
      reshape[1 + AxisOf(axis, rank)] = r.Size(size);
    reshape[0] = x;
    x = r.Unchecked(kReshape, reshape);
  }
  order[0] = r.Unchecked(*r.root->primitive(), plain);
  return r.Unchecked(kTranspose, order);
}

Node* FlattenConcat(Rewriter& r, Nodes xs, Node* axis) {
  size_t rank = r.root->type->rank();
  SmallVector<Node*> pieces;
  bool changed = false;
  for (Node* x : xs) {
    Apply* inner = MatchApply(x, kConcat);
    bool opens = inner && inner->has_one_use() && inner->size() <= kMaxJoined &&
                 AxisOf(inner->operand(inner->size() - 1), rank) == AxisOf(axis, rank);
    opens ? llvm::append_range(pieces, llvm::drop_end(inner->operands())) : pieces.push_back(x);
    changed |= opens;
  }
  pieces.push_back(axis);
  return changed ? r.Same(kConcat, pieces) : nullptr;
}

Node* DropEmptyPieces(Rewriter& r, Nodes xs, Node* axis) {
  SmallVector<Node*> pieces;
  for (Node* x : xs) {
    // An empty piece stays unless its other dims are spelled as the result's are.
    Shape empty(r.root->type->shape());
    empty[AxisOf(axis, empty.size())] = 0;
    if (x->type->shape() != ArrayRef(empty)) pieces.push_back(x);
  }
  if (pieces.empty() || pieces.size() == xs.size()) return nullptr;
  for (size_t d = 0; d < r.root->type->rank(); ++d)
    if (d != AxisOf(axis, r.root->type->rank()) && pieces[0]->type->dim(d) != r.root->type->dim(d))
      return nullptr;
  pieces.push_back(axis);
  return r.Same(kConcat, pieces);
}

constexpr Rule kRules[] = {
    {"idle-reshape", "reshape(x, shape of x) => x", Call(kReshape, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes) { return IfSameShape(r, x); }},
    {"reshape-of-reshape", "reshape(reshape(x, s), t) => reshape(x, t)",
     Call(kReshape, Call(kReshape, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes sizes) { return r.Same(kReshape, x, sizes); }},
    {"reshape-of-fill", "reshape(broadcast(scalar, s), t) => broadcast(scalar, t)",
     Call(kReshape, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes) { return IfScalar(r, x); }},

    {"idle-transpose", "transpose(x, 0, 1) => x", Call(kTranspose, kAny, kRest),
     [](Rewriter&, Node* x, Nodes axes) -> Node* {
       for (size_t i = 0; i < axes.size(); ++i)
         if (AxisOf(axes[i], axes.size()) != i) return nullptr;
       return x;
     }},
    {"transpose-of-transpose", "transpose(transpose(x, p), q) => transpose(x, p[q])",
     Call(kTranspose, Call(kTranspose, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes inner, Nodes outer) {
       SmallVector<Node*> axes;
       for (Node* axis : outer) axes.push_back(inner[AxisOf(axis, inner.size())]);
       return r.Same(kTranspose, x, axes);
     }},
    {"transpose-of-fill", "transpose(broadcast(scalar, s), p) => broadcast(scalar, s[p])",
     Call(kTranspose, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes) { return IfScalar(r, x); }},
    {"transpose-of-ones", "transpose(x, p) => reshape(x, s), if it moves only axes of size 1",
     Call(kTranspose, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes axes) { return TransposeAsReshape(r, x, axes); }},
    // The kernel reads a transposed operand where it lies, while a transposed result would be a copy.
    {"transpose-of-matmul", "(a @ b).T => b.T @ a.T",
     Call(kTranspose, Call(kMatmul, kAny, kAny, kRest), kRest),
     [](Rewriter& r, Node* a, Node* b, Nodes strong, Nodes axes) -> Node* {
       if (!r.root->operand(0)->has_one_use() || !TurnsMatrices(axes)) return nullptr;
       SmallVector<Node*> operands{TurnMatrices(r, b), TurnMatrices(r, a)};
       for (Node* sides : strong) {
         int64_t bits = sides->type->value().offset();
         operands.push_back(r.Int(((bits & 1) << 1) | ((bits >> 1) & 1)));
       }
       return r.Unchecked(kMatmul, operands);
     }},

    {"idle-windows", "windows of one element, at every position => reshape",
     Call(kWindows, kAny, kInt, Is(1), kAny, kAny, Is(1)),
     [](Rewriter& r, Node* x, int64_t, Node*, Node*) {
       return Product(x->type->shape()) == Product(r.root->type->shape()) ? AsReshape(r, x) : nullptr;
     }},

    {"idle-broadcast", "broadcast(x, shape of x) => x", Call(kBroadcast, kAny, kRest),
     [](Rewriter& r, Node* x, Nodes) { return IfSameShape(r, x); }},
    {"broadcast-of-broadcast", "broadcast(broadcast(x, s), t) => broadcast(x, t)",
     Call(kBroadcast, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes sizes) { return r.Same(kBroadcast, x, sizes); }},
    {"implied-broadcast", "broadcast(x, shape of y) + y => x + y", kAnyElementwise,
     [](Rewriter& r, Nodes operands) { return DropBroadcast(r, operands); }},
    {"elementwise-of-fills", "broadcast(a, s) + b => broadcast(a + b, s), for scalars", kAnyElementwise,
     [](Rewriter& r, Nodes operands) { return SinkBroadcast(r, operands); }},

    {"sink-transpose", "a.T + b.T => (a + b).T, and likewise with a number or a single row", kAnyElementwise,
     [](Rewriter& r, Nodes operands) { return SinkTranspose(r, operands); }},

    {"single-concat", "concat(x) => x", Call(kConcat, kAny, kAny),
     [](Rewriter&, Node* x, Node*) { return x; }},
    {"nested-concat", "concat(concat(a, b), c) => concat(a, b, c), along one axis",
     Call(kConcat, kRest, kAny),
     [](Rewriter& r, Nodes xs, Node* axis) { return FlattenConcat(r, xs, axis); }},
    {"concat-of-transposes", "concat(a.T, b.T, 0) => concat(a, b, 1).T", Call(kConcat, kRest, kAny),
     [](Rewriter& r, Nodes xs, Node* axis) { return ConcatBeforeTranspose(r, xs, axis); }},
    {"concat-of-empty", "concat(a, empty, b) => concat(a, b)", Call(kConcat, kRest, kAny),
     [](Rewriter& r, Nodes xs, Node* axis) { return DropEmptyPieces(r, xs, axis); }},
};

}  // namespace

ArrayRef<Rule> LayoutRules() { return kRules; }

}  // namespace sorus
