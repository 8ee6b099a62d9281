// Reads the tokens of IR text and of types. White space and comments are skipped after each token.
#pragma once

#include <optional>
#include <string>

#include "ir/diagnostic.h"
#include "ir/literal.h"

namespace sorus {

class Scanner {
 public:
  explicit Scanner(StringRef text) : rest_(text), last_end_(text.data()) { SkipSpace(); }

  bool at_end() const { return rest_.empty(); }
  bool Peek(StringRef word) const;
  /// Takes punctuation, or a whole name.
  bool Take(StringRef word);
  Status Expect(StringRef word);
  /// Takes letters, digits, underscores and dots. Empty if there are none.
  StringRef TakeName();
  /// A name, or any text in quotes.
  Result<std::string> TakeNameOrText();
  /// Takes text in single or double quotes.
  Result<std::string> TakeText();
  /// Takes a Python number, True, False, inf or nan, if one comes next.
  std::optional<Number> TakeNumber();
  /// Takes the name of a number's type, such as int or f32, if one comes next.
  std::optional<NumberType> TakeNumberType();
  /// Takes "(0.5)", as it follows "f32".
  Result<Number> TakeNumberOf(NumberType type);
  /// Like TakeNumberOf, without the brackets.
  Result<Number> TakeElement(NumberType type);
  /// Takes items that are separated by commas, and the closing bracket.
  Status TakeList(StringRef close, function_ref<Status()> item);

  const char* position() const { return rest_.data(); }
  /// From an earlier position to the end of the last word.
  Span Since(const char* start) const { return {start, static_cast<size_t>(last_end_ - start)}; }
  /// Says what should have come next.
  Error Expected(StringRef what) const;

  /// Guards a recursive parser.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner) : scanner_(scanner) { ++scanner_.depth_; }
    Nesting(const Nesting&) = delete;
    ~Nesting() { --scanner_.depth_; }
    Status Check() const;

   private:
    Scanner& scanner_;
  };

 private:
  StringRef NextName() const;
  StringRef Advance(size_t count);
  void SkipSpace();

  StringRef rest_;
  const char* last_end_;
  int depth_ = 0;
};

/// Whether TakeName would take this character.
bool IsNameCharacter(char c);

}  // namespace sorus
