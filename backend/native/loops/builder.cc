#include "backend/native/loops/builder.h"

#include <utility>

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

DType ResultOf(ScalarOp op, DType operand) {
  using enum ScalarOp;
  if (op >= kEqual && op <= kLessEqual) return DType::kBool;
  if (op == kReal || op == kImag) return PartOf(operand);
  return op == kMakeComplex ? ComplexOf(operand) : operand;
}

}  // namespace

Inst* Builder::Append(Inst* inst) {
  inst->parent = parent_;
  return body_->emplace_back(inst);
}

void Builder::Inside(Inst* parent, Body& body, Code code) {
  Inst* outer = std::exchange(parent_, parent);
  Body* outer_body = std::exchange(body_, &body);
  code();
  parent_ = outer;
  body_ = outer_body;
}

Inst* Builder::Index(Dim index) {
  return index.constant() ? Constant(Number::Int(index.offset()))
                          : Add({.kind = Kind::kIndex, .index = index});
}

Inst* Builder::Compute(ScalarOp op, ArrayRef<Inst*> operands) {
  return Add({.kind = Kind::kCompute,
              .dtype = ResultOf(op, operands.back()->dtype),
              .op = op,
              .operands = SmallVector<Inst*, 3>(operands)});
}

Inst* Builder::Cast(Inst* value, DType dtype) {
  return value->dtype == dtype ? value : Add({.kind = Kind::kCompute, .dtype = dtype, .operands = {value}});
}

Inst* Builder::Distance(Inst* from, Inst* to) {
  Inst* difference = Compute(ScalarOp::kSubtract, {Compute(ScalarOp::kMaximum, {to, from}), from});
  if (RangeOf(routine.DimOf(from)).low >= 0) return difference;
  Inst* greatest = Constant({{DType::kU64}, Interval().high});
  return Cast(Compute(ScalarOp::kMinimum, {Cast(difference, DType::kU64), greatest}), DType::kI64);
}

Dim Builder::Opaque(Inst* integer, Interval range) {
  if (std::optional<int64_t> value = integer->integer()) return *value;
  return routine.Name(Cast(Cast(integer, DType::kU64), DType::kI64), range);
}

Inst* Builder::Any(Inst* condition) {
  return Add({.kind = Kind::kAny, .dtype = DType::kBool, .operands = {condition}});
}

Inst* Builder::Fold(ScalarOp op, Inst* vector, unsigned lanes, Inst* mask) {
  return Add({.kind = Kind::kFold,
              .dtype = vector->dtype,
              .op = op,
              .operands = {vector},
              .mask = mask,
              .lanes = lanes});
}

Inst* Builder::Variable(Inst* first, unsigned lanes) {
  Inst* variable = Add({.kind = Kind::kVariable, .dtype = first->dtype, .lanes = lanes});
  Set(variable, first);
  return variable;
}

Inst* Builder::Get(Inst* variable) {
  return Add({.kind = Kind::kGet, .dtype = variable->dtype, .target = variable});
}

Inst* Builder::Set(Inst* variable, Inst* value, Inst* mask) {
  return Add(
      {.kind = Kind::kSet, .dtype = value->dtype, .operands = {value}, .mask = mask, .target = variable});
}

Inst* Builder::Scratch(DType dtype, Dim count, const Node* origin) {
  return Add({.kind = Kind::kScratch, .dtype = dtype, .index = count, .origin = origin});
}

Inst* Builder::Load(Inst* memory, DType dtype, Dim offset, Inst* mask) {
  return Add({.kind = Kind::kLoad, .dtype = dtype, .mask = mask, .target = memory, .index = offset});
}

Inst* Builder::Store(Inst* memory, Dim offset, Inst* value, Inst* mask) {
  return Add({.kind = Kind::kStore,
              .dtype = value->dtype,
              .operands = {value},
              .mask = mask,
              .target = memory,
              .index = offset});
}

Inst* Builder::If(Inst* condition, Code then, Code otherwise) {
  Inst* branch = Add({.kind = Kind::kIf, .operands = {condition}});
  Inside(branch, branch->body, then);
  if (otherwise) Inside(branch, branch->otherwise, otherwise);
  return branch;
}

Inst* Builder::Block(function_ref<void(Inst*)> code) {
  Inst* block = Add({.kind = Kind::kBlock});
  Inside(block, block->body, [&] { code(block); });
  return block;
}

void Builder::ExitIf(Inst* condition, Inst* label) {
  If(condition, [&] { Exit(label); });
}

Inst* Builder::While(Code code) {
  Inst* loop = Add({.kind = Kind::kWhile});
  Inside(loop, loop->body, code);
  return loop;
}

Inst* Builder::For(Dim begin, Dim end, function_ref<void(Dim)> code) {
  Inst* loop = Add({.kind = Kind::kFor, .index = end, .begin = begin});
  int64_t low = RangeOf(begin).low, high = RangeOf(end).high;
  if (high < Interval().high) high = high > low + 1 ? high - 1 : low + 1;
  Dim counter = routine.Name(loop, {low, high});
  Inside(loop, loop->body, [&] { code(counter); });
  return loop;
}

Inst* Builder::Parallel(Dim count, Dim work, const Node* origin, function_ref<void(Dim, Dim)> code) {
  Inst* parallel = Add({.kind = Kind::kParallel,
                        .dtype = DType::kBool,
                        .operands = {Index(work)},
                        .index = count,
                        .origin = origin,
                        .lanes = 1});
  Inside(parallel, parallel->body, [&] {
    Dim begin = Part(Inst::kFirstTrip);
    code(begin, Part(Inst::kEndOfTrips));
  });
  return parallel;
}

Dim Builder::Part(Inst::PartEnd which) {
  Dim whole = which <= Inst::kEndOfTrips ? parent_->index : parent_->terms;
  return routine.Name(Add({.kind = Kind::kPart, .cell = which}),
                      {0, std::max<int64_t>(RangeOf(whole).high, 1)});
}

void Replace(Routine& routine, Inst* old, function_ref<void(Builder&)> code) {
  Body& siblings = old->siblings();
  auto place = llvm::find(siblings, old);
  Body rest(place + 1, siblings.end());
  siblings.erase(place, siblings.end());
  Builder b(routine, old->parent, siblings);
  code(b);
  llvm::append_range(siblings, rest);
}

void InsertBefore(Routine& routine, Inst* next, function_ref<void(Builder&)> code) {
  Replace(routine, next, [&](Builder& b) {
    code(b);
    b.Append(next);
  });
}

void InsertAfter(Routine& routine, Inst* previous, function_ref<void(Builder&)> code) {
  Replace(routine, previous, [&](Builder& b) {
    b.Append(previous);
    code(b);
  });
}

void Become(Inst* value, Inst* other) {
  *value = {.kind = Kind::kCompute,
            .dtype = value->dtype,
            .operands = {other},
            .symbol = value->symbol,
            .parent = value->parent};
}

void BecomeVariableAccess(Inst* access, Inst* variable) {
  bool is_load = access->is(Kind::kLoad);
  *access = {.kind = is_load ? Kind::kGet : Kind::kSet,
             .dtype = access->dtype,
             .operands = access->operands,
             .mask = is_load ? nullptr : access->mask,
             .target = variable,
             .symbol = access->symbol,
             .origin = access->origin,
             .parent = access->parent};
}

void EraseIf(Inst* scope, function_ref<bool(const Inst*)> unwanted) {
  for (Body* body : {&scope->body, &scope->otherwise}) {
    std::erase_if(*body, unwanted);
    for (Inst* inst : *body)
      if (inst->kind >= Kind::kIf) EraseIf(inst, unwanted);
  }
}

Dim RewriteAtoms(Dim dim, function_ref<std::optional<Dim>(const Atom&)> replace) {
  if (dim.is_unknown()) return dim;
  auto rewrite = [&](const Atom* atom) {
    if (std::optional<Dim> replacement = replace(*atom)) return *replacement;
    if (atom->kind == Atom::Kind::kSymbol) return atom->self;
    Dim left = RewriteAtoms(atom->left, replace), right = RewriteAtoms(atom->right, replace);
    if (left == atom->left && right == atom->right) return atom->self;
    bool divides = atom->kind == Atom::Kind::kFloorDiv || atom->kind == Atom::Kind::kMod;
    return divides && right == 0 ? Dim(0) : Combine(atom->kind, left, right);
  };
  SmallVector<Dim, 8> factors;
  bool changes = false;
  for (const Term& term : dim.terms())
    for (const Atom* atom : term.factors) changes |= factors.emplace_back(rewrite(atom)) != atom->self;
  if (!changes) return dim;
  Dim sum = dim.offset();
  ArrayRef<Dim> rest = factors;
  for (const Term& term : dim.terms()) {
    sum += Product(rest.take_front(term.factors.size())) * term.coefficient;
    rest = rest.drop_front(term.factors.size());
  }
  return sum;
}

void RewriteDims(Inst& inst, function_ref<Dim(Dim)> rewrite) {
  auto update = [&](Dim& dim) { dim = dim.constant() ? dim : rewrite(dim); };
  update(inst.index);
  update(inst.begin);
  update(inst.terms);
  llvm::for_each(inst.shape, update);
  llvm::for_each(inst.position, update);
}

Dim Cloner::operator[](Dim dim) const {
  return RewriteAtoms(dim, [&](const Atom& atom) -> std::optional<Dim> {
    if (auto found = atoms_.find(&atom); found != atoms_.end()) return found->second;
    Inst* copy = insts_.lookup(b_.routine.DefinitionOf(atom));
    if (!copy) return std::nullopt;
    return copy->is(Kind::kFor) ? copy->symbol->self : b_.routine.DimOf(copy);
  });
}

Inst* Cloner::Clone(const Inst* inst) {
  Inst* copy = b_.Add(*inst);
  for (Inst*& operand : copy->operands) operand = (*this)[operand];
  copy->mask = (*this)[inst->mask];
  copy->target = (*this)[inst->target];
  RewriteDims(*copy, [&](Dim dim) { return (*this)[dim]; });
  if (inst->symbol) b_.routine.Name(copy, inst->symbol->range);
  Map(inst, copy);
  copy->body.clear();
  copy->otherwise.clear();
  b_.Inside(copy, copy->body, [&] { Clone(inst->body); });
  b_.Inside(copy, copy->otherwise, [&] { Clone(inst->otherwise); });
  return copy;
}

void Cloner::Clone(const Body& body) {
  for (const Inst* inst : body)
    if (!insts_.contains(inst) && !(intercept && intercept(inst))) Clone(inst);
}

Inst* TrialCopy(Routine& routine, Inst* original,
                function_ref<bool(Builder&, Cloner&, const Inst*)> intercept) {
  Inst* holder = routine.New({.kind = Kind::kBlock, .target = original, .parent = original->parent});
  Builder b(routine, holder, holder->body);
  Cloner cloner(b);
  auto see = [&](const Inst* inst) { return intercept && intercept(b, cloner, inst); };
  cloner.intercept = see;
  return cloner.Clone(original);
}

}  // namespace sorus::native
