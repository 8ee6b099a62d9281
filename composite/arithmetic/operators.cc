#include "composite/arithmetic/operators.h"

#include "composite/arithmetic/ufunc.h"
#include "composite/composites.h"
#include "composite/indexing/array_index.h"
#include "composite/indexing/slices.h"
#include "ops/ops.h"

namespace sorus {
namespace {

bool Anything(Type /*type*/) { return true; }
bool Numeric(Type type) { return type->is_numeric(); }
bool Tensor(Type type) { return type->is_tensor(); }
bool Scalar(Type type) { return type->is_scalar(); }
bool Text(Type type) { return type->literal<StringRef>(); }
bool Integer(Type type) { return type->is_integer() && type->number_type() != NumberType{DType::kBool}; }
bool PythonNumber(Type type) { return type->is_scalar() && type->number_type().weak; }
bool AnySequence(Type type) { return IsSequence(type) || type->is_list(); }
bool ConstantSlice(Type type) {
  return type->is(Compound::kSlice) && HasPlainBounds(type) &&
         llvm::all_of(type->items(), [](Type item) { return item->literal(); });
}

struct Operator {
  const char* name;
  const char* ufunc;
  size_t arity = 2;
  /// Python's numbers raise where NumPy's do not, as in a division by zero.
  bool has_own_rule = false;
};

// clang-format off
constexpr Operator kArithmetic[] = {
    {"add", "add"}, {"sub", "subtract"}, {"mul", "multiply"},
    {"truediv", "divide", 2, true}, {"floordiv", "floor_divide", 2, true}, {"mod", "remainder", 2, true},
    {"lshift", "left_shift", 2, true}, {"rshift", "right_shift", 2, true},
    {"and_", "bitwise_and"}, {"or_", "bitwise_or"}, {"xor", "bitwise_xor"},
    {"pow", nullptr}, {"matmul", nullptr},
};
constexpr Operator kOthers[] = {
    {"eq", "equal"}, {"ne", "not_equal"}, {"lt", "less"}, {"le", "less_equal"}, {"gt", "greater"},
    {"ge", "greater_equal"}, {"neg", "negative", 1}, {"invert", "invert", 1},
};
// clang-format on

bool TakesAsFloat(const Operator& op, Type left, Type right) {
  return llvm::is_contained({"add", "sub", "mul", "truediv", "eq", "ne"}, StringRef(op.name)) &&
         left->number_type() == kPyComplex && right->is_scalar() &&
         right->number_type() == NumberType{DType::kF64};
}

MultitypeFuncGraph& WithFallback(Composites& composites, StringRef name, size_t arity) {
  return composites.Overloads(Str("operator.", name))
      .Add(SmallVector<TypeTest>(arity, Anything), Str("python.", name));
}

void AddElementwise(Composites& composites, const Operator& each) {
  MultitypeFuncGraph& overloads = WithFallback(composites, each.name, each.arity);
  if (!each.ufunc) return;
  const Ufunc& ufunc = FindUfunc(each.ufunc);
  overloads.Add(SmallVector<TypeTest>(each.arity, Numeric), [&](GraphBuilder& b, ArrayRef<Node*> operands) {
    // np.float64 derives from float, so Python's complex numbers take one without asking NumPy.
    if (TakesAsFloat(each, operands.front()->type, operands.back()->type))
      return b.Call(Str("operator.", each.name), {operands[0], b.Cast(operands[1], kPyFloat)});
    bool as_python = llvm::all_of(operands, [](Node* operand) { return PythonNumber(operand->type); });
    return as_python && each.has_own_rule ? b.Call(Str("python.", each.name), operands)
                                          : ufunc.Apply(b, operands, as_python);
  });
}

/// x += y makes a new number, but writes to an array, and may to an object.
void AddInPlace(Composites& composites, StringRef name) {
  std::string plain = Str("operator.", name), stem = name.rtrim('_').str();
  composites.Overloads(Str("operator.i", stem))
      .Add({Anything, Anything},
           [=](GraphBuilder& b, ArrayRef<Node*> operands) {
             return b.Call("python.update", {operands[0], operands[1], b.Text(stem), b.Const(Name{plain})});
           })
      .Add({Scalar, Anything}, plain);
}

}  // namespace

void AddOperators(Composites& composites) {
  for (const Operator& each : kArithmetic)
    AddElementwise(composites, each), AddInPlace(composites, each.name);
  for (const Operator& each : kOthers) AddElementwise(composites, each);
  for (bool equal : {true, false})
    composites.Overloads(equal ? "operator.eq" : "operator.ne")
        .Add({Text, Text}, [=](GraphBuilder& b, ArrayRef<Node*> x) {
          return b.Const(Number::Bool((x[0]->type == x[1]->type) == equal));
        });
  WithFallback(composites, "truth", 1).Add({Scalar}, [](GraphBuilder& b, ArrayRef<Node*> x) {
    return b.Cast(x[0], kPyBool);
  });
  WithFallback(composites, "getitem", 2)
      .Add({AnySequence, Integer},
           [](GraphBuilder& b, ArrayRef<Node*> x) { return b.Call(kTupleGetItem, x); })
      .Add({IsSequence, ConstantSlice}, GenerateSequenceSlice)
      .Add({Tensor, IsBasicIndex}, GenerateArrayRead);
  WithFallback(composites, "setitem", 3).Add({Tensor, IsBasicIndex, Numeric}, GenerateArrayWrite);
}

}  // namespace sorus
