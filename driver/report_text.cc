// The printed forms of a report.
#include <cmath>
#include <map>

#include "abstract/operators/contents.h"
#include "driver/report.h"
#include "frontend/onnx/onnx.h"
#include "ir/files.h"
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

  static std::string Valid(StringRef text) {
    return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
  }
  void Text(StringRef key, StringRef text) { json_.attribute(key, Valid(text)); }

  void Place(Span span) {
    Position at = sources_.Find(span);
    if (!at.file) return;
    Text("file", at.file->name);
    if (!at.node.empty()) Text("node", at.node);
    if (!at.op.empty()) Text("operator", at.op);
    if (!at.line) return;
    json_.attribute("line", at.line);
    json_.attribute("column", at.column);
  }

  void Size(Dim dim) {
    dim.constant() ? json_.value(dim.offset()) : json_.value(Valid(report_.Spell(Str(dim))));
  }

  void Write(const Report::Value& value) {
    Type type = value.type;
    Text("name", value.name);
    Text("type", report_.Spell(Str(type)));
    if (type->is_numeric()) {
      Text("dtype", ShortName(type->dtype()));
      json_.attributeArray("shape", [&] { llvm::for_each(type->shape(), [&](Dim dim) { Size(dim); }); });
    }
    if (const auto* opaque = type->literal<Opaque>()) {
      opaque->dtype ? Text("dtype", ShortName(*opaque->dtype)) : json_.attribute("dtype", nullptr);
      json_.attribute("shape", nullptr);
    }
    bool has_elements = value.node && value.node->type->is_numeric();
    has_elements ? Contents(*value.node) : Constant(type);
    if (!value.function.empty()) Text("function", value.function);
    Place(value.span);
  }

  void Constant(Type type) {
    const auto* number = type->literal<Number>();
    if (const auto* text = type->literal<StringRef>()) return Text("value", *text);
    if (!number && type->value().is_unknown()) return;
    json_.attributeBegin("value");
    number ? Element(*number) : Size(type->value());
    json_.attributeEnd();
  }

  void Element(Number number) {
    if (number.dtype() == DType::kBool) return json_.value(number.As<bool>());
    // JSON has no NaN, infinity or complex number.
    std::isfinite(number.As<double>()) && !IsComplex(number.dtype()) ? json_.rawValue(ToString(number))
                                                                     : json_.value(ToString(number));
  }

  /// The elements of a small tensor, as nested lists.
  void Contents(const Node& tensor) {
    const auto* array = tensor.literal<const Array*>();
    if (tensor.literal<Number>()) return Constant(tensor.type);
    std::optional<Shape> dims = array ? std::nullopt : ContentsOf(&tensor);
    if (array ? (*array)->size() > kSmallArray || (*array)->size() == 0 || !(*array)->data()
              : !dims || dims->empty())
      return;
    int64_t next = 0;
    auto write = [&](auto& self, ArrayRef<Dim> shape) -> void {
      if (shape.empty()) return array ? Element(ElementOf(**array, next++)) : Size((*dims)[next++]);
      json_.array([&] {
        for (int64_t i = 0; i < shape[0].offset(); ++i) self(self, shape.drop_front());
      });
    };
    json_.attributeBegin("value");
    write(write, tensor.type->shape());
    json_.attributeEnd();
  }

  void Write(const Report::Condition& condition) { Placed("condition", condition.text, condition.span); }
  void Write(const Note& note) { Placed("message", note.message, note.span); }
  void Write(const Diagnostic& diagnostic) {
    auto write = [&](StringRef severity, StringRef message, Span span) {
      Text("severity", severity);
      Text("name", diagnostic.name);
      Placed("message", message, span);
    };
    write(diagnostic.severity(), diagnostic.message, diagnostic.span);
    json_.attributeArray("notes", [&] {
      for (const Note& note : diagnostic.notes) json_.object([&] { write("note", note.message, note.span); });
    });
  }
  void Placed(StringRef key, StringRef text, Span span) {
    Text(key, text);
    Place(span);
  }

  llvm::json::OStream json_;
  const Report& report_;
  const Sources& sources_;
};

void WriteValues(raw_ostream& out, const Report& report, const Sources& sources) {
  for (const Report::Value& value : report.values) {
    if (!value.span.data()) continue;
    out << value.name << ": " << report.Spell(Str(value.type));
    if (std::optional<Shape> elements = value.node ? ContentsOf(value.node) : std::nullopt) {
      auto texts = llvm::map_range(*elements, [&](Dim dim) { return report.Spell(Str(dim)); });
      out << " = " << (value.type->rank() == 0 ? *texts.begin() : Str('[', llvm::join(texts, ", "), ']'));
    }
    StringRef op = sources.Find(value.span).op;
    out << (op.empty() ? "" : "  # ") << op << '\n';
  }
  out << '\n';
  for (const Report::Value& output : report.outputs)
    out << "# returns " << output.name << ": " << report.Spell(Str(output.type)) << '\n';
}

void WriteSource(raw_ostream& out, const Report& report, const Compilation& compilation) {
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
}

/// One type for all the items of a list, or null.
Type AsSequence(Types& types, Type type) {
  if (!type->is(Compound::kList)) return type;
  Type item = types.Never();
  for (Type each : type->items()) item = item ? types.Join(item, each) : nullptr;
  return item ? types.List(item) : nullptr;
}

}  // namespace

std::string ToJson(const Report& report, const Sources& sources) {
  std::string text;
  llvm::raw_string_ostream out(text);
  JsonWriter(out, report, sources).Run();
  return text + "\n";
}

std::string Annotate(const Report& report, const Compilation& compilation) {
  std::string text;
  llvm::raw_string_ostream out(text);
  compilation.model() ? WriteValues(out, report, compilation.sources())
                      : WriteSource(out, report, compilation);
  auto place = [&](Span span) {
    Position at = compilation.sources().Find(span);
    return at.line ? Str(" (line ", at.line, ")\n") : Str(" (node '", at.node, "')\n");
  };
  for (const Report::Condition& condition : report.conditions)
    out << "# requires " << condition.text << place(condition.span);
  for (const Note& unknown : report.unknowns) out << "# " << unknown.message << place(unknown.span);
  return text;
}

Result<std::string> AnnotateOnnx(const Report& report, const Compilation& compilation) {
  llvm::DenseMap<StringRef, Type> types;
  for (const Report::Value& value : report.values) {
    if (value.function != "main") continue;
    // Subgraphs may use one name for different values.
    Type type = AsSequence(ContextOf(compilation.module()), value.type);
    if (Type& known = types.try_emplace(value.name, type).first->second; known != type) known = nullptr;
  }
  auto spell = [&](Dim dim) {
    std::string own = dim.symbol() ? compilation.model()->spellings.lookup(dim.symbol()->name) : "";
    return own.empty() ? report.Spell(Str(dim)) : own;
  };
  SORUS_TRY(FileContents file, ReadPlainFile(compilation.file().name));
  return onnx::WithTypes(file.bytes(), [&](StringRef name) { return types.lookup(name); }, spell);
}

}  // namespace sorus
