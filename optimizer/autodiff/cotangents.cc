#include "optimizer/autodiff/cotangents.h"

#include "ops/markers.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/repeat.h"

namespace sorus::autodiff {

class Cotangents::Rule final : public Backward {
 public:
  Rule(Cotangents& owner, Apply& op, Node* dy) : Backward(owner.w_, op, dy), owner_(owner) {}
  Node* Take(size_t i) override { return owner_.Take(op.operand(i)); }

 private:
  Node* ValueOf(Node* node) override { return owner_.memory_.ValueOf(node); }
  Type Spell(Type type) override { return owner_.memory_.Spell(type); }

  Cotangents& owner_;
};

void Cotangents::Add(Node* value, Node* term) {
  if (!term || !active_(value)) return;
  if (!value->type->is_aggregate()) return AddToItem(value, 0, term);
  for (size_t i = 0; i < value->type->items().size(); ++i) AddToItem(value, i, w_.Item(term, i));
}

void Cotangents::AddToItem(Node* aggregate, size_t index, Node* term) {
  ArrayRef<Type> items = aggregate->type->is_aggregate() ? aggregate->type->items() : aggregate->type;
  if (!HasTangent(items[index])) return;
  SmallVector<Node*, 1>& sums = sums_[aggregate];
  sums.resize(items.size());
  sums[index] = t_.Add(sums[index], t_.Respell(term, TypeFor(items[index])));
}

Node* Cotangents::Take(Node* value) {
  SmallVector<Node*, 1> sums = sums_.lookup(value);
  if (!sums_.erase(value)) return nullptr;
  if (!value->type->is_aggregate()) return sums[0];
  for (auto [i, sum] : llvm::enumerate(sums))
    if (!sum)
      sum = t_.ZeroOf(memory_.Spell(value->type->item(i)),
                      [&, at = i] { return w_.Item(memory_.ValueOf(value), at); });
  return t_.Aggregate(TypeFor(value->type), sums);
}

Node* Cotangents::TakeOrZero(Node* value) {
  Node* sum = Take(value);
  return sum ? sum : ZeroFor(value);
}

Node* Cotangents::ZeroFor(Node* value) {
  return t_.ZeroOf(memory_.Spell(value->type), [&] { return memory_.ValueOf(value); });
}

void Cotangents::Reverse(Apply& apply) {
  w_.location = apply.location;
  if (apply.is(kSeed)) Add(apply.operand(0), memory_.ValueOf(apply.operand(1)));
  if (AccessesField(apply)) {
    if (shadows_.Follows(apply)) ReverseAccess(apply);
    return;
  }
  if (!active_.Follows(apply) || apply.is(kWatch)) return;
  Apply* load = LoadToLend(apply);
  if (load) Add(load, shadows_.Get(kRefTake, PlaceOf(*load)));
  ReverseValue(apply);
  if (load) shadows_.Set(PlaceOf(*load), Take(load));
}

void Cotangents::ReverseValue(Apply& apply) {
  if (apply.is(kMakeTuple) || apply.is(kPack)) {
    for (auto [i, sum] : llvm::enumerate(sums_.lookup(&apply))) Add(apply.operand(i), sum);
    return;
  }
  // A call has left its values on the tape, and they must be taken off.
  Node* dy = CalledFunction(apply) ? TakeOrZero(&apply) : Take(&apply);
  if (!dy) return;
  if (CalledFunction(apply)) {
    ReverseCall(apply, dy);
  } else if (apply.is(kAttach)) {
    ReverseAttachment(apply, dy);
  } else if (OperatorOf(&apply)) {
    ReverseOperator(apply, dy);
  } else if (apply.is(kTupleGetItem)) {
    int64_t index = apply.operand(1)->type->value().offset();
    AddToItem(apply.operand(0), index < 0 ? index + apply.operand(0)->type->items().size() : index, dy);
  } else {
    apply.is(kBind) ? Add(apply.operand(0), dy) : ReverseList(apply, dy);
  }
}

void Cotangents::ReverseOperator(Apply& apply, Node* dy) {
  const OpDef& op = *OperatorOf(&apply);
  if (!op.adjoint) throw NoDerivative(apply);
  Rule rule(*this, apply, dy);
  // The first operand comes last, so that its term may be written over the cotangent that the others read.
  for (size_t i = apply.size(); i-- > 0;) {
    if (!active_(apply.operand(i))) continue;
    uint32_t first_new = w_.module().node_count();
    Node* term = op.adjoint(rule, i);
    Add(apply.operand(i), contagion_.HasFiniteSlopes(apply) ? Weakened(term, first_new) : term);
  }
}

/// Replaces the strong products that an adjoint rule has just made (ids from `first_new` on) by plain ones.
/// Returns the rule's term, which may be one of them.
Node* Cotangents::Weakened(Node* term, uint32_t first_new) {
  SmallVector<Apply*> products;
  for (Apply& made : llvm::reverse(w_.graph()->body())) {
    if (made.id() < first_new) break;
    if (made.is(kStrongMultiply) || made.is(kMatmul)) products.push_back(&made);
  }
  for (Apply* strong : products) {
    GraphBuilder before(w_.module());
    before.MoveBefore(strong);
    Node* plain = before.Emit(strong->is(kMatmul) ? kMatmul : kMultiply,
                              {strong->operand(0), strong->operand(1)}, strong->type);
    if (term == strong) term = plain;
    Workspace::Replace(strong, plain);
  }
  return term;
}

void Cotangents::ReverseCall(Apply& call, Node* dy) {
  auto* callee = cast<FuncGraph>(call.callee());
  const Pullback& pullback = pullbacks_.find(callee)->second;
  if (pullback.is_checkpoint) {
    memory_.Repeat(call);
    FuncGraph* plain = active_.OriginalOf(callee);
    if (const Node* token = shadows_.TokenOf(callee)) {
      GraphBuilder elsewhere(w_.module());
      plain = Clone(elsewhere, plain);
      w_.module().AddParameter(plain, token->name, token->type);
    }
    call.inputs()[0].Set(plain);
  }
  SmallVector<Node*> operands{dy}, receivers;
  for (auto [parameter, argument] : llvm::zip(callee->parameters(), call.operands())) {
    if (llvm::is_contained(pullback.gathered, parameter)) operands.push_back(TakeOrZero(argument));
    if (active_(parameter)) receivers.push_back(argument);
  }
  Node* results =
      w_.Emit(pullback.graph, operands, NameSizes(w_.types(), Loosen(w_.types(), pullback.graph->type)));
  for (auto [i, receiver] : llvm::enumerate(receivers)) Add(receiver, w_.Item(results, i));
}

void Cotangents::ReverseList(Apply& apply, Node* dy) {
  if (apply.is(kListNew)) {
    for (auto [i, item] : llvm::enumerate(apply.operands())) Add(item, t_.Call(kListGet, {dy, w_.Int(i)}));
    return;
  }
  Node* list = apply.operand(0);
  if (apply.is(kListPush) && apply.size() == 2) {
    Add(apply.operand(1), t_.Last(dy));
    return Add(list, t_.Call(kListPop, dy));
  }
  Node* index = apply.size() == 1 ? nullptr : memory_.ValueOf(apply.operand(1));
  if (apply.is(kListPush)) {
    index = t_(index)(kMaximum, w_.Int(0))(kMinimum, t_.Call(kListLength, dy) - 1.0);
    Add(apply.operand(2), t_.Call(kListGet, {dy, index}));
    return Add(list, t_.Call(kListPop, {dy, index}));
  }
  if (apply.is(kListGet)) {
    Node* sum = TakeOrZero(list);
    return Add(list, t_.Call(kListSet, {sum, index, t_.Add(t_.Call(kListGet, {sum, index}), dy)}));
  }
  // The item that was dropped has no cotangent. The forward pass reads it, for its sizes.
  GraphBuilder forward(w_.module());
  forward.MoveBefore(&apply);
  Tangents before(forward);
  Node* zero = ZeroFor(index ? before.Call(kListGet, {list, apply.operand(1)}) : before.Last(list));
  if (apply.is(kListSet)) Add(apply.operand(2), t_.Call(kListGet, {dy, index}));
  const Primitive& restore = apply.is(kListSet) ? kListSet : kListPush;
  Add(list, index ? t_.Call(restore, {dy, index, zero}) : t_.Call(restore, {dy, zero}));
}

void Cotangents::ReverseAttachment(Apply& attach, Node* dy) {
  Add(attach.operand(0), dy);
  if (!active_(attach.operand(1))) return;
  SmallVector<Apply*> code = DeferredCode(&attach);
  for (Apply* deferred : code) {
    FuncGraph* callee = CalledFunction(*deferred);
    if (const Apply* access = callee ? FindSharedAccess(callee, active_.changed_fields()) : nullptr)
      throw kUnsupported("a custom_vjp whose rule uses an object that may change before the backward pass")
          .At(access->location);
    // A load from an object that the rule did not make stays in the forward pass, which saves its value.
    if (deferred->is(kRefLoad) && !llvm::is_contained(code, deferred->operand(0))) continue;
    deferred->is(kCotangents) ? memory_.Set(deferred, dy) : void(memory_.Repeat(*deferred));
  }
  Add(attach.operand(1), memory_.ValueOf(attach.operand(2)));
}

Shadows::Place Cotangents::PlaceOf(const Apply& access) {
  Shadows::Place forward = shadows_.PlaceOf(access);
  return {memory_.ValueOf(forward.ref), forward.field, memory_.ValueOf(forward.token)};
}

/// A shadow gathers the cotangents of the loads since a store, and hands them to that store's value. Until a
/// store to it has been reversed, a field holds what it did at that point of the forward pass.
void Cotangents::ReverseAccess(Apply& access) {
  if (access.is(kRefStore)) {
    if (active_(access.operand(2))) Add(access.operand(2), shadows_.Get(kRefTake, PlaceOf(access)));
  } else if (access.is(kRefTake)) {
    shadows_.Set(PlaceOf(access), TakeOrZero(&access));
  } else if (sums_.contains(&access)) {
    Add(&access, shadows_.Get(kRefTake, PlaceOf(access)));
    shadows_.Set(PlaceOf(access), Take(&access));
  }
}

/// If `reader` reads part of a loaded array or list that its field still holds, gives that load. The backward
/// pass can then add to the shadow in place, at a cost proportional to the part.
Apply* Cotangents::LoadToLend(Apply& reader) const {
  constexpr int kMaxDistance = 64;
  bool reads_part = reader.is(kSlice) || reader.is(kStrided) || reader.is(kGather) || reader.is(kListGet);
  Apply* load = reads_part ? MatchApply(reader.operand(0), kRefLoad) : nullptr;
  if (!load || !shadows_.Follows(*load) || load->parent() != reader.parent() || sums_.contains(load) ||
      !sums_.contains(&reader))
    return nullptr;
  auto at = load->getIterator();
  for (int distance = 0; distance < kMaxDistance && !IsStore(*at) && !CalledFunction(*at); ++distance)
    if (&*++at == &reader) return load;
  return nullptr;
}

}  // namespace sorus::autodiff
