// LLVM's code generator without the passes that our code does not need. Most are quick, but there are many,
// and each has analyses to keep up.
#pragma once

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/raw_ostream.h"

namespace llvm {
class TargetMachine;
}  // namespace llvm

namespace sorus::native {

/// May serve many modules in turn, which saves setting it up.
class Passes final : llvm::legacy::PassManager {
 public:
  enum class Purpose : uint8_t {
    kObject,
    kAssembly,
    kFastISelObject,  ///< For code that runs once: it is several times quicker to make, and slower.
  };

  Passes(llvm::TargetMachine& target, Purpose purpose);

  std::string Run(llvm::Module& module);

 private:
  void add(llvm::Pass* pass) override;
  void Configure();

  llvm::TargetMachine& target_;
  bool fast_isel_;
  llvm::SmallString<0> code_;
  llvm::raw_svector_ostream out_{code_};
};

}  // namespace sorus::native
