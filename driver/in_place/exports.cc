#include "driver/in_place/exports.h"

#include "abstract/builders/meta_graph.h"
#include "abstract/engine/arrays/boxed_arrays.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus {
namespace {

bool IsSet(const Datum& flag) { return flag.number() && flag.number()->As<bool>(); }

bool IsSameKey(const Datum& a, const Datum& b) {
  if (a.items() && b.items()) return llvm::equal(a.items()->values, b.items()->values, IsSameKey);
  if (a.text() && b.text()) return *a.text() == *b.text();
  if (a.number() && b.number()) return *a.number() == *b.number();
  return a.is_none() && b.is_none();
}

class Flattener {
 public:
  Flattener(const Effects& effects, const Loan& loan, std::vector<HostValue>& leaves)
      : effects_(effects), loan_(loan), leaves_(leaves) {}

  Status Add(const Datum& given, int depth = 0) {
    constexpr int kMaxDepth = 100;
    const Datum& value = Held(given);
    const Items* items = value.items();
    if (depth > kMaxDepth)
      return kUnsupported("returning objects that are nested so deeply, or part of themselves");
    if (value.text() || (items && items->kind == Compound::kText))
      return kUnsupported("returning a string from a call in place");
    if (value.array()) {
      leaves_.emplace_back(Whole(value));
    } else if (value.number() || (value.is_none() && &value != &given)) {
      leaves_.emplace_back(value);
    } else if (std::optional<Export> form = Export::Of(value)) {
      return Add(*form, depth + 1);
    }
    for (size_t i = 0; items && i < items->values.size(); ++i)
      if (items->kind != Compound::kDict || i % 2 == 1) SORUS_CHECK(Add(items->values[i], depth + 1));
    return Ok();
  }

 private:
  Status Add(const Export& form, int depth) {
    ArrayRef<Datum> parts;
    if (form.kind == Tag::kView || form.kind == Tag::kArray) {
      leaves_.emplace_back(View(ExportedArray(form)));
    } else if (form.kind == Tag::kObject && IntegerOf(form.parts[0]) >= 0) {
      leaves_.emplace_back(Lent(IntegerOf(form.parts[0])));
    } else if (form.kind == Tag::kObject) {
      return IsArray(form.parts[2]) ? AddWhole(form.parts[1], form.parts[2]) : Add(form.parts[2], depth);
    } else if (form.kind == Tag::kInstance) {
      parts = form.parts.drop_front();
    } else if (form.kind == Tag::kBox) {
      Boxed box(effects_, form.parts[0]);
      if (box.compound == Compound::kDict)
        return Add(Datum(Compound::kTuple, box.EntriesOfDict(effects_).values), depth);
      parts = box.compound == Compound::kList ? ArrayRef(*box.body) : box.values;
    } else if (form.kind != Tag::kUnbound) {
      return kUnsupported("returning what is not data from a call in place");
    }
    for (const Datum& part : parts) SORUS_CHECK(Add(part, depth));
    return Ok();
  }

  static bool IsArray(const Datum& value) { return Held(value).array(); }
  static HostArray Whole(const Datum& tensor) { return HostArray::Of(*Held(tensor).array()); }

  /// Each mention of one array brings a copy of its elements, of which the first serves for all.
  const HostArray& Shared(const Datum& token, const Datum& tensor) {
    return made_.try_emplace(IndexOf(token), Whole(tensor)).first->second;
  }
  Status AddWhole(const Datum& token, const Datum& tensor) {
    leaves_.emplace_back(Shared(token, tensor));
    return Ok();
  }

  HostArray Lent(int64_t handle) const {
    size_t argument = loan_.MemoryOf(handle).argument;
    return llvm::find_if(loan_.arrays(), [&](const Loan::Lent& each) { return each.argument == argument; })
        ->array;
  }

  HostArray View(const ExportedArray& exported) {
    const Datum& base = Held(*exported.base);
    std::optional<Export> form = Export::Of(base);
    std::optional<Boxed> box = base.array() || form ? std::nullopt : std::optional(Boxed(effects_, base));
    if (int64_t handle = form ? IntegerOf(form->parts[0]) : box ? box->handle : -1; handle >= 0) {
      Loan::Memory memory = loan_.MemoryOf(handle);
      HostArray view = exported.At(memory.data);
      view.is_writable &= SourceOf(view, loan_, memory).array.is_writable;
      return view;
    }
    HostArray whole = form ? Shared(form->parts[1], form->parts[2]) : Whole(box ? *box->body : base);
    HostArray view = exported.At(whole.data);
    view.owner = whole.owner;
    return view;
  }

  const Effects& effects_;
  const Loan& loan_;
  std::vector<HostValue>& leaves_;
  llvm::DenseMap<size_t, HostArray> made_;
};

}  // namespace

const Datum& Held(const Datum& value) {
  const Datum* held = &value;
  while (held->items() && held->items()->kind == Compound::kUnion)
    held = &held->items()->values[1 + IntegerOf(held->items()->values[0])];
  return *held;
}

int64_t IntegerOf(const Datum& value) { return Held(value).number()->As<int64_t>(); }

size_t IndexOf(const Datum& reference) {
  const Items* items = Held(reference).items();
  SORUS_ASSERT(items && items->kind == Compound::kReference, "an exported object has a reference");
  return IntegerOf(items->values[0]);
}

std::optional<DType> DTypeNamed(StringRef numpy_name) {
  for (DType dtype : kAllDTypes)
    if (numpy_name == StringRef(NumPyName(dtype))) return dtype;
  return std::nullopt;
}

std::optional<Export> Export::Of(const Datum& value) {
  const Items* items = value.items();
  if (!items || items->kind != Compound::kTagged) return std::nullopt;
  ArrayRef<Datum> label = items->values[0].items()->values;
  Tag kind = FindTag(*label[0].text());
  return Export{kind, kind == Tag::kOther ? FindCompound(*label[0].text()) : std::nullopt, label.drop_front(),
                ArrayRef(items->values).drop_front()};
}

Boxed::Boxed(const Effects& effects, const Datum& reference) {
  ArrayRef<Datum> fields = effects.objects[IndexOf(reference)].items()->values,
                  label = fields[1].items()->values;
  handle = IntegerOf(fields[0]) - 1;
  compound = FindCompound(*label[0].text());
  body = &fields[2];
  keys = label.drop_front();
  values = fields.drop_front(3).take_front(keys.size());
}

Boxed::Entries Boxed::EntriesOfDict(const Effects& effects) const {
  Entries entries;
  auto add = [&](size_t position) {
    entries.keys.push_back(keys[position]);
    entries.values.push_back(values[position]);
  };
  std::optional<Export> order = Export::Of(Held(*body));
  SORUS_ASSERT(order, "the body lists the keys, or is a boxed list of their positions");
  for (const Datum& key : order->kind == Tag::kKeys ? order->details : ArrayRef<Datum>())
    add(llvm::find_if(keys, [&](const Datum& each) { return IsSameKey(each, key); }) - keys.begin());
  if (order->kind == Tag::kBox)
    for (const Datum& position : Held(*Boxed(effects, order->parts[0]).body).items()->values)
      add(IntegerOf(position));
  return entries;
}

ExportedArray::ExportedArray(const Export& form) : base(form.parts.data()) {
  ArrayRef<Datum> numbers = form.parts.drop_front();
  int64_t position = IntegerOf(numbers.consume_front());
  if (position >= 0) argument = position;
  is_whole = position == engine::BoxedArrayItems::kWholeBuffer;
  if (const Datum& identity = numbers.consume_front(); !identity.is_none()) token = &identity;
  shape_.dtype = DTypeNamed(*form.details[0].text()).value_or(DType::kU8);
  shape_.is_writable = IsSet(form.details[1]);
  shape_.is_swapped = form.details.size() > 2 && IsSet(form.details[2]);
  // A view counts in bytes. A boxed array names its unit.
  DType unit =
      form.kind == Tag::kView ? DType::kU8 : DTypeNamed(*form.details[4].text()).value_or(DType::kU8);
  auto width = static_cast<int64_t>(ByteSize(unit));
  offset_ = IntegerOf(numbers.consume_front()) * width;
  while (!numbers.empty()) {
    shape_.shape.push_back(IntegerOf(numbers.consume_front()));
    shape_.strides.push_back(IntegerOf(numbers.consume_front()) * width);
  }
}

HostArray ExportedArray::At(void* origin) const {
  HostArray array = shape_;
  // The offset of an empty slice may lie outside its base.
  array.data = static_cast<char*>(origin) + (llvm::is_contained(array.shape, 0) ? 0 : offset_);
  return array;
}

const Loan::Lent& SourceOf(const HostArray& view, const Loan& loan, const Loan::Memory& memory) {
  auto [low, high] = view.Bounds();
  const Loan::Lent* best = nullptr;
  int best_fit = -1;
  for (const Loan::Lent& lent : loan.arrays()) {
    if (lent.holder != memory.holder) continue;
    auto [start, end] = lent.array.Bounds();
    bool holds_it = low == high || (start <= low && high <= end);
    int fit = (2 * holds_it) + (lent.array.is_writable == view.is_writable);
    if (fit > best_fit) best = &lent, best_fit = fit;
  }
  SORUS_ASSERT(best, "some argument lies in the memory");
  return *best;
}

Status AddExportedLeaves(const Datum& result, const Effects& effects, const Loan& loan,
                         std::vector<HostValue>& leaves) {
  return Flattener(effects, loan, leaves).Add(result);
}

}  // namespace sorus
