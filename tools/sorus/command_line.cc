#include "tools/sorus/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string_view>

#include "driver/guard.h"
#include "driver/plugin.h"
#include "ir/files.h"
#include "tools/sorus/commands.h"

namespace sorus {
namespace {

constexpr int kWrongUsage = 2;

constexpr const char* kFiles =
    "Python (.py), IR text (.sir), ONNX (.onnx), a GraphDef (.pb, .pbtxt) or a SavedModel folder";

constexpr StringRef kExamples[] = {
    "run model.py x.npy 0.5",
    "run model.py inputs.npz --output out.npz",
    "run model.onnx image=x.npy --time",
    "infer model.py --arg 'x=f32[B,128]' --arg rate=float",
    "infer model.onnx -o typed.onnx",
    "opt model.py --arg 'x=f32[B,128]' --arg rate=float --passes default --check",
    "opt typed.sir --format svg -o graph.svg",
    "compile model.py --arg 'x=f32[B,128]' --arg rate=float -o libmodel.so",
    "reduce big.sir -- sorus opt {} --check",
    "ops numpy.einsum"};

void AddExamples(CLI::App& command) {
  std::string footer = command.get_footer();
  footer += footer.empty() ? "Examples:" : "\n\nExamples:";
  for (StringRef example : kExamples)
    if (!command.get_parent() || example.split(' ').first == command.get_name())
      footer += Str("\n  sorus ", example);
  command.footer(footer);
}

/// The error for the first word that looks like a subcommand or a flag and is none. CLI11 would name what it
/// misses instead.
std::optional<std::string> FindSlip(CLI::App& app, ArrayRef<char*> words) {
  if (words.empty()) return std::nullopt;
  std::vector<StringRef> known;
  CLI::App* command = nullptr;
  for (CLI::App* each : app.get_subcommands({})) {
    known.emplace_back(each->get_name());
    if (known.back() == words[0]) command = each;
  }
  if (!command && words[0][0] != '-')
    return Str("there is no command '", words[0], '\'', Suggestion(words[0], known));
  std::vector<std::string> flags;
  for (const CLI::Option* option : (command ? *command : app).get_options())
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  for (StringRef word : words)
    if (StringRef flag = word.split('=').first; flag.starts_with("--") && !llvm::is_contained(flags, flag))
      return Str("there is no option '", flag, '\'', Suggestion(flag, llvm::to_vector_of<StringRef>(flags)));
  return std::nullopt;
}

/// CLI11 would split a bracketed value that is collected into a vector, so each is taken as it comes.
CLI::Option* AddRepeated(CLI::App* command, const char* name, std::vector<std::string>& values,
                         const char* doc) {
  return command
      ->add_option_function<std::string>(
          name, [&](const std::string& text) { values.push_back(text); }, doc)
      ->trigger_on_parse();
}

CLI::App* AddFileCommand(CLI::App& app, const char* name, const char* doc, Flags& flags) {
  CLI::App* command = app.add_subcommand(name, doc);
  command->add_option("FILE", flags.file, kFiles)->required();
  command->add_option(
      "--entry", flags.entry,
      "The function to start from, or a model's signature; main, or the only one, by default");
  AddRepeated(command, "--result", flags.results, "A value of a model to return in place of its outputs")
      ->type_name("NAME");
  command->add_flag("--time", flags.time, "Show the time of each phase on standard error");
  return command;
}

void AddTypes(CLI::App* command, Flags& flags) {
  AddRepeated(command, "--arg", flags.types, "A parameter's type, as in x=f32[B,3] or n=int")
      ->type_name("NAME=TYPE")
      ->check([](const std::string& text) {
        return text.find('=') == std::string::npos ? "expected NAME=TYPE" : "";
      });
}

void AddCodeOptions(CLI::App* command, Flags& flags) {
  command->add_option("--cpu", flags.cpu, "The processor, such as x86-64-v3; this machine's by default");
  command->add_flag("--strict-fp", flags.strict_fp, "Keep the order of each sum that is written as a loop");
}

CLI::App* AddOpt(CLI::App& app, Flags& flags) {
  CLI::App* opt = AddFileCommand(app, "opt", "Print the IR, untyped or after some passes", flags);
  opt->get_option("FILE")->required(false)->description(Str(kFiles, "; - is IR on standard input"));
  opt->callback([&] {
    if (flags.file.empty() && !flags.list) throw CLI::RequiredError("FILE");
  });
  AddTypes(opt, flags);
  opt->add_option("--passes", flags.passes,
                  "Passes to run, with commas between; default is the whole pipeline");
  opt->add_option("--rules", flags.rules, "Simplify with only these rules");
  opt->add_flag("--list", flags.list, "List the passes and the rules");
  opt->add_option("--format", flags.format,
                  "sir by default; dot and svg draw it; loops, llvm and asm show the native code")
      ->check(CLI::IsMember({"sir", "dot", "svg", "loops", "llvm", "asm"}));
  opt->add_option("--stop-after", flags.last_loop_pass, "With --format loops, the last pass on the loop IR")
      ->type_name("PASS");
  AddCodeOptions(opt, flags);
  opt->add_option("-o,--output", flags.output, "Write to this file instead of standard output");
  opt->add_flag("--print-after-all", flags.print_after_all,
                "Show the IR on standard error after each pass that changes it");
  opt->add_flag("--stats", flags.stats, "Show on standard error what each pass and rule did");

  opt->option_defaults()->group("Testing");
  opt->add_flag("--split-input-file", flags.split,
                "Take each part between lines of '# -----' as a program of its own");
  opt->add_flag("--verify-each", flags.verify_each, "Verify the IR after each pass, and not only at the end");
  opt->add_flag("--verify-roundtrip", flags.verify_round_trip,
                "Also require its text to read back unchanged");
  opt->add_flag("--verify-diagnostics", flags.verify_diagnostics,
                "Succeed only on the errors that comments expect: # expected-error {{TEXT}}");
  CLI::Option* check = opt->add_flag(
      "--check", flags.check,
      "Run the program after each pass, and name the first pass and rule that changes what it does");
  AddRepeated(opt, "--input", flags.inputs, "Check on these arguments, as in '3, x.npy'; may be repeated")
      ->type_name("ARG,...")
      ->needs(check);
  opt->add_option("--samples", flags.samples, "How many seeded inputs to check on; 24, or none after --input")
      ->check(CLI::Range(0, 1'000'000))
      ->needs(check);
  opt->add_option("--seed", flags.checking.seed, "Picks other seeded inputs")->needs(check);
  opt->add_option("--tolerance", flags.checking.tolerance,
                  "Let a float x be off by this times 1 + |x|; 0 by default")
      ->check(CLI::Range(0.0, 1e300).description("NONNEGATIVE"))
      ->needs(check);
  opt->add_option("--step-limit", flags.checking.step_limit,
                  "Leave out runs of more steps; 1000000 by default, and 0 for no limit")
      ->check(CLI::Range(0.0, 1e18).description("NONNEGATIVE"))
      ->needs(check);
  return opt;
}

CLI::App* AddCompile(CLI::App& app, Flags& flags) {
  CLI::App* compile = AddFileCommand(app, "compile", "Write a shared library and its C header", flags);
  AddTypes(compile, flags);
  compile->add_option("-o,--output", flags.output, "The library; the header goes beside it")
      ->type_name("LIB.so")
      ->required()
      ->check([](const std::string& path) { return path.ends_with(".so") ? "" : "must end in .so"; });
  AddCodeOptions(compile, flags);
  return compile;
}

CLI::App* AddReduce(CLI::App& app, Flags& flags) {
  CLI::App* reduce =
      AddFileCommand(app, "reduce", "Shrink a program while a command still fails on it", flags);
  reduce->footer(
      "The words after -- are the command. Each {} in them becomes the path of a .sir file, which otherwise "
      "goes last.\nThe command must keep its exit status and its first error, unless --match is given.");
  AddTypes(reduce, flags);
  reduce->add_option("--match", flags.match, "Keep any failure whose output matches this regular expression");
  reduce->add_option("--timeout", flags.timeout, "Seconds for each run of the command; 10 by default")
      ->check(CLI::Range(1, 86400));
  reduce->add_option("-o,--output", flags.output, "Write to this file instead of standard output");
  return reduce;
}

int ParseAndRun(int argc, char** argv, const Extensions& extensions) {
  Flags flags;
  CLI::App app("Sorus compiles NumPy functions and models, and finds their types and shapes.", "sorus");
  app.set_version_flag("--version", "sorus " SORUS_VERSION);
  app.require_subcommand(1);

  CLI::App* run = AddFileCommand(app, "run", "Compile a program and run it", flags);
  // CLI11 would take a list such as [1, 2] apart, so the program's arguments are whatever it leaves.
  run->allow_extras()->footer(
      "The other words, and all after --, are the program's arguments: Python literals, .npy files,\ntuples, "
      "lists and dicts of those, or NAME=ARG. A .npz file gives each of its arrays by name.");
  AddTypes(run, flags);
  run->add_option("--backend", flags.backend, "How to run it")
      ->check(CLI::IsMember({"native", "interpreter"}));
  run->add_option("--threads", flags.threads, "How many threads to use; all cores by default")
      ->check(CLI::PositiveNumber);
  run->add_option("--output", flags.output, "Save the result to this .npz file instead of printing it");
  AddCodeOptions(run, flags);
  run->add_flag("--profile", flags.profile,
                "Show on standard error what became of each loop, and its share of the time");
  run->add_flag("--guard-pages", flags.guard_pages,
                "For testing native code: fault on any access past an array's end");
  run->add_option("--repeat", flags.repeat, "Run this many more times, so that --time shows a warm run")
      ->check(CLI::NonNegativeNumber);
  run->add_flag("--warm-up", flags.warm_up,
                "Compile a trivial program first, so that --time leaves out what a process does once");

  CLI::App* infer =
      AddFileCommand(app, "infer", "Show every type and shape, without running anything", flags);
  AddTypes(infer, flags);
  infer->add_option("--format", flags.format, "text by default")->check(CLI::IsMember({"text", "json"}));
  infer
      ->add_option("--repeat", flags.repeat,
                   "Do it all this many more times, so that --time shows a warm run")
      ->check(CLI::NonNegativeNumber);
  infer->add_option("-o,--output", flags.output,
                    "Write an ONNX model to this file, with its shapes filled in");
  infer->callback([&] {
    if (!flags.output.empty() && !StringRef(flags.file).ends_with_insensitive(".onnx"))
      throw CLI::ValidationError("--output", "only an ONNX model can hold its shapes");
  });

  CLI::App* opt = AddOpt(app, flags);
  CLI::App* compile = AddCompile(app, flags);
  CLI::App* reduce = AddReduce(app, flags);

  CLI::App* ops = app.add_subcommand("ops", "List the operators and library functions, or describe one");
  CLI::Option* name = ops->add_option("NAME", flags.name, "An operator or function");
  ops->add_option("--format", flags.format,
                  "text by default; markdown and models give the lists of the manual")
      ->check(CLI::IsMember({"text", "markdown", "models"}))
      ->excludes(name);
  for (CLI::App* command : {run, infer, opt, compile, reduce, ops})
    AddRepeated(command, "--plugin", flags.plugins, "A library of operators, rules and passes")
        ->type_name("LIB.so");
  for (CLI::App* command : {&app, run, infer, opt, compile, reduce, ops}) AddExamples(*command);

  char** dashes = std::find(argv, argv + argc, std::string_view("--"));
  try {
    bool takes_words = argc > 1 && (argv[1] == run->get_name() || argv[1] == reduce->get_name());
    app.parse(takes_words ? dashes - argv : argc, argv);
    flags.arguments = run->remaining();
    for (const std::string& word : flags.arguments)
      if (word.starts_with("--")) throw CLI::ExtrasError({word});
    if (dashes != argv + argc) flags.arguments.insert(flags.arguments.end(), dashes + 1, argv + argc);
    if (*reduce && flags.arguments.empty()) throw CLI::RequiredError("A command after --");
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    std::optional<std::string> slip = FindSlip(app, {argv + 1, dashes});
    app.exit(slip ? CLI::ParseError(*slip, kWrongUsage) : error);
    return kWrongUsage;
  }
  for (const std::string& path : flags.plugins)
    if (Result<const Plugin*> plugin = LoadPlugin(path); !plugin.ok()) return Finish(plugin.error(), {});
  JoinedExtensions all(LoadedPlugins(), extensions);
  flags.extensions = all;
  if (*compile) return CompileCommand(flags);
  if (*run) return RunCommand(flags);
  if (*infer) return InferCommand(flags);
  if (*reduce) return ReduceCommand(flags);
  return *opt ? OptCommand(flags) : OpsCommand(flags);
}

}  // namespace

int Main(int argc, char** argv, const Extensions& extensions) {
  int status = 0;
  Status ended = Guard([&] {
    status = ParseAndRun(argc, argv, extensions);
    return Ok();
  });
  llvm::outs().flush();
  if (llvm::outs().has_error()) ended = kUnwritable("standard output", llvm::outs().error().message());
  llvm::outs().clear_error();
  return ended.ok() ? status : Finish(ended, {});
}

}  // namespace sorus
