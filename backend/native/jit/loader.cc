#include "backend/native/jit/loader.h"

#include <dlfcn.h>

#include <new>
#include <utility>

#include "backend/kernels/kernels.h"
#include "backend/native/abi/interface.h"
#include "llvm/ExecutionEngine/RuntimeDyld.h"
#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Object/ObjectFile.h"
#include "runtime/added_kernels.h"
#include "runtime/math/functions.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

constexpr Diag<std::string> kCannotLoad{"cannot-load", "cannot load the compiled code: {0}"};

template <typename Function>
uint64_t AddressOf(Function function) {
  return reinterpret_cast<uint64_t>(function);
}

/// Our own functions need a table, since an executable does not export them. The rest come from the C library
/// by dlsym, because LLVM may add calls: of floor, say, on a processor that cannot round.
uint64_t Find(const std::string& symbol) {
#define SORUS_SERVICE(name) std::pair(#name, AddressOf(name))
  for (auto [name, address] : {SORUS_SERVICE(sorus_allocate),         SORUS_SERVICE(sorus_release),
                               SORUS_SERVICE(sorus_own_tensor),       SORUS_SERVICE(sorus_allocate_zeros),
                               SORUS_SERVICE(sorus_claim_tensor),     SORUS_SERVICE(sorus_own_list),
                               SORUS_SERVICE(sorus_open_list),        SORUS_SERVICE(sorus_close_list),
                               SORUS_SERVICE(sorus_new_object),       SORUS_SERVICE(sorus_release_object),
                               SORUS_SERVICE(sorus_find_holder),      SORUS_SERVICE(sorus_interrupted),
                               SORUS_SERVICE(sorus_nest_interrupted), SORUS_SERVICE(sorus_trade_scratch),
                               SORUS_SERVICE(sorus_fail_task),        SORUS_SERVICE(sorus_print),
                               SORUS_SERVICE(sorus_thread_count),     SORUS_SERVICE(sorus_launch),
                               SORUS_SERVICE(sorus_launch_reduction), SORUS_SERVICE(sorus_call_kernel),
                               SORUS_SERVICE(sorus_map_lanes),        SORUS_SERVICE(sorus_map_lanesf),
                               SORUS_SERVICE(sorus_divide_ints),      SORUS_SERVICE(sorus_power),
                               SORUS_SERVICE(sorus_power_overflows)})
    if (symbol == name) return address;
#define SORUS_MATH(Name, name) SORUS_SERVICE(sorus_##name), SORUS_SERVICE(sorus_##name##f),
  for (auto [name, address] : {SORUS_UNARY_MATH(SORUS_MATH) SORUS_BINARY_MATH(SORUS_MATH)})
    if (symbol == name) return address;
  for (const PrecompiledKernel& kernel : kPrecompiledKernels)
    if (symbol == kernel.symbol) return AddressOf(kernel.function);
  if (SorusKernel added = FindAddedKernel(symbol)) return AddressOf(added);
  return AddressOf(dlsym(RTLD_DEFAULT, symbol.c_str()));
}

using ObjectFile = std::unique_ptr<llvm::object::ObjectFile>;

/// All objects share one reservation, since they refer to each other and to their constants by offsets of 32
/// bits. LLVM would make one for each, wherever the address space has a gap.
class Memory final : public llvm::SectionMemoryManager {
 public:
  explicit Memory(ArrayRef<ObjectFile> files) {
    // The total is an upper bound for each of code, constants and data. It covers stubs and address slots
    // too, since each is shorter than the relocation that needs it.
    constexpr uint64_t kPadding = 64;
    uint64_t size = 0;
    for (const ObjectFile& file : files)
      for (const llvm::object::SectionRef& section : file->sections())
        size += section.getSize() + (2 * section.getAlignment().value()) + kPadding;
    SectionMemoryManager::reserveAllocationSpace(size, {}, size, {}, size, {});
  }
  uint64_t getSymbolAddress(const std::string& name) override { return Find(name); }

  // LLVM would end the process if these gave null.
  uint8_t* allocateCodeSection(uintptr_t size, unsigned alignment, unsigned id, StringRef name) override {
    return OrThrow(SectionMemoryManager::allocateCodeSection(size, alignment, id, name));
  }
  uint8_t* allocateDataSection(uintptr_t size, unsigned alignment, unsigned id, StringRef name,
                               bool is_read_only) override {
    return OrThrow(SectionMemoryManager::allocateDataSection(size, alignment, id, name, is_read_only));
  }

 private:
  static uint8_t* OrThrow(uint8_t* section) { return section ? section : throw std::bad_alloc(); }
};

}  // namespace

Result<LoadedCode> Load(ArrayRef<std::string> objects) {
  std::vector<ObjectFile> files;
  for (const std::string& object : objects) {
    auto file = llvm::object::ObjectFile::createObjectFile({object, "sorus"});
    if (!file) return kCannotLoad(llvm::toString(file.takeError()));
    files.push_back(std::move(*file));
  }
  auto memory = std::make_shared<Memory>(files);
  llvm::RuntimeDyld linker(*memory, *memory);
  for (const ObjectFile& file : files) linker.loadObject(*file);
  if (!linker.hasError()) linker.resolveRelocations();
  if (linker.hasError()) return kCannotLoad(linker.getErrorString().str());
  if (std::string error; memory->finalizeMemory(&error)) return kCannotLoad(error);
  return LoadedCode{memory, reinterpret_cast<Call::Entry>(linker.getSymbol(kEntrySymbol).getAddress())};
}

}  // namespace sorus::native
