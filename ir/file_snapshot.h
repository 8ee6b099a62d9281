// The files that a program was loaded from. A program is loaded again for each compilation, and must be the
// same program whatever has become of its files.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "ir/files.h"

namespace sorus {

/// Reads each file once, and from then on answers for its path from memory. Any threads may share one.
class FileSnapshot {
 public:
  using Contents = std::map<std::string, FileContents, std::less<>>;

  /// With kMap, a later write to a file shows in the snapshot. `held` has files that count as read already.
  explicit FileSnapshot(ReadMode mode = ReadMode::kCopy, Contents held = {})
      : mode_(mode), held_(std::move(held)) {}

  /// As ReadFile and ReadPlainFile.
  Result<FileContents> Read(StringRef path) { return ReadOnce(path, ReadFile); }
  Result<FileContents> ReadPlain(StringRef path) { return ReadOnce(path, ReadPlainFile); }

  bool Holds(StringRef path) const;
  /// Answers from the paths that have been read if it can, and otherwise asks the file system.
  bool IsFolder(StringRef path) const;
  Contents contents() const;

 private:
  Result<FileContents> ReadOnce(StringRef path, Result<FileContents> (*read)(StringRef, ReadMode));

  ReadMode mode_;
  mutable std::mutex mutex_;
  Contents held_;
};

}  // namespace sorus
