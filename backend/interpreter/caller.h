// The interpreter's interface to its caller: the memory that it is lent, and what it gives back.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "abstract/operators/op_def.h"
#include "backend/executable.h"
#include "backend/interpreter/objects.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::interpreter {

/// A tensor that has sizes, since symbols may be bound from it, but no elements.
Array UndefinedTensor(DType dtype, Extents shape);

class Caller {
 public:
  /// Records an argument's arrays as the caller's memory. In the result, their use counts include only the
  /// run's own references.
  Datum Lend(const Datum& argument);
  bool IsLent(const Datum& value) const { return value.array() && lent_.contains(value.array()->memory()); }
  /// Before a write to `lent`, points all its other owners to a copy. They are sought in the publications,
  /// and in the values that `for_each_root` visits.
  void Reclaim(const Array& lent, function_ref<void(function_ref<void(Datum&)>)> for_each_root);

  void Publish(int64_t handle, Type key_type, Datum key, Datum value);

  /// The result as the caller gets it. Also fills in the effects.
  Datum Finish(const Datum& result, Effects& effects);

 private:
  Datum Export(const Datum& value, bool is_field = false);

  std::set<std::weak_ptr<void>, std::owner_less<>> lent_;
  llvm::MapVector<std::pair<int64_t, Type>, Publication> published_;
  llvm::MapVector<const Objects::Fields*, int64_t> exported_;
};

/// Evaluates a write (MaskedWrite in backend/writes.h) only where the mask is `stores_if`.
Status WriteMasked(const OpDef& op, Datum& out, ArrayRef<Datum> operands, const Datum& mask, bool stores_if);

}  // namespace sorus::interpreter
