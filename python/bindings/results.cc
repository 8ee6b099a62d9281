#include "python/bindings/results.h"

namespace sorus::bindings {
namespace {

bool IsTupleClass(nb::handle cls) {
  return PyType_FastSubclass(reinterpret_cast<PyTypeObject*>(cls.ptr()), Py_TPFLAGS_TUPLE_SUBCLASS);
}

/// An instance without attributes, or a named tuple whose items are still to be set.
nb::object Blank(nb::handle cls) {
  auto* type = reinterpret_cast<PyTypeObject*>(cls.ptr());
  if (!IsTupleClass(cls)) return Own(type->tp_new(type, nb::tuple().ptr(), nullptr));
  nb::object made = Own(type->tp_alloc(type, static_cast<Py_ssize_t>(nb::len(nb::getattr(cls, "_fields")))));
  for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(made.ptr()); ++i)
    PyTuple_SET_ITEM(made.ptr(), i, nb::none().release().ptr());
  return made;
}

/// Fills in a part of a blank instance.
void Initialise(nb::handle instance, nb::handle name, nb::object value) {
  if (!value.is_valid()) return;
  if (!PyTuple_Check(instance.ptr())) return StoreAttribute(instance, name, value);
  auto position = nb::cast<Py_ssize_t>(instance.type().attr("_fields").attr("index")(name));
  Py_DECREF(PyTuple_GET_ITEM(instance.ptr(), position));
  PyTuple_SET_ITEM(instance.ptr(), position, value.release().ptr());
}

nb::object Name(const Datum& name) {
  return name.text() ? Own(PyUnicode_InternFromString(name.text()->c_str())) : ToPython(name);
}

nb::object Builtin(const char* name) { return nb::module_::import_("builtins").attr(name); }

}  // namespace

void StoreAttribute(nb::handle instance, nb::handle name, nb::handle value) {
  // Unlike getattr, this calls no descriptor.
  PyObject* found = _PyType_Lookup(Py_TYPE(instance.ptr()), name.ptr());
  nb::handle member = found ? found : Py_None;
  // An exception keeps `args` and `__cause__` outside its dict.
  bool is_slot =
      Py_IS_TYPE(member.ptr(), &PyMemberDescr_Type) || Py_IS_TYPE(member.ptr(), &PyGetSetDescr_Type);
  nb::object own = is_slot ? nb::object() : nb::steal(PyObject_GenericGetDict(instance.ptr(), nullptr));
  PyErr_Clear();
  if (!own.is_valid()) return Check(PyObject_GenericSetAttr(instance.ptr(), name.ptr(), value.ptr()));
  if (value.is_valid()) return Check(PyDict_SetItem(own.ptr(), name.ptr(), value.ptr()));
  if (PyDict_GetItem(own.ptr(), name.ptr())) Check(PyDict_DelItem(own.ptr(), name.ptr()));
}

void ForEachAttribute(ArrayRef<Datum> names, ArrayRef<Datum> values,
                      function_ref<void(nb::handle, const Datum&)> visit) {
  constexpr StringRef kStamp = "<#>";
  auto text_at = [&](size_t i) { return names[i].text() ? StringRef(*names[i].text()) : "?"; };
  SmallVector<size_t, 8> stamps;
  SmallVector<std::pair<int64_t, size_t>, 8> order;
  for (size_t i = 0; i < names.size(); ++i)
    text_at(i).starts_with(kStamp) ? stamps.push_back(i) : order.push_back({0, i});
  for (auto& [stamp, position] : order)
    for (size_t i : stamps)
      if (text_at(i).drop_front(kStamp.size()) == text_at(position)) stamp = IntegerOf(values[i]);
  llvm::sort(order);
  for (auto [_, position] : order) visit(Name(names[position]), values[position]);
}

nb::object Decoder::Decode(const Datum& value) {
  nb::object result = Start(value);
  while (!empty_.empty()) {
    Datum reference = std::move(empty_.back());
    empty_.pop_back();
    FillBox(reference, made_[IndexOf(reference)]);
  }
  return result;
}

nb::object Decoder::Start(const Datum& given) {
  const Datum& value = Held(given);
  const Items* items = value.items();
  if (!items || items->kind == Compound::kText) return ToPython(value);
  if (std::optional<Export> form = Export::Of(value)) return Start(*form);
  if (items->kind != Compound::kDict) return Sequence(items->values, items->kind == Compound::kList);
  nb::dict entries;
  for (size_t i = 0; i < items->values.size(); i += 2)
    entries[Start(items->values[i])] = Start(items->values[i + 1]);
  return std::move(entries);
}

nb::object Decoder::Sequence(ArrayRef<Datum> items, bool is_list) {
  nb::object made = Own((is_list ? PyList_New : PyTuple_New)(std::ssize(items)));
  for (auto [i, item] : llvm::enumerate(items))
    PySequence_Fast_ITEMS(made.ptr())[i] = Start(item).release().ptr();
  return is_list ? made : Given(made);
}

nb::object Decoder::Given(nb::object value) {
  if (found_.values.empty()) return value;
  if (given_.empty())
    given_ = decltype(given_)(found_.values.begin(), found_.values.end(), found_.values.size());
  auto known = given_.find(value);
  return known == given_.end() ? value : nb::borrow(*known);
}

nb::object Decoder::Start(const Export& form) {
  const auto& [kind, compound, details, parts] = form;
  if (kind == Tag::kObject) {
    int64_t handle = IntegerOf(parts[0]);
    return handle >= 0 ? Callers(handle) : Once(parts[1], [&] { return Start(form.parts[2]); });
  }
  if (kind == Tag::kView || kind == Tag::kArray) {
    ExportedArray array(form);
    return array.token ? Once(*array.token, [&] { return View(array); }) : View(array);
  }
  if (kind == Tag::kBox) return StartBox(parts[0]);
  if (kind == Tag::kInstance) return Instance(form);
  if (kind == Tag::kStub && !parts.empty()) return nb::borrow(found_.at(IntegerOf(parts[0])));
  if (kind == Tag::kKnown || kind == Tag::kStub) return nb::borrow(found_.at(IntegerOf(details[0])));
  if (kind == Tag::kRecipe) return FromRecipe(form);
  if (kind == Tag::kUnbound) return {};
  if (kind == Tag::kEllipsis) return nb::ellipsis();
  if (compound == Compound::kMethod && parts.size() == 3) return Callers(IntegerOf(parts[2]));
  if (compound == Compound::kMethod) return Own(PyMethod_New(Start(parts[0]).ptr(), Start(parts[1]).ptr()));
  if (compound == Compound::kSlice) return Given(Builtin("slice")(*Sequence(parts, false)));
  if (compound == Compound::kRange) return Given(Builtin("range")(*Sequence(parts, false)));
  const std::string& name = *details[0].text();
  if (kind == Tag::kName) return nb::module_::import_("sorus._library").attr("object_at")(name.c_str());
  std::optional<DType> dtype = DTypeNamed(name);
  return dtype ? FromDType(*dtype) : Builtin(name.c_str());
}

nb::object Decoder::FromRecipe(const Export& form) {
  // A definition that has run more than once gives its classes one skeleton, and each an identity as a part.
  int64_t identity = -1;
  if (std::optional<Export> cell = form.parts.empty() ? std::nullopt : Export::Of(Held(form.parts[0])))
    identity = static_cast<int64_t>(IndexOf(cell->parts[cell->kind == Tag::kBox ? 0 : 1]));
  nb::object& cls = classes_[{IntegerOf(form.details.back()), identity}];
  if (!cls.is_valid())
    cls = nb::module_::import_("sorus._library").attr("follow_recipe")(ToPython(form.details[0]));
  return cls;
}

nb::object Decoder::Instance(const Export& form) {
  nb::object made = Blank(Start(form.parts[0]));
  ForEachAttribute(form.details, form.parts.drop_front(),
                   [&](nb::handle name, const Datum& value) { Initialise(made, name, Start(value)); });
  return made;
}

nb::object Decoder::Once(const Datum& reference, function_ref<nb::object()> make) {
  made_.resize(effects_.objects.size());
  nb::object& made = made_[IndexOf(reference)];
  if (!made.is_valid()) made = make();
  return made;
}

nb::object Decoder::Callers(int64_t handle) const {
  if (handle >= kFirstHandle) return nb::borrow(found_.at(handle));
  return Argument(found_.loan.MemoryOf(handle).argument);
}

nb::object Decoder::StartBox(const Datum& reference) {
  Boxed box(effects_, reference);
  if (box.handle >= 0) return Callers(box.handle);
  return Once(reference, [&]() -> nb::object {
    if (!box.compound) return Start(*box.body);
    empty_.push_back(reference);
    if (box.compound == Compound::kList) return nb::list();
    if (box.compound == Compound::kDict) return nb::dict();
    return box.compound == Compound::kCell ? Own(PyCell_New(nullptr)) : Blank(Start(*box.body));
  });
}

void Decoder::FillBox(const Datum& reference, nb::handle object) {
  Boxed box(effects_, reference);
  if (box.compound == Compound::kList) {
    Check(PyList_SetSlice(object.ptr(), 0, 0, Start(*box.body).ptr()));
  } else if (box.compound == Compound::kCell) {
    Check(PyCell_Set(object.ptr(), Start(*box.body).ptr()));
  } else if (box.compound == Compound::kDict) {
    auto [keys, values] = box.EntriesOfDict(effects_);
    for (auto [key, value] : llvm::zip(keys, values)) object[Start(key)] = Start(value);
  } else {
    ForEachAttribute(box.keys, box.values,
                     [&](nb::handle name, const Datum& value) { Initialise(object, name, Start(value)); });
  }
}

nb::object Decoder::View(const ExportedArray& exported) {
  if (exported.argument) return Argument(*exported.argument);
  const Datum& base = Held(*exported.base);
  std::optional<Export> form = Export::Of(base);
  bool is_boxed = !form && !base.array();
  int64_t handle = form ? IntegerOf(form->parts[0]) : is_boxed ? Boxed(effects_, base).handle : -1;
  if (handle < 0 || handle >= kFirstHandle) {
    nb::object owner = is_boxed ? StartBox(base) : Start(base);
    if (exported.is_whole && handle >= 0) return owner;
    HostArray view = exported.At(DataOf(owner));
    if (std::optional<HostArray> whole = AsArray(owner)) view.is_writable &= whole->is_writable;
    return FromView(view, owner);
  }
  Loan::Memory memory = found_.loan.MemoryOf(handle);
  if (exported.is_whole && memory.is_whole) return Argument(memory.argument);
  HostArray view = exported.At(memory.data);
  const Loan::Lent& source = SourceOf(view, found_.loan, memory);
  view.is_writable &= source.array.is_writable;
  return FromView(view, Argument(source.argument));
}

}  // namespace sorus::bindings
