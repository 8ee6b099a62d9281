// Emits the readings of the clock that fill in a Profile. Without one, it emits nothing.
#pragma once

#include "backend/native/llvm/function_context.h"

namespace sorus::native {

class Stopwatch {
 public:
  explicit Stopwatch(FunctionContext& f);

  void EnterGraph(const FuncGraph& graph);
  /// Comes before a jump from one block to another.
  void Jump(const FuncGraph& from, const FuncGraph& to);
  void Return();
  /// Runs `emit`, and gives a tensor operation with loops a region of its own.
  void Time(const Step& step, function_ref<void()> emit);

 private:
  /// Null stands for the region from which the function was called.
  Value* Switch(Profile::Region* region);
  Value* Switch(Value* region);
  Value* AddressOf(const void* object);

  FunctionContext& f_;
  Profile* profile_;
  llvm::DenseMap<const FuncGraph*, Profile::Region*> loops_;  // The innermost around each block.
  Value* callers_ = nullptr;
};

}  // namespace sorus::native
