#include "python/bindings/values.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include "driver/in_place/exports.h"
#include "llvm/ADT/ScopeExit.h"
#include "runtime/values/format.h"

namespace sorus::bindings {
namespace {

/// In the order of DType.
constexpr int kTypeNumbers[] = {NPY_BOOL,   NPY_INT8,    NPY_INT16,   NPY_INT32,     NPY_INT64,
                                NPY_UINT8,  NPY_UINT16,  NPY_UINT32,  NPY_UINT64,    NPY_HALF,
                                NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128};

PyArrayObject* Raw(nb::handle object) { return reinterpret_cast<PyArrayObject*>(object.ptr()); }

std::optional<DType> DTypeOfNumber(int number) {
  number = number == NPY_LONGLONG ? NPY_INT64 : number == NPY_ULONGLONG ? NPY_UINT64 : number;
  const int* found = llvm::find(kTypeNumbers, number);
  return found == std::end(kTypeNumbers) ? std::nullopt
                                         : std::optional(static_cast<DType>(found - kTypeNumbers));
}

/// A new reference.
PyArray_Descr* Describe(DType dtype) {
  if (dtype == DType::kBF16) RefuseAtCaller("a result of bf16, for which NumPy has no dtype");
  return PyArray_DescrFromType(kTypeNumbers[static_cast<int>(dtype)]);
}

}  // namespace

void ImportNumPy() { Check(PyArray_ImportNumPyAPI()); }

nb::object Own(void* result) {
  if (!result) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(result));
}

void Check(int status) {
  if (status < 0) throw nb::python_error();
}

void RefuseAtCaller(const std::string& what) {
  nb::object error =
      nb::module_::import_("sorus._errors").attr("at_caller")(Str("unsupported: ", what).c_str());
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

std::optional<std::string> ShowWithPrintOptions(const Array& array, bool is_repr) {
  if (array.dtype() == DType::kBF16) return std::nullopt;
  nb::object text = nb::module_::import_("sorus._printing").attr("show")(FromArray(array), is_repr);
  return text.is_none() ? std::nullopt : std::optional<std::string>(nb::str(text).c_str());
}

std::optional<Number> AsNumber(nb::handle object) {
  PyObject* x = object.ptr();
  if (PyFloat_CheckExact(x)) return Number::Float(PyFloat_AS_DOUBLE(x));
  if (PyBool_Check(x)) return Number::Bool(x == Py_True);
  if (PyLong_CheckExact(x)) {
    int overflow = 0;
    int64_t value = PyLong_AsLongLongAndOverflow(x, &overflow);
    return overflow ? std::nullopt : std::optional(Number::Int(value));
  }
  if (PyComplex_CheckExact(x))
    return Number(kPyComplex, Complex<double>{PyComplex_RealAsDouble(x), PyComplex_ImagAsDouble(x)});
  if (!PyArray_CheckAnyScalarExact(x)) return std::nullopt;
  std::optional<DType> dtype =
      DTypeOfNumber(reinterpret_cast<PyArray_Descr*>(Own(PyArray_DescrFromScalar(x)).ptr())->type_num);
  if (!dtype) return std::nullopt;
  Number number({*dtype});
  PyArray_ScalarAsCtype(x, number.data());
  return number;
}

std::optional<HostArray> AsArray(nb::handle object) {
  if (!PyArray_CheckExact(object.ptr())) return std::nullopt;
  PyArrayObject* array = Raw(object);
  std::optional<DType> dtype = DTypeOfNumber(PyArray_TYPE(array));
  if (!dtype) return std::nullopt;
  auto extents = [&](const npy_intp* first) { return Extents(first, first + PyArray_NDIM(array)); };
  return HostArray{*dtype,
                   PyArray_DATA(array),
                   extents(PyArray_DIMS(array)),
                   extents(PyArray_STRIDES(array)),
                   PyArray_ISWRITEABLE(array) != 0,
                   PyArray_ISBYTESWAPPED(array)};
}

Datum ToDatum(nb::handle object) {
  if (object.is_none()) return {};
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    if (Py_EnterRecursiveCall(" in an argument")) throw nb::python_error();
    llvm::scope_exit leave(Py_LeaveRecursiveCall);
    std::vector<Datum> items;
    for (nb::handle item : object) items.push_back(ToDatum(item));
    return {Compound::kList, std::move(items)};
  }
  if (std::optional<Number> number = AsNumber(object)) return *number;
  std::optional<HostArray> array = AsArray(object);
  if (!array)
    throw nb::type_error(
        Str("unsupported: an argument of type ", nb::inst_name(object).c_str(), ", or of its dtype").c_str());
  if (array->is_plain()) return array->Borrow();
  // NumPy copies faster than HostArray::Dense does.
  nb::object copy = Own(PyArray_FromArray(Raw(object), Describe(array->dtype), NPY_ARRAY_CARRAY_RO));
  void* data = DataOf(copy);
  auto release = [held = copy.release()](void*) {
    nb::gil_scoped_acquire lock;
    held.dec_ref();
  };
  return Array(array->dtype, array->shape, std::shared_ptr<void>(data, release));
}

nb::object FromNumber(Number number) {
  if (!number.type().weak)
    return Own(PyArray_Scalar(number.data(),
                              reinterpret_cast<PyArray_Descr*>(FromDType(number.dtype()).ptr()), nullptr));
  switch (number.dtype()) {
    case DType::kBool: return nb::bool_(number.As<bool>());
    case DType::kI64: return Own(PyLong_FromLongLong(number.As<int64_t>()));
    case DType::kF64: return Own(PyFloat_FromDouble(number.As<double>()));
    default: return Own(PyComplex_FromDoubles(number.real().As<double>(), number.imag().As<double>()));
  }
}

nb::object FromDType(DType dtype) { return Own(Describe(dtype)); }

bool IsDTypeOf(nb::handle dtype, nb::handle other) {
  if (!PyArray_DescrCheck(dtype.ptr())) return false;
  auto* own = reinterpret_cast<PyArray_Descr*>(dtype.ptr());
  return other.ptr() == reinterpret_cast<PyObject*>(own->typeobj) ||
         (PyArray_DescrCheck(other.ptr()) && dtype.equal(other));
}

nb::object FromArray(const Array& array) {
  nb::object result =
      Own(PyArray_NewFromDescr(&PyArray_Type, Describe(array.dtype()), static_cast<int>(array.shape().size()),
                               array.shape().data(), nullptr, array.data(), NPY_ARRAY_CARRAY, nullptr));
  auto release = [](PyObject* capsule) {
    delete static_cast<std::shared_ptr<void>*>(PyCapsule_GetPointer(capsule, nullptr));
  };
  PyArray_SetBaseObject(
      Raw(result),
      Own(PyCapsule_New(new std::shared_ptr<void>(array.memory()), nullptr, release)).release().ptr());
  return result;
}

nb::object FromView(const HostArray& view, nb::handle base) {
  nb::object descriptor = FromDType(view.dtype);
  if (view.is_swapped)
    descriptor = Own(PyArray_DescrNewByteorder(reinterpret_cast<PyArray_Descr*>(descriptor.ptr()), NPY_SWAP));
  nb::object result =
      Own(PyArray_NewFromDescr(&PyArray_Type, reinterpret_cast<PyArray_Descr*>(descriptor.release().ptr()),
                               static_cast<int>(view.shape.size()), view.shape.data(), view.strides.data(),
                               view.data, view.is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  Check(PyArray_SetBaseObject(Raw(result), base.inc_ref().ptr()));
  return result;
}

void* DataOf(nb::handle array) { return PyArray_DATA(Raw(array)); }

nb::object ToPython(const Datum& given, bool numbers_as_arrays) {
  const Datum& value = Held(given);
  if (value.array()) return FromArray(*value.array());
  if (const Number* number = value.number(); number && numbers_as_arrays) {
    Number strong({number->dtype()});
    std::memcpy(strong.data(), number->data(), ByteSize(number->dtype()));
    return Own(PyArray_FromScalar(FromNumber(strong).ptr(), nullptr));
  }
  if (value.number()) return FromNumber(*value.number());
  if (value.is_none()) return nb::none();
  if (value.text() || value.items()->kind == Compound::kText) {
    HostArrayFormat format(ShowWithPrintOptions);
    std::string text = Display(value);
    return Own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogatepass"));
  }
  const auto& [kind, values] = *value.items();
  if (kind == Compound::kDict) {
    nb::dict result;
    for (size_t i = 0; i < values.size(); i += 2)
      result[ToPython(values[i], numbers_as_arrays)] = ToPython(values[i + 1], numbers_as_arrays);
    return std::move(result);
  }
  nb::list items;
  for (const Datum& item : values) items.append(ToPython(item, numbers_as_arrays));
  return kind == Compound::kList ? nb::object(items) : nb::tuple(items);
}

}  // namespace sorus::bindings
