#include "tools/sorus/system.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kUnreadable{"unreadable-file", "cannot read {0}: {1}"};
constexpr Diag<StringRef, std::string> kUnwritable{"bad-output", "cannot write {0}: {1}"};
constexpr Diag<StringRef, std::string> kCannotExecute{"cannot-execute", "cannot run '{0}': {1}"};

}  // namespace

Result<std::string> ReadFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!buffer) return kUnreadable(path, buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

Status WriteFile(StringRef path, StringRef text) {
  if (path.empty() || path == "-") return llvm::outs() << text, Ok();
  std::error_code error;
  llvm::raw_fd_ostream out(path, error);
  if (!error) out << text, out.close(), error = out.error(), out.clear_error();
  return error ? kUnwritable(path, error.message()) : Status(Ok());
}

ScratchFile::ScratchFile(StringRef suffix) {
  llvm::SmallString<128> path;
  // After a failure the path is one that cannot be written, which whoever uses it reports.
  std::ignore = llvm::sys::fs::createTemporaryFile("sorus", suffix, path);
  path_ = path.str();
  llvm::sys::RemoveFileOnSignal(path_);
}

ScratchFile::~ScratchFile() {
  std::ignore = llvm::sys::fs::remove(path_);
  llvm::sys::DontRemoveFileOnSignal(path_);
}

Result<Exit> Execute(ArrayRef<std::string> words, unsigned seconds) {
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(words[0].empty() ? " " : words[0]);
  if (!program) return kCannotExecute(words[0], "it is not on the PATH");
  ScratchFile output("out"), errors("err");
  Exit exit;
  bool failed = false;
  exit.status = llvm::sys::ExecuteAndWait(*program, llvm::to_vector_of<StringRef>(words), std::nullopt,
                                          {StringRef(), StringRef(output.path()), StringRef(errors.path())},
                                          seconds, 0, &exit.signal, &failed);
  if (failed) return kCannotExecute(words[0], exit.signal);
  SORUS_TRY(exit.output, ReadFile(output.path()));
  SORUS_TRY(exit.errors, ReadFile(errors.path()));
  return exit;
}

}  // namespace sorus
