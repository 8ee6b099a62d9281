// The emitter of a routine's instructions. It makes no decisions: the passes have left it none.
#pragma once

#include "backend/native/llvm/lanes.h"
#include "backend/native/loops/ir.h"

namespace sorus::native {

/// Element number `turns` of a ring, counted round it.
Value* InRing(Emitter& e, const Values& ring, Value* turns);

/// Emits the instructions that lie in one LLVM function. A subclass says how that gets its inputs and fails.
class RoutineEmitter {
 public:
  RoutineEmitter(Emitter& e, const Routine& routine) : e_(e), routine_(routine) {}
  virtual ~RoutineEmitter() = default;

  Value* ValueOf(const Inst* value);
  Value* ValueOf(const Atom& symbol);
  /// The address of a memory's first element.
  Value* StartOf(const Inst* memory);

 protected:
  /// A value, a symbol or a memory from outside this function's instructions. `bytes` from the start of the
  /// memory are skipped.
  virtual Value* Import(const Inst* value) = 0;
  virtual Value* Import(const Atom& symbol) = 0;
  virtual Value* Import(const Inst* memory, int64_t bytes) = 0;
  virtual Value* Call() = 0;
  /// Ends the current block. A null `origin` is a speculation that has failed.
  virtual void Fail(Trap::Kind trap, const Node* origin, const Values& message) = 0;
  virtual void EmitPoll(const Inst& poll) = 0;
  virtual Value* EmitPart(const Inst& part) = 0;
  virtual Value* EmitParallel(const Inst& parallel) = 0;
  virtual void EmitProduct(const Inst& nest) = 0;

  void EmitBlock(const Inst& block);
  void EmitFor(const Inst& loop);
  void Emit(const Body& body);
  Value* Evaluate(Dim dim);
  Value* Get(const Inst* variable);
  /// Frees the scratch memory that is not on the stack.
  void FreeScratch();
  /// Runs `emit` before the loop at this depth, where 0 is the outermost, or here if there is no such loop.
  Value* Before(size_t depth, function_ref<Value*()> emit);

  Emitter& e_;
  const Routine& routine_;

 private:
  /// A value, with the number of loops around the place where it is made.
  struct Placed {
    Value* value = nullptr;
    size_t depth = 0;
  };

  void Emit(const Inst& inst);
  Value* EmitValue(const Inst& value);
  Value* EmitCompute(const Inst& value);
  Value* EmitOverflows(const Inst& test);
  Value* EmitFold(const Inst& fold);
  Value* Any(Value* condition);
  Values OperandsOf(const Inst& inst);
  llvm::Type* StoredTypeOf(const Inst* variable);
  void EmitSet(const Inst& set);
  void EmitCheck(const Inst& check);
  void EmitIf(const Inst& branch);
  /// Ends a preheader here.
  void OpenLoop();
  void EmitWhile(const Inst& loop);
  void EmitTrips(const Inst& loop, Value* begin, Value* end, bool is_masked);
  void EmitOnce(const Inst& loop, Value* counter, Value* left);

  // Memory.
  void EmitScratch(const Inst& scratch);
  Value* EmitRotation(const Inst& rotation);
  Value* EmitLoad(const Inst& load);
  void EmitStore(const Inst& store);
  void EmitAccumulate(const Inst& update);
  std::optional<Dim> StrideOf(const Inst& access);
  /// The address in the first lane, or in each.
  Value* AddressOf(const Inst& access, bool each_lane);
  Value* Evaluate(Dim dim, bool each_lane);
  size_t DepthOf(Dim dim) const;
  /// The lanes that take part in an access. A mask that all lanes share redirects `address` instead.
  Lanes LanesOf(const Inst& access, Value*& address, bool is_dense);

  llvm::DenseMap<const Inst*, Placed> values_;  // For a variable or a memory, its address.
  llvm::SmallDenseMap<const Inst*, int64_t, 8>
      skipped_;  // The bytes before the address of an imported memory.
  llvm::SmallDenseMap<const Inst*, BasicBlock*, 4> labels_;
  SmallVector<BasicBlock*, 4> preheaders_;
  SmallVector<Value*, 2> heap_scratch_;  // Each is the address of a Buffer's address.
  const Inst* vector_loop_ = nullptr;
  Lanes lanes_;
  /// The last test for overflow also gave the result, if nothing but checks have come since.
  struct {
    const Inst* test = nullptr;
    Value* result = nullptr;
  } checked_;
};

}  // namespace sorus::native
