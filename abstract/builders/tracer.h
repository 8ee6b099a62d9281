// Functions that are built while the analysis runs them. Unlike a meta-graph, such a function sees the type
// of each node that it makes, and the elements of small integer tensors. The operators of models are of this
// kind.
//
// A tracer's functions throw their Error, so that formulas read as formulas. The analysis catches it.
#pragma once

#include "abstract/builders/builder.h"
#include "abstract/builders/meta_graph.h"

namespace sorus {

using Nodes = SmallVector<Node*>;

/// Its nodes are those of the typed program, or stand for values that have none, such as closures. Lists are
/// values here: no call changes one.
class Tracer : public GraphBuilder {
 public:
  explicit Tracer(Builder& builder) : GraphBuilder(builder.module(), nullptr), typed(builder) {}

  /// Calls a `core` function that changes a list, its first operand, and gives the changed copy of that list.
  virtual Node* Changed(StringRef path, ArrayRef<Node*> operands) = 0;
  /// Emits a branch, and gives the value of the arm that runs. If the two values differ in rank or in kind,
  /// that is a union.
  virtual Node* If(Node* condition, function_ref<Node*(bool holds)> arm) = 0;
  /// Emits a loop, and gives the final values. The callbacks are rerun until those values' types are stable.
  virtual Nodes While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
                      function_ref<Nodes(ArrayRef<Node*>)> body) = 0;
  /// Runs `work`. If it throws an Error, erases the nodes that it emitted and gives that error.
  virtual Result<Node*> Attempt(function_ref<Node*()> work) = 0;

  /// Notes that a dim is not negative from here on, as it is the size of a tensor that exists.
  virtual void NoteSize(Dim dim) = 0;
  /// Checks that an integer is not negative, and gives it as a size. If the data decides it, that is a
  /// symbol.
  virtual Dim AsSize(Dim integer) = 0;

  /// Whether this is a shape-only analysis, in which values may be opaque.
  virtual bool is_shape_only() const = 0;
  virtual void Warn(const Error& error) = 0;

  Builder& typed;
};

class TracedFunction {
 public:
  virtual Node* Trace(Tracer& t, ArrayRef<Node*> arguments) const = 0;

 protected:
  ~TracedFunction() = default;
};

/// The value of a result, whose error is thrown.
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw Error(result.error());
  return std::move(*result);
}

}  // namespace sorus
