// Makes typed nodes. Each gets its type from its infer rule as it is made, and whatever that rule cannot
// prove becomes a check before it. Nothing is simplified here.
#pragma once

#include "abstract/operators/infer.h"
#include "abstract/types/context.h"
#include "ir/module.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus {

class Builder {
 public:
  explicit Builder(Module& module) : module_(module), context_(ContextOf(module)) {}

  Module& module() const { return module_; }
  Context& types() const { return context_; }
  FuncGraph* graph() const { return graph_; }

  /// New nodes go before `next`, or at the end if that is null.
  void MoveTo(FuncGraph* graph, Apply* next = nullptr) { graph_ = graph, next_ = next; }
  /// New nodes go before `next`, and get its location.
  void MoveBefore(Apply* next) { MoveTo(next->parent(), next), location = next->location; }

  Result<Node*> Call(const Primitive& primitive, ArrayRef<Node*> operands, Type declared = nullptr);
  /// Finds the operator by name, for code below ops/.
  Result<Node*> Call(StringRef op, ArrayRef<Node*> operands);
  /// Adds an application whose type the caller vouches for.
  Apply* Emit(Node* callee, ArrayRef<Node*> operands, Type type);
  Apply* Emit(const Primitive& primitive, ArrayRef<Node*> operands, Type type);

  Node* Const(const Literal& literal) { return module_.Const(literal); }
  Node* Int(int64_t value) { return module_.Int(value); }
  /// An int with the value of a dim that is not unknown.
  Node* Size(Dim dim, NumberType type = kPyInt);
  Node* Tuple(ArrayRef<Node*> items);
  /// Item `index` of an aggregate.
  Node* Item(Node* aggregate, size_t index);
  /// The value itself if it has that number type already.
  Result<Node*> Cast(Node* value, NumberType type);

  /// The value of a scalar i64 as a dim. An integer that has none gets a symbol, bound just after the integer
  /// is made, so that every later call gives that symbol.
  Dim Symbolise(Node* integer);

  /// The integer that Symbolise bound a symbol to, or null.
  Node* SourceOf(const Atom& symbol) const { return sources_.lookup(&symbol); }

  const Location* location = nullptr;
  /// A product of dims wraps where Python would raise. If set, Symbolise checks such products for overflow.
  bool checks_products = false;

 private:
  Dim Symbolise(Node* integer, int depth);
  void CheckProduct(Dim a, Dim b);
  Status Enforce(const Requirement& requirement);

  Module& module_;
  Context& context_;
  FuncGraph* graph_ = nullptr;
  Apply* next_ = nullptr;
  llvm::DenseMap<const Atom*, Node*> sources_;
};

/// Whether an application is a check of what the program requires, and not of a limit of Sorus.
inline bool IsRequirement(const Apply& apply) {
  return apply.is(kCheck) && *apply.operand(1)->literal<StringRef>() != kRefusal;
}

/// The constant that an application always gives, as its type or its constant operands show, or null.
Constant* Fold(Module& module, const Primitive& primitive, ArrayRef<Node*> operands, Type type);

}  // namespace sorus
