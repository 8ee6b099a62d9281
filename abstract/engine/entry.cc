#include "abstract/engine/entry.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/objects/exports.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/objects/stamps.h"

namespace sorus::engine {
namespace {

/// A result type as its caller sees it, without the function's local symbols.
Type WithoutLocals(Context& types, Type type) {
  if (!type->newest_local()) return type;
  if (type->is_aggregate())
    return types.Aggregate(type->compound(), llvm::map_to_vector(type->items(), [&](Type item) {
                             return WithoutLocals(types, item);
                           }));
  return types.MapDims(type, [&](Dim dim) {
    return !dim.newest_local() ? dim : type->is_tensor() ? types.dims().Fresh() : Dim::Unknown();
  });
}

/// Makes the values of the arguments. A tagged one is a view, as in `tagged["transpose", f64[M,N], 1, 0]`.
class ArgumentReader {
 public:
  explicit ArgumentReader(Evaluator& e) : e_(e), heap_(e.heap) {}

  /// Makes an argument's arrays. WithViews makes the views later, since a base may be another argument.
  Val Read(Node* node) {
    Type type = node->type;
    if (type->is_tensor())
      return heap_.Array(heap_.Leaf(node), heap_.in_place ? heap_.Int(handles_++) : nullptr);
    if (!type->is_aggregate() || type->is(Compound::kUnion)) return Unpack(heap_, node);
    Vals items;
    for (size_t i = 0; i < type->items().size(); ++i) items.push_back(Read(e_.b.Item(node, i)));
    return heap_.Make(type->compound(), items);
  }

  Result<Val> WithViews(Val value, ArrayRef<Val> all) {
    Val content = value->kind == Value::Kind::kContainer ? heap_.Content(value) : value;
    if (content->kind != Value::Kind::kAggregate) return value;
    Vals items(content->items);
    for (Val& item : items) {
      SORUS_TRY(item, WithViews(item, all));
    }
    if (value->is(Compound::kTagged))
      return ViewOf(*items[0]->literal<StringRef>(), ArrayRef(items).drop_front(), all);
    if (content->items == ArrayRef(items)) return value;
    return heap_.Make(value->compound, items);
  }

 private:
  Result<Val> ViewOf(StringRef op, ArrayRef<Val> operands, ArrayRef<Val> all) {
    if (op == "base") return all[*operands[0]->integer()];
    if (op == "strided" && operands.size() == 2) {
      // `strided` with no axes would give a number, not a view.
      SORUS_TRY(Val one, e_.Compute(op, {operands[0], operands[1], heap_.Int(1), heap_.Int(1)}));
      return e_.Compute("reshape", one);
    }
    heap_.has_other_byte_order |= op == "byteswap";
    if (op != "readonly") return e_.Compute(op, operands);
    // Broadcasting, even to its own shape, gives a view that cannot be written to.
    Vals same{operands[0]};
    for (Dim size : heap_.ArrayType(operands[0])->shape()) same.push_back(heap_.Leaf(e_.b.Size(size)));
    return e_.Compute("broadcast", same);
  }

  Evaluator& e_;
  AbstractHeap& heap_;
  int64_t handles_ = 0;
};

class EntryBuilder {
 public:
  EntryBuilder(Evaluator& evaluator, FuncGraph* entry)
      : evaluator_(evaluator),
        heap_(evaluator.heap),
        b_(evaluator.b),
        entry_(entry),
        typed_(b_.module().NewFunction(entry->name)) {
    b_.module().roots = {typed_};
    b_.location = typed_->location = entry->location;
    b_.MoveTo(typed_);
  }

  Result<Type> Run(ArrayRef<EntryArgument> arguments, bool promote_result) {
    SORUS_TRY(Vals operands, ReadArguments(arguments));
    JoinPoint exit(evaluator_.flow);
    SORUS_TRY(Val result, CallEntry(operands));
    if (result) {
      b_.location = entry_->location;
      SORUS_TRY(result, Plain(result));
    }
    Type own = heap_.types.Never(), whole = own;
    if (result) {
      SORUS_TRY(own, TypeOf(heap_, result));
      Val results = WithWrittenArguments(result, exit.mark());
      SORUS_TRY(whole, TypeOf(heap_, results));
      if (promote_result) {
        own = Promoted(heap_.types, own);
        whole = Promoted(heap_.types, whole);
      }
      SORUS_TRY(Node * packed, Pack(heap_, results, whole));
      b_.graph()->SetResult(packed);
      whole = WithoutLocals(heap_.types, packed->type);
    }
    evaluator_.flow.Return(exit, {}, typed_->type = whole);
    StampExportedBoxes(heap_);
    for (auto [type, location] : heap_.exported)
      if (Status status = CheckExported(heap_.escapes, type); !status.ok())
        return status.error().At(location);
    return own;
  }

 private:
  Result<Vals> ReadArguments(ArrayRef<EntryArgument> arguments) {
    ArgumentReader reader(evaluator_);
    for (const EntryArgument& argument : arguments) {
      Node* parameter = b_.module().AddParameter(typed_, argument.name, argument.type);
      heap_.site = Within(0, arguments_.size());
      arguments_.push_back(argument.constant ? heap_.ConstantArray(heap_.Const(argument.constant))
                                             : reader.Read(parameter));
      ends_.push_back(heap_.clock());
    }
    Vals operands;
    for (auto [argument, own] : llvm::zip(arguments, arguments_)) {
      if (argument.is_base) continue;
      SORUS_TRY(Val value, reader.WithViews(own, arguments_));
      if (heap_.in_place && value->is_view()) value->argument = heap_.Int(&argument - arguments.data());
      operands.push_back(argument.by_keyword
                             ? heap_.Aggregate(Compound::kKeyword, {heap_.Text(argument.name), value})
                             : value);
    }
    return operands;
  }

  Result<Val> CallEntry(ArrayRef<Val> operands) {
    if (!entry_->parent()) return evaluator_.CallInline(heap_.Leaf(entry_), operands);
    SORUS_TRY(Val function, evaluator_.CallInline(heap_.Leaf(OutermostOf(entry_)), {}));
    b_.location = entry_->location;
    return function ? evaluator_.CallInline(function, operands) : nullptr;
  }

  /// The source language says how its own kinds of value, such as named tuples, leave the program.
  Result<Val> Plain(Val result) {
    Mark before = evaluator_.flow.Now();
    bool is_plain = Pack(heap_, result).ok();
    evaluator_.flow.Rewind(before);
    if (is_plain) return result;
    SORUS_TRY(Val convert, evaluator_.Lookup("python.plain"));
    return evaluator_.Call(convert, result);
  }

  /// Whether an argument is, or holds, a boxed object of the program's own that it may have written to.
  bool HasChangedBox(Val value) {
    if (value->is_boxed())
      return !heap_.in_place &&
             heap_.escapes.BoxOf(value->items[BoxedArrayItems::kBuffer]->node->type).is_changed;
    Val content = value->kind == Value::Kind::kContainer ? heap_.Content(value) : value;
    return content->kind == Value::Kind::kAggregate &&
           llvm::any_of(content->items, [&](Val item) { return HasChangedBox(item); });
  }

  Val WithWrittenArguments(Val result, const Mark& start) {
    for (auto [object, _] : heap_.WritesSince(start.trail)) {
      // The objects inside each argument were born before the next argument's.
      const uint32_t* end = llvm::upper_bound(ends_, object->birth);
      if (object->is_object() && !object->handle && end != ends_.end())
        typed_->parameters()[end - ends_.begin()]->written = true;
    }
    Vals results{result};
    for (auto [parameter, argument] : llvm::zip(typed_->parameters(), arguments_)) {
      parameter->written = parameter->written || HasChangedBox(argument);
      if (parameter->written) results.push_back(argument);
    }
    return results.size() == 1 ? result : heap_.Tuple(results);
  }

  Evaluator& evaluator_;
  AbstractHeap& heap_;
  GraphBuilder& b_;
  FuncGraph* entry_;
  FuncGraph* typed_;
  Vals arguments_;
  SmallVector<uint32_t> ends_;  // The heap's clock after each argument was made.
};

}  // namespace

Result<Type> AnalyseEntry(Evaluator& evaluator, const AnalysisRequest& request) {
  return EntryBuilder(evaluator, request.entry).Run(request.arguments, request.promote_result);
}

}  // namespace sorus::engine
