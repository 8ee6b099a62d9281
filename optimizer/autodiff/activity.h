// Activity analysis. A value is varied if it depends on an input, and active if an output also depends on it.
// A value that is stored in a field may come out of any load of that field, except that the objects which the
// root was given are kept apart from those that it makes.
#pragma once

#include <array>

#include "llvm/ADT/MapVector.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/analyses/provenance.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {

using OperandTest = function_ref<bool(const Apply& apply, size_t operand)>;

/// Limits a derivative to the operators that it `passes`. Its outputs are the operands that it `reads`.
struct Sweep {
  OperandTest passes, reads;
};

/// Where a derivative starts and ends.
struct Flow {
  const OpDef& start;  ///< The marker that makes inputs.
  bool is_reverse = false;
  ArrayRef<Node*> outputs = {};  ///< If empty, the outputs are those that the root's markers name.
  Sweep sweep = {};
};

class Activity {
 public:
  /// Gives the root copies of all the functions that it reaches, so that they can be changed. `prepare` may
  /// change each function first.
  Activity(Workspace& w, FuncGraph* root, const Flow& flow, function_ref<void(FuncGraph*)> prepare = {});

  bool operator()(const Node* node) const { return active_.contains(node); }
  /// Whether a call has an active result, or may change an active field.
  bool Follows(const Apply& call) const { return (*this)(&call) || changing_.contains(&call); }
  /// Whether an application passes a derivative between its result, its callee or a field, and an operand.
  bool Carries(const Apply& apply, size_t operand) const;
  bool depends_on_input(const Node* node) const { return varied_.contains(node); }
  bool is_reverse() const { return reverse_; }
  /// Whether an application runs only in the backward pass of a custom_vjp.
  bool IsDeferred(const Apply& apply) const { return deferred_.contains(&apply); }
  /// Notes that one call has taken the place of another.
  void Rename(const Apply* call, const Apply* other);

  /// The fields that may hold an active value, each with the type of the references to it.
  const llvm::MapVector<Field, Type>& fields() const { return fields_; }
  /// The fields that the root or its callees may store to.
  const FieldSet& changed_fields() const { return changed_; }

  /// The root, and the copies whose calls it follows. Any other call goes to the original again.
  ArrayRef<FuncGraph*> functions() const { return functions_; }
  FuncGraph* OriginalOf(const Node* copy) const { return originals_.lookup(copy); }

 private:
  void CopyCallees(Workspace& w, FuncGraph* root);
  bool Passes(const Apply& apply, size_t operand) const;
  void IndexAccesses(FuncGraph* root);
  void VaryLoads(const Apply& store, SmallVector<Node*>& work);
  void ActivateStores(const Apply& load, SmallVector<Node*>& work);
  bool MayChangeActiveField(FuncGraph* function);
  void FindVaried(SmallVector<Node*> work);
  void FindActive(SmallVector<Node*> work);

  bool reverse_, along_kinks_;
  OperandTest passes_;
  SmallVector<FuncGraph*> functions_;
  llvm::DenseMap<const Node*, FuncGraph*> originals_;
  llvm::DenseSet<const Node*> varied_, active_;  // A function stands for its result.
  llvm::DenseSet<const Node*> changing_, deferred_;

  Changes changes_;
  FieldSet changed_;
  llvm::MapVector<Field, Type> fields_;
  llvm::DenseMap<Field, SmallVector<Apply*>> accesses_;  // To the fields that hold floats.
  /// For the objects that the root was given, then for new ones: their references, and their varied fields.
  std::array<std::pair<Provenance::Values, FieldSet>, 2> ages_;
};

}  // namespace sorus::autodiff
