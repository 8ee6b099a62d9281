#include "backend/native/llvm/passes.h"

#include <string_view>

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/PassInfo.h"
#include "llvm/Target/TargetMachine.h"

namespace sorus::native {
namespace {

// clang-format off
constexpr std::string_view kSkipped[] = {
    // For features that we never use.
    "pre-isel-intrinsic-lowering", "expand-ir-insts", "atomic-expand", "x86-lower-amx-intrinsics",
    "x86-lower-amx-type", "mergeicmps", "expand-memcmp", "gc-lowering", "shadow-stack-gc-lowering",
    "replace-with-veclib", "partially-inline-libcalls", "post-inline-ee-instrument", "indirectbr-expand",
    "dwarf-eh-prepare", "objc-arc-contract", "callbrprepare", "safe-stack", "x86argumentstackrebase", "x86-slh",
    "x86-dyn-alloca-expander", "tilepreconfig", "x86-tile-config", "x86-lower-tile-copy",
    "x86-lvi-load", "x86-lvi-ret", "x86-seses", "x86-return-thunks", "removeredundantdebugvalues",
    "fixup-statepoint-caller-saved", "kcfi", "gc-analysis", "fentry-insert", "xray-instrumentation",
    "patchable-function", "funclet-layout", "remove-loads-into-fake-uses", "stackmap-liveness", "livedebugvalues",
    "machine-sanmd", "stack-frame-layout", "cfi-instr-inserter", "pseudo-probe-inserter", "regallocscoringpass",
    "stack-coloring", "localstackalloc", "x86-cf-opt", "detect-dead-lanes", "rename-independent-subregs",
    // The emitters have done this already.
    "loop-simplify", "canon-freeze", "loop-reduce", "unreachableblockelim", "consthoist", "interleaved-access",
    "x86-partial-reduction", "codegenprepare", "early-ifcvt", "x86-cmov-conversion", "opt-phis",
    // These gain little on a processor that runs instructions out of order.
    "x86-domain-reassignment", "early-tailduplication", "machine-combiner", "machine-sink", "lrshrink",
    "x86-optimize-leas", "x86-avoid-sfb", "machine-scheduler", "stack-slot-coloring", "machinelicm",
    "postra-machine-sink", "shrink-wrap", "machine-latecleanup", "tailduplication", "post-RA-sched", "machine-cp",
    "x86-execution-domain-fix", "x86-fixup-leas", "x86-fixup-inst-tuning", "x86-fixup-vector-constants",
};
// clang-format on

/// FastISel folds the load of one float into the blend of a select, which then reads 16 bytes and may run off
/// the end of an array. It leaves a volatile load alone.
void KeepLoadsOutOfSelects(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load && load->getType()->isFloatingPointTy() && load->hasOneUse() &&
        llvm::isa<llvm::SelectInst>(load->user_back()))
      load->setVolatile(true);
  }
}

}  // namespace

Passes::Passes(llvm::TargetMachine& target, Purpose purpose)
    : target_(target), fast_isel_(purpose == Purpose::kFastISelObject) {
  Configure();
  bool as_assembly = purpose == Purpose::kAssembly;
  target.addPassesToEmitFile(
      *this, out_, nullptr,
      as_assembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile);
}

void Passes::add(llvm::Pass* pass) {
  const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
  if (info && llvm::is_contained(kSkipped, std::string_view(info->getPassArgument()))) {
    delete pass;
  } else {
    PassManager::add(pass);
  }
}

/// Pipelines share one target, whose tables are slow to make.
void Passes::Configure() {
  target_.setOptLevel(fast_isel_ ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less);
  target_.setFastISel(fast_isel_);
}

std::string Passes::Run(llvm::Module& module) {
  Configure();
  if (fast_isel_)
    for (llvm::Function& function : module)
      if (!function.hasAvailableExternallyLinkage()) KeepLoadsOutOfSelects(function);
  code_.clear();
  run(module);
  return std::string(code_);
}

}  // namespace sorus::native
