// Lists whose length is known only at run time. A change is made in place if the list has one owner.
#include "backend/native/llvm/emit_function.h"

namespace sorus::native {
namespace {

class ListEmitter {
 public:
  ListEmitter(FunctionContext& f, const Apply& apply)
      : f_(f),
        e_(f.e),
        apply_(apply),
        item_((apply.is(kListNew) ? apply.type : apply.operand(0)->type)->item(0)),
        layout_(LayoutOf(item_)) {}

  void Run() {
    if (apply_.is(kListNew)) {
      list_ = Copy(e_.Field(f_.call, offsetof(SorusCall, nothing)), apply_.size());
      for (auto [i, item] : llvm::enumerate(apply_.operands())) Put(e_.Int(i), item);
      return Finish(e_.Int(apply_.size()));
    }
    list_ = f_.Get(apply_.operand(0));
    Value* length = e_.Load(e_.i64, e_.Field(list_, offsetof(Buffer, length)));
    if (apply_.is(kListLength)) return f_.Set(f_.plan.cells(&apply_)[0], length);
    if (apply_.is(kListPush) && apply_.size() == 3) return Insert(length);
    if (apply_.is(kListPush)) {
      Value* longer = e_.Add(length, e_.Int(1));
      Value* capacity = e_.Load(e_.i64, e_.Field(list_, offsetof(Buffer, capacity)));
      Value* full = e_.CreateICmpSGT(e_.Multiply(longer, e_.Int(8 * layout_.size())), capacity);
      // An empty list may have been made for items of another type.
      Own(e_.CreateOr(e_.CreateOr(f_.IsShared(list_), full), IsStale()), 1);
      Put(length, apply_.operand(1));
      return Finish(longer);
    }

    Value* index = apply_.size() == 1 ? e_.Add(length, e_.Int(-1)) : f_.Get(apply_.operand(1));
    f_.FailIf(e_.CreateICmpUGE(index, length), Trap::Kind::kBadIndex, &apply_);
    if (!apply_.is(kListGet)) Own(f_.IsShared(list_), 0);
    Values old = f_.LoadWords(Address(index), layout_);
    for (auto [word, value] : llvm::zip(layout_, old))
      if (word.is_counted()) apply_.is(kListGet) ? f_.Retain(value) : f_.Release(value, word.kind);
    if (ArrayRef<Value*> words = old; apply_.is(kListGet)) return f_.Receive(&apply_, item_, words);
    if (apply_.is(kListSet)) {
      Put(index, apply_.operand(2));
      return Finish(length);
    }
    if (apply_.size() == 2)
      list_ = e_.Call("sorus_close_list", e_.ptr, {f_.call, list_, e_.Int(layout_.size()), index});
    Finish(e_.Add(length, e_.Int(-1)));
  }

 private:
  void Insert(Value* length) {
    Value* index = e_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, f_.Get(apply_.operand(1)), e_.Int(0));
    index = e_.CreateBinaryIntrinsic(llvm::Intrinsic::smin, index, length);
    list_ = e_.Call(
        "sorus_open_list", e_.ptr,
        {f_.call, list_, f_.unit.ItemLayoutOf(item_), index, f_.NewTrap(Trap::Kind::kNoMemory, &apply_)});
    Put(index, apply_.operand(2));
    Finish(e_.Add(length, e_.Int(1)));
  }

  Value* IsStale() {
    return e_.CreateICmpNE(e_.Load(e_.ptr, e_.Field(list_, offsetof(Buffer, items))),
                           f_.unit.ItemLayoutOf(item_));
  }

  Value* Copy(Value* list, int64_t extra) {
    return e_.Call("sorus_own_list", e_.ptr,
                   {f_.call, list, f_.unit.ItemLayoutOf(item_), e_.Int(extra),
                    f_.NewTrap(Trap::Kind::kNoMemory, &apply_)});
  }

  void Own(Value* must_copy, int64_t extra) {
    list_ = e_.Unless(must_copy, list_, [&] { return Copy(list_, extra); });
  }

  Value* Address(Value* index) {
    return e_.Offset(e_.i64, f_.Data(list_), e_.Multiply(index, e_.Int(layout_.size())));
  }

  void Put(Value* index, const Node* item) { f_.StoreWords(Address(index), f_.Send(item, item_)); }

  void Finish(Value* length) {
    e_.Store(length, e_.Field(list_, offsetof(Buffer, length)));
    f_.Set(f_.plan.cells(&apply_)[0], list_);
  }

  FunctionContext& f_;
  Emitter& e_;
  const Apply& apply_;
  Type item_;
  SmallVector<Word> layout_;
  Value* list_ = nullptr;
};

}  // namespace

void EmitListOperation(FunctionContext& f, const Apply& apply) { ListEmitter(f, apply).Run(); }

}  // namespace sorus::native
