// Whole files, read and written.
#pragma once

#include <memory>
#include <utility>

#include "ir/diagnostic.h"

namespace sorus {

inline constexpr Diag<StringRef, std::string> kUnreadable{"unreadable-file", "cannot read {0}: {1}"};
inline constexpr Diag<StringRef, std::string> kUnwritable{"bad-output", "cannot write {0}: {1}"};

struct FileContents {
  std::shared_ptr<void> data;
  uint64_t size;

  StringRef bytes() const { return {static_cast<const char*>(data.get()), size}; }
};

/// A mapped file is read only as it is used, and so shows what is written to it later.
enum class ReadMode : uint8_t { kMap, kCopy };

/// A file or a pipe that the user named; "-" is standard input.
Result<FileContents> ReadFile(StringRef path, ReadMode mode = ReadMode::kMap);
/// Like ReadFile, but only for a regular file. Use it for a path named by another file: a pipe would block.
Result<FileContents> ReadPlainFile(StringRef path, ReadMode mode = ReadMode::kMap);

/// A failure leaves a file as it was.
Status WriteFile(StringRef path, StringRef bytes);
/// Takes paths with their bytes. No file is replaced until all are written.
Status WriteFiles(ArrayRef<std::pair<StringRef, StringRef>> files);

}  // namespace sorus
