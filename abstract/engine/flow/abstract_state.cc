#include "abstract/engine/flow/abstract_state.h"

#include "abstract/engine/arrays/views.h"

namespace sorus::engine {
namespace {

/// The call whose result is just these slots, and after which the block does nothing else. Returning it keeps
/// a tail call in tail position.
Apply* ForwardedCall(FuncGraph* block, ArrayRef<Node*> slots) {
  size_t items = slots.size() == 1 ? 0 : slots.size();
  auto next = block->body().rbegin();
  for (size_t i = items; i-- > 0; ++next)
    if (next == block->body().rend() || &*next != slots[i] || !next->is(kTupleGetItem) || !next->unused())
      return nullptr;
  if (next == block->body().rend() || (next->primitive() && !next->is(kSwitch))) return nullptr;
  if (slots.size() <= 1)
    return (slots.empty() ? next->type->literal<None>() != nullptr : &*next == slots[0]) ? &*next : nullptr;
  for (auto [i, slot] : llvm::enumerate(slots))
    if (cast<Apply>(slot)->operand(0) != &*next || cast<Apply>(slot)->operand(1)->integer() != i)
      return nullptr;
  return next->type->items().size() == items ? &*next : nullptr;
}

}  // namespace

Dim Placeholder(AbstractHeap& heap, size_t index, bool is_signed) {
  Dim symbol = heap.types.dims().Symbol(Str(is_signed ? "$#" : "_#", index));
  heap.placeholders[symbol.symbol()] = index;
  return symbol;
}

Instantiation::Instantiation(AbstractHeap& heap, const AbstractState& state, const CallSite* site)
    : heap_(heap), state_(state), site_(site) {
  for (const Component& component : state)
    if (component.kind == Component::Kind::kSlot) slot_types_.push_back(Translate(component.type));
}

Type Instantiation::Translate(Type type) {
  if (!type || !type->newest_local()) return type;
  return heap_.types.MapDims(type, [&](Dim dim) {
    auto placeholder = heap_.placeholders.find(dim.symbol());
    if (placeholder == heap_.placeholders.end()) return site_ ? Substitute(dim, site_->symbol) : dim;
    size_t index = placeholder->second;
    if (index >= symbols_.size()) symbols_.resize(index + 1, Dim::Unknown());
    if (symbols_[index].is_unknown())
      symbols_[index] = heap_.types.dims().Fresh(dim.range().low < 0 ? "$" : "_", dim.range());
    return symbols_[index];
  });
}

Type Instantiation::result_type() const {
  if (slot_types_.empty()) return heap_.types.TypeOf(None());
  return slot_types_.size() == 1 ? slot_types_[0] : heap_.types.Tuple(slot_types_);
}

Vals Instantiation::Next(size_t count) {
  Vals values;
  while (values.size() < count) values.push_back(Next());
  return values;
}

Val Instantiation::Next() {
  using enum Component::Kind;
  size_t index = made_.size();
  const Component& component = state_[index];
  made_.push_back(nullptr);
  Val value = nullptr;
  switch (component.kind) {
    case kSlot: {
      Node* slot = slots_.consume_front();
      if (component.count) heap_.repeating_lists.insert(slot);
      value = slot->type->literal() ? heap_.Const(*slot->type->literal()) : heap_.Leaf(slot);
      break;
    }
    case kAggregate: value = heap_.Aggregate(component.compound, Next(component.count)); break;
    case kArray:
    case kContainer: value = NextObject(index); break;
    case kRepeat: value = made_[component.count]; break;
    case kView:
    case kTransposed: value = NextView(component); break;
    case kBoxed: {
      Vals items = Next(component.count);
      value = component.type ? heap_.BoxedArray(items, Translate(component.type))
                             : heap_.Boxed(component.compound, items[0], items[1]);
      break;
    }
    case kUnion: value = NextUnion(component); break;
    case kCarried: break;
    case kLink: {
      Vals parts = Next(2);
      value = heap_.Link(parts[0], parts[1], Translate(component.type));
      break;
    }
    case kClobbered: value = heap_.Clobbered(Translate(component.type)); break;
    default: value = Outside(component.value); break;
  }
  return made_[index] = value;
}

Val Instantiation::NextObject(size_t index) {
  const Component& component = state_[index];
  std::optional<Compound> compound = component.compound;
  // The object comes first, since its content may lead back to it.
  Val object = made_[index] =
      heap_.Derived(component.kind == Component::Kind::kArray ? std::nullopt : compound, component.traits,
                    component.origin);
  if (component.traits.has_handle()) object->handle = Next();
  if (component.count) object->token = Next();
  heap_.SetContent(object, Next());
  return object;
}

Val Instantiation::NextView(const Component& component) {
  Val argument = component.other ? Next() : nullptr;
  Val view = nullptr;
  if (component.kind == Component::Kind::kView) {
    view = heap_.View(*component.op, Next(component.count), Translate(component.type));
  } else {
    AxisOrder axes(llvm::map_range(component.value->items, [](Val axis) { return *axis->integer(); }));
    view = Transposed(heap_, Next(), axes);
  }
  view->traits = component.traits;
  view->argument = argument;
  return view;
}

Val Instantiation::NextUnion(const Component& component) {
  Node* tag = Next()->node;
  Vals alternatives;
  std::optional<size_t> carried;
  while (alternatives.size() < component.count) {
    if (state_[made_.size()].kind == Component::Kind::kCarried) carried = made_.size();
    alternatives.push_back(Next());
  }
  Val carrier = component.other ? alternatives[component.other - 1] : nullptr;
  if (carried) {
    made_[*carried] = heap_.Leaf(heap_.b.Cast(carrier->node, state_[*carried].type->number_type()));
    *llvm::find(alternatives, nullptr) = made_[*carried];
  }
  return heap_.Union(tag, alternatives, carrier);
}

Status Instantiation::CarryOutWrite() {
  Val target = Next(), content = Next();
  if (!site_) {
    heap_.SetContent(target, content);
    return Ok();
  }
  if (content->kind == Value::Kind::kClobbered)
    return heap_.Store(target->root(),
                       heap_.Clobbered(target->is_array() ? heap_.ArrayType(target->root()) : nullptr));
  // The callee may have written to a list's items, or moved them.
  for (auto [alias, relation] : heap_.SelfAndAliases(target))
    if (relation >= Alias::Relation::kHeld && !llvm::is_contained(site_->passed, alias)) heap_.Clobber(alias);
  // An item that the callee took out of its list no longer lies there.
  if (target->is_object() && content->kind != Value::Kind::kLink &&
      heap_.Content(target)->kind == Value::Kind::kLink &&
      llvm::is_contained(site_->passed, heap_.Content(target)->items[0])) {
    heap_.SetContent(target, content);
    return Ok();
  }
  return heap_.Store(target, content);
}

Result<Vals> Instantiation::Build(ArrayRef<Node*> slots) {
  using enum Component::Kind;
  slots_ = slots;
  SORUS_ASSERT(slots.size() == slot_types_.size(), "there is a node for each slot");
  Vals values;
  while (made_.size() < state_.size()) {
    const Component& component = state_[made_.size()];
    if (component.kind == kAlias) {
      made_.push_back(nullptr);
      Val other = component.value ? Outside(component.value)->root() : made_[component.other];
      // The callee knew only of the aliases among its arguments, so add those that the caller knows.
      for (Alias alias : site_&& component.value ? heap_.SelfAndAliases(other) : SmallVector<Alias>{{other}})
        heap_.AddAlias(
            made_[component.count],
            {alias.object, alias.relation == Alias::Relation::kSame ? component.relation : alias.relation});
    } else if (component.kind == kWrite) {
      SORUS_CHECK(CarryOutWrite());
    } else {
      values.push_back(Next());
    }
  }
  return values;
}

Result<Vals> Instantiation::BuildFromParameters(FuncGraph* graph) {
  SmallVector<Node*> slots;
  for (Type type : slot_types_) slots.push_back(heap_.b.module().AddParameter(graph, "", type));
  return Build(slots);
}

Result<Vals> Instantiation::BuildFromResult(Node* result) {
  SmallVector<Node*> slots;
  for (size_t i = 0; i < slot_types_.size(); ++i)
    slots.push_back(slot_types_.size() == 1 ? result : heap_.b.Item(result, i));
  return Build(slots);
}

void Identify(Escapes& escapes, const AbstractState& known, const AbstractState& equal) {
  SORUS_ASSERT(known.size() == equal.size(), "the two are equal");
  for (auto [a, b] : llvm::zip(known, equal))
    if (a.origin) escapes.AddSource(a.origin, b.origin, a.compound == Compound::kList);
}

void ReturnSlots(GraphBuilder& b, FuncGraph* block, ArrayRef<Node*> slots) {
  // A cast of a call's carrier would keep the call out of tail position.
  auto is_idle = [&](const Apply& apply) {
    return OperatorOf(&apply) && OperatorOf(&apply)->scalar == ScalarOp::kCast && apply.unused() &&
           !llvm::is_contained(slots, &apply);
  };
  while (!block->body().empty() && is_idle(block->body().back())) block->body().back().Erase();
  if (Apply* call = ForwardedCall(block, slots)) {
    while (&block->body().back() != call) block->body().back().Erase();
    return block->SetResult(call);
  }
  b.MoveTo(block);
  block->SetResult(slots.empty() ? b.Const(None()) : slots.size() == 1 ? slots[0] : b.Tuple(slots));
}

}  // namespace sorus::engine
