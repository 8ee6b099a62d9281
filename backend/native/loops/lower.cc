#include "backend/native/loops/lower.h"

#include "backend/writes.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

class NestLowerer {
 public:
  NestLowerer(Builder& b, const Nest& nest, Environment& environment)
      : b_(b), nest_(nest), environment_(environment), stage_(nest.stages().begin()) {}

  Inst* Run() {
    Repeat(nest_.shared(), [&] { LowerStages(); });
    return scalar_;
  }

  Inst* RunAsTasks() {
    Type type = stage_->op->type;
    ArrayRef<Loop> parallel = nest_.parallel();
    const Expr* reduction = nest_.divisible_reduction();
    Inst* result = type->is_scalar() ? b_.Scratch(type->dtype(), 1, stage_->op) : nullptr;
    Inst* task = b_.Parallel(Trips(parallel), nest_.Work(), stage_->op, [&](Dim begin, Dim end) {
      Inst* self = b_.parent();
      if (reduction) {
        self->terms = reduction->loops.front().extent;
        // Terms are cut at multiples of kMaxLanes, so a shorter loop is never cut.
        if (RangeOf(self->terms).high > kMaxLanes) {
          Dim first = b_.Part(Inst::kFirstTerm);
          shared_terms_ = {&reduction->loops.front(), first, b_.Part(Inst::kEndOfTerms)};
        }
      }
      bool is_whole = nest_.Work().range().high < 2 * Grain() && RangeOf(self->index).high <= kMaxLanes &&
                      self->index.constant();
      RepeatAsOne(parallel, is_whole ? 0 : begin, is_whole ? self->index : end,
                  [&] { Repeat(nest_.shared().drop_front(parallel.size()), [&] { LowerStages(); }); });
      if (result) b_.Store(result, 0, scalar_);
    });
    if (reduction) {
      task->target = result ? result : environment_.Memory(stage_->target);
      task->op = reduction->op;
      task->constant = reduction->constant;
      task->shape = {Product(type->shape())};
    }
    return result ? b_.Load(result, result->dtype, 0) : nullptr;
  }

  void RunAsEpilogue() {
    ArrayRef<Loop> loops = nest_.shared(), rows = loops.size() > 1 ? loops.drop_back() : loops;
    // The kernel cuts both ranges anywhere, and not only at multiples of a vector.
    auto anywhere = [&](Dim end) { return b_.Opaque(b_.Index(end), RangeOf(end)); };
    b_.Parallel(Trips(rows), 0, stage_->op, [&](Dim begin, Dim end) {
      if (loops.size() > 1) {
        b_.parent()->terms = loops.back().extent;
        Dim first = anywhere(b_.Part(Inst::kFirstTerm));
        shared_terms_ = {&loops.back(), first, anywhere(b_.Part(Inst::kEndOfTerms))};
      }
      begin = anywhere(begin);
      RepeatAsOne(rows, begin, anywhere(end),
                  [&] { Repeat(loops.drop_front(rows.size()), [&] { LowerStages(); }); });
    });
  }

 private:
  void Repeat(ArrayRef<Loop> loops, function_ref<void()> body) {
    if (loops.empty()) return body();
    const Loop& loop = loops.front();
    bool is_shared = shared_terms_.loop == &loop;
    Dim end = is_shared ? shared_terms_.end : environment_.Translate(loop.extent);
    b_.For(is_shared ? shared_terms_.begin : 0, end, [&](Dim counter) {
        counters_[loop.variable] = counter;
        Repeat(loops.drop_front(), body);
      })->is_independent = !loop.ordered;
  }

  /// Runs the trips [begin, end) of some loops, counted as those of one.
  void RepeatAsOne(ArrayRef<Loop> loops, Dim begin, Dim end, function_ref<void()> body) {
    if (loops.empty()) return body();
    b_.For(begin, end, [&](Dim counter) {
        Inst* rest = b_.Cast(b_.Index(counter), DType::kU64);
        auto name = [&](Inst* value, const Loop& loop) {
          return b_.routine.Name(b_.Cast(value, DType::kI64),
                                 {0, std::max<int64_t>(RangeOf(loop.extent).high - 1, 1)});
        };
        for (const Loop& loop : llvm::reverse(loops.drop_front())) {
          Inst* extent = b_.Cast(b_.Index(loop.extent), DType::kU64);
          counters_[loop.variable] = name(b_.Compute(ScalarOp::kRemainder, {rest, extent}), loop);
          rest = b_.Compute(ScalarOp::kFloorDivide, {rest, extent});
        }
        counters_[loops.front().variable] = loops.size() > 1 ? name(rest, loops.front()) : counter;
        body();
      })->is_independent = true;
  }

  void LowerStages() {
    for (const Stage& stage : nest_.stages()) {
      stage_ = &stage;
      ArrayRef<Loop> loops = nest_.own_loops(stage);
      if (stage.storage == Stage::Storage::kRow)
        rows_[stage.target] =
            b_.Scratch(stage[stage.value].dtype, environment_.Translate(Trips(loops)), stage.op);
      values_.assign(stage.exprs.size(), nullptr);
      Repeat(loops, [&] {
        Inst* value = Lower(stage.value);
        if (loops.empty()) forwarded_[stage.target] = value;
        if (stage.op->type->is_scalar()) scalar_ = value;
        if (stage.op->type->is_scalar() || stage.storage == Stage::Storage::kRegister) return;
        Inst* mask = stage.mask ? Lower(*stage.mask) : nullptr;
        Add({.kind = Inst::Kind::kStore, .dtype = value->dtype, .operands = {value}, .mask = mask},
            stage.target, stage.offset, stage.op->type, stage.position);
      });
    }
  }

  Inst* Add(Inst access, Cell cell, Dim offset, Type tensor, ArrayRef<Dim> position) {
    access.target = rows_.lookup(cell);
    access.index = Translate(offset);
    access.origin = stage_->op;
    if (!access.target && tensor) {
      for (Dim size : tensor->shape()) access.shape.push_back(environment_.Translate(size));
      for (Dim index : position) access.position.push_back(Translate(index));
    }
    if (!access.target) access.target = environment_.Memory(cell);
    if (access.writes_memory() && IsWrite(stage_->op) && access.target->is_global())
      access.target->is_visible = true;
    return b_.Add(std::move(access));
  }

  Dim Translate(Dim dim) {
    return RewriteAtoms(dim, [&](const Atom& atom) -> std::optional<Dim> {
      if (atom.kind != Atom::Kind::kSymbol) return std::nullopt;
      auto own = stage_->variables.find(&atom);
      if (own == stage_->variables.end()) return environment_.Symbol(atom);
      return own->second.element ? b_.routine.DimOf(Lower(*own->second.element)) : counters_.lookup(&atom);
    });
  }

  Inst* Lower(Element element) {
    auto place = static_cast<size_t>(element);
    if (!values_[place]) {
      Inst* value = Lower((*stage_)[element]);
      values_[place] = value;
    }
    return values_[place];
  }

  Inst* Lower(const Expr& expr) {
    switch (expr.kind) {
      case Expr::Kind::kConstant: return b_.Constant(expr.constant);
      case Expr::Kind::kScalar: return environment_.Scalar(b_, expr.cell);
      case Expr::Kind::kIndex: return b_.Index(Translate(expr.index));
      case Expr::Kind::kReduce: return LowerReduction(expr);
      case Expr::Kind::kLoad:
        if (Inst* value = expr.cell == stage_->target ? nullptr : forwarded_.lookup(expr.cell)) return value;
        return Add({.kind = Inst::Kind::kLoad, .dtype = expr.dtype}, expr.cell, expr.index, expr.tensor,
                   expr.position);
      case Expr::Kind::kCompute: break;
    }
    auto operands = llvm::map_to_vector<3>(expr.operands, [&](Element operand) { return Lower(operand); });
    return b_.Add({.kind = Inst::Kind::kCompute, .dtype = expr.dtype, .op = expr.op, .operands = operands});
  }

  Inst* LowerReduction(const Expr& reduction) {
    Inst* total = b_.Variable(b_.Constant(reduction.constant));
    total->is_tensor_total = !reduction.loops.front().ordered;
    total->origin = stage_->op;
    std::vector<Inst*> outside = values_;
    Repeat(reduction.loops, [&] {
      const Expr& term = (*stage_)[reduction.operands[0]];
      bool is_real = reduction.dtype == DType::kF32 || reduction.dtype == DType::kF64;
      // Only a matmul may fuse its multiply and its add.
      if (stage_->op->is(kMatmul) && is_real && term.op == ScalarOp::kMultiply) {
        SmallVector<Inst*, 3> operands{Lower(term.operands[0]), Lower(term.operands[1]), b_.Get(total)};
        b_.Set(total,
               b_.Add({.kind = Inst::Kind::kMultiplyAdd, .dtype = total->dtype, .operands = operands}));
      } else {
        Inst* next = Lower(reduction.operands[0]);
        b_.Set(total, b_.Compute(reduction.op, {b_.Get(total), next}));
      }
    });
    values_ = std::move(outside);
    return b_.Get(total);
  }

  Builder& b_;
  const Nest& nest_;
  Environment& environment_;
  const Stage* stage_;
  std::vector<Inst*> values_;  // Of this stage's expressions, as far as they are in scope.
  llvm::SmallDenseMap<const Atom*, Dim, 4> counters_;
  llvm::SmallDenseMap<Cell, Inst*, 4> rows_;
  llvm::SmallDenseMap<Cell, Inst*, 4> forwarded_;  // The results of stages that have no loops of their own.
  struct {
    const Loop* loop = nullptr;
    Dim begin, end;
  } shared_terms_;
  Inst* scalar_ = nullptr;
};

}  // namespace

Inst* Environment::Scalar(Builder& b, Cell cell) {
  Type type = plan_.cell_types[cell];
  if (const auto* number = type->literal<Number>()) return b.Constant(*number);
  if (type->is_symbolic() && type->dtype() == DType::kI64) return b.Index(Translate(type->value()));
  return routine_.Input(cell, type->dtype(), plan_.cell_origins[cell]);
}

Dim Environment::Translate(Dim dim) {
  return RewriteAtoms(dim, [&](const Atom& atom) {
    return atom.kind == Atom::Kind::kSymbol ? std::optional(Symbol(atom)) : std::nullopt;
  });
}

Inst* LowerNest(Builder& b, const Nest& nest, Environment& environment) {
  return NestLowerer(b, nest, environment).Run();
}

void LowerAlone(Routine& routine, const Nest& nest, const Plan& plan) {
  Builder b(routine);
  Environment environment(routine, plan);
  NestLowerer lowerer(b, nest, environment);
  if (Inst* result = nest.has_loops() ? lowerer.RunAsTasks() : lowerer.Run())
    routine.results = {b.Variable(result)};
}

void LowerEpilogue(Routine& routine, const Nest& nest, const Plan& plan) {
  Builder b(routine);
  Environment environment(routine, plan);
  NestLowerer(b, nest, environment).RunAsEpilogue();
}

}  // namespace sorus::native
