#include "abstract/engine/objects/labels.h"

#include "abstract/builders/meta_graph.h"
#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/intrinsics/identity.h"
#include "ir/checkpoint.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

/// A skeleton is a type that mirrors a value. Its holes are aggregates of this kind, which hold their
/// numbers.
constexpr Compound kHole = Compound::kReference;

class Dissector {
 public:
  explicit Dissector(Types& types) : types_(types) {}

  Type Run(Val value) {
    CheckStack();
    if (value->kind == Kind::kUnbound) return types_.Never();
    if (value->kind == Kind::kAggregate) {
      // Closures that differ only in the numbers that they have captured share a skeleton.
      auto each = [&](Val item) {
        return value->is(Compound::kClosure) && item->is_number() ? NewHole(item) : Run(item);
      };
      return types_.Aggregate(value->compound, llvm::map_to_vector(value->items, each));
    }
    if (!value->is_leaf() || !value->is_static()) {
      const Val* known = llvm::find(holes, value);
      return known == holes.end() ? NewHole(value)
                                  : types_.Aggregate(kHole, types_.Int(known - holes.begin()));
    }
    const auto* graph = dyn_cast<FuncGraph>(value->node);
    return graph ? types_.Graph(graph) : value->node->type;
  }

  Vals holes;

 private:
  Type NewHole(Val value) {
    holes.push_back(value);
    return types_.Aggregate(kHole, types_.Int(std::ssize(holes) - 1));
  }

  Types& types_;
};

Val Assemble(AbstractHeap& heap, Type skeleton, ArrayRef<Val> holes) {
  if (skeleton->is_never()) return heap.Unbound();
  if (skeleton->is(kHole)) return holes[skeleton->item(0)->value().offset()];
  if (skeleton->graph()) return heap.Leaf(const_cast<FuncGraph*>(skeleton->graph()));
  if (skeleton->literal()) return heap.Const(*skeleton->literal());
  return heap.Aggregate(skeleton->compound(), llvm::map_to_vector(skeleton->items(), [&](Type item) {
                          return Assemble(heap, item, holes);
                        }));
}

/// The caller's number for a function, a class or a library object.
std::optional<int64_t> KnownNumber(AbstractHeap& heap, Val value) {
  if (Val number = value->is(Compound::kClass) ? OwnAttribute(value, "__sorus_known__") : nullptr)
    return number->integer();
  auto found = heap.known.find(value->is(Compound::kClosure) ? value->items[0] : value);
  return found == heap.known.end() ? std::nullopt : std::optional(found->second);
}

bool IsPlainConstant(Val value) {
  if (value->is(Compound::kTuple)) return llvm::all_of(value->items, IsPlainConstant);
  return value->literal<Number>() || value->literal<StringRef>() || value->literal<None>();
}

/// What the caller needs in order to find the same constant among its own objects.
Vals Introduce(AbstractHeap& heap, Val value) {
  if (std::optional<int64_t> number = KnownNumber(heap, value))
    return {heap.Text(NameOf(Tag::kKnown)), heap.Int(*number)};
  if (const auto* type = value->literal<NumberType>())
    return {heap.Text(NameOf(Tag::kDType)),
            heap.Text(type->weak ? ShortName(*type) : NumPyName(type->dtype))};
  if (value->literal<Ellipsis>()) return {heap.Text(NameOf(Tag::kEllipsis))};
  const auto* name = heap.public_names.lookup_or(value, value)->literal<Name>();
  if (name) return {heap.Text(NameOf(Tag::kName)), heap.Text(name->path)};
  // A class that the program made may have a recipe, from which the caller can make an equivalent class.
  Val recipe = value->is(Compound::kClass) ? OwnAttribute(value, "__sorus_recipe__") : nullptr;
  return recipe && IsPlainConstant(recipe) ? Vals{heap.Text(NameOf(Tag::kRecipe)), recipe}
                                           : Vals{heap.Text(NameOf(Tag::kMade))};
}

Val WithSkeleton(AbstractHeap& heap, Val value) {
  Dissector dissector(heap.types);
  Type skeleton = dissector.Run(value);
  auto& skeletons = heap.escapes.skeletons;
  skeletons.insert(skeleton);
  Vals label = Introduce(heap, value);
  label.push_back(heap.Int(llvm::find(skeletons, skeleton) - skeletons.begin()));
  return WithLabel(heap, label, dissector.holes);
}

Val TaggedRecord(AbstractHeap& heap, Val record) {
  Vals label{heap.Text(NameOf(Tag::kInstance))}, parts{record->items[0]};
  for (size_t i = 1; i < record->items.size(); i += 2) {
    label.push_back(record->items[i]);
    parts.push_back(record->items[i + 1]);
  }
  return WithLabel(heap, label, parts);
}

}  // namespace

Val WithLabel(AbstractHeap& heap, ArrayRef<Val> label, ArrayRef<Val> parts) {
  Vals items{heap.Tuple(label)};
  llvm::append_range(items, parts);
  return heap.Aggregate(Compound::kTagged, items);
}

Result<Val> Tagged(AbstractHeap& heap, Val value) {
  if (value->is_view() && value->root()->is_boxed()) {
    SORUS_TRY(value, AsBoxedArray(heap, value));
  }
  if (value->is_boxed()) return heap.Aggregate(Compound::kTagged, value->items);
  if (value->kind == Kind::kUnbound) return WithLabel(heap, heap.Text(NameOf(Tag::kUnbound)));
  if (value->is_leaf()) {
    bool is_data = !value->is_static() || value->is_number() || value->literal<None>() ||
                   value->literal<StringRef>() || value->literal<const Array*>() || value->literal<Opaque>();
    return is_data ? nullptr : WithSkeleton(heap, value);
  }
  if (value->kind != Kind::kAggregate || value->compound <= Compound::kTagged) return nullptr;
  if (value->is(Compound::kRecord)) return TaggedRecord(heap, value);
  if (value->is(Compound::kClass) || value->is(Compound::kClosure) || heap.public_names.contains(value))
    return WithSkeleton(heap, value);
  return WithLabel(heap, heap.Text(NameOf(value->compound)), value->items);
}

Val FromTagged(AbstractHeap& heap, ArrayRef<Val> items) {
  ArrayRef<Val> label = items[0]->items, parts = items.drop_front();
  StringRef word = *label[0]->literal<StringRef>();
  Tag tag = FindTag(word);
  if (tag == Tag::kUnbound) return heap.Unbound();
  if (tag == Tag::kStub || tag == Tag::kKeys) return heap.Aggregate(Compound::kTagged, items);
  if (tag == Tag::kArray) return BoxedArrayOf(heap, items);
  if (tag == Tag::kBox) return heap.Boxed(*FindCompound(*label[1]->literal<StringRef>()), items[0], parts[0]);
  if (tag == Tag::kInstance) {
    Vals content{parts[0]};
    for (auto [name, value] : llvm::zip(label.drop_front(), parts.drop_front()))
      content.append({name, value});
    return heap.Aggregate(Compound::kRecord, content);
  }
  if (std::optional<Compound> compound = FindCompound(word)) return heap.Aggregate(*compound, parts);
  return Assemble(heap, heap.escapes.skeletons[*label.back()->integer()], parts);
}

Val ConstantOfType(AbstractHeap& heap, Type type) { return Assemble(heap, type, {}); }
Type TypeOfConstant(AbstractHeap& heap, Val value) { return Dissector(heap.types).Run(value); }

Val NewStub(AbstractHeap& heap, Val message, Val number, ArrayRef<Val> handle) {
  return WithLabel(heap, {heap.Text(NameOf(Tag::kStub)), number, message}, handle);
}

bool IsStub(Val value) {
  return value->is(Compound::kTagged) &&
         FindTag(*value->items[0]->items[0]->literal<StringRef>()) == Tag::kStub;
}

Error StubError(Val value) {
  ArrayRef<Val> label = value->items[0]->items;
  const auto* message = label[2]->literal<StringRef>();
  return message ? kUnsupported(message->str()) : NeedsCapture(*label[1]->integer());
}

Error NeedsCapture(int64_t number) {
  return Error({.name = "needs-capture",
                .message = "the host has not described this value",
                .kind = ErrorKind::kNeedsCapture,
                .uncaptured = number});
}

}  // namespace sorus::engine
