#include "backend/interpreter/interpreter.h"

#include <array>
#include <cmath>
#include <cstring>
#include <new>

#include "backend/interpreter/caller.h"
#include "backend/interpreter/evaluate.h"
#include "backend/interpreter/program.h"
#include "ops/ops.h"
#include "ops/strided.h"
#include "runtime/values/canonical.h"
#include "runtime/values/format.h"

namespace sorus {
namespace interpreter {
namespace {

using Code = Instruction::Code;

constexpr size_t kMaxDepth = 250'000;
constexpr int64_t kElementsPerStep = 64;

constexpr RunTimeDiag<> kTooDeep{"RecursionError", "maximum recursion depth exceeded"};
constexpr RunTimeDiag<> kOutOfMemory{"MemoryError", "out of memory"};
constexpr RunTimeDiag<std::string, StringRef> kCannotAllocate{
    "MemoryError", "unable to allocate an array with shape {0} and data type {1}"};
constexpr RunTimeDiag<> kBadListIndex{"IndexError", "list index out of range"};
constexpr RunTimeDiag<> kInterrupted{"KeyboardInterrupt", "the run was interrupted"};
constexpr RunTimeDiag<> kUndefinedReference{"ReferenceError", "the reference is undefined"};
constexpr Diag<uint64_t> kTooManySteps{kStepLimitError, "the run took more than {0} steps"};
constexpr RunTimeDiag<size_t, size_t> kArgumentCount{"TypeError", "the program takes {0} arguments, not {1}"};

/// Visits each symbol that is by itself a dim or an int's value, as N is in f32[N, 2 * M], with its value. In
/// a value `from_caller`, the inactive alternatives of a union may hold anything, and are skipped.
void ReadSymbols(Type type, const Datum& value, bool from_caller,
                 function_ref<void(const Atom*, int64_t)> visit) {
  if (!type->is_symbolic() || type->is_list() || value.is_none()) return;
  if (const Atom* symbol = type->value().symbol()) visit(symbol, IntOf(value));
  for (auto [axis, dim] : llvm::enumerate(type->shape()))
    if (const Atom* symbol = dim.symbol()) visit(symbol, value.shape()[axis]);
  for (auto [index, item] : llvm::enumerate(type->items())) {
    ArrayRef<Datum> items = value.items()->values;
    if (!from_caller || !type->is(Compound::kUnion) || std::cmp_equal(IntOf(items[0]) + 1, index))
      ReadSymbols(item, items[index], from_caller, visit);
  }
}

/// A message, with the values that follow it filled in.
std::string Format(ArrayRef<Datum> in) {
  return Substitute(*in[0].text(), llvm::to_vector(llvm::map_range(in.drop_front(), Display)));
}

Error Raise(ArrayRef<Datum> in) { return Raised(*in[0].text(), Format(in.drop_front())); }

/// The items of a list, copied first if another owner would see a change.
std::vector<Datum>& Own(Datum& list) {
  if (list.shared()) list = Datum(Compound::kList, list.items()->values);
  return list.items()->values;
}

/// The state of one run.
class Execution {
 public:
  Execution(const Program& program, const RunOptions& options, uint64_t step_limit)
      : program_(program), options_(options), step_limit_(step_limit) {}

  Result<Datum> Run(ArrayRef<Datum> arguments) {
    if (arguments.size() != program_.parameters.size())
      return kArgumentCount(program_.parameters.size(), arguments.size());
    for (auto [type, argument] : llvm::zip(program_.parameters, arguments))
      ReadSymbols(type, argument, true, [&](const Atom* symbol, int64_t value) { globals_[symbol] = value; });
    Status status = Ok();
    try {
      for (const Datum& argument : arguments)
        in_.push_back(program_.lends ? caller_.Lend(argument) : argument);
      Enter(0, 0);
      status = Loop();
    } catch (const std::bad_alloc&) {
      stack_.clear();
      status = kOutOfMemory();
    }
    Effects unwanted;
    Datum result;
    try {
      result =
          caller_.Finish(status.ok() ? in_[0] : Datum(), options_.effects ? *options_.effects : unwanted);
    } catch (const std::bad_alloc&) {
      status = kOutOfMemory();
    }
    if (!status.ok()) return status.error().At(current_ ? current_->location : nullptr);
    return result;
  }

 private:
  struct Frame {
    const Function* function;
    size_t base;
    const Instruction* call;  // The one that this frame waits in.
  };

  Status Loop() {
    while (steps_left_-- > 0) {
      const Instruction& step = *(current_ = next_++);
      switch (step.code) {
        case Code::kScalar: SORUS_CHECK(ApplyToNumbers(step)); break;
        case Code::kPrimitive:
          Gather(step);
          SORUS_CHECK(ApplyPrimitive(step, slots_[step.output]));
          in_.clear();
          break;
        case Code::kMaskedWrite:
          Gather(step);
          SORUS_CHECK(ApplyMaskedWrite(cast<OpDef>(*step.primitive), slots_[step.output]));
          in_.clear();
          break;
        case Code::kBind:
          Gather(step);
          ReadSymbols(step.type, in_[0], false, [&](const Atom* symbol, int64_t value) {
            if (llvm::is_contained(step.symbols, symbol)) SlotOf(*symbol) = Number::Int(value);
          });
          in_.clear();
          break;
        case Code::kRelease: slots_[step.inputs[0].slot] = {}; break;
        case Code::kCall:
          if (frames_.size() == kMaxDepth) return kTooDeep();
          if (IsInterrupted()) return kInterrupted();
          Gather(step);
          frames_.back().call = &step;
          Enter(step.function, stack_.size());
          break;
        case Code::kTailCall:
          if (IsInterrupted()) return kInterrupted();
          Gather(step);
          Enter(step.function, frames_.pop_back_val().base);
          break;
        case Code::kJump:
          if (IsInterrupted()) return kInterrupted();
          Gather(step);
          GoTo(step.edges[0].block);
          break;
        case Code::kSwitch: {
          if (IsInterrupted()) return kInterrupted();
          const Edge& edge = step.edges[Read(step.inputs[0]).number()->bits() ? 0 : 1];
          for (Slot slot : edge.released) slots_[slot] = {};
          GoTo(edge.block);
          break;
        }
        case Code::kReturn:
          Gather(step);
          stack_.resize(frames_.pop_back_val().base);
          if (frames_.empty()) return Ok();
          slots_ = stack_.data() + frames_.back().base;
          slots_[frames_.back().call->output] = in_.pop_back_val();
          next_ = frames_.back().call + 1;
          break;
      }
    }
    return kTooManySteps(step_limit_);
  }

  bool IsInterrupted() const {
    return options_.interrupt && *options_.interrupt && !(options_.resume && options_.resume());
  }

  const Datum& Read(Input input) const {
    return input.source == Input::Source::kConstant ? program_.constants[input.slot] : slots_[input.slot];
  }

  void Gather(const Instruction& step) {
    for (Input input : step.inputs) {
      if (const Number* number = Read(input).number()) {
        in_.emplace_back(*number);
      } else if (input.source == Input::Source::kLastUse) {
        in_.push_back(std::exchange(slots_[input.slot], {}));
      } else {
        in_.push_back(Read(input));
      }
    }
  }

  void Enter(uint32_t index, size_t base) {
    const Function& function = program_.functions[index];
    frames_.push_back({&function, base});
    stack_.resize(base + function.slots);
    slots_ = stack_.data() + base;
    GoTo(0);
  }

  void GoTo(uint32_t index) {
    const BasicBlock& block = frames_.back().function->blocks[index];
    for (size_t i = 0; i < in_.size(); ++i) slots_[block.parameters[i]] = std::move(in_[i]);
    in_.clear();
    next_ = block.instructions.data();
  }

  Datum& SlotOf(const Atom& symbol) { return slots_[frames_.back().function->symbols.lookup(&symbol)]; }

  int64_t ValueOf(Dim dim) {
    if (dim.is_unknown()) return 0;
    return Evaluate(dim, [&](const Atom& symbol) {
      if (!symbol.is_local()) return globals_.lookup(&symbol);
      const Number* value = SlotOf(symbol).number();
      return value ? value->As<int64_t>() : 0;
    });
  }

  Extents ShapeOf(Type type) {
    Extents shape;
    for (Dim dim : type->shape()) {
      // A size that would overflow saturates, so that its allocation fails.
      double estimate = 1;
      for (Dim factor : Factors(dim.is_unknown() ? 0 : dim)) estimate *= static_cast<double>(ValueOf(factor));
      shape.push_back(std::abs(estimate) < 0x1p63 ? ValueOf(dim) : INT64_MAX);
    }
    return shape;
  }

  Status ApplyToNumbers(const Instruction& step) {
    for (size_t i = 0; i < step.inputs.size(); ++i) numbers_[i] = *Read(step.inputs[i]).number();
    Datum& out = slots_[step.output] = Number(step.type->number_type());
    return cast<OpDef>(step.primitive)->eval(out, ArrayRef(numbers_.data(), step.inputs.size()));
  }

  Status Allocate(DType dtype, const Extents& shape, Datum& out) {
    uint64_t steps = step_limit_ ? ByteSize(DType::kU8, shape).value_or(0) / kElementsPerStep : 0;
    if (steps > steps_left_) return kTooManySteps(step_limit_);
    steps_left_ -= steps;
    std::optional<Array> array = Array::Allocate(dtype, shape);
    if (!array) return kCannotAllocate(ShapeRepr(shape), NumPyName(dtype));
    out = *std::move(array);
    return Ok();
  }

  /// Gives the first input in memory that the operator may change.
  Status OwnFirst(const OpDef& op, Datum& out) {
    const Array& first = *in_[0].array();
    bool is_lent = caller_.IsLent(in_[0]);
    if (is_lent ? !op.writes : in_[0].shared()) {
      SORUS_CHECK(Allocate(first.dtype(), first.shape(), out));
      if (first.bytes()) std::memcpy(out.data(), first.data(), first.bytes());
      return Ok();
    }
    if (in_[0].shared()) {
      caller_.Reclaim(first, [&](function_ref<void(Datum&)> visit) {
        llvm::for_each(in_, visit);
        llvm::for_each(llvm::reverse(stack_), visit);
        objects_.ForEachField(visit);
      });
    }
    out = in_[0];
    return Ok();
  }

  Status ApplyOperator(const OpDef& op, Type type, Datum& out) {
    if (type->is_scalar()) {
      out = Number(type->number_type());
    } else if (&op == &kPrivate && caller_.IsLent(in_[0])) {
      return OwnFirst(op, out);
    } else if (op.reinterprets) {
      out = Array(type->dtype(), ShapeOf(type), in_[0].array()->memory());
      return Ok();
    } else {
      SORUS_CHECK(op.updates_first ? OwnFirst(op, out) : Allocate(type->dtype(), ShapeOf(type), out));
    }
    // The caller's memory need not be aligned. These operators only move bytes, and must not copy all of it.
    bool moves_bytes = op.writes || &op == &kSlice || &op == &kStrided;
    for (Datum& input : llvm::drop_begin(in_, moves_bytes))
      if (input.array() && reinterpret_cast<uintptr_t>(input.data()) % ByteSize(PartOf(input.dtype())) != 0)
        input = Canonical(*input.array());
    return EvaluateOperator(op, out, in_, options_.threads);
  }

  Status ApplyMaskedWrite(const OpDef& op, Datum& out) {
    SORUS_CHECK(OwnFirst(op, out = {}));
    return WriteMasked(op, out, ArrayRef(in_).drop_back(2), in_.end()[-2], IntOf(in_.back()));
  }

  Status AccessField(const Instruction& step, Datum& out) {
    Objects::Fields* fields = Objects::FieldsOf(in_[0]);
    if (!fields) return kUndefinedReference();
    Datum& field = (*fields)[IntOf(in_[1])];
    if (step.primitive == &kRefStore) {
      std::swap(field, in_[2]);
      return Ok();
    }
    out = field;
    if (step.primitive == &kRefTake) {
      for (const Atom* symbol : step.symbols) SlotOf(*symbol) = Number::Int(0);
      field = Placeholder(step.type);
    }
    return Ok();
  }

  /// A value that has the sizes of its type, since symbols may be bound from it, but no elements.
  Datum Placeholder(Type type) {
    if (type->literal()) return DatumOf(*type->literal());
    if (type->is_scalar())
      return Number(type->number_type(), type->is_symbolic() ? ValueOf(type->value()) : 0);
    if (type->is_tensor()) return UndefinedTensor(type->dtype(), ShapeOf(type));
    if (type->is_ref() || type->is_never()) return {};
    if (type->is_list()) return {Compound::kList, {}};
    std::vector<Datum> items;
    for (Type item : type->items()) items.push_back(Placeholder(item));
    return {type->compound(), std::move(items)};
  }

  Status ApplyPrimitive(const Instruction& step, Datum& out) {
    using enum Primitive::Form;
    auto all = [&] { return std::vector(std::move_iterator(in_.begin()), std::move_iterator(in_.end())); };
    auto length = [&] { return std::ssize(in_[0].items()->values); };
    out = {};
    switch (step.primitive->form) {
      case kOperator: return ApplyOperator(cast<OpDef>(*step.primitive), step.type, out);
      case kMakeTuple:
      case kPack: out = Datum(step.type->compound(), all()); break;
      case kTupleGetItem:
        out = in_[0].items()->values[IntOf(in_[1]) + (IntOf(in_[1]) < 0 ? length() : 0)];
        break;
      case kCheck: return IntOf(in_[0]) ? Status(Ok()) : Raise(ArrayRef(in_).drop_front());
      case kRaise: return Raise(in_);
      case kPrint:
        if (options_.print) options_.print(Format(in_));
        break;
      case kBind: out = std::move(in_[0]); break;
      case kSize: out = Number(step.type->number_type(), ValueOf(step.type->value())); break;
      case kUndefined:
        for (const Atom* symbol : step.symbols) SlotOf(*symbol) = Number::Int(0);
        out = Placeholder(step.type);
        break;
      case kListNew: out = Datum(Compound::kList, all()); break;
      case kListLength: out = Number::Int(length()); break;
      case kListGet:
      case kListSet:
        if (IntOf(in_[1]) < 0 || IntOf(in_[1]) >= length()) return kBadListIndex();
        if (step.primitive->form == kListGet) {
          out = in_[0].items()->values[IntOf(in_[1])];
        } else {
          Own(out = std::move(in_[0]))[IntOf(in_[1])] = std::move(in_[2]);
        }
        break;
      case kListPush: {
        int64_t index = in_.size() == 3 ? std::clamp<int64_t>(IntOf(in_[1]), 0, length()) : length();
        auto& items = Own(out = std::move(in_[0]));
        items.insert(items.begin() + index, std::move(in_.back()));
        break;
      }
      case kListPop: {
        int64_t index = in_.size() == 2 ? IntOf(in_[1]) : length() - 1;
        if (index < 0 || index >= length()) return kBadListIndex();
        auto& items = Own(out = std::move(in_[0]));
        items.erase(items.begin() + index);
        break;
      }
      case kRefNew:
        for (Type field : ArrayRef(step.type->object()->fields).drop_front(in_.size()))
          in_.push_back(Placeholder(field));
        out = objects_.New(all());
        break;
      case kRefLoad:
      case kRefTake:
      case kRefStore: return AccessField(step, out);
      case kRefSame: out = Number(kPyBool, Objects::FieldsOf(in_[0]) == Objects::FieldsOf(in_[1])); break;
      case kPublish: caller_.Publish(IntOf(in_[0]), step.type, std::move(in_[1]), std::move(in_[2])); break;
      case kSwitch: llvm_unreachable("a switch has an instruction of its own");
    }
    return Ok();
  }

  const Program& program_;
  const RunOptions& options_;
  uint64_t step_limit_;
  uint64_t steps_left_ = step_limit_ ? step_limit_ : ~uint64_t{0};
  llvm::SmallDenseMap<const Atom*, int64_t, 8> globals_;
  Objects objects_;  // Outlives all the values below.
  Caller caller_;
  std::vector<Datum> stack_;
  SmallVector<Frame> frames_;
  Datum* slots_ = nullptr;  // Of the newest frame.
  const Instruction* current_ = nullptr;
  const Instruction* next_ = nullptr;
  SmallVector<Datum, 8> in_;  // The inputs of the current instruction. Empty between instructions.
  std::array<Datum, 3> numbers_;
};

class Interpreter final : public Executable {
 public:
  Interpreter(const Module& module, uint64_t step_limit)
      : program_(Translate(module)), step_limit_(step_limit) {}

  Result<Datum> Run(ArrayRef<Datum> arguments, const RunOptions& options) const override {
    return Execution(program_, options, step_limit_).Run(arguments);
  }

 private:
  Program program_;
  uint64_t step_limit_;
};

}  // namespace
}  // namespace interpreter

std::unique_ptr<Executable> Interpret(const Module& module, uint64_t step_limit) {
  return std::make_unique<interpreter::Interpreter>(module, step_limit);
}

}  // namespace sorus
