#include "backend/native/schedule/sweeps.h"

#include "backend/native/plan/plan.h"
#include "backend/native/schedule/dependence.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// The memories that take turns in a rotation count as one.
const Inst* Identify(const Inst* memory) {
  if (!memory->is(Kind::kRotation)) return memory;
  return *llvm::min_element(llvm::drop_begin(memory->operands),
                            [](const Inst* a, const Inst* b) { return a->cell < b->cell; });
}

void WalkAll(const Body& code, function_ref<void(Inst*)> visit) {
  for (Inst* inst : code) {
    visit(inst);
    Walk(inst, visit);
  }
}

class Matcher {
 public:
  Matcher(const PassContext& cx, Inst* loop, TimeLoop& time)
      : cx_(cx), routine_(cx.routine), loop_(loop), time_(time) {}

  Obstacle Run() {
    if (!FindArrays()) return {"the rows of an array differ from statement to statement"};
    if (!CutIntoSweeps()) return {"a number passes between its steps or its statements"};
    for (Sweep& sweep : time_.sweeps) {
      if ((sweep.code[0]->is(Kind::kFor) && FitLoop(sweep)) || FitRow(sweep)) continue;
      const Inst* store = Find(sweep.code.back(), [](const Inst* inst) { return inst->writes_memory(); });
      return {"a statement's rows depend on each other, or on far ones", store ? store : sweep.code.back()};
    }
    if (llvm::all_of(time_.sweeps, [](const Sweep& sweep) { return sweep.trips_per_row == 0; }))
      return {"no statement goes through the rows"};
    FindLags();
    return {};
  }

 private:
  /// Whether an access is to a memory that the sweeps share and change.
  bool IsShared(const Inst* inst) const {
    return inst->accesses_memory() && written_.contains(Identify(inst->target));
  }

  /// Whether a store is the only access to its array, and fills another row on each step, as `trace[t] =
  /// u[k]`.
  bool IsRecord(const Inst* store) const {
    auto is_another = [&](const Inst* inst) { return inst != store && inst->target == store->target; };
    return store->target->is_global() && !store->position.empty() &&
           !routine_.VariesIn(store->position[0] - loop_->symbol->self, loop_) && !Find(loop_, is_another);
  }

  /// Every access that knows its array's shape must agree on the length of a row.
  bool FindArrays() {
    auto outlasts_sweeps = [&](const Inst* memory) {
      return !loop_->Contains(memory) || memory->parent == loop_;
    };
    Walk(loop_, [&](const Inst* inst) {
      if (inst->writes_memory() && outlasts_sweeps(inst->target) && !IsRecord(inst))
        written_.insert(Identify(inst->target));
    });
    llvm::SmallDenseSet<const Inst*, 8> counted;
    bool disagrees = Find(loop_, [&](const Inst* inst) {
      if (!inst->accesses_memory() || inst->shape.empty() || !outlasts_sweeps(inst->target)) return false;
      Dim pitch = Product(ArrayRef(inst->shape).drop_front());
      if (routine_.VariesIn(pitch, loop_) || routine_.VariesIn(inst->shape[0], loop_)) return IsShared(inst);
      if (counted.insert(inst->target).second)
        time_.row_bytes += pitch * static_cast<int64_t>(ByteSize(inst->dtype));
      if (!IsShared(inst)) return false;
      time_.rows = Max(time_.rows, inst->shape[0]);
      auto row = rows_.try_emplace(Identify(inst->target), pitch, inst->dtype).first->second;
      return row != std::pair(pitch, inst->dtype);
    });
    return !disagrees && !time_.rows.is_unknown() && !time_.row_bytes.is_unknown() &&
           llvm::all_of(written_, [&](const Inst* memory) { return rows_.contains(memory); });
  }

  /// A sweep is one loop or branch, or the code from a load of a changing array up to a store.
  bool CutIntoSweeps() {
    bool is_open = false;
    for (Inst* inst : loop_->body) {
      if (inst->is(Kind::kScratch) && (is_open || routine_.VariesIn(inst->index, loop_))) return false;
      bool ends = inst->kind >= Kind::kIf || inst->writes_memory();
      if (!is_open && !ends && !IsShared(inst)) continue;
      if (!is_open) time_.sweeps.emplace_back();
      time_.sweeps.back().code.push_back(inst);
      is_open = !ends;
    }
    Users users(routine_, loop_);
    auto is_closed = [&](const Sweep& sweep) {
      auto is_inside = [&](const Inst* user) {
        return llvm::any_of(sweep.code, [&](const Inst* own) { return own == user || own->Contains(user); });
      };
      bool holds = true;
      WalkAll(sweep.code, [&](const Inst* inst) {
        holds &=
            llvm::all_of(users.of(inst), is_inside) && (!inst->is(Kind::kSet) || is_inside(inst->target));
      });
      return holds;
    };
    auto is_set = [](const Inst* inst) { return inst->is(Kind::kSet); };
    return !is_open && llvm::none_of(loop_->body, is_set) && llvm::all_of(time_.sweeps, is_closed);
  }

  /// Fills in a sweep's row and touches. `row_of` gives an access's row, less what the sweep's counter adds.
  bool FitAccesses(Sweep& sweep, function_ref<Dim(const Inst&)> row_of) const {
    SmallVector<const Inst*> accesses;
    // Only the rows of the arrays are run, so a trip may store to a record only if it is sure to lie in one.
    bool may_lie_outside = false;
    WalkAll(sweep.code, [&](const Inst* inst) {
      auto dominates = [&](const Inst* access) {
        return !access->mask && !access->parent->is(Kind::kIf) && access->parent->Contains(inst);
      };
      if (IsShared(inst)) {
        accesses.push_back(inst);
      } else if (inst->writes_memory() && inst->target->is_global()) {
        may_lie_outside |= llvm::none_of(accesses, dominates);
      }
    });
    if (accesses.empty()) return sweep.trips_per_row == 0;
    if (may_lie_outside) return false;
    const auto* store = llvm::find_if(accesses, [](const Inst* access) { return access->writes_memory(); });
    sweep.row = row_of(store == accesses.end() ? *accesses[0] : **store);
    sweep.touches.clear();
    return !routine_.VariesIn(sweep.row, loop_) && llvm::all_of(accesses, [&](const Inst* access) {
      std::optional<int64_t> distance = (row_of(*access) - sweep.row).constant();
      if (!distance || *distance < -kMaxReach || *distance > kMaxReach) return false;
      sweep.touches.push_back({Identify(access->target), *distance, access->writes_memory()});
      return true;
    });
  }

  Dim PitchOf(const Inst& access) const {
    auto [pitch, dtype] = rows_.lookup(Identify(access.target));
    return dtype == access.dtype ? pitch : Dim::Unknown();
  }

  Dim RowOf(const Inst& access) const {
    return !access.position.empty() ? access.position[0]
           : PitchOf(access) == 1   ? access.index
                                    : Dim::Unknown();
  }

  /// An offset as a whole number of rows, or unknown.
  Dim InRows(Dim offset, Dim pitch) const {
    if (offset.is_unknown() || pitch.is_unknown()) return Dim::Unknown();
    if (Dim rows = FloorDiv(offset, pitch); pitch.constant() && rows * pitch == offset) return rows;
    // Nothing divides by a size that may be 0, so this tries the rows near each end.
    for (Dim end : {Dim(0), time_.rows})
      for (int64_t row = -2 * kMaxReach; row <= 2 * kMaxReach; ++row)
        if ((end + row) * pitch == offset) return end + row;
    return Dim::Unknown();
  }

  bool FitRow(Sweep& sweep) const {
    sweep.trips_per_row = 0;
    return FitAccesses(sweep, [&](const Inst& access) { return RowOf(access); });
  }

  bool FitLoop(Sweep& sweep) const {
    Inst* loop = sweep.code[0];
    Dim counter = loop->symbol->self;
    sweep.trips_per_row = 1;
    bool fits = FitAccesses(sweep, [&](const Inst& access) { return RowOf(access) - counter; });
    // The loops over whole rows of contiguous arrays have been collapsed into one.
    if (const Inst* first = fits ? nullptr : Find(loop, [&](const Inst* inst) { return IsShared(inst); })) {
      Dim pitch = sweep.trips_per_row = PitchOf(*first);
      fits = pitch != 0 && FitAccesses(sweep, [&](const Inst& access) {
               return PitchOf(access) == pitch ? InRows(access.index - counter, pitch) : Dim::Unknown();
             });
    }
    // A larger offset from the counter might wrap.
    if (!fits || sweep.row.range().low < -kMaxElements || sweep.row.range().high > kMaxElements) return false;
    Guard guard(routine_, loop);
    Dependences dependences(routine_, loop, 0, cx_.strict_fp, guard);
    return !dependences.obstacle && dependences.histograms.empty() && dependences.distances.empty() &&
           guard.empty();
  }

  /// How many rows one sweep must lag behind another that comes before it. Nothing if they never meet.
  static std::optional<int64_t> Distance(const Sweep& first, const Sweep& second) {
    std::optional<int64_t> most;
    for (const Sweep::Touch& a : first.touches)
      for (const Sweep::Touch& b : second.touches)
        if (a.memory == b.memory && (a.writes || b.writes))
          most = std::max(most.value_or(0), std::abs(a.row - b.row));
    return most;
  }

  void FindLags() {
    for (auto [i, sweep] : llvm::enumerate(time_.sweeps))
      for (const Sweep& earlier : ArrayRef(time_.sweeps).take_front(i))
        if (std::optional<int64_t> distance = Distance(earlier, sweep))
          sweep.lag = std::max(sweep.lag, earlier.lag + *distance);
    for (const Sweep& sweep : time_.sweeps)
      for (const Sweep& earlier : time_.sweeps)
        if (std::optional<int64_t> distance = Distance(earlier, sweep))
          time_.period = std::max(time_.period, earlier.lag + *distance - sweep.lag);
  }

  const PassContext& cx_;
  Routine& routine_;
  Inst* loop_;
  TimeLoop& time_;
  llvm::SmallSetVector<const Inst*, 8> written_;
  llvm::SmallDenseMap<const Inst*, std::pair<Dim, DType>, 8> rows_;  // The elements of a row of each.
};

}  // namespace

TimeLoop::TimeLoop(const PassContext& cx, Inst* loop) {
  const Inst* uneven =
      Find(loop, [](const Inst* inst) { return inst->is(Kind::kWhile) || inst->is_product; });
  if (!loop->is(Kind::kFor) || FindExitFrom(loop)) {
    obstacle = {"its number of steps is not known when it starts"};
  } else if (const Inst* check = Find(loop, Kind::kCheck)) {
    obstacle = {"a step may fail", check};
  } else if (uneven) {
    obstacle = {"a step holds a `while` or a product of matrices", uneven};
  } else {
    obstacle = Matcher(cx, loop, *this).Run();
  }
}

int64_t TimeLoop::greatest_lag() const {
  return llvm::max_element(sweeps, [](const Sweep& a, const Sweep& b) { return a.lag < b.lag; })->lag;
}

}  // namespace sorus::native
