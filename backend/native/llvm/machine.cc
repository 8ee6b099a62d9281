#include "backend/native/llvm/machine.h"

#include <exception>
#include <map>
#include <mutex>

#include "backend/native/llvm/passes.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "runtime/thread_pool.h"

namespace sorus::native {
namespace {

constexpr Diag<std::string> kUnknownCpu{"unknown-cpu", "there is no 64-bit processor called {0}"};
constexpr Diag<StringRef, StringRef> kOtherCpu{"unknown-cpu",
                                               "code for {0} cannot run here, for lack of {1}"};

/// The host's features that differ from what the processor's name implies. LLVM is slow to apply each
/// feature, and does so several times.
std::string HostFeatures(const llvm::MCSubtargetInfo& named) {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  llvm::SubtargetFeatures features;
  for (bool present : {true, false})
    for (const llvm::SubtargetFeatureKV& feature : named.getAllProcessorFeatures())
      if (auto found = host.find(feature.Key);
          found != host.end() && found->second == present && named.hasFeature(feature.Value) != present)
        features.AddFeature(feature.Key, present);
  return features.getString();
}

bool UsesFastISel(const llvm::Function& function) {
  constexpr unsigned kLong = 40;
  return function.hasOptNone() && function.getInstructionCount() > kLong;
}

/// Estimates the time to generate a function's code, where a scalar instruction takes 1.
size_t WeightOf(const llvm::Function& function) {
  size_t weight = 4 * function.size();
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    weight += 1 + (instruction.getType()->getPrimitiveSizeInBits() / 512);
  return 10 + (weight / (UsesFastISel(function) ? 5 : 1));
}

/// Splits the functions into two balanced sets. Gives the members of one, and the weight of the lighter.
std::pair<std::vector<bool>, size_t> Divide(const llvm::Module& module) {
  std::vector<std::pair<size_t, size_t>> functions;
  for (auto [i, function] : llvm::enumerate(module))
    if (!function.isDeclaration()) functions.emplace_back(WeightOf(function), i);
  llvm::sort(functions, std::greater());
  std::vector<bool> chosen(module.size());
  size_t totals[2] = {};
  for (auto [weight, i] : functions) chosen[i] = totals[1] < totals[0], totals[chosen[i] ? 1 : 0] += weight;
  return {chosen, std::min(totals[0], totals[1])};
}

}  // namespace

Machine::Machine(llvm::TargetMachine* target)
    : target_(target),
      passes_(std::make_unique<Passes>(*target, Passes::Purpose::kObject)),
      fast_isel_passes_(std::make_unique<Passes>(*target, Passes::Purpose::kFastISelObject)) {
  if (!target->getTargetTriple().isX86()) return;
  const llvm::MCSubtargetInfo& cpu = *target->getMCSubtargetInfo();
  has_masks = cpu.checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
  has_fma = cpu.checkFeatures("+fma");
  vector_bytes = has_masks ? 64 : cpu.checkFeatures("+avx") ? 32 : 16;
}

Machine::~Machine() = default;

llvm::TargetMachine* Machine::NewTarget(const llvm::Target& target, StringRef cpu, StringRef features) {
  return target.createTargetMachine(llvm::Triple(llvm::sys::getProcessTriple()), cpu, features, {},
                                    llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less);
}

Result<Machine*> Machine::Find(const std::string& cpu) {
  thread_local std::map<std::string, std::unique_ptr<Machine>> machines;
  if (auto known = machines.find(cpu); known != machines.end()) {
    if (!known->second->is_generating_) return known->second.get();
    // LLVM cleans nothing up on an exception, so its passes can be neither used nor destroyed.
    std::ignore = known->second.release();
  }
  static std::once_flag once;
  std::call_once(once, [] { llvm::InitializeNativeTarget(), llvm::InitializeNativeTargetAsmPrinter(); });

  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) return kUnsupported(error);
  using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;
  if (!cpu.empty()) {
    // LLVM would print a warning, or end the process.
    if (!Subtarget(target->createMCSubtargetInfo(triple, "", ""))->isCPUStringValid(cpu) ||
        (triple.isX86() &&
         !Subtarget(target->createMCSubtargetInfo(triple, cpu, ""))->checkFeatures("+64bit")))
      return kUnknownCpu(cpu);
  }
  StringRef name = cpu.empty() ? llvm::sys::getHostCPUName() : StringRef(cpu);
  std::string features =
      cpu.empty() ? HostFeatures(*Subtarget(target->createMCSubtargetInfo(triple, name, ""))) : "";
  machines[cpu].reset(new Machine(NewTarget(*target, name, features)));
  return machines[cpu].get();
}

Status Machine::CheckRunsHere() const {
  llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  for (const llvm::SubtargetFeatureKV& feature : target_->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (auto found = host.find(feature.Key); found != host.end() && !found->second)
      return kOtherCpu(target_->getTargetCPU(), feature.Key);
  return Ok();
}

void Machine::Adopt(llvm::Module& module) const {
  module.setTargetTriple(target_->getTargetTriple());
  module.setDataLayout(target_->createDataLayout());
}

std::string Machine::Generate(llvm::Module& module, bool as_assembly) const {
  return as_assembly ? Passes(*target_, Passes::Purpose::kAssembly).Run(module) : passes_->Run(module);
}

SmallVector<std::string, 4> Machine::GenerateShare(llvm::Module& module, function_ref<bool(size_t)> is_own) {
  SmallVector<std::string, 4> objects;
  for (bool fast_isel : {false, true}) {
    bool any = false;
    for (auto [i, function] : llvm::enumerate(module)) {
      if (function.isDeclaration()) continue;
      bool now = is_own(i) && UsesFastISel(function) == fast_isel;
      function.setLinkage(now ? llvm::Function::ExternalLinkage : llvm::Function::AvailableExternallyLinkage);
      function.setDSOLocal(now);
      any |= now;
    }
    if (any) objects.push_back((fast_isel ? fast_isel_passes_ : passes_)->Run(module));
  }
  return objects;
}

SmallVector<std::string, 4> Machine::GenerateQuickly(llvm::Module& module) {
  is_generating_ = true;
  SmallVector<std::string, 4> objects = GenerateInShares(module);
  is_generating_ = false;
  return objects;
}

SmallVector<std::string, 4> Machine::GenerateInShares(llvm::Module& module) {
  constexpr size_t kWorthSharing = 60;
  auto [is_helpers, weight] = Divide(module);
  // Setting the helper up is slow, but overlaps this thread's first job, so then any weight is worth it.
  if (UsableThreads(0) == 1 || weight < (helper_ ? kWorthSharing : 1))
    return GenerateShare(module, [](size_t) { return true; });

  // A context serves one thread, so the helper reads a copy.
  SmallVector<char, 0> bitcode;
  llvm::BitcodeWriter writer(bitcode);
  writer.writeModule(module), writer.writeStrtab();
  SmallVector<std::string, 4> objects[2];
  auto generate = [&, &is_helpers = is_helpers](bool helps) {
    auto is_own = [&](size_t i) { return i < is_helpers.size() && is_helpers[i] == helps; };
    if (!helps) return GenerateShare(module, is_own);
    if (!helper_)
      helper_.reset(new Machine(
          NewTarget(target_->getTarget(), target_->getTargetCPU(), target_->getTargetFeatureString())));
    llvm::LLVMContext context;
    auto copy = llvm::cantFail(llvm::getLazyBitcodeModule({{bitcode.data(), bitcode.size()}, ""}, context));
    for (auto [i, function] : llvm::enumerate(*copy))
      is_own(i) ? llvm::cantFail(function.materialize()) : function.deleteBody();
    return helper_->GenerateShare(*copy, is_own);
  };
  std::exception_ptr thrown[2];
  ParallelFor(2, 2, [&](int64_t i, int) {
    try {
      objects[i] = generate(i);
    } catch (...) {
      thrown[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& each : thrown)
    if (each) std::rethrow_exception(each);
  llvm::append_range(objects[0], objects[1]);
  return objects[0];
}

}  // namespace sorus::native
