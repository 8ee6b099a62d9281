#include "backend/native/schedule/divergence.h"

#include <utility>

#include "backend/native/schedule/dependence.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// The blocks around an instruction to which some lanes may exit from inside it.
llvm::SmallSetVector<Inst*, 2> DivergentExits(const Inst* inst, const Divergence& diverges) {
  llvm::SmallSetVector<Inst*, 2> labels;
  Walk(inst, [&](const Inst* inner) {
    if (inner->is(Kind::kExit) && diverges(inner->target) && inner->target->Contains(inst))
      labels.insert(inner->target);
  });
  return labels;
}

/// Whether it pays to test that some lane needs this code.
bool IsWorthSkipping(ArrayRef<Inst*> code) {
  constexpr int kTestAndMisprediction = 40;
  int cost = 0;
  auto count = [&](const Inst* inst) {
    cost += inst->is_loop() ? kTestAndMisprediction : inst->is(Kind::kCompute) ? CostOf(inst->op) : 1;
  };
  for (const Inst* inst : code) {
    count(inst);
    Walk(inst, count);
  }
  return cost >= kTestAndMisprediction;
}

/// Whether no one else may write a store's element while an idle lane stores it back. The dependence test
/// does not show that, since it may rely on the conditions of the stores.
bool OwnsElement(const Routine& routine, const Inst* loop, const Inst* store) {
  const Inst* task = loop;
  while (task && !task->is(Kind::kParallel)) task = task->parent;
  auto is_shared_counter = [&](Dim index) {
    const Inst* counted =
        (index - index.offset()).symbol() ? routine.DefinitionOf(*index.terms()[0].factors[0]) : nullptr;
    return counted && counted->is(Kind::kFor) && WholeRange(routine, counted).first != counted->begin;
  };
  auto stores_elsewhere = [&](const Inst* other) {
    return other->writes_memory() && other->target == store->target && other->index != store->index;
  };
  if (store->target->is_visible) return false;
  if (!task || task->Contains(store->target)) return true;
  return llvm::any_of(store->position, is_shared_counter) && !Find(task, stores_elsewhere);
}

class MaskConverter {
 public:
  MaskConverter(Routine& routine, Target target, Inst* loop, unsigned lanes, Inst* bail)
      : b_(routine), target_(target), loop_(loop), lanes_(lanes), bail_(bail), diverges_(routine, loop) {}

  void Run() {
    Walk(loop_, [&](Inst* inst) {
      if (inst->is(Kind::kCheck)) checks_left_.insert(inst);
      if (inst->kind >= Kind::kIf) exits_[inst] = DivergentExits(inst, diverges_);
      if (inst->accesses_memory() && diverges_.IsMasked(inst) &&
          MayIgnoreMask(b_.routine, loop_, inst, diverges_))
        harmless_.insert(inst);
    });
    loop_->lanes = lanes_;
    ConvertInside(loop_, loop_->body, nullptr);
  }

 private:
  void ConvertInside(Inst* parent, Body& body, Inst* mask) {
    Body old = std::exchange(body, {});
    b_.Inside(parent, body, [&] { Convert(old, mask); });
  }

  /// Null stands for all lanes.
  void Convert(ArrayRef<Inst*> code, Inst* mask) {
    while (!code.empty()) {
      Inst* inst = code.consume_front();
      Convert(inst, mask);
      if (!exits_.lookup(inst).empty()) return ConvertIfNeeded(code, WithoutExited(inst, mask));
    }
  }

  void ConvertIfNeeded(ArrayRef<Inst*> code, Inst* mask) {
    if (!IsWorthSkipping(code)) return Convert(code, mask);
    b_.If(b_.Any(mask), [&] { Convert(code, mask); });
  }

  Inst* WithoutExited(const Inst* inst, Inst* mask) {
    for (const Inst* label : exits_.lookup(inst)) mask = b_.And(mask, b_.Not(b_.Get(exited_[label])));
    return mask;
  }

  void Convert(Inst* inst, Inst* mask) {
    switch (inst->kind) {
      case Kind::kVariable: inst->lanes = diverges_(inst) ? lanes_ : 0; break;
      case Kind::kScratch: inst->index *= lanes_; break;
      case Kind::kSet:
        if (diverges_.IsMasked(inst)) inst->mask = b_.And(mask, inst->mask);
        break;
      case Kind::kLoad:
      case Kind::kStore:
      case Kind::kAccumulate: return ConvertAccess(inst, b_.And(mask, inst->mask));
      case Kind::kCheck:
        checks_left_.erase(inst);
        return b_.ExitIf(b_.Any(b_.And(b_.And(mask, inst->mask), b_.Not(inst->operands[0]))), bail_);
      case Kind::kExit:
        if (!diverges_(inst->target)) break;
        return Leave(exited_[inst->target], mask);
      case Kind::kIf: return ConvertBranch(inst, mask);
      case Kind::kBlock:
        if (diverges_(inst)) exited_[inst] = b_.Variable(b_.Bool(false), lanes_);
        return ConvertInside(b_.Append(inst), inst->body, mask);
      case Kind::kWhile:
      case Kind::kFor: return ConvertLoop(inst, mask);
      default: break;
    }
    b_.Append(inst);
  }

  void Leave(Inst* exited, Inst* mask) {
    b_.Set(exited, mask ? b_.Compute(kOr, {b_.Get(exited), mask}) : b_.Bool(true));
  }

  void ConvertAccess(Inst* access, Inst* mask) {
    bool is_private = loop_->Contains(access->target);
    if (is_private) {
      // The lanes' scratch arrays are interleaved, so that one index for all of them reads a whole vector.
      Dim first = b_.routine.Name(b_.Add({.kind = Kind::kFirstLane}));
      access->index = access->index * lanes_ + (loop_->symbol->self - first);
      access->shape.clear();
      access->position.clear();
    }
    access->mask = mask;
    // If the array itself may be absent, one lane must still need the access.
    if (mask && harmless_.contains(access)) {
      access->mask = access->target->may_be_absent ? b_.Any(mask) : nullptr;
    } else if (mask && access->is(Kind::kLoad) && !diverges_(access)) {
      access->mask = b_.Any(mask);
    }
    if (access->is(Kind::kStore) && access->mask != mask) {
      Inst* old = b_.Load(access->target, access->dtype, access->index, access->mask);
      access->operands[0] = b_.Select(mask, access->operands[0], old);
    } else if (mask && access->is(Kind::kStore) && !target_.has_masks) {
      // A masked store is slow even if it stores nothing.
      b_.If(b_.Any(mask), [&] { b_.Append(access); });
      return;
    }
    b_.Append(access);
  }

  void ConvertBranch(Inst* branch, Inst* mask) {
    if (!diverges_(branch)) {
      ConvertInside(b_.Append(branch), branch->body, mask);
      return ConvertInside(branch, branch->otherwise, mask);
    }
    ConvertIfNeeded(branch->body, b_.And(mask, branch->operands[0]));
    if (!branch->otherwise.empty())
      ConvertIfNeeded(branch->otherwise, b_.And(mask, b_.Not(branch->operands[0])));
  }

  void ConvertLoop(Inst* loop, Inst* mask) {
    if (!diverges_(loop) && exits_[loop].empty()) return ConvertInside(b_.Append(loop), loop->body, mask);
    Body old = std::exchange(loop->body, {});
    // A lane that never ends must not hide the error that an earlier lane is about to raise.
    bool has_later_check =
        llvm::any_of(checks_left_, [&](const Inst* check) { return !IsWithin(old, check); });
    Inst* patience = has_later_check ? b_.Variable(b_.Index(kMaxTripsInLanes)) : nullptr;
    b_.Block([&](Inst* done) {
      auto trip = [&](Inst* going) {
        going = b_.And(WithoutExited(loop, mask), going);
        b_.ExitIf(b_.Not(b_.Any(going)), done);
        if (patience) {
          Dim left = b_.routine.DimOf(b_.Get(patience));
          b_.ExitIf(b_.AtMost(left, 0), bail_);
          b_.Set(patience, b_.Index(left - 1));
        }
        Convert(old, going);
      };
      if (!diverges_(loop)) return b_.Inside(b_.Append(loop), loop->body, [&] { trip(nullptr); });
      // Each lane has a range of its own. The `for` becomes the value of its counter.
      Inst *begin = b_.Index(loop->begin), *count = b_.Distance(begin, b_.Index(loop->index)),
           *taken = b_.Variable(b_.Index(0));
      b_.While([&] {
        Inst* steps = b_.Get(taken);
        b_.Set(taken, b_.Compute(kAdd, {steps, b_.Index(1)}));
        Inst* going = b_.Compute(kLess, {steps, count});
        Become(loop, b_.Compute(kAdd, {begin, steps}));
        b_.Append(loop);
        trip(going);
      });
    });
  }

  static bool IsWithin(const Body& body, const Inst* inst) {
    return llvm::any_of(body, [&](const Inst* each) { return each == inst || each->Contains(inst); });
  }

  static constexpr int64_t kMaxTripsInLanes = 1 << 20;

  Builder b_;
  Target target_;
  Inst* loop_;
  unsigned lanes_;
  Inst* bail_;
  Divergence diverges_;
  llvm::DenseMap<const Inst*, llvm::SmallSetVector<Inst*, 2>> exits_;
  llvm::SmallDenseMap<const Inst*, Inst*> exited_;  // For each block, the lanes that wait at its end.
  llvm::SmallDenseSet<const Inst*> checks_left_, harmless_;
};

}  // namespace

Divergence::Divergence(const Routine& routine, Inst* loop) : routine_(&routine), loop_(loop) {
  Mark(loop);
  while (std::exchange(has_grown_, false)) Visit(loop->body, nullptr);
}

void Divergence::Visit(const Body& body, const Inst* meeting) {
  for (const Inst* inst : body) {
    bool varies = false;
    routine_->ForEachUse(*inst, [&](const Inst* used) { varies |= (*this)(used); });
    if (inst->accesses_memory()) varies |= loop_->Contains(inst->target);
    if (inst->accesses_memory() && (meeting || inst->mask)) masked_.insert(inst);
    if (inst->is(Kind::kGet)) varies = (*this)(inst->target);
    if (inst->is(Kind::kSet)) {
      if (meeting && !meeting->Contains(inst->target)) masked_.insert(inst);
      if (varies || IsMasked(inst) || !loop_->Contains(inst->target)) Mark(inst->target);
    }
    if (inst->is(Kind::kExit) && meeting && inst->target->Contains(meeting)) Mark(inst->target);
    if (varies) Mark(inst);
    if (inst->kind < Kind::kIf) continue;
    const Inst* inside = varies ? inst : inst->is_loop() ? AfterExits(inst, meeting) : meeting;
    Visit(inst->body, inside);
    Visit(inst->otherwise, inside);
    meeting = AfterExits(inst, meeting);
  }
}

const Inst* Divergence::AfterExits(const Inst* inst, const Inst* meeting) const {
  for (const Inst* label : DivergentExits(inst, *this))
    if (!meeting || meeting->Contains(label)) meeting = label;
  return meeting;
}

std::optional<Dim> Divergence::Stride(const Inst* access) const {
  bool is_picked = false;
  ForEachSymbol(access->index, [&](const Atom& symbol) {
    const Inst* definition = routine_->DefinitionOf(symbol);
    is_picked |= definition != loop_ && (*this)(definition);
  });
  if (is_picked) return std::nullopt;
  return loop_->Contains(access->target) ? 1 : Coefficient(access->index, loop_->symbol);
}

bool MayIgnoreMask(Routine& routine, const Inst* loop, const Inst* access, const Divergence& diverges) {
  if (loop->Contains(access->target) || access->is(Kind::kAccumulate)) return false;
  if (access->is(Kind::kStore) && diverges.Stride(access) != Dim(1)) return false;
  // In a loop whose range differs among lanes, an idle lane's counter goes on past its end.
  for (const Inst* outer = access->parent; outer != loop; outer = outer->parent)
    if (outer->is(Kind::kFor) && diverges(outer)) return false;
  // An earlier access that all lanes make has shown that the elements exist.
  const Inst* first = Find(loop, [&](const Inst* other) {
    return other == access || (other->target == access->target && other->index == access->index &&
                               other->dtype == access->dtype && !diverges.IsMasked(other) &&
                               other->parent->Contains(access) && !other->parent->is(Kind::kIf));
  });
  return (first != access || IsAlwaysInBounds(routine, access)) &&
         (access->is(Kind::kLoad) || OwnsElement(routine, loop, access));
}

void ConvertToMasks(Routine& routine, Target target, Inst* loop, unsigned lanes, Inst* bail) {
  MaskConverter(routine, target, loop, lanes, bail).Run();
}

}  // namespace sorus::native
