// NumPy's error state. Compiled code detects no floating-point errors, so it must not run where one should
// raise.
#pragma once

namespace sorus::bindings {

/// Raises CompileError if np.errstate or np.seterr asks for more than a warning. It costs a few nanoseconds
/// while that state stays the same.
void CheckErrorState();

}  // namespace sorus::bindings
