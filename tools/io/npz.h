// NumPy's file format for named arrays: a zip archive of .npy files.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ir/diagnostic.h"
#include "runtime/values/datum.h"

namespace sorus {

/// Compressed or not, in the archive's order.
Result<std::vector<std::pair<std::string, Array>>> ReadNpz(StringRef path);

/// Each entry is an array, or a number, which is saved with rank 0. A failure leaves `path` as it was.
Status WriteNpz(StringRef path, ArrayRef<std::pair<std::string, Datum>> entries);

}  // namespace sorus
