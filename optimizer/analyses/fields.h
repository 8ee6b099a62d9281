// Alias analysis for the fields of objects. Objects of different types never alias, nor do different fields.
#pragma once

#include "optimizer/workspace.h"

namespace sorus {

/// One field of all the objects of a type.
using Field = std::pair<const ObjectType*, size_t>;
using FieldSet = llvm::SmallDenseSet<Field, 4>;

/// Whether an application is a `ref_load`, a `ref_take` or a `ref_store`.
bool AccessesField(const Apply& apply);
/// The field that such an application names.
Field FieldOf(const Apply& access);

/// False if two references of one type are certainly to different objects.
bool MayBeSame(const Node* a, const Node* b);

/// The fields that code may store to or take from, with all that it calls.
class Changes {
 public:
  const FieldSet& Of(FuncGraph* function);
  FieldSet Of(ArrayRef<FuncGraph*> blocks);

 private:
  llvm::DenseMap<const FuncGraph*, FieldSet> functions_;
};

}  // namespace sorus
