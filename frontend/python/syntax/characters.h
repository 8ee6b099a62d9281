// What Python makes of single characters: which may be in a name, and which an escape stands for.
#pragma once

#include <string>

#include "ir/diagnostic.h"

namespace sorus::python {

/// Whether a character beyond ASCII may start a name, or continue one.
bool IsNameCharacter(char32_t code, bool is_first);
/// Python takes two names for one if their NFKC forms are equal, as for the micro sign and the letter mu.
std::string NormalName(StringRef name);

/// How a literal's text is to be read, going by its prefix.
struct StringPrefix {
  bool raw = false;
  bool bytes = false;
  bool format = false;

  /// `literal` starts with the prefix and a quote.
  static StringPrefix Of(StringRef literal);
};

/// Appends the value of `text`, which is the inside of a literal or a run of text in an f-string. A lone
/// surrogate is encoded like any other code point.
Status DecodeString(Span text, StringPrefix prefix, SmallVectorImpl<char>& out);

}  // namespace sorus::python
