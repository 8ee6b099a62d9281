#include "composite/transforms.h"

#include "ops/markers.h"

namespace sorus {
namespace {

/// A function that applies a marker.
Node* Marking(GraphBuilder& b, const OpDef& marker) {
  return b.Make(Compound::kMethod, {b.Const(Name{"core.mark"}), b.Const(&marker)});
}

Node* Spread(GraphBuilder& b, Node* function, ArrayRef<Node*> tuples) {
  SmallVector<Node*> operands{function};
  llvm::append_range(operands, tuples);
  return b.Call("unpack_call", operands);
}

}  // namespace

Result<Node*> OutOfLine::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.empty()) throw NoOverload("out_of_line", arguments);
  return b.Call(arguments[0], arguments.drop_front());
}

Result<Node*> GradOperation::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() != 3) throw NoOverload("grad", arguments);
  Node *f = arguments[0], *x = arguments[1], *seed = arguments[2];
  Node* watched = b.Call("map", {Marking(b, kWatch), b.Call("core.leaves", x)});
  // The function may write to its argument, so it gets a copy.
  Node* inside = b.Call("core.with_leaves", {x, b.Call("core.snapshot", watched)});
  Node* y = b.Call("core.promoted", b.Call("core.in_mode", {b.Text("more"), f, inside}));
  b.Call("map",
         {b.Make(Compound::kMethod, {b.Const(Name{"unpack_call"}), Marking(b, kSeed)}), b.Call(seed, y)});
  return b.Tuple({y, b.Call("core.with_leaves", {x, Spread(b, Marking(b, kGradient), watched)})});
}

Result<Node*> JvpOperation::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() != 4) throw NoOverload("jvp", arguments);
  Node *f = arguments[0], *x = arguments[1], *dxs = arguments[2], *outputs = arguments[3];
  Node* perturbed = b.Call("map", {Marking(b, kPerturb), b.Call("core.leaves", x), dxs});
  Node* y = b.Call("core.in_mode", {b.Text("tangent"), f, b.Call("core.with_leaves", {x, perturbed})});
  y = b.Call("core.promoted", y);
  return b.Tuple({y, Spread(b, Marking(b, kTangents), b.Call(outputs, y))});
}

Result<Node*> VmapOperation::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() < 2) throw NoOverload("vmap", arguments);
  Node* y = Spread(b, arguments[0], b.Call("map", {Marking(b, kLane), b.Tuple(arguments.drop_front())}));
  Node* count = b.Call(kTupleGetItem, {b.Call("core.shape", arguments[1]), b.Int(0)});
  return b.Call("core.with_leaves",
                {y, Spread(b, Marking(b, kStackLanes), {b.Tuple(count), b.Call("core.leaves", y)})});
}

Result<Node*> CheckpointOperation::Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const {
  if (arguments.size() != 1) throw NoOverload("checkpoint", arguments);
  b.Call(Marking(b, kCheckpoint), {});
  return b.Call(arguments[0], {});
}

}  // namespace sorus
