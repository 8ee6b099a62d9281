// The state of a function while it is emitted: the values of its cells and symbols, and its SorusCall.
#pragma once

#include "backend/native/abi/layout.h"
#include "backend/native/llvm/unit.h"
#include "backend/native/plan/plan.h"

namespace sorus::native {

llvm::Type* TypeOf(llvm::LLVMContext& context, const Word& word);

class FunctionContext {
 public:
  FunctionContext(Unit& unit, const Plan& plan, llvm::Function* function);

  bool is_entry() const { return e.function->getCallingConv() == llvm::CallingConv::C; }

  /// A cell that was never set is undefined, and gives a harmless value.
  Value* Get(Cell cell);
  void Set(Cell cell, Value* value) { cells_[cell] = value; }
  /// What an undefined value has in a word.
  Value* Undefined(const Word& word);
  /// The value of a node that is no aggregate.
  Value* Get(const Node* node) {
    SORUS_ASSERT(!plan.cells(node).empty(), "a value that is used whole has been stored");
    return Get(plan.cells(node)[0]);
  }
  Value* Evaluate(Dim dim);
  Value* ValueOf(const Atom& symbol);
  /// Gives a value to a dim that is a local symbol and not yet in scope.
  void Bind(Dim dim, Value* value);
  /// Gives a symbol another value, to the end of the current scope.
  void Rebind(const Atom& symbol, Value* value);
  void EnterScope() { scopes_.push_back(bound_.size()); }
  void LeaveScope();
  /// Says which block the steps that follow belong to.
  void EnterBlock(const FuncGraph& block);

  /// The words of a node's value, for a boundary of type `formal`.
  Values Send(const Node* node, Type formal);
  /// Takes a node's value from the front of `words`, and binds its symbols.
  void Receive(const Node* node, Type formal, ArrayRef<Value*>& words);
  Values LoadWords(Value* address, ArrayRef<Word> layout);
  void StoreWords(Value* address, ArrayRef<Value*> values);
  /// The call's words, of which there will be at least `count`.
  Value* Words(size_t count);
  void PassWords(ArrayRef<Value*> values) { StoreWords(Words(values.size()), values); }

  /// Loads a field that never changes. The load is hoisted out of loops, to where `address` is defined.
  Value* Fixed(llvm::Type* type, Value* address, size_t offset);
  Value* Data(Value* buffer) { return Fixed(e.ptr, buffer, offsetof(Buffer, data)); }
  Value* Data(Cell cell);
  Value* IsShared(Value* buffer) { return e.CreateICmpNE(e.Load(e.i64, buffer), e.Int(1)); }
  void Retain(Value* buffer) { e.Store(e.Add(e.Load(e.i64, buffer), e.Int(1)), buffer); }
  void Release(Cell cell);
  void Release(Value* counted, Word::Kind kind);
  /// As Release, but decrements inline and calls only for the last reference. Cold code always calls.
  void ReleaseInline(Value* counted, Word::Kind kind);

  Value* NewTrap(Trap::Kind kind, const Node* node) { return e.getInt32(unit.NewTrap(kind, node)); }
  /// Lets an interrupt end the run here.
  void Poll(const Node* node);
  /// Returns `status()` if the condition holds.
  void ExitIf(Value* condition, function_ref<Value*()> status);
  void FailIf(Value* condition, Trap::Kind kind, const Node* node);

  Unit& unit;
  const Plan& plan;
  Emitter e;
  Value* const call;
  /// How many fields this block has emptied by `ref_take` and not yet stored back. While there are any, nests
  /// do not stop for an interrupt, since the caller would see an empty field.
  int taken_fields = 0;

 private:
  Value* Nothing() { return e.Field(call, offsetof(SorusCall, nothing)); }
  void CallRelease(Value* counted, Word::Kind kind);
  Value* MovableData(Cell cell);

  std::vector<Value*> cells_;
  const Plan::QuietLoop* quiet_loop_ = nullptr;  // Around the current block.
  llvm::DenseMap<const Plan::QuietLoop*, BasicBlock*> preheaders_;
  llvm::DenseMap<const Atom*, Value*> symbols_;
  std::vector<const Atom*> bound_;
  std::vector<size_t> scopes_;
  llvm::DenseMap<std::pair<Value*, size_t>, Value*> fixed_;
};

}  // namespace sorus::native
