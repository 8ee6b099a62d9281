// The Tracer (abstract/builders/tracer.h) of one call of a meta-graph. It passes each call that the
// meta-graph makes to the engine, and so translates between nodes and the engine's values. A number is its
// own node. Any other value gets a stand-in: a node that has the value's type, and is in no graph.
#pragma once

#include "abstract/builders/meta_graph.h"
#include "abstract/builders/tracer.h"
#include "abstract/engine/objects/escape.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus::engine {

class Evaluator;

class Tracing : public Tracer {
 public:
  /// `spare` holds stand-ins that earlier calls are done with.
  Tracing(Evaluator& evaluator, Nodes& spare);
  ~Tracing() override;

  Result<Val> Generate(const MetaFuncGraph& meta, ArrayRef<Val> arguments, ArrayRef<Type> types);
  /// Whether an error came from a call that the meta-graph made, and not from the meta-graph itself.
  bool has_failed_call() const { return has_failed_call_; }

  using Tracer::Call;
  using Tracer::Emit;
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) override;
  Node* Call(Node* function, ArrayRef<Node*> operands) override;
  Apply* Emit(Node* callee, ArrayRef<Node*> operands, Type type) override;
  Node* Cast(Node* value, NumberType type) override;
  Dim Symbolise(Node* integer) override;
  Node* If(Node* condition, function_ref<Node*(bool)> arm) override;
  Nodes While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
              function_ref<Nodes(ArrayRef<Node*>)> body) override;
  Result<Node*> Attempt(function_ref<Node*()> work) override;
  Node* Changed(StringRef path, ArrayRef<Node*> operands) override;
  void NoteSize(Dim dim) override;
  Dim AsSize(Dim integer) override;
  bool is_shape_only() const override;
  void Warn(const Error& error) override;

 protected:
  /// Thrown where the path raises or never returns.
  struct Ended {};
  /// Runs `work` on one path, and gives what it throws as the engine does: an Error, or null if the path
  /// ends.
  static Result<Val> Follow(function_ref<Result<Val>()> work);

  /// `type` is the value's type, or null if that has not been found yet.
  virtual Node* ToNode(Val value, Type type);
  virtual Val ToValue(Node* node);
  Nodes ToNodes(ArrayRef<Val> values);
  Vals ToValues(ArrayRef<Node*> nodes);
  Node* NewStandIn(Val value, Type type);
  /// What AsSize gives for a dim that has been checked on the way here, or unknown.
  Dim KnownSize(Dim dim) const;

  Evaluator& e_;
  llvm::SmallDenseMap<Node*, Val, 8> stand_ins_;

 private:
  Node* ReadItem(Node* aggregate, size_t index) override;
  virtual Val CallValue(Val function, ArrayRef<Val> arguments);
  /// The node of the typed program that holds a node's value now.
  Node* Load(Node* node);

  Nodes& spare_;
  Site site_;
  llvm::DenseMap<Type, Node*> sizes_;  // From the type `int(dim)` to a node that holds it as a size.
  bool has_failed_call_ = false;
};

}  // namespace sorus::engine
