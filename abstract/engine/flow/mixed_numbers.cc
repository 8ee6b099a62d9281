#include "abstract/engine/flow/mixed_numbers.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/item_types.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/StringSwitch.h"

namespace sorus::engine {
namespace {

struct Alternative {
  int64_t tag;
  Node* node;
};

SmallVector<Alternative> NumbersIn(const Val& value) {
  SmallVector<Alternative> numbers;
  for (auto [tag, item] : llvm::enumerate(value->is_union() ? value->items : ArrayRef(value)))
    if (item && item->is_leaf() && item->node->type && item->node->type->is_numeric())
      numbers.push_back({static_cast<int64_t>(tag), item->node});
  return numbers;
}

/// Whether a dtype holds every value that a number of this type may have.
bool Holds(DType dtype, Type type) {
  if (type->dtype() == dtype || type->dtype() == DType::kBool) return true;
  const auto* constant = type->literal<Number>();
  if (constant && !IsComplex(type->dtype())) {
    auto value = constant->As<long double>();
    bool is_in_range = IsInexact(dtype) || (!IsInexact(type->dtype()) && dtype != DType::kBool);
    return is_in_range && VisitDType(type->dtype(), [&](auto zero) {
             return Number({dtype}, constant->As<decltype(zero)>()).template As<long double>() == value;
           });
  }
  bool rounds = IsInteger(type->dtype()) && IsInexact(dtype) && ByteSize(type->dtype()) == 8;
  return !rounds && Promotion().Add({dtype}).Add({type->dtype()}).result().dtype == dtype;
}

bool HasOnly(Val value, function_ref<bool(Type)> test) {
  return llvm::all_of(NumbersIn(value), [&](Alternative each) { return test(each.node->type); });
}

bool IsIndex(Type type) { return IsInteger(type->dtype()) && Holds(DType::kI64, type); }

/// What a meta-graph does with numbers, and where it gives the same value on Python's as on NumPy's.
enum class Operator : uint8_t {
  kOther,       ///< Nothing is known.
  kArithmetic,  ///< It is the same on floats.
  kDivision,    ///< It is the same on floats, but raises for a divisor of 0.
  kComparison,  ///< It is the same wherever no int is rounded.
  kBitwise,     ///< It is the same on bools and ints.
  kSubscript,   ///< It takes an index, and perhaps a value to store.
  kTruth,       ///< It casts to bool.
};

Operator Classify(Name callee) {
  return llvm::StringSwitch<Operator>(callee.path)
      .Cases({"operator.add", "operator.sub", "operator.mul", "operator.neg"}, Operator::kArithmetic)
      .Cases({"operator.iadd", "operator.isub", "operator.imul"}, Operator::kArithmetic)
      .Cases({"operator.truediv", "operator.floordiv", "operator.mod"}, Operator::kDivision)
      .Cases({"operator.itruediv", "operator.ifloordiv", "operator.imod"}, Operator::kDivision)
      .Cases({"operator.eq", "operator.ne", "operator.lt", "operator.le"}, Operator::kComparison)
      .Cases({"operator.gt", "operator.ge"}, Operator::kComparison)
      .Cases({"operator.and_", "operator.or_", "operator.xor"}, Operator::kBitwise)
      .Cases({"operator.iand", "operator.ior", "operator.ixor"}, Operator::kBitwise)
      .Cases({"operator.getitem", "operator.setitem"}, Operator::kSubscript)
      .Case("operator.truth", Operator::kTruth)
      .Default(Operator::kOther);
}

/// Applies an operator of one or two operands, of which some are mixed numbers.
class OperatorCall {
 public:
  OperatorCall(Evaluator& e, Val callee, Operator kind, ArrayRef<Val> operands)
      : e_(e), b_(e.b), callee_(callee), kind_(kind), operands_(operands) {}

  Result<std::optional<Val>> Run() {
    std::optional<DType> dtype = CommonDType();
    if (!dtype) return std::nullopt;
    bool is_split = may_be_python_ && may_be_numpy_;
    if (is_split && !IsSameInPython(*dtype)) return std::nullopt;
    Vals cast(operands_);
    for (Val& operand : cast)
      if (operand->is_union()) operand = e_.heap.Leaf(CastNumber(b_, operand, {*dtype, !may_be_numpy_}));
    SORUS_TRY(Val result, is_split ? CallForBoth(cast) : e_.Call(callee_, cast));
    return result;
  }

 private:
  SmallVector<Type> TypesOf(Val operand) const {
    if (operand->is_array()) return {e_.heap.ArrayType(operand)};
    return llvm::map_to_vector(NumbersIn(operand), [](Alternative each) { return each.node->type; });
  }

  /// The dtype in which the operator works, if that is the same for all pairs of alternatives.
  std::optional<DType> CommonDType() {
    std::optional<DType> common;
    for (Type left : TypesOf(operands_.front())) {
      for (Type right : operands_.size() == 1 ? SmallVector<Type>{left} : TypesOf(operands_.back())) {
        NumberType type = Promotion().Add(left->number_type()).Add(right->number_type()).result();
        if (kind_ == Operator::kComparison && IsIndex(left) && IsIndex(right)) type.dtype = DType::kI64;
        if (common.value_or(type.dtype) != type.dtype || !CastsFirst(left, right, type)) return std::nullopt;
        common = type.dtype;
        (type.weak ? may_be_python_ : may_be_numpy_) = true;
      }
    }
    return common;
  }

  /// Whether the operator begins by casting both operands to the type, with no check.
  bool CastsFirst(Type left, Type right, NumberType type) const {
    bool are_exact = !IsInexact(left->dtype()) && !IsInexact(right->dtype());
    bool must_hold = are_exact || (kind_ == Operator::kComparison && type.weak);
    return !must_hold || (Holds(type.dtype, left) && Holds(type.dtype, right));
  }

  bool IsSameInPython(DType dtype) const {
    if (kind_ == Operator::kBitwise) return !IsInexact(dtype);
    return kind_ == Operator::kComparison ? !IsComplex(dtype) : dtype == DType::kF64;
  }

  /// Computes with NumPy's operator. The result is a union: Python's number if all operands are Python's.
  Result<Val> CallForBoth(ArrayRef<Val> cast) {
    Node* is_numpy = IsAnyNumPys();
    if (kind_ == Operator::kDivision) SORUS_CHECK(CheckDivisor(is_numpy, cast.back()->node));
    SORUS_TRY(Val numpys, e_.Call(callee_, cast));
    Node* pythons = b_.Cast(numpys->node, {numpys->node->type->dtype(), true});
    return e_.heap.Union(is_numpy, {e_.heap.Leaf(pythons), numpys}, numpys);
  }

  /// 1 if any mixed operand holds a NumPy number, or else 0. It uses `maximum`, so that a loop which
  /// accumulates it can be vectorised.
  Node* IsAnyNumPys() {
    Node* any = nullptr;
    for (Val operand : llvm::make_filter_range(operands_, std::mem_fn(&Value::is_union))) {
      auto table = llvm::map_to_vector(
          operand->items, [](Val item) -> size_t { return item && !item->node->type->number_type().weak; });
      Node* own = Retag(b_, operand, table);
      any = any && any != own ? b_.Compute("maximum", {any, own}) : own;
    }
    return any;
  }

  Status CheckDivisor(Node* is_numpy, Node* divisor) {
    Node* is_nonzero = b_.Cast(divisor, kPyBool);
    if (is_nonzero->integer() == 1) return Ok();
    Node* is_valid = b_.Compute("or", {is_nonzero, b_.Cast(is_numpy, kPyBool)});
    SORUS_CHECK(e_.Check(e_.heap.Leaf(is_valid), "ZeroDivisionError", "division by zero"));
    return Ok();
  }

  Evaluator& e_;
  GraphBuilder& b_;
  Val callee_;
  Operator kind_;
  ArrayRef<Val> operands_;
  bool may_be_python_ = false, may_be_numpy_ = false;
};

/// A mixed number as a number of the dtype, if storing any of its alternatives in such an array is a plain
/// cast.
Val AsElement(AbstractHeap& heap, Val value, DType dtype) {
  auto is_cast = [&](Type type) {
    return Holds(dtype, type) || (IsFloat(dtype) && !IsComplex(type->dtype()));
  };
  return IsMixedNumber(value) && HasOnly(value, is_cast) ? heap.Leaf(CastNumber(heap.b, value, {dtype}))
                                                         : value;
}

Result<std::optional<Val>> CallSubscript(Evaluator& e, Val callee, ArrayRef<Val> arguments) {
  Val target = arguments[0];
  bool is_sequence = target->is_array() || target->is(Compound::kList) || target->is(Compound::kTuple);
  if (!is_sequence || arguments.size() < 2) return std::nullopt;
  Vals plain(arguments);
  plain[1] = AsIndex(e.heap, plain[1]);
  if (target->is_array() && plain.size() == 3)
    plain[2] = AsElement(e.heap, e.heap.Narrowed(plain[2]), e.heap.ArrayType(target)->dtype());
  if (ArrayRef(plain) == arguments) return std::nullopt;
  SORUS_TRY(Val result, e.Call(callee, plain));
  return result;
}

/// The one type for two alternatives of a union, or null if they stay apart.
Type PromotedArrays(Types& types, Type a, Type b) {
  if (!a->is_tensor() || !b->is_tensor() || a->rank() != b->rank()) return nullptr;
  if (b->dtype() == DType::kI64) std::swap(a, b);
  if (a->dtype() != DType::kI64 || !IsInexact(b->dtype())) return nullptr;
  return types.Join(types.Tensor(b->dtype(), a->shape()), b);
}

Type PromotedNumbers(Types& types, ArrayRef<Type> numbers) {
  Promotion promotion;
  for (Type number : numbers) promotion.Add(number->number_type());
  // A constant that the promoted type cannot hold, such as -1 beside a u8, counts as an i64.
  for (Type number : numbers)
    if (DType dtype = promotion.result().dtype;
        IsInteger(dtype) && number->literal() && !Holds(dtype, number))
      promotion.Add({DType::kI64});
  return types.Scalar(promotion.result());
}

Type PromotedUnion(Types& types, ArrayRef<Type> alternatives) {
  auto numbers = llvm::filter_to_vector(alternatives, [](Type each) { return each->is_scalar(); });
  SmallVector<Type> items{types.Int()};
  for (Type each : alternatives) {
    if (each->is_scalar() && numbers.size() > 1) each = PromotedNumbers(types, numbers);
    auto* like = std::find_if(items.begin() + 1, items.end(), [&](Type known) {
      return known == each || PromotedArrays(types, known, each);
    });
    if (like == items.end()) {
      items.push_back(each);
    } else if (*like != each) {
      *like = PromotedArrays(types, *like, each);
    }
  }
  return items.size() == 2 ? items[1] : types.Aggregate(Compound::kUnion, items);
}

Node* HasTag(GraphBuilder& b, Val value, int64_t tag) {
  return b.Compute("equal", {value->node, b.Int(tag)});
}

/// Whether a number, or every element of a tensor, is the same after a cast. NaN stays NaN.
Node* SurvivesCast(GraphBuilder& b, Node* value, DType dtype) {
  Node* back = b.Cast(b.Cast(value, {dtype}), value->type->number_type());
  Node* differs = b.Compute("not_equal", {back, value});
  if (IsInexact(value->type->dtype())) {
    differs = b.Compute("and", {differs, b.Compute("equal", {value, value})});
  } else if (dtype == DType::kU64) {
    differs = b.Compute("less", {value, b.Const(Number(value->type->number_type(), 0))});
  }
  if (differs->type->is_tensor()) {
    Node* flat = b.Compute("reshape", {differs, b.Size(Product(differs->type->shape()))});
    differs = b.Compute("reduce_sum", {b.Cast(flat, {DType::kI64}), b.Int(0)});
  }
  return b.Compute("invert", b.Cast(differs, kPyBool));
}

}  // namespace

bool IsMixedNumber(Val value) {
  return value->is_union() && llvm::all_of(value->items, [](Val item) { return !item || item->is_number(); });
}

Node* CastNumber(GraphBuilder& b, Val value, NumberType type) {
  Node* result = nullptr;
  std::optional<DType> carried;
  if (value->carrier) {
    carried = value->carrier->node->type->dtype();
    result = b.Cast(value->carrier->node, type);
  }
  for (auto [tag, number] : NumbersIn(value)) {
    if (carried && (carried == type.dtype || Holds(*carried, number->type))) continue;
    Node* own = b.Cast(number, type);
    result = result ? b.Compute("select", {HasTag(b, value, tag), own, result}) : own;
  }
  return result;
}

Node* Retag(GraphBuilder& b, Val value, ArrayRef<size_t> table) {
  if (!value->is_union()) return b.Int(table[0]);
  Node* tag = value->node;
  for (auto [old, renamed] : llvm::enumerate(table))
    if (old != renamed && value->items[old])
      tag = b.Compute("select", {HasTag(b, value, old), b.Int(renamed), tag});
  return tag;
}

Val AsIndex(AbstractHeap& heap, Val value) {
  CheckStack();
  Val narrowed = heap.Narrowed(value);
  if (IsMixedNumber(narrowed) && HasOnly(narrowed, IsIndex))
    return heap.Leaf(CastNumber(heap.b, narrowed, kPyInt));
  if (value->is_static() || (!value->is(Compound::kTuple) && !value->is(Compound::kSlice))) return value;
  Vals items(value->items);
  for (Val& item : items) item = AsIndex(heap, item);
  return ArrayRef(items) == value->items ? value : heap.Aggregate(value->compound, items);
}

Result<std::optional<Val>> CallOnCarriers(Evaluator& e, Val callee, ArrayRef<Val> arguments) {
  Operator kind = Classify(*callee->literal<Name>());
  if (kind == Operator::kOther || arguments.empty()) return std::nullopt;
  if (kind == Operator::kSubscript) return CallSubscript(e, callee, arguments);
  auto is_numeric = [](Val operand) {
    return operand->is_number() || operand->is_array() || IsMixedNumber(operand);
  };
  if (arguments.size() > 2 || llvm::none_of(arguments, IsMixedNumber) || !llvm::all_of(arguments, is_numeric))
    return std::nullopt;
  if (kind != Operator::kTruth) return OperatorCall(e, callee, kind, arguments).Run();
  if (arguments.size() != 1) return std::nullopt;
  return e.heap.Leaf(CastNumber(e.b, arguments[0], kPyBool));
}

Type Promoted(Types& types, Type type) {
  if (type->items().empty() || type->is(Compound::kTagged)) return type;
  auto items = llvm::map_to_vector(type->items(), [&](Type item) { return Promoted(types, item); });
  if (type->is_list()) return types.List(items[0]);
  return type->is(Compound::kUnion) ? PromotedUnion(types, ArrayRef(items).drop_front())
                                    : types.Aggregate(type->compound(), items);
}

Node* CastExactly(GraphBuilder& b, Val value, NumberType type) {
  for (auto [tag, number] : NumbersIn(value)) {
    if (Holds(type.dtype, number->type)) continue;
    Node* is_exact = SurvivesCast(b, number, type.dtype);
    if (value->is_union())
      is_exact = b.Compute("or", {is_exact, b.Compute("not_equal", {value->node, b.Int(tag)})});
    std::string message = Str("unsupported: this has to be given as ", NumPyName(type.dtype),
                              ", which does not hold {0} exactly");
    b.Call(kCheck, {is_exact, b.Text(kRefusal), b.Text(message), number});
  }
  return CastNumber(b, value, type);
}

}  // namespace sorus::engine
