#include "ir/diagnostic.h"

#include <algorithm>

namespace sorus {
namespace {

void RenderHeading(raw_ostream& out, const Position& at, StringRef severity, StringRef message) {
  if (at.file) out << at.file->name << (at.line ? Str(':', at.line, ':', at.column) : "") << ": ";
  out << severity << ": ";
  if (!at.op.empty()) out << "node '" << at.node << "' (" << at.op << "): ";
  if (at.op.empty() && !at.node.empty()) out << '\'' << at.node << "': ";
  out << message << '\n';
}

void RenderCaret(raw_ostream& out, const Position& at, Span span) {
  out << at.line_text << '\n';
  // Tabs are repeated, so the caret lines up whatever their width.
  for (StringRef before(at.line_text.data(), span.data() - at.line_text.data()); !before.empty();) {
    size_t tab = before.find('\t');
    out.indent(CountCharacters(before.substr(0, tab))) << (tab == StringRef::npos ? "" : "\t");
    before = before.split('\t').second;
  }
  out << '^' << std::string(std::max(CountCharacters(span.split('\n').first), 1U) - 1, '~') << '\n';
}

}  // namespace

Error Error::At(Span span) const {
  if (diagnostic_->span.data()) return *this;
  Diagnostic placed = *diagnostic_;
  placed.span = span;
  return Error(std::move(placed));
}

Error Error::At(const Location* location) const {
  if (diagnostic_->span.data() || !location) return *this;
  return At(location->span).CalledFrom(location->caller);
}

Error Error::CalledFrom(const Location* call) const {
  Diagnostic noted = *diagnostic_;
  for (; call; call = call->caller) noted.notes.push_back({"called from here", call->span});
  return Error(std::move(noted));
}

Error Error::WithNote(std::string message, Span span) const {
  Diagnostic noted = *diagnostic_;
  noted.notes.push_back({std::move(message), span});
  return Error(std::move(noted));
}

std::string Substitute(StringRef pattern, ArrayRef<std::string> arguments) {
  std::string text;
  while (!pattern.empty()) {
    StringRef rest = pattern;
    size_t index = 0;
    if (rest.consume_front("{") && !rest.consumeInteger(10, index) && rest.consume_front("}") &&
        index < arguments.size()) {
      text += arguments[index];
      pattern = rest;
    } else {
      text += pattern.front();
      pattern = pattern.drop_front();
    }
  }
  return text;
}

std::string Render(const Diagnostic& diagnostic, const Sources& sources) {
  constexpr size_t kMaxNotes = 12;
  std::string text;
  llvm::raw_string_ostream out(text);
  Position at = sources.Find(diagnostic.span);
  RenderHeading(out, at, diagnostic.severity(), Str(diagnostic.message, " [", diagnostic.name, ']'));
  if (at.line) RenderCaret(out, at, diagnostic.span);
  for (const Note& note : ArrayRef(diagnostic.notes).take_front(kMaxNotes))
    RenderHeading(out, sources.Find(note.span), "note", note.message);
  if (diagnostic.notes.size() > kMaxNotes)
    out << "note: and " << diagnostic.notes.size() - kMaxNotes << " more\n";
  return text;
}

}  // namespace sorus
