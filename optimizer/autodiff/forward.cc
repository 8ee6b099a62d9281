// Forward mode. Each graph takes the tangents of its active parameters after its own, and each function that
// the root calls returns a pair.
#include "ir/blocks.h"
#include "ops/markers.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/activity.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/autodiff/tangents.h"
#include "optimizer/singularities/kinks.h"

namespace sorus::autodiff {
namespace {

class Pusher {
 public:
  /// With a `seed`, the tangents start at that operand of each bend, and the root's own markers stay.
  Pusher(Workspace& w, FuncGraph* root, ArrayRef<Node*> outputs = {}, size_t seed = 0,
         const Sweep& sweep = {})
      : w_(w),
        t_(w),
        root_(root),
        seed_(seed),
        active_(w, root, {.start = seed ? kBend : kPerturb, .outputs = outputs, .sweep = sweep}),
        shadows_(w, active_) {}

  Node* TangentOf(Node* value) const { return tangents_.lookup(value); }
  ArrayRef<FuncGraph*> functions() const { return active_.functions(); }

  void Run() {
    for (FuncGraph* function : active_.functions()) {
      if (function != root_) function->type = w_.types().Tuple({function->type, TypeFor(function)});
      for (FuncGraph* block : BlocksOf(function))
        for (Parameter* parameter : llvm::to_vector(block->parameters()))
          if (active_(parameter))
            tangents_[parameter] = w_.module().AddParameter(block, parameter->name, TypeFor(parameter));
    }
    for (FuncGraph* function : active_.functions()) {
      for (Apply* apply : ApplicationsOf(function)) Visit(*apply);
      if (function != root_) llvm::for_each(BlocksOf(function), [&](FuncGraph* block) { Return(block); });
    }
  }

 private:
  Type TypeFor(const Node* node) { return TangentType(w_.types(), node->type); }

  Node* Of(Node* value) {
    Node* known = tangents_.lookup(value);
    return known ? known : t_.ZeroOf(value);
  }

  void Return(FuncGraph* block) {
    Node* result = block->result();
    if (IsJump(result) || result->type->is_never()) return;
    w_.MoveTo(block);
    block->SetResult(w_.Tuple({result, Of(result)}));
  }

  void Visit(Apply& apply) {
    w_.MoveBefore(&apply);
    if (auto* callee = dyn_cast<FuncGraph>(apply.callee())) {
      if (callee->is_block() || active_.Follows(apply)) Call(&apply, callee);
    } else if (apply.is(kBend)) {
      if (active_(&apply))
        tangents_[&apply] =
            t_.Add(t_.Respell(apply.operand(seed_), TypeFor(&apply)), TangentOf(apply.operand(0)));
    } else if (apply.is(kOneSided)) {
      if (seed_ == 1) apply.inputs()[1].Set(t_.Add(apply.operand(0), TangentOf(apply.operand(0))));
    } else if (apply.is(kHeading) && !seed_) {
      Workspace::Replace(&apply, t_.Respell(Of(apply.operand(0)), apply.type));
    } else if (apply.is(kTangents) && !seed_) {
      Workspace::Replace(&apply,
                         w_.Tuple(llvm::map_to_vector(apply.operands(), [&](Node* y) { return Of(y); })));
    } else if (apply.is(kPerturb) && !seed_) {
      // The input is a node of its own until the end, since the same value may also come as a constant.
      Node* input = w_.Emit(kBind, apply.operand(0), apply.type);
      tangents_[input] = t_.Respell(apply.operand(1), TypeFor(input));
      Workspace::Replace(&apply, input);
    } else if (AccessesField(apply)) {
      if (shadows_.Follows(apply)) Access(apply);
    } else if (active_(&apply)) {
      MoveAfter(w_, apply);
      Node* tangent = OperatorOf(&apply) && !IsBoundary(apply) ? ApplyRule(apply) : Mirror(apply);
      if (tangent) tangents_[&apply] = t_.Respell(tangent, TypeFor(&apply));
    }
  }

  void Access(Apply& access) {
    Shadows::Place place = shadows_.PlaceOf(access);
    if (access.is(kRefStore)) {
      shadows_.Set(place, tangents_.lookup(access.operand(2)));
    } else if (active_(&access)) {
      Node* tangent = shadows_.Get(*access.primitive(), place);
      MoveAfter(w_, access);
      tangents_[&access] = t_.Respell(tangent, TypeFor(&access));
    }
  }

  void Call(Apply* call, FuncGraph* callee) {
    SmallVector<Node*> tangents;
    for (size_t i = 0; i < call->size(); ++i)
      if (active_(callee->parameters()[i])) tangents.push_back(Of(call->operand(i)));
    call = AddOperands(w_, call, tangents);
    if (callee->is_block()) return;
    call = AddResults(w_, call, TypeFor(call));
    Apply* value = &*std::next(call->getIterator());
    w_.MoveBefore(value);
    tangents_[value] = w_.Item(call, 1);
  }

  Node* ApplyRule(Apply& apply) {
    const OpDef& op = *OperatorOf(&apply);
    if (!op.tangent) throw NoDerivative(apply);
    SmallVector<Node*> tangents =
        llvm::map_to_vector(apply.operands(), [&](Node* x) { return tangents_.lookup(x); });
    if (llvm::count(tangents, nullptr) == std::ssize(tangents)) return nullptr;
    Forward forward(w_, apply, tangents);
    Node* tangent = op.tangent(forward);
    return tangent;
  }

  /// An application that only moves values about, such as `list_push`, is applied to their tangents too.
  Node* Mirror(Apply& apply) {
    if (IsBoundary(apply) || apply.is(kBind)) return Of(apply.operand(0));
    bool indexes = apply.is(kTupleGetItem) || apply.is(kListGet) || apply.is(kListSet) ||
                   apply.is(kListPop) || (apply.is(kListPush) && apply.size() == 3);
    SmallVector<Node*> operands = apply.operands();
    for (auto [i, operand] : llvm::enumerate(operands))
      if (!indexes || i != 1) operand = Of(operand);
    if (apply.is(kListNew)) return w_.Emit(kListNew, operands, TypeFor(&apply));
    return apply.is(kPack) ? t_.Aggregate(TypeFor(&apply), operands) : t_.Call(*apply.primitive(), operands);
  }

  Workspace& w_;
  Tangents t_;
  FuncGraph* root_;
  size_t seed_;
  Activity active_;
  Shadows shadows_;
  llvm::DenseMap<const Node*, Node*> tangents_;
};

}  // namespace

void ExpandTangents(Workspace& w, Apply* marker) { Pusher(w, marker->parent()->function()).Run(); }

SmallVector<Node*> TangentsAlongBends(Workspace& w, FuncGraph* root, ArrayRef<Node*> outputs, size_t seed) {
  Pusher pusher(w, root, outputs, seed);
  pusher.Run();
  return llvm::map_to_vector(outputs, [&](Node* y) { return pusher.TangentOf(y); });
}

SmallVector<Reading> ReadAlongBends(Workspace& w, FuncGraph* root, const Sweep& sweep) {
  Pusher pusher(w, root, {}, 1, sweep);
  uint32_t first_new = w.module().node_count();
  pusher.Run();
  SmallVector<Reading> readings;
  for (FuncGraph* function : pusher.functions()) {
    for (Apply* apply : ApplicationsOf(function)) {
      Reading reading{apply, {}};
      for (size_t i = 0; apply->id() < first_new && i < apply->size(); ++i)
        reading.tangents.push_back(sweep.reads(*apply, i) ? pusher.TangentOf(apply->operand(i)) : nullptr);
      if (llvm::any_of(reading.tangents, std::identity())) readings.push_back(reading);
    }
  }
  return readings;
}

}  // namespace sorus::autodiff
