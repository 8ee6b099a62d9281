#include "python/bindings/guards.h"

#include <nanobind/stl/vector.h>

#include "llvm/ADT/SmallPtrSet.h"
#include "python/bindings/comparing.h"

namespace sorus::bindings {
namespace {

bool AddLeaf(nb::handle object, Loan& loan) {
  if (std::optional<HostArray> array = AsArray(object)) {
    loan.Add(*std::move(array));
    return true;
  }
  std::optional<Number> number = AsNumber(object);
  if (number) loan.Add(*number);
  return number.has_value();
}

bool AddNumbers(nb::handle tuple, nb::handle type, Loan& loan) {
  std::vector<Datum> items;
  items.reserve(nb::len(tuple));
  for (nb::handle item : nb::borrow<nb::tuple>(tuple)) {
    std::optional<Number> number = item.type().is(type) ? AsNumber(item) : std::nullopt;
    if (!number) return false;
    items.emplace_back(*number);
  }
  if (items.empty()) return false;
  loan.Add(Datum(Compound::kList, std::move(items)));
  return true;
}

}  // namespace

Guards::Guards(nb::handle snapshot)
    : distinct_(nb::cast<std::vector<size_t>>(snapshot.attr("distinct"))),
      minds_identity_(nb::cast<bool>(snapshot.attr("minds_identity"))),
      table_(snapshot.attr("table"), nb::cast<bool>(snapshot.attr("looks_up_names"))
                                         ? nb::none()
                                         : nb::object(snapshot.attr("words"))) {
  for (nb::handle step : snapshot.attr("steps"))
    steps_.push_back({static_cast<Access>(nb::cast<int>(step[0])), nb::cast<size_t>(step[1]), step[2],
                      static_cast<Test>(nb::cast<int>(step[3])), step[4], nb::cast<size_t>(step[5])});
  for (nb::handle holder : snapshot.attr("holders")) {
    auto place = nb::cast<size_t>(holder[0]);
    auto kind = static_cast<Holder>(nb::cast<int>(holder[1]));
    holders_[place] = {kind, holder[2], nb::cast<std::vector<size_t>>(holder[3])};
    if (kind != Holder::kGlobal) distinct_.push_back(place);
  }
}

nb::object Guards::Reach(const Step& step, nb::handle parent) {
  PyObject *from = parent.ptr(), *key = step.key.ptr(), *reached = nullptr;
  switch (step.access) {
    case Access::kSelf: return nb::borrow(parent);
    case Access::kFixed: return step.key;
    case Access::kContents: return nb::borrow(PyCell_GET(from));
    case Access::kIndex: {
      // Another thread may have shortened a list since its length was tested.
      Py_ssize_t index = PyLong_AsSsize_t(key);
      return nb::borrow(index < PySequence_Fast_GET_SIZE(from) ? PySequence_Fast_GET_ITEM(from, index)
                                                               : nullptr);
    }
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
    case Test::kSome: return !object.is_none();
    case Test::kMissing: return false;
    case Test::kIs: return object.is(step.expected);
    case Test::kEquals: return AreEqual(object, step.expected);
    case Test::kType: return object.type().is(step.expected);
    case Test::kLength: return object.type().is(step.expected) && nb::len(object) == step.number;
    case Test::kKeys: return HasKeys(object, step.expected);
    case Test::kNames:
      return HasKeys(object, PyTuple_GET_ITEM(step.expected.ptr(), 0)) ||
             (PyDict_Check(object.ptr()) &&
              CountAmong(object, PyTuple_GET_ITEM(step.expected.ptr(), 1)) == step.number);
    case Test::kAgain: return object.is(found.objects[step.number]);
    case Test::kFunction:
      return PyFunction_Check(object.ptr()) &&
             PyFunction_GET_CODE(object.ptr()) == PyTuple_GET_ITEM(step.expected.ptr(), 0) &&
             PyFunction_GET_GLOBALS(object.ptr()) == PyTuple_GET_ITEM(step.expected.ptr(), 1);
    default: break;
  }
  found.places.push_back(found.objects.size() - 1);
  return step.test == Test::kLeaf ? AddLeaf(object, found.loan)
                                  : AddNumbers(object, step.expected, found.loan);
}

bool Guards::AreDistinct(const Found& found) const {
  llvm::SmallPtrSet<PyObject*, 8> seen;
  auto is_new = [&](size_t place) { return seen.insert(found.objects[place].ptr()).second; };
  if (!llvm::all_of(distinct_, is_new)) return false;
  return !minds_identity_ || llvm::all_of(found.loan.arrays(), [&](const Loan::Lent& each) {
    return is_new(found.places[each.argument]);
  });
}

bool Guards::Match(Found& found) const {
  found.objects.resize(3);
  found.loan.Clear();
  found.places.clear();
  found.rows.clear();
  found.cells.clear();
  found.values.clear();
  for (const Step& step : steps_) {
    nb::object object = Reach(step, found.objects[step.parent]);
    if (!Passes(step, found.objects.emplace_back(std::move(object)), found)) return false;
    bool is_described =
        step.access != Access::kSelf && (step.test == Test::kLength || step.test == Test::kType);
    if (is_described && IsHeldByValue(found.objects.back())) found.values.push_back(found.objects.back());
  }
  if (!AreDistinct(found)) return false;
  if (table_.empty()) return true;
  std::vector<size_t> outside = distinct_;
  if (minds_identity_)
    for (const Loan::Lent& each : found.loan.arrays()) outside.push_back(found.places[each.argument]);
  return table_.Gather(found, outside);
}

int Guards::Traverse(visitproc visit, void* arg) const {
  for (const Step& step : steps_) {
    Py_VISIT(step.key.ptr());
    Py_VISIT(step.expected.ptr());
  }
  for (const auto& [_, contents] : holders_) Py_VISIT(contents.keys.ptr());
  return table_.Traverse(visit, arg);
}

std::optional<Original> Guards::OriginalOf(const Found& found, int64_t handle) const {
  if (handle < kFirstHandle) return std::nullopt;
  size_t place = handle - kFirstHandle, first_row = found.objects.size() - found.rows.size();
  if (place >= first_row) {
    const Found::Row& row = found.rows[place - first_row];
    ArrayRef<nb::object> cells = ArrayRef(found.cells).slice(row.first, row.count);
    if (!row.keys.is_valid()) return std::nullopt;
    return Original{row.kind, found.objects[place], row.keys, {cells.begin(), cells.end()}};
  }
  auto known = holders_.find(place);
  if (known == holders_.end()) return std::nullopt;
  const auto& [kind, keys, places] = known->second;
  Original original{kind, found.objects[place], keys};
  for (size_t each : places) original.values.push_back(found.objects[each]);
  if (kind == Holder::kNumbers)
    for (nb::handle item : nb::borrow<nb::tuple>(found.objects[place + 1])) original.values.push_back(item);
  return original;
}

}  // namespace sorus::bindings
