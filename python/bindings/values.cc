#include "python/bindings/values.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include "llvm/ADT/ScopeExit.h"
#include "runtime/format.h"

namespace sorus::bindings {
namespace {

/// In the order of DType.
constexpr int kTypeNumbers[] = {NPY_BOOL,   NPY_INT8,    NPY_INT16,   NPY_INT32,     NPY_INT64,
                                NPY_UINT8,  NPY_UINT16,  NPY_UINT32,  NPY_UINT64,    NPY_HALF,
                                NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

PyArrayObject* AsArray(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

nb::object Own(void* result) {
  if (!result) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(result));
}

std::optional<DType> DTypeOfNumber(int number) {
  number = number == NPY_LONGLONG ? NPY_INT64 : number == NPY_ULONGLONG ? NPY_UINT64 : number;
  const int* found = llvm::find(kTypeNumbers, number);
  return found == std::end(kTypeNumbers) ? std::nullopt
                                         : std::optional(static_cast<DType>(found - kTypeNumbers));
}

/// A new reference.
PyArray_Descr* Describe(DType dtype) {
  if (dtype == DType::kBF16) throw nb::type_error("unsupported: NumPy has no dtype for a result of bf16");
  return PyArray_DescrFromType(kTypeNumbers[static_cast<int>(dtype)]);
}

nb::object FromArray(const Array& array) {
  nb::object result =
      Own(PyArray_NewFromDescr(&PyArray_Type, Describe(array.dtype()), static_cast<int>(array.shape().size()),
                               array.shape().data(), nullptr, array.data(), NPY_ARRAY_CARRAY, nullptr));
  auto release = [](PyObject* capsule) {
    delete static_cast<std::shared_ptr<void>*>(PyCapsule_GetPointer(capsule, nullptr));
  };
  PyArray_SetBaseObject(
      AsArray(result),
      Own(PyCapsule_New(new std::shared_ptr<void>(array.memory()), nullptr, release)).release().ptr());
  return result;
}

nb::object FromNumber(Number number, bool as_array) {
  if (as_array || !number.type().weak) {
    nb::object descriptor = Own(Describe(number.dtype()));
    nb::object scalar =
        Own(PyArray_Scalar(number.data(), reinterpret_cast<PyArray_Descr*>(descriptor.ptr()), nullptr));
    return as_array ? Own(PyArray_FromScalar(scalar.ptr(), nullptr)) : scalar;
  }
  switch (number.dtype()) {
    case DType::kBool: return nb::bool_(number.As<bool>());
    case DType::kI64: return Own(PyLong_FromLongLong(number.As<int64_t>()));
    case DType::kF64: return Own(PyFloat_FromDouble(number.As<double>()));
    default: return Own(PyComplex_FromDoubles(number.real().As<double>(), number.imag().As<double>()));
  }
}

/// The bytes from an array's lowest element to the end of its highest.
std::pair<const char*, const char*> Reach(PyArrayObject* array) {
  const char *low = PyArray_BYTES(array), *high = low + PyArray_ITEMSIZE(array);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    (PyArray_STRIDE(array, axis) < 0 ? low : high) +=
        PyArray_STRIDE(array, axis) * (PyArray_DIM(array, axis) - 1);
  return {low, PyArray_SIZE(array) ? high : low};
}

}  // namespace

void ImportNumPy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

std::optional<Datum> ToLeaf(nb::object& object) {
  PyObject* x = object.ptr();
  if (PyArray_CheckExact(x)) {
    std::optional<DType> dtype = DTypeOfNumber(PyArray_TYPE(AsArray(x)));
    if (!dtype) return std::nullopt;
    if (!PyArray_ISCARRAY_RO(AsArray(x)))
      object = Own(PyArray_FromArray(AsArray(x), Describe(*dtype), NPY_ARRAY_CARRAY_RO));
    PyArrayObject* array = AsArray(object);
    return Array(*dtype, Extents(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)),
                 {std::shared_ptr<void>(), PyArray_DATA(array)});
  }
  if (PyFloat_CheckExact(x)) return Number::Float(PyFloat_AS_DOUBLE(x));
  if (PyBool_Check(x)) return Number::Bool(x == Py_True);
  if (PyLong_CheckExact(x)) {
    int overflow = 0;
    int64_t value = PyLong_AsLongLongAndOverflow(x, &overflow);
    return overflow ? std::nullopt : std::optional(Number::Int(value));
  }
  if (PyComplex_CheckExact(x))
    return Number(kPyComplex, Complex<double>{PyComplex_RealAsDouble(x), PyComplex_ImagAsDouble(x)});
  if (!PyArray_IsScalar(x, Generic)) return std::nullopt;
  std::optional<DType> dtype =
      DTypeOfNumber(reinterpret_cast<PyArray_Descr*>(Own(PyArray_DescrFromScalar(x)).ptr())->type_num);
  if (!dtype) return std::nullopt;
  Number number({*dtype});
  PyArray_ScalarAsCtype(x, number.data());
  return number;
}

Datum ToDatum(nb::handle object, std::vector<nb::object>& borrowed) {
  if (object.is_none()) return {};
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    if (Py_EnterRecursiveCall(" in an argument")) throw nb::python_error();
    llvm::scope_exit leave(Py_LeaveRecursiveCall);
    std::vector<Datum> items;
    for (nb::handle item : object) items.push_back(ToDatum(item, borrowed));
    return {Compound::kList, std::move(items)};
  }
  if (std::optional<Datum> leaf = ToLeaf(borrowed.emplace_back(nb::borrow(object)))) return *leaf;
  throw nb::type_error(
      Str("unsupported: an argument of type ", nb::inst_name(object).c_str(), ", or of its dtype").c_str());
}

nb::object ToPython(const Datum& value, const Conversion& conversion) {
  if (value.array()) return FromArray(*value.array());
  if (value.number()) return FromNumber(*value.number(), conversion.numbers_as_arrays);
  if (value.is_none()) return nb::none();
  if (value.text() || value.items()->kind == Compound::kText) {
    std::string text = Display(value);
    return nb::str(text.data(), text.size());
  }
  const auto& [kind, values] = *value.items();
  if (kind == Compound::kUnion) return ToPython(values[1 + values[0].number()->As<int64_t>()], conversion);
  if (kind == Compound::kDict) {
    nb::dict result;
    for (size_t i = 0; i < values.size(); i += 2)
      result[ToPython(values[i], conversion)] = ToPython(values[i + 1], conversion);
    return std::move(result);
  }
  nb::list items;
  for (const Datum& item : values) items.append(ToPython(item, conversion));
  if (kind == Compound::kList) return std::move(items);
  bool is_marked = conversion.unmark && !values.empty() && values[0].text() && *values[0].text() == "<live>";
  return is_marked ? conversion.unmark(items) : nb::tuple(items);
}

bool IsWritable(nb::handle object) {
  return !PyArray_Check(object.ptr()) || PyArray_ISWRITEABLE(AsArray(object));
}

bool MayOverlapItself(nb::handle object) {
  if (!PyArray_Check(object.ptr()) || PyArray_SIZE(AsArray(object)) == 0) return false;
  PyArrayObject* array = AsArray(object);
  SmallVector<std::pair<npy_intp, npy_intp>> axes;
  for (int i = 0; i < PyArray_NDIM(array); ++i)
    if (PyArray_DIM(array, i) > 1)
      axes.emplace_back(std::abs(PyArray_STRIDE(array, i)), PyArray_DIM(array, i));
  llvm::sort(axes);
  npy_intp reach = PyArray_ITEMSIZE(array);
  for (auto [stride, size] : axes) {
    if (stride < reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

bool MayOverlap(nb::handle a, nb::handle b) {
  if (!PyArray_Check(a.ptr()) || !PyArray_Check(b.ptr())) return a.is(b);
  auto [a_low, a_high] = Reach(AsArray(a));
  auto [b_low, b_high] = Reach(AsArray(b));
  return a_low < b_high && b_low < a_high &&
         nb::cast<bool>(nb::module_::import_("numpy").attr("shares_memory")(a, b));
}

void Overwrite(nb::handle object, const Datum& value) {
  nb::object made = ToPython(value);
  int status = PyArray_Check(object.ptr()) ? PyArray_CopyInto(AsArray(object), AsArray(made))
                                           : PyList_SetSlice(object.ptr(), 0, PY_SSIZE_T_MAX, made.ptr());
  if (status < 0) throw nb::python_error();
}

}  // namespace sorus::bindings
