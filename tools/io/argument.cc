#include "tools/io/argument.h"

#include "llvm/Support/FileSystem.h"
#include "tools/io/literal.h"
#include "tools/io/npy.h"
#include "tools/io/npz.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, std::string> kBadArgument{"bad-argument", "in argument \"{0}\": {1}", "ValueError"};
constexpr Diag<StringRef> kUnknownWord{
    "bad-argument",
    "{0} is neither a Python literal nor a .npy or .npz file; a string needs quotes, as in \"'text'\"",
    "ValueError"};

bool IsNpz(StringRef word) { return word.ends_with_insensitive(".npz"); }
bool IsPath(StringRef word) { return word.ends_with_insensitive(".npy") || IsNpz(word); }

/// The name of a model's input may be nearly any text, but in a literal only a string can hold a "=".
bool IsName(StringRef text) { return !text.empty() && text.find_first_of("'\"([{") == StringRef::npos; }

Result<Datum> ReadArrays(StringRef word) {
  if (!IsPath(word)) return kUnknownWord(word);
  if (!IsNpz(word)) {
    SORUS_TRY(Array array, ReadNpy(word));
    return array;
  }
  SORUS_TRY(auto entries, ReadNpz(word));
  std::vector<Datum> items;
  for (auto& [name, array] : entries) items.emplace_back(name), items.emplace_back(array);
  return Datum(Compound::kDict, std::move(items));
}

}  // namespace

Result<Argument> ParseArgument(StringRef word) {
  auto [name, text] = word.split('=');
  if (!word.contains('=') || !IsName(name) || (IsPath(word) && llvm::sys::fs::exists(word))) {
    name = "";
    text = word;
  }
  // No literal ends as a path does, so outside brackets a path may have commas and quotes too.
  Result<Datum> value = IsPath(text) ? ReadArrays(text) : ParseLiteral(text, ReadArrays);
  if (value.ok()) return Argument{name.str(), std::move(*value)};
  return IsPath(text) ? value.error() : kBadArgument(word, value.error()->message);
}

Result<std::vector<Argument>> ParseArguments(ArrayRef<std::string> words) {
  std::vector<Argument> by_position, by_name;
  auto add = [&](Argument argument) {
    (argument.first.empty() ? by_position : by_name).push_back(std::move(argument));
  };
  for (StringRef word : words) {
    SORUS_TRY(Argument argument, ParseArgument(word));
    if (!IsNpz(word) || !argument.first.empty()) {
      add(std::move(argument));
      continue;
    }
    const std::vector<Datum>& items = argument.second.items()->values;
    for (size_t i = 0, unnamed = 0; i < items.size(); i += 2) {
      bool is_unnamed = *items[i].text() == Str("arr_", unnamed);
      unnamed += is_unnamed;
      add({is_unnamed ? "" : *items[i].text(), items[i + 1]});
    }
  }
  llvm::append_range(by_position, by_name);
  return by_position;
}

}  // namespace sorus
