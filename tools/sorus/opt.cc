// `sorus opt`: runs passes on a program, watches them, and prints what they leave.
#include "abstract/builders/type_check.h"
#include "driver/models.h"
#include "ir/text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "tools/io/argument.h"
#include "tools/sorus/commands.h"
#include "tools/sorus/system.h"
#include "workbench/check.h"
#include "workbench/draw.h"
#include "workbench/expectations.h"
#include "workbench/listing.h"

namespace sorus {
namespace {

constexpr Diag<std::string> kGraphvizFailed{"cannot-execute", "Graphviz failed: {0}"};

/// The analysis. Every other pass needs what it gives, so it runs first whether or not it is named.
constexpr Pass kClosures{
    "closures",
    "Types a program, specialises it on the functions that it passes, and turns captures into arguments.",
    [](Workspace&) { return false; }};
constexpr StringRef kSeparator = "# -----";

std::string List(const Extensions& extensions) {
  std::string text;
  for (auto [title, items] :
       {std::pair("Passes:\n", ListPasses(extensions)), {"\nRules:\n", ListRules(extensions)}}) {
    text += title;
    size_t width = std::ranges::max(items, {}, [](Described item) { return item.name.size(); }).name.size();
    for (Described item : items) text += Str("  ", llvm::left_justify(item.name, width + 2), item.doc, '\n');
  }
  return text;
}

void ShowStatistics(const Statistics& statistics, size_t before, size_t after) {
  raw_ostream& out = llvm::errs();
  out << llvm::formatv("{0,-30}{1,8}{2,9}{3,10}\n", "pass", "runs", "changes", "ms");
  for (auto [name, pass] : statistics.passes)
    out << llvm::formatv("{0,-30}{1,8}{2,9}{3,10:f3}\n", name, pass.runs, pass.changes, 1000 * pass.seconds);
  out << llvm::formatv("\n{0,-30}{1,8}\n", "rule", "firings");
  for (auto [name, count] : statistics.rules) out << llvm::formatv("{0,-30}{1,8}\n", name, count);
  out << "\napplications: " << before << " before, " << after << " after\n";
}

Result<std::string> ToSvg(const Module& module) {
  ScratchFile dot("dot");
  SORUS_CHECK(WriteFile(dot.path(), ToDot(module)));
  SORUS_TRY(Exit exit, Execute({"dot", "-Tsvg", dot.path()}));
  if (exit.status != 0) return kGraphvizFailed(StringRef(exit.errors + exit.signal).trim().str());
  return exit.output;
}

/// Takes one program from its text to its output.
class Session {
 public:
  Session(const Flags& flags, const Extensions& extensions) : flags_(flags), phase_(flags.time) {
    bool implies_default = flags.check || flags.format == "llvm" || flags.format == "asm";
    options_ = {.passes = !flags.passes.empty()  ? StringRef(flags.passes)
                          : !flags.rules.empty() ? "simplify"
                          : implies_default      ? "default"
                                                 : "",
                .rules = flags.rules,
                .extensions = extensions};
  }

  /// Gives the exit status.
  int Run(StringRef text, std::string& output) {
    Status status = Transform(text, output);
    if (!flags_.verify_diagnostics) return Finish(status, compilation_.sources());
    std::vector<Diagnostic> errors;
    if (!status.ok())
      errors =
          compilation_.is_typed() ? std::vector{*status.error()} : compilation_.AllErrors(status.error());
    errors = CheckExpectations(errors, compilation_.file(), compilation_.sources());
    for (const Diagnostic& error : errors) Show(error, compilation_.sources());
    return !errors.empty();
  }

 private:
  Status Transform(StringRef text, std::string& output) {
    StringRef name = flags_.file == "-" ? StringRef("stdin.sir") : flags_.file;
    SORUS_CHECK(phase_("load", [&] {
      LoadOptions options{flags_.entry, flags_.results};
      return IsModel(name) ? compilation_.LoadFile(name, options)
                           : compilation_.LoadText(name, text, options);
    }));
    if (!options_.passes.empty() || !flags_.types.empty() || flags_.verify_diagnostics) {
      bool came_typed = compilation_.is_typed();
      SORUS_CHECK(phase_("analyse", [&] { return Analyse(); }));
      if (flags_.print_after_all) Trace(came_typed ? "the input" : Str("after ", kClosures.name));
      SORUS_CHECK(Optimize());
    } else if (flags_.verify_round_trip) {
      if (Status status = CheckRoundTrip(compilation_.module()); !status.ok())
        return Blame("loading", status.error());
    }
    return phase_("print", [&]() -> Status {
      SORUS_TRY(std::string printed, Print(compilation_.module()));
      output += printed;
      return Ok();
    });
  }

  /// Without --arg, the first given input tells the types.
  Status Analyse() {
    for (StringRef input : flags_.inputs) {
      input = input.trim();
      SORUS_TRY(Argument list, ParseArgument(Str('[', input, ']')));
      std::vector<NamedValue>& values = inputs_.emplace_back();
      for (const Datum& value : list.second.items()->values) values.emplace_back("", value);
    }
    return inputs_.empty() || !flags_.types.empty() ? compilation_.Analyse(TypesOf(flags_))
                                                    : compilation_.AnalyseFor(inputs_[0]);
  }

  Result<Reference> Record() {
    CheckOptions options = flags_.checking;
    for (const std::vector<NamedValue>& values : inputs_) {
      SORUS_TRY(options.inputs.emplace_back(), compilation_.Arrange(values));
    }
    options.samples = flags_.samples.value_or(inputs_.empty() ? options.samples : 0);
    return Reference::Record(compilation_.module(), options);
  }

  Status Optimize() {
    Module& module = compilation_.module();
    Checks checks{.round_trip = flags_.verify_round_trip};
    bool watched = flags_.check || flags_.verify_each || flags_.verify_round_trip;
    std::optional<Reference> reference;
    if (watched) {
      if (Status status = Inspect(module, checks); !status.ok())
        return Blame(Str("the pass '", kClosures.name, '\''), status.error());
    }
    if (flags_.check) {
      SORUS_TRY(reference, Record());
      checks.reference = &*reference;
    }

    Statistics statistics;
    size_t before = flags_.stats ? CountApplications(module) : 0;
    options_.statistics = &statistics;
    if (flags_.print_after_all)
      options_.after_pass = [&](StringRef pass) {
        Trace(Str("after ", pass));
        return Ok();
      };
    // Alone, the analysis leaves its graphs as they are, without the optimizer's normal form.
    if (options_.passes == kClosures.name) options_.passes = "";
    auto optimize = [&] {
      return watched ? OptimizeChecked(module, options_, checks) : sorus::Optimize(module, options_);
    };
    SORUS_CHECK(flags_.print_after_all ? phase_.Time("optimise", optimize) : phase_("optimise", optimize));
    if (!watched) SORUS_CHECK(phase_("verify", [&] { return Verify(module); }));
    if (flags_.stats) ShowStatistics(statistics, before, CountApplications(module));
    if (reference) llvm::errs() << "checked on " << reference->Summary() << '\n';
    return Ok();
  }

  void Trace(const std::string& title) {
    std::string text = ToText(compilation_.module());
    llvm::errs() << (text == traced_ ? Str("# ", title, ": no change\n")
                                     : Str("# ", title, '\n', text, '\n'));
    traced_ = std::move(text);
  }

  Result<std::string> Print(const Module& module) const {
    if (flags_.format == "dot") return ToDot(module);
    if (flags_.format == "svg") return ToSvg(module);
    NativeOptions code{flags_.cpu, flags_.strict_fp, flags_.last_loop_pass};
    if (flags_.format == "loops") return EmitNative(module, NativeFormat::kLoops, code);
    if (flags_.format == "llvm") return EmitNative(module, NativeFormat::kLlvm, code);
    if (flags_.format == "asm") return EmitNative(module, NativeFormat::kAssembly, code);
    return WriteListing(module);
  }

  const Flags& flags_;
  Phases phase_;
  OptimizeOptions options_;
  Compilation compilation_;
  std::vector<std::vector<NamedValue>> inputs_;
  std::string traced_;
};

/// Each part starts with a blank line for each line before it, so that errors keep their line numbers.
std::vector<std::string> SplitAtSeparators(StringRef text) {
  std::vector<std::string> parts(1);
  size_t count = 0;
  for (StringRef line : llvm::split(text, '\n')) {
    ++count;
    line.rtrim() == kSeparator ? void(parts.emplace_back(count, '\n'))
                               : void(parts.back() += Str(line, '\n'));
  }
  return parts;
}

}  // namespace

int OptCommand(const Flags& flags) {
  std::vector<Pass> passes{kClosures};
  llvm::append_range(passes, flags.extensions.passes);
  Extensions extensions{passes, flags.extensions.rules};
  if (flags.list) return Finish(WriteOutput(flags.output, List(extensions)), {});

  Result<FileContents> file = IsModel(flags.file) ? FileContents() : ReadFile(flags.file);
  if (!file.ok()) return Finish(file.error(), {});
  StringRef text = file->bytes();
  int status = 0;
  std::string output;
  llvm::ListSeparator separator("\n# -----\n");
  for (const std::string& part : flags.split ? SplitAtSeparators(text) : std::vector{text.str()})
    status |= Session(flags, extensions).Run(part, output += StringRef(separator));
  return status && !flags.split ? status : status | Finish(WriteOutput(flags.output, output), {});
}

}  // namespace sorus
