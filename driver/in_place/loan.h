// The arguments of a call that works in place. The program borrows the host's arrays where they lie, in the
// forms of driver/in_place/forms.h.
//
// Arrays that overlap must be views of one tensor, or a write to one would not show in the other. That makes
// slower code, so it is done only for those that the program writes to.
#pragma once

#include "driver/in_place/host_array.h"
#include "ir/support.h"
#include "llvm/ADT/SmallBitVector.h"

namespace sorus {

class Loan {
 public:
  /// Where the elements of a tensor are, and an argument that they belong to.
  struct Memory {
    void* data;
    size_t argument;
    size_t holder;  ///< The value that the tensor is in.
    bool is_whole;  ///< The tensor is just that argument.
  };
  struct Lent {
    HostArray array;
    size_t argument;
    bool is_listed;  ///< It is an item of the argument, which is a list.
    size_t holder;   ///< The value that holds its tensor: the argument, or a base.
  };

  /// Each of these adds an argument.
  void Add(Datum value) { values_.push_back(std::move(value)); }
  void Add(HostArray array);
  /// The arrays must be plain.
  void AddList(std::vector<HostArray> arrays);
  void Clear();

  /// Prepares for a program that writes to these arguments. Read-only arrays are marked as such, and arrays
  /// that overlap become views of one base, which is appended to the values. False if an item of a list would
  /// need either. Call it once, after adding all arguments.
  bool Protect(const llvm::SmallBitVector& written);
  /// Whether some array is read-only or overlaps another, so that Protect may have work to do.
  bool IsDelicate() const;

  /// One for each argument, and then the bases.
  ArrayRef<Datum> values() const { return values_; }
  size_t bases() const { return bases_; }
  ArrayRef<Lent> arrays() const { return arrays_; }
  /// A handle counts the tensors among the values from 0, leaving out those in lists.
  Memory MemoryOf(size_t handle) const;

 private:
  /// Calls `visit` with each set of arrays that are joined by overlaps. Most are sets of one.
  void ForEachGroup(function_ref<void(ArrayRef<size_t>)> visit) const;
  bool IsDelicate(ArrayRef<size_t> group) const {
    return group.size() > 1 || !arrays_[group[0]].array.is_writable;
  }
  void Share(ArrayRef<size_t> group);

  SmallVector<Datum, 4> values_;
  SmallVector<Lent, 3> arrays_;
  size_t bases_ = 0;
};

}  // namespace sorus
