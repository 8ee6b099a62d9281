// Reads the command line.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <string_view>

#include "tools/sorus/commands.h"

namespace {

constexpr int kWrongUsage = 2;

constexpr const char* kExamples = R"(Examples:
  sorus run model.py x.npy 0.5 --output out.npz
  sorus infer model.py --arg 'x=f32[B,128]' --arg rate=float
  sorus opt model.py --arg 'x=f32[B,128]' --arg rate=float --passes default)";

CLI::App* AddFileCommand(CLI::App& app, const char* name, const char* doc, sorus::Flags& flags) {
  CLI::App* command = app.add_subcommand(name, doc);
  command->add_option("FILE", flags.file, "Python source (.py) or IR text (.sir)")->required();
  command->add_option("--entry", flags.entry,
                      "The function to start from; main, or the only one, by default");
  command->add_flag("--time", flags.time, "Show the time of each phase on standard error");
  return command;
}

void AddTypes(CLI::App* command, sorus::Flags& flags) {
  // CLI11 would split a bracketed value that is collected into a vector, so each is taken as it comes.
  command
      ->add_option_function<std::string>(
          "--arg", [&](const std::string& text) { flags.types.push_back(text); },
          "A parameter's type, as in x=f32[B,3] or n=int")
      ->type_name("NAME=TYPE")
      ->trigger_on_parse()
      ->check([](const std::string& text) {
        return text.find('=') == std::string::npos ? "expected NAME=TYPE" : "";
      });
}

int Main(int argc, char** argv) {
  sorus::Flags flags;
  CLI::App app("Sorus compiles Python and NumPy functions, and finds their types and shapes.", "sorus");
  app.footer(kExamples);
  app.require_subcommand(1);

  CLI::App* run = AddFileCommand(app, "run", "Compile a program and run it", flags);
  // CLI11 would take a list such as [1, 2] apart, so the program's arguments are whatever it leaves.
  run->allow_extras()->footer(
      "The other words, and all after --, are the program's arguments: Python literals, .npy files,\ntuples, "
      "lists and dicts of those, or NAME=ARG.");
  run->add_option("--backend", flags.backend, "How to run it")
      ->check(CLI::IsMember({"native", "interpreter"}));
  run->add_option("--threads", flags.threads, "How many threads to use; all cores by default")
      ->check(CLI::PositiveNumber);
  run->add_option("--output", flags.output, "Save the result to this .npz file instead of printing it");
  run->add_flag("--strict-fp", flags.strict_fp, "Never fuse a multiply and an add");
  run->add_option("--repeat", flags.repeat, "Run this many more times, so that --time shows a warm run")
      ->check(CLI::NonNegativeNumber);
  run->add_flag("--warm-up", flags.warm_up,
                "Compile a trivial program first, so that --time leaves out what a process does once");

  CLI::App* infer =
      AddFileCommand(app, "infer", "Show every type and shape, without running anything", flags);
  AddTypes(infer, flags);
  infer->add_option("--format", flags.format, "text by default")->check(CLI::IsMember({"text", "json"}));

  CLI::App* opt = AddFileCommand(app, "opt", "Print the IR, untyped or after some passes", flags);
  AddTypes(opt, flags);
  opt->add_option("--passes", flags.passes,
                  "Passes to run, with commas between; default is the whole pipeline");
  opt->add_option("--rules", flags.rules, "Simplify with only these rules");
  opt->add_flag("--verify-each", flags.verify_each, "Verify the IR after each pass, and not only at the end");
  opt->add_option("--format", flags.format, "sir by default; llvm and asm show the native code")
      ->check(CLI::IsMember({"sir", "llvm", "asm"}));

  CLI::App* ops = app.add_subcommand("ops", "List the operators and library functions, or describe one");
  ops->add_option("NAME", flags.name, "An operator or function");

  try {
    char** dashes = std::find(argv, argv + argc, std::string_view("--"));
    app.parse(argc > 1 && argv[1] == run->get_name() ? dashes - argv : argc, argv);
    flags.arguments = run->remaining();
    for (const std::string& word : flags.arguments)
      if (word.starts_with("--")) throw CLI::ExtrasError({word});
    if (dashes != argv + argc) flags.arguments.insert(flags.arguments.end(), dashes + 1, argv + argc);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (*run) return sorus::RunCommand(flags);
  if (*infer) return sorus::InferCommand(flags);
  return *opt ? sorus::OptCommand(flags) : sorus::OpsCommand(flags);
}

}  // namespace

int main(int argc, char** argv) { return Main(argc, argv); }  // NOLINT(bugprone-exception-escape)
