// The parts of the module sorus._core. python/sorus/_core.pyi declares what they define.
#pragma once

#include <nanobind/nanobind.h>

namespace sorus::bindings {

void BindFunctions(nanobind::module_& module);
void BindPrograms(nanobind::module_& module);

}  // namespace sorus::bindings
