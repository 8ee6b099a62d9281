// Objects, and publications, whose values lie in objects too.
#include "backend/native/llvm/emit_function.h"

namespace sorus::native {
namespace {

class ObjectEmitter {
 public:
  ObjectEmitter(FunctionContext& f, const Apply& apply) : f_(f), e_(f.e), apply_(apply) {}

  void New() {
    const ObjectLayout& layout = f_.unit.LayoutOfObjects(apply_.type);
    Value* object =
        e_.Call("sorus_new_object", e_.ptr, {f_.call, f_.unit.ItemLayoutOf(layout), MemoryTrap()});
    for (auto [i, type] : llvm::enumerate(apply_.type->object()->fields))
      Store(object, layout.fields[i],
            apply_.size() ? f_.Send(apply_.operand(i), type) : Undefined(layout.fields[i]));
    f_.Set(f_.plan.cells(&apply_)[0], object);
  }

  void Access() {
    Type ref = apply_.operand(0)->type;
    int64_t index = apply_.operand(1)->type->value().offset();
    Type type = ref->object()->fields[index];
    ArrayRef<Slot> field = f_.unit.LayoutOfObjects(ref).fields[index];
    Value* object = f_.Get(apply_.operand(0));
    if (apply_.is(kRefTake)) ++f_.taken_fields;
    if (apply_.is(kRefStore) && f_.taken_fields > 0) --f_.taken_fields;
    if (apply_.is(kRefStore)) return Replace(object, field, f_.Send(apply_.operand(2), type));

    Values words = Load(object, field);
    ArrayRef<Value*> rest = words;
    f_.Receive(&apply_, type, rest);
    if (apply_.is(kRefTake)) return Store(object, field, Undefined(field));
    for (Cell cell : f_.plan.cells(&apply_))
      if (f_.plan.is_owned(cell)) f_.Retain(f_.Get(cell));
  }

  void Publish() {
    Value* handle = f_.Get(apply_.operand(0));
    const Node* value = apply_.operand(2);
    const PublicationForm& form = f_.unit.FormOf(apply_.operand(1)->type, value->type);
    ArrayRef<Slot> field = form.holder.fields[0];
    e_.If(e_.CreateICmpSGE(handle, e_.Int(0)), [&] {
      Value* holder = FindHolder(handle, form);
      Values words = f_.Send(value, value->type);
      for (auto [slot, word] : llvm::zip(field, words))
        if (slot.word.is_counted()) f_.Retain(word);
      Replace(holder, field, words);
    });
  }

 private:
  Value* MemoryTrap() { return f_.NewTrap(Trap::Kind::kNoMemory, &apply_); }

  Value* FindHolder(Value* handle, const PublicationForm& form) {
    Value* number = e_.Int(form.number);
    Value* place = e_.CreateAnd(e_.Add(e_.Multiply(handle, e_.Int(kRecentSpread)), number), kRecentCount - 1);
    Value* recent = e_.Offset(e_.getInt8Ty(), e_.Load(e_.ptr, e_.Field(f_.call, offsetof(SorusCall, recent))),
                              e_.Multiply(place, e_.Int(sizeof(PublishedValue))));
    auto differs = [&](size_t offset, Value* wanted) {
      return e_.CreateXor(e_.Load(e_.i64, e_.Field(recent, offset)), wanted);
    };
    Value* other_handle = differs(offsetof(PublishedValue, handle), handle);
    Value* missed =
        e_.CreateIsNotNull(e_.CreateOr(other_handle, differs(offsetof(PublishedValue, form), number)));
    return e_.Unless(missed, e_.Load(e_.ptr, e_.Field(recent, offsetof(PublishedValue, holder))), [&] {
      return e_.Call("sorus_find_holder", e_.ptr,
                     {f_.call, handle, e_.Int(form.key_number), number, f_.unit.ItemLayoutOf(form.holder),
                      MemoryTrap()});
    });
  }

  Values Undefined(ArrayRef<Slot> field) {
    Values words;
    for (const Slot& slot : field) words.push_back(f_.Undefined(slot.word));
    return words;
  }

  llvm::Type* StoredType(const Word& word) {
    return word.is_small ? e_.getInt8Ty() : TypeOf(e_.getContext(), word);
  }

  Values Load(Value* object, ArrayRef<Slot> field) {
    Values words;
    for (const auto& [word, offset] : field) {
      Value* stored =
          word.constant ? e_.Constant(*word.constant) : e_.Load(StoredType(word), e_.Field(object, offset));
      words.push_back(word.is_small ? e_.CreateZExt(stored, e_.i64) : stored);
    }
    return words;
  }

  void Store(Value* object, ArrayRef<Slot> field, ArrayRef<Value*> words) {
    for (auto [slot, value] : llvm::zip(field, words))
      if (!slot.word.constant)
        e_.Store(e_.CreateTrunc(value, StoredType(slot.word)), e_.Field(object, slot.offset));
  }

  /// Releases the old value last, since it may be all that keeps the object itself alive.
  void Replace(Value* object, ArrayRef<Slot> field, ArrayRef<Value*> words) {
    Values old = Load(object, field);
    Store(object, field, words);
    for (auto [slot, value] : llvm::zip(field, old))
      if (slot.word.is_counted()) f_.ReleaseInline(value, slot.word.kind);
  }

  FunctionContext& f_;
  Emitter& e_;
  const Apply& apply_;
};

}  // namespace

void EmitObjectOperation(FunctionContext& f, const Apply& apply) {
  ObjectEmitter emitter(f, apply);
  if (apply.is(kRefNew)) return emitter.New();
  if (apply.is(kPublish)) return emitter.Publish();
  if (!apply.is(kRefSame)) return emitter.Access();
  f.Set(f.plan.cells(&apply)[0], f.e.CreateICmpEQ(f.Get(apply.operand(0)), f.Get(apply.operand(1))));
}

}  // namespace sorus::native
