// What passes work on: a module in a normal form, and the order of its graphs.
//
// In that form no application opens a region, so a function is a plain graph of blocks and every value that
// crosses a branch is a block's parameter. A block's parent is its immediate dominator, and each local symbol
// has one binder in its function.
#pragma once

#include <vector>

#include "abstract/builders/builder.h"
#include "abstract/types/symbols.h"

namespace sorus {

struct Function {
  FuncGraph* graph;
  SmallVector<FuncGraph*, 1> blocks;  ///< In reverse post-order, starting with the graph itself.

  /// Counts its applications.
  size_t size() const;
};

class Workspace : public GraphBuilder {
 public:
  /// Puts a verified module into the normal form.
  explicit Workspace(Module& module, bool strict_fp = false);

  /// As OptimizeOptions::strict_fp.
  bool strict_fp() const { return strict_fp_; }

  /// Callers come before their callees, except around a cycle.
  ArrayRef<Function> functions() const { return functions_; }
  /// Whether a jump or call from one graph to another goes backward, and so closes a cycle.
  bool GoesBack(const FuncGraph* from, const FuncGraph* to) const { return order(to) <= order(from); }
  /// Whether a graph is the header of a loop, or the first function of a recursion.
  bool StartsCycle(const FuncGraph* graph) const {
    return graph->id() < facts_.size() && facts_[graph->id()].cycle;
  }
  /// The outside may call a root, so its signature is fixed.
  bool IsRoot(const FuncGraph* graph) const { return llvm::is_contained(module().roots, graph); }
  /// Whether anything applies a primitive.
  bool Uses(const Primitive& primitive) const { return !module().Const(&primitive)->unused(); }
  /// All the applications of a primitive, in no order.
  SmallVector<Apply*> ApplicationsOf(const Primitive& primitive) const;

  /// Drops what cannot be reached, and works out again all that the accessors above give. A pass that changes
  /// the flow of control, or removes a call, ends with this.
  void Refresh();
  /// Turns the regions of a function into jumps to blocks that hold what followed them.
  void Flatten(FuncGraph* function);
  /// Has Refresh drop the code after an application of type never.
  void EndAt(Apply* never) { ends_.push_back(never); }

  /// `value` as a stand-in for a node of this type: itself, or a `bind` if its dims are spelled differently.
  Node* Respell(Node* value, Type type);
  /// Gives an application's uses, and its name, to a value that can stand for it, and erases it.
  static void Replace(Apply* old, Node* value);
  /// Replaces a call or jump by one with this callee and these operands.
  Apply* Redirect(Apply* call, Node* callee, ArrayRef<Node*> operands);
  /// Ends a block with a jump.
  Apply* Jump(FuncGraph* from, FuncGraph* to, ArrayRef<Node*> arguments);
  /// Goes to the start of a block.
  void MoveToStart(FuncGraph* block);
  /// Fails if an operator's rule rejects the sizes of its operands.
  Status CheckSizes(const Apply& apply);
  /// Applies a substitution to an application's type. Its operands must have been retyped already.
  void Retype(Apply* apply, const Substitution& substitution);

  /// Set while a derivative is still to be expanded. No pass may then run the code of an arm that would not
  /// have been taken, since its slope may be NaN.
  bool awaits_derivatives = false;

 private:
  struct Facts {
    uint32_t order = 0;
    bool cycle = false;
  };
  uint32_t order(const FuncGraph* graph) const { return facts_[graph->id()].order; }
  void RenameRepeatedSymbols(FuncGraph* function);
  void Place(FuncGraph* graph);

  bool strict_fp_;
  std::vector<Function> functions_;
  std::vector<Facts> facts_;  // By id.
  std::vector<Apply*> ends_;
};

/// Whether a value can take the place of another with no change to the types of its users: it may only know
/// more about scalars.
bool CanStandFor(Type value, Type old);

/// Whether an application only says where to find the elements of an array. A back end fuses it into its
/// users, but would have to store it if it were in another block.
bool IsView(const Apply& apply);

/// Whether an application applies an operator that writes in the caller's memory.
bool IsWrite(const Apply& apply);
/// Whether an application is ordered only because it changes memory or an object, and so always returns.
bool IsStore(const Apply& apply);
/// Whether an application is arithmetic on Python's ints that may raise.
bool MayOverflow(const Apply& apply);

/// Whether a dim is known, and short enough to be written in the place of a symbol. Without a limit, dims
/// could double in length at each step of a chain.
bool IsSmall(Dim dim);
bool HasSmallDims(Type type);

/// The applications that call or jump to a graph, or switch to it.
SmallVector<Apply*, 4> Callers(const FuncGraph* graph);

/// The function that an application calls, or null if it applies a primitive or jumps.
FuncGraph* CalledFunction(const Apply& apply);

/// The effects of applications, with those of calls worked out. A call of a function that always returns, and
/// has no ordered effect, is like an operator that may fail or a read of an object.
class CallEffects {
 public:
  explicit CallEffects(const Workspace& w);
  Effect operator()(const Apply& apply) const {
    return apply.primitive() ? EffectOf(apply) : functions_.lookup_or(apply.callee(), Effect::kOrdered);
  }

 private:
  llvm::DenseMap<const Node*, Effect> functions_;
};

/// The node that binds each local symbol of a function.
using Binders = llvm::DenseMap<const Atom*, Node*>;
Binders BindersOf(const Function& function);
/// The local symbols that some blocks bind, oldest first. The first block must enclose the others.
SmallVector<const Atom*> SymbolsBoundIn(ArrayRef<FuncGraph*> blocks);

}  // namespace sorus
