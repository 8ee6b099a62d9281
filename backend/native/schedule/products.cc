// Finds a product of matrices in three nested loops, in any order:
//
//     for i { for j { for k { total += a[i, k] * b[k, j] } c[i, j] = f(total) } }
//
// The product is computed first, into scratch memory, by a nest that the emitter hands to the matmul kernel.
// What is left of the loops adds one element of that where it added all the terms.
#include "backend/native/plan/plan.h"
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

class ProductFinder {
 public:
  ProductFinder(const PassContext& cx, Inst* nest) : cx_(cx), routine_(cx.routine), nest_(nest) {}

  void Run() {
    if (Find(nest_, Kind::kCheck) || FindExitFrom(nest_) || Find(nest_, Kind::kIf)) return;
    if (!Find(nest_, [&](const Inst* inst) { return inst->computes(kMultiply) && Match(inst); })) return;
    // The scratch must be no larger than an array that the program has anyway.
    auto fills_matrix = [&](const Inst* store) {
      return store->is(Kind::kStore) && StrideOf(store, i_).value_or(0) != 0 &&
             StrideOf(store, j_).value_or(0) != 0 && StrideOf(store, i_) != StrideOf(store, j_);
    };
    if (Find(nest_, fills_matrix)) Rewrite();
  }

 private:
  /// The multiple of a loop's counter in an offset, if nothing else in the nest changes that.
  std::optional<Dim> StrideOf(const Inst* access, const Inst* loop) const {
    std::optional<Dim> stride = Coefficient(access->index, loop->symbol);
    return stride && !routine_.VariesIn(*stride, nest_) ? stride : std::nullopt;
  }

  bool IsMatrix(const Inst* load, const Inst* rows, const Inst* columns) const {
    std::optional<Dim> down = StrideOf(load, rows), across = StrideOf(load, columns);
    auto writes_it = [&](const Inst* inst) { return inst->writes_memory() && inst->target == load->target; };
    return down && across && *down != 0 && *across != 0 && !load->target->may_be_absent &&
           !Find(nest_, writes_it) &&
           !routine_.VariesIn(load->index - *down * rows->symbol->self - *across * columns->symbol->self,
                              nest_);
  }

  bool Match(const Inst* product) {
    // A smaller product does not repay the packing of its operands.
    constexpr double kLeastTerms = 1 << 16, kLeastSide = 8;
    a_ = product->operands[0], b_ = product->operands[1];
    if (!a_->is(Kind::kLoad) || !b_->is(Kind::kLoad) || !IsInexact(product->dtype) ||
        !MayReorderSum(product->dtype, cx_.strict_fp))
      return false;
    SmallVector<Inst*, 3> loops;
    double terms = 1;
    for (Inst* loop = LoopAround(product); loop; loop = LoopAround(loop)) {
      if (!loop->is(Kind::kFor) || routine_.VariesIn(loop->begin, nest_) ||
          routine_.VariesIn(loop->index, nest_) || !IsBounded(RangeOf(loop->begin)) ||
          EstimateTrips(routine_, loop) < kLeastSide)
        return false;
      loops.push_back(loop);
      terms *= EstimateTrips(routine_, loop);
    }
    if (loops.size() != 3 || terms < kLeastTerms) return false;
    llvm::sort(loops);
    do {
      i_ = loops[0], j_ = loops[1], k_ = loops[2];
      if (IsMatrix(a_, i_, k_) && IsMatrix(b_, k_, j_)) return IsOnlySummed(product);
    } while (std::ranges::next_permutation(loops).found);
    return false;
  }

  /// Whether all that the loop over k does is to add the product to a variable or to an element.
  bool IsOnlySummed(const Inst* product) {
    Users users(routine_, nest_);
    Inst* sum = users.of(product).size() == 1 ? users.of(product)[0] : nullptr;
    if (!sum || users.of(sum).size() != 1 ||
        !(sum->computes(kAdd) || (sum->computes(kSubtract) && sum->operands[1] == product)))
      return false;
    Inst *write = users.of(sum)[0], *read = sum->operands[sum->operands[0] == product ? 1 : 0];
    product_ = sum->operands[sum->operands[0] == product ? 0 : 1];
    auto has_effect = [&](const Inst* inst) {
      return inst != write && (inst->is(Kind::kSet) || inst->writes_memory() ||
                               (inst->target == write->target && inst != read));
    };
    if (write->mask || read->target != write->target || read->parent != write->parent ||
        users.of(read).size() != 1 || k_->Contains(write->target) || Find(k_, has_effect))
      return false;
    if (write->is(Kind::kSet)) return read->is(Kind::kGet);
    std::optional<Dim> down = StrideOf(write, i_), across = StrideOf(write, j_);
    return write->is(Kind::kStore) && read->index == write->index && down && across &&
           !routine_.VariesIn(write->index - *down * i_->symbol->self - *across * j_->symbol->self, nest_);
  }

  void Rewrite() {
    auto trips = [&](const Inst* loop) { return Max(loop->index - loop->begin, 0); };
    Dim columns = trips(j_);
    Inst* table = nullptr;
    InsertBefore(routine_, nest_, [&](Builder& b) {
      // With no terms, the loops would touch nothing, whatever their other bounds are.
      Dim rows =
          routine_.Name(b.Select(b.Less(0, trips(k_)), b.Index(trips(i_)), b.Index(0)), {0, kMaxElements});
      table = b.Scratch(a_->dtype, rows * columns, nest_->origin);
      Inst* nest = b.For(0, rows, [&](Dim i) {
        b.For(0, columns, [&](Dim j) {
          Inst* total = b.Variable(b.Constant(Number({a_->dtype})));
          b.For(0, trips(k_), [&](Dim k) {
            Cloner copy(b);
            for (auto [loop, counter] : {std::pair(i_, i), std::pair(j_, j), std::pair(k_, k)})
              copy.Map(loop->symbol, loop->begin + counter);
            auto load = [&](const Inst* old) { return b.Load(old->target, old->dtype, copy[old->index]); };
            Inst* first = load(a_);
            b.Set(total, b.Compute(kAdd, {b.Get(total), b.Compute(kMultiply, {first, load(b_)})}));
          });
          b.Store(table, i * columns + j, b.Get(total));
        });
      });
      nest->is_cold = nest->is_product = true;
      nest->origin = nest_->origin;
    });
    InsertBefore(routine_, product_, [&](Builder& b) {
      Become(product_, b.Load(table, a_->dtype,
                              (i_->symbol->self - i_->begin) * columns + j_->symbol->self - j_->begin));
    });
    for (const Inst* loop : {i_, j_, k_}) {
      cx_.Note(loop, Remark::Feature::kVectors);
      cx_.Note(loop, Remark::Feature::kThreads);
    }
    // The loop over k makes one trip, if it made any.
    Replace(routine_, k_, [&](Builder& b) {
      b.If(b.Less(k_->begin, k_->index), [&] {
        Cloner copy(b);
        copy.Map(k_->symbol, k_->begin);
        copy.Clone(k_->body);
      });
    });
  }

  const PassContext& cx_;
  Routine& routine_;
  Inst* nest_;
  Inst *i_ = nullptr, *j_ = nullptr, *k_ = nullptr, *a_ = nullptr, *b_ = nullptr, *product_ = nullptr;
};

}  // namespace

void FindProducts(const PassContext& cx) {
  for (Inst* nest : OutermostLoops(cx.routine))
    if (!nest->is_cold) ProductFinder(cx, nest).Run();
}

}  // namespace sorus::native
