// `sorus reduce`: shrinks a program while a command fails on it in the same way.
#include "workbench/reduce.h"

#include "absl/strings/str_replace.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"
#include "tools/sorus/commands.h"
#include "tools/sorus/system.h"
#include "workbench/listing.h"

namespace sorus {
namespace {

constexpr Diag<std::string> kDoesNotFail{"does-not-fail", "there is nothing to reduce: the command {0}"};
constexpr Diag<std::string> kBadPattern{"bad-pattern", "--match needs a regular expression: {0}"};

/// What tells one failure from another: how the command ended, and its first error without the numbers.
std::string Symptom(const Exit& exit) {
  std::string text = exit.errors + exit.output;
  std::string error = StringRef(text).split("error: ").second.split('\n').first.str();
  llvm::erase_if(error, llvm::isDigit);
  return Str(exit.status, exit.signal, error);
}

Status Shrink(Compilation& compilation, const Flags& flags) {
  llvm::Regex pattern(flags.match, llvm::Regex::Newline);
  if (std::string problem; !flags.match.empty() && !pattern.isValid(problem)) return kBadPattern(problem);
  Phases phase(flags.time);
  SORUS_CHECK(phase("load", [&] { return compilation.LoadFile(flags.file, {flags.entry, flags.results}); }));
  if (!flags.types.empty())
    SORUS_CHECK(phase("analyse", [&] { return compilation.Analyse(TypesOf(flags)); }));
  const Module& module = compilation.module();

  ScratchFile file("sir");
  size_t runs = 0;
  auto run = [&](ArrayRef<std::string> command, StringRef text) -> Result<Exit> {
    SORUS_CHECK(WriteFile(file.path(), text));
    return Execute(command, flags.timeout);
  };
  std::vector<std::string> command = flags.arguments;
  for (std::string& word : command) word = absl::StrReplaceAll(word, {{"{}", file.path()}});
  if (command == flags.arguments) command.push_back(file.path());

  std::string text = WriteListing(module);
  SORUS_TRY(Exit first, run(command, text));
  auto is_same = [&](const Exit& exit) {
    return exit.status != 0 &&
           (flags.match.empty() ? Symptom(exit) == Symptom(first) : pattern.match(exit.errors + exit.output));
  };
  if (!is_same(first))
    return kDoesNotFail(first.status ? "fails, but its output does not match" : "succeeds");
  StringRef shown = StringRef(first.errors).split("error: ").second.split('\n').first;
  llvm::errs() << "keeping: "
               << (!flags.match.empty()    ? flags.match
                   : !shown.empty()        ? shown.str()
                   : !first.signal.empty() ? first.signal
                                           : Str("exit status ", first.status))
               << '\n';

  size_t lines = llvm::count(text, '\n');
  auto fails = [&](StringRef candidate) {
    Result<Exit> exit = run(command, candidate);
    bool is_kept = exit.ok() && is_same(*exit);
    if (is_kept) lines = candidate.count('\n');
    SetProgress(Str(++runs, " runs, ", lines, " lines left"));
    return is_kept;
  };
  std::string self = llvm::sys::fs::getMainExecutable("sorus", &runs);
  auto optimize = [&](StringRef candidate, StringRef passes, StringRef rules) {
    Result<Exit> exit = run(
        {self, "opt", file.path(), "--entry", flags.entry, "--passes", passes.str(), "--rules", rules.str()},
        candidate);
    return exit.ok() && exit->status == 0 ? exit->output : "";
  };
  SORUS_CHECK(phase("reduce", [&] {
    text = Reduce(text, ContextOf(module), {fails, optimize});
    return Ok();
  }));

  Module reduced(module.types());
  SORUS_CHECK(ReadListing(text, reduced));
  llvm::errs() << "applications: " << CountApplications(module) << " before, " << CountApplications(reduced)
               << " after " << runs << " runs of the command\n";
  return WriteOutput(flags.output, text);
}

}  // namespace

int ReduceCommand(const Flags& flags) {
  Compilation compilation;
  return Finish(Shrink(compilation, flags), compilation.sources());
}

}  // namespace sorus
