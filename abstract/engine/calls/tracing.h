// Runs traced functions (abstract/builders/tracer.h) on the engine's values.
#pragma once

#include "abstract/builders/tracer.h"
#include "abstract/engine/value.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::engine {

class Evaluator;

class Tracing final : public Tracer {
 public:
  Tracing(Evaluator& evaluator, Builder& builder) : Tracer(builder), e_(evaluator) {}

  Result<Val> Run(const TracedFunction& function, ArrayRef<Val> arguments);

  Node* Size(Dim dim) override;
  Node* Call(Node* callee, ArrayRef<Node*> operands) override;
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) override;
  Node* Call(StringRef path, ArrayRef<Node*> operands) override;
  Node* Changed(StringRef path, ArrayRef<Node*> operands) override;
  Node* If(Node* condition, function_ref<Node*(bool)> arm) override;
  Nodes While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
              function_ref<Nodes(ArrayRef<Node*>)> body) override;
  Result<Node*> Attempt(function_ref<Node*()> work) override;
  void NoteSize(Dim dim) override;
  Dim AsSize(Dim integer) override;
  bool is_shape_only() const override;
  void Warn(const Error& error) override;

 private:
  Node* TraceOnce(const TracedFunction& function, ArrayRef<Node*> arguments);
  Node* ToNode(Val value);
  Nodes ToNodes(ArrayRef<Val> values);
  Val ToValue(Node* node);
  Vals ToValues(ArrayRef<Node*> nodes);
  void Learn(const Apply& check);
  /// What AsSize gives for a dim that has been checked on the way here, or unknown.
  Dim KnownSize(Dim dim) const;

  Evaluator& e_;
  llvm::DenseMap<const Node*, Val> stand_ins_;
  llvm::DenseMap<Type, Node*> sizes_;  // From the type `int(dim)` to a node that holds it as a size.
  llvm::DenseMap<ArrayRef<const void*>, Type> repeated_layers_;
  llvm::BumpPtrAllocator keys_;
  int learned_ = 0;
};

}  // namespace sorus::engine
