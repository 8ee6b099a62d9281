// One module on its way to LLVM's IR: what the emitters of its functions share.
#pragma once

#include <unordered_map>

#include "backend/native/abi/interface.h"
#include "backend/native/llvm/emitter.h"
#include "backend/native/native.h"
#include "backend/native/schedule/schedule.h"

namespace sorus::native {

class Unit {
 public:
  Unit(const Module& source, const Machine& machine, const NativeOptions& options);

  /// Emits the entry and all that it calls.
  Status Emit();

  /// Takes the call and the words of the arguments. Returns a trap id, and leaves the result in the call's
  /// words.
  llvm::Function* FunctionOf(FuncGraph* graph);
  /// An empty LoopNest.
  llvm::Function* NewTask();
  /// Gives the task, or an equal one that was made before.
  llvm::Function* FinishTask(llvm::Function* function);
  llvm::Constant* Table(ArrayRef<int64_t> values);
  /// An ItemLayout.
  llvm::Constant* ItemLayoutOf(Type item) { return Global(OwningWords(item)); }
  llvm::Constant* ItemLayoutOf(const ObjectLayout& object) { return Global(OwningWords(object)); }
  const ObjectLayout& LayoutOfObjects(Type ref) {
    return objects_.try_emplace(ref, ref->object()->fields).first->second;
  }
  const PublicationForm& FormOf(Type key, Type value);
  /// The place of a symbol in SorusCall::sizes.
  size_t SizeIndex(const Atom& symbol);
  /// The place of an array in SorusCall::constants.
  size_t ConstantIndex(const Array& array);
  TrapId NewTrap(Trap::Kind kind, const Node* node);

  const Machine& machine;
  DimPool& dims;
  ScheduleOptions schedule;
  Profile* profile;
  llvm::LLVMContext context;
  llvm::Module module{"sorus", context};
  Interface interface;

 private:
  llvm::Constant* Global(llvm::Constant* value);
  llvm::Constant* Global(const OwningWords& words);

  const Module& source_;
  llvm::DenseMap<const FuncGraph*, llvm::Function*> functions_;
  SmallVector<FuncGraph*> waiting_;
  std::unordered_multimap<uint64_t, llvm::Function*> nests_;
  llvm::DenseMap<llvm::Constant*, llvm::Constant*> globals_;
  llvm::DenseMap<const Atom*, size_t> size_indices_;
  llvm::DenseMap<const Array*, size_t> constant_indices_;
  std::unordered_map<Type, ObjectLayout> objects_;
  llvm::DenseMap<Type, int64_t> key_numbers_;
  llvm::DenseMap<std::pair<Type, Type>, size_t> form_indices_;
};

}  // namespace sorus::native
