#include "abstract/operators/infer.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, size_t, StringRef, Type> kWrongOperand{"wrong-operand",
                                                                 "operand {1} of {0} must be {2}, not {3}"};
constexpr Diag<StringRef, size_t> kWrongCount{"wrong-operand-count",
                                              "{0} takes another number of operands than {1}"};
constexpr Diag<StringRef, StringRef> kNeedsType{"needs-type", "{0} must be declared with {1}"};
constexpr Diag<int64_t, size_t> kBadAxis{"bad-axis", "axis {0} is out of bounds for an array of rank {1}",
                                         "AxisError"};
constexpr Diag<int64_t, Type> kBadItem{"bad-item", "index {0} is out of range for {1}", "IndexError"};

bool IsIndex(Type type) { return type->is_scalar() && type->dtype() == DType::kI64; }

/// Checks that each operand from `first` on can be stored as the given item type.
Status CheckItems(InferContext& cx, size_t first, function_ref<Type(size_t)> item) {
  for (size_t i = first; i < cx.size(); ++i)
    if (!Conforms(cx.operand(i), item(i),
                  [](Dim formal, Dim dim) { return formal.is_unknown() || formal == dim; }))
      return cx.WrongOperand(i, Str(item(i)));
  return Ok();
}

Status CheckTexts(InferContext& cx, size_t first, size_t count) {
  if (cx.size() < first + count) return cx.WrongCount();
  for (size_t i = first; i < first + count; ++i)
    if (!cx.operand(i)->literal<StringRef>()) return cx.WrongOperand(i, "a string");
  return Ok();
}

Result<Type> InferListOperation(InferContext& cx) {
  using enum Primitive::Form;
  Primitive::Form form = cx.primitive.form;
  size_t items = form == kListSet || form == kListPush;
  bool may_omit_index = form == kListPush || form == kListPop;
  size_t indices = may_omit_index ? cx.size() == 2 + items : form != kListLength;
  if (cx.size() != 1 + indices + items) return cx.WrongCount();
  Type list = cx.operand(0);
  if (!list->is_list()) return cx.WrongOperand(0, "a list");
  if (indices && !IsIndex(cx.operand(1))) return cx.WrongOperand(1, "an int");
  SORUS_CHECK(CheckItems(cx, 1 + indices, [&](size_t) { return list->item(0); }));
  return form == kListLength ? cx.types.Int() : form == kListGet ? list->item(0) : list;
}

Result<Type> InferFieldAccess(InferContext& cx) {
  bool stores = cx.primitive.form == Primitive::Form::kRefStore;
  if (cx.size() != 2U + stores) return cx.WrongCount();
  if (!cx.operand(0)->is_ref()) return cx.WrongOperand(0, "a reference");
  ArrayRef<Type> fields = cx.operand(0)->object()->fields;
  std::optional<int64_t> index = cx.operand(1)->value().constant();
  if (!index) return cx.WrongOperand(1, "a constant int");
  if (*index < 0 || *index >= std::ssize(fields)) return kBadItem(*index, cx.operand(0));
  SORUS_CHECK(CheckItems(cx, 2, [&](size_t) { return fields[*index]; }));
  return stores ? cx.types.TypeOf(None()) : fields[*index];
}

bool IsConstant(Type type) {
  return type->literal() || (type->is(Compound::kTuple) && llvm::all_of(type->items(), IsConstant));
}

}  // namespace

Effect EffectOf(const Apply& apply) {
  if (!apply.primitive()) return Effect::kOrdered;
  const OpDef* op = OperatorOf(&apply);
  if (!op || op->effect != Effect::kNone) return apply.primitive()->effect;
  if (!op->scalar || !apply.type->is_scalar()) return Effect::kMayFail;
  using enum ScalarOp;
  bool overflows = llvm::is_contained(
      {kNegative, kAbs, kAdd, kSubtract, kMultiply, kFloorDivide, kPower, kLeftShift}, *op->scalar);
  return overflows && apply.type->number_type() == kPyInt ? Effect::kMayFail : Effect::kNone;
}

std::optional<bool> Comparison::Decide() const {
  bool equality = relation == Relation::kEqual;
  if (equality ? ProvablyEqual(left, right) : ProvablyAtMost(left, right)) return true;
  if (equality ? ProvablyDifferent(left, right) : ProvablyAtMost(right + 1, left)) return false;
  return std::nullopt;
}

Result<Dim> InferContext::SizeAt(size_t index) {
  if (!IsIndex(operand(index))) return WrongOperand(index, "an int");
  if (operand(index)->value().is_unknown() && symbolise_) symbolise_(index);
  if (operand(index)->value().is_unknown()) return WrongOperand(index, "a constant or symbolic int");
  return operand(index)->value();
}

Status InferContext::Require(ArrayRef<Comparison> any_of, function_ref<Error()> error) {
  Requirement requirement;
  for (const Comparison& comparison : any_of) {
    std::optional<bool> holds = comparison.Decide();
    if (holds == true) return Ok();
    if (!holds) requirement.any_of.push_back(comparison);
  }
  if (requirement.any_of.empty()) return error();
  requirement.message = error()->message;
  requirements.push_back(std::move(requirement));
  return Ok();
}

Result<Dim> InferContext::Unify(Dim a, Dim b, function_ref<Error()> error) {
  SORUS_CHECK(Require(Equal(a, b), error));
  return b.constant() || (!a.constant() && b.newest_local() < a.newest_local()) ? b : a;
}

Result<Shape> InferContext::BroadcastShapes(ArrayRef<Dim> a, ArrayRef<Dim> b, function_ref<Error()> error) {
  if (a.size() < b.size()) std::swap(a, b);
  Shape shape(a);
  for (auto [x, y] : llvm::zip(llvm::drop_begin(shape, a.size() - b.size()), b)) {
    if (x != y && x != 1 && y != 1) SORUS_CHECK(Require({Equal(x, y), Equal(x, 1), Equal(y, 1)}, error));
    x = Broadcast(x, y);
  }
  return shape;
}

Result<size_t> InferContext::CheckAxis(int64_t axis, size_t rank) {
  auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) return kBadAxis(axis, rank);
  return axis < 0 ? axis + count : axis;
}

Error InferContext::WrongOperand(size_t index, StringRef wanted) const {
  return kWrongOperand(primitive.name, index, wanted, operand(index));
}

Error InferContext::WrongCount() const { return kWrongCount(primitive.name, size()); }

Result<Type> Infer(InferContext& cx, Type declared) {
  using enum Primitive::Form;
  auto needs = [&](StringRef what) { return kNeedsType(cx.primitive.name, what); };
  switch (cx.primitive.form) {
    case kOperator: return cast<OpDef>(cx.primitive).infer(cx);
    case kMakeTuple:
      return cx.types.Tuple(
          llvm::to_vector(llvm::map_range(llvm::seq(cx.size()), [&](size_t i) { return cx.operand(i); })));
    case kTupleGetItem: {
      if (cx.size() != 2) return cx.WrongCount();
      if (!cx.operand(0)->is_aggregate()) return cx.WrongOperand(0, "a tuple");
      std::optional<int64_t> index = cx.operand(1)->value().constant();
      if (!index) return cx.WrongOperand(1, "a constant int");
      Result<size_t> at = InferContext::CheckAxis(*index, cx.operand(0)->items().size());
      if (!at.ok()) return kBadItem(*index, cx.operand(0));
      return cx.operand(0)->item(*at);
    }
    case kPack:
      if (!declared || !declared->is_aggregate()) return needs("the type of a list, dict or union");
      if (cx.size() != declared->items().size()) return cx.WrongCount();
      SORUS_CHECK(CheckItems(cx, 0, [&](size_t i) { return declared->item(i); }));
      return declared;
    case kCheck:
      SORUS_CHECK(CheckTexts(cx, 1, 2));
      if (!cx.operand(0)->is_scalar() || cx.operand(0)->dtype() != DType::kBool)
        return cx.WrongOperand(0, "a bool");
      return cx.types.TypeOf(None());
    case kRaise: SORUS_CHECK(CheckTexts(cx, 0, 2)); return cx.types.Never();
    case kPrint: SORUS_CHECK(CheckTexts(cx, 0, 1)); return cx.types.TypeOf(None());
    case kBind:
      if (cx.size() != 1) return cx.WrongCount();
      if (!declared || !Conforms(cx.operand(0), declared, [](Dim, Dim) { return true; }))
        return needs("its operand's type, but for the dims");
      return declared;
    case kSize:
      if (cx.size() != 0) return cx.WrongCount();
      if (!declared || !IsIndex(declared) || declared->value().is_unknown()) return needs("a symbolic int");
      return declared;
    case kUndefined:
      if (cx.size() != 0) return cx.WrongCount();
      return declared ? Result<Type>(declared) : needs("a type");
    case kListNew:
      if (!declared || !declared->is_list()) return needs("the type of a list");
      SORUS_CHECK(CheckItems(cx, 0, [&](size_t) { return declared->item(0); }));
      return declared;
    case kRefNew:
      if (!declared || !declared->is_ref()) return needs("the type of a reference");
      if (cx.size() != 0 && cx.size() != declared->object()->fields.size()) return cx.WrongCount();
      SORUS_CHECK(CheckItems(cx, 0, [&](size_t i) { return declared->object()->fields[i]; }));
      return declared;
    case kRefLoad:
    case kRefTake:
    case kRefStore: return InferFieldAccess(cx);
    case kRefSame:
      if (cx.size() != 2) return cx.WrongCount();
      if (!cx.operand(0)->is_ref()) return cx.WrongOperand(0, "a reference");
      if (cx.operand(1) != cx.operand(0)) return cx.WrongOperand(1, Str(cx.operand(0)));
      return cx.types.Scalar(kPyBool);
    case kPublish:
      if (cx.size() != 3) return cx.WrongCount();
      if (!IsIndex(cx.operand(0))) return cx.WrongOperand(0, "an int");
      if (!IsConstant(cx.operand(1))) return cx.WrongOperand(1, "a constant");
      return cx.types.TypeOf(None());
    case kSwitch: return cx.WrongOperand(0, "followed by two blocks");
    default: return InferListOperation(cx);
  }
}

}  // namespace sorus
