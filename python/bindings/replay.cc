#include "python/bindings/replay.h"

#include "llvm/ADT/MapVector.h"
#include "python/bindings/comparing.h"

namespace sorus::bindings {
namespace {

/// What a run says of one object.
struct Changes {
  SmallVector<std::pair<const Datum*, const Datum*>, 2> items;  ///< Keys and values.
  const Datum* length = nullptr;
  const Datum* keys = nullptr;
  const Datum* box = nullptr;
};

class Replayer {
 public:
  Replayer(Original original, Decoder& decoder)
      : original_(std::move(original)), object_(original_.object.ptr()), decoder_(decoder) {}

  void Apply(const Changes& changes) {
    if (is_list()) {
      size_t length = changes.length ? IntegerOf(*changes.length) : original_.values.size();
      llvm::SmallDenseMap<size_t, const Datum*> stored;
      for (auto [key, value] : changes.items) stored[IntegerOf(*key)] = value;
      Resize(length, [&](size_t i) { return stored.lookup(i); });
      for (auto [position, value] : stored)
        if (position < length) SetPosition(position, *value);
      return;
    }
    nb::object keys = changes.keys ? decoder_.Decode(*changes.keys) : nb::object();
    for (auto [stored_key, value] : changes.items) {
      nb::object key = ToPython(*stored_key);
      // The program may have removed the key again.
      if (!keys.is_valid() || PySequence_Contains(keys.ptr(), key.ptr()) == 1) Set(key, *value);
    }
    if (keys.is_valid()) Reorder(keys);
  }

  void Apply(const Boxed& box, const Effects& effects) {
    if (is_list()) {
      ArrayRef<Datum> items = Held(*box.body).items()->values;
      Resize(items.size(), [&](size_t i) { return &items[i]; });
      for (auto [position, value] : llvm::enumerate(items)) SetPosition(position, value);
    } else if (original_.kind == Holder::kDict) {
      auto [keys, values] = box.EntriesOfDict(effects);
      for (auto [key, value] : llvm::zip(keys, values)) Set(ToPython(key), value);
      Reorder(ToPython(Datum(Compound::kTuple, keys)));
    } else if (original_.kind == Holder::kInstance) {
      ForEachAttribute(box.keys, box.values, [&](nb::handle name, const Datum& value) { Set(name, value); });
    } else {
      Set(nb::none(), *box.body);
    }
  }

 private:
  bool is_list() const { return original_.kind == Holder::kList || original_.kind == Holder::kNumbers; }

  /// Appends or removes items, as the program did.
  void Resize(size_t length, function_ref<const Datum*(size_t)> item_at) {
    size_t before = original_.values.size();
    if (length < before)
      return Check(PyList_SetSlice(object_, static_cast<Py_ssize_t>(length), static_cast<Py_ssize_t>(before),
                                   nullptr));
    nb::list added;
    for (size_t i = before; i < length; ++i) {
      const Datum* item = item_at(i);
      SORUS_ASSERT(item, "each new item is published");
      added.append(decoder_.Decode(*item));
    }
    Check(PyList_SetSlice(object_, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, added.ptr()));
  }

  void SetPosition(size_t position, const Datum& value) {
    if (position >= original_.values.size()) return;
    nb::object now = decoder_.Decode(value);
    if (!IsUnchanged(now, original_.values[position]) && std::cmp_less(position, PyList_GET_SIZE(object_)))
      Check(PyList_SetItem(object_, static_cast<Py_ssize_t>(position), now.release().ptr()));
  }

  /// Null if there was no such key.
  nb::handle Before(nb::handle key) const {
    if (original_.kind == Holder::kCell || original_.kind == Holder::kGlobal)
      return original_.values.empty() ? nb::handle() : original_.values[0];
    for (auto [i, value] : llvm::enumerate(original_.values))
      if (key.equal(nb::handle(PyTuple_GET_ITEM(original_.keys.ptr(), i)))) return value;
    return {};
  }

  void Set(nb::handle key, const Datum& value) {
    nb::object now = decoder_.Decode(value);
    if (IsUnchanged(now, Before(key))) return;
    if (original_.kind == Holder::kCell) return Check(PyCell_Set(object_, now.ptr()));
    if (original_.kind == Holder::kInstance) return StoreAttribute(object_, key, now);
    SetEntry(original_.kind == Holder::kGlobal ? nb::handle(PyTuple_GET_ITEM(original_.keys.ptr(), 0)) : key,
             now);
  }

  /// A null value removes the key.
  void SetEntry(nb::handle key, nb::handle value) {
    if (value.is_valid()) return Check(PyDict_SetItem(object_, key.ptr(), value.ptr()));
    if (PyDict_GetItem(object_, key.ptr())) Check(PyDict_DelItem(object_, key.ptr()));
  }

  /// Drops the keys that the program removed, and moves to the end those that it removed and added again.
  void Reorder(nb::handle keys) {
    nb::set kept(keys);
    for (nb::handle key : original_.keys)
      if (!kept.contains(key)) SetEntry(key, {});
    size_t in_order = 0, count = nb::len(keys);
    for (auto [key, value] : nb::borrow<nb::dict>(object_))
      in_order += in_order < count && key.equal(keys[in_order]);
    for (size_t i = in_order; i < count; ++i) {
      nb::object key = keys[i], value = nb::borrow(PyDict_GetItem(object_, key.ptr()));
      SetEntry(key, {});
      SetEntry(key, value);
    }
  }

  Original original_;
  PyObject* object_;
  Decoder& decoder_;
};

}  // namespace

nb::object Thrown(const Effects& effects, Decoder& decoder) {
  for (const Publication& each : effects.published)
    if (FindTag(*each.key.items()->values[0].text()) == Tag::kException) return decoder.Decode(each.value);
  return nb::none();
}

void Replay(const Effects& effects, const Guards& guards, const Found& found, Decoder& decoder) {
  llvm::SmallMapVector<int64_t, Changes, 2> all;
  for (const Publication& each : effects.published) {
    ArrayRef<Datum> key = each.key.items()->values;
    Changes& changes = all[each.handle];
    Tag kind = FindTag(*key[0].text());
    if (kind == Tag::kItem) changes.items.emplace_back(&key[1], &each.value);
    if (kind == Tag::kLength) changes.length = &each.value;
    if (kind == Tag::kKeys) changes.keys = &each.value;
    if (kind == Tag::kBox) changes.box = &each.value;
  }
  for (const auto& [handle, changes] : all) {
    std::optional<Original> original = guards.OriginalOf(found, handle);
    if (!original) continue;
    Replayer replayer(*std::move(original), decoder);
    std::optional<Export> box = changes.box ? Export::Of(Held(*changes.box)) : std::nullopt;
    box ? replayer.Apply(Boxed(effects, box->parts[0]), effects) : replayer.Apply(changes);
  }
}

}  // namespace sorus::bindings
