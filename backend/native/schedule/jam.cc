// Unroll and jam, with a skew. In
//
//     for i { for j { u[i, j] = f(u[i - 1, j], u[i, j - 1]) } }
//
// each trip waits for the one before, and the processor is mostly idle. So a few rows run in one loop, each a
// few columns behind the row above, and their chains overlap.
#include "backend/native/schedule/cost.h"
#include "backend/native/schedule/dependence.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

constexpr int64_t kRows = 4;
/// A row stays this much further behind than it must, so that it does not wait for the stores above it.
constexpr int64_t kSlack = 2;
constexpr int64_t kMaxLag = 8, kMaxSize = int64_t{1} << 60;

class Jammer {
 public:
  Jammer(const PassContext& cx, Inst* inner)
      : cx_(cx), routine_(cx.routine), outer_(inner->parent), inner_(inner) {}

  void Run() {
    if (!IsPlainNest() || !Gains() || !FindLag()) return;
    Replace(routine_, outer_, [&](Builder& b) {
      Dim first = outer_->begin;
      Dim groups =
          FloorDiv(b.Opaque(b.Distance(b.Index(first), b.Index(outer_->index)), {0, Interval().high}), kRows);
      b.For(0, groups, [&](Dim group) { RunGroup(b, first + group * kRows); });
      outer_->begin = first + groups * kRows;
      b.Append(outer_);
    });
  }

 private:
  bool IsPlainNest() const {
    auto is_obstacle = [&](const Inst* inst) {
      return inst->is(Kind::kCheck) || inst->is(Kind::kScratch) || inst->is(Kind::kRotation) ||
             (inst->is_loop() && inst != inner_) || (inst->is(Kind::kSet) && !outer_->Contains(inst->target));
    };
    if (!outer_->is(Kind::kFor) || Find(outer_, is_obstacle) || FindExitFrom(outer_)) return false;
    for (const Inst* around = inner_; around; around = around->parent)
      if (around->is_cold || (around->is(Kind::kFor) && around->lanes)) return false;
    // The bounds get a little added to them, which must not wrap.
    auto is_small = [](Dim dim) { return RangeOf(dim).low >= -kMaxSize && RangeOf(dim).high <= kMaxSize; };
    auto walks_array = [&](const Inst* loop) {
      return Find(inner_, [&](const Inst* inst) {
        auto offset = inst->accesses_memory() && inst->parent == inner_ && !inst->mask ? OffsetOn(*inst, loop)
                                                                                       : std::nullopt;
        return offset && is_small(offset->second);
      });
    };
    return llvm::all_of(std::array{outer_, inner_}, [&](const Inst* loop) {
      return !routine_.VariesIn(loop->begin, outer_) && !routine_.VariesIn(loop->index, outer_) &&
             is_small(loop->begin) && (is_small(loop->index) || walks_array(loop));
    });
  }

  bool Gains() const {
    constexpr int kMaxInstructions = 60;
    int size = 0;
    Walk(inner_, [&](const Inst* /*inst*/) { ++size; });
    return size <= kMaxInstructions && (Grain() == 1 || EstimateTrips(routine_, inner_) >= 8 * kMaxLag) &&
           EstimateTrips(routine_, outer_) >= kRows &&
           CostModel(routine_, cx_.target).IsBoundByLatency(inner_);
  }

  /// The axis on which an access's index is a loop's counter plus something that the nest does not change,
  /// and that something.
  std::optional<std::pair<size_t, Dim>> OffsetOn(const Inst& access, const Inst* loop) const {
    for (auto [axis, index] : llvm::enumerate(access.position))
      if (Dim rest = index - loop->symbol->self; !routine_.VariesIn(rest, outer_))
        return std::pair(axis, rest);
    return std::nullopt;
  }

  /// How many trips of a loop after `a` the access `b` touches the same element, if that is always the same.
  std::optional<int64_t> Distance(const Inst& a, const Inst& b, const Inst* loop) const {
    auto first = OffsetOn(a, loop), second = OffsetOn(b, loop);
    if (!first || !second || first->first != second->first || a.shape != b.shape || a.dtype != b.dtype)
      return std::nullopt;
    return (first->second - second->second).constant();
  }

  /// 0 for the code before the inner loop, 1 for that in it, and 2 for that after it.
  int PhaseOf(const Inst* access) const {
    while (access->parent != outer_) access = access->parent;
    return access == inner_ ? 1 : llvm::find(outer_->body, access) < llvm::find(outer_->body, inner_) ? 0 : 2;
  }

  /// Makes sure that `a` still comes before `b` wherever it does so in an earlier row.
  bool KeepOrder(const Inst* a, const Inst* b) {
    std::optional<int64_t> rows = Distance(*a, *b, outer_), columns = Distance(*a, *b, inner_);
    int first = PhaseOf(a), second = PhaseOf(b);
    if ((rows && (*rows <= 0 || *rows >= kRows)) || first < second || (first == second && first != 1))
      return true;
    if (first != 1 || second != 1 || !rows || !columns || *columns < -kMaxLag)
      return NeverMeet(routine_, outer_, a, b);
    if (*columns < kSlack) lag_ = std::max(lag_, kSlack - *columns);
    return true;
  }

  bool FindLag() {
    SmallVector<const Inst*> accesses;
    Walk(outer_, [&](const Inst* inst) {
      if (inst->accesses_memory()) accesses.push_back(inst);
    });
    return llvm::all_of(accesses, [&](const Inst* a) {
      return llvm::all_of(accesses, [&](const Inst* b) {
        return a->target != b->target || (!a->writes_memory() && !b->writes_memory()) || KeepOrder(a, b);
      });
    });
  }

  void RunGroup(Builder& b, Dim first_row) const {
    auto middle = llvm::find(outer_->body, inner_);
    Body before(outer_->body.begin(), middle), after(middle + 1, outer_->body.end());
    std::vector<Cloner> rows(kRows, Cloner(b));
    for (auto [k, copy] : llvm::enumerate(rows)) {
      copy.Map(outer_->symbol, first_row + static_cast<int64_t>(k));
      // An interrupt must find whole rows done.
      auto is_later_poll = [k = k](const Inst* inst) { return k > 0 && inst->is(Kind::kPoll); };
      copy.intercept = is_later_poll;
      copy.Clone(before);
      copy.intercept = {};
    }
    b.For(inner_->begin, inner_->index + lag_ * (kRows - 1), [&](Dim front) {
      for (auto [k, copy] : llvm::enumerate(rows)) {
        Dim column = front - lag_ * static_cast<int64_t>(k);
        copy.Map(inner_->symbol, column);
        b.If(b.And(b.AtMost(inner_->begin, column), b.Less(column, inner_->index)),
             [&, &copy = copy] { copy.Clone(inner_->body); });
      }
    });
    for (Cloner& copy : rows) copy.Clone(after);
  }

  const PassContext& cx_;
  Routine& routine_;
  Inst *outer_, *inner_;
  int64_t lag_ = 0;  // In columns, of each row behind the one above.
};

}  // namespace

void Jam(const PassContext& cx) {
  SmallVector<Inst*> loops;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (inst->is(Kind::kFor) && !HasLoop(inst) && !Find(inst, Kind::kPoll)) loops.push_back(inst);
  });
  for (Inst* loop : loops) Jammer(cx, loop).Run();
}

}  // namespace sorus::native
