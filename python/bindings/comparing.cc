#include "python/bindings/comparing.h"

namespace sorus::bindings {

bool AreEqual(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type()) || !a.equal(b)) return false;
  for (Py_ssize_t i = 0; PyTuple_CheckExact(a.ptr()) && i < PyTuple_GET_SIZE(a.ptr()); ++i)
    if (!AreEqual(PyTuple_GET_ITEM(a.ptr(), i), PyTuple_GET_ITEM(b.ptr(), i))) return false;
  return true;
}

bool HasKeys(nb::handle dict, nb::handle keys) {
  if (!PyDict_Check(dict.ptr()) || PyDict_GET_SIZE(dict.ptr()) != PyTuple_GET_SIZE(keys.ptr())) return false;
  PyObject* key = nullptr;
  for (Py_ssize_t position = 0, i = 0; PyDict_Next(dict.ptr(), &position, &key, nullptr); ++i)
    if (!AreEqual(key, PyTuple_GET_ITEM(keys.ptr(), i))) return false;
  return true;
}

size_t CountAmong(nb::handle dict, nb::handle names) {
  size_t count = 0;
  PyObject* key = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict.ptr(), &position, &key, nullptr);)
    count += PySet_Contains(names.ptr(), key) > 0;
  return count;
}

bool IsUnchanged(nb::handle now, nb::handle before) {
  if (now.is(before)) return true;
  if (!now.is_valid() || !before.is_valid()) return false;
  if (!now.type().is(before.type())) return IsDTypeOf(now, before);
  if (std::optional<Number> number = AsNumber(now)) return number == AsNumber(before);
  PyObject *a = now.ptr(), *b = before.ptr();
  if (PyTuple_CheckExact(a)) {
    auto items = [](PyObject* tuple) {
      return ArrayRef(PySequence_Fast_ITEMS(tuple), PyTuple_GET_SIZE(tuple));
    };
    return llvm::equal(items(a), items(b), IsUnchanged);
  }
  return (PyUnicode_CheckExact(a) || PySlice_Check(a) || PyRange_Check(a) || IsDTypeOf(now, before)) &&
         now.equal(before);
}

size_t HashOfValue(nb::handle value, int depth) {
  PyObject* x = value.ptr();
  if (IsHeldByValue(value)) {
    size_t hash = 0;
    for (Py_ssize_t i = 0; PyTuple_CheckExact(x) && depth > 0 && i < PyTuple_GET_SIZE(x); ++i)
      hash = llvm::hash_combine(hash, HashOfValue(PyTuple_GET_ITEM(x, i), depth - 1));
    return hash;
  }
  if (PyUnicode_CheckExact(x)) return PyObject_Hash(x);
  std::optional<Number> number = AsNumber(value);
  return number ? llvm::hash_value(
                      StringRef(static_cast<const char*>(number->data()), ByteSize(number->dtype())))
                : llvm::hash_value(x);
}

}  // namespace sorus::bindings
