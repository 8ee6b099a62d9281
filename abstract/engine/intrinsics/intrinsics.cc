#include "abstract/engine/intrinsics/intrinsics.h"

#include "abstract/engine/arrays/writes.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/intrinsics/identity.h"
#include "abstract/engine/intrinsics/trees.h"
#include "abstract/engine/intrinsics/trials.h"
#include "abstract/engine/objects/exports.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/links.h"
#include "abstract/engine/objects/mappings.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/objects/sequences.h"
#include "abstract/types/class_key.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include "runtime/values/format_spec.h"

namespace sorus::engine {
namespace {

constexpr Diag<StringRef, Type> kBadFormat{"bad-format", "the format '{0}' does not apply to {1}",
                                           "ValueError"};

StringRef TextOf(Val value) { return *value->literal<StringRef>(); }

/// make(kind, items...): an aggregate, or a new container.
Result<Val> Make(Evaluator& e, Arguments a) {
  std::optional<Compound> compound = FindCompound(TextOf(a[0]));
  Arguments items = a.drop_front();
  bool named = !items.empty() && items[0]->literal<StringRef>();
  bool valid = compound == Compound::kTuple || compound == Compound::kList ||
               (compound == Compound::kText && items.size() % 3 == 0) ||
               (compound == Compound::kDict && items.size() % 2 == 0) ||
               ((compound == Compound::kSlice || compound == Compound::kRange) && items.size() == 3) ||
               (compound == Compound::kCell && items.size() <= 1) ||
               (compound == Compound::kMethod && (items.size() == 2 || items.size() == 3)) ||
               (compound == Compound::kClass && named) ||
               (compound == Compound::kKeyword && named && items.size() == 2) ||
               (compound == Compound::kRecord && !items.empty() && items[0]->is(Compound::kClass));
  if (!compound || !valid) return kWrongArguments("make");
  return compound == Compound::kCell && items.empty() ? e.heap.Make(*compound, e.heap.Unbound())
                                                      : e.heap.Make(*compound, items);
}

/// items(x): a tuple of all that an aggregate or container holds.
Result<Val> Items(Evaluator& e, Arguments a) {
  if (a[0]->kind != Value::Kind::kAggregate && !a[0]->is_container()) return kWrongArguments("items");
  return ItemsOf(e, a[0]);
}

/// set_items(container, items): replaces all that it holds.
Result<Val> SetItems(Evaluator& e, Arguments a) {
  if (!a[0]->is_container() || !a[1]->is(Compound::kTuple)) return kWrongArguments("set_items");
  if (a[0]->traits.sealed != Traits::kOpen) return NeedsCapture(a[0]->traits.sealed);
  SORUS_CHECK(DetachItems(e.heap, a[0]));
  return Replace(e, a[0], e.heap.Aggregate(a[0]->compound, a[1]->items));
}

bool IsMapping(Val value) { return value->is(Compound::kDict) || value->is(Compound::kRecord); }

/// get(x, key): what a dict, record or class holds for a key, or the unbound value.
Result<Val> Get(Evaluator& e, Arguments a) {
  return IsMapping(a[0]) || a[0]->is(Compound::kClass) ? GetEntry(e, a[0], a[1]) : kWrongArguments("get");
}

/// put(x, key, value): sets an entry of a dict, or an attribute of a record.
Result<Val> Put(Evaluator& e, Arguments a) {
  return IsMapping(a[0]) ? PutEntry(e, a[0], a[1], a[2]) : kWrongArguments("put");
}

/// position(items, key): the index of the first item of a tuple that is this constant, or None.
Result<Val> Position(Evaluator& e, Arguments a) {
  if (!a[0]->is(Compound::kTuple)) return kWrongArguments("position");
  if (!a[1]->is_static()) return kUnsupported("an option or a count that is known only at run time");
  auto is_key = [&](Val item) { return item && SameKey(item, a[1]); };
  for (auto [i, given] : llvm::enumerate(a[0]->items)) {
    Val item = e.heap.Narrowed(given);
    if (is_key(item)) return e.heap.Int(i);
    if (item->is_union() && llvm::any_of(item->items, is_key))
      return e.flow.Split(item, [&](Val) { return Position(e, a); });
  }
  return e.heap.Const(None());
}

/// is_a(x, kinds...): whether x is of one of these kinds. "number" stands for any of Python's or NumPy's.
Result<Val> IsA(Evaluator& e, Arguments a) {
  if (IsStub(a[0]) && (a.size() != 2 || a[1] != e.heap.Text("unbound"))) return StubError(a[0]);
  StringRef kind = KindOf(a[0]);
  return e.heap.Bool(llvm::any_of(a.drop_front(), [&](Val name) {
    return name->literal<StringRef>() &&
           (TextOf(name) == "number" ? a[0]->is_number() : TextOf(name) == kind);
  }));
}

/// is_constant(x): whether a number is known now, or a list's length is.
Result<Val> IsConstant(Evaluator& e, Arguments a) {
  if (!a[0]->is(Compound::kList)) return e.heap.Bool(a[0]->is_static());
  SORUS_TRY(Val content, ContentOf(e, a[0]));
  return e.heap.Bool(!content->is_leaf());
}

/// may_be_bound(x): whether x is anything but the unbound value, in some run.
Result<Val> MayBeBound(Evaluator& e, Arguments a) {
  return e.heap.Bool(e.heap.Narrowed(a[0]) != e.heap.Unbound());
}

/// may_be_unbound(x): whether x is the unbound value, in some run.
Result<Val> MayBeUnbound(Evaluator& e, Arguments a) {
  Val value = e.heap.Narrowed(a[0]);
  return e.heap.Bool(llvm::is_contained(value->is_union() ? value->items : value, e.heap.Unbound()));
}

/// defined(x, name[, exception, message]): x, unless it is unbound. By default it is a variable's value.
Result<Val> Defined(Evaluator& e, Arguments a) {
  Val value = e.heap.Narrowed(a[0]), unbound = e.heap.Unbound();
  StringRef exception = a.size() == 4 ? TextOf(a[2]) : "UnboundLocalError";
  StringRef message = a.size() == 4 ? TextOf(a[3]) : "the variable '{0}' has no value here";
  if (value == unbound) return e.Raise(exception, message, a[1]);
  const Val* missing = llvm::find(value->items, unbound);
  if (!value->is_union() || missing == value->items.end()) return value;
  int64_t tag = missing - value->items.begin();
  SORUS_TRY(Val is_bound, e.Compute("not_equal", {e.heap.Leaf(value->node), e.heap.Int(tag)}));
  SORUS_TRY(Val goes_on, e.Check(is_bound, exception, message, a[1]));
  return goes_on ? e.heap.Without(value, tag) : nullptr;
}

/// lookup(place, name): what the library has under a name inside a namespace, or the unbound value.
Result<Val> Lookup(Evaluator& e, Arguments a) {
  const auto* name = a[0]->literal<Name>();
  if (!name && !a[0]->literal<StringRef>()) return kWrongArguments("lookup");
  return e.Lookup(Str(name ? name->path : TextOf(a[0]), '.', TextOf(a[1])));
}

/// Replaces {0}, {1}, ... by strings as they are, and by the types of other values.
Result<std::string> Describe(Evaluator& e, Val pattern, Arguments values) {
  SmallVector<std::string> texts;
  for (Val value : values) {
    SORUS_TRY(Type type, TypeOf(e.heap, value));
    const auto* number_type = value->literal<NumberType>();
    texts.push_back(value->literal<StringRef>() ? TextOf(value).str()
                    : number_type
                        ? Str(number_type->weak ? ShortName(*number_type) : NumPyName(number_type->dtype))
                        : Str(type));
  }
  return Substitute(TextOf(pattern), texts);
}

/// fail(name, exception, pattern, values...): a compile error.
Result<Val> Fail(Evaluator& e, Arguments a) {
  SORUS_TRY(std::string message, Describe(e, a[2], a.drop_front(3)));
  return ErrorOf(TextOf(a[0]), TextOf(a[1]), message);
}

/// unsupported(pattern, values...): the error for valid input that is beyond Sorus.
Result<Val> Unsupported(Evaluator& e, Arguments a) {
  SORUS_TRY(std::string message, Describe(e, a[0], a.drop_front()));
  return kUnsupported(message);
}

/// format(x, conversion, spec): one field of a formatted string, which is a constant if x is.
Result<Val> FormatField(Evaluator& e, Arguments a) {
  SORUS_TRY(Type type, TypeOf(e.heap, a[0]));
  const auto* text = type->literal<StringRef>();
  bool is_text = text || type->is(Compound::kText),
       is_constant = type->is_scalar() ? type->literal() != nullptr : text || type->literal<None>();
  Datum sample = is_text              ? Datum(text ? text->str() : "")
                 : !type->is_scalar() ? Datum()
                 : is_constant        ? *type->literal<Number>()
                                      : Number(type->number_type());
  std::optional<std::string> shown = FormatValue(sample, TextOf(a[1]), TextOf(a[2]));
  if (!shown) return kBadFormat(TextOf(a[2]), type);
  return is_constant ? e.heap.Const(StringRef(*shown)) : e.heap.Aggregate(Compound::kText, a);
}

/// text(pattern, values...): a constant string.
Result<Val> Text(Evaluator& e, Arguments a) {
  SORUS_TRY(std::string text, Describe(e, a[0], a.drop_front()));
  return e.heap.Const(StringRef(text));
}

/// suggestion(name, owners...): "; did you mean 'ATTRIBUTE'?" or "". The candidates are the attributes of the
/// owners that are arrays, modules, records or classes.
Result<Val> SuggestAttribute(Evaluator& e, Arguments a) {
  std::vector<StringRef> known;
  for (Val owner : a.drop_front()) {
    if (owner->is_array()) llvm::append_range(known, e.library().NamesIn("ndarray"));
    if (const auto* space = owner->literal<Name>())
      llvm::append_range(known, e.library().NamesIn(space->path));
    if (owner->is_boxed() || (!owner->is(Compound::kRecord) && !owner->is(Compound::kClass))) continue;
    SORUS_TRY(Val all, Items(e, owner));
    for (size_t i = owner->is(Compound::kClass) ? 2 : 1; i < all->items.size(); i += 2)
      if (const auto* name = all->items[i]->literal<StringRef>()) known.push_back(*name);
  }
  return e.heap.Const(StringRef(Suggestion(TextOf(a[0]), known)));
}

/// split(text): a tuple of the parts between spaces and commas.
Result<Val> SplitNames(Evaluator& e, Arguments a) {
  SmallVector<StringRef> texts;
  llvm::SplitString(TextOf(a[0]), texts, " ,");
  return e.heap.Tuple(llvm::map_to_vector(texts, [&](StringRef word) { return e.heap.Const(word); }));
}

/// characters(text): a tuple of a string for each byte.
Result<Val> Characters(Evaluator& e, Arguments a) {
  return e.heap.Tuple(
      llvm::map_to_vector(TextOf(a[0]), [&](const char& each) { return e.heap.Const(StringRef(&each, 1)); }));
}

/// name(x, name, function): records the type of a variable for the report.
Result<Val> Record(Evaluator& e, Arguments a) {
  if (Result<Type> type = TypeOf(e.heap, a[0]); type.ok())
    e.facts.push_back({TextOf(a[1]), Promoted(e.heap.types, *type), e.b.location, TextOf(a[2]), e.b.graph()});
  return a[0];
}

/// counter(i, trips): i, marked as the counter of a loop with that many trips. -1 asks to unroll the loop.
Result<Val> Counter(Evaluator& e, Arguments a) {
  std::optional<int64_t> trips = a[1]->integer();
  return a[0]->is_leaf() && trips >= -1 && trips <= INT32_MAX ? e.heap.Counter(a[0]->node, *trips) : a[0];
}

/// size(i): an int, with a symbol if its value had none, so that meta-graphs can compute with it. Anything
/// but an integer stays as it is, and so does a uint64, which may not fit in a dim.
Result<Val> Size(Evaluator& e, Arguments a) {
  Val value = IsMixedNumber(a[0]) ? AsIndex(e.heap, a[0]) : a[0];
  if (value->is_union()) {
    // The symbols of several branches would not survive their join.
    Vals alternatives(value->items);
    for (Val& each : alternatives) {
      SORUS_TRY(each, each ? Size(e, each) : nullptr);
    }
    return e.heap.Union(value->node, alternatives);
  }
  if (!value->is_number() || !value->node->type->is_integer()) return value;
  NumberType type = value->node->type->number_type();
  if (type == NumberType{DType::kBool} || type.dtype == DType::kU64) return value;
  Node* integer = e.b.Cast(value->node, kPyInt);
  return e.heap.Leaf(integer->type->value().is_unknown() ? e.b.Size(e.b.Symbolise(integer)) : integer);
}

/// slice_bound(container, x): size(x) for a built-in sequence. Any other container may look at the type of x.
Result<Val> SliceBound(Evaluator& e, Arguments a) {
  bool is_built_in = a[0]->is_array() || a[0]->is(Compound::kList) || a[0]->is(Compound::kTuple);
  return is_built_in ? Size(e, a.drop_front()) : a[1];
}

/// promote(xs...): the type that numbers, arrays and number types promote to. Unions are taken one at a time,
/// or there would be a branch for each combination of their alternatives.
Result<Val> PromoteWith(Evaluator& e, Promotion promotion, Arguments values) {
  for (auto [i, value] : llvm::enumerate(values)) {
    if (!value->is_union()) {
      if (!value->is_array() && !value->is_number() && !value->literal<NumberType>())
        return kWrongArguments("promote");
      promotion.Add(NumberTypeOf(e, value));
      continue;
    }
    SORUS_TRY(Val rest, PromoteWith(e, Promotion(), values.drop_front(i + 1)));
    return e.flow.Split(value, [&](Val own) {
      auto with = [&](Val other) { return PromoteWith(e, promotion, {own, other}); };
      return rest->is_union() ? e.flow.Split(rest, with) : with(rest);
    });
  }
  return e.heap.Const(promotion.result());
}

/// dtype_kind(x): "b", "i", "u", "f" or "c".
Result<Val> DTypeKind(Evaluator& e, Arguments a) {
  DType dtype = NumberTypeOf(e, a[0]).dtype;
  return e.heap.Const(IsFloat(dtype) ? "f" : StringRef(ShortName(dtype)).take_front());
}

/// example(list): a value of the promoted type of a run-time list's items. Only its type may be looked at.
Result<Val> Example(Evaluator& e, Arguments a) {
  SORUS_TRY(Val list, ContentOf(e, a[0]));
  if (!list->is_leaf()) return kWrongArguments("example");
  return Unpack(e.heap, e.b.Emit(kUndefined, {}, Promoted(e.heap.types, list->node->type->item(0))));
}

/// adopt(x, handle): x as the caller's object of this number.
Result<Val> AdoptObject(Evaluator& e, Arguments a) {
  if ((!a[0]->is_array() && !a[0]->is_container()) || !a[1]->is_number()) return kWrongArguments("adopt");
  return Adopt(e.heap, a[0], a[1]);
}

/// known(x, number): notes the caller's number for a function or a library object.
Result<Val> NoteKnown(Evaluator& e, Arguments a) {
  if (!a[1]->integer()) return kWrongArguments("known");
  e.heap.known[a[0]->is(Compound::kClosure) ? a[0]->items[0] : a[0]] = *a[1]->integer();
  return a[0];
}

/// export(x): x as a caller that shares objects with the program takes it.
Result<Val> ExportResult(Evaluator& e, Arguments a) {
  SORUS_TRY(Node * exported, Export(e.heap, a[0], true));
  return e.heap.Leaf(exported);
}

/// publish_exception(x): gives x to the caller, as the exception object of the next raise.
Result<Val> HandOverException(Evaluator& e, Arguments a) {
  SORUS_CHECK(PublishException(e.heap, a[0]));
  return e.heap.Const(None());
}

/// public_name(x): the path by which users know a value of the library, or None.
Result<Val> PublicName(Evaluator& e, Arguments a) {
  Val name = e.heap.public_names.lookup(a[0]);
  return name ? e.heap.Text(name->literal<Name>()->path) : e.heap.Const(None());
}

/// class_name(cls): its `__name__`.
Result<Val> NameOfClass(Evaluator& e, Arguments a) {
  if (!a[0]->is(Compound::kClass)) return kWrongArguments("class_name");
  return e.heap.Text(ClassName(TextOf(a[0]->items[0])));
}

/// mark(marker, values...): applies a marker of ops/markers.h, whose operands and result may be of any type.
Result<Val> ApplyMarker(Evaluator& e, Arguments a) {
  const auto* marker = a[0]->literal<const Primitive*>();
  if (!marker) return kWrongArguments("mark");
  SmallVector<Node*> operands;
  for (Val value : a.drop_front()) {
    SORUS_TRY(operands.emplace_back(), Pack(e.heap, value));
  }
  Node* node = e.b.Call(**marker, operands);
  return Unpack(e.heap, node);
}

/// in_mode(change, f, arguments...): calls f in a changed Mode. "more" and "less" add 1 and -1 to
/// `gradients`; "more" and "tangent" add 1 to `order`, and "lower" -1; "quiet" sets `quiet`, and "generator"
/// the `catcher`.
Result<Val> InMode(Evaluator& e, Arguments a) {
  llvm::SaveAndRestore outer(e.mode);
  e.mode.gradients += (TextOf(a[0]) == "more") - (TextOf(a[0]) == "less");
  e.mode.order += (TextOf(a[0]) == "more" || TextOf(a[0]) == "tangent") - (TextOf(a[0]) == "lower");
  e.mode.quiet |= TextOf(a[0]) == "quiet";
  if (TextOf(a[0]) == "generator") e.mode.catcher = "generator";
  return e.Call(a[1], a.drop_front(2));
}

// clang-format off
constexpr Intrinsic kIntrinsics[] = {
    {"adopt", "..", 2, AdoptObject},
    {"append", "..", 1, [](Evaluator& e, Arguments a) { return Insert(e, a[0], nullptr, a[1]); }},
    {"applies", "..*", 0, Applies},
    {"attempt", "..", 0, CallOrElse},
    {"catcher", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { return e.heap.Text(e.mode.catcher); }},
    {"characters", "s", 1, Characters},
    {"class_name", ".", 1, NameOfClass},
    {"counter", "..", 2, Counter},
    {"defined", ".s*", 0, Defined},
    {"derivative_order", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { return e.heap.Int(e.mode.order); }},
    {"dtype", "n", 1, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Const(NumberType{NumberTypeOf(e, a[0]).dtype}); }},
    {"dtype_kind", "n", 1, DTypeKind},
    {"example", ".", 1, Example},
    {"export", ".", 0, ExportResult},
    {"fail", "sss*", 3, Fail},
    {"format", ".ss", 1, FormatField},
    {"get", "..", 2, Get},
    {"gradients", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { return e.heap.Int(e.mode.gradients); }},
    {"in_mode", "s.*", 1, InMode},
    {"insert", ".n.", 2, [](Evaluator& e, Arguments a) { return Insert(e, a[0], a[1], a[2]); }},
    {"is_a", ".*", 1, IsA},
    {"is_constant", ".", 1, IsConstant},
    {"is_union", ".", 0, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Bool(a[0]->is_union()); }},
    {"is_watched", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { return e.heap.Bool(e.heap.is_watched); }},
    {"item_size", "n", 1, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Int(ByteSize(NumberTypeOf(e, a[0]).dtype)); }},
    {"items", ".", 1, Items},
    {"key_order", "d", 1, [](Evaluator& e, Arguments a) { return KeyOrderOf(e.heap, a[0]); }},
    {"keys", "d", 1, [](Evaluator& e, Arguments a) { return KeysOf(e, a[0]); }},
    {"kind", ".", 1, [](Evaluator& e, Arguments a) -> Result<Val> { if (IsStub(a[0])) return StubError(a[0]); return e.heap.Const(KindOf(a[0])); }},
    {"known", "..", 2, NoteKnown},
    {"lane", ".*", 0, CallForLane},
    {"leaves", ".", 0, [](Evaluator& e, Arguments a) { return LeavesOf(e.heap, a[0]); }},
    {"length", ".", 1, [](Evaluator& e, Arguments a) { return Length(e, a[0]); }},
    {"lookup", ".s", 2, Lookup},
    {"make", "s*", 1, Make},
    {"mark", ".*", 0, ApplyMarker},
    {"may_be_bound", ".", 0, MayBeBound},
    {"may_be_unbound", ".", 0, MayBeUnbound},
    {"may_raise", "s.*", 1, MayRaise},
    {"may_reach", ".a", 0, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Bool(MayReach(e.heap, a[0], a[1])); }},
    {"name", ".ss", 0, Record},
    {"position", "..", 2, Position},
    {"promote", ".*", 0, [](Evaluator& e, Arguments a) { return PromoteWith(e, Promotion(), a); }},
    {"promoted", ".", 0, [](Evaluator& e, Arguments a) { return WithPromotedNumbers(e.heap, a[0]); }},
    {"public_name", ".", 1, PublicName},
    {"publish_exception", ".", 0, HandOverException},
    {"put", "...", 2, Put},
    {"remove", ".n", 2, [](Evaluator& e, Arguments a) { return Remove(e, a[0], a[1]); }},
    {"remove_last", ".", 1, [](Evaluator& e, Arguments a) { return Remove(e, a[0], nullptr); }},
    {"require_writable", "a", 1, [](Evaluator& e, Arguments a) { return RequireWritable(e, a[0]); }},
    {"same", "..", 2, [](Evaluator& e, Arguments a) { return IsSameObject(e, a[0], a[1]); }},
    {"sealed", "n", 1, [](Evaluator& e, Arguments a) { return NewSealedList(e.heap, a[0]); }},
    {"set_item", "...", 2, [](Evaluator& e, Arguments a) { return SetItem(e, a[0], a[1], a[2]); }},
    {"set_items", "..", 2, SetItems},
    {"size", ".", 0, Size},
    {"slice_bound", "..", 0, SliceBound},
    {"snapshot", ".", 0, [](Evaluator& e, Arguments a) { return Snapshot(e.heap, a[0]); }},
    {"split", "s", 1, SplitNames},
    {"stub", ".n*", 2, [](Evaluator& e, Arguments a) -> Result<Val> { return NewStub(e.heap, a[0], a[1], a.drop_front(2)); }},
    {"suggestion", "s*", kAll, SuggestAttribute},
    {"text", "s*", kAll, Text},
    {"unbound", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { return e.heap.Unbound(); }},
    {"unsupported", "s*", 1, Unsupported},
    {"watch", "", 0, [](Evaluator& e, Arguments) -> Result<Val> { e.heap.is_watched = true; return e.heap.Const(None()); }},
    {"with_leaves", "..", 0, [](Evaluator& e, Arguments a) { return WithLeaves(e.heap, a[0], a[1]->items); }},
};
// clang-format on

bool Accepts(char letter, Val value) {
  if (letter == 's') return value->literal<StringRef>();
  if (letter == 'n') return value->is_array() || value->is_number() || value->literal<NumberType>();
  if (letter == 'd') return value->is(Compound::kDict);
  return letter != 'a' || value->is_array();
}

}  // namespace

NumberType NumberTypeOf(Evaluator& e, Val value) {
  if (const auto* type = value->literal<NumberType>()) return *type;
  return (value->is_array() ? e.heap.ArrayType(value) : value->node->type)->number_type();
}

const Intrinsic* FindIntrinsic(StringRef path) {
  if (!path.consume_front("core.")) return nullptr;
  for (ArrayRef<Intrinsic> table : {ArrayRef(kIntrinsics), ArrayIntrinsics()})
    for (const Intrinsic& each : table)
      if (path == each.name) return &each;
  return nullptr;
}

Result<Val> CallIntrinsic(Evaluator& e, const Intrinsic& intrinsic, ArrayRef<Val> arguments) {
  StringRef signature = intrinsic.signature;
  bool variadic = signature.consume_back("*");
  if (!llvm::equal(signature, variadic ? arguments.take_front(signature.size()) : arguments, Accepts)) {
    const Val* stub = llvm::find_if(arguments, IsStub);
    return stub == arguments.end() ? kWrongArguments(intrinsic.name) : StubError(*stub);
  }
  return intrinsic.call(e, arguments);
}

}  // namespace sorus::engine
