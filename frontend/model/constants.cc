#include "frontend/model/constants.h"

#include <cstdlib>

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace sorus::model {
namespace {

constexpr Diag<StringRef, std::string> kUnreadable{"unreadable-file", "cannot read {0}: {1}"};

}  // namespace

int64_t SizeOfConstant(DType dtype, ArrayRef<int64_t> shape, const Location* where) {
  if (std::optional<int64_t> size = ByteSize(dtype, shape)) return *size;
  throw kBadTensor("has a size that is negative, or too large for 64 bits").At(where);
}

Array NewConstant(DType dtype, ArrayRef<int64_t> shape, const Location* where) {
  int64_t size = SizeOfConstant(dtype, shape, where);
  std::shared_ptr<void> data(std::calloc(std::max<int64_t>(size, 1), 1), std::free);
  if (!data) throw kBadTensor(Str("needs ", size, " bytes, which is more memory than there is")).At(where);
  return {dtype, Extents(shape.begin(), shape.end()), std::move(data)};
}

Result<MappedFile> MapFile(StringRef path) {
  // Opening a pipe would wait for its writer.
  if (llvm::sys::fs::exists(path) && !llvm::sys::fs::is_regular_file(path))
    return kUnreadable(path, "not a plain file");
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!opened) return kUnreadable(path, opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> buffer = std::move(*opened);
  return MappedFile{{buffer, const_cast<char*>(buffer->getBufferStart())}, buffer->getBufferSize()};
}

}  // namespace sorus::model
