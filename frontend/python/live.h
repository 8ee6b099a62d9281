// A call of the functions of a running Python process. The host describes every value that they reach, and
// says what their free names stand for. Each function is then read from its own file.
//
// For `f(log)`, where `log` is the list `[1.5]`, the values are:
//
//   0  parameter 0
//   1  object   live.new("list", HANDLE)
//   2  step     core.append(1, 0)
//   3  function 0
//   4  step     live.call(3, (1,), ...)
#pragma once

#include <string>
#include <vector>

#include "ir/literal.h"
#include "llvm/ADT/StringMap.h"

namespace sorus::python {

struct LiveValue {
  enum class Kind : uint8_t {
    kConstant,   ///< `constant`, or `text` if there is none.
    kLibrary,    ///< The path `text`, such as "numpy.sin".
    kParameter,  ///< The entry's parameter `text`. They come in this order.
    kFunction,   ///< The function `number`.
    // The rest are what the library's function `text` gives for `parts`.
    kObject,   ///< Made once and first, while it is still empty, so that objects may form cycles.
    kDerived,  ///< Immutable, so each use makes it anew. A class thus stays a constant, if its members are.
    kStep,     ///< Runs once all objects exist, in order. The last gives the result.
  };
  Kind kind;
  std::string text;
  std::vector<size_t> parts;
  std::optional<Literal> constant;
  size_t number = 0;
};

struct LiveName {
  size_t value;
  bool is_cell;  ///< The name may be rebound, so the value is what holds its value: a cell, or its module.
};

struct LiveFunction {
  size_t file;
  /// Empty for a lambda.
  std::string name;
  /// Where a definition, with its decorators, starts. For a lambda, a place in its body. The column counts
  /// bytes.
  unsigned line, column;
  /// What stands before the name in its `__qualname__`.
  std::string prefix;
  /// The default of a parameter p is the name "=p". The name "import m" is the reason, if there is one, why
  /// the package m cannot be imported. "eager annotations" is there if the host would evaluate annotations,
  /// and "absent a" if it would then miss an attribute a. "builtin g" is what the global g means until it is
  /// bound.
  llvm::StringMap<LiveName> names;
};

struct LiveProgram {
  /// Names and texts.
  std::vector<std::pair<std::string, std::string>> files;
  std::vector<LiveFunction> functions;
  std::vector<LiveValue> values;
};

}  // namespace sorus::python
