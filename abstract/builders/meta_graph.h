// Functions whose graph depends on the types of their arguments, and so is made on demand.
#pragma once

#include <optional>

#include "abstract/types/context.h"
#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

/// Adds untyped nodes to a graph. Only parameters, constants and sizes have a type here: the analysis finds
/// the others when it reaches the graph. A Tracer (abstract/builders/tracer.h) types each at once instead.
class GraphBuilder {
 public:
  GraphBuilder(Module& module, FuncGraph* graph) : module_(module), graph_(graph) {}
  virtual ~GraphBuilder() = default;

  Context& types() const { return ContextOf(module_); }
  Node* Const(const Literal& literal) { return module_.Const(literal); }
  Node* Text(StringRef text) { return Const(text); }
  Node* Int(int64_t value) { return module_.Int(value); }
  virtual Node* Size(Dim dim);

  virtual Node* Call(Node* callee, ArrayRef<Node*> operands);
  virtual Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) {
    return Call(Const(&primitive), operands);
  }
  /// Calls a function of the library.
  virtual Node* Call(StringRef path, ArrayRef<Node*> operands) { return Call(Const(Name{path}), operands); }
  /// Sets the type that a node will have, unless it has one already.
  static Node* Expect(Node* node, Type type) {
    node->type = node->type ? node->type : type;
    return node;
  }
  Node* Tuple(ArrayRef<Node*> items) { return Call(kMakeTuple, items); }
  /// An aggregate of any kind, as in `core.make`.
  Node* Make(Compound compound, ArrayRef<Node*> items);
  /// An item of an aggregate. Its type is known if the aggregate's is.
  Node* Item(Node* aggregate, size_t index);
  /// The aggregate's type must be known.
  SmallVector<Node*> Items(Node* aggregate);
  /// The value converted to a number type, unless its type is known to be that.
  Node* Cast(Node* value, NumberType type);

 private:
  Module& module_;
  FuncGraph* graph_;
};

class MetaFuncGraph {
 public:
  virtual ~MetaFuncGraph() = default;

  /// Builds the function's body, and gives its result. The arguments are the graph's parameters, with their
  /// types. The graph is kept, and serves every call with those types.
  virtual Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const = 0;

  /// Makes the whole graph.
  Result<FuncGraph*> Instantiate(Module& module, StringRef name, ArrayRef<Type> arguments) const;
};

/// "tuple", "list", ...
StringRef NameOf(Compound compound);
std::optional<Compound> FindCompound(StringRef name);

}  // namespace sorus
