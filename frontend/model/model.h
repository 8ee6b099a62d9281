// What an importer is asked, and what it gives.
#pragma once

#include <string>
#include <vector>

#include "abstract/library.h"
#include "ir/file_snapshot.h"
#include "llvm/ADT/StringMap.h"

namespace sorus::model {

struct Request {
  /// Its name is the model's path, from which other files are found. It has no text.
  const SourceFile& file;
  /// Every file is read through this.
  FileSnapshot& files;
  Module& module;
  /// Tells which operators are known.
  Library& library;
  /// The name of a signature, or empty for the default.
  StringRef entry;
  /// The values to return, or none for the model's own outputs.
  ArrayRef<std::string> results;
  /// Imports every node, and only warns of those that cannot run. Otherwise, just what the results need.
  bool is_shape_only = false;
};

struct Model {
  /// Returns a list. Its parameters have the types that the model declares.
  FuncGraph* entry = nullptr;
  std::vector<std::string> outputs;
  /// The named constants, which have no node in any graph.
  std::vector<std::pair<StringRef, const Node*>> weights;
  /// The model's own name for a symbol, which need not be an identifier.
  llvm::StringMap<std::string> spellings;
  std::vector<Diagnostic> warnings;
};

}  // namespace sorus::model
