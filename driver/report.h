// What the analysis found, in the terms of the user's program, as data, JSON or annotated source.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "driver/compilation.h"

namespace sorus {

struct Report {
  struct Value {
    std::string name;
    Type type;
    StringRef function;  ///< Empty for an input or an output.
    Span span;
    const Node* node = nullptr;  ///< In a model, the node of the value, whose elements may be known.
  };
  /// A Python expression over the input symbols that is true in every successful run.
  struct Condition {
    std::string text;
    Span span;
  };

  std::vector<Value> inputs;
  std::vector<Value> outputs;  ///< The leaves of the result, depth first.
  std::vector<Value> values;
  std::vector<Condition> conditions;
  std::vector<Diagnostic> diagnostics;
  /// For each size in the report that the inputs do not decide, the place where it arises.
  std::vector<Note> unknowns;
  /// The entry's int parameters, by the names of the symbols that stand for them.
  llvm::StringMap<std::string> parameter_symbols;

  bool has_errors() const { return !llvm::all_of(diagnostics, std::mem_fn(&Diagnostic::is_warning)); }
  /// A type or a dim, with each symbol spelled as a Python name.
  std::string Spell(StringRef text) const;
};

/// Describes an analysed program that has not been optimised, or the errors that stopped the analysis.
Report MakeReport(const Compilation& compilation, ArrayRef<Diagnostic> errors);

std::string ToJson(const Report& report, const Sources& sources);
/// The source, with the types of each line's variables beside it, and then the result and the conditions. For
/// a model, a line for each value.
std::string Annotate(const Report& report, const Compilation& compilation);
/// The bytes of the ONNX file that the report describes, with its types written in.
Result<std::string> AnnotateOnnx(const Report& report, const Compilation& compilation);

}  // namespace sorus
