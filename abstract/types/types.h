// Makes and owns abstract values.
#pragma once

#include <deque>
#include <unordered_map>

#include "abstract/dims/dim_pool.h"
#include "abstract/types/abstract.h"
#include "ir/module.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Allocator.h"

namespace sorus {

class Types : public TypeSystem {
 public:
  Types() = default;
  Types(const Types&) = delete;
  virtual ~Types() = default;

  DimPool& dims() { return dims_; }

  Type Never() { return Intern(Abstract(Abstract::Kind::kNever)); }
  /// `value` counts only for the 64-bit signed integers.
  Type Scalar(NumberType type, Dim value = Dim::Unknown());
  Type Int(Dim value = Dim::Unknown()) { return Scalar(kPyInt, value); }
  Type Tensor(DType dtype, ArrayRef<Dim> shape);
  /// What NumPy's functions give: a scalar in place of an array of rank 0.
  Type TensorOrScalar(DType dtype, ArrayRef<Dim> shape);
  Type List(Type item);
  Type Aggregate(Compound compound, ArrayRef<Type> items);
  Type Tuple(ArrayRef<Type> items) { return Aggregate(Compound::kTuple, items); }
  Type Graph(const FuncGraph* graph);
  /// A reference to a new type of object, which has no fields yet. Its name gets a number if it is taken.
  Type NewRef(StringRef name);
  /// `index` is that of a field, or their count to add one.
  static void SetField(Type ref, size_t index, Type field);
  Type TypeOf(const Literal& literal) override;
  const Array* Keep(Array array) override { return &arrays_.emplace_back(std::move(array)); }
  const Array* Keep(DType dtype, ArrayRef<int64_t> shape, const void* elements) override;
  /// The type of an argument. It forgets the values of numbers, unless asked to keep them.
  Type TypeOfDatum(const Datum& datum, bool keep_numbers = false);

  /// Replaces each dim that ForEachDim visits.
  Type MapDims(Type type, function_ref<Dim(Dim)> replace);
  /// The least type that holds both, with unknown in place of the dims that differ. Null if they differ in
  /// more than constants and dims.
  Type Join(Type a, Type b);

  void PrintType(raw_ostream& out, Type type) const override { out << *type; }
  Result<Type> ParseType(Scanner& in) override;
  void PrintDeclarations(raw_ostream& out, ArrayRef<Type> types) const override;
  Status ParseDeclarations(Scanner& in) override;

 private:
  Type Intern(Abstract key);
  Result<Type> ParseObjectName(Scanner& in);

  DimPool dims_;
  llvm::BumpPtrAllocator arena_;
  std::unordered_multimap<size_t, Abstract> interned_;
  std::deque<Array> arrays_;
  llvm::StringMap<ObjectType> objects_;
  llvm::StringMap<Type> named_refs_;  // By their names in the text that is being read.
  /// While declarations are read: each reference, with its first mention.
  std::vector<std::pair<Type, Span>>* mentions_ = nullptr;
  std::unordered_multimap<size_t, const Array*> small_arrays_;
};

}  // namespace sorus
