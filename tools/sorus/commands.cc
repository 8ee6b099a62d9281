#include "tools/sorus/commands.h"

#include "driver/explain.h"
#include "driver/leaves.h"
#include "driver/report.h"
#include "runtime/values/format.h"
#include "tools/io/argument.h"
#include "tools/io/npz.h"
#include "tools/sorus/system.h"

namespace sorus {
namespace {

Status Save(StringRef path, const Outcome& outcome) {
  std::vector<Datum> leaves;
  if (!AddLeaves(outcome.result, leaves)) return kUnsupported("saving a string in an .npz file");
  std::vector<NamedValue> entries;
  for (const Datum& leaf : leaves)
    if (!leaf.is_none()) entries.emplace_back(Str("arr_", entries.size()), leaf);
  llvm::copy_if(outcome.written, std::back_inserter(entries),
                [](const NamedValue& each) { return each.second.array(); });
  return WriteNpz(path, entries);
}

void Print(std::string_view text) {
  llvm::outs() << text;
  if (text.empty()) llvm::outs().flush();
  if (llvm::outs().has_error()) throw kUnwritable("standard output", llvm::outs().error().message());
}

Status WarmUp(Backend backend) {
  Compilation trivial;
  SORUS_CHECK(trivial.LoadText("trivial.py", "import numpy as np\ndef main(): return np.ones(4) + 1"));
  SORUS_CHECK(trivial.AnalyseFor({}));
  SORUS_CHECK(trivial.Compile(backend));
  SORUS_CHECK(trivial.Run({}));
  return Ok();
}

Status Run(Compilation& compilation, const Flags& flags) {
  Phases phase(flags.time);
  SORUS_TRY(std::vector<NamedValue> arguments, ParseArguments(flags.arguments));
  Backend backend = flags.backend == "native" ? Backend::kNative : Backend::kInterpreter;
  if (flags.profile && backend != Backend::kNative) return kUnsupported("a profile of the interpreter");
  if (flags.warm_up) SORUS_CHECK(WarmUp(backend));
  SORUS_CHECK(phase("load", [&] { return compilation.LoadFile(flags.file, {flags.entry, flags.results}); }));
  SORUS_CHECK(phase("analyse", [&] {
    return flags.types.empty() ? compilation.AnalyseFor(arguments) : compilation.Analyse(TypesOf(flags));
  }));
  SORUS_CHECK(phase("optimise", [&] { return compilation.Optimize({.strict_fp = flags.strict_fp}); }));
  native::Profile profile;
  NativeOptions code{.cpu = flags.cpu, .profile = flags.profile ? &profile : nullptr};
  SORUS_CHECK(phase("compile", [&] { return compilation.Compile(backend, code); }));

  RunOptions options{flags.threads, Print};
  options.guard_pages = flags.guard_pages;
  Outcome outcome;
  auto run = [&]() -> Status {
    outcome = {};
    SORUS_TRY(outcome, compilation.Run(arguments, options));
    return Ok();
  };
  SORUS_CHECK(phase.Time("run", run));
  if (flags.profile) llvm::errs() << Explain(compilation, profile);
  options.print = nullptr;
  SORUS_CHECK(phase("warm run", run, flags.repeat));
  if (!flags.output.empty()) return Save(flags.output, outcome);
  llvm::outs() << Repr(outcome.result) << '\n';
  return Ok();
}

}  // namespace

std::vector<NamedType> TypesOf(const Flags& flags) {
  std::vector<NamedType> types;
  types.reserve(flags.types.size());
  for (StringRef word : flags.types) types.emplace_back(word.split('=').first.trim(), word.split('=').second);
  return types;
}

int RunCommand(const Flags& flags) {
  Compilation compilation;
  Status status = Run(compilation, flags);
  // Main reports that error, for every command.
  return llvm::outs().has_error() ? 1 : Finish(status, compilation.sources());
}

int InferCommand(const Flags& flags) {
  auto describe = [&](Compilation& compilation, Phases phase) -> Status {
    SORUS_CHECK(
        phase("load", [&] { return compilation.LoadFile(flags.file, {flags.entry, flags.results, true}); }));
    return phase("analyse", [&] { return compilation.Analyse(TypesOf(flags), Results::kPromoted); });
  };
  Compilation compilation;
  Phases phase(flags.time);
  Status status = describe(compilation, phase);
  Report report = MakeReport(compilation,
                             status.ok() ? std::vector<Diagnostic>() : compilation.AllErrors(status.error()));
  auto again = [&]() -> Status {
    Compilation fresh;
    SORUS_CHECK(describe(fresh, Phases(false)));
    MakeReport(fresh, {});
    return Ok();
  };
  std::ignore = phase("warm", again, flags.repeat);
  if (flags.format == "json") {
    llvm::outs() << ToJson(report, compilation.sources());
  } else if (!report.has_errors() && flags.output.empty()) {
    llvm::outs() << Annotate(report, compilation);
  }
  for (const Diagnostic& diagnostic : report.diagnostics) Show(diagnostic, compilation.sources());
  if (report.has_errors() || flags.output.empty()) return report.has_errors();
  Result<std::string> typed = AnnotateOnnx(report, compilation);
  return Finish(typed.ok() ? WriteOutput(flags.output, *typed) : typed.error(), compilation.sources());
}

}  // namespace sorus
