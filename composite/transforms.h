// The meta-graphs of the transforms. Each makes a function of its own that calls `f` between markers
// (ops/markers.h), which apply to that function, and which the optimizer expands. Their arguments are trees,
// and each leaf gets a marker.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// out_of_line(f, args...) is f(args...), but is not inlined. Library code is otherwise analysed and compiled
/// at each call, and again each time that the analysis repeats a loop around the call.
class OutOfLine : public MetaFuncGraph {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
  bool is_out_of_line() const final { return true; }
};

/// grad(f, x, seed) is (f(x), dx). seed(f(x)) gives a tuple of pairs (output, cotangent).
class GradOperation final : public OutOfLine {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

/// jvp(f, x, dxs, outputs) is (f(x), dys), where `dxs` has an item for each leaf of x, and `dys` one for each
/// item of outputs(f(x)).
class JvpOperation final : public OutOfLine {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

/// vmap(f, arrays...) stacks the leaves of f(rows...), for the rows of arrays whose first sizes are equal.
class VmapOperation final : public OutOfLine {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

/// checkpoint(f) is f(), which a backward pass runs again.
class CheckpointOperation final : public OutOfLine {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

}  // namespace sorus
