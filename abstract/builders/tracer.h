// The builder that meta-graphs and translators get. It builds while the analysis runs, so it can also call
// functions, branch and loop.
#pragma once

#include "abstract/builders/builder.h"

namespace sorus {

/// Its nodes are those of the typed program, or stand for values that have none, such as closures.
class Tracer : public GraphBuilder {
 public:
  using GraphBuilder::GraphBuilder;

  /// Emits a branch, and gives the value of the arm that runs. If the two values differ in rank or in kind,
  /// that is a union.
  virtual Node* If(Node* condition, function_ref<Node*(bool holds)> arm) = 0;
  /// Emits a loop, and gives the final values. The callbacks are rerun until those values' types are stable.
  virtual Nodes While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
                      function_ref<Nodes(ArrayRef<Node*>)> body) = 0;
  /// Runs `work`. If it throws an Error, erases the nodes that it emitted and gives that error.
  virtual Result<Node*> Attempt(function_ref<Node*()> work) = 0;
  /// Calls a `core` function that changes a list, its first operand, and gives the list as it then is.
  virtual Node* Changed(StringRef path, ArrayRef<Node*> operands) = 0;

  /// Notes that a dim is not negative from here on, as it is the size of a tensor that exists.
  virtual void NoteSize(Dim dim) = 0;
  /// Checks that an integer is not negative, and gives it as a size. If the data decides it, that is a
  /// symbol.
  virtual Dim AsSize(Dim integer) = 0;

  /// Whether this is a shape-only analysis, in which values may be opaque.
  virtual bool is_shape_only() const = 0;
  virtual void Warn(const Error& error) = 0;
};

/// An operator of a model. It differs from a meta-graph in that tensors and lists are plain values, which no
/// call changes, and in that the elements of small integer tensors are followed.
class TracedFunction {
 public:
  virtual Node* Trace(Tracer& t, ArrayRef<Node*> arguments) const = 0;

 protected:
  ~TracedFunction() = default;
};

}  // namespace sorus
