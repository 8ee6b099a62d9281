#include "ir/files.h"

#include <deque>
#include <random>

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace sorus {
namespace {

namespace fs = llvm::sys::fs;

std::error_code WriteAll(int descriptor, StringRef bytes) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << bytes, out.close();
  std::error_code error = out.error();
  out.clear_error();
  return error;
}

/// A file's new contents, written to a temporary file beside it. Keep renames that over the original.
class Draft {
 public:
  Draft() = default;
  Draft(const Draft&) = delete;
  ~Draft() {
    if (!path_.empty()) std::ignore = fs::remove(path_);
  }

  std::error_code Write(StringRef path, StringRef bytes) {
    int descriptor = -1;
    // A device or a pipe cannot be replaced, so it is written directly. A symbolic link is followed.
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      std::error_code error = fs::openFileForWrite(path, descriptor);
      return error ? error : WriteAll(descriptor, bytes);
    }
    if (fs::real_path(path, target_)) target_ = path;
    // LLVM's temporary files would take each % in the path for a place to put a random digit.
    std::string beside = Str(target_, '.', llvm::utohexstr(std::random_device()()));
    if (std::error_code error = fs::openFileForWrite(beside, descriptor, fs::CD_CreateNew)) return error;
    path_ = beside;
    if (llvm::ErrorOr<fs::perms> old = fs::getPermissions(target_))
      std::ignore = fs::setPermissions(descriptor, *old);
    return WriteAll(descriptor, bytes);
  }

  std::error_code Keep() { return path_.empty() ? std::error_code() : fs::rename(path_, target_); }

 private:
  llvm::SmallString<128> target_;
  std::string path_;
};

}  // namespace

Result<FileContents> ReadFile(StringRef path, ReadMode mode) {
  if (llvm::is_contained({fs::file_type::character_file, fs::file_type::block_file}, fs::get_file_type(path)))
    return kUnreadable(path, "it is a device");
  // LLVM maps a volatile file too, unless it is to end in a null.
  bool copies = mode == ReadMode::kCopy;
  auto opened = path == "-"
                    ? llvm::MemoryBuffer::getSTDIN()
                    : llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/copies,
                                                  /*IsVolatile=*/copies);
  if (!opened) return kUnreadable(path, opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> buffer = std::move(*opened);
  return FileContents{{buffer, const_cast<char*>(buffer->getBufferStart())}, buffer->getBufferSize()};
}

Result<FileContents> ReadPlainFile(StringRef path, ReadMode mode) {
  if (fs::exists(path) && !fs::is_regular_file(path)) return kUnreadable(path, "not a plain file");
  return ReadFile(path == "-" ? "./-" : path, mode);
}

Status WriteFile(StringRef path, StringRef bytes) { return WriteFiles({{path, bytes}}); }

Status WriteFiles(ArrayRef<std::pair<StringRef, StringRef>> files) {
  std::deque<Draft> drafts;
  for (auto [path, bytes] : files)
    if (std::error_code error = drafts.emplace_back().Write(path, bytes))
      return kUnwritable(path, error.message());
  for (auto [draft, file] : llvm::zip(drafts, files))
    if (std::error_code error = draft.Keep()) return kUnwritable(file.first, error.message());
  return Ok();
}

}  // namespace sorus
