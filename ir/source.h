// Source files, and the places in them that nodes and diagnostics point to.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "ir/support.h"

namespace sorus {

/// A run of characters inside the text of a SourceFile.
using Span = StringRef;

/// A place in the user's program. Inlined code also keeps the calls that it was inlined through.
struct Location {
  Span span;
  const Location* caller = nullptr;
};

struct SourceFile {
  std::string name;
  std::string text;
};

/// Lines and columns count from 1, and columns count characters.
struct Position {
  const SourceFile* file = nullptr;  ///< Null if the span lies in no file.
  unsigned line = 0;
  unsigned column = 0;
  StringRef line_text;
  /// In a model there are no lines. These give a node's name and its operator, or an input's name alone.
  StringRef node, op;
};

/// Owns the text of every file, so that spans stay valid.
class Sources {
 public:
  /// Drops a byte-order mark, and turns every kind of line end into "\n".
  const SourceFile& Add(std::string name, StringRef text);
  /// Makes a span that stands for a node of a model.
  Span AddNode(const SourceFile& model, StringRef node, StringRef op);
  Position Find(Span span) const;

 private:
  struct Entry {
    SourceFile file;
    std::vector<size_t> line_starts;
  };
  /// Holds the spans of a model's nodes, and never grows past its first capacity.
  struct Labels {
    const SourceFile* model;
    std::string text;
  };
  std::deque<Entry> entries_;
  std::deque<Labels> labels_;
};

/// The number of characters in UTF-8 text.
unsigned CountCharacters(StringRef text);

}  // namespace sorus
