// Once Python has begun to exit, it ends a daemon thread that asks for the GIL, with pthread_exit. That
// unwinds the stack. In our frames it would release objects without the GIL, and then abort the process at
// the first `catch (...)` or `noexcept`. Any call into Python may release the GIL and ask for it again, so
// the thread is stopped where all unwinding passes: in the personality routine, which the linker wraps. The
// thread sleeps until the process is gone, as it does in Python 3.14 without our help.
#include <unistd.h>
#include <unwind.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

_Unwind_Reason_Code __real___gxx_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class kind, _Unwind_Exception* exception,
                                                _Unwind_Context* context);

_Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action actions,
                                                _Unwind_Exception_Class kind, _Unwind_Exception* exception,
                                                _Unwind_Context* context) {
  if (actions & _UA_FORCE_UNWIND)
    while (true) pause();
  return __real___gxx_personality_v0(version, actions, kind, exception, context);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
