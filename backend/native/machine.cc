#include "backend/native/machine.h"

#include <map>
#include <mutex>

#include "backend/native/passes.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

namespace sorus::native {
namespace {

constexpr Diag<std::string> kUnknownCpu{"unknown-cpu", "there is no 64-bit processor called {0}"};

std::string HostFeatures() {
  llvm::SubtargetFeatures features;
  for (const auto& [name, present] : llvm::sys::getHostCPUFeatures()) features.AddFeature(name, present);
  return features.getString();
}

}  // namespace

Machine::Machine(llvm::TargetMachine* target)
    : target_(target), passes_(std::make_unique<Passes>(*target, Passes::Purpose::kObject)) {
  if (!target->getTargetTriple().isX86()) return;
  const llvm::MCSubtargetInfo& cpu = *target->getMCSubtargetInfo();
  has_masks = cpu.checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
  has_fma = cpu.checkFeatures("+fma");
  vector_bytes = has_masks ? 64 : cpu.checkFeatures("+avx") ? 32 : 16;
}

Machine::~Machine() = default;

Result<Machine*> Machine::Find(const std::string& cpu) {
  thread_local std::map<std::string, std::unique_ptr<Machine>> machines;
  if (auto known = machines.find(cpu); known != machines.end()) return known->second.get();
  static std::once_flag once;
  std::call_once(once, [] { llvm::InitializeNativeTarget(), llvm::InitializeNativeTargetAsmPrinter(); });

  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) return kUnsupported(error);
  if (!cpu.empty()) {
    // LLVM would print a warning, or end the process.
    using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
    if (!Subtarget(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(cpu) ||
        (triple.isX86() &&
         !Subtarget(target->createMCSubtargetInfo(triple, cpu, ""))->checkFeatures("+64bit")))
      return kUnknownCpu(cpu);
  }
  machines[cpu].reset(new Machine(target->createTargetMachine(
      triple, cpu.empty() ? llvm::sys::getHostCPUName() : StringRef(cpu), cpu.empty() ? HostFeatures() : "",
      {}, llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less)));
  return machines[cpu].get();
}

void Machine::Adopt(llvm::Module& module) const {
  module.setTargetTriple(target_->getTargetTriple());
  module.setDataLayout(target_->createDataLayout());
}

std::string Machine::Generate(llvm::Module& module, bool as_assembly) const {
  return as_assembly ? Passes(*target_, Passes::Purpose::kAssembly).Run(module) : passes_->Run(module);
}

SmallVector<std::string, 2> Machine::GenerateQuickly(llvm::Module& module) {
  constexpr unsigned kLong = 200;
  auto is_cold = [](const llvm::Function& function) {
    return function.hasOptNone() && function.getInstructionCount() > kLong;
  };
  if (llvm::none_of(module, is_cold)) return {passes_->Run(module)};
  if (!hasty_passes_) hasty_passes_ = std::make_unique<Passes>(*target_, Passes::Purpose::kHastyObject);
  SmallVector<std::string, 2> objects;
  for (bool cold : {false, true}) {
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      function.setLinkage(function.hasOptNone() == cold ? llvm::Function::ExternalLinkage
                                                        : llvm::Function::AvailableExternallyLinkage);
      function.setDSOLocal(function.hasOptNone() == cold);
    }
    objects.push_back((cold ? hasty_passes_ : passes_)->Run(module));
  }
  return objects;
}

}  // namespace sorus::native
