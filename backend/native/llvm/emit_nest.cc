#include "backend/native/llvm/emit_nest.h"

#include <bit>
#include <utility>

#include "backend/native/llvm/arithmetic.h"
#include "backend/native/llvm/lanes.h"
#include "ops/ops.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Expr::Kind;
using Body = function_ref<Values(Values)>;

/// A sum adds this many terms in a row, and then adds the block to its total by compensated summation. So its
/// error does not grow with its length.
constexpr int64_t kSumBlock = 16;
constexpr int64_t kTileRows = 32;

/// An access to elements of a cell. `key` identifies it in Scope::cursors.
struct Place {
  const void* key;
  Cell cell;
  DType dtype;
  Dim offset;
};

Place PlaceOf(const Expr& load) { return {&load, load.cell, load.dtype, load.index}; }
Place PlaceOf(const Stage& stage) { return {&stage, stage.target, stage[stage.value].dtype, stage.offset}; }

class NestEmitter {
 public:
  NestEmitter(Emitter& e, const Nest& nest, function_ref<Value*(const Input&)> fetch)
      : e_(e), nest_(nest), fetch_(fetch), stage_(nest.stages().begin()) {}

  /// The parameters are those of a LoopNest.
  void EmitFunction(Range part, Value* scratch, Range terms) {
    for (const Stage& stage : nest_.stages())
      if (stage.storage == Stage::Storage::kRow)
        starts_[stage.target] = {e_.Offset(e_.getInt8Ty(), scratch, Evaluate(nest_.ScratchOffset(&stage))),
                                 0};
    if (const Expr* reduction = nest_.divisible_reduction()) {
      starts_[stage_->target] = {scratch, 0};
      divided_ = {&reduction->loops.front(), terms};
    }
    ArrayRef<Loop> parallel = nest_.parallel(), rest = nest_.shared().drop_front(parallel.size());
    if (parallel.empty()) return EmitStages();
    if (nest_.in_lockstep() && rest.size() < (nest_.is_tiled() ? 2 : 1)) {
      divided_outer_ = {&parallel.front(), part};
      return EmitLockstep(nest_.shared());
    }
    Values extents(llvm::map_range(parallel, [&](const Loop& loop) { return Evaluate(loop.extent); }));
    e_.Loop(part, {}, [&](Value* index, const Values&) {
      for (size_t i = parallel.size(); i-- > 0;) {
        scope_.variables[parallel[i].variable] = i ? e_.CreateURem(index, extents[i]) : index;
        if (i) index = e_.CreateUDiv(index, extents[i]);
      }
      nest_.in_lockstep() ? EmitLockstep(rest) : Repeat(rest, [&] { EmitStages(); });
      return Values();
    });
  }

  Value* EmitInPlace() {
    if (stage_->op->type->is_scalar()) return Emit(stage_->value);
    EmitStages();
    return nullptr;
  }

 private:
  /// An address at the start of a loop, and how far it moves in each trip.
  struct Cursor {
    Value *start, *stride;
    const Atom* variable;
  };
  /// What has been emitted in the code that dominates this point.
  struct Scope {
    llvm::SmallDenseMap<const Atom*, Value*, 4> variables;
    llvm::SmallDenseMap<const Expr*, Value*, 16> values;
    llvm::SmallDenseMap<const void*, Cursor, 4> cursors;
    llvm::SmallDenseMap<Cell, Value*, 4> forwarded;  // The results of stages that have no loops of their own.
    const Loop* vectorised = nullptr;
    Lanes lanes;
  };

  // Loops.

  Range RangeOf(const Loop& loop) {
    // A loop this short is never cut into parts.
    bool whole = loop.extent.constant() && loop.extent.offset() <= kMaxLanes;
    for (const auto& [divided, part] : {divided_, divided_outer_})
      if (divided == &loop && !whole)
        return {part.begin, part.end, 1, part.never_empty || loop.extent.constant()};
    return {e_.Int(0), Evaluate(loop.extent)};
  }

  Values Run(const Loop& loop, Range range, const Values& carried, Body body,
             function_ref<void()> prepare = {}) {
    Scope outside = scope_;
    auto trip = [&](Value* index, Values values) {
      scope_.variables[loop.variable] = index;
      return body(std::move(values));
    };
    Values results = e_.Loop(range, carried, trip, prepare);
    scope_ = std::move(outside);
    return results;
  }

  Values RunAll(ArrayRef<Loop> loops, const Values& carried, Body body) {
    if (loops.empty()) return body(carried);
    return Run(loops[0], RangeOf(loops[0]), carried,
               [&](const Values& values) { return RunAll(loops.drop_front(), values, body); });
  }

  Values RunBlocks(Range whole, int64_t length, const Values& carried,
                   function_ref<Values(Range, const Values&)> body) {
    whole.step = length;
    return e_.Loop(whole, carried, [&](Value* first, const Values& values) {
      Value* last = Compute(e_, ScalarOp::kMinimum, DType::kI64, {e_.Add(first, e_.Int(length)), whole.end});
      return body({first, last, 1, true}, values);
    });
  }

  void Repeat(ArrayRef<Loop> loops, function_ref<void()> body) {
    RunAll(loops, {}, [&](const Values&) {
      body();
      return Values();
    });
  }

  /// The innermost loop around some expressions. It is vectorised unless `lanes` is 0.
  Values RunInnermost(const Loop& loop, Range range, unsigned lanes, Values carried, Body body,
                      function_ref<void()> prepare) {
    auto run = [&](Range part, bool masked) {
      auto trip = [&](Values values) {
        if (!lanes) return body(std::move(values));
        scope_.vectorised = &loop;
        Value* left = masked ? e_.CreateSub(part.end, scope_.variables[loop.variable]) : nullptr;
        scope_.lanes = Lanes(e_, lanes, left);
        return body(std::move(values));
      };
      part.step = std::max(lanes, 1U);
      return Run(loop, part, carried, trip, prepare);
    };
    std::optional<int64_t> extent = loop.extent.constant();
    if (!lanes || (extent && *extent % lanes == 0)) return run(range, false);
    // Masking every trip needs no second body for the tail, which halves the time to compile.
    if ((e_.machine.has_masks && !WaitsForStrides(loop)) || (extent && *extent < lanes))
      return run(range, true);
    Value* tail = e_.CreateSub(range.end, e_.CreateAnd(e_.CreateSub(range.end, range.begin), lanes - 1));
    carried = run({range.begin, tail}, false);
    return run({tail, range.end}, true);
  }

  /// Whether a loop is bound by memory: it computes little, and has a large stride.
  bool WaitsForStrides(const Loop& loop) const {
    constexpr int kLittle = 24, kNear = 4;
    auto is_far = [&](Dim index) {
      std::optional<Dim> stride = stage_->Stride(index, loop);
      return stride && (stride->range().high > kNear || stride->range().low < -1);
    };
    return stage_->cost() <= kLittle &&
           (is_far(stage_->offset) ||
            llvm::any_of(stage_->loads(), [&](const Expr& load) { return is_far(load.index); }));
  }

  /// Whether a loop is bound by latency: that of a cheap reduction, or of a math function's long chain. The
  /// latter is worth its time to compile only if the nest is large, and there are registers to spare.
  bool GainsByUnrolling(ArrayRef<Stage> stages, const Loop& loop) const {
    int cost = stages[0].cost();
    if (stages.size() > 1 || CountGathers(stages[0], loop)) return false;
    if (stages[0].reduction()) return cost <= 8;
    return e_.machine.has_masks && cost > 16 && cost <= 40 && nest_.Work().range().high > kGrain &&
           llvm::none_of(nest_.stages(), [](const Stage& stage) { return stage.reduction(); });
  }

  /// As many lanes as fill a register with the widest element, or several registers to unroll the loop.
  unsigned CountLanes(ArrayRef<Stage> stages, const Loop& loop) const {
    if (loop.ordered) return 0;
    size_t widest = e_.machine.has_masks ? 1 : 2;
    for (const Stage& stage : stages) {
      widest = std::max(widest, ByteSize(PartOf(stage[stage.value].dtype)));
      for (const Expr& expr : stage.exprs)
        if (expr.varies & loop.bit)
          widest = std::max(widest, IsHalf(expr.dtype) ? 4 : ByteSize(PartOf(expr.dtype)));
    }
    int64_t lanes = e_.machine.vector_bytes / widest;
    std::optional<int64_t> extent = loop.extent.constant();
    if (GainsByUnrolling(stages, loop))
      lanes *= extent ? std::bit_floor<uint64_t>(
                            std::clamp<int64_t>(*extent / lanes, 1, stages[0].reduction() ? 4 : 2))
                      : 2;
    lanes = std::min(lanes, kMaxLanes);
    return extent && *extent < lanes ? std::bit_ceil<uint64_t>(*extent) : lanes;
  }

  // Interrupts. The runtime sees them between the parts of the outer loop. That is enough unless one trip of
  // it may take longer than a pass over memory does, as in the sum of a broadcast product or of a huge range.

  static constexpr int64_t kTripsBetweenPolls = int64_t{1} << 20;

  /// Whether some loops of this stage may make very many trips, which no array that they read bounds.
  bool MayRunLong(ArrayRef<Loop> loops) const {
    if (nest_.Work().range().high < kLongWork || Trips(loops).range().high <= kTripsBetweenPolls)
      return false;
    return llvm::none_of(stage_->loads(), [&](const Expr& load) {
      return llvm::all_of(loops, [&](const Loop& loop) { return load.varies & loop.bit; });
    });
  }

  /// A scan cannot be cut into parts along its axis, so it has to poll there.
  bool IsLongScan(const Stage& stage, const Loop& loop) const {
    auto applies = [&](const OpDef* scan) { return stage.op->is(*scan); };
    bool is_scan =
        llvm::any_of(std::array{&kScanSum, &kScanProd, &kScanMin, &kScanMax, &kScanAffine}, applies);
    return is_scan && nest_.Work().range().high >= kLongWork && loop.extent.range().high > kTripsBetweenPolls;
  }

  /// Returns from the nest if an interrupt ends the run.
  void Poll() {
    Value* call = fetch_({Input::Kind::kCall});
    Value* address = e_.Load(e_.ptr, e_.Field(call, offsetof(SorusCall, task_interrupt)));
    Value* flag = e_.CreateLoad(e_.getInt8Ty(), address, /*isVolatile=*/true);
    BasicBlock *ask = e_.NewBlock(), *stop = e_.NewBlock(), *next = e_.NewBlock();
    e_.BranchRarely(e_.CreateIsNotNull(flag), ask, next);
    e_.SetInsertPoint(ask);
    e_.CreateCondBr(e_.CreateIsNotNull(e_.Call("sorus_nest_interrupted", e_.getInt32Ty(), {call})), stop,
                    next);
    e_.SetInsertPoint(stop);
    e_.CreateRetVoid();
    e_.SetInsertPoint(next);
  }

  // Stages.

  void EmitLockstep(ArrayRef<Loop> loops, ArrayRef<Stage> stages = {}) {
    if (stages.empty()) stages = nest_.stages();
    auto prepare = [&] {
      for (const Stage& stage : stages) {
        stage_ = &stage;
        Hoist(stage.value, loops.back());
        if (stage.mask) Hoist(*stage.mask, loops.back());
        if (stage.storage != Stage::Storage::kRegister) Prepare(PlaceOf(stage), loops.back());
      }
    };
    auto body = [&](const Values&) {
      llvm::for_each(stages, [&](const Stage& stage) { Finish(stage); });
      return Values();
    };
    auto across = [&](Body each, function_ref<void()> first) {
      const Loop& inner = loops.back();
      unsigned lanes = CountLanes(stages, inner);
      if (lanes || !IsLongScan(stages.front(), inner))
        return RunInnermost(inner, RangeOf(inner), lanes, {}, each, first);
      return RunBlocks(RangeOf(inner), kTripsBetweenPolls, {}, [&](Range block, const Values&) {
        Poll();
        return RunInnermost(inner, block, 0, {}, each, first);
      });
    };
    if (!nest_.is_tiled()) return Repeat(loops.drop_back(), [&] { across(body, prepare); });
    Repeat(loops.drop_back(2), [&] {
      const Loop& down = loops.end()[-2];
      RunBlocks(RangeOf(down), kTileRows, {}, [&](Range rows, const Values&) {
        return across([&](const Values&) { return Run(down, rows, {}, body); }, {});
      });
    });
  }

  void EmitStages() {
    for (const Stage& stage : nest_.stages()) {
      stage_ = &stage;
      ArrayRef<Loop> loops = nest_.own_loops(stage);
      loops.empty() || stage.reduction() ? Repeat(loops, [&] { Finish(stage); }) : EmitLockstep(loops, stage);
    }
  }

  void Finish(const Stage& stage) {
    stage_ = &stage;
    Value* value = Emit(stage.value);
    if (nest_.own_loops(stage).empty()) scope_.forwarded[stage.target] = value;
    if (stage.storage == Stage::Storage::kRegister) return;
    Place place = PlaceOf(stage);
    Value* mask = stage.mask ? Emit(*stage.mask) : nullptr;
    if (!scope_.vectorised) {
      Value* address = Address(place);
      auto store = [&] { e_.Store(value, address); };
      return mask ? e_.If(mask, store) : store();
    }
    Lanes lanes = mask ? scope_.lanes.Where(mask) : scope_.lanes;
    std::optional<Dim> stride = stage.Stride(place.offset, *scope_.vectorised);
    stride ? lanes.Store(value, Address(place), Evaluate(*stride)) : lanes.Scatter(value, Addresses(place));
  }

  // Expressions.

  /// Emits the parts of an expression that a loop does not change.
  void Hoist(Element root, const Loop& loop) {
    std::vector<bool> needed(stage_->exprs.size());
    needed[static_cast<size_t>(root)] = true;
    for (size_t i = needed.size(); i-- > 0;) {
      const Expr& expr = stage_->exprs[i];
      if (!needed[i] || expr.kind == Kind::kReduce) continue;
      if (!(expr.varies & loop.bit)) {
        Emit(static_cast<Element>(i));
      } else if (expr.kind == Kind::kLoad && !IsForwarded(expr.cell)) {
        Prepare(PlaceOf(expr), loop);
      }
      for (Element operand : expr.operands) needed[static_cast<size_t>(operand)] = true;
    }
  }

  bool IsForwarded(Cell cell) const {
    return llvm::any_of(ArrayRef(nest_.stages().begin(), stage_), [&](const Stage& stage) {
      return stage.target == cell && nest_.own_loops(stage).empty();
    });
  }

  Value* Emit(Element element) {
    const Expr& expr = (*stage_)[element];
    if (Value* known = scope_.values.lookup(&expr)) return known;
    Value* value = nullptr;
    switch (expr.kind) {
      case Kind::kConstant: return e_.Constant(expr.constant);
      case Kind::kScalar: {
        auto part = [&](int which) {
          return fetch_({Input::Kind::kNumber, expr.cell, PartOf(expr.dtype), which});
        };
        value = part(0);
        if (IsComplex(expr.dtype)) value = e_.Pair(value, part(1));
        break;
      }
      case Kind::kLoad:
        value = IsForwarded(expr.cell) ? scope_.forwarded[expr.cell] : Load(PlaceOf(expr));
        break;
      case Kind::kIndex: value = Evaluate(expr.index, true); break;
      case Kind::kCompute: value = EmitCompute(expr); break;
      case Kind::kReduce: value = EmitReduce(expr); break;
    }
    return scope_.values[&expr] = value;
  }

  Value* EmitCompute(const Expr& expr) {
    Values operands;
    for (Element operand : expr.operands) operands.push_back(Emit(operand));
    DType from = (*stage_)[expr.operands.back()].dtype;
    if (expr.op == ScalarOp::kCast) return Convert(e_, operands[0], from, expr.dtype);
    return Compute(e_, expr.op, from, operands);
  }

  /// Combines a reduction's total with its next term. Only a matmul may fuse its multiply and its add.
  Value* EmitStep(const Expr& reduction, Value* total) {
    bool is_real = reduction.dtype == DType::kF32 || reduction.dtype == DType::kF64;
    const Expr& term = (*stage_)[reduction.operands[0]];
    if (!stage_->op->is(kMatmul) || !is_real || term.op != ScalarOp::kMultiply || !e_.machine.has_fma)
      return Compute(e_, reduction.op, reduction.dtype, {total, Emit(reduction.operands[0])});
    Value* a = e_.Splat(Emit(term.operands[0]), LanesOf(total));
    Value* b = e_.Splat(Emit(term.operands[1]), LanesOf(total));
    return e_.CreateFMA(a, b, total);
  }

  Value* EmitReduce(const Expr& expr) {
    const Loop& inner = expr.loops.back();
    unsigned lanes = scope_.vectorised ? 0 : CountLanes(*stage_, inner);
    Value* identity = e_.Splat(e_.Constant(expr.constant), lanes ? lanes : scope_.lanes.count());
    auto combine = [&](Value* a, Value* b) { return Compute(e_, expr.op, expr.dtype, {a, b}); };
    auto accumulate = [&](Range range, Value* start) {
      auto step = [&](const Values& total) -> Values {
        Value* next = EmitStep(expr, total[0]);
        return {lanes ? scope_.lanes.Blend(next, total[0]) : next};
      };
      return RunInnermost(inner, range, lanes, {start}, step, [&] { Hoist(expr.operands[0], inner); })[0];
    };

    ArrayRef<Loop> outer = ArrayRef(expr.loops).drop_back();
    int64_t step = std::max(lanes, 1U);
    bool is_long = (Trips(outer) * FloorDiv(inner.extent + (step - 1), step)).range().high > 2 * kSumBlock;
    Loops in_one_trip(ArrayRef(stage_->loops).drop_front(nest_.parallel().size()));
    in_one_trip.append(expr.loops);
    bool polls_blocks = MayRunLong(inner), polls_rows = !polls_blocks && MayRunLong(expr.loops);
    if (!polls_blocks && !polls_rows && MayRunLong(in_one_trip)) Poll();
    Value* total = nullptr;
    if (expr.op != ScalarOp::kAdd || !IsInexact(expr.dtype) || !is_long) {
      total = RunAll(outer, {identity}, [&](const Values& so_far) -> Values {
        if (polls_rows) Poll();
        if (!polls_blocks) return {accumulate(RangeOf(inner), so_far[0])};
        return RunBlocks(RangeOf(inner), kTripsBetweenPolls, so_far,
                         [&](Range block, const Values& sum) -> Values {
                           Poll();
                           return {accumulate(block, sum[0])};
                         });
      })[0];
    } else {
      Values exact = RunAll(outer, {identity, identity}, [&](const Values& so_far) {
        if (polls_rows) Poll();
        return RunBlocks(RangeOf(inner), kSumBlock * step, so_far, [&](Range block, const Values& sum) {
          if (polls_blocks) Poll();
          return AddExactly(expr.dtype, sum[0], sum[1], accumulate(block, identity));
        });
      });
      // An infinite sum has NaN for its error.
      total = e_.EachPart(exact, [&](const Values& x) {
        return e_.Select(e_.CreateFCmpUNO(x[1], x[1]), x[0], e_.CreateFAdd(x[0], x[1]));
      });
    }
    return lanes ? FoldLanes(e_, total, combine) : total;
  }

  /// Knuth's two-sum: gives sum + term, and `error` plus what that rounded off.
  Values AddExactly(DType dtype, Value* sum, Value* error, Value* term) {
    auto add = [&](Value* a, Value* b) { return Compute(e_, ScalarOp::kAdd, dtype, {a, b}); };
    auto subtract = [&](Value* a, Value* b) { return Compute(e_, ScalarOp::kSubtract, dtype, {a, b}); };
    Value* next = add(sum, term);
    Value* taken = subtract(next, sum);
    Value* lost = subtract(sum, subtract(next, taken));
    return {next, add(error, add(lost, subtract(term, taken)))};
  }

  // Memory.

  /// The value in the first lane, or in each.
  Value* Evaluate(Dim dim, bool each_lane = false) {
    return e_.Evaluate(dim, [&](const Atom& symbol) {
      auto own = stage_->variables.find(&symbol);
      if (own == stage_->variables.end()) return fetch_({.kind = Input::Kind::kSymbol, .symbol = &symbol});
      if (own->second.element) return Emit(*own->second.element);
      Value* first = scope_.variables.lookup(&symbol);
      bool spread = each_lane && scope_.vectorised && scope_.vectorised->variable == &symbol;
      return spread ? e_.Add(first, e_.Iota(e_.i64, scope_.lanes.count())) : first;
    });
  }

  Value* AddressAt(const Place& place, Dim offset, bool each_lane = false) {
    auto width = static_cast<int64_t>(ByteSize(place.dtype));
    if (!starts_.contains(place.cell))
      starts_[place.cell] = {fetch_({Input::Kind::kData, place.cell, place.dtype, offset.offset()}),
                             offset.offset() * width};
    // A view of the same cell as another dtype may have set the start.
    auto [start, skipped] = starts_[place.cell];
    if (skipped % width) start = e_.Offset(e_.getInt8Ty(), start, e_.Int(-(skipped % width)));
    return e_.Offset(e_.TypeOf(place.dtype), start, Evaluate(offset - (skipped / width), each_lane));
  }

  /// Hoists the invariant part of an address out of a loop, which leaves `start + variable * stride` inside.
  void Prepare(const Place& place, const Loop& loop) {
    std::optional<Dim> stride = stage_->Stride(place.offset, loop);
    if (!stride || (scope_.vectorised && !stage_->Stride(place.offset, *scope_.vectorised))) return;
    Value* start = AddressAt(place, place.offset - *stride * loop.variable->self);
    scope_.cursors[place.key] = {start, Evaluate(*stride), loop.variable};
  }

  Value* Address(const Place& place) {
    auto found = scope_.cursors.find(place.key);
    if (found == scope_.cursors.end()) return AddressAt(place, place.offset);
    auto [start, stride, variable] = found->second;
    return e_.Offset(e_.TypeOf(place.dtype), start, e_.Multiply(scope_.variables[variable], stride));
  }

  Value* Addresses(const Place& place) { return AddressAt(place, place.offset, true); }

  Value* Load(const Place& place) {
    llvm::Type* type = e_.TypeOf(place.dtype);
    std::optional<Dim> stride = scope_.vectorised ? stage_->Stride(place.offset, *scope_.vectorised) : Dim(0);
    if (!stride) return scope_.lanes.Gather(type, Addresses(place));
    Value* address = Address(place);
    if (*stride == 0) return e_.Load(type, address);
    bool zero_or_one = stride->range().low == 0 && stride->range().high == 1;
    Value* step = Evaluate(*stride);
    return zero_or_one ? scope_.lanes.LoadOrSplat(type, address, e_.CreateIsNotNull(step))
                       : scope_.lanes.Load(type, address, step);
  }

  Emitter& e_;
  const Nest& nest_;
  function_ref<Value*(const Input&)> fetch_;
  const Stage* stage_;
  Scope scope_;
  std::pair<const Loop*, Range> divided_{}, divided_outer_{};  // The loops of which a call does only a part.
  llvm::SmallDenseMap<Cell, std::pair<Value*, int64_t>, 8>
      starts_;  // The address of an element, and its offset in bytes.
};

}  // namespace

SmallVector<Input> EmitLoopNest(Emitter& e, const Nest& nest) {
  SmallVector<Input> inputs;
  Values loaded;
  auto argument = [&](unsigned i) { return e.function->getArg(i); };
  BasicBlock *entry = e.GetInsertBlock(), *body = e.NewBlock();
  llvm::Instruction* entry_end = e.CreateBr(body);
  e.SetInsertPoint(body);
  auto fetch = [&](const Input& input) {
    if (const Input* known = llvm::find(inputs, input); known != inputs.end())
      return loaded[known - inputs.begin()];
    llvm::IRBuilderBase::InsertPointGuard guard(e);
    e.SetInsertPoint(entry, entry_end->getIterator());
    llvm::Type* type =
        input.kind == Input::Kind::kData || input.kind == Input::Kind::kCall ? e.ptr : e.TypeOf(input.dtype);
    inputs.push_back(input);
    return loaded.emplace_back(e.Load(type, e.Word(argument(0), loaded.size())));
  };
  NestEmitter(e, nest, fetch)
      .EmitFunction({argument(1), argument(2), 1, true}, argument(3), {argument(4), argument(5)});
  e.CreateRetVoid();
  return inputs;
}

Value* EmitElements(Emitter& e, const Nest& nest, function_ref<Value*(const Input&)> fetch) {
  return NestEmitter(e, nest, fetch).EmitInPlace();
}

}  // namespace sorus::native
