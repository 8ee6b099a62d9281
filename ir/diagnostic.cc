#include "ir/diagnostic.h"

#include <algorithm>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace sorus {
namespace {

using Colour = raw_ostream::Colors;

constexpr Diag<std::string> kInternal{
    "internal-error", "this is a fault of Sorus, and not of the program: {0}", ErrorKind::kInternal};

/// Replaces control characters, which a terminal would obey, one for one so that the caret lines up.
std::string Printable(StringRef text) {
  std::string valid = llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text), shown;
  for (size_t i = 0; i < valid.size(); ++i) {
    char c = valid[i];
    bool is_c0 = llvm::isASCII(c) && !llvm::isPrint(c) && c != '\t' && c != '\n';
    // U+0080 to U+009F take two bytes.
    bool is_c1 = c == '\xC2' && static_cast<uint8_t>(valid[i + 1]) < 0xA0;
    shown += is_c0 || is_c1 ? StringRef("\uFFFD") : StringRef(&c, 1);
    i += is_c1;
  }
  return shown;
}

void RenderHeading(raw_ostream& out, const Position& at, StringRef severity, StringRef message) {
  std::string node = !at.op.empty()    ? Str("node '", at.node, "' (", at.op, "): ")
                     : at.node.empty() ? ""
                                       : Str('\'', at.node, "': ");
  if (at.file) out << Printable(at.file->name) << (at.line ? Str(':', at.line, ':', at.column) : "") << ": ";
  Colour colour = severity == "error" ? Colour::RED : severity == "note" ? Colour::CYAN : Colour::MAGENTA;
  (out.changeColor(colour, /*Bold=*/true) << severity << ':').resetColor();
  out << ' ' << Printable(Str(node, message)) << '\n';
}

void RenderCaret(raw_ostream& out, const Position& at, Span span) {
  // Of a very long line, only the bytes near the caret are shown.
  constexpr size_t kContext = 200;
  auto is_inside_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  size_t column = span.data() - at.line_text.data();
  StringRef before = at.line_text.take_front(column).take_back(kContext).drop_while(is_inside_character);
  StringRef after = at.line_text.substr(column);
  after = after.take_front(kContext + after.substr(kContext).take_while(is_inside_character).size());
  std::string lead = Str(before.size() < column ? "..." : "", Printable(before));
  out << lead << Printable(after) << (after.end() < at.line_text.end() ? "...\n" : "\n");
  // Tabs are repeated, so the caret lines up whatever their width.
  for (StringRef rest = lead; !rest.empty(); rest = rest.split('\t').second) {
    size_t tab = rest.find('\t');
    out.indent(CountCharacters(rest.substr(0, tab))) << (tab == StringRef::npos ? "" : "\t");
  }
  std::string tail(std::max(CountCharacters(span.take_front(after.size())), 1U) - 1, '~');
  (out.changeColor(Colour::GREEN, /*Bold=*/true) << '^' << tail).resetColor() << '\n';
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

Error ErrorOf(StringRef name, StringRef exception, std::string message) {
  return Error({.name = name.str(),
                .message = std::move(message),
                .kind = exception == kRefusal ? ErrorKind::kUnsupported : ErrorKind::kInvalid,
                .exception = exception.str()});
}

void FailInternally(const char* invariant, const char* file, int line) {
  throw FatalError(kInternal(Str("it does not hold that ", invariant, " (", file, ':', line, ')')));
}

void FailInternally(const Error& unhandled) {
  throw FatalError(
      kInternal(Str("a step that should not fail said: ", unhandled->message)).At(unhandled->span));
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

std::string Suggestion(StringRef name, ArrayRef<StringRef> known) {
  constexpr size_t kLongestTyped = 100;
  if (name.size() > kLongestTyped) return "";
  // Any two short names are near each other, so a name of under 3 letters may differ only in case.
  size_t least = name.size() < 3 ? 1 : (name.size() / 4) + 2;
  StringRef nearest;
  for (StringRef other : known) {
    if (other == name || other.size() > kLongestTyped) continue;
    size_t distance = other.edit_distance_insensitive(name);
    // Two letters that change places are one slip, and a letter is more often lost than added.
    if (distance == 2 && std::ranges::is_permutation(name, other)) distance = 1;
    if (distance < least || (distance == least && !nearest.empty() && nearest.size() < name.size()))
      least = distance, nearest = other;
  }
  return nearest.empty() ? "" : Str("; did you mean '", nearest, "'?");
}

std::string Render(const Diagnostic& diagnostic, const Sources& sources, bool in_colour) {
  constexpr size_t kMaxNotes = 12;
  std::string text;
  llvm::raw_string_ostream out(text);
  out.enable_colors(in_colour);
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
