// What all importers do alike: ordering nodes, naming sizes, and making the calls of
// frontend/model/operation.h.
#pragma once

#include "frontend/model/model.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::model {

inline constexpr Diag<StringRef, std::string> kBadModel{"bad-model", "{0} {1}"};
inline constexpr Diag<StringRef> kDanglingInput{"dangling-input", "nothing defines its input '{0}'"};
inline constexpr Diag<StringRef, std::string> kNoValue{"no-value", "the model has no value named '{0}'{1}"};
inline constexpr Diag<StringRef> kRedefined{"redefined-value", "the name '{0}' is defined twice"};
inline constexpr Diag<> kCycle{"cycle", "it is part of a cycle, and so depends on its own output"};

/// The roots and all that they depend on, each after its dependencies. On a cycle, throws `cycle(node)`.
std::vector<int> Order(int count, ArrayRef<int> roots,
                       function_ref<void(int, SmallVectorImpl<int>&)> dependencies,
                       function_ref<Error(int)> cycle);

/// Its functions throw their errors, as the importers' own do.
class Assembler {
 public:
  explicit Assembler(const Request& request) : request(request), module(request.module) {}

  Context& types() const { return ContextOf(module); }
  Node* Text(StringRef text) { return module.Const(text); }
  const Location* Locate(StringRef node, StringRef op = "");

  /// A size of an input. One without a name of its own is named after its input and its axis.
  Dim Symbol(StringRef name, StringRef input, size_t axis);
  /// The symbol that an input's size of this name has, or unknown.
  Dim KnownSymbol(StringRef name) const { return symbols_.lookup_or(name, Dim::Unknown()); }
  /// A constant, which is a number if its rank is 0. A small one is copied.
  Node* Constant(DType dtype, ArrayRef<int64_t> shape, std::shared_ptr<void> data);
  template <typename T>
  Node* List(ArrayRef<T> items) {
    return module.Const(types().Keep(DTypeOf<T>(), std::ssize(items), items.data()));
  }

  /// What to call for an operator of the library, or null if there is none.
  Node* Find(StringRef path);
  Node* Call(FuncGraph* graph, Node* callee, ArrayRef<Node*> operands, const Location* location);
  /// Adds a node, and gives a value for each of its outputs.
  SmallVector<Node*> Emit(FuncGraph* graph, Node* callee, SmallVector<Node*, 16> operands,
                          const Location* location, ArrayRef<StringRef> outputs);
  /// The same for an operator that is not known. `declared` has each output's type, or null.
  SmallVector<Node*> EmitUnknown(FuncGraph* graph, StringRef op, ArrayRef<Type> declared,
                                 const Location* location, ArrayRef<StringRef> outputs);
  /// A value that is beyond Sorus.
  Node* Refuse(FuncGraph* graph, const std::string& what, const Location* location);
  /// Only a shape-only analysis goes on after this.
  void Warn(const Error& error);

  FuncGraph* NewEntry();
  Parameter* AddInput(FuncGraph* graph, StringRef name, Type type);
  void Return(FuncGraph* graph, ArrayRef<Node*> values);
  /// Unless this is a shape-only analysis, throws one error for all the unknown operators.
  Model Finish(ArrayRef<Node*> results);

  const Request& request;
  Module& module;
  Model model;

 private:
  llvm::DenseMap<StringRef, Dim> symbols_;
  llvm::StringMap<Node*> callees_;
  llvm::MapVector<StringRef, const Location*> unknown_;
};

/// Runs an importer, and gives what it throws as a value.
Result<Model> Catching(function_ref<Model()> import);

}  // namespace sorus::model
