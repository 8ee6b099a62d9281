// Modules to and from the text that files hold.
#pragma once

#include <string>

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

/// The module's text, after a line with its version.
std::string WriteListing(const Module& module);

/// Reads text into an empty module, and verifies it. A first-order program gets the types that it lacks.
Status ReadListing(StringRef text, Module& module);

/// Reads a module's text in a context of its own, and fails unless that prints the same. Then gives what it
/// has read to `use`.
Status CheckRoundTrip(const Module& module, function_ref<Status(const Module&)> use = nullptr);

size_t CountApplications(const Module& module);

}  // namespace sorus
