// The one way to make typed nodes, for meta-graphs, translators, derivative rules, passes and the engine.
// Each node gets its type from its infer rule as it is made, and whatever that rule cannot prove becomes a
// check before it.
//
// A builder throws the Error of a call that it cannot make, so that formulas read as formulas. Code that
// builds throws its own errors too. The engine catches them at each call, and the optimizer at each pass.
#pragma once

#include "abstract/operators/infer.h"
#include "abstract/types/context.h"
#include "ir/module.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus {

using Nodes = SmallVector<Node*>;

/// The value of a result, whose error is thrown.
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw Error(result.error());
  return std::move(*result);
}

/// The result of `work`, or the error that it throws.
template <typename Work>
auto Catch(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  }
}

/// The virtual functions are those that a Tracer (tracer.h) passes on to the engine.
class GraphBuilder {
 public:
  explicit GraphBuilder(Module& module) : module_(module), context_(ContextOf(module)) {}
  virtual ~GraphBuilder() = default;

  Module& module() const { return module_; }
  Context& types() const { return context_; }
  FuncGraph* graph() const { return graph_; }

  /// New nodes go before `next`, or at the end if that is null.
  void MoveTo(FuncGraph* graph, Apply* next = nullptr) { graph_ = graph, next_ = next; }
  /// New nodes go before `next`, and get its location.
  void MoveBefore(Apply* next) { MoveTo(next->parent(), next), location = next->location; }

  virtual Node* Call(const Primitive& primitive, ArrayRef<Node*> operands);
  /// Calls a function value. Only a tracer can.
  virtual Node* Call(Node* function, ArrayRef<Node*> operands);
  /// Calls a function of the library, such as "zip" or "numpy.sum". Only a tracer can.
  virtual Node* Call(StringRef path, ArrayRef<Node*> operands) { return Call(Const(Name{path}), operands); }
  /// Calls an operator by its name, for code below ops/.
  Node* Compute(StringRef op, ArrayRef<Node*> operands);
  /// Adds an application whose type the caller vouches for.
  virtual Apply* Emit(Node* callee, ArrayRef<Node*> operands, Type type);
  Apply* Emit(const Primitive& primitive, ArrayRef<Node*> operands, Type type);

  Node* Const(const Literal& literal) { return module_.Const(literal); }
  Node* Text(StringRef text) { return Const(text); }
  Node* Int(int64_t value) { return module_.Int(value); }
  /// An int with the value of a dim.
  Node* Size(Dim dim, NumberType type = kPyInt);
  /// The value itself if it has that number type already.
  virtual Node* Cast(Node* value, NumberType type);

  Node* Tuple(ArrayRef<Node*> items) { return Call(kMakeTuple, items); }
  /// An aggregate of any kind, as in `core.make`. Any but a tuple needs a tracer.
  Node* Make(Compound compound, ArrayRef<Node*> items);
  Node* Item(Node* aggregate, size_t index);
  Nodes Items(Node* aggregate);

  /// The value of a scalar i64 as a dim. An integer that has none gets a symbol, bound just after the integer
  /// is made, so that every later call gives that symbol.
  virtual Dim Symbolise(Node* integer) { return Symbolise(integer, 8); }
  /// The integer that Symbolise bound a symbol to, or null.
  Node* SourceOf(const Atom& symbol) const { return sources_.lookup(&symbol); }

  const Location* location = nullptr;
  /// A product of dims wraps where Python would raise. If set, Symbolise checks such products for overflow.
  bool checks_products = false;

 private:
  /// Reads an item that the aggregate has.
  virtual Node* ReadItem(Node* aggregate, size_t index);
  Dim Symbolise(Node* integer, int depth);
  void CheckProduct(Dim a, Dim b);
  void Enforce(const Requirement& requirement);

  Module& module_;
  Context& context_;
  FuncGraph* graph_ = nullptr;
  Apply* next_ = nullptr;
  llvm::DenseMap<const Atom*, Node*> sources_;
};

/// The error for a dim that has become unknown.
inline Error SizeTooLarge() {
  return kUnsupported("a size that overflows 64 bits, or whose expression is too large");
}

/// "tuple", "list", ...
StringRef NameOf(Compound compound);
std::optional<Compound> FindCompound(StringRef name);

/// Whether an application is a check of what the program requires, and not of a limit of Sorus.
inline bool IsRequirement(const Apply& apply) {
  return apply.is(kCheck) && *apply.operand(1)->literal<StringRef>() != kRefusal;
}

/// The constant that an application always gives, as its type or its constant operands show, or null.
Constant* Fold(Module& module, const Primitive& primitive, ArrayRef<Node*> operands, Type type);

}  // namespace sorus
