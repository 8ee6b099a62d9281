#include "ir/scanner.h"
#include "ir/text.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Base64.h"
#include "runtime/values/canonical.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kUndefinedNode{"undefined-node", "{0} is not defined"};
constexpr Diag<StringRef> kRedefinedNode{"redefined-node", "{0} is defined twice"};

class Parser {
 public:
  Parser(StringRef text, Module& module, function_ref<const Primitive*(StringRef)> find)
      : in_(text), module_(module), find_(find) {}

  Status Run() {
    if (in_.Take("version")) SORUS_CHECK(ParseVersion());
    SORUS_CHECK(module_.types().ParseDeclarations(in_));
    do {
      SORUS_CHECK(in_.Take("data") ? ParseData() : ParseGraph());
    } while (!in_.at_end());
    if (module_.roots.empty()) return in_.Expected("'graph'");
    for (const auto& [_, use] : data_)
      if (!use.is_defined) return kUndefinedNode(use.spelling).At(use.spelling);
    for (auto [spelling, placeholder] : forward_) {
      Node* graph = graphs_.lookup(spelling);
      if (!graph) return kUndefinedNode(spelling).At(spelling);
      placeholder->ReplaceUsesWith(graph);
    }
    return Ok();
  }

 private:
  struct Label {
    Span spelling;     // %x.1
    std::string name;  // x
  };
  struct Declared {
    Label label;
    Parameter::Passing passing;
    bool written;
    const Abstract* type;
    Node* fallback;
  };

  struct Data {
    Span spelling;
    Array* array = nullptr;
    bool is_defined = false;
  };

  Status ParseVersion() {
    Error expected = in_.Expected("the number of a version");
    StringRef word = in_.TakeName();
    if (word.getAsInteger(10, version_) || version_ < 1) return expected;
    if (version_ <= kTextVersion) return Ok();
    return kUnsupported(Str("version ", version_, " of the text form; the newest known is ", kTextVersion))
        .At(word);
  }

  Result<Label> ParseLabel(StringRef sigil) {
    const char* start = in_.position();
    SORUS_CHECK(in_.Expect(sigil));
    bool quoted = in_.Peek("\"");
    SORUS_TRY(std::string name, in_.TakeNameOrText());
    if (quoted && *in_.Since(start).end() == '.') in_.TakeName();
    if (!quoted) name = llvm::isDigit(name[0]) ? "" : StringRef(name).split('.').first.str();
    return Label{in_.Since(start), name};
  }

  Result<const Abstract*> ParseTypeAfter(StringRef lead) {
    return in_.Take(lead) ? module_.types().ParseType(in_) : nullptr;
  }

  Result<Node*> ParseOperand() {
    if (in_.Peek("%")) {
      SORUS_TRY(Label label, ParseLabel("%"));
      if (Node* value = values_.lookup(label.spelling)) return value;
      return kUndefinedNode(label.spelling).At(label.spelling);
    }
    if (in_.Peek("@")) {
      SORUS_TRY(Label label, ParseLabel("@"));
      if (Node* graph = graphs_.lookup(label.spelling)) return graph;
      return forward_.emplace_back(label.spelling, module_.NewFunction("")).second;
    }
    if (in_.Peek("\"")) {
      SORUS_TRY(std::string text, in_.TakeText());
      return module_.Const(StringRef(text));
    }
    if (in_.Take("None")) return module_.Const(None());
    if (in_.Take("...")) return module_.Const(Ellipsis());
    if (std::optional<Number> number = in_.TakeNumber()) return module_.Const(*number);
    if (in_.Take("unknown")) return module_.Const(Opaque());
    if (std::optional<NumberType> type = in_.TakeNumberType()) {
      if (in_.Take("[")) return ParseArray(type->dtype);
      if (!in_.Peek("(")) return module_.Const(*type);
      SORUS_TRY(Number number, in_.TakeNumberOf(*type));
      return module_.Const(number);
    }
    Error expected = in_.Expected("an operand");
    StringRef name = in_.TakeName();
    if (name.empty() || llvm::isDigit(name[0])) return expected;
    for (const Primitive* structural : kStructuralPrimitives)
      if (name == structural->name) return module_.Const(structural);
    const Primitive* primitive = find_(name);
    return primitive ? module_.Const(primitive) : module_.Const(Name{name});
  }

  /// What follows "f32[".
  Result<Node*> ParseArray(DType dtype) {
    if (in_.Take("*")) {
      SORUS_CHECK(in_.Expect("]"));
      return module_.Const(Opaque{dtype});
    }
    Extents shape;
    SORUS_CHECK(in_.TakeList("]", [&]() -> Status {
      Error expected = in_.Expected("a size");
      return in_.TakeName().getAsInteger(10, shape.emplace_back()) ? Status(expected) : Ok();
    }));
    Error wrong_count = in_.Expected("as many elements as the shape has");
    std::optional<int64_t> size = ByteSize(dtype, shape);
    if (!size) return wrong_count;
    SORUS_CHECK(in_.Expect("("));
    if (const char* start = in_.position(); in_.Take("data")) {
      StringRef name = in_.TakeName();
      Data& data = data_.try_emplace(name, Data{in_.Since(start)}).first->second;
      if (!data.array) data.array = const_cast<Array*>(module_.types().Keep({dtype, shape, nullptr}));
      if (data.array->dtype() != dtype || data.array->shape() != shape) return wrong_count;
      SORUS_CHECK(in_.Expect(")"));
      return module_.Const(data.array);
    }
    std::string bytes;
    SORUS_CHECK(in_.TakeList(")", [&]() -> Status {
      SORUS_TRY(Number element, in_.TakeElement({dtype}));
      bytes.append(static_cast<const char*>(element.data()), ByteSize(dtype));
      return Ok();
    }));
    if (std::ssize(bytes) != *size) return wrong_count;
    return module_.Const(module_.types().Keep(dtype, shape, bytes.data()));
  }

  /// data NAME "BASE64", which gives the bytes of an array that an earlier graph mentions.
  Status ParseData() {
    Error unknown = in_.Expected("the name of data that a graph uses");
    auto* found = data_.find(in_.TakeName());
    if (found == data_.end() || std::exchange(found->second.is_defined, true)) return unknown;
    Array& array = *found->second.array;
    Error expected = in_.Expected(Str(array.bytes(), " bytes in base64"));
    SORUS_TRY(std::string text, in_.TakeText());
    auto bytes = std::make_shared<std::vector<char>>();
    if (llvm::errorToBool(llvm::decodeBase64(text, *bytes)) || bytes->size() != array.bytes())
      return expected;
    array = Canonical({array.dtype(), array.shape(), std::shared_ptr<void>(bytes, bytes->data())});
    return Ok();
  }

  Result<std::vector<Declared>> ParseParameters() {
    using enum Parameter::Passing;
    std::vector<Declared> declared;
    Parameter::Passing next = kOrdinary;
    SORUS_CHECK(in_.Expect("("));
    SORUS_CHECK(in_.TakeList(")", [&]() -> Status {
      if (next == kOrdinary && in_.Take("/")) {
        for (Declared& earlier : declared) earlier.passing = kPositionalOnly;
        return Ok();
      }
      bool written = in_.Take("written");
      Parameter::Passing passing = in_.Take("**") ? kVariadicKeywords : in_.Take("*") ? kVariadic : next;
      if (passing != kOrdinary) next = kKeywordOnly;
      if (passing == kVariadic && in_.Peek(",")) return Ok();
      SORUS_TRY(Label label, ParseLabel("%"));
      SORUS_TRY(const Abstract* type, ParseTypeAfter(":"));
      SORUS_TRY(Node * fallback, in_.Take("=") ? ParseOperand() : nullptr);
      declared.push_back({label, passing, written, type, fallback});
      return Ok();
    }));
    return declared;
  }

  Status Define(llvm::StringMap<Node*>& table, Span spelling, Node* node) {
    if (!table.try_emplace(spelling, node).second) return kRedefinedNode(spelling).At(spelling);
    return Ok();
  }

  Status ParseGraph() {
    bool is_block = in_.Take("block");
    if (!is_block && !in_.Take("graph")) return in_.Expected("'graph' or 'block'");
    SORUS_TRY(Label label, ParseLabel("@"));
    SORUS_TRY(std::vector<Declared> parameters, ParseParameters());
    FuncGraph* parent = nullptr;
    if (is_block || in_.Peek("in")) {
      SORUS_CHECK(in_.Expect("in"));
      SORUS_TRY(Label outer, ParseLabel("@"));
      parent = llvm::cast_if_present<FuncGraph>(graphs_.lookup(outer.spelling));
      if (!parent) return kUndefinedNode(outer.spelling).At(outer.spelling);
    }
    FuncGraph* graph =
        is_block ? module_.NewBlock(label.name, parent) : module_.NewFunction(label.name, parent);
    graph->location = module_.Locate(label.spelling);
    SORUS_CHECK(Define(graphs_, label.spelling, graph));
    if (!parent) {
      module_.roots.push_back(graph);
      values_.clear();
      graph->library = in_.Take("library");
    }
    graph->never_inline = in_.Take("never_inline");
    SORUS_TRY(graph->type, ParseTypeAfter("->"));
    for (const Declared& declared : parameters) {
      Parameter* parameter = module_.AddParameter(graph, declared.label.name, declared.type);
      parameter->location = module_.Locate(declared.label.spelling);
      parameter->passing = declared.passing;
      parameter->written = declared.written;
      parameter->fallback.Set(declared.fallback);
      SORUS_CHECK(Define(values_, declared.label.spelling, parameter));
    }
    SORUS_CHECK(in_.Expect("{"));
    while (!in_.Take("return")) {
      SORUS_CHECK(ParseApply(graph));
    }
    SORUS_TRY(Node * result, ParseOperand());
    graph->SetResult(result);
    return in_.Expect("}");
  }

  Status ParseApply(FuncGraph* graph) {
    if (!in_.Peek("%")) return in_.Expected("'%' or 'return'");
    SORUS_TRY(Label label, ParseLabel("%"));
    SORUS_TRY(const Abstract* type, ParseTypeAfter(":"));
    SORUS_CHECK(in_.Expect("="));
    const char* start = in_.position();
    SORUS_TRY(Node * callee, ParseOperand());
    SmallVector<Node*> operands;
    SORUS_CHECK(in_.Expect("("));
    SORUS_CHECK(in_.TakeList(")", [&]() -> Status {
      SORUS_TRY(operands.emplace_back(), ParseOperand());
      return Ok();
    }));
    if (version_ == 1) MigrateFromVersion1(callee, operands);
    Apply* apply = module_.NewApply(callee, operands, module_.Locate(in_.Since(start)));
    apply->name = module_.Save(label.name);
    apply->type = type;
    graph->Insert(apply);
    return Define(values_, label.spelling, apply);
  }

  /// In version 1, `core.fail(name, pattern, ...)` has no class of exception after the name.
  void MigrateFromVersion1(const Node* callee, SmallVectorImpl<Node*>& operands) {
    const auto* function = callee->literal<Name>();
    const auto* name = operands.empty() ? nullptr : operands[0]->literal<StringRef>();
    if (!function || function->path != "core.fail" || !name) return;
    StringRef exception = *name == kUnsupported.name ? kRefusal
                          : *name == "unknown-name"  ? "NameError"
                                                     : "TypeError";
    operands.insert(operands.begin() + 1, module_.Const(exception));
  }

  Scanner in_;
  int version_ = 1;
  Module& module_;
  function_ref<const Primitive*(StringRef)> find_;
  llvm::MapVector<StringRef, Data> data_;
  llvm::StringMap<Node*> graphs_;
  llvm::StringMap<Node*> values_;  // Of the current top-level graph.
  std::vector<std::pair<Span, FuncGraph*>>
      forward_;  // Stand-ins for graphs that are named before they appear.
};

}  // namespace

Status ParseText(StringRef text, Module& module, function_ref<const Primitive*(StringRef)> find) {
  return Parser(text, module, find).Run();
}

}  // namespace sorus
