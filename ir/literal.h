// The values that a constant node can hold.
#pragma once

#include <optional>
#include <variant>

#include "ir/primitive.h"
#include "ir/support.h"
#include "llvm/ADT/Hashing.h"
#include "runtime/values/datum.h"

namespace sorus {

struct Ellipsis {
  friend bool operator==(Ellipsis, Ellipsis) = default;
};

/// Something that the analysis looks up in its library: "numpy.sum", "zip".
struct Name {
  StringRef path;
  friend bool operator==(const Name&, const Name&) = default;
};

/// A value of which a shape-only analysis (abstract/engine/engine.h) knows no rank, and perhaps not even the
/// dtype.
struct Opaque {
  std::optional<DType> dtype;
  friend bool operator==(const Opaque&, const Opaque&) = default;
};

/// An array is one that TypeSystem::Keep gave. Its data is null if the file that holds it cannot be read.
using Literal =
    std::variant<None, Ellipsis, Number, StringRef, NumberType, Name, const Primitive*, const Array*, Opaque>;

/// An array of at most so many elements is interned, printed in place, and followed element by element.
inline constexpr int64_t kSmallArray = 64;

/// An element by its row-major position.
Number ElementOf(const Array& array, int64_t position);

llvm::hash_code Hash(const Literal& literal);

/// Prints a literal as the text form spells it: None, 3, f32(0.5), c64(0.0, 1.0), "text", f32, numpy.sum,
/// add, i64[2](3, 4). A large array has "..." for its elements.
void PrintLiteral(raw_ostream& out, const Literal& literal);
/// Prints "f32[2,3]".
void PrintArrayType(raw_ostream& out, const Array& array);
/// Prints text in double quotes, with JSON's escapes.
void PrintQuoted(raw_ostream& out, StringRef text);

}  // namespace sorus
