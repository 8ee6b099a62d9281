#include "tools/sorus/system.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kCannotExecute{"cannot-execute", "cannot run '{0}': {1}"};

}  // namespace

Status WriteOutput(StringRef path, StringRef text) {
  if (!path.empty() && path != "-") return WriteFile(path, text);
  llvm::outs() << text;
  return Ok();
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
  SORUS_TRY(FileContents printed, ReadFile(output.path()));
  SORUS_TRY(FileContents complained, ReadFile(errors.path()));
  exit.output = printed.bytes(), exit.errors = complained.bytes();
  return exit;
}

}  // namespace sorus
