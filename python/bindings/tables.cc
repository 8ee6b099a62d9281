#include "python/bindings/tables.h"

#include <nanobind/stl/vector.h>

#include "llvm/ADT/DenseMap.h"
#include "python/bindings/comparing.h"

namespace sorus::bindings {
namespace {

/// A value's code is its index in its pool times this, plus the position of that pool in the slot.
constexpr int64_t kChoices = 64;

/// A tensor of one axis that takes the memory over.
template <typename T>
Array Keep(DType dtype, std::vector<T> elements) {
  auto size = static_cast<int64_t>(elements.size() * sizeof(T) / ByteSize(dtype));
  elements.reserve(1);
  auto kept = std::make_shared<std::vector<T>>(std::move(elements));
  return {dtype, {size}, {kept, kept->data()}};
}

}  // namespace

/// Goes breadth first, so that each pool's rows are read in the order of their indices.
class Table::Gathering {
 public:
  Gathering(const Table& table, Found& found) : table_(table), found_(found), columns_(table.pools_.size()) {}

  bool Run(ArrayRef<size_t> outside) {
    for (size_t place : outside) known_[found_.objects[place].ptr()] = {kOutside, 0};
    for (size_t place : table_.roots_) found_.cells.push_back(found_.objects[place]);
    pending_.push_back({table_.pools_.size() - 1, 0, table_.roots_.size()});
    for (size_t next = 0; next < pending_.size(); ++next)  // NOLINT(modernize-loop-convert): it grows.
      if (!Encode(pending_[next])) return false;
    for (auto [pool, column] : llvm::zip(table_.pools_, columns_)) Lend(pool, column);
    return true;
  }

 private:
  static constexpr size_t kOutside = SIZE_MAX;

  struct Column {
    int64_t count = 0;
    std::vector<int64_t> handles, codes;
    std::vector<char> numbers;
    std::vector<HostArray> arrays;
  };
  /// The values of one row, among the cells.
  struct Pending {
    size_t pool, first, count;
  };

  bool Encode(Pending row) {
    const Pool& pool = table_.pools_[row.pool];
    if (pool.sort == Sort::kList) columns_[row.pool].codes.push_back(static_cast<int64_t>(row.count));
    for (size_t i = 0; i < row.count; ++i) {
      std::optional<int64_t> code =
          CodeOf(found_.cells[row.first + i], pool.slots[pool.sort == Sort::kList ? 0 : i]);
      if (!code) return false;
      columns_[row.pool].codes.push_back(*code);
    }
    return true;
  }

  std::optional<int64_t> CodeOf(nb::handle value, const Slot& slot) {
    bool may_be_row =
        value && !value.is_none() && !PyFloat_CheckExact(value.ptr()) && !PyLong_CheckExact(value.ptr());
    auto known = may_be_row ? known_.find(value.ptr()) : known_.end();
    for (auto [choice, pool] : llvm::enumerate(slot)) {
      if (known != known_.end() && known->second.first == pool)
        return (known->second.second * kChoices) + choice;
      if (known != known_.end() && table_.pools_[pool].sort > Sort::kStub) continue;
      if (int64_t index = columns_[pool].count; Add(value, pool)) return (index * kChoices) + choice;
    }
    return std::nullopt;
  }

  /// Gives whether the value belongs in the pool.
  bool Add(nb::handle value, size_t number) {
    const Pool& pool = table_.pools_[number];
    Column& column = columns_[number];
    size_t first = found_.cells.size();
    if (!value || pool.sort == Sort::kMissing) return !value && pool.sort == Sort::kMissing;
    if (pool.sort == Sort::kConstant) return AreEqual(value, pool.example);
    if (pool.sort == Sort::kStub) return AddStub(value, pool, column);
    if (!(pool.sort == Sort::kNumber  ? AddNumber(value, pool, column)
          : pool.sort == Sort::kArray ? AddArray(value, pool, column)
                                      : AddCells(value, pool))) {
      found_.cells.resize(first);
      return false;
    }
    size_t count = found_.cells.size() - first;
    if (pool.sort == Sort::kTuple) found_.values.push_back(value);
    if (pool.sort >= Sort::kTuple) pending_.push_back({number, first, count});
    if (pool.sort != Sort::kNumber && pool.sort != Sort::kTuple) {
      known_[value.ptr()] = {number, column.count};
      column.handles.push_back(kFirstHandle + std::ssize(found_.objects));
      found_.objects.push_back(nb::borrow(value));
      Holder kind = pool.sort == Sort::kList   ? Holder::kList
                    : pool.sort == Sort::kDict ? Holder::kDict
                                               : Holder::kInstance;
      found_.rows.push_back(
          {kind, pool.sort == Sort::kArray ? nb::handle() : nb::handle(pool.names), first, count});
    }
    ++column.count;
    return true;
  }

  bool AddStub(nb::handle value, const Pool& pool, Column& column) {
    if (!value.type().is(pool.example)) return false;
    column.handles.push_back(kFirstHandle + std::ssize(found_.objects));
    found_.objects.push_back(nb::borrow(value));
    found_.rows.push_back({});
    ++column.count;
    return true;
  }

  static bool AddNumber(nb::handle value, const Pool& pool, Column& column) {
    std::optional<Number> number = value.type().is(pool.example.type()) ? AsNumber(value) : std::nullopt;
    if (number)
      llvm::append_range(column.numbers,
                         ArrayRef(static_cast<const char*>(number->data()), ByteSize(number->dtype())));
    return number.has_value();
  }

  static bool AddArray(nb::handle value, const Pool& pool, Column& column) {
    std::optional<HostArray> array = AsArray(value), like = AsArray(pool.example);
    if (!array || !like || array->dtype != like->dtype || array->shape.size() != like->shape.size() ||
        !array->is_plain())
      return false;
    column.arrays.push_back(*std::move(array));
    return true;
  }

  bool AddCells(nb::handle value, const Pool& pool) {
    PyObject* x = value.ptr();
    if (pool.sort == Sort::kInstance) return value.type().is(pool.example) && AddAttributes(value, pool);
    if (pool.sort == Sort::kDict) {
      if (!PyDict_CheckExact(x) || !HasKeys(value, pool.names)) return false;
      for (auto [key, item] : nb::borrow<nb::dict>(value)) found_.cells.push_back(nb::borrow(item));
      return true;
    }
    if (pool.sort == Sort::kList ? !PyList_CheckExact(x)
                                 : !PyTuple_CheckExact(x) || nb::len(value) != pool.slots.size())
      return false;
    for (PyObject* item : ArrayRef(PySequence_Fast_ITEMS(x), PySequence_Fast_GET_SIZE(x)))
      found_.cells.push_back(nb::borrow(item));
    return true;
  }

  bool AddAttributes(nb::handle value, const Pool& pool) {
    size_t count = nb::len(pool.names);
    nb::object own = nb::steal(PyObject_GenericGetDict(value.ptr(), nullptr));
    if (!own.is_valid()) PyErr_Clear();
    size_t wanted = !own.is_valid()           ? 0
                    : table_.words_.is_none() ? nb::len(own)
                                              : CountAmong(own, table_.words_);
    if (wanted != count - pool.outside_dict) return false;
    for (size_t i = 0; i < count; ++i) {
      PyObject* name = PyTuple_GET_ITEM(pool.names.ptr(), i);
      found_.cells.push_back(i < pool.outside_dict ? nb::steal(PyObject_GenericGetAttr(value.ptr(), name))
                                                   : nb::borrow(PyDict_GetItem(own.ptr(), name)));
      if (found_.cells.back().is_valid()) continue;
      PyErr_Clear();
      if (i >= pool.outside_dict) return false;
    }
    // If more than the instance and `own` refer to the dict, it may be in the call by another route.
    return !own.is_valid() || Py_REFCNT(own.ptr()) == 2 || known_.try_emplace(own.ptr(), kOutside, 0).second;
  }

  void Lend(const Pool& pool, Column& column) {
    Loan& loan = found_.loan;
    if (std::optional<Number> like = pool.sort == Sort::kNumber ? AsNumber(pool.example) : std::nullopt)
      loan.Add(Keep(like->dtype(), std::move(column.numbers)));
    if (pool.sort == Sort::kStub || pool.sort == Sort::kArray || pool.sort > Sort::kTuple)
      loan.Add(Keep(DType::kI64, std::move(column.handles)));
    if (pool.sort == Sort::kArray) loan.AddList(std::move(column.arrays));
    if (pool.sort >= Sort::kTuple) loan.Add(Keep(DType::kI64, std::move(column.codes)));
  }

  const Table& table_;
  Found& found_;
  std::vector<Column> columns_;
  std::vector<Pending> pending_;
  llvm::DenseMap<PyObject*, std::pair<size_t, int64_t>> known_;  // A pool and an index.
};

Table::Table(nb::handle table, nb::object words)
    : roots_(nb::cast<std::vector<size_t>>(table.attr("roots"))), words_(std::move(words)) {
  for (nb::handle pool : table.attr("layout"))
    pools_.push_back({static_cast<Sort>(nb::cast<int>(pool[0])), pool[1], pool[2], nb::cast<size_t>(pool[3]),
                      nb::cast<std::vector<Slot>>(pool[4])});
}

int Table::Traverse(visitproc visit, void* arg) const {
  for (const Pool& pool : pools_) {
    Py_VISIT(pool.example.ptr());
    Py_VISIT(pool.names.ptr());
  }
  Py_VISIT(words_.ptr());
  return 0;
}

bool Table::Gather(Found& found, ArrayRef<size_t> outside) const {
  return Gathering(*this, found).Run(outside);
}

}  // namespace sorus::bindings
