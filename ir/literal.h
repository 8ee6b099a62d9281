// The values that a constant node can hold.
#pragma once

#include <variant>

#include "ir/primitive.h"
#include "ir/support.h"
#include "llvm/ADT/Hashing.h"
#include "runtime/datum.h"

namespace sorus {

struct Ellipsis {
  friend bool operator==(Ellipsis, Ellipsis) = default;
};

/// Something that the analysis looks up in its library: "numpy.sum", "zip".
struct Name {
  StringRef path;
  friend bool operator==(const Name&, const Name&) = default;
};

using Literal = std::variant<None, Ellipsis, Number, StringRef, NumberType, Name, const Primitive*>;

llvm::hash_code Hash(const Literal& literal);

/// Prints a literal as the text form spells it: None, 3, f32(0.5), c64(0.0, 1.0), "text", f32, numpy.sum,
/// add.
void PrintLiteral(raw_ostream& out, const Literal& literal);
/// Prints text in double quotes, with JSON's escapes.
void PrintQuoted(raw_ostream& out, StringRef text);

}  // namespace sorus
