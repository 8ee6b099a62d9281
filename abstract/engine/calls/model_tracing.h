// The Tracer of a model's operators. Tensors are plain values here, so each is its own node, and operators
// are applied without the engine. What they give is folded as far as its elements are known.
#pragma once

#include "abstract/engine/calls/tracing.h"

namespace sorus::engine {

class ModelTracing final : public Tracing {
 public:
  using Tracing::Tracing;

  Result<Val> Run(const TracedFunction& function, ArrayRef<Val> arguments);

  using Tracing::Call;
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) override;
  Node* Call(StringRef path, ArrayRef<Node*> operands) override;

 private:
  Node* ToNode(Val value, Type type) override;
  Val ToValue(Node* node) override;
  Val CallValue(Val function, ArrayRef<Val> arguments) override;
  Node* TraceOnce(const TracedFunction& function, ArrayRef<Node*> arguments);
  void Learn(const Apply& check);

  llvm::DenseMap<ArrayRef<const void*>, Type> repeated_layers_;
  llvm::BumpPtrAllocator keys_;
  int learned_ = 0;
};

}  // namespace sorus::engine
