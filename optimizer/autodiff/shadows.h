// The derivatives of what objects hold. Each active field gets a shadow beside it in the object's type, so
// all the references to one object share one derivative, and an outer derivative sees only more fields.
//
// An object may outlive the derivative, or be older than it. So each run of the derivative makes a token, and
// a shadow counts only if a third field holds that token. Otherwise the derivative is zero:
//
//   type Node = (f64[?])   =>   type Node = (f64[?], f64[?], ref[token])
#pragma once

#include "optimizer/autodiff/activity.h"

namespace sorus::autodiff {

class Shadows {
 public:
  /// Adds the fields, and passes the token to the functions that need it, as their last argument.
  Shadows(Workspace& w, Activity& active);

  /// Whether an application loads, takes or stores a value that has a shadow.
  bool Follows(const Apply& apply) const { return followed_.contains(&apply); }
  /// The token in a function, or null if that needs none.
  Node* TokenOf(const FuncGraph* function) const { return tokens_.lookup(function); }

  /// One field of one object, as the code that is being built names them.
  struct Place {
    Node* ref;
    Field field;
    Node* token;
  };
  Place PlaceOf(const Apply& access) const {
    return {access.operand(0), FieldOf(access), TokenOf(access.parent()->function())};
  }

  /// The shadow, by a `ref_load` or a `ref_take`. If it does not count, zeros like what the field holds.
  Node* Get(const Primitive& access, const Place& place);
  /// Null stands for zeros like whatever the field holds.
  void Set(const Place& place, Node* derivative);

 private:
  void PassToken(Activity& active);
  void FindFollowed(const Activity& active, FuncGraph* block);
  FuncGraph* NewGetter(const Primitive& access, const Place& place);

  Workspace& w_;
  Type token_type_ = nullptr;
  llvm::DenseMap<Field, size_t> indices_;  // Of the shadows. Each has its token next.
  llvm::DenseMap<const FuncGraph*, Node*> tokens_;
  llvm::DenseSet<const Apply*> followed_;
  llvm::DenseMap<std::pair<Field, const Primitive*>, FuncGraph*> getters_;
};

/// Splits `ref_new(x, y)` into an empty `ref_new` and stores if it holds floats, so its type can gain fields.
void SeparateStores(Workspace& w);

}  // namespace sorus::autodiff
