// Python's format specifications, as in f"{x:>8.3f}".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/values/datum.h"

namespace sorus {

/// The text of {value!conversion:spec}, or nothing if the specification does not apply to such a value.
std::optional<std::string> FormatValue(const Datum& value, std::string_view conversion,
                                       std::string_view spec);

}  // namespace sorus
