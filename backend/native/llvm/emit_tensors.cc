// The part of a tensor operation that lies in its function: making buffers, and starting nests and kernels.
#include "backend/native/llvm/emit_function.h"
#include "backend/native/llvm/emit_routine.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

Value* MemoryTrap(FunctionContext& f, const Step& step) {
  return f.NewTrap(Trap::Kind::kNoMemory, step.node);
}

void CheckSize(FunctionContext& f, const Step& step) {
  // The count is a double, which cannot wrap and still gives 0 if any factor is 0.
  Emitter& e = f.e;
  Value* count = e.Constant(Number::Float(1));
  for (Dim dim : step.node->type->shape())
    for (Dim factor : Factors(dim))
      count = e.CreateFMul(count, e.CreateSIToFP(f.Evaluate(factor), count->getType()));
  count = e.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, count);
  f.FailIf(e.CreateFCmpUGT(count, e.Constant(Number::Float(kMaxElements))), Trap::Kind::kNoMemory, step.node);
}

/// Whether a step that takes a buffer must trade it for another.
Value* NeedsAnother(FunctionContext& f, const Step& step, Value* buffer) {
  Emitter& e = f.e;
  if (step.kind == Step::Kind::kAllocate) return f.IsShared(buffer);
  Value* owners = e.Load(e.i64, buffer);
  if (step.kind == Step::Kind::kClaim) return e.CreateICmpNE(e.CreateAnd(owners, ~Buffer::kLent), e.Int(1));
  return e.CreateICmpEQ(e.CreateLShr(owners, llvm::Log2_64(Buffer::kLent)), e.Int(1));
}

void Allocate(FunctionContext& f, const Step& step) {
  if (f.plan.pinned.contains(step.makes[0])) return;
  Type type = f.plan.cell_types[step.makes[0]];
  auto call = [&](StringRef service, Values arguments) {
    arguments.append({f.Evaluate(Product(type->shape()) * ByteSize(type->dtype())), MemoryTrap(f, step)});
    return f.e.Call(service, f.e.ptr, arguments);
  };
  if (step.takes.empty())
    return f.Set(step.makes[0],
                 call(step.kind == Step::Kind::kZeros ? "sorus_allocate_zeros" : "sorus_allocate", {f.call}));
  Value* old = f.Get(step.takes[0]);
  f.Set(step.makes[0], f.e.Unless(NeedsAnother(f, step, old), old, [&] {
    return call(step.kind == Step::Kind::kClaim ? "sorus_claim_tensor" : "sorus_own_tensor", {f.call, old});
  }));
}

void RunNest(FunctionContext& f, const Nest& nest) {
  Routine routine(f.unit.dims);
  LowerAlone(routine, nest, f.plan);
  ScheduleNest(routine, nest, f.unit.schedule);
  for (Value* result : EmitRoutine(f, routine)) f.Set(nest.stages().front().target, result);
}

void RunKernel(FunctionContext& f, const Step& step) {
  Emitter& e = f.e;
  Values tensors, layouts;
  for (const Window& window : step.windows) {
    bool is_scalar = window.is_scalar;
    tensors.push_back(is_scalar ? e.Stack(e.TypeOf(DType::kC128)) : f.Get(window.cell));
    if (is_scalar && &window != step.windows.data()) e.Store(f.Get(window.cell), tensors.back());
    f.EnterScope();
    for (auto [symbol, cell] : window.scalars) f.Bind(symbol->self, f.Get(cell));
    layouts.append({e.Int(static_cast<int>(window.dtype)), e.Int(is_scalar ? -1 : window.shape.size()),
                    f.Evaluate(window.offset)});
    for (Dim dim : llvm::concat<const Dim>(window.shape, window.strides)) layouts.push_back(f.Evaluate(dim));
    f.LeaveScope();
  }
  if (step.nest) {
    Routine routine(f.unit.dims);
    LowerEpilogue(routine, *step.nest, f.plan);
    ScheduleNest(routine, *step.nest, f.unit.schedule);
    return EmitEpilogue(f, routine, [&](Value* epilogue) {
      tensors.push_back(epilogue);
      layouts.append({e.Int(static_cast<int>(DType::kU64)), e.Int(-1), e.Int(0)});
      CallKernel(f, step.kernel, tensors, layouts, step.node);
    });
  }
  CallKernel(f, step.kernel, tensors, layouts, step.node);
  if (Type type = step.node->type; type->is_scalar())
    f.Set(step.windows[0].cell, e.Load(e.TypeOf(type->dtype()), tensors[0]));
}

}  // namespace

void CallKernel(FunctionContext& f, const char* symbol, const Values& tensors, const Values& layouts,
                const Node* node) {
  Emitter& e = f.e;
  Value* table = nullptr;
  if (llvm::all_of(layouts, ConstantOf)) {
    table = f.unit.Table(
        llvm::to_vector(llvm::map_range(layouts, [](Value* value) { return *ConstantOf(value); })));
  } else {
    table = e.Word(f.Words(tensors.size() + layouts.size()), tensors.size());
    f.StoreWords(table, layouts);
  }
  f.PassWords(tensors);
  Value* kernel = e.Declare(symbol, e.getInt32Ty(), {e.ptr, e.ptr, e.i64});
  e.Call("sorus_call_kernel", e.getVoidTy(),
         {f.call, kernel, table, e.Int(tensors.size()), f.NewTrap(Trap::Kind::kNoMemory, node)});
}

void EmitTensorStep(FunctionContext& f, const Step& step) {
  switch (step.kind) {
    case Step::Kind::kCheckSize: return CheckSize(f, step);
    case Step::Kind::kNest: return RunNest(f, *step.nest);
    case Step::Kind::kKernel: return RunKernel(f, step);
    default: return Allocate(f, step);
  }
}

}  // namespace sorus::native
