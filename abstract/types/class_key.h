// A class's first item is its key: its name, then "#" and whatever tells it from other classes of that name.
//
// Classes with different keys differ. A definition that may run more than once gives all its classes one key,
// and each of them an object of its own as the attribute `__sorus_identity__`.
#pragma once

#include "ir/support.h"

namespace sorus {

inline constexpr StringRef kIdentityAttribute = "__sorus_identity__";

/// "Box" for "Box#12".
inline StringRef ClassName(StringRef key) { return key.rsplit('#').first; }

}  // namespace sorus
