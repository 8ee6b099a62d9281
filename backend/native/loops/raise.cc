#include "backend/native/loops/raise.h"

#include <utility>

#include "abstract/types/symbols.h"
#include "backend/native/abi/layout.h"
#include "backend/native/loops/shape.h"
#include "ops/ops.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using Form = Primitive::Form;

/// Longer loops take too long to schedule, and gain little.
constexpr size_t kMaxSteps = 1500, kMaxNests = 40;
constexpr int kMaxExpansion = 3;
/// An array of up to this many elements is copied when it is passed, so it can live in variables.
constexpr int64_t kSmallArray = 36;

bool IsSmall(Type tensor) {
  return Product(tensor->shape()).constant().value_or(kSmallArray + 1) <= kSmallArray;
}

bool HasOnlyNumbers(Type type) {
  return llvm::all_of(LayoutOf(type), [](const Word& word) {
    return !word.absent && (word.kind == Word::Kind::kNumber || word.kind == Word::Kind::kImaginary);
  });
}

const char* ObjectionTo(const Step& step) {
  if (step.is_call()) return "it calls a function that is not inlined";
  if (step.kind == Step::Kind::kKernel) return "it calls a precompiled kernel";
  const Primitive* primitive =
      step.kind == Step::Kind::kApply ? cast<Apply>(step.node)->primitive() : nullptr;
  if (!primitive) return nullptr;
  const auto& apply = *cast<Apply>(step.node);
  auto is_plain = [](const Node* operand) { return HasOnlyNumbers(operand->type); };
  switch (primitive->form) {
    case Form::kOperator:
    case Form::kSize:
    case Form::kSwitch:
    case Form::kBind:
    case Form::kListLength: return nullptr;
    case Form::kCheck:
    case Form::kRaise:
      return llvm::all_of(apply.operands(), is_plain) ? nullptr : "an error's message shows an array";
    case Form::kUndefined: return is_plain(&apply) ? nullptr : "an array may be absent";
    case Form::kListGet:
      return is_plain(&apply) && apply.type->is_scalar() && !IsComplex(apply.type->dtype())
                 ? nullptr
                 : "it reads a list of other than numbers";
    case Form::kPrint: return "it prints";
    case Form::kPublish:
    case Form::kRefNew:
    case Form::kRefLoad:
    case Form::kRefTake:
    case Form::kRefStore:
    case Form::kRefSame: return "it uses an object";
    default: return "it changes a list";
  }
}

Refusal Inspect(const FunctionFacts& facts, const LoopShape& shape) {
  size_t steps = 0, nests = 0;
  for (const FuncGraph* block : shape.blocks()) {
    for (const Step& step : facts.bodies.lookup(block)) {
      if (const char* objection = ObjectionTo(step)) return {objection, step.node};
      nests += step.nest && step.nest->has_loops();
      if (++steps > kMaxSteps || nests > kMaxNests) return {"its body is too long"};
    }
    for (const Word& word : LayoutOfParameters(*block))
      if (word.kind == Word::Kind::kObject) return {"it uses an object"};
  }
  return {};
}

class Raiser final : public Environment {
 public:
  /// `copied` has the tensor parameters that have scratch memory of their own. This adds those that need it.
  Raiser(FunctionFacts& facts, const LoopShape& shape, RaisedLoop& out, llvm::DenseSet<Cell>& copied)
      : Environment(out.routine, facts.plan),
        facts_(facts),
        shape_(shape),
        out_(out),
        copied_(copied),
        root_(shape.blocks().front()),
        b_(out.routine) {}

  void Run() {
    out_.blocks.assign(shape_.blocks().begin(), shape_.blocks().end());
    for (const FuncGraph* block : shape_.blocks())
      for (const Step& step : facts_.bodies.lookup(block)) own_cells_.insert_range(step.makes);
    const Step& entry = facts_.bodies.lookup(facts_.LoopAt(const_cast<FuncGraph*>(root_)).entries[0]).back();
    RaiseLoop(root_, &entry);
    PlaceDeclarations();
  }

  Inst* Scalar(Builder& b, Cell cell) override {
    Type type = plan_.cell_types[cell];
    if (Inst* value = type->literal<Number>() ? nullptr : values_.lookup(cell)) return value;
    const Apply* bind = facts_.binds.lookup(cell);
    if (bind && !own_cells_.contains(cell) && !shape_.contains(bind->parent()) &&
        Encloses(bind->parent(), root_))
      return b.Index(bind->type->value());
    if (Inst* sum = own_cells_.contains(cell) ? nullptr : Expand(b, cell)) return sum;
    bool is_undefined = own_cells_.contains(cell) && !type->literal<Number>() && !type->is_symbolic();
    return is_undefined ? b.Constant(Number(type->number_type())) : Environment::Scalar(b, cell);
  }

  /// An integer from before the loop that is a sum or a difference. Proofs then see that `n - 1` is below
  /// `n`.
  Inst* Expand(Builder& b, Cell cell) {
    const auto* sum = dyn_cast<Apply>(plan_.cell_origins[cell]);
    if (!sum || !(sum->is(kAdd) || sum->is(kSubtract)) || !sum->type->is_scalar() ||
        sum->type->dtype() != DType::kI64 || sum->type->is_symbolic() || expanding_ == kMaxExpansion)
      return nullptr;
    ++expanding_;
    Dim first = DimOf(sum->operand(0)), second = DimOf(sum->operand(1)),
        both = sum->is(kAdd) ? first + second : first - second;
    --expanding_;
    return both.is_unknown() ? nullptr : b.Index(both);
  }

  Inst* Memory(Cell cell) override {
    if (Inst* memory = memories_.lookup(cell)) return memory;
    if (own_cells_.contains(cell)) Refuse("an array may be absent", plan_.cell_origins[cell]);
    return BufferOf(cell);
  }

  Inst* BufferOf(Cell cell) {
    Inst* buffer = Environment::Memory(plan_.pinned.lookup_or(cell, cell));
    buffer->may_be_absent = facts_.maybe_absent.contains(buffer->cell);
    return buffer;
  }

  Dim Symbol(const Atom& symbol) override { return symbols_.lookup_or(&symbol, symbol.self); }

  Refusal refusal;

 private:
  /// What a block has given values to.
  struct Definitions {
    Cells cells;
    SmallVector<const Atom*, 2> symbols;
  };
  /// The words that a jump passes: a number, a size or a memory each, and null for an imaginary part.
  using Words = SmallVector<Inst*, 8>;

  void Refuse(const char* text, const Node* culprit) {
    if (!refusal.text) refusal = {text, culprit};
  }

  Inst* ValueOf(const Node* node) {
    const auto* number = node->type->literal<Number>();
    return number ? b_.Constant(*number) : Scalar(b_, plan_.cells(node)[0]);
  }
  Dim DimOf(const Node* node) { return routine_.DimOf(ValueOf(node)); }
  Dim CountOf(Type tensor) { return Translate(Product(tensor->shape())); }

  void Define(Cell cell, Inst* value) {
    values_[cell] = value;
    definitions_[block_].cells.push_back(cell);
  }

  void Bind(const Node* binder, Dim dim, Inst* value) {
    const Atom* symbol = dim.is_unknown() ? nullptr : dim.symbol();
    if (!symbol || !llvm::is_contained(facts_.bound_symbols.lookup(binder), symbol)) return;
    symbols_[symbol] = routine_.DimOf(b_.Cast(value, DType::kI64));
    definitions_[block_].symbols.push_back(symbol);
  }

  /// A variable, or small scratch, that PlaceDeclarations will put around its uses.
  Inst* Declare(Inst declaration) { return declarations_.emplace_back(routine_.New(std::move(declaration))); }

  // Control flow.

  /// Runs `code`, and then raises the blocks that it may exit to.
  void WithFollowers(ArrayRef<const FuncGraph*> followers, function_ref<void()> code) {
    if (followers.empty()) return code();
    const FuncGraph* last = followers.back();
    b_.Block([&](Inst* label) {
      labels_[last] = label;
      WithFollowers(followers.drop_back(), code);
    });
    ForEachLiveOut(shape_.LoopLeft(last->parent(), last), last, live_outs_, /*reads=*/true);
    shape_.is_header(last) ? RaiseLoop(last, nullptr) : RaiseBlock(last);
  }

  /// A value cannot be used after its loop, so what `target` may need of `loop` goes through variables.
  void ForEachLiveOut(const FuncGraph* loop, const FuncGraph* target,
                      llvm::DenseMap<const void*, Inst*>& variables, bool reads) {
    auto variable = [&](const void* key, DType dtype) {
      Inst*& known = variables[key];
      return known ? known : known = Declare({.kind = Kind::kVariable, .dtype = dtype});
    };
    for (const FuncGraph* block = target->parent(); loop && shape_.IsIn(block, loop);
         block = block->parent()) {
      const Definitions& defined = definitions_[block];
      for (Cell cell : defined.cells) {
        Inst* each = variable(KeyOf(cell), plan_.cell_types[cell]->dtype());
        reads ? values_[cell] = b_.Get(each) : b_.Set(each, values_[cell]);
      }
      for (const Atom* symbol : defined.symbols) {
        Inst* each = variable(symbol, DType::kI64);
        if (reads) symbols_[symbol] = routine_.DimOf(b_.Get(each));
        if (!reads) b_.Set(each, b_.Index(symbols_[symbol]));
      }
    }
  }

  /// Odd, so that it differs from the address of any symbol.
  static const void* KeyOf(Cell cell) { return reinterpret_cast<const void*>((uintptr_t{cell} * 2) + 1); }

  void RaiseBlock(const FuncGraph* block) {
    Enter(block, {});
    WithFollowers(shape_.Followers(block, false), [&] { RaiseEnd(block); });
  }

  /// Raises all but the last step. `known` has the values of inductions.
  void Enter(const FuncGraph* block, ArrayRef<std::pair<const Parameter*, Dim>> known) {
    block_ = block;
    definitions_[block] = {};
    for (const Parameter* parameter : block->parameters()) {
      const auto* given = llvm::find_if(known, [&](const auto& each) { return each.first == parameter; });
      ArrayRef<Cell> cells = plan_.cells(parameter);
      for (auto [i, word] : llvm::enumerate(LayoutOf(parameter->type))) {
        if (word.kind == Word::Kind::kImaginary) continue;
        bool is_number = word.kind == Word::Kind::kNumber;
        Cell cell = word.kind == Word::Kind::kSize ? 0 : cells.consume_front();
        if (!is_number && !IsBoundSize(parameter, word)) continue;
        DType dtype = is_number ? plan_.cell_types[cell]->dtype() : DType::kI64;
        Inst* value =
            given != known.end() ? b_.Index(given->second) : b_.Get(VariableOf(parameter, i, dtype));
        if (is_number) Define(cell, value);
        Bind(parameter, word.dim, value);
      }
    }
    ArrayRef<Step> steps = facts_.bodies.lookup(block);
    for (const Step& step : steps.drop_front().drop_back()) RaiseStep(step);
  }

  bool IsBoundSize(const Parameter* parameter, const Word& word) const {
    return word.kind == Word::Kind::kSize && !word.dim.is_unknown() &&
           llvm::is_contained(facts_.bound_symbols.lookup(parameter), word.dim.symbol());
  }

  Inst* VariableOf(const Parameter* parameter, size_t word, DType dtype) {
    const Node* first = shape_.VariableOf(parameter);
    Inst*& variable = variables_[{first, word}];
    return variable ? variable
                    : variable = Declare({.kind = Kind::kVariable, .dtype = dtype, .origin = first});
  }

  void RaiseEnd(const FuncGraph* block) {
    const Step& step = facts_.bodies.lookup(block).back();
    if (step.kind == Step::Kind::kReturn) return;  // After a raise.
    const auto* jump = cast<Apply>(step.node);
    if (!jump->is(kSwitch)) return Jump(block, cast<FuncGraph>(jump->callee()), step);
    auto arm = [&](size_t i) { Jump(block, cast<FuncGraph>(jump->operand(i)), step); };
    b_.If(ValueOf(jump->operand(0)), [&] { arm(1); }, [&] { arm(2); });
  }

  void Jump(const FuncGraph* from, const FuncGraph* to, const Step& step) {
    if (!shape_.contains(to)) return Leave(to);
    bool goes_back = shape_.is_header(to) && shape_.IsIn(from, to);
    if (!goes_back && shape_.is_inlined(to) && shape_.is_header(to)) return RaiseLoop(to, &step);
    Pass(to, step);
    ForEachLiveOut(shape_.LoopLeft(from, to), to, live_outs_, /*reads=*/false);
    if (!goes_back && shape_.is_inlined(to)) return RaiseBlock(to);
    b_.Exit(labels_[to]);
  }

  /// Sets the variables of a block's parameters, and gives its tensors their memory.
  void Pass(const FuncGraph* block, const Step& step) {
    SmallVector<std::pair<Cell, Cell>, 2> tensors;
    ArrayRef<Cell> passed = step.takes;
    for (auto [index, parameter] : llvm::enumerate(block->parameters())) {
      const Node* argument = cast<Apply>(step.node)->operand(index);
      ArrayRef<Cell> cells = plan_.cells(parameter), given = passed.take_front(plan_.cells(argument).size());
      passed = passed.drop_front(given.size());
      if (inductions_.contains(parameter)) continue;
      SmallVector<Word> formal = LayoutOf(parameter->type);
      for (auto [i, word] : llvm::enumerate(LayoutOf(parameter->type, argument->type))) {
        if (IsBoundSize(parameter, formal[i]))
          b_.Set(VariableOf(parameter, i, DType::kI64),
                 b_.Index(word.dim.is_unknown() ? 0 : Translate(word.dim)));
        if (word.kind == Word::Kind::kImaginary || word.kind == Word::Kind::kSize) continue;
        Cell cell = cells.consume_front();
        Type type = plan_.cell_types[cell];
        if (word.kind == Word::Kind::kNumber) {
          Inst* value =
              word.absent ? b_.Constant(Number({type->dtype()})) : Scalar(b_, given.consume_front());
          b_.Set(VariableOf(parameter, i, type->dtype()), value);
        } else if (word.absent || !type->is_tensor()) {
          return Refuse(word.absent ? "an array may be absent" : "it changes a list", parameter);
        } else {
          tensors.emplace_back(given.consume_front(), cell);
        }
      }
    }
    PassTensors(tensors, step, !shape_.contains(step.node->parent()));
  }

  void RaiseLoop(const FuncGraph* header, const Step* entry) {
    std::optional<CountedLoop> counted = entry ? shape_.Count(header) : std::nullopt;
    if (counted)
      for (const Induction& each : counted->inductions) inductions_.insert(each.parameter);
    // Large scratch is declared where it stands, and may be needed after the loop.
    if (entry) DeclareCopies(header);
    WithFollowers(shape_.Followers(header, true), [&] {
      if (entry) Pass(header, *entry);
      if (counted) return RaiseCounted(header, *counted, *entry);
      b_.While([&] { RaiseTrip(header, {}, [&] { RaiseEnd(header); }); })->origin = header;
    });
  }

  void RaiseTrip(const FuncGraph* header, ArrayRef<std::pair<const Parameter*, Dim>> known,
                 function_ref<void()> end) {
    b_.Block([&](Inst* next) {
      labels_[header] = next;
      Enter(header, known);
      WithFollowers(shape_.Followers(header, false), end);
    });
  }

  void RaiseCounted(const FuncGraph* header, const CountedLoop& loop, const Step& entry) {
    SmallVector<std::pair<Dim, Dim>, 2> lines;  // The first value and the step of each induction.
    for (const Induction& each : loop.inductions) {
      size_t index = llvm::find(header->parameters(), each.parameter) - header->parameters().begin();
      lines.emplace_back(DimOf(cast<Apply>(entry.node)->operand(index)),
                         each.step ? DimOf(each.step) : each.constant);
    }
    auto [begin, end] =
        RangeOfCounter(lines[0].first, DimOf(loop.bound), lines[0].second, loop.includes_bound);
    auto on_trip = [&, begin = begin](Dim counter) {
      SmallVector<std::pair<const Parameter*, Dim>, 2> values;
      for (auto [each, line] : llvm::zip(loop.inductions, lines))
        values.emplace_back(each.parameter, line.first + (counter - begin) * line.second);
      if (llvm::any_of(values, [](const auto& each) { return each.second.is_unknown(); }))
        Refuse("its counter is too large", header);
      return values;
    };
    const Step& test = facts_.bodies.lookup(header).back();
    b_.For(begin, end, [&](Dim counter) {
        RaiseTrip(header, on_trip(counter), [&] { Jump(header, loop.stay, test); });
      })->origin = header;
    // The header runs once more, for the test that fails.
    Enter(header, on_trip(routine_.DimOf(b_.Compute(ScalarOp::kMaximum, {b_.Index(begin), b_.Index(end)}))));
    Jump(header, loop.leave, test);
  }

  /// The range of a counter that rises by 1 while an induction goes from `start` to `bound`.
  std::pair<Dim, Dim> RangeOfCounter(Dim start, Dim bound, Dim step, bool includes_bound) {
    using enum ScalarOp;
    if (step == 1 && !includes_bound) return {start, bound};
    if (step == -1 && !includes_bound && !(-1 - start - bound).is_unknown()) return {-1 - start, -1 - bound};
    Dim distance = step.range().low > 0 ? bound - start : start - bound;
    if (step.constant() && IsBounded(RangeOf(start)) && IsBounded(RangeOf(bound)) &&
        IsBounded(RangeOf(distance + includes_bound - 1)))
      return step == 1 ? std::pair(start, bound + 1)
                       : std::pair<Dim, Dim>(
                             0, FloorDiv(distance + includes_bound - 1, std::abs(step.offset())) + 1);
    // Without a sign, the distance cannot wrap. No run gets as far as the greatest count.
    auto bits = [&](Inst* value) { return b_.Cast(value, DType::kU64); };
    Inst* rises = b_.Less(0, step);
    Inst *low = b_.Select(rises, b_.Index(start), b_.Index(bound)),
         *high = b_.Select(rises, b_.Index(bound), b_.Index(start));
    Inst* gap = b_.Compute(kSubtract, {b_.Compute(kSubtract, {high, low}), b_.Index(includes_bound ? 0 : 1)});
    Inst* more = b_.Compute(kFloorDivide, {bits(gap), bits(b_.Compute(kAbs, b_.Index(step)))});
    Inst* most = b_.Index(Interval().high - 1);
    more = b_.Select(b_.Compute(kEqual, {b_.Index(step), b_.Index(0)}), most,
                     b_.Cast(b_.Compute(kMinimum, {more, bits(most)}), DType::kI64));
    Inst* count = b_.Select(b_.Compute(includes_bound ? kLessEqual : kLess, {low, high}),
                            b_.Compute(kAdd, {more, b_.Index(1)}), b_.Index(0));
    return {0, routine_.DimOf(count)};
  }

  /// A jump out of the routine.
  void Leave(const FuncGraph* target) {
    auto* exit =
        llvm::find_if(out_.exits, [&](const RaisedLoop::Exit& each) { return each.target == target; });
    if (exit != out_.exits.end()) Refuse("two of its exits meet", target);
    if (!out_.exit_taken) out_.exit_taken = Declare({.kind = Kind::kVariable});
    b_.Set(out_.exit_taken, b_.Index(std::ssize(out_.exits)));
    size_t known = declarations_.size();
    ForEachLiveOut(root_, target, results_, /*reads=*/false);
    for (const FuncGraph* block = target->parent(); shape_.contains(block); block = block->parent()) {
      auto is_new = [&](const void* key) {
        return llvm::is_contained(ArrayRef(declarations_).drop_front(known), results_[key]);
      };
      for (Cell cell : definitions_[block].cells)
        if (is_new(KeyOf(cell))) out_.cells.emplace_back(cell, results_[KeyOf(cell)]);
      for (const Atom* symbol : definitions_[block].symbols)
        if (is_new(symbol)) out_.symbols.emplace_back(symbol, results_[symbol]);
    }
    out_.exits.push_back(HandOver(target));
    b_.Exit(routine_.root());
  }

  RaisedLoop::Exit HandOver(const FuncGraph* target) {
    RaisedLoop::Exit exit{target};
    LiveCells before = plan_.live_at.lookup(root_), after = plan_.live_at.lookup(target);
    for (Cell cell : before - after) exit.releases.push_back(cell);
    for (Cell cell : facts_.bodies.lookup(root_).front().makes)
      if (plan_.is_owned(cell)) exit.releases.push_back(cell);
    for (Cell cell : after - before) {
      Inst* memory = Memory(cell);
      Cell source = memory->cell;
      if (memory->is(Kind::kScratch)) {
        Type type = plan_.cell_types[cell];
        if (!IsSmall(type)) Refuse("an array that it makes outlives it", plan_.cell_origins[cell]);
        source = out_.fresh.emplace_back(facts_.plan.NewCell(type, plan_.cell_origins[cell]));
        Copy(memory, Environment::Memory(source), type);
      }
      exit.buffers.emplace_back(cell, source);
      exit.retains.push_back(source);
    }
    return exit;
  }

  // Arrays.

  Inst* NewScratch(Type tensor, const Node* origin) {
    Inst scratch{
        .kind = Kind::kScratch, .dtype = tensor->dtype(), .index = CountOf(tensor), .origin = origin};
    if (scratch.index.is_unknown()) Refuse("an array's size is too intricate", origin);
    return IsSmall(tensor) ? Declare(scratch) : b_.Add(scratch);
  }

  void Copy(Inst* from, Inst* to, Type tensor) {
    out_.is_heavy |= !IsSmall(tensor);
    b_.For(0, CountOf(tensor), [&](Dim i) {
        b_.Store(to, i, b_.Load(from, tensor->dtype(), i));
      })->is_independent = true;
  }

  void DeclareCopies(const FuncGraph* block) {
    for (Cell cell : facts_.bodies.lookup(block).front().makes)
      if (copied_.contains(cell) && !memories_.contains(cell))
        memories_[cell] = NewScratch(plan_.cell_types[cell], plan_.cell_origins[cell]);
  }

  /// A parameter shares the memory of its argument if all jumps agree on that, and it has no other name.
  void PassTensors(ArrayRef<std::pair<Cell, Cell>> tensors, const Step& step, bool enters) {
    SmallVector<std::pair<Inst*, Cell>, 2> copies;
    for (auto [argument, parameter] : tensors) {
      Type type = plan_.cell_types[parameter];
      Inst* source = enters ? BufferOf(parameter) : Memory(argument);
      if (enters && plan_.pinned.contains(parameter)) writable_.insert(source);
      if (copied_.contains(parameter)) {
        bool may_be_lent =
            source->is_global() && facts_.maybe_lent.contains(enters ? argument : source->cell);
        if (source->may_be_absent) Refuse("an array may be absent", plan_.cell_origins[parameter]);
        if (may_be_lent || type->shape() != plan_.cell_types[argument]->shape() || (enters && !IsSmall(type)))
          Refuse("it replaces an array", plan_.cell_origins[parameter]);
        if (!memories_.contains(parameter))
          memories_[parameter] = NewScratch(type, plan_.cell_origins[parameter]);
        if (source != memories_[parameter]) copies.emplace_back(source, parameter);
        continue;
      }
      bool is_shared = !enters && IsWritable(source) && llvm::is_contained(step.retains, argument);
      if (memories_.try_emplace(parameter, source).first->second != source || is_shared)
        needs_copy.insert(parameter);
    }
    // The copies happen at once, as in `a, b = b, a`.
    for (size_t i = 0; i < copies.size(); ++i) {
      auto overwrites = [&](const auto& earlier) { return memories_[earlier.second] == copies[i].first; };
      if (llvm::none_of(ArrayRef(copies).take_front(i), overwrites)) continue;
      Type type = plan_.cell_types[copies[i].second];
      Inst* saved = NewScratch(type, plan_.cell_origins[copies[i].second]);
      Copy(std::exchange(copies[i].first, saved), saved, type);
    }
    for (auto [source, parameter] : copies) Copy(source, memories_[parameter], plan_.cell_types[parameter]);
  }

  bool IsWritable(const Inst* memory) const {
    return memory->is(Kind::kScratch) || writable_.contains(memory);
  }

  void Allocate(const Step& step) {
    Cell cell = step.makes[0];
    Type type = plan_.cell_types[cell];
    Inst* old = step.takes.empty() ? nullptr : Memory(step.takes[0]);
    if (old && IsWritable(old) && step.retains.empty()) return void(memories_[cell] = old);
    if (old && step.kind != Step::Kind::kAllocate && old->is_global())
      Refuse("it may copy the caller's array", step.node);
    Inst* scratch = memories_[cell] = NewScratch(type, step.node);
    if (old && old->may_be_absent) Refuse("an array may be absent", step.node);
    if (old) Copy(old, scratch, type);
    if (step.kind != Step::Kind::kZeros) return;
    out_.is_heavy |= type->rank() > 1;
    b_.For(0, CountOf(type), [&](Dim i) {
        b_.Store(scratch, i, b_.Constant(Number({type->dtype()})));
      })->is_independent = true;
  }

  // Steps.

  void RaiseStep(const Step& step) {
    switch (step.kind) {
      case Step::Kind::kApply: return RaiseApply(*cast<Apply>(step.node));
      case Step::Kind::kCheckSize: return CheckSize(step.node);
      case Step::Kind::kNest: return RaiseNest(*step.nest);
      default: return Allocate(step);
    }
  }

  void RaiseNest(const Nest& nest) {
    auto has_several_loops = [](const Stage& stage) {
      return stage.loops.size() + (stage.reduction() ? stage.reduction()->loops.size() : 0) > 1;
    };
    out_.is_heavy |=
        nest.Work().range().high >= 2 * kDefaultGrain && llvm::any_of(nest.stages(), has_several_loops);
    if (Inst* result = LowerNest(b_, nest, *this)) Define(nest.stages().front().target, result);
  }

  void CheckSize(const Node* tensor) {
    // The count is a double, which cannot wrap and still gives 0 if any factor is 0.
    Inst* count = b_.Constant(Number::Float(1));
    for (Dim dim : tensor->type->shape())
      for (Dim factor : Factors(dim))
        count = b_.Compute(ScalarOp::kMultiply, {count, b_.Cast(b_.Index(Translate(factor)), DType::kF64)});
    Inst* limit = b_.Constant(Number::Float(kMaxElements));
    Check(b_.Compute(ScalarOp::kLessEqual, {b_.Compute(ScalarOp::kAbs, count), limit}), tensor,
          Trap::Kind::kNoMemory);
  }

  Inst* Check(Inst* holds, const Node* origin, Trap::Kind trap) {
    return b_.Add({.kind = Kind::kCheck, .operands = {holds}, .origin = origin, .trap = trap});
  }

  void RaiseMessage(const Apply& apply, Inst* holds, size_t first) {
    SmallVector<Inst*> values;
    for (size_t i = first; i < apply.size(); ++i)
      for (Cell cell : plan_.cells(apply.operand(i))) values.push_back(Scalar(b_, cell));
    Check(holds, &apply, Trap::Kind::kMessage)->operands.append(values);
  }

  void RaiseApply(const Apply& apply) {
    auto define = [&](Inst* value) { Define(plan_.cells(&apply)[0], value); };
    switch (apply.primitive()->form) {
      case Form::kSize: return define(b_.Index(Translate(apply.type->value())));
      case Form::kCheck: return RaiseMessage(apply, ValueOf(apply.operand(0)), 3);
      case Form::kRaise: return RaiseMessage(apply, b_.Bool(false), 2);
      case Form::kBind: return RaiseBind(apply);
      case Form::kUndefined:
        return ForEachBareSymbol(apply.type,
                                 [&](const Atom& symbol) { Bind(&apply, symbol.self, b_.Index(0)); });
      case Form::kListLength: return define(LengthOf(apply.operand(0)));
      case Form::kListGet: return define(ItemOf(apply));
      default: return define(RaiseOperation(apply));
    }
  }

  void RaiseBind(const Apply& bind) {
    ArrayRef<Cell> cells = plan_.cells(bind.operand(0));
    for (auto [formal, word] : llvm::zip(LayoutOf(bind.type), LayoutOf(bind.type, bind.operand(0)->type))) {
      if (word.kind == Word::Kind::kSize)
        Bind(&bind, formal.dim, b_.Index(word.dim.is_unknown() ? 0 : Translate(word.dim)));
      if (word.kind == Word::Kind::kSize || word.kind == Word::Kind::kImaginary) continue;
      if (word.absent) return Refuse("an array may be absent", &bind);
      Cell cell = cells.consume_front();
      if (word.kind == Word::Kind::kNumber) Bind(&bind, formal.dim, Scalar(b_, cell));
    }
  }

  Inst* LengthOf(const Node* list) {
    Cell cell = plan_.cells(list)[0];
    if (own_cells_.contains(cell)) Refuse("it changes a list", list);
    return routine_.Input(cell, DType::kI64, nullptr);
  }

  Inst* ItemOf(const Apply& get) {
    Dim index = DimOf(get.operand(1)), length = routine_.DimOf(LengthOf(get.operand(0)));
    Check(b_.And(b_.AtMost(0, index), b_.Less(index, length)), &get, Trap::Kind::kBadIndex);
    DType dtype = get.type->dtype();
    // Each item takes a word.
    Inst* item = b_.Load(Memory(plan_.cells(get.operand(0))[0]), dtype,
                         index * static_cast<int64_t>(8 / ByteSize(dtype)));
    Bind(&get, get.type->value(), item);
    return item;
  }

  Inst* RaiseOperation(const Apply& apply) {
    using enum ScalarOp;
    ScalarOp op = *OperatorOf(&apply)->scalar;
    SmallVector<Inst*, 3> operands;
    for (const Node* operand : apply.operands())
      if (operand->type->is_scalar()) operands.push_back(ValueOf(operand));
    if (op == kCast) return b_.Cast(operands[0], apply.type->dtype());
    if (apply.type->number_type() == kPyInt) {
      if (op == kPower && operands[1]->integer() == 2) op = kMultiply, operands[1] = operands[0];
      if (llvm::is_contained({kAdd, kSubtract, kMultiply, kNegative, kAbs, kFloorDivide, kPower, kLeftShift},
                             op)) {
        Inst* overflows =
            b_.Add({.kind = Kind::kOverflows, .dtype = DType::kBool, .op = op, .operands = operands});
        Check(b_.Not(overflows), &apply, Trap::Kind::kOverflow);
      }
    }
    return b_.Add({.kind = Kind::kCompute, .dtype = apply.type->dtype(), .op = op, .operands = operands});
  }

  /// Puts each declaration at the start of the innermost body that holds all its uses.
  void PlaceDeclarations() {
    if (out_.exits.size() > 1) routine_.results.push_back(out_.exit_taken);
    for (auto [_, variable] : out_.cells) routine_.results.push_back(variable);
    for (auto [_, variable] : out_.symbols) routine_.results.push_back(variable);
    // An instruction of the body in which a declaration must stand, as far as its uses have been seen.
    llvm::DenseMap<const Inst*, const Inst*> homes;
    Walk(routine_.root(), [&](const Inst* use) {
      if (!use->target || use->target->parent || use->target->is_global() || use->is(Kind::kExit)) return;
      const Inst*& home = homes.try_emplace(use->target, use).first->second;
      auto holds_use = [&] {
        const Inst* inside = use;
        while (inside && inside->parent != home->parent) inside = inside->parent;
        return inside && (!home->parent->is(Kind::kIf) || &inside->siblings() == &home->siblings());
      };
      while (!holds_use()) home = home->parent;
    });
    for (Inst* declaration : llvm::reverse(declarations_)) {
      const Inst* home =
          llvm::is_contained(routine_.results, declaration) ? nullptr : homes.lookup(declaration);
      Body& body = home ? home->siblings() : routine_.root()->body;
      declaration->parent = home ? home->parent : routine_.root();
      body.insert(body.begin(), declaration);
    }
  }

 public:
  llvm::DenseSet<Cell> needs_copy;

 private:
  FunctionFacts& facts_;
  const LoopShape& shape_;
  RaisedLoop& out_;
  const llvm::DenseSet<Cell>& copied_;
  const FuncGraph* root_;
  Builder b_;

  const FuncGraph* block_ = nullptr;
  int expanding_ = 0;
  llvm::DenseSet<Cell> own_cells_;
  llvm::DenseMap<Cell, Inst*> values_, memories_;
  llvm::DenseMap<const Atom*, Dim> symbols_;
  llvm::DenseMap<const FuncGraph*, Definitions> definitions_;
  llvm::DenseMap<const FuncGraph*, Inst*> labels_;  // For a header, that of the end of a trip.
  llvm::DenseMap<std::pair<const Node*, size_t>, Inst*> variables_;
  llvm::DenseMap<const void*, Inst*> live_outs_, results_;
  llvm::DenseSet<const Node*> inductions_;
  llvm::DenseSet<const Inst*> writable_;
  std::vector<Inst*> declarations_;
};

/// The small arrays that a loop only uses as work space, and that no one reads afterwards.
llvm::DenseSet<Cell> WorkSpaces(const FunctionFacts& facts, const LoopShape& shape) {
  const Plan& plan = facts.plan;
  llvm::DenseSet<Cell> needed, spaces;
  for (const FuncGraph* block : shape.blocks()) {
    for (const Step& step : facts.bodies.lookup(block))
      if (step.kind == Step::Kind::kClaim) needed.insert(plan.pinned.lookup_or(step.makes[0], step.makes[0]));
    for (const FuncGraph* target : block->tail() ? Targets(*block->tail()) : SmallVector<FuncGraph*, 2>())
      for (Cell cell : shape.contains(target) ? LiveCells() : plan.live_at.lookup(target))
        needed.insert(plan.pinned.lookup_or(cell, cell));
  }
  for (Cell cell : facts.bodies.lookup(shape.blocks().front()).front().makes)
    if (plan.pinned.contains(cell) && !needed.contains(plan.pinned.lookup(cell)) &&
        IsSmall(plan.cell_types[cell]) && !facts.maybe_absent.contains(cell))
      spaces.insert(cell);
  return spaces;
}

/// Follows the tensors of unknown origin through jumps and updates.
llvm::DenseSet<Cell> FindAbsent(const Plan& plan, const Bodies& bodies, bool is_entry) {
  llvm::DenseSet<Cell> absent;
  for (const Parameter* parameter : plan.regions.all().front()->parameters())
    if (!is_entry || !parameter->type->is_tensor()) absent.insert_range(plan.cells(parameter));
  for (size_t known = SIZE_MAX; std::exchange(known, absent.size()) != absent.size();) {
    for (const Step& step : plan.steps) {
      auto is_absent = [&](Cell cell) { return absent.contains(cell); };
      if (step.kind != Step::Kind::kEnter &&
          (step.kind == Step::Kind::kApply || llvm::any_of(step.takes, is_absent)))
        absent.insert_range(step.makes);
      const FuncGraph* target =
          step.kind == Step::Kind::kApply ? MatchBlock(cast<Apply>(step.node)->callee()) : nullptr;
      if (!target) continue;
      const Cells& parameters = bodies.lookup(target).front().makes;
      for (auto [i, parameter] : llvm::enumerate(parameters))
        if (parameters.size() != step.takes.size() || is_absent(step.takes[i])) absent.insert(parameter);
    }
  }
  return absent;
}

}  // namespace

FunctionFacts::FunctionFacts(Plan& plan, bool lends, bool is_entry) : plan(plan), bodies(BodiesOf(plan)) {
  if (bodies.empty()) return;
  maybe_absent = FindAbsent(plan, bodies, is_entry);
  WalkBinders(plan.regions.all().front(),
              [&](const Node* node, ArrayRef<const Atom*> bound, const SymbolSet&) {
                if (bound.empty()) return;
                bound_symbols[node].assign(bound.begin(), bound.end());
                const auto* bind = dyn_cast<Apply>(node);
                if (bind && bind->is(kBind) && bind->type->is_scalar() && bind->type->dtype() == DType::kI64)
                  binds[plan.cells(bind)[0]] = bind;
              });
  for (const Step& step : plan.steps)
    if (lends && step.kind != Step::Kind::kAllocate && step.kind != Step::Kind::kZeros &&
        step.kind != Step::Kind::kPrivate)
      maybe_lent.insert_range(step.makes);
}

std::unique_ptr<RaisedLoop> Raise(FunctionFacts& facts, FuncGraph* header, DimPool& pool, Refusal& refusal) {
  if (facts.LoopAt(header).entries.size() != 1) {
    refusal = {"it has several entries"};
    return nullptr;
  }
  LoopShape shape(facts, header);
  refusal = Inspect(facts, shape);
  llvm::DenseSet<Cell> copied = WorkSpaces(facts, shape);
  while (!refusal.text) {
    auto loop = std::make_unique<RaisedLoop>(pool);
    Raiser raiser(facts, shape, *loop, copied);
    raiser.Run();
    refusal = raiser.refusal;
    if (raiser.needs_copy.empty() && !refusal.text) {
      // Large scratch stays where its array is made, and may be needed beyond that body.
      if (!Verify(loop->routine)) return loop;
      refusal = {"an array that it makes outlives its branch or loop"};
    }
    copied.insert_range(raiser.needs_copy);
  }
  return nullptr;
}

}  // namespace sorus::native
