#include "backend/native/llvm/emit_function.h"

#include "abstract/types/symbols.h"
#include "backend/native/llvm/arithmetic.h"
#include "backend/native/llvm/emit_routine.h"
#include "backend/native/llvm/routine_emitter.h"
#include "backend/native/llvm/stopwatch.h"
#include "backend/native/llvm/tidy.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Form = Primitive::Form;

/// The most operations that an arm may hold and still be computed when it is not taken.
constexpr size_t kMaxSpeculated = 4;

bool IsCheap(const Apply& apply) {
  using enum ScalarOp;
  const OpDef* op = OperatorOf(&apply);
  if (!op) return apply.is(kSize);
  bool shifts = (op->scalar == kFloorDivide || op->scalar == kRemainder) && apply.operand(1)->integer();
  return shifts || CostOf(*op->scalar) == 1;
}

class FunctionEmitter {
 public:
  FunctionEmitter(Unit& unit, const Plan& plan, const RaisedLoops& loops, llvm::Function* function)
      : f_(unit, plan, function),
        loops_(loops),
        stopwatch_(f_),
        e_(f_.e),
        regions_(plan.regions),
        graph_(regions_.all().front()),
        is_entry_(f_.is_entry()) {
    for (const Step& step : plan.steps)
      if (step.kind == Step::Kind::kEnter) starts_[step.node] = &step;
  }

  void Run() {
    bool skipping = false;
    for (const Step& step : f_.plan.steps) {
      if (step.kind == Step::Kind::kEnter || step.kind == Step::Kind::kLeave)
        skipping = absorbed_.contains(step.node);
      auto raised = step.kind == Step::Kind::kEnter ? loops_.find(step.node) : loops_.end();
      if (raised != loops_.end()) {
        EmitRaised(*raised->second);
      } else if (!skipping) {
        Emit(step);
      }
      skipping = step.kind != Step::Kind::kLeave && (skipping || raised != loops_.end());
    }
    Tidy(*e_.function, e_.machine.has_masks);
    // An entry without a tight loop gains too little from optimisation. A very long one costs too much, since
    // the time to optimise grows faster than a function's length.
    constexpr unsigned kVeryLong = 10'000;
    if (is_entry_ && (!f_.plan.has_tight_loop || e_.function->getInstructionCount() > kVeryLong)) {
      e_.function->addFnAttr(llvm::Attribute::OptimizeNone);
      e_.function->addFnAttr(llvm::Attribute::NoInline);
    }
  }

 private:
  /// Where jumps arrive: the start of a block, or the end of a region.
  struct Port {
    BasicBlock* block = nullptr;
    Values phis;
  };
  /// The way out of a block: to a block, to the opener of its region, or if `to` is null out of the function.
  struct Exit {
    const Node* to;
    Values words;
  };

  void Emit(const Step& step) {
    for (Cell cell : step.retains) f_.Retain(f_.Get(cell));
    switch (step.kind) {
      case Step::Kind::kEnter:
        Enter(*cast<FuncGraph>(step.node));
        if (regions_.is_loop(cast<FuncGraph>(step.node))) f_.Poll(step.node);
        break;
      case Step::Kind::kApply: EmitApply(step, *cast<Apply>(step.node)); break;
      case Step::Kind::kResume: Receive(step.node, step.node->type, Arrive(step.node)); break;
      case Step::Kind::kReturn: Take(ExitOf(step)); break;
      case Step::Kind::kLeave: f_.LeaveScope(); break;
      default: stopwatch_.Time(step, [&] { EmitTensorStep(f_, step); });
    }
    for (Cell cell : step.releases) f_.Release(cell);
  }

  void Receive(const Node* node, Type formal, ArrayRef<Value*> words) { f_.Receive(node, formal, words); }

  // Control flow.

  Port& PortOf(const Node* node) {
    Port& port = ports_[node];
    if (port.block) return port;
    port.block = e_.NewBlock();
    const auto* block = dyn_cast<FuncGraph>(node);
    for (const Word& word : block ? LayoutOfParameters(*block) : LayoutOf(node->type))
      port.phis.push_back(llvm::PHINode::Create(TypeOf(e_.getContext(), word), 2, "", port.block));
    return port;
  }

  Values Arrive(const Node* node) {
    Port& port = PortOf(node);
    port.block->moveAfter(&e_.function->back());
    e_.SetInsertPoint(port.block);
    return port.phis;
  }

  Values TakeArguments() {
    SmallVector<Word> layout = LayoutOfParameters(*graph_);
    Values words = f_.LoadWords(f_.Words(layout.size()), layout);
    if (is_entry_) return words;
    llvm::Argument* next = e_.function->getArg(0);
    for (auto [word, in_register] : llvm::zip(words, InRegisters(layout)))
      if (in_register) word = ++next;
    return words;
  }

  void Enter(const FuncGraph& graph) {
    Values words = graph.is_block() ? Arrive(&graph) : TakeArguments();
    f_.EnterScope();
    f_.EnterBlock(graph);
    stopwatch_.EnterGraph(graph);
    for (auto [cell, buffer] : handed_over_.lookup(&graph))
      f_.Set(f_.plan.pinned.lookup_or(cell, cell), buffer);
    ArrayRef<Value*> rest = words;
    for (const Parameter* parameter : graph.parameters()) f_.Receive(parameter, parameter->type, rest);
  }

  /// Emits a whole loop in the place of its header.
  void EmitRaised(const RaisedLoop& loop) {
    Enter(*loop.blocks.front());
    absorbed_.insert_range(llvm::drop_begin(loop.blocks));
    for (Cell cell : loop.fresh)
      EmitTensorStep(f_, {Step::Kind::kAllocate, loop.blocks.front(), {}, {}, {cell}});
    for (const Cells& ring : loop.rings)
      for (Cell cell : ring)
        EmitTensorStep(f_, {Step::Kind::kAllocate, loop.blocks.front(), {}, {cell}, {cell}});
    Values results = EmitRoutine(f_, loop.routine);
    auto result = [&](const Inst* variable) {
      return results[llvm::find(loop.routine.results, variable) - loop.routine.results.begin()];
    };
    for (auto [cell, variable] : loop.cells) f_.Set(cell, result(variable));
    for (const Cells& ring : loop.rings) {
      Values buffers(llvm::map_range(ring, [&](Cell cell) { return f_.Get(cell); }));
      for (Cell cell : ring) {
        f_.Set(cell, InRing(e_, buffers, result(loop.turns)));
        std::ranges::rotate(buffers, buffers.begin() + 1);
      }
    }
    for (auto [symbol, variable] : loop.symbols) f_.Rebind(*symbol, result(variable));
    for (auto [i, exit] : llvm::enumerate(loop.exits)) {
      BasicBlock *here = e_.NewBlock(), *others = e_.NewBlock();
      bool is_last = i + 1 == loop.exits.size();
      e_.CreateCondBr(is_last ? e_.getTrue() : e_.CreateICmpEQ(result(loop.exit_taken), e_.Int(i)), here,
                      others);
      e_.SetInsertPoint(here);
      Leave(loop, exit);
      e_.SetInsertPoint(others);
    }
    e_.CreateUnreachable();
  }

  void Leave(const RaisedLoop& loop, const RaisedLoop::Exit& exit) {
    Cells releases = exit.releases;
    releases.append(loop.fresh);
    for (Cell cell : exit.retains) {
      // To gain a reference and lose one is to do nothing.
      auto* same =
          llvm::find_if(releases, [&](Cell other) { return f_.plan.pinned.lookup_or(other, other) == cell; });
      same == releases.end() ? f_.Retain(f_.Get(cell)) : void(releases.erase(same));
    }
    for (Cell cell : releases) f_.Release(cell);
    // Other exits may still need the old buffers, and the blocks after this one are emitted later.
    for (auto [cell, source] : exit.buffers) handed_over_[exit.target].emplace_back(cell, f_.Get(source));
    Take({exit.target});
  }

  Values Arguments(const Apply& call) {
    Values words;
    for (auto [i, parameter] : llvm::enumerate(cast<FuncGraph>(call.callee())->parameters()))
      words.append(f_.Send(call.operand(i), parameter->type));
    return words;
  }

  /// For a return or a jump.
  Exit ExitOf(const Step& step) {
    if (const auto* jump = dyn_cast<Apply>(step.node)) return {jump->callee(), Arguments(*jump)};
    const auto* graph = cast<FuncGraph>(step.node);
    const Node* opener = regions_.opener(graph);
    return {opener, f_.Send(graph->result(), (opener ? opener : graph_)->type)};
  }

  void Take(const Exit& exit) {
    if (!exit.to) {
      stopwatch_.Return();
      f_.PassWords(exit.words);
      e_.CreateRet(e_.getInt32(0));
      return;
    }
    Port& port = PortOf(exit.to);
    for (auto [phi, word] : llvm::zip(port.phis, exit.words))
      cast<llvm::PHINode>(phi)->addIncoming(word, e_.GetInsertBlock());
    e_.CreateBr(port.block);
  }

  /// The steps that follow are never reached, but still need somewhere to go.
  void Return(Value* status) {
    e_.CreateRet(status);
    e_.SetInsertPoint(e_.NewBlock());
  }

  void EmitSwitch(const Step& step, const Apply& apply) {
    Value* condition = f_.Get(apply.operand(0));
    if (step.drops[0].empty() && step.drops[1].empty() && !f_.unit.profile && Speculate(apply, condition))
      return;
    BasicBlock* arms[2];
    for (auto [i, arm] : llvm::enumerate(arms)) {
      arm = PortOf(apply.operand(i + 1)).block;
      if (step.drops[i].empty()) continue;
      llvm::IRBuilderBase::InsertPointGuard guard(e_);
      e_.SetInsertPoint(arm = e_.NewBlock());
      for (Cell cell : step.drops[i]) f_.Release(cell);
      Take({apply.operand(i + 1)});
    }
    e_.CreateCondBr(condition, arms[0], arms[1]);
  }

  /// The last step of an arm that holds only a few cheap operations on scalars, or null.
  const Step* EndOfSmallArm(const Node* arm) {
    if (!arm->has_one_use()) return nullptr;
    for (const Step& step : ArrayRef(starts_[arm] + 1, kMaxSpeculated + 1)) {
      if (!step.retains.empty() || (step.kind != Step::Kind::kApply && step.kind != Step::Kind::kReturn))
        break;
      const auto* apply = dyn_cast<Apply>(step.node);
      if (!apply || MatchBlock(apply->callee()))
        return (&step)[1].kind == Step::Kind::kLeave ? &step : nullptr;
      if (!IsCheap(*apply)) break;
    }
    return nullptr;
  }

  /// If-conversion: computes two small arms that have the same target, and selects, to avoid a misprediction.
  bool Speculate(const Apply& apply, Value* condition) {
    const Step* ends[] = {EndOfSmallArm(apply.operand(1)), EndOfSmallArm(apply.operand(2))};
    auto target = [](const Step* end) {
      return isa<Apply>(end->node) ? cast<Apply>(end->node)->callee() : nullptr;
    };
    if (!ends[0] || !ends[1] || target(ends[0]) != target(ends[1])) return false;
    Exit exits[2];
    SmallVector<std::tuple<Value*, const Node*, size_t>> overflows;
    for (auto [i, end] : llvm::enumerate(ends)) {
      absorbed_.insert(apply.operand(i + 1));
      for (const Step& step : ArrayRef(starts_[apply.operand(i + 1)] + 1, end))
        overflows.emplace_back(EmitScalar(*cast<Apply>(step.node)), step.node, i);
      exits[i] = ExitOf(*end);
    }
    for (auto [word, other] : llvm::zip(exits[0].words, exits[1].words)) {
      word = e_.Select(condition, word, other);
      if (auto* select = dyn_cast<llvm::SelectInst>(word))
        select->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(e_.getContext(), {}));
    }
    // Only an overflow in the arm that is taken counts. Tests come last, to keep the arithmetic in one block.
    for (auto [overflowed, node, arm] : overflows) {
      if (ConstantOf(overflowed) == 0) continue;
      e_.Unless(overflowed, condition, [&, node = node, arm = arm] {
        f_.FailIf(arm ? e_.CreateNot(condition) : condition, Trap::Kind::kOverflow, node);
        return condition;
      });
    }
    Take(exits[0]);
    return true;
  }

  void EmitCall(const Apply& apply) {
    auto* callee = cast<FuncGraph>(apply.callee());
    SmallVector<Word> layout = LayoutOf(callee->type);
    // A call that never returns only looks like a tail call, since whatever followed it is gone.
    bool is_tail = !is_entry_ && apply.is_tail() && !regions_.opener(apply.parent()) &&
                   !callee->type->is_never() && layout == LayoutOf(graph_->type);
    if (f_.unit.interface.recursive) f_.Poll(&apply);
    if (f_.unit.interface.recursive && !is_tail) {
      Value* limit = e_.Load(e_.ptr, e_.Field(f_.call, offsetof(SorusCall, stack_limit)));
      f_.FailIf(e_.CreateICmpULT(e_.CreateStackSave(), limit), Trap::Kind::kTooDeep, &apply);
    }
    Values words = Arguments(apply), arguments{f_.call};
    Value* spilled = f_.Words(words.size());
    for (auto [i, word, in_register] : llvm::enumerate(words, InRegisters(LayoutOfParameters(*callee))))
      in_register ? arguments.push_back(word) : e_.Store(word, e_.Word(spilled, i));
    llvm::CallInst* status = e_.CreateCall(f_.unit.FunctionOf(callee), arguments);
    status->setCallingConv(llvm::CallingConv::Tail);
    if (is_tail) {
      status->setTailCallKind(llvm::CallInst::TCK_MustTail);
      return Return(status);
    }
    f_.ExitIf(e_.CreateIsNotNull(status), [&] { return status; });
    Receive(&apply, callee->type, f_.LoadWords(f_.Words(layout.size()), layout));
  }

  // Applications.

  void EmitApply(const Step& step, const Apply& apply) {
    if (const FuncGraph* target = MatchBlock(apply.callee())) {
      stopwatch_.Jump(*apply.parent(), *target);
      return Take(ExitOf(step));
    }
    if (!apply.primitive()) return EmitCall(apply);
    switch (apply.primitive()->form) {
      case Form::kOperator:
      case Form::kSize: return f_.FailIf(EmitScalar(apply), Trap::Kind::kOverflow, &apply);
      case Form::kSwitch: return EmitSwitch(step, apply);
      case Form::kCheck:
        return f_.ExitIf(e_.CreateNot(f_.Get(apply.operand(0))), [&] { return Message(apply, 3); });
      case Form::kRaise: return Return(Message(apply, 2));
      case Form::kPrint: e_.Call("sorus_print", e_.getVoidTy(), {f_.call, Message(apply, 1)}); return;
      case Form::kBind:
        for (auto [word, value] : llvm::zip(LayoutOf(apply.type), f_.Send(apply.operand(0), apply.type)))
          f_.Bind(word.dim, value);
        return;
      case Form::kUndefined:
        return ForEachBareSymbol(apply.type, [&](const Atom& symbol) { f_.Bind(symbol.self, e_.Int(0)); });
      case Form::kRefNew:
      case Form::kRefLoad:
      case Form::kRefTake:
      case Form::kRefStore:
      case Form::kRefSame:
      case Form::kPublish: return EmitObjectOperation(f_, apply);
      default: return EmitListOperation(f_, apply);
    }
  }

  /// Passes the values of a message to the host, and gives its trap id.
  Value* Message(const Apply& apply, size_t first) {
    Values words;
    for (size_t i = first; i < apply.size(); ++i)
      words.append(f_.Send(apply.operand(i), apply.operand(i)->type));
    f_.PassWords(words);
    return f_.NewTrap(Trap::Kind::kMessage, &apply);
  }

  /// Gives whether it overflowed.
  Value* EmitScalar(const Apply& apply) {
    Checked result = ComputeScalar(apply);
    f_.Set(f_.plan.cells(&apply)[0], result.value);
    return result.overflows;
  }

  Checked ComputeScalar(const Apply& apply) {
    if (apply.is(kSize)) return {f_.Evaluate(apply.type->value()), e_.getFalse()};
    ScalarOp op = *OperatorOf(&apply)->scalar;
    Values operands;
    DType from = DType::kBool;
    for (const Node* operand : apply.operands())
      if (operand->type->is_scalar()) operands.push_back(f_.Get(operand)), from = operand->type->dtype();
    if (op == ScalarOp::kCast) return {Convert(e_, operands[0], from, apply.type->dtype()), e_.getFalse()};
    if (apply.type->number_type() != kPyInt) return {Compute(e_, op, from, operands), e_.getFalse()};
    return ComputeChecked(e_, op, operands);
  }

  FunctionContext f_;
  const RaisedLoops& loops_;
  Stopwatch stopwatch_;
  Emitter& e_;
  const Regions& regions_;
  const FuncGraph* graph_;
  bool is_entry_;
  std::unordered_map<const Node*, Port> ports_;
  llvm::DenseMap<const Node*, const Step*> starts_;
  llvm::DenseMap<const Node*, SmallVector<std::pair<Cell, Value*>, 2>> handed_over_;  // By a raised loop.
  llvm::DenseSet<const Node*> absorbed_;  // Blocks whose steps have been emitted with another's.
};

}  // namespace

void EmitFunction(Unit& unit, const Plan& plan, const RaisedLoops& loops, llvm::Function* function) {
  FunctionEmitter(unit, plan, loops, function).Run();
}

}  // namespace sorus::native
