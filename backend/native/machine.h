// The processor that code is made for, and LLVM's code generator for it.
#pragma once

#include <memory>
#include <string>

#include "ir/diagnostic.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace sorus::native {

class Passes;

class Machine {
 public:
  /// An empty name gives this machine. The result is this thread's, and is kept since it is slow to set up.
  static Result<Machine*> Find(const std::string& cpu);
  ~Machine();

  /// Gives an empty module this machine's layout of data.
  void Adopt(llvm::Module& module) const;
  /// Runs no optimisation passes but the code generator's own.
  std::string Generate(llvm::Module& module, bool as_assembly) const;
  /// Object files that hold the module between them. A long function that is marked as not worth optimising
  /// gets its own.
  SmallVector<std::string, 2> GenerateQuickly(llvm::Module& module);

  unsigned vector_bytes = 16;
  bool has_masks = false;  ///< Has AVX-512, where a masked load or store costs no more than a plain one.
  bool has_fma = true;

 private:
  explicit Machine(llvm::TargetMachine* target);

  std::unique_ptr<llvm::TargetMachine> target_;
  std::unique_ptr<Passes> passes_, hasty_passes_;
};

}  // namespace sorus::native
