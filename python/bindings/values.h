// Python's numbers and arrays as run-time values, and back.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "driver/in_place/host_array.h"
#include "ir/support.h"

namespace sorus::bindings {

namespace nb = nanobind;

/// Must be called before anything else here.
void ImportNumPy();

/// Takes a new reference from Python's C API, and raises its error if that is null.
nb::object Own(void* result);
/// Raises the error that a negative status stands for.
void Check(int status);
/// Raises a CompileError at the line that has called Sorus.
[[noreturn]] void RefuseAtCaller(const std::string& what);
/// For a HostArrayFormat: NumPy's own text for an array, if the caller has set its print options.
std::optional<std::string> ShowWithPrintOptions(const Array& array, bool is_repr);

/// Nothing unless it is a number or an array, of a dtype that Sorus has. An array is only borrowed.
std::optional<Number> AsNumber(nb::handle object);
std::optional<HostArray> AsArray(nb::handle object);
/// A number, a row-major array, None, or a list or tuple of those. Any other array is copied.
Datum ToDatum(nb::handle object);

nb::object FromNumber(Number number);
nb::object FromDType(DType dtype);
/// Whether both stand for one dtype, and the first is a dtype object.
bool IsDTypeOf(nb::handle dtype, nb::handle other);
/// Shares the memory.
nb::object FromArray(const Array& array);
/// A view of the memory of `base`, which is an array.
nb::object FromView(const HostArray& view, nb::handle base);
void* DataOf(nb::handle array);
/// For a value that holds only plain data.
nb::object ToPython(const Datum& value, bool numbers_as_arrays = false);

}  // namespace sorus::bindings
