#include "optimizer/autodiff/repeat.h"

#include "ops/markers.h"
#include "optimizer/analyses/provenance.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {

const Apply* FindSharedAccess(FuncGraph* function, const FieldSet& fields) {
  if (fields.empty()) return nullptr;
  Provenance::Values given = Provenance(function).Given();
  return FindReachable(function, [&](const Apply& apply) {
    return AccessesField(apply) && fields.contains(FieldOf(apply)) && given.contains(apply.operand(0));
  });
}

bool CanRepeat(FuncGraph* function, const FieldSet& changed) {
  return !HoldsReference(function->type) && !FindSharedAccess(function, changed) &&
         !FindReachable(function, [](const Apply& apply) { return apply.is(kPublish); });
}

}  // namespace sorus::autodiff
