// The processor that code is made for, and LLVM's code generator for it.
#pragma once

#include <memory>
#include <string>

#include "ir/diagnostic.h"

namespace llvm {
class Module;
class Target;
class TargetMachine;
}  // namespace llvm

namespace sorus::native {

class Passes;

class Machine {
 public:
  /// An empty name gives this machine. The result is this thread's, and is kept since it is slow to set up.
  static Result<Machine*> Find(const std::string& cpu);
  ~Machine();

  /// Fails if its code would use instructions that the processor that runs this lacks.
  Status CheckRunsHere() const;
  /// Gives an empty module this machine's layout of data.
  void Adopt(llvm::Module& module) const;
  /// Runs no optimisation passes but the code generator's own.
  std::string Generate(llvm::Module& module, bool as_assembly) const;
  /// Splits the module into object files, which are made on two threads if that pays. Long `optnone`
  /// functions go to separate ones, through FastISel.
  SmallVector<std::string, 4> GenerateQuickly(llvm::Module& module);

  unsigned vector_bytes = 16;
  bool has_masks = false;  ///< Has AVX-512, where a masked load or store costs no more than a plain one.
  bool has_fma = true;

 private:
  explicit Machine(llvm::TargetMachine* target);

  static llvm::TargetMachine* NewTarget(const llvm::Target& target, StringRef cpu, StringRef features);
  SmallVector<std::string, 4> GenerateInShares(llvm::Module& module);
  /// The objects for the functions that `is_own` accepts, by their places in the module.
  SmallVector<std::string, 4> GenerateShare(llvm::Module& module, function_ref<bool(size_t)> is_own);

  std::unique_ptr<llvm::TargetMachine> target_;
  std::unique_ptr<Passes> passes_, fast_isel_passes_;
  std::unique_ptr<Machine> helper_;  // For the second thread.
  bool is_generating_ = false;       // Stays set if std::bad_alloc ends GenerateQuickly.
};

}  // namespace sorus::native
