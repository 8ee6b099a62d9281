// The two places where a routine's instructions run: in the function that it belongs to, and in the tasks of
// a parallel, which are functions of their own.
#include "backend/native/llvm/emit_routine.h"

#include "backend/kernels/kernels.h"
#include "backend/native/llvm/emit_function.h"
#include "backend/native/llvm/routine_emitter.h"
#include "ops/ops.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// The trap id by which a task says that a speculation has failed.
constexpr int64_t kSpeculation = -1;

Combiner CombinerOf(ScalarOp op) {
  switch (op) {
    case ScalarOp::kAdd: return Combiner::kSum;
    case ScalarOp::kMultiply: return Combiner::kProduct;
    case ScalarOp::kMinimum: return Combiner::kMinimum;
    default: return Combiner::kMaximum;
  }
}

/// Emits a LoopNest. What it needs from the function around it becomes its inputs.
class TaskEmitter final : public RoutineEmitter {
 public:
  TaskEmitter(Emitter& e, const Routine& routine, const Inst& parallel, RoutineEmitter& outer,
              FunctionContext& f)
      : RoutineEmitter(e, routine), parallel_(parallel), outer_(outer), f_(f) {}

  void Run() {
    BasicBlock* body = e_.NewBlock();
    entry_end_ = e_.CreateBr(body);
    end_ = e_.NewBlock();
    e_.SetInsertPoint(body);
    may_fail_ = Find(&parallel_, Kind::kCheck) != nullptr;
    Emit(parallel_.body);
    e_.CreateBr(end_);
    e_.SetInsertPoint(end_);
    FreeScratch();
    e_.CreateRetVoid();
  }

  Values inputs;                        ///< In the function around it.
  llvm::AllocaInst* failure = nullptr;  ///< A TaskFailure there, if a task may fail.
  size_t message_words = 0;

 private:
  Value* Argument(unsigned i) const { return e_.function->getArg(i); }

  /// `key` and `bytes` identify the input, which `fetch` emits in the function around this one.
  Value* Input(const void* key, int64_t bytes, function_ref<Value*()> fetch) {
    Value*& known = loaded_[{key, bytes}];
    if (known) return known;
    llvm::IRBuilderBase::InsertPointGuard guard(e_);
    e_.SetInsertPoint(entry_end_);
    inputs.push_back(fetch());
    return known = e_.Load(inputs.back()->getType(), e_.Word(Argument(0), inputs.size() - 1));
  }

  Value* Import(const Inst* value) override {
    auto part = [&](unsigned which) {
      return Input(value, which, [&] { return f_.e.Part(outer_.ValueOf(value), which); });
    };
    Value* first = part(0);
    return IsComplex(value->dtype) ? e_.Pair(first, part(1)) : first;
  }

  Value* Import(const Atom& symbol) override {
    return Input(&symbol, 0, [&] { return outer_.ValueOf(symbol); });
  }

  Value* Import(const Inst* memory, int64_t bytes) override {
    if (memory == parallel_.target) return e_.Offset(e_.getInt8Ty(), Argument(3), e_.Int(bytes));
    return Input(memory, bytes,
                 [&] { return f_.e.Offset(e_.getInt8Ty(), outer_.StartOf(memory), e_.Int(bytes)); });
  }

  Value* Call() override {
    return Input(&f_, 0, [&] { return f_.call; });
  }

  Value* Failure() {
    return Input(this, 0, [&] { return failure = cast<llvm::AllocaInst>(f_.e.Stack(e_.i64)); });
  }

  void Fail(Trap::Kind trap, const Node* origin, const Values& message) override {
    message_words = std::max(message_words, message.size());
    Value* words = e_.Stack(llvm::ArrayType::get(e_.i64, std::max<size_t>(message.size(), 1)));
    for (auto [i, value] : llvm::enumerate(message)) e_.Store(value, e_.Word(words, i));
    // As an input, a trap id lets nests that differ only in it share their code.
    Value* id = !origin                         ? e_.getInt32(kSpeculation)
                : trap != Trap::Kind::kNoMemory ? f_.NewTrap(trap, origin)
                                                : Input(origin, 0, [&] { return f_.NewTrap(trap, origin); });
    e_.Call("sorus_fail_task", e_.getVoidTy(),
            {Call(), Failure(), Argument(1), id, words, e_.Int(message.size())});
    e_.CreateBr(end_);
  }

  void EmitPoll(const Inst& /*poll*/) override {
    Value* address =
        Before(0, [&] { return e_.Load(e_.ptr, e_.Field(Call(), offsetof(SorusCall, task_interrupt))); });
    auto leave_if = [&](Value* condition) {
      BasicBlock* next = e_.NewBlock();
      e_.BranchRarely(condition, end_, next);
      e_.SetInsertPoint(next);
    };
    auto ask = [&] {
      Value* stops = e_.Stack(e_.getInt8Ty());
      e_.CallKeepingRegisters("sorus_nest_interrupted", {Call(), stops});
      leave_if(e_.Load(e_.getInt1Ty(), stops));
    };
    e_.If(e_.CreateIsNotNull(e_.CreateLoad(e_.getInt8Ty(), address, /*isVolatile=*/true)), ask,
          /*is_rare=*/true);
    // The serial loop would never have got here.
    if (may_fail_)
      leave_if(e_.CreateICmpSLT(e_.CreateLoad(e_.i64, Failure(), /*isVolatile=*/true), Argument(1)));
  }

  Value* EmitPart(const Inst& part) override { return Argument(std::array{1, 2, 4, 5}[part.cell]); }
  Value* EmitParallel(const Inst& /*parallel*/) override {
    FailInternally("a parallel lies in no other", __FILE_NAME__, __LINE__);
  }
  void EmitProduct(const Inst& nest) override { EmitFor(nest); }

  const Inst& parallel_;
  RoutineEmitter& outer_;
  FunctionContext& f_;
  llvm::Instruction* entry_end_ = nullptr;
  BasicBlock* end_ = nullptr;
  bool may_fail_ = false;
  llvm::SmallDenseMap<std::pair<const void*, int64_t>, Value*, 8> loaded_;
};

class InPlaceEmitter final : public RoutineEmitter {
 public:
  InPlaceEmitter(FunctionContext& f, const Routine& routine, function_ref<void(Value*)> call_kernel = {})
      : RoutineEmitter(f.e, routine), f_(f), call_kernel_(call_kernel) {}

  Values Run() {
    const Inst* root = routine_.root();
    Find(root, Kind::kExit) ? EmitBlock(*root) : Emit(root->body);
    FreeScratch();
    return Values(llvm::map_range(routine_.results, [&](const Inst* variable) { return Get(variable); }));
  }

 private:
  Value* Import(const Inst* value) override {
    Value* held = f_.Get(value->cell);
    return f_.plan.is_counted(value->cell) ? e_.Load(e_.i64, e_.Field(held, offsetof(Buffer, length))) : held;
  }
  Value* Import(const Atom& symbol) override { return f_.ValueOf(symbol); }
  Value* Import(const Inst* memory, int64_t bytes) override {
    return e_.Offset(e_.getInt8Ty(), f_.Data(memory->cell), e_.Int(bytes));
  }
  Value* Call() override { return f_.call; }

  void Fail(Trap::Kind trap, const Node* origin, const Values& message) override {
    if (!message.empty()) f_.PassWords(message);
    e_.CreateRet(f_.NewTrap(trap, origin));
  }

  void EmitPoll(const Inst& poll) override {
    f_.Poll(poll.origin ? poll.origin : f_.plan.regions.all().front());
  }
  Value* EmitPart(const Inst& /*part*/) override {
    FailInternally("a part lies in a parallel", __FILE_NAME__, __LINE__);
  }

  Value* EmitParallel(const Inst& parallel) override {
    Emitter inner(f_.unit.NewTask(), e_.machine);
    TaskEmitter task(inner, routine_, parallel, *this, f_);
    task.Run();
    if (task.failure) {
      task.failure->setAllocatedType(
          llvm::ArrayType::get(e_.i64, (sizeof(TaskFailure) / 8) + task.message_words));
      e_.Store(e_.Int(Interval().high), task.failure);
    }
    llvm::Function* function = f_.unit.FinishTask(inner.function);
    call_kernel_ ? HandToKernel(function, task.inputs) : Launch(parallel, function, task.inputs);
    return task.failure ? RaiseFailure(task.failure, task.message_words) : e_.getFalse();
  }

  /// Reads the matrices off the loops, which FindProducts has made.
  void EmitProduct(const Inst& nest) override {
    SmallVector<const Inst*, 3> loops{&nest}, accesses;
    Walk(&nest, [&](const Inst* inst) {
      if (inst->is_loop()) loops.push_back(inst);
      if (inst->accesses_memory()) accesses.push_back(inst);
    });
    if (loops.size() != 3 || accesses.size() != 3) return EmitFor(nest);
    const Inst *i = loops[0], *j = loops[1], *k = loops[2];
    Values tensors, layouts;
    for (auto [access, rows, columns] :
         {std::tuple(accesses[2], i, j), std::tuple(accesses[0], i, k), std::tuple(accesses[1], k, j)}) {
      Dim down = *Coefficient(access->index, rows->symbol),
          across = *Coefficient(access->index, columns->symbol);
      // A kernel reads only the address of a Buffer's data.
      Value* buffer = tensors.emplace_back(e_.Stack(llvm::ArrayType::get(e_.getInt8Ty(), sizeof(Buffer))));
      e_.Store(StartOf(access->target), e_.Field(buffer, offsetof(Buffer, data)));
      Dim offset = access->index - down * rows->symbol->self - across * columns->symbol->self;
      for (Dim word :
           {Dim(static_cast<int>(access->dtype)), Dim(2), offset, rows->index, columns->index, down, across})
        layouts.push_back(Evaluate(word));
    }
    e_.If(e_.CreateIsNotNull(Evaluate(Min(i->index, j->index))), [&] {
      CallKernel(f_, FindKernel(kMatmul.kernel, accesses[0]->dtype)->symbol, tensors, layouts, nest.origin);
    });
  }

  void HandToKernel(llvm::Function* function, const Values& inputs) {
    Value* epilogue = e_.Stack(llvm::ArrayType::get(e_.i64, 1 + inputs.size()));
    e_.Store(function, epilogue);
    f_.StoreWords(e_.Word(epilogue, 1), inputs);
    call_kernel_(epilogue);
  }

  void Launch(const Inst& parallel, llvm::Function* function, const Values& inputs) {
    Value *count = Evaluate(parallel.index), *work = ValueOf(parallel.operands[0]),
          *terms = Evaluate(parallel.terms);
    Value* result = parallel.target ? StartOf(parallel.target) : llvm::Constant::getNullValue(e_.ptr);
    bool is_open_ended = parallel.is_user_loop && Find(&parallel, Kind::kPoll);
    Stopping stopping = f_.taken_fields || parallel.is_tiling ? Stopping::kNever
                        : is_open_ended                       ? Stopping::kAnywhere
                                                              : Stopping::kIfLong;
    Values words;
    bool is_direct = ConstantOf(work).value_or(kLongWork) < 2 * Grain() && ConstantOf(count) > 0 &&
                     parallel.begin == 0 && !is_open_ended;
    if (!is_direct) {
      Value* step =
          parallel.begin == 0 ? e_.Int(parallel.lanes > 1 ? kMaxLanes : 1) : Evaluate(-parallel.begin);
      if (parallel.is_user_loop && parallel.begin == 0) step = e_.Int(parallel.lanes);
      words = {function, count, step, work, e_.Int(static_cast<int64_t>(stopping))};
      DType dtype = parallel.constant.dtype();
      if (parallel.target)
        words.append({result, Evaluate(parallel.shape[0] * ByteSize(dtype)), terms,
                      e_.Int(static_cast<int>(dtype)), e_.Int(static_cast<int>(CombinerOf(parallel.op)))});
    }
    words.append(inputs);
    Value* address = f_.Words(words.size());
    f_.StoreWords(address, words);
    if (is_direct)
      return void(e_.CreateCall(function, {address, e_.Int(0), count, result, e_.Int(0), terms}));
    e_.Call(parallel.target ? "sorus_launch_reduction" : "sorus_launch", e_.getVoidTy(),
            {f_.call, f_.NewTrap(Trap::Kind::kNoMemory, parallel.origin)});
  }

  /// Raises a task's error, if there is one. Gives whether a speculation has failed.
  Value* RaiseFailure(Value* failure, size_t message_words) {
    Value* has_failed = e_.CreateICmpNE(e_.Load(e_.i64, failure), e_.Int(Interval().high));
    auto raise = [&] {
      Value* id = e_.Load(e_.getInt32Ty(), e_.Field(failure, offsetof(TaskFailure, trap_id)));
      f_.ExitIf(e_.CreateICmpNE(id, e_.getInt32(kSpeculation)), [&] {
        Value* values = e_.Field(failure, sizeof(TaskFailure));
        f_.PassWords(Values(llvm::map_range(llvm::seq(message_words),
                                            [&](size_t i) { return e_.Load(e_.i64, e_.Word(values, i)); })));
        return id;
      });
    };
    e_.If(has_failed, raise, /*is_rare=*/true);
    return has_failed;
  }

  FunctionContext& f_;
  function_ref<void(Value*)> call_kernel_;  // Runs the parallel, if that is an epilogue.
};

}  // namespace

Values EmitRoutine(FunctionContext& f, const Routine& routine) { return InPlaceEmitter(f, routine).Run(); }

void EmitEpilogue(FunctionContext& f, const Routine& routine, function_ref<void(Value*)> call) {
  InPlaceEmitter(f, routine, call).Run();
}

}  // namespace sorus::native
