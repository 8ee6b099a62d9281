// The diagnostics that a test file expects, written in its comments:
//
//     %r = add(%x, %y)  # expected-error {{cannot broadcast}}
//     # expected-note@+1 {{called from here}}
#pragma once

#include <vector>

#include "ir/diagnostic.h"

namespace sorus {

/// One error for each diagnostic that no comment expects, and for each comment that none meets. The text in
/// braces may be any part of "MESSAGE [NAME]". Notes need not be expected.
std::vector<Diagnostic> CheckExpectations(ArrayRef<Diagnostic> given, const SourceFile& file,
                                          const Sources& sources);

}  // namespace sorus
