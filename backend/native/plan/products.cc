#include "backend/native/plan/products.h"

#include "backend/kernels/kernels.h"
#include "ops/ops.h"

namespace sorus::native {
namespace {

using Kind = Step::Kind;

/// A smaller result is still in the first cache when the kernel returns.
constexpr int64_t kLeastBytesForEpilogue = 32 << 10;
constexpr size_t kMaxDistance = 12;

int64_t MostBytes(const Window& window) {
  return (Product(window.shape) * ByteSize(window.dtype)).range().high;
}

bool IsProduct(const Step& step) {
  return step.kind == Kind::kKernel && cast<Apply>(step.node)->is(kMatmul) && step.windows.size() == 3 &&
         !step.nest && !IsHalf(step.windows[0].dtype);
}

bool HasPanels(const Step& product) { return StringRef(product.kernel) == "sorus_matmul_panels"; }

/// The large matrix of a product with a vector, or null.
const Window* MatrixOf(const Step& step) {
  auto is_matrix = [](const Window& window) { return window.shape.size() == 2; };
  if (!IsProduct(step) || HasPanels(step) || !llvm::all_of(step.windows, is_matrix)) return nullptr;
  ArrayRef<Dim> shape = step.windows[0].shape;
  const Window* matrix = shape[1] == 1 ? &step.windows[1] : shape[0] == 1 ? &step.windows[2] : nullptr;
  return matrix && MostBytes(*matrix) >= kLeastBytesOfPair ? matrix : nullptr;
}

const Window& VectorOf(const Step& product) {
  return product.windows[product.windows[0].shape[1] == 1 ? 2 : 1];
}

/// Whether a step is a nest that computes each element from the same one of `result`, in the same order.
bool IsElementwise(const Step& step, const Window& result) {
  if (step.kind != Kind::kNest || !llvm::is_contained(step.reads, result.cell)) return false;
  const Nest& nest = *step.nest;
  return !nest.shared().empty() && Trips(nest.shared()) == Product(result.shape) &&
         llvm::all_of(nest.stages(), [&](const Stage& stage) {
           return nest.own_loops(stage).empty() && !stage.reduction() && !OperatorOf(stage.op)->scatter &&
                  llvm::all_of(stage.loads(), [&](const Expr& load) {
                    return load.cell != result.cell ||
                           (load.index == stage.offset && load.dtype == result.dtype);
                  });
         });
}

class Merger {
 public:
  explicit Merger(Plan& plan) : plan_(plan), steps_(plan.steps), users_(plan.cell_types.size()) {
    for (const Step& step : steps_)
      for (Cell cell : llvm::concat<const Cell>(step.reads, step.takes)) ++users_[cell];
  }

  void Run() {
    for (size_t i = 0; i < steps_.size(); ++i)
      if (IsProduct(steps_[i]) && !PairDownward(i) && !PairUpward(i)) AddEpilogue(i);
    std::erase_if(steps_, [](const Step& step) { return !step.node; });
  }

 private:
  /// The first step after one that a kernel cannot be moved past.
  size_t NextWork(size_t index) const {
    auto is_light = [&](const Step& step) {
      auto is_counted = [&](Cell cell) { return plan_.is_counted(cell); };
      const Primitive* primitive = step.kind == Kind::kApply ? cast<Apply>(step.node)->primitive() : nullptr;
      bool may_pass = !step.node || step.kind == Kind::kAllocate || step.kind == Kind::kCheckSize ||
                      (primitive && primitive != &kSwitch && primitive != &kPrint);
      return may_pass && llvm::none_of(llvm::concat<const Cell>(step.reads, step.takes), is_counted);
    };
    while (is_light(steps_[++index])) continue;
    return index;
  }

  static bool ShareMatrix(const Step& first, const Step& second) {
    return MatrixOf(first) && MatrixOf(second) && MatrixOf(first)->cell == MatrixOf(second)->cell &&
           first.windows[0].dtype == second.windows[0].dtype;
  }

  /// Leaves `from` empty, to be erased.
  static void Absorb(Step& into, Step& from) {
    for (Cell cell : from.reads)
      if (!llvm::is_contained(into.reads, cell)) into.reads.push_back(cell);
    llvm::append_range(into.windows, from.windows);
    if (from.nest) into.nest = std::move(from.nest);
    from = {Kind::kCheckSize, nullptr};
  }

  static void Pair(Step& first, Step& second) {
    Absorb(first, second);
    first.kernel = "sorus_matmul_pair";
  }

  /// For a second product that comes next, or after an elementwise function of the first.
  bool PairDownward(size_t index) {
    Step& first = steps_[index];
    size_t next = NextWork(index);
    Step* between = IsElementwise(steps_[next], first.windows[0]) ? &steps_[next] : nullptr;
    Step& second = steps_[between ? NextWork(next) : next];
    if (!ShareMatrix(first, second) || (between && between->nest->shared().size() > 1)) return false;
    // The kernel makes a few elements of the vector at a time, just before it needs them.
    const Window& vector = VectorOf(second);
    auto stores_it = [&](const Stage& stage) { return stage.target == vector.cell; };
    bool is_new =
        vector.cell == first.windows[0].cell || (between && llvm::any_of(between->nest->stages(), stores_it));
    bool is_whole = vector.offset == 0 && vector.strides[vector.shape[0] == 1 ? 1 : 0] == 1 &&
                    Product(vector.shape) == Product(first.windows[0].shape);
    if (is_new && !is_whole) return false;
    if (between) Absorb(first, *between);
    Pair(first, second);
    std::swap(first, second);
    return true;
  }

  /// For a later product that needs nothing from the steps in between.
  bool PairUpward(size_t index) {
    for (size_t i = index + 1; i < steps_.size() && i < index + kMaxDistance; ++i) {
      Step& step = steps_[i];
      // A check, or a size, may be what makes the product's operands fit.
      if (step.node && step.kind <= Kind::kCheckSize) return false;
      if (!ShareMatrix(steps_[index], step)) continue;
      auto passed = llvm::MutableArrayRef(steps_).slice(index - 1, i - index);
      auto makes_operand = [&](const Step& other) {
        return llvm::any_of(other.makes, [&](Cell cell) { return llvm::is_contained(step.reads, cell); });
      };
      auto is_nest_of_scalar = [](const Step& other) { return other.nest && other.node->type->is_scalar(); };
      if (llvm::any_of(passed, makes_operand) || llvm::any_of(passed, is_nest_of_scalar)) return false;
      Pair(steps_[index], step);
      // Its allocation lies just before it.
      std::rotate(steps_.begin() + index, steps_.begin() + i - 1, steps_.begin() + i);
      return true;
    }
    return false;
  }

  void AddEpilogue(size_t index) {
    Step &product = steps_[index], &next = steps_[NextWork(index)];
    Window& result = product.windows[0];
    if (!IsElementwise(next, result) || MostBytes(result) < kLeastBytesForEpilogue ||
        next.nest->shared().size() < 2 || next.nest->shared().back().extent != result.shape.back())
      return;
    // The last stage can overwrite a result that no one else reads.
    const Stage& last = next.nest->stages().back();
    if (users_[result.cell] == 2 && last.op->type->dtype() == result.dtype) {
      next.nest->Rename(result.cell, last.target);
      llvm::erase(next.reads, result.cell);
      steps_[index - 1] = {Kind::kCheckSize, nullptr};
      product.reads[0] = result.cell = last.target;
    }
    if (!HasPanels(product)) product.kernel = "sorus_matmul_epilogue";
    Absorb(product, next);
    std::swap(product, next);
  }

  Plan& plan_;
  std::vector<Step>& steps_;
  std::vector<unsigned> users_;
};

}  // namespace

void MergeProducts(Plan& plan) { Merger(plan).Run(); }

}  // namespace sorus::native
