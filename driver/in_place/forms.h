// An array that is not plain, as an argument: a dense tensor inside the view operators that lead to it.
//
//   m        f64[4,6]
//   m.T      tagged["transpose", f64[4,6], 1, 0]
//   m[:, 1]  tagged["strided", f64[19], 0, 4, 6]
#pragma once

#include "abstract/types/types.h"
#include "driver/in_place/host_array.h"

namespace sorus {

/// The array over a tensor of its own, which is the whole form if the array is plain.
Datum FormOf(const HostArray& array);
/// The array as a view of argument number `base`, a tensor of one axis that starts at `origin`. A base of
/// another dtype than the array's must be of bytes.
Datum FormOver(const HostArray& array, size_t base, DType base_dtype, const char* origin);
Datum ReadOnly(Datum form);

/// A tensor of one axis over the bytes from `low` to `high`.
Array BaseBetween(DType dtype, char* low, const char* high);
/// Whether `origin` is aligned, and each element lies a whole number of elements from it.
bool IsOnGrid(const HostArray& array, const char* origin);

bool IsForm(const Datum& value);
/// The tensor at the bottom of a form, or the value if it is a tensor. Otherwise null.
const Array* TensorIn(const Datum& value);
/// Whether a value is a tensor, read-only or not, and no view of one.
bool IsWhole(const Datum& value);

/// Adds the sizes, offsets and strides of a tensor or a form to `sizes`, and gives a key for all else about
/// it. An offset of 0 and a stride of 0, 1 or -1 go into the key: code for those is much better, so they
/// never become symbols.
std::string SplitSizes(const Datum& form, Extents& sizes);
/// The type of a form. `symbol_of` takes a position among the sizes of SplitSizes, and names a symbol, or
/// gives "" to keep the value.
Type TypeOfForm(Types& types, const Datum& form, function_ref<std::string(size_t)> symbol_of);

}  // namespace sorus
