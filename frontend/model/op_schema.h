// What a node of each operator may have. Importers refuse any other input, output or attribute, so that a
// translator never ignores what it was not written for.
#pragma once

#include <string>

#include "ir/diagnostic.h"
#include "llvm/ADT/StringMap.h"

namespace sorus::model {

/// Each field is a list of words. A word holds in every opset, or as in "axes<13" before one, or as in
/// "mode@11" from one on. Of the counts that hold the last one applies, and "*" is any.
struct OpSchemaRow {
  const char* operators;
  const char* attributes;
  const char* max_inputs;
  const char* max_outputs = "1";
};

/// One operator in one opset.
struct OpSchema {
  static constexpr size_t kAny = SIZE_MAX;

  /// The first part of a node that does not belong, as in "the unknown attribute 'alfa'", or nothing. An
  /// empty name stands for an input or an output that is left out.
  std::string Misfit(ArrayRef<StringRef> node_inputs, ArrayRef<StringRef> node_outputs,
                     ArrayRef<StringRef> node_attributes) const;

  SmallVector<StringRef> attributes;
  size_t max_inputs = kAny;
  size_t max_outputs = kAny;
};

class OpSchemas {
 public:
  explicit OpSchemas(ArrayRef<OpSchemaRow> rows);

  /// Nothing for an operator that has no row, such as a plugin's.
  std::optional<OpSchema> Find(StringRef op, int64_t opset = 0) const;

 private:
  llvm::StringMap<const OpSchemaRow*> rows_;
};

}  // namespace sorus::model
