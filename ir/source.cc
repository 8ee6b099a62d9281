#include "ir/source.h"

#include <functional>
#include <utility>

#include "absl/strings/str_replace.h"

namespace sorus {
namespace {

bool Holds(StringRef text, Span span) {
  return !std::less()(span.begin(), text.begin()) && !std::less()(text.end(), span.begin());
}

}  // namespace

const SourceFile& Sources::Add(std::string name, StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  Entry& entry = entries_.emplace_back();
  entry.file = {std::move(name),
                absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}})};
  entry.line_starts.push_back(0);
  for (auto [offset, c] : llvm::enumerate(entry.file.text))
    if (c == '\n') entry.line_starts.push_back(offset + 1);
  return entry.file;
}

Span Sources::AddNode(const SourceFile& model, StringRef node, StringRef op) {
  size_t size = op.size() + 1 + node.size();
  const Labels* last = labels_.empty() || labels_.back().model != &model ? nullptr : &labels_.back();
  if (!last || last->text.size() + size > last->text.capacity())
    labels_.emplace_back(Labels{&model}).text.reserve(size + (last ? 2 * last->text.size() : 4096));
  std::string& text = labels_.back().text;
  return Span(text.append(op).append(1, '\0').append(node)).take_back(size);
}

Position Sources::Find(Span span) const {
  for (const auto& [model, text] : labels_)
    if (Holds(text, span))
      return {.file = model, .node = span.split('\0').second, .op = span.split('\0').first};
  for (const auto& [file, line_starts] : entries_) {
    StringRef text = file.text;
    if (!Holds(text, span)) continue;
    size_t offset = span.begin() - text.begin();
    auto next_line = llvm::upper_bound(line_starts, offset);
    size_t start = *std::prev(next_line);
    return {&file, static_cast<unsigned>(next_line - line_starts.begin()),
            CountCharacters(text.slice(start, offset)) + 1, text.substr(start).split('\n').first};
  }
  return {};
}

unsigned CountCharacters(StringRef text) {
  return llvm::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace sorus
