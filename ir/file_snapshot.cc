#include "ir/file_snapshot.h"

#include "llvm/Support/FileSystem.h"

namespace sorus {

Result<FileContents> FileSnapshot::ReadOnce(StringRef path,
                                            Result<FileContents> (*read)(StringRef, ReadMode)) {
  std::scoped_lock lock(mutex_);
  if (auto known = held_.find(path); known != held_.end()) return known->second;
  SORUS_TRY(FileContents file, read(path, mode_));
  held_.emplace(path, file);
  return file;
}

bool FileSnapshot::Holds(StringRef path) const {
  std::scoped_lock lock(mutex_);
  return held_.contains(path);
}

bool FileSnapshot::IsFolder(StringRef path) const {
  std::scoped_lock lock(mutex_);
  if (path.empty() || held_.contains(path)) return false;
  std::string prefix = Str(path.rtrim('/'), '/');
  auto next = held_.lower_bound(prefix);
  return (next != held_.end() && next->first.starts_with(prefix)) || llvm::sys::fs::is_directory(path);
}

FileSnapshot::Contents FileSnapshot::contents() const {
  std::scoped_lock lock(mutex_);
  return held_;
}

}  // namespace sorus
