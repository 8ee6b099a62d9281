// The blocks, loops and jumps of a loop that is raised.
#include "backend/native/loops/raiser.h"

namespace sorus::native {

using Kind = Inst::Kind;

void Raiser::Run() {
  out_.blocks.assign(shape_.blocks().begin(), shape_.blocks().end());
  for (const FuncGraph* block : shape_.blocks())
    for (const Step& step : facts_.bodies.lookup(block)) own_cells_.insert_range(step.makes);
  const Step& entry = facts_.bodies.lookup(facts_.LoopAt(const_cast<FuncGraph*>(root_)).entries[0]).back();
  RaiseLoop(root_, &entry);
  PlaceDeclarations();
}

void Raiser::WithFollowers(ArrayRef<const FuncGraph*> followers, function_ref<void()> code) {
  if (followers.empty()) return code();
  const FuncGraph* last = followers.back();
  b_.Block([&](Inst* label) {
    labels_[last] = label;
    WithFollowers(followers.drop_back(), code);
  });
  ForEachLiveOut(shape_.LoopLeft(last->parent(), last), last, live_outs_, /*reads=*/true);
  shape_.is_header(last) ? RaiseLoop(last, nullptr) : RaiseBlock(last);
}

void Raiser::ForEachLiveOut(const FuncGraph* loop, const FuncGraph* target,
                            llvm::DenseMap<const void*, Inst*>& variables, bool reads) {
  auto variable = [&](const void* key, DType dtype) {
    Inst*& known = variables[key];
    return known ? known : known = Declare({.kind = Kind::kVariable, .dtype = dtype});
  };
  for (const FuncGraph* block = target->parent(); loop && shape_.IsIn(block, loop); block = block->parent()) {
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

void Raiser::RaiseBlock(const FuncGraph* block) {
  Enter(block, {});
  WithFollowers(shape_.Followers(block, false), [&] { RaiseEnd(block); });
}

void Raiser::Enter(const FuncGraph* block, ArrayRef<std::pair<const Parameter*, Dim>> known) {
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
      Inst* value = given != known.end() ? b_.Index(given->second) : b_.Get(VariableOf(parameter, i, dtype));
      if (is_number) Define(cell, value);
      Bind(parameter, word.dim, value);
    }
  }
  ArrayRef<Step> steps = facts_.bodies.lookup(block);
  for (const Step& step : steps.drop_front().drop_back()) RaiseStep(step);
}

bool Raiser::IsBoundSize(const Parameter* parameter, const Word& word) const {
  return word.kind == Word::Kind::kSize && !word.dim.is_unknown() &&
         llvm::is_contained(facts_.bound_symbols.lookup(parameter), word.dim.symbol());
}

Inst* Raiser::VariableOf(const Parameter* parameter, size_t word, DType dtype) {
  const Node* first = shape_.VariableOf(parameter);
  Inst*& variable = variables_[{first, word}];
  return variable ? variable : variable = Declare({.kind = Kind::kVariable, .dtype = dtype, .origin = first});
}

void Raiser::RaiseEnd(const FuncGraph* block) {
  const Step& step = facts_.bodies.lookup(block).back();
  if (step.kind == Step::Kind::kReturn) return;  // After a raise.
  const auto* jump = cast<Apply>(step.node);
  if (!jump->is(kSwitch)) return Jump(block, cast<FuncGraph>(jump->callee()), step);
  auto arm = [&](size_t i) { Jump(block, cast<FuncGraph>(jump->operand(i)), step); };
  b_.If(ValueOf(jump->operand(0)), [&] { arm(1); }, [&] { arm(2); });
}

void Raiser::Jump(const FuncGraph* from, const FuncGraph* to, const Step& step) {
  if (!shape_.contains(to)) return Leave(to);
  bool goes_back = shape_.is_header(to) && shape_.IsIn(from, to);
  if (!goes_back && shape_.is_inlined(to) && shape_.is_header(to)) return RaiseLoop(to, &step);
  Pass(to, step);
  ForEachLiveOut(shape_.LoopLeft(from, to), to, live_outs_, /*reads=*/false);
  if (!goes_back && shape_.is_inlined(to)) return RaiseBlock(to);
  b_.Exit(labels_[to]);
}

void Raiser::Pass(const FuncGraph* block, const Step& step) {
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
        Inst* value = word.absent ? b_.Constant(Number({type->dtype()})) : Scalar(b_, given.consume_front());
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

void Raiser::RaiseLoop(const FuncGraph* header, const Step* entry) {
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

void Raiser::RaiseTrip(const FuncGraph* header, ArrayRef<std::pair<const Parameter*, Dim>> known,
                       function_ref<void()> end) {
  b_.Block([&](Inst* next) {
    labels_[header] = next;
    Enter(header, known);
    WithFollowers(shape_.Followers(header, false), end);
  });
}

void Raiser::RaiseCounted(const FuncGraph* header, const CountedLoop& loop, const Step& entry) {
  SmallVector<std::pair<Dim, Dim>, 2> lines;  // The first value and the step of each induction.
  for (const Induction& each : loop.inductions) {
    size_t index = llvm::find(header->parameters(), each.parameter) - header->parameters().begin();
    lines.emplace_back(DimOf(cast<Apply>(entry.node)->operand(index)),
                       each.step ? DimOf(each.step) : each.constant);
  }
  auto [begin, end] = RangeOfCounter(lines[0].first, DimOf(loop.bound), lines[0].second, loop.includes_bound);
  auto on_trip = [&, begin = begin](Dim counter) {
    SmallVector<std::pair<const Parameter*, Dim>, 2> values;
    for (auto [each, line] : llvm::zip(loop.inductions, lines))
      values.emplace_back(each.parameter, line.first + (counter - begin) * line.second);
    if (llvm::any_of(values, [](const auto& each) { return each.second.is_unknown(); }))
      Refuse("its counter is too large", header);
    return values;
  };
  const Step& test = facts_.bodies.lookup(header).back();
  if (header == root_) OpenRings();
  b_.For(begin, end, [&, begin = begin](Dim counter) {
      if (header == root_) TurnRings(counter - begin);
      RaiseTrip(header, on_trip(counter), [&] { Jump(header, loop.stay, test); });
    })->origin = header;
  // The header runs once more, for the test that fails.
  Dim last = routine_.DimOf(b_.Compute(ScalarOp::kMaximum, {b_.Index(begin), b_.Index(end)}));
  if (header == root_) CloseRings(last - begin);
  Enter(header, on_trip(last));
  Jump(header, loop.leave, test);
}

std::pair<Dim, Dim> Raiser::RangeOfCounter(Dim start, Dim bound, Dim step, bool includes_bound) {
  using enum ScalarOp;
  if (step == 1 && !includes_bound) return {start, bound};
  if (step == -1 && !includes_bound && !(-1 - start - bound).is_unknown()) return {-1 - start, -1 - bound};
  Dim distance = step.range().low > 0 ? bound - start : start - bound;
  if (step.constant() && IsBounded(RangeOf(start)) && IsBounded(RangeOf(bound)) &&
      IsBounded(RangeOf(distance + includes_bound - 1)))
    return step == 1
               ? std::pair(start, bound + 1)
               : std::pair<Dim, Dim>(0, FloorDiv(distance + includes_bound - 1, std::abs(step.offset())) + 1);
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

void Raiser::Leave(const FuncGraph* target) {
  auto* exit = llvm::find_if(out_.exits, [&](const RaisedLoop::Exit& each) { return each.target == target; });
  if (exit != out_.exits.end()) Refuse("two of its exits meet", target);
  if (!rings_.empty() && !out_.turns) Refuse("it replaces an array", plan_.cell_origins[rings_[0][0]]);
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

RaisedLoop::Exit Raiser::HandOver(const FuncGraph* target) {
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
      // All exits fill one buffer, since the block where they meet may use it.
      auto [known, is_new] = fresh_.try_emplace(cell);
      if (is_new)
        known->second = out_.fresh.emplace_back(facts_.plan.NewCell(type, plan_.cell_origins[cell]));
      source = known->second;
      Copy(memory, Environment::Memory(source), type);
    }
    exit.buffers.emplace_back(cell, source);
    exit.retains.push_back(source);
  }
  return exit;
}

void Raiser::PlaceDeclarations() {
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

}  // namespace sorus::native
