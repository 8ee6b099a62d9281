#include "optimizer/loops/element_loop.h"

#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/analyses/fields.h"

namespace sorus {
namespace {

constexpr size_t kMaxApplications = 200;

}  // namespace

bool MakesAggregate(const Apply& apply) { return apply.is(kMakeTuple) || apply.is(kPack); }
bool RenamesArray(const Apply& apply) { return apply.is(kAlias) || apply.is(kPrivate); }

std::optional<ElementLoop> ElementLoop::Match(const NaturalLoop& loop) {
  Apply* branch = MatchApply(loop.header->result(), kSwitch);
  if (!loop.entry || loop.blocks.size() != 2 || !branch || branch->operand(1) != loop.blocks[1] ||
      loop.repeats[0]->is(kSwitch))
    return std::nullopt;
  Apply* test = MatchApply(branch->operand(0), kLess);
  if (!test || !test->has_one_use()) return std::nullopt;
  ElementLoop found;
  for (auto [i, parameter] : llvm::enumerate(loop.header->parameters())) {
    std::optional<Counter> counter = loop.CounterAt(i);
    if (!counter || test->operand(counter->step < 0) != parameter) continue;
    found.counter = *counter;
    found.bound = test->operand(counter->step > 0);
  }
  if (!found.bound || loop.Defines(found.bound)) return std::nullopt;
  for (FuncGraph* block : loop.blocks)
    for (Apply& apply : block->body())
      if (&apply != test && !IsJump(&apply) && !found.Add(&apply)) return std::nullopt;
  return found.has_elements_ ? std::optional(std::move(found)) : std::nullopt;
}

bool ElementLoop::Add(Apply* apply) {
  body.push_back(apply);
  if (body.size() > kMaxApplications) return false;
  if (AccessesField(*apply)) {
    AddAccess(apply);
    return true;
  }
  if (ElementIndices(*apply) && (IsUpdate(*apply) || apply->type->is_scalar())) {
    has_elements_ = true;
    return true;
  }
  const OpDef* op = OperatorOf(apply);
  if ((op && op->scalar) || apply->is(kSize) || apply->is(kBind)) return apply->type->is_scalar();
  return apply->is(kCheck) || apply->is(kPublish) || apply->is(kTupleGetItem) || MakesAggregate(*apply) ||
         RenamesArray(*apply);
}

void ElementLoop::AddAccess(Apply* access) {
  size_t index = IndexOf(*access);
  if (index == fields.size()) fields.push_back({access, access});
  CarriedField& field = fields[index];
  field.changes |= !access->is(kRefLoad);
  if (access->is(kRefStore)) {
    field.content = Resolve(access->operand(2));
  } else if (access != field.first) {
    reloads_[access] = field.content;
  }
}

size_t ElementLoop::IndexOf(const Apply& access) const {
  auto is_same = [&](const CarriedField& field) {
    return Resolve(field.first->operand(0)) == Resolve(access.operand(0)) &&
           FieldOf(*field.first) == FieldOf(access);
  };
  return llvm::find_if(fields, is_same) - fields.begin();
}

}  // namespace sorus
