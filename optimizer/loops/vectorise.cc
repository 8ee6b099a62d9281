// Turns a counted loop over the elements of arrays into operations on slices, which a back end fuses,
// vectorises and spreads over threads.
//
// The slices go before the loop, behind guards: that there are enough trips, that the checks hold on the
// first trip and on the last, and that no trip needs what an earlier one wrote. The loop then makes no trips.
// Where a guard fails the loop runs as it was, and so raises what it should.
//
// Nothing is written before the last guard, and nothing raises after it. So no one sees the order of the
// writes, a field is loaded once and stored once, and only the last trip has to publish.
#include <cmath>

#include "ir/checkpoint.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/loops/element_loop.h"
#include "optimizer/loops/evolution.h"
#include "optimizer/passes/passes.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

using Kind = Scev::Kind;

/// Fewer trips do not pay for the guards, or for adding up the lanes of a vector.
constexpr int64_t kFewestTrips = 12, kFewestTerms = 24;
constexpr size_t kMaxAccesses = 32;

struct Access {
  const Node* array;
  Shape shape;
  SmallVector<Scev, 3> indices;
  bool writes;
};

class Vectoriser {
 public:
  Vectoriser(Workspace& w, const NaturalLoop& loop, ElementLoop code)
      : w_(w),
        loop_(loop),
        header_(loop.header),
        code_(std::move(code)),
        start_(w.module().NewBlock("slices", loop.entry->parent())),
        fallback_(w.module().NewBlock("by_element", loop.entry->parent())),
        e_(w, loop, fallback_) {}

  /// On failure, nothing reaches the blocks that were made.
  void Run() {
    w_.MoveTo(start_);
    w_.location = start_->location = fallback_->location = header_->location;
    if (!Count() || !FollowScalars() || !GuardDependences() || !FollowVectors()) return;
    SmallVector<Node*> done;
    for (auto [i, parameter] : llvm::enumerate(header_->parameters()))
      if (!done.emplace_back(AfterAllTrips(parameter, loop_.repeats[0]->operand(i)))) return;
    if (!StoreFields() || !Publish()) return;

    FuncGraph* join = w_.module().NewBlock("rest", loop_.entry->parent());
    join->location = header_->location;
    SmallVector<Node*> joined;
    for (const Parameter* parameter : header_->parameters())
      joined.push_back(w_.module().AddParameter(join, parameter->name, parameter->type));
    JumpTo(w_, join, done);
    w_.Jump(fallback_, join, loop_.entry->operands());
    w_.Jump(join, header_, joined);
    w_.Redirect(loop_.entry, start_, {});
  }

 private:
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) { return w_.Call(primitive, operands); }

  /// The guards have shown what the operator's rule would check: that the count is not negative.
  Node* Unchecked(const Primitive& primitive, ArrayRef<Node*> operands) {
    InferContext cx(w_.types(), primitive, operands);
    return w_.Emit(primitive, operands, *Infer(cx, nullptr));
  }

  // What comes before the first write: the values that are fixed or linear, and the guards.

  void Carry(Node* variable, Node* first) {
    Kind kind = variable->type->is_scalar() ? Kind::kTotal : Kind::kArray;
    e_.Set(variable, {.kind = kind, .first = first, .origin = variable});
    if (kind != Kind::kTotal || variable->type->dtype() != DType::kF64 || w_.strict_fp()) return;
    // A reduction starts at 0.0, which changes only a total of -0.0. No other total can come to be -0.0.
    Node *zero = w_.Const(Number::Float(0)), *sign = Call(kCopysign, {w_.Const(Number::Float(1)), first});
    e_.Guard(Call(kOr, {Call(kNotEqual, {first, zero}), Call(kLess, {zero, sign})}));
  }

  bool Count() {
    bool has_total = llvm::any_of(code_.fields, [](const CarriedField& field) {
      return field.changes && field.first->type->is_scalar();
    });
    for (auto [i, parameter] : llvm::enumerate(header_->parameters())) {
      if (i == code_.counter.index) continue;
      bool binds_symbol = parameter->type->newest_local() && parameter->type != loop_.entry->operand(i)->type;
      if (!parameter->type->is_numeric() || binds_symbol) return false;
      // A variable that only outlives the loop needs nothing but its last value.
      auto is_inside = [&](const Use& use) { return loop_.Defines(use.user()); };
      if (parameter->type->is_scalar() && llvm::none_of(parameter->uses(), is_inside)) continue;
      has_total |= parameter->type->is_scalar();
      Carry(parameter, loop_.entry->operand(i));
    }
    return e_.Count(code_.counter, code_.bound, has_total ? kFewestTerms : kFewestTrips);
  }

  bool FollowScalars() {
    return llvm::all_of(code_.body, [&](Apply* apply) {
      w_.location = apply->location;
      if (apply->is(kCheck) && !e_.GuardAtEnds(apply->operand(0), true)) late_checks_.insert(apply);
      if (apply->is(kCheck) || apply->is(kPublish) || MakesAggregate(*apply)) return true;
      if (AccessesField(*apply)) return FollowField(apply);
      if (RenamesArray(*apply)) return Advance(apply, true);
      return ElementIndices(*apply) ? FollowElement(apply) : e_.Follow(apply);
    });
  }

  bool FollowField(Apply* access) {
    Scev ref = e_.Of(access->operand(0));
    if (ref.kind != Kind::kFixed || access->is(kRefStore)) return ref.kind == Kind::kFixed;
    const CarriedField& field = code_.FieldAt(*access);
    if (field.first->is(kRefStore) || (field.changes && !access->type->is_numeric())) return false;
    if (access == field.first) {
      // A check before it may be what shows that there is an object.
      e_.Enforce();
      Node* before = Call(kRefLoad, {ref.first, access->operand(1)});
      field.changes ? Carry(access, before) : e_.Set(access, Scev::Fixed(before));
    } else {
      e_.Set(access, e_.Of(code_.Resolve(access)));
    }
    Scev own = e_.Of(access);
    if (Node* before = own.origin ? e_.Of(own.origin).first : own.first) e_.SetSizes(access, before);
    return true;
  }

  /// Notes a use of an array that the loop writes. False unless it uses the array's latest version.
  bool Advance(Apply* user, bool makes_state) {
    Scev array = e_.Of(user->operand(0));
    if (array.kind != Kind::kArray) return false;
    const Node*& latest = latest_.try_emplace(array.origin, array.origin).first->second;
    if (code_.Resolve(user->operand(0)) != latest) return false;
    if (makes_state) {
      latest = user;
      e_.Set(user, {.kind = Kind::kArray, .origin = array.origin});
    }
    return true;
  }

  SmallVector<Scev, 3> IndicesOf(const Apply& element) const {
    return llvm::map_to_vector<3>(*ElementIndices(element), [&](Node* index) { return e_.Of(index); });
  }

  bool FollowElement(Apply* apply) {
    Scev array = e_.Of(apply->operand(0));
    SmallVector<Scev, 3> indices = IndicesOf(*apply);
    size_t moving = llvm::count_if(indices, std::mem_fn(&Scev::moves));
    if (moving > 1 || !llvm::all_of(indices, std::mem_fn(&Scev::is_affine))) return false;
    has_slices_ |= moving;
    for (const Scev& index : indices)
      if (!index.step.constant()) e_.GuardDirection(index);
    if (array.kind != Kind::kFixed || IsUpdate(*apply)) {
      if (!Advance(apply, IsUpdate(*apply))) return false;
      Shape shape(
          llvm::map_range(apply->operand(0)->type->shape(), [&](Dim dim) { return e_.OnTrip(dim, 0); }));
      accesses_.push_back({array.origin, shape, indices, IsUpdate(*apply)});
    }
    if (!IsUpdate(*apply) && !moving && array.first) {
      e_.Enforce();
      e_.Set(apply, Scev::Fixed(ForAllTrips(apply, array.first)));
    }
    return true;
  }

  /// The access as a flat index, so that it can be compared with accesses to the array under another shape.
  std::optional<Scev> Flattened(const Access& access) {
    Dim first, step;
    for (auto [size, index] : llvm::zip(access.shape, access.indices)) {
      first = first * size + w_.Symbolise(index.first);
      step = step * size + index.step;
    }
    std::optional<Scev> position = e_.Linear(first, step);
    if (position && !step.constant()) e_.GuardDirection(*position);
    return position;
  }

  /// The run-time condition under which two accesses have no backward dependence, or null if there is none to
  /// test. `earlier` will run for all trips before `later` starts, which is wrong if `later` on one trip
  /// touches the element that `earlier` touches on a following trip, as in `t = x[i]; x[i + 1] = t`.
  Node* AreIndependent(ArrayRef<Scev> earlier, ArrayRef<Scev> later) {
    Node* safe = nullptr;
    auto unless = [&](Node* holds) { safe = safe ? Call(kOr, {safe, holds}) : holds; };
    for (auto [a, b] : llvm::zip(earlier, later)) {
      bool in_step = a.moves() && a.step == b.step;
      if (in_step)
        unless(a.falls() ? Call(kLessEqual, {a.first, b.first}) : Call(kLessEqual, {b.first, a.first}));
      // Two columns of a flattened matrix interleave, but share no element.
      if (in_step && !a.step.constant()) {
        Dim apart = Mod(w_.Symbolise(a.first) - w_.Symbolise(b.first), a.step);
        if (!apart.is_unknown()) unless(Call(kNotEqual, {w_.Size(apart), w_.Int(0)}));
      }
      unless(Call(kLess, {a.high(), b.low()}));
      unless(Call(kLess, {b.high(), a.low()}));
    }
    return safe;
  }

  Node* AreIndependent(const Access& earlier, const Access& later) {
    if (earlier.shape == later.shape) return AreIndependent(earlier.indices, later.indices);
    std::optional<Scev> a = Flattened(earlier), b = Flattened(later);
    return a && b ? AreIndependent(*a, *b) : nullptr;
  }

  bool GuardDependences() {
    if (!has_slices_ || accesses_.size() > kMaxAccesses) return false;
    for (auto [i, later] : llvm::enumerate(accesses_)) {
      for (const Access& earlier : ArrayRef(accesses_).take_front(i)) {
        if (earlier.array != later.array || (!earlier.writes && !later.writes)) continue;
        Node* safe = AreIndependent(earlier, later);
        if (!safe) return false;
        e_.Guard(safe);
      }
    }
    for (auto [i, a] : llvm::enumerate(code_.fields))
      for (const CarriedField& b : ArrayRef(code_.fields).take_front(i))
        if (FieldOf(*a.first) == FieldOf(*b.first) && (a.changes || b.changes))
          e_.Guard(Call(kInvert, Call(kRefSame, {RefOf(a), RefOf(b)})));
    return true;
  }

  Node* RefOf(const CarriedField& field) const { return e_.Of(field.first->operand(0)).first; }

  // Vectors.

  /// The read or the write for all trips.
  Node* ForAllTrips(Apply* apply, Node* array, Node* value = nullptr) {
    SmallVector<Node*> operands{array};
    if (value) operands.push_back(value);
    for (const Scev& at : IndicesOf(*apply))
      operands.append(
          {at.first, at.moves() ? w_.Size(e_.count()) : w_.Const(None()), w_.Size(at.moves() ? at.step : 1)});
    return Unchecked(*apply->primitive(), operands);
  }

  /// A node's value on all trips: a scalar if it is fixed, else a vector. Null if it is neither.
  Node* Spread(Node* node) {
    Scev x = e_.Of(node);
    if (x.kind != Kind::kLinear) return x.kind == Kind::kFixed || x.kind == Kind::kVector ? x.first : nullptr;
    return Call(kAdd, {Call(kMultiply, {Unchecked(kIota, w_.Size(e_.count())), w_.Size(x.step)}), x.first});
  }

  /// The body with the checks and what they need first, and with the writes and what needs them last. So the
  /// checks of a second store come before the first store, and no value waits in memory for a guard.
  std::vector<Apply*> ChecksFirst() const {
    llvm::SmallDenseSet<const Node*> early, late;
    for (Apply* apply : llvm::reverse(code_.body)) {
      if (late_checks_.contains(apply)) early.insert(apply);
      if (!early.contains(apply)) continue;
      early.insert(code_.Resolve(apply));
      early.insert_range(apply->operands());
    }
    auto is_late = [&](Node* node) { return late.contains(node) || late.contains(code_.Resolve(node)); };
    std::vector<Apply*> checks, others, writes;
    for (Apply* apply : code_.body) {
      if (IsUpdate(*apply) || is_late(apply) || llvm::any_of(apply->operands(), is_late)) late.insert(apply);
      (late.contains(apply) ? writes : early.contains(apply) ? checks : others).push_back(apply);
    }
    llvm::append_range(checks, llvm::concat<Apply*>(others, writes));
    return checks;
  }

  bool FollowVectors() {
    e_.Enforce();
    bool has_written = false;
    size_t checks_left = late_checks_.size();
    for (Apply* apply : ChecksFirst()) {
      w_.location = apply->location;
      if (late_checks_.contains(apply)) {
        Scev holds = e_.Of(apply->operand(0));
        if (holds.kind != Kind::kVector || has_written) return false;
        passed_ = passed_ ? Call(kAnd, {passed_, holds.first}) : holds.first;
        if (--checks_left == 0) EnforceChecks();
      } else if (IsUpdate(*apply)) {
        if (!std::exchange(has_written, true)) TakeArrays();
        if (!Write(apply)) return false;
      } else if (!Evaluate(apply)) {
        return false;
      }
    }
    EnforceChecks();
    return true;
  }

  /// One pass over the elements tests all the checks.
  void EnforceChecks() {
    if (passed_) e_.Guard(Call(kReduceMin, {std::exchange(passed_, nullptr), w_.Int(0)}));
    e_.Enforce();
  }

  bool Evaluate(Apply* apply) {
    Scev scev = e_.Of(apply);
    if (RenamesArray(*apply)) {
      auto operands = llvm::map_to_vector(apply->operands(), [&](Node* x) { return e_.Of(x).first; });
      if (llvm::is_contained(operands, nullptr)) return false;
      scev.first = Unchecked(*apply->primitive(), operands);
    } else if (code_.Resolve(apply) != apply) {
      scev = e_.Of(code_.Resolve(apply));
    } else if (scev.kind == Kind::kUnknown) {
      if (EffectOf(*apply) == Effect::kOrdered || MakesAggregate(*apply)) return true;
      scev = Compute(apply);
    }
    e_.Set(apply, scev);
    return scev.kind != Kind::kUnknown;
  }

  /// Enforces the last guard, then takes the written arrays out of their fields, so they can change in place.
  void TakeArrays() {
    EnforceChecks();
    for (const CarriedField& field : code_.fields)
      if (field.changes && field.first->type->is_tensor())
        Call(kRefTake, {RefOf(field), field.first->operand(1)});
  }

  bool Write(Apply* write) {
    // A write to a fixed index is allowed only for a reduction, and stores its final value.
    Node* value = write->operand(1);
    Node* stored = llvm::any_of(IndicesOf(*write), std::mem_fn(&Scev::moves)) ? Spread(value)
                   : e_.Of(value).kind == Kind::kTotal                        ? OnLastTrip(value)
                                                                              : nullptr;
    if (!stored) return false;
    Scev array = e_.Of(write->operand(0));
    array.first = ForAllTrips(write, array.first, stored);
    e_.Set(write, array);
    return true;
  }

  Scev Compute(Apply* apply) {
    if (apply->is(kSlice)) {
      Node* read = ForAllTrips(apply, e_.Of(apply->operand(0)).first);
      return read->type->is_scalar() ? Scev() : Scev{Kind::kVector, read};
    }
    // Arrays wrap where Python's ints raise, and take a root for the power of 0.5.
    if (!OperatorOf(apply) || MayOverflow(*apply) || (apply->is(kPower) && !IsWholeNumber(apply->operand(1))))
      return {};
    SmallVector<Node*, 3> operands;
    for (auto [i, operand] : llvm::enumerate(apply->operands())) {
      if (e_.Of(operand).kind == Kind::kTotal) return Accumulate(apply, i);
      operands.push_back(Spread(operand));
    }
    if (llvm::is_contained(operands, nullptr)) return {};
    if (apply->is(kCast)) operands[1] = w_.Const(NumberType{apply->type->dtype()});
    Node* result = Call(*apply->primitive(), operands);
    return result->type->is_tensor() ? Scev{Kind::kVector, result} : Scev();
  }

  static bool IsWholeNumber(const Node* x) {
    const auto* number = x->type->literal<Number>();
    return number && number->As<double>() == std::trunc(number->As<double>());
  }

  /// Turns `total = op(total, term)` into a reduction. Sums of floats narrower than f64 are left alone, since
  /// reordering them changes the result too much.
  Scev Accumulate(Apply* apply, size_t side) {
    Scev total = e_.Of(apply->operand(side));
    DType dtype = apply->type->dtype();
    bool adds = (apply->is(kAdd) || (apply->is(kSubtract) && side == 0)) &&
                ((dtype == DType::kF64 && !w_.strict_fp()) || IsInteger(dtype));
    const OpDef* reduction = adds                  ? &kReduceSum
                             : apply->is(kMaximum) ? &kReduceMax
                             : apply->is(kMinimum) ? &kReduceMin
                                                   : nullptr;
    if (!reduction || (total.combiner && total.combiner != reduction)) return {};
    Scev terms = e_.Of(apply->operand(1 - side));
    if (terms.kind != Kind::kVector) return {};
    Node* both = Call(*apply->primitive(), {total.first, Call(*reduction, {terms.first, w_.Int(0)})});
    total.first = w_.Cast(both, apply->type->number_type()), total.combiner = reduction;
    return total;
  }

  // What the last trip leaves. Each of these gives null or false if that is not known.

  Node* AfterAllTrips(Node* variable, Node* next) {
    next = code_.Resolve(next);
    if (e_.Of(next).origin != e_.Of(variable).origin) return nullptr;
    return latest_.lookup_or(variable, next) == next ? OnLastTrip(next) : nullptr;
  }

  /// Whether a value is passed on to the next trip.
  bool IsFinal(const Node* value) const {
    return llvm::any_of(loop_.repeats[0]->operands(),
                        [&](Node* next) { return code_.Resolve(next) == value; }) ||
           llvm::any_of(code_.fields, [&](const CarriedField& field) { return field.content == value; });
  }

  Node* OnLastTrip(Node* value) {
    CheckStack();
    value = code_.Resolve(value);
    Scev scev = e_.Of(value);
    if (scev.is_affine()) return scev.last;
    if (scev.origin) return IsFinal(value) ? scev.first : nullptr;
    if (scev.kind == Kind::kVector) {
      Node* last = Unchecked(kSlice, {scev.first, w_.Size(e_.count() - 1), w_.Const(None()), w_.Int(1)});
      return w_.Cast(last, value->type->number_type());
    }
    auto* aggregate = dyn_cast<Apply>(value);
    if (!aggregate || !MakesAggregate(*aggregate) || value->type->newest_local()) return nullptr;
    auto items = llvm::map_to_vector(aggregate->operands(), [&](Node* item) { return OnLastTrip(item); });
    return llvm::is_contained(items, nullptr) ? nullptr : w_.Emit(aggregate->callee(), items, value->type);
  }

  bool StoreFields() {
    return llvm::all_of(code_.fields, [&](const CarriedField& field) {
      if (!field.changes) return true;
      Node* last =
          field.first->is(kRefStore) ? OnLastTrip(field.content) : AfterAllTrips(field.first, field.content);
      return last && Call(kRefStore, {RefOf(field), field.first->operand(1), last});
    });
  }

  /// Each `publish` stays in order, since the order of new keys is visible, but gets its key's last value.
  bool Publish() {
    auto sites = llvm::filter_to_vector(code_.body, [](const Apply* apply) { return apply->is(kPublish); });
    return llvm::all_of(sites, [&](const Apply* site) {
      const Apply* last = *llvm::find_if(llvm::reverse(sites), [&](const Apply* other) {
        return other->operand(0) == site->operand(0) && other->operand(1)->type == site->operand(1)->type;
      });
      w_.location = site->location;
      Scev handle = e_.Of(site->operand(0));
      Node *key = OnLastTrip(site->operand(1)), *value = OnLastTrip(last->operand(2));
      return handle.kind == Kind::kFixed && key && value && Call(kPublish, {handle.first, key, value});
    });
  }

  Workspace& w_;
  const NaturalLoop& loop_;
  FuncGraph* header_;
  ElementLoop code_;
  FuncGraph *start_, *fallback_;
  ScalarEvolution e_;

  bool has_slices_ = false;
  llvm::SmallDenseSet<const Apply*> late_checks_;  // Their conditions are vectors.
  Node* passed_ = nullptr;                         // For each trip, whether it passes those so far.
  std::vector<Access> accesses_;
  llvm::SmallDenseMap<const Node*, const Node*> latest_;  // The latest version of each array.
};

}  // namespace

bool Vectorise(Workspace& w) {
  bool changed = false;
  for (const NaturalLoop& loop : InnermostLoops(w)) {
    std::optional<ElementLoop> code = ElementLoop::Match(loop);
    if (code) Vectoriser(w, loop, std::move(*code)).Run();
    changed |= code.has_value();
  }
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
