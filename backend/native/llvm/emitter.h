// LLVM's IR builder, with what all of the back end's code needs: dtypes, dims, vectors, loops and calls.
#pragma once

#include <cstddef>

#include "abstract/dims/dim.h"
#include "backend/native/llvm/machine.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "runtime/values/number.h"

namespace sorus::native {

using llvm::BasicBlock;
using llvm::Value;
using Values = SmallVector<Value*, 4>;

/// A bool is one bit in a register, and a byte in memory. A half is its bits. A complex number is a pair of
/// floats, and in a vectorised loop a pair of vectors.
llvm::Type* TypeOf(llvm::LLVMContext& context, DType dtype);
/// 0 for a scalar.
unsigned LanesOf(const Value* value);
/// The value of a constant integer, or of a vector of equal ones.
std::optional<int64_t> ConstantOf(const Value* value);

struct Range {
  Value *begin, *end;
  int64_t step = 1;
  bool never_empty = false;
};

class Emitter : public llvm::IRBuilder<> {
 public:
  /// Starts the body of a function.
  Emitter(llvm::Function* function, const Machine& machine);

  llvm::Type* TypeOf(DType dtype) { return native::TypeOf(getContext(), dtype); }
  llvm::Type* InMemory(llvm::Type* type);
  Value* ToMemory(Value* value);
  Value* FromMemory(Value* value, llvm::Type* type);
  Value* Load(llvm::Type* type, Value* address);
  void Store(Value* value, Value* address);

  Value* Int(int64_t value) { return getInt64(value); }
  Value* Constant(Number number);
  /// A vector with the value in each lane, unless it is a vector already or `lanes` is 0.
  Value* Splat(Value* value, unsigned lanes);
  /// The vector 0, 1, 2, ...
  Value* Iota(llvm::Type* element, unsigned lanes);

  Value* Pair(Value* re, Value* im);
  /// The real or imaginary part of a pair. Any other value is its own real part.
  Value* Part(Value* value, unsigned which);
  /// Applies a function to values, or to both parts in turn if the last value is a pair.
  Value* EachPart(const Values& values, function_ref<Value*(const Values&)> f);

  // No pass will simplify our code, so these fold identities such as x + 0. They mix scalars and vectors.
  Value* Add(Value* a, Value* b);
  Value* Multiply(Value* a, Value* b);
  Value* Select(Value* condition, Value* a, Value* b);
  /// Whether a condition holds in any lane.
  Value* Any(Value* condition);
  Value* Offset(llvm::Type* element, Value* address, Value* index);
  Value* Field(Value* address, size_t bytes) { return Offset(getInt8Ty(), address, Int(bytes)); }
  Value* Word(Value* address, size_t index) { return Field(address, 8 * index); }

  /// The dim must not be unknown.
  Value* Evaluate(Dim dim, function_ref<Value*(const Atom&)> value_of);

  llvm::Function* Declare(StringRef name, llvm::Type* result, ArrayRef<llvm::Type*> parameters);
  Value* Call(StringRef name, llvm::Type* result, ArrayRef<Value*> arguments);
  /// Calls a service that is declared SORUS_KEEPS_REGISTERS.
  void CallKeepingRegisters(StringRef name, ArrayRef<Value*> arguments);
  /// Space in the function's frame.
  Value* Stack(llvm::Type* type);
  /// Room for the widest vector, which an access that is masked off can use in place of a branch.
  Value* Nowhere();

  BasicBlock* NewBlock() { return BasicBlock::Create(getContext(), "", function); }
  void BranchRarely(Value* condition, BasicBlock* rare, BasicBlock* usual);
  void BranchUsually(Value* condition, BasicBlock* usual, BasicBlock* rare);
  void If(Value* condition, function_ref<void()> body, bool is_rare = false);
  /// `rare()` if the condition holds, which it seldom does, and otherwise `usual`.
  Value* Unless(Value* condition, Value* usual, function_ref<Value*()> rare);
  /// The same, for a usual value that may not be computed if the condition holds.
  Value* Either(Value* condition, function_ref<Value*()> rare, function_ref<Value*()> usual);
  /// Threads `carried` through each trip. `prepare` runs once before the first, if there is one.
  Values Loop(Range range, const Values& carried, function_ref<Values(Value* index, Values)> body,
              function_ref<void()> prepare = {});

  llvm::Function* const function;
  const Machine& machine;
  llvm::Type* const i64 = getInt64Ty();
  llvm::Type* const ptr = getPtrTy();

 private:
  Value* nowhere_ = nullptr;
};

}  // namespace sorus::native
