#include "abstract/operators/contents.h"

#include <cstring>

namespace sorus {
namespace {

bool Applies(const Node* node, StringRef op) { return OperatorOf(node) && OperatorOf(node)->name == op; }
bool HoldsSizes(DType dtype) { return dtype == DType::kI64 || dtype == DType::kI32; }

/// The number of elements, if it is a constant and at most `limit`.
std::optional<int64_t> CountOf(ArrayRef<Dim> shape, int64_t limit = kSmallArray) {
  int64_t count = 1;
  for (Dim dim : shape)
    if (!dim.constant() || dim.offset() < 0 || __builtin_mul_overflow(count, dim.offset(), &count)) return {};
  return count <= limit ? std::optional(count) : std::nullopt;
}

Extents ExtentsOf(ArrayRef<Dim> shape) {
  Extents extents;
  for (Dim dim : shape) extents.push_back(dim.offset());
  return extents;
}

Dim ValueOf(Number number) {
  bool fits = !IsInexact(number.dtype()) && (number.dtype() != DType::kU64 || number.As<int64_t>() >= 0);
  return fits ? Dim(number.As<int64_t>()) : Dim::Unknown();
}

/// What is known of one element.
struct Known {
  Dim value = Dim::Unknown();
  Node* scalar = nullptr;  // Holds it at run time.
};

Known Describe(const Node* tensor, int64_t position) {
  if (Applies(tensor, "reshape")) tensor = cast<Apply>(tensor)->operand(0);
  if (Applies(tensor, "stack")) tensor = cast<Apply>(tensor)->operand(position);
  if (const auto* array = tensor->literal<const Array*>())
    return {(*array)->data() ? ValueOf(ElementOf(**array, position)) : Dim::Unknown()};
  if (!tensor->type->is_scalar()) return {};
  bool is_narrowed = tensor->type->dtype() == DType::kI32 && Applies(tensor, "cast");
  Type source = is_narrowed ? cast<Apply>(tensor)->operand(0)->type : tensor->type;
  return {source->value(), const_cast<Node*>(tensor)};
}

Node* ScalarOf(GraphBuilder& b, DType dtype, Dim value) {
  return value.constant() ? b.Const(Number({dtype}, value.offset()))
                          : b.Cast(b.Size(value, {DType::kI64}), {dtype});
}

Node* Assemble(GraphBuilder& b, Type type, ArrayRef<Node*> scalars) {
  Type vector = b.types().Tensor(type->dtype(), Dim(scalars.size()));
  SmallVector<Node*> operands{b.Emit(*b.types().operators.lookup("stack"), scalars, vector)};
  if (type == vector) return operands[0];
  for (Dim dim : type->shape()) operands.push_back(b.Size(dim));
  return b.Emit(*b.types().operators.lookup("reshape"), operands, type);
}

/// Applies an operator to small constants.
Node* Evaluate(GraphBuilder& b, const Apply& op) {
  const OpDef& rules = *OperatorOf(&op);
  SmallVector<Datum, 4> operands;
  for (size_t i = 0; i < op.size(); ++i) {
    const auto* array = op.operand(i)->literal<const Array*>();
    const auto* number = op.operand(i)->literal<Number>();
    if (!isa<Constant>(op.operand(i)) || (array && (!(*array)->data() || (*array)->size() > kSmallArray)))
      return nullptr;
    operands.push_back(array ? Datum(**array) : number ? Datum(*number) : Datum());
  }
  if (!rules.eval) return nullptr;
  Extents shape = ExtentsOf(op.type->shape());
  Complex<double> room[kSmallArray];
  Datum out = Number(op.type->number_type());
  if (op.type->is_tensor()) out = Array(op.type->dtype(), shape, {std::shared_ptr<void>(), room});
  if (rules.updates_first) std::memcpy(room, operands[0].data(), out.array()->bytes());
  if (!rules.eval(out, operands).ok()) return nullptr;
  return out.number() ? b.Const(*out.number()) : b.Const(b.types().Keep(out.dtype(), shape, room));
}

/// Runs a lowering rule on dims.
class Follower final : public Lowering {
 public:
  Follower(const Apply& op, function_ref<bool(Dim)> is_size) : op_(op), is_size_(is_size) {}

  /// The result's elements, or none.
  SmallVector<Known> Run(int64_t count) {
    const OpDef& rules = *OperatorOf(&op_);
    for (int64_t i = 0; i < count && !rules.generate; ++i)
      result_.push_back(rules.updates_first ? Describe(op_.operand(0), i) : Known());
    if (rules.generate)
      ForEach(op_.type->shape(),
              [&](Index index) { result_.push_back(Get(rules.generate(*this, op_, index))); });
    if (rules.scatter) rules.scatter(*this, op_);
    return lost_ ? SmallVector<Known>() : result_;
  }

  Element At(Node* operand, Index index) override {
    std::optional<int64_t> position = PositionIn(operand->type->shape(), index);
    return Add(position ? Describe(operand, *position) : Known());
  }
  Element Constant(Number number) override { return Add({ValueOf(number)}); }
  Dim ToIndex(Element element) override { return Get(element).value; }
  Element FromIndex(Dim index) override { return Add({index}); }

  Element Compute(ScalarOp op, DType result, ArrayRef<Element> operands) override {
    Dim a = Get(operands.front()).value, b = Get(operands.back()).value;
    if (op == ScalarOp::kSelect) return a.constant() ? operands[a == 0 ? 2 : 1] : Add({});
    Dim value = result == DType::kBool ? Test(op, a, b) : Calculate(op, a, b);
    return value.constant() ? Constant(Number({result}, value.offset()))
                            : Add({HoldsSizes(result) ? value : Dim::Unknown()});
  }

  Element Reduce(ScalarOp op, Number identity, ArrayRef<Dim> extents,
                 function_ref<Element(Index)> term) override {
    std::optional<Element> total;
    ForEach(extents, [&](Index index) {
      total = total ? Compute(op, identity.dtype(), {*total, term(index)}) : term(index);
    });
    return total ? *total : Constant(identity);
  }

  void StoreInOrder(ArrayRef<Dim> extents, size_t /*first*/, size_t /*count*/, Placer place) override {
    ForEach(extents, [&](Index index) {
      Shape position;
      Element element = place(index, position);
      std::optional<int64_t> at = PositionIn(op_.type->shape(), position);
      at ? void(result_[*at] = Get(element)) : void(lost_ = true);
    });
  }
  Element Stored(Index position) override {
    std::optional<int64_t> at = PositionIn(op_.type->shape(), position);
    return Add(at ? result_[*at] : Known());
  }

 private:
  Element Add(Known known) {
    elements_.push_back(known);
    return static_cast<Element>(elements_.size() - 1);
  }
  Known Get(Element element) const { return elements_[static_cast<size_t>(element)]; }

  void ForEach(ArrayRef<Dim> extents, function_ref<void(Index)> visit) {
    std::optional<int64_t> count = CountOf(extents);
    lost_ |= !count;
    Shape index(extents.size(), 0);
    for (int64_t i = 0; !lost_ && i < *count; ++i) {
      visit(index);
      for (size_t axis = index.size(); axis-- > 0 && (index[axis] += 1) == extents[axis];) index[axis] = 0;
    }
  }

  static std::optional<int64_t> PositionIn(ArrayRef<Dim> shape, Index index) {
    if (!CountOf(shape, INT64_MAX)) return std::nullopt;
    int64_t position = 0;
    for (auto [size, i] : llvm::zip(shape, index)) {
      if (!i.constant() || i.offset() < 0 || i.offset() >= size.offset()) return std::nullopt;
      position = (position * size.offset()) + i.offset();
    }
    return position;
  }

  bool IsAtMost(Dim a, Dim b) const { return ProvablyAtMost(a, b) || (ProvablyAtMost(a, 0) && is_size_(b)); }

  Dim Test(ScalarOp op, Dim a, Dim b) const {
    using enum ScalarOp;
    auto decide = [](bool holds, bool fails) { return holds ? 1 : fails ? 0 : Dim::Unknown(); };
    auto differ = [&](Dim x, Dim y) {
      return ProvablyDifferent(x, y) || IsAtMost(x + 1, y) || IsAtMost(y + 1, x);
    };
    if (op == kAnd || op == kMinimum) return decide(a == 1 && b == 1, a == 0 || b == 0);
    if (op == kOr || op == kMaximum) return decide(a == 1 || b == 1, a == 0 && b == 0);
    if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
    switch (op) {
      case kCast: return decide(differ(a, 0), a == 0);
      case kInvert: return 1 - a;
      case kEqual: return decide(ProvablyEqual(a, b), differ(a, b));
      case kXor:
      case kNotEqual: return decide(differ(a, b), ProvablyEqual(a, b));
      case kLess: return decide(IsAtMost(a + 1, b), IsAtMost(b, a));
      case kLessEqual: return decide(IsAtMost(a, b), IsAtMost(b + 1, a));
      default: return Dim::Unknown();
    }
  }

  Dim Calculate(ScalarOp op, Dim a, Dim b) const {
    using enum ScalarOp;
    if (a.is_unknown() || b.is_unknown()) return Dim::Unknown();
    switch (op) {
      case kCast: return a;
      case kNegative: return -a;
      case kAbs: return IsAtMost(0, a) ? a : Max(a, -a);
      case kAdd: return a + b;
      case kSubtract: return a - b;
      case kMultiply: return a * b;
      case kFloorDivide: return FloorDiv(a, b);
      case kRemainder: return Mod(a, b);
      case kFmod: return IsAtMost(0, a) && IsAtMost(0, b) ? Mod(a, b) : Dim::Unknown();
      case kMinimum: return IsAtMost(a, b) ? a : IsAtMost(b, a) ? b : Min(a, b);
      case kMaximum: return IsAtMost(a, b) ? b : IsAtMost(b, a) ? a : Max(a, b);
      default: return Dim::Unknown();
    }
  }

  const Apply& op_;
  function_ref<bool(Dim)> is_size_;
  SmallVector<Known, 32> elements_;
  SmallVector<Known> result_;
  bool lost_ = false;
};

}  // namespace

Dim ElementValue(const Node* tensor, int64_t position) { return Describe(tensor, position).value; }

std::optional<Shape> ContentsOf(const Node* tensor) {
  std::optional<int64_t> count = CountOf(tensor->type->shape());
  if (!tensor->type->is_numeric() || IsInexact(tensor->type->dtype()) || !count) return std::nullopt;
  Shape elements;
  for (int64_t i = 0; i < *count; ++i)
    if (elements.emplace_back(ElementValue(tensor, i)).is_unknown()) return std::nullopt;
  return elements;
}

bool IsOnlyAType(const Node* node) {
  if (!node->type->is_tensor()) return false;
  if (IsInexact(node->type->dtype())) return !isa<Constant>(node) || !CountOf(node->type->shape());
  return node->type->is_symbolic() || (!isa<Constant>(node) && !CountOf(node->type->shape()));
}

Node* FromContents(GraphBuilder& b, DType dtype, ArrayRef<Dim> shape, ArrayRef<Dim> elements) {
  if (shape.empty()) return ScalarOf(b, dtype, elements[0]);
  if (!llvm::all_of(elements, [](Dim dim) { return dim.constant().has_value(); })) {
    return Assemble(b, b.types().Tensor(dtype, shape),
                    llvm::map_to_vector(elements, [&](Dim dim) { return ScalarOf(b, dtype, dim); }));
  }
  SmallVector<char, 64> bytes;
  for (Dim dim : elements) {
    Number number({dtype}, dim.offset());
    llvm::append_range(bytes, ArrayRef(static_cast<const char*>(number.data()), ByteSize(dtype)));
  }
  return b.Const(b.types().Keep(dtype, ExtentsOf(shape), bytes.data()));
}

Node* ReadElement(GraphBuilder& b, Node* tensor, int64_t position) {
  if (const auto* array = tensor->literal<const Array*>(); array && (*array)->data())
    return b.Const(ElementOf(**array, position));
  if (Node* scalar = Describe(tensor, position).scalar) return scalar;
  SmallVector<Node*, 4> operands;
  for (Dim size : llvm::reverse(tensor->type->shape())) {
    operands.insert(operands.begin(), {b.Int(position % size.offset()), b.Const(None()), b.Int(1)});
    position /= size.offset();
  }
  operands.insert(operands.begin(), tensor);
  // The `slice` goes just after the tensor, so that it is in scope wherever the tensor is.
  GraphBuilder after(b.module());
  FuncGraph* home = tensor->parent() ? tensor->parent() : b.graph();
  auto next = isa<Apply>(tensor) ? std::next(cast<Apply>(tensor)->getIterator()) : home->body().begin();
  for (const Use& use : tensor->uses())
    if (Applies(use.user(), "slice") && use.user()->parent() == home &&
        cast<Apply>(use.user())->operands() == operands)
      return use.user();
  after.MoveTo(home, next == home->body().end() ? nullptr : &*next);
  after.location = b.location;
  return after.Compute("slice", operands);
}

Node* FoldContents(GraphBuilder& b, Apply& op, function_ref<bool(Dim)> is_size) {
  Type type = op.type;
  std::optional<int64_t> count = CountOf(type->shape());
  if (!count || type->is_symbolic()) return nullptr;
  if (Node* constant = Evaluate(b, op)) return constant;
  if (IsInexact(type->dtype()) || Applies(&op, "stack")) return nullptr;
  if (*count == 0) return FromContents(b, type->dtype(), type->shape(), {});

  SmallVector<Known> elements = Follower(op, is_size).Run(*count);
  if (llvm::all_of(elements, [](Known each) { return each.value.is_unknown() && !each.scalar; }))
    return nullptr;
  if (llvm::none_of(elements, [](Known each) { return each.value.is_unknown(); }))
    return FromContents(b, type->dtype(), type->shape(),
                        llvm::map_to_vector(elements, [](Known each) { return each.value; }));
  SmallVector<Node*> scalars;
  for (auto [i, each] : llvm::enumerate(elements))
    scalars.push_back(each.scalar               ? each.scalar
                      : each.value.is_unknown() ? ReadElement(b, &op, i)
                                                : ScalarOf(b, type->dtype(), each.value));
  return type->rank() == 0 ? scalars[0] : Assemble(b, type, scalars);
}

}  // namespace sorus
