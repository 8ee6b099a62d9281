// Register promotion for the arrays in objects. A loop that writes to them gets a copy, in which they are
// variables, so that it runs as fast as it would on arrays that are not boxed:
//
//   if a and b are two objects:              the guard
//     x, y = take(a), load(b)
//     while i < n: x[i] = f(y[i]) ...        the copy, on objects of its own, which `unbox` removes
//     store(a, x)
//   while i < n: a[i] = f(b[i]) ...          the loop as it was, with nothing left to do
//
// If the copy raises, the objects are left empty. So none of them may be one that a publication can reach.
#include "ir/blocks.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "ops/ops.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/copy.h"
#include "optimizer/loops/loops.h"
#include "optimizer/passes/passes.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

constexpr size_t kMaxApplications = 400, kMaxPlaces = 12;

using TypeSet = llvm::SetVector<Type>;

TypeSet PublishedTypes(const Workspace& w) {
  TypeSet reached;
  for (const Apply* publication : w.ApplicationsOf(kPublish)) reached.insert(publication->operand(2)->type);
  for (size_t i = 0; i < reached.size(); ++i) {
    Type type = reached[i];
    reached.insert_range(type->is_ref() ? ArrayRef(type->object()->fields) : type->items());
  }
  return reached;
}

/// An update in the header would have to copy on each trip, so as to keep its operand for the second run.
bool CanRunTwice(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  bool updates = op ? op->updates_first : apply.is(kListPush) || apply.is(kListSet) || apply.is(kListPop);
  return IsJump(&apply) || (EffectOf(apply) != Effect::kOrdered && !updates);
}

class Promoter {
 public:
  Promoter(Workspace& w, const NaturalLoop& loop) : w_(w), loop_(loop), blocks_(loop.blocks) {}

  bool Run(const TypeSet& published) {
    if (!HasOneExit() || !FindPlaces(published)) return false;
    FuncGraph* guard = w_.module().NewBlock("promote", loop_.entry->parent());
    w_.MoveTo(guard);
    w_.location = guard->location = loop_.header->location;
    auto [apart, together] = Branch(w_, AreApart());
    w_.Jump(together, loop_.header, loop_.entry->operands());

    w_.MoveTo(apart);
    for (auto& [place, own] : places_) {
      own.object = w_.Emit(kRefNew, {}, place.first->type);
      Move(own.changes ? kRefTake : kRefLoad, place.first, own.object, place.second);
    }
    FuncGraph* header = Copy();
    w_.Jump(apart, header, loop_.entry->operands());

    FuncGraph* done = w_.module().NewBlock("done", header);
    done->location = header->location;
    header->tail()->SetOperand(loop_.Contains(Targets(*loop_.header->tail())[0]) ? 2 : 1, done);
    w_.MoveTo(done);
    for (const auto& [place, own] : places_)
      if (own.changes) Move(kRefTake, own.object, place.first, place.second);
    w_.Jump(done, loop_.header, llvm::to_vector_of<Node*>(header->parameters()));
    w_.Redirect(loop_.entry, guard, {});
    return true;
  }

 private:
  /// A reference, and one of its fields.
  using Place = std::pair<Node*, Field>;
  struct StandIn {
    bool changes = false;
    Node* object = nullptr;
  };

  static Place PlaceOf(const Apply& access) { return {access.operand(0), FieldOf(access)}; }

  /// Whether the loop ends only by raising, or at a test in a header that can safely run twice.
  bool HasOneExit() {
    auto is_inside = [&](const FuncGraph* block) { return loop_.Contains(block); };
    const Apply* test = MatchApply(loop_.header->result(), kSwitch);
    if (!loop_.entry || !test || llvm::all_of(Targets(*test), is_inside) ||
        !llvm::all_of(loop_.header->body(), CanRunTwice))
      return false;
    for (const FuncGraph* block : llvm::drop_begin(loop_.blocks)) {
      for (FuncGraph* target : Targets(*block->tail())) {
        if (is_inside(target) || llvm::is_contained(blocks_, target)) continue;
        bool raises = MatchApply(target->result(), kRaise) && is_inside(target->parent());
        if (!raises || !target->has_one_use()) return false;
        blocks_.push_back(target);
      }
    }
    return Function{loop_.header, {blocks_.begin(), blocks_.end()}}.size() <= kMaxApplications;
  }

  /// A field is promoted in all the objects that the loop reaches, or in none.
  bool FindPlaces(const TypeSet& published) {
    FieldSet changed, unfit;
    for (const FuncGraph* block : blocks_) {
      for (const Apply& apply : block->body()) {
        if (FuncGraph* callee = CalledFunction(apply); callee && FindReachable(callee, AccessesField))
          return false;
        if (!AccessesField(apply)) continue;
        auto [ref, field] = PlaceOf(apply);
        bool is_array = field.first->fields[field.second]->is_tensor();
        bool is_fixed = !llvm::is_contained(blocks_, ref->parent());
        if (!is_array || !is_fixed || published.contains(ref->type)) unfit.insert(field);
        if (!apply.is(kRefLoad)) changed.insert(field);
        places_[{ref, field}].changes |= !apply.is(kRefLoad);
      }
    }
    places_.remove_if([&](const auto& entry) {
      return unfit.contains(entry.first.second) || !changed.contains(entry.first.second);
    });
    return !places_.empty() && places_.size() <= kMaxPlaces;
  }

  /// The guard: the references are defined and do not alias. One that the loop never uses may be undefined.
  Node* AreApart() {
    Node* clash = w_.Const(Number::Bool(false));
    auto require_apart = [&](Node* a, Node* b) { clash = w_.Call(kOr, {clash, w_.Call(kRefSame, {a, b})}); };
    for (auto [i, a] : llvm::enumerate(places_)) {
      auto [ref, field] = a.first;
      if (!MatchApply(ref, kRefNew)) require_apart(ref, w_.Emit(kUndefined, {}, ref->type));
      for (const auto& [place, own] : places_.getArrayRef().take_front(i))
        if (place.second == field && (own.changes || a.second.changes)) require_apart(ref, place.first);
    }
    return w_.Call(kInvert, clash);
  }

  void Move(const Primitive& access, Node* from, Node* to, Field field) {
    Node* index = w_.Int(field.second);
    w_.Call(kRefStore, {to, index, w_.Call(access, {from, index})});
  }

  /// Gives the header of the copy, whose symbols are its own.
  FuncGraph* Copy() {
    Substitution fresh;
    for (const Atom* symbol : SymbolsBoundIn(blocks_)) fresh.Refresh(*symbol);
    std::vector<FuncGraph*> copies = CopyGraphs(blocks_, w_.module());
    for (FuncGraph* block : copies) {
      for (Parameter* parameter : block->parameters()) parameter->type = fresh(w_.types(), parameter->type);
      for (Apply& apply : block->body()) {
        apply.type = fresh(w_.types(), apply.type);
        if (AccessesField(apply) && places_.contains(PlaceOf(apply)))
          apply.SetOperand(0, places_[PlaceOf(apply)].object);
      }
    }
    return copies[0];
  }

  Workspace& w_;
  const NaturalLoop& loop_;
  SmallVector<FuncGraph*> blocks_;  // Those of the loop, and then those that raise.
  llvm::MapVector<Place, StandIn> places_;
};

}  // namespace

bool PromoteFields(Workspace& w) {
  if (!w.Uses(kRefStore)) return false;
  TypeSet published = PublishedTypes(w);
  bool changed = false;
  for (const NaturalLoop& loop : InnermostLoops(w)) changed |= Promoter(w, loop).Run(published);
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
