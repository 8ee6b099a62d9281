#include "tools/io/argument.h"

#include "llvm/Support/FileSystem.h"
#include "tools/io/literal.h"
#include "tools/io/npy.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kBadArgument{"bad-argument", "in argument \"{0}\": {1}"};
constexpr Diag<StringRef> kUnknownWord{
    "bad-argument",
    "{0} is neither a Python literal nor a .npy file; a string needs quotes, as in \"'text'\""};

bool IsNpyPath(StringRef word) { return word.ends_with_insensitive(".npy"); }

/// The name of a model's input may be nearly any text, but in a literal only a string can hold a "=".
bool IsName(StringRef text) { return !text.empty() && text.find_first_of("'\"([{") == StringRef::npos; }

Result<Datum> ReadFile(StringRef word) {
  if (word.ends_with_insensitive(".npz")) return kUnsupported(".npz files as arguments");
  if (!IsNpyPath(word)) return kUnknownWord(word);
  SORUS_TRY(Array array, ReadNpy(word));
  return array;
}

}  // namespace

Result<Argument> ParseArgument(StringRef word) {
  auto [name, text] = word.split('=');
  if (!word.contains('=') || !IsName(name) || (IsNpyPath(word) && llvm::sys::fs::exists(word))) {
    name = "";
    text = word;
  }
  // No literal ends as a path does, so outside brackets a path may have commas and quotes too.
  Result<Datum> value = IsNpyPath(text) ? ReadFile(text) : ParseLiteral(text, ReadFile);
  if (value.ok()) return Argument{name.str(), std::move(*value)};
  return IsNpyPath(text) ? value.error() : kBadArgument(word, value.error()->message);
}

}  // namespace sorus
