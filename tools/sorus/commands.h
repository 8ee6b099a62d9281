// The subcommands of `sorus`. Each gives the exit status: 0, or 1 for an error in the program or its input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/compilation.h"
#include "tools/sorus/terminal.h"
#include "workbench/reference.h"

namespace sorus {

struct Flags {
  std::string file;
  std::string entry;
  std::vector<std::string> results;
  std::vector<std::string> plugins;
  bool time = false;
  std::vector<std::string> types;  ///< NAME=TYPE
  std::string format;
  std::string last_loop_pass;
  std::string output;
  std::vector<std::string> arguments;  ///< The program's, or the command that `reduce` runs.

  // run
  std::string backend = "native";
  int threads = 0;
  int repeat = 0;
  bool warm_up = false;
  bool guard_pages = false;

  // run and compile
  bool strict_fp = false;
  bool profile = false;
  std::string cpu;

  // opt
  std::string passes;
  std::string rules;
  Extensions extensions;
  bool list = false;
  bool print_after_all = false;
  bool stats = false;
  bool split = false;
  bool verify_each = false;
  bool verify_round_trip = false;
  bool verify_diagnostics = false;
  bool check = false;
  std::vector<std::string> inputs;
  std::optional<unsigned> samples;
  CheckOptions checking;

  // reduce
  std::string match;
  unsigned timeout = 10;

  // ops
  std::string name;
};

int RunCommand(const Flags& flags);
int InferCommand(const Flags& flags);
int OptCommand(const Flags& flags);
int CompileCommand(const Flags& flags);
int ReduceCommand(const Flags& flags);
int OpsCommand(const Flags& flags);

std::vector<NamedType> TypesOf(const Flags& flags);

}  // namespace sorus
