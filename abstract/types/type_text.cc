// Types as text, in the IR, in messages and on the command line.
#include "abstract/types/class_key.h"
#include "abstract/types/types.h"
#include "ir/limits.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kUndeclaredType{"undefined-node", "the type {0} is not defined"};
constexpr Diag<StringRef> kRedeclaredType{"redefined-node", "the type {0} is defined twice"};
constexpr Diag<StringRef, Type> kLocalInField{"unbound-symbol", "a field of {0} has a local symbol: {1}"};

void PrintName(raw_ostream& out, const ObjectType& object) {
  bool is_plain = !object.name.empty() && llvm::all_of(object.name, IsNameCharacter);
  is_plain ? void(out << object.name) : PrintQuoted(out, object.name);
}

void PrintItems(raw_ostream& out, StringRef open, ArrayRef<Type> items, StringRef close) {
  out << open;
  llvm::interleaveComma(items, out, [&](Type item) { out << *item; });
  out << close;
}

void PrintAggregate(raw_ostream& out, const Abstract& type) {
  ArrayRef<Type> items = type.items();
  switch (type.compound()) {
    case Compound::kTuple: return PrintItems(out, "(", items, items.size() == 1 ? ",)" : ")");
    case Compound::kList: return PrintItems(out, "[", items, "]");
    case Compound::kUnion: return PrintItems(out, "union[", items.drop_front(), "]");
    case Compound::kSlice: return PrintItems(out, "slice(", items, ")");
    case Compound::kRange: return PrintItems(out, "range(", items, ")");
    case Compound::kText: return PrintItems(out, "text[", items, "]");
    case Compound::kTagged: return PrintItems(out, "tagged[", items, "]");
    case Compound::kReference: return;
    case Compound::kDict:
      out << '{';
      for (size_t i = 0; i < items.size(); i += 2) out << (i ? ", " : "") << items[i] << ": " << items[i + 1];
      out << '}';
      return;
    case Compound::kRecord: out << ClassName(*items[0]->item(0)->literal<StringRef>()); return;
    case Compound::kClass: out << "class " << ClassName(*items[0]->literal<StringRef>()); return;
    case Compound::kKeyword: out << *items[0]->literal<StringRef>() << '=' << items[1]; return;
    case Compound::kClosure:
    case Compound::kMethod:
    case Compound::kCell: out << items[0]; return;
  }
}

}  // namespace

raw_ostream& operator<<(raw_ostream& out, const Abstract& type) {
  if (const auto* number_type = type.literal<NumberType>())
    return out << "type[" << ShortName(*number_type) << ']';
  if (type.literal()) {
    PrintLiteral(out, *type.literal());
    return out;
  }
  switch (type.kind()) {
    case Abstract::Kind::kScalar:
      out << ShortName(type.number_type());
      return type.is_symbolic() ? out << '(' << type.value() << ')' : out;
    case Abstract::Kind::kTensor: {
      bool terse = llvm::all_of(type.shape(), [](Dim dim) { return dim.terms().empty() || dim.symbol(); });
      out << ShortName(type.dtype()) << '[';
      llvm::interleave(type.shape(), out, terse ? "," : ", ");
      return out << ']';
    }
    case Abstract::Kind::kList: return out << "list[" << type.item(0) << ']';
    case Abstract::Kind::kAggregate: {
      PrintAggregate(out, type);
      return out;
    }
    case Abstract::Kind::kGraph: return out << "function " << type.graph()->name;
    case Abstract::Kind::kRef: PrintName(out << "ref[", *type.object()); return out << ']';
    default: return out << "never";
  }
}

void Types::PrintDeclarations(raw_ostream& out, ArrayRef<Type> types) const {
  llvm::SetVector<Type> reached(types.begin(), types.end());
  bool any = false;
  for (size_t i = 0; i < reached.size(); ++i) {
    const ObjectType* object = reached[i]->object();
    reached.insert_range(object ? ArrayRef(object->fields) : reached[i]->items());
    if (!object) continue;
    PrintName(out << "type ", *object);
    PrintItems(out, " = (", object->fields, ")\n");
    any = true;
  }
  if (any) out << '\n';
}

Status Types::ParseDeclarations(Scanner& in) {
  named_refs_.clear();
  std::vector<std::pair<Type, Span>> mentions;
  llvm::SaveAndRestore declaring(mentions_, &mentions);
  llvm::SmallPtrSet<Type, 8> declared;
  while (in.Take("type")) {
    const char* start = in.position();
    SORUS_TRY(Type ref, ParseObjectName(in));
    Span name = in.Since(start);
    if (!declared.insert(ref).second) return kRedeclaredType(name).At(name);
    SORUS_CHECK(in.Expect("="));
    SORUS_CHECK(in.Expect("("));
    SORUS_CHECK(in.TakeList(")", [&]() -> Status {
      SORUS_TRY(Type field, ParseType(in));
      if (field->newest_local()) return kLocalInField(name, field).At(name);
      SetField(ref, ref->object()->fields.size(), field);
      return Ok();
    }));
  }
  for (auto [ref, name] : mentions)
    if (!declared.contains(ref)) return kUndeclaredType(name).At(name);
  return Ok();
}

Result<Type> Types::ParseObjectName(Scanner& in) {
  const char* start = in.position();
  SORUS_TRY(std::string name, in.TakeNameOrText());
  if (Type known = named_refs_.lookup(name)) return known;
  if (!mentions_) return kUndeclaredType(in.Since(start)).At(in.Since(start));
  return named_refs_[name] = mentions_->emplace_back(NewRef(name), in.Since(start)).first;
}

Result<Type> Types::ParseType(Scanner& in) {
  Scanner::Nesting nesting(in);
  SORUS_CHECK(nesting.Check());
  SmallVector<Type> items;
  auto item = [&]() -> Status {
    SORUS_TRY(items.emplace_back(), ParseType(in));
    return Ok();
  };
  auto aggregate = [&](Compound compound, StringRef close, function_ref<Status()> each) -> Result<Type> {
    SORUS_CHECK(in.TakeList(close, each));
    return Aggregate(compound, items);
  };
  if (in.Take("(")) return aggregate(Compound::kTuple, ")", item);
  if (in.Take("[")) return aggregate(Compound::kList, "]", item);
  if (in.Take("{")) {
    return aggregate(Compound::kDict, "}", [&]() -> Status {
      Error expected = in.Expected("a constant key");
      SORUS_CHECK(item());
      if (!items.back()->literal() && !items.back()->is(Compound::kTuple)) return expected;
      SORUS_CHECK(in.Expect(":"));
      return item();
    });
  }
  if (in.Take("text")) {
    SORUS_CHECK(in.Expect("["));
    return aggregate(Compound::kText, "]", item);
  }
  if (in.Take("tagged")) {
    SORUS_CHECK(in.Expect("["));
    Error expected = in.Expected("a constant label");
    SORUS_CHECK(in.TakeList("]", item));
    if (items.empty() || (!items[0]->literal() && !items[0]->is(Compound::kTuple))) return expected;
    return Aggregate(Compound::kTagged, items);
  }
  if (in.Take("ref")) {
    SORUS_CHECK(in.Expect("["));
    SORUS_TRY(Type ref, ParseObjectName(in));
    SORUS_CHECK(in.Expect("]"));
    return ref;
  }
  if (in.Take("union")) {
    SORUS_CHECK(in.Expect("["));
    items.push_back(Int());
    return aggregate(Compound::kUnion, "]", item);
  }
  if (bool is_list = in.Take("list"); is_list || in.Take("type")) {
    SORUS_CHECK(in.Expect("["));
    Error expected = in.Expected("the type of a number");
    SORUS_CHECK(item());
    SORUS_CHECK(in.Expect("]"));
    if (!is_list && !items[0]->is_scalar()) return expected;
    return is_list ? List(items[0]) : TypeOf(items[0]->number_type());
  }
  if (in.Take("never")) return Never();
  if (in.Take("unknown")) return TypeOf(Opaque());
  if (in.Take("None")) return TypeOf(None());
  if (in.Take("...")) return TypeOf(Ellipsis());
  if (std::optional<Number> number = in.TakeNumber()) return TypeOf(*number);
  if (in.Peek("\"") || in.Peek("'")) {
    SORUS_TRY(std::string text, in.TakeText());
    return TypeOf(StringRef(text));
  }

  std::optional<NumberType> number = in.TakeNumberType();
  if (!number) return in.Expected("a type, such as f32[N,3] or int");
  if (number->dtype == DType::kI64 && in.Take("(")) {
    SORUS_TRY(Dim value, dims_.Parse(in));
    SORUS_CHECK(in.Expect(")"));
    return Scalar(*number, value);
  }
  if (in.Peek("(")) {
    SORUS_TRY(Number constant, in.TakeNumberOf(*number));
    return TypeOf(constant);
  }
  if ((number->weak && *number != kPyBool) || !in.Take("[")) return Scalar(*number);
  if (in.Take("*")) {
    SORUS_CHECK(in.Expect("]"));
    return TypeOf(Opaque{number->dtype});
  }
  Shape shape;
  SORUS_CHECK(in.TakeList("]", [&]() -> Status {
    if (shape.size() == limits::kRank) return limits::RankError().At(Span(in.position(), 0));
    SORUS_TRY(shape.emplace_back(), dims_.Parse(in));
    return Ok();
  }));
  return Tensor(number->dtype, shape);
}

}  // namespace sorus
