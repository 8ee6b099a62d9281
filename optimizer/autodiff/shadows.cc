#include "optimizer/autodiff/shadows.h"

#include "ir/blocks.h"
#include "ops/markers.h"
#include "optimizer/autodiff/tangents.h"

namespace sorus::autodiff {

Shadows::Shadows(Workspace& w, Activity& active) : w_(w) {
  if (active.fields().empty()) return;
  token_type_ = w.types().NewRef("token");
  for (auto [field, ref] : active.fields()) {
    size_t index = indices_[field] = field.first->fields.size();
    Types::SetField(ref, index, TangentType(w.types(), field.first->fields[field.second]));
    Types::SetField(ref, index + 1, token_type_);
  }
  for (FuncGraph* function : active.functions())
    for (FuncGraph* block : BlocksOf(function)) FindFollowed(active, block);
  PassToken(active);
}

/// In reverse mode each store gets a take before it, whose reverse gives the shadow back its earlier sizes.
void Shadows::FindFollowed(const Activity& active, FuncGraph* block) {
  llvm::SmallDenseMap<std::pair<Node*, Field>, Apply*> takes;
  for (Apply& access : block->body()) {
    if (!AccessesField(access) || !indices_.contains(FieldOf(access)) || active.IsDeferred(access)) continue;
    if (access.is(kRefLoad) && !active(&access)) continue;
    followed_.insert(&access);
    if (access.is(kRefLoad)) continue;
    Apply* take =
        std::exchange(takes[{access.operand(0), FieldOf(access)}], access.is(kRefTake) ? &access : nullptr);
    if (access.is(kRefTake)) continue;
    const Node* value = access.operand(2);
    if (!take && active.is_reverse()) {
      w_.MoveBefore(&access);
      followed_.insert(cast<Apply>(w_.Call(kRefTake, {access.operand(0), access.operand(1)})));
    } else if (take && take->type->is_tensor() && take->type == value->type &&
               !active.depends_on_input(take) && !active.depends_on_input(value)) {
      // A write to an element of a constant array must not cost all the zeros of its shadow.
      followed_.erase(take);
      followed_.erase(&access);
    }
  }
}

void Shadows::PassToken(Activity& active) {
  FuncGraph* root = active.functions()[0];
  w_.MoveToStart(root);
  tokens_[root] = w_.Emit(kRefNew, {}, token_type_);
  SmallVector<FuncGraph*> work;
  auto needs_token = [&](FuncGraph* function) {
    if (tokens_.contains(function)) return;
    tokens_[function] = w_.module().AddParameter(function, "token", token_type_);
    work.push_back(function);
  };
  for (FuncGraph* function : active.functions())
    if (llvm::any_of(ApplicationsOf(function), [&](const Apply* apply) { return Follows(*apply); }))
      needs_token(function);
  while (!work.empty()) {
    for (Apply* call : Callers(work.pop_back_val())) {
      FuncGraph* caller = call->parent()->function();
      if (!llvm::is_contained(active.functions(), caller)) continue;
      needs_token(caller);
      active.Rename(call, AddOperands(w_, call, tokens_[caller]));
    }
  }
}

Node* Shadows::Get(const Primitive& access, const Place& place) {
  FuncGraph*& getter = getters_[{place.field, &access}];
  if (!getter) getter = NewGetter(access, place);
  return w_.Emit(getter, {place.ref, place.token}, NameSizes(w_.types(), Loosen(w_.types(), getter->type)));
}

FuncGraph* Shadows::NewGetter(const Primitive& access, const Place& place) {
  size_t index = indices_.lookup(place.field);
  FuncGraph* getter = w_.module().NewFunction("shadow");
  getter->type = NameSizes(w_.types(), place.field.first->fields[index]);
  Node* ref = w_.module().AddParameter(getter, "object", place.ref->type);
  Node* token = w_.module().AddParameter(getter, "token", token_type_);

  GraphBuilder b(w_.module());
  Tangents t(b);
  b.location = getter->location = w_.location;
  b.MoveTo(getter);
  auto [counts, is_stale] = Branch(b, t.Call(kRefSame, {t.Call(kRefLoad, {ref, b.Int(index + 1)}), token}));
  b.MoveTo(counts);
  counts->SetResult(t.Call(access, {ref, b.Int(index)}));
  b.MoveTo(is_stale);
  is_stale->SetResult(t.ZeroOf(t.Call(kRefLoad, {ref, b.Int(place.field.second)})));
  return getter;
}

void Shadows::Set(const Place& place, Node* derivative) {
  size_t index = indices_.lookup(place.field);
  auto store = [&](size_t field, Node* value) {
    w_.Emit(kRefStore, {place.ref, w_.Int(field), value}, w_.types().TypeOf(None()));
  };
  if (derivative) store(index, derivative);
  store(index + 1, derivative ? place.token : w_.Emit(kUndefined, {}, token_type_));
}

void SeparateStores(Workspace& w) {
  for (Apply* object : w.ApplicationsOf(kRefNew)) {
    if (object->size() == 0 || llvm::none_of(object->type->object()->fields, HasTangent)) continue;
    w.MoveBefore(object);
    Apply* empty = w.Emit(kRefNew, {}, object->type);
    for (auto [i, value] : llvm::enumerate(object->operands()))
      w.Emit(kRefStore, {empty, w.Int(i), value}, w.types().TypeOf(None()));
    Workspace::Replace(object, empty);
  }
}

}  // namespace sorus::autodiff
