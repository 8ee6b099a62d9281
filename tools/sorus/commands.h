// The subcommands of `sorus`. Each gives the exit status: 0, or 1 for an error in the program or its input.
#pragma once

#include <string>
#include <vector>

namespace sorus {

struct Flags {
  std::string file;
  std::string entry;
  bool time = false;
  std::vector<std::string> types;  ///< NAME=TYPE
  std::string format;

  // run
  std::vector<std::string> arguments;
  std::string backend = "native";
  std::string output;
  int threads = 0;
  int repeat = 0;
  bool warm_up = false;
  bool strict_fp = false;

  // opt
  std::string passes;
  std::string rules;
  bool verify_each = false;

  // ops
  std::string name;
};

int RunCommand(const Flags& flags);
int InferCommand(const Flags& flags);
int OptCommand(const Flags& flags);
int OpsCommand(const Flags& flags);

}  // namespace sorus
