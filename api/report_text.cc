// The printed forms of a report.
#include <cmath>
#include <map>

#include "api/report.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

namespace sorus {
namespace {

class JsonWriter {
 public:
  JsonWriter(raw_ostream& out, const Report& report, const Sources& sources)
      : json_(out, 2), report_(report), sources_(sources) {}

  void Run() {
    json_.object([&] {
      json_.attribute("version", 1);
      List("inputs", report_.inputs);
      List("outputs", report_.outputs);
      List("values", report_.values);
      List("requires", report_.conditions);
      List("unknowns", report_.unknowns);
      List("diagnostics", report_.diagnostics);
    });
  }

 private:
  template <typename T>
  void List(StringRef key, const std::vector<T>& items) {
    json_.attributeArray(key, [&] {
      for (const T& item : items) json_.object([&] { Write(item); });
    });
  }

  void Text(StringRef key, StringRef text) {
    json_.attribute(key, llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text));
  }

  void Place(Span span) {
    Position at = sources_.Find(span);
    if (!at.file) return;
    Text("file", at.file->name);
    json_.attribute("line", at.line);
    json_.attribute("column", at.column);
  }

  void Size(Dim dim) { dim.constant() ? json_.value(dim.offset()) : json_.value(report_.Spell(Str(dim))); }

  void Write(const Report::Value& value) {
    Type type = value.type;
    Text("name", value.name);
    Text("type", report_.Spell(Str(type)));
    if (type->is_numeric()) {
      Text("dtype", ShortName(type->dtype()));
      json_.attributeArray("shape", [&] { llvm::for_each(type->shape(), [&](Dim dim) { Size(dim); }); });
    }
    Constant(type);
    if (!value.function.empty()) Text("function", value.function);
    Place(value.span);
  }

  void Constant(Type type) {
    const auto* number = type->literal<Number>();
    if (const auto* text = type->literal<StringRef>()) return Text("value", *text);
    if (!number && type->value().is_unknown()) return;
    json_.attributeBegin("value");
    if (!number) {
      Size(type->value());
    } else if (number->dtype() == DType::kBool) {
      json_.value(number->As<bool>());
    } else {
      // JSON has no NaN, infinity or complex number.
      std::isfinite(number->As<double>()) && !IsComplex(number->dtype()) ? json_.rawValue(ToString(*number))
                                                                         : json_.value(ToString(*number));
    }
    json_.attributeEnd();
  }

  void Write(const Report::Condition& condition) { Text("condition", condition.text), Place(condition.span); }

  void Write(const Note& note) { Text("message", note.message), Place(note.span); }

  void Write(const Diagnostic& diagnostic) {
    Text("severity", "error"), Text("name", diagnostic.name), Text("message", diagnostic.message),
        Place(diagnostic.span);
    json_.attributeArray("notes", [&] {
      for (const Note& note : diagnostic.notes)
        json_.object([&] {
          Text("severity", "note"), Text("name", diagnostic.name), Text("message", note.message),
              Place(note.span);
        });
    });
  }

  llvm::json::OStream json_;
  const Report& report_;
  const Sources& sources_;
};

}  // namespace

std::string ToJson(const Report& report, const Sources& sources) {
  std::string text;
  llvm::raw_string_ostream out(text);
  JsonWriter(out, report, sources).Run();
  return text + "\n";
}

std::string Annotate(const Report& report, const Compilation& compilation) {
  constexpr unsigned kMaxColumn = 88;
  constexpr size_t kMaxTypes = 4;
  // For each line, and each variable on it by column, its name and its types.
  std::map<unsigned, std::map<unsigned, SmallVector<std::string>>> notes;
  unsigned column = 0;
  for (const Report::Value& value : report.values) {
    Position at = compilation.sources().Find(value.span);
    if (at.file != &compilation.file()) continue;
    SmallVector<std::string>& words = notes[at.line][at.column];
    if (words.empty()) words.push_back(value.name);
    if (std::string type = report.Spell(Str(value.type)); !llvm::is_contained(llvm::drop_begin(words), type))
      words.push_back(type);
    if (unsigned width = CountCharacters(at.line_text); width <= kMaxColumn) column = std::max(column, width);
  }

  std::string text;
  llvm::raw_string_ostream out(text);
  unsigned number = 0;
  for (StringRef line : llvm::split(StringRef(compilation.file().text).rtrim('\n'), '\n')) {
    out << line;
    if (auto found = notes.find(++number); found != notes.end()) {
      out.indent(column - std::min(column, CountCharacters(line))) << "  # ";
      llvm::interleaveComma(llvm::make_second_range(found->second), out, [&](ArrayRef<std::string> words) {
        out << words[0] << ": " << llvm::join(words.drop_front().take_front(kMaxTypes), " | ")
            << (words.size() > kMaxTypes + 1 ? " | ..." : "");
      });
    }
    out << '\n';
  }
  out << "\n# returns " << report.Spell(Str(compilation.analysis().result)) << '\n';
  for (const Report::Condition& condition : report.conditions)
    out << "# requires " << condition.text << " (line " << compilation.sources().Find(condition.span).line
        << ")\n";
  for (const Note& unknown : report.unknowns)
    out << "# " << unknown.message << " (line " << compilation.sources().Find(unknown.span).line << ")\n";
  return text;
}

}  // namespace sorus
