#include "python/bindings/guards.h"

namespace sorus::bindings {
namespace {

/// 1, 1.0 and True differ, also inside tuples.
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

std::optional<Datum> NumbersOf(nb::handle list, nb::handle type, size_t least) {
  if (!PyList_CheckExact(list.ptr()) || nb::len(list) < least) return std::nullopt;
  std::vector<Datum> items;
  for (nb::handle item : list) {
    nb::object own = nb::borrow(item);
    std::optional<Datum> number = item.type().is(type) ? ToLeaf(own) : std::nullopt;
    if (!number) return std::nullopt;
    items.push_back(*number);
  }
  return Datum(Compound::kList, std::move(items));
}

}  // namespace

Guards::Guards(nb::handle steps) {
  for (nb::handle step : steps)
    steps_.push_back({static_cast<Access>(nb::cast<int>(step[0])), nb::cast<size_t>(step[1]), step[2],
                      static_cast<Test>(nb::cast<int>(step[3])), step[4], nb::cast<size_t>(step[5])});
}

nb::object Guards::Reach(const Step& step, nb::handle parent) {
  PyObject *from = parent.ptr(), *key = step.key.ptr(), *reached = nullptr;
  switch (step.access) {
    case Access::kSelf: return nb::borrow(parent);
    case Access::kFixed: return step.key;
    case Access::kContents: return nb::borrow(PyCell_GET(from));
    case Access::kIndex: return nb::borrow(PySequence_Fast_GET_ITEM(from, PyLong_AsSsize_t(key)));
    case Access::kKey:
      if (PyDict_Check(from)) return nb::borrow(PyDict_GetItem(from, key));
      reached = PyObject_GetItem(from, key);
      break;
    case Access::kAttribute: reached = PyObject_GetAttr(from, key); break;
    case Access::kCall: reached = PyObject_CallOneArg(key, from); break;
  }
  if (!reached) PyErr_Clear();
  return nb::steal(reached);
}

bool Guards::Passes(const Step& step, nb::handle object, Found& found) {
  if (!object.is_valid()) return step.test == Test::kMissing;
  switch (step.test) {
    case Test::kAny: return true;
    case Test::kMissing: return false;
    case Test::kIs: return object.is(step.expected);
    case Test::kEquals: return AreEqual(object, step.expected);
    case Test::kType: return object.type().is(step.expected);
    case Test::kLength: return object.type().is(step.expected) && nb::len(object) == step.number;
    case Test::kKeys: return HasKeys(object, step.expected);
    case Test::kAgain: return object.is(found.objects[step.number]);
    case Test::kFunction:
      return PyFunction_Check(object.ptr()) &&
             PyFunction_GET_CODE(object.ptr()) == PyTuple_GET_ITEM(step.expected.ptr(), 0) &&
             PyFunction_GET_GLOBALS(object.ptr()) == PyTuple_GET_ITEM(step.expected.ptr(), 1);
    default: break;
  }
  nb::object& owner = found.owners.emplace_back(nb::borrow(object));
  std::optional<Datum> leaf =
      step.test == Test::kLeaf ? ToLeaf(owner) : NumbersOf(object, step.expected, step.number);
  if (!leaf) return false;
  found.leaves.push_back(*std::move(leaf)), found.places.push_back(found.objects.size() - 1);
  return true;
}

bool Guards::Match(Found& found) const {
  found.objects.resize(3), found.leaves.clear(), found.places.clear(), found.owners.clear();
  return llvm::all_of(steps_, [&](const Step& step) {
    nb::object object = Reach(step, found.objects[step.parent]);
    return Passes(step, found.objects.emplace_back(std::move(object)), found);
  });
}

}  // namespace sorus::bindings
