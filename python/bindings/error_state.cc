#include "python/bindings/error_state.h"

#include "python/bindings/values.h"

namespace sorus::bindings {

void CheckErrorState() {
  // NumPy keeps the state as an immutable object in a context variable. `passed` holds a reference to the
  // last state that passed, so no other state can take its address.
  static PyObject *variable = nullptr, *passed = nullptr;
  if (!variable)
    variable =
        nb::object(nb::module_::import_("numpy._core.umath").attr("_extobj_contextvar")).release().ptr();
  PyObject* found = nullptr;
  Check(PyContextVar_Get(variable, Py_None, &found));
  nb::object state = nb::steal(found);
  if (found == passed) return;
  nb::module_::import_("sorus._errors").attr("check_error_state")();
  Py_XDECREF(std::exchange(passed, state.release().ptr()));
}

}  // namespace sorus::bindings
