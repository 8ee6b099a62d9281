#include "backend/interpreter/objects.h"

#include <utility>

namespace sorus::interpreter {

Objects::~Objects() {
  is_closing_ = true;
  for (Fields& fields : live_) fields.clear();
}

Datum Objects::New(Fields fields) {
  auto object = live_.insert(live_.end(), std::move(fields));
  std::shared_ptr<void> owner(&*object, [this, object](void*) { Free(object); });
  return {Compound::kReference, {Array(DType::kU8, {0}, std::move(owner))}};
}

Objects::Fields* Objects::FieldsOf(const Datum& reference) {
  return reference.items() ? static_cast<Fields*>(reference.items()->values[0].data()) : nullptr;
}

void Objects::ForEachField(function_ref<void(Datum&)> visit) {
  for (Fields& fields : live_) llvm::for_each(fields, visit);
}

void Objects::Free(std::list<Fields>::iterator object) {
  if (is_closing_) return;
  bool is_outermost = dying_.empty();
  dying_.splice(dying_.end(), live_, object);
  for (; is_outermost && !dying_.empty(); dying_.pop_front()) dying_.front().clear();
}

}  // namespace sorus::interpreter
