#include "backend/native/jit/loader.h"

#include <sys/mman.h>

#include "backend/native/abi/interface.h"
#include "backend/native/llvm/machine.h"
#include "gtest/gtest.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace sorus::native {
namespace {

constexpr size_t kBallast = size_t{64} << 10;

/// Leaves the address space as an old process may have it: the first gaps that the system offers hold one
/// object each, and are 4 GB apart.
class ScatteredGaps {
 public:
  ScatteredGaps() {
    constexpr size_t kApart = size_t{4} << 30;
    char* range = Take(3 * kApart);
    // Fill the other gaps, including the one that aligning the range has left.
    for (size_t size = kBallast << 10; size >= kBallast; size /= 2)
      for (int i = 0; i < 64; ++i) Take(size);
    for (size_t i : {1, 2}) munmap(range + (i * kApart), kBallast * 3 / 2);
  }
  ~ScatteredGaps() {
    for (auto [start, size] : taken_) munmap(start, size);
  }

 private:
  char* Take(size_t size) {
    void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return static_cast<char*>(taken_.emplace_back(start, size).first);
  }

  std::vector<std::pair<void*, size_t>> taken_;
};

/// Defines `int name() { return callee() + 1; }`, where no callee counts as 0.
std::string Object(StringRef name, StringRef callee) {
  Machine* machine = *Machine::Find("");
  llvm::LLVMContext context;
  llvm::Module module("", context);
  machine->Adopt(module);
  llvm::IRBuilder<> b(context);
  b.CreateGlobalString(std::string(kBallast, 'x'), "", 0, &module);
  auto* type = llvm::FunctionType::get(b.getInt32Ty(), false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  b.SetInsertPoint(llvm::BasicBlock::Create(context, "", function));
  llvm::Value* count = b.getInt32(0);
  if (!callee.empty()) count = b.CreateCall(module.getOrInsertFunction(callee, type));
  b.CreateRet(b.CreateAdd(count, b.getInt32(1)));
  return machine->Generate(module, false);
}

TEST(Loader, ObjectsReachEachOtherInAScatteredAddressSpace) {
  std::string objects[] = {Object("inner", ""), Object(kEntrySymbol, "inner")};
  ScatteredGaps gaps;
  Result<LoadedCode> code = Load(objects);
  ASSERT_TRUE(code.ok());
  EXPECT_EQ(code->entry(nullptr), 2);
}

}  // namespace
}  // namespace sorus::native
