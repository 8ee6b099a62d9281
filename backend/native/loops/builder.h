// Makes and copies instructions of the loop IR.
#pragma once

#include "backend/native/loops/ir.h"

namespace sorus::native {

class Builder {
 public:
  using Code = function_ref<void()>;

  /// Appends to a body of `parent`.
  Builder(Routine& routine, Inst* parent, Body& body) : routine(routine), parent_(parent), body_(&body) {}
  explicit Builder(Routine& routine) : Builder(routine, routine.root(), routine.root()->body) {}

  Inst* parent() const { return parent_; }
  Inst* Add(Inst inst) { return Append(routine.New(std::move(inst))); }
  /// Takes an instruction that is in no body.
  Inst* Append(Inst* inst);
  /// Runs `code` with the builder at the end of a body of `parent`.
  void Inside(Inst* parent, Body& body, Code code);

  Inst* Constant(Number number) { return routine.Constant(number); }
  Inst* Bool(bool value) { return Constant(Number::Bool(value)); }
  Inst* Index(Dim index);
  /// Any operation but a cast.
  Inst* Compute(ScalarOp op, ArrayRef<Inst*> operands);
  Inst* Cast(Inst* value, DType dtype);
  Inst* Select(Inst* condition, Inst* a, Inst* b) { return Compute(ScalarOp::kSelect, {condition, a, b}); }
  Inst* Not(Inst* condition) { return Compute(ScalarOp::kInvert, condition); }
  /// Null stands for true, as it does in a mask.
  Inst* And(Inst* a, Inst* b) { return a && b ? Compute(ScalarOp::kAnd, {a, b}) : a ? a : b; }
  Inst* Less(Dim a, Dim b) { return Compute(ScalarOp::kLess, {Index(a), Index(b)}); }
  Inst* AtMost(Dim a, Dim b) { return Compute(ScalarOp::kLessEqual, {Index(a), Index(b)}); }
  /// to - from, or 0 if that is negative. A distance that an i64 cannot hold counts as the greatest that it
  /// can.
  Inst* Distance(Inst* from, Inst* to);
  /// Names an integer that is known to lie in a range. Dims that use the name do not see how it is computed.
  Dim Opaque(Inst* integer, Interval range);
  Inst* Any(Inst* condition);
  Inst* Fold(ScalarOp op, Inst* vector, unsigned lanes, Inst* mask = nullptr);

  /// Declares a variable, and sets it.
  Inst* Variable(Inst* first, unsigned lanes = 0);
  Inst* Get(Inst* variable);
  Inst* Set(Inst* variable, Inst* value, Inst* mask = nullptr);
  Inst* Scratch(DType dtype, Dim count, const Node* origin);
  Inst* Load(Inst* memory, DType dtype, Dim offset, Inst* mask = nullptr);
  Inst* Store(Inst* memory, Dim offset, Inst* value, Inst* mask = nullptr);

  Inst* If(Inst* condition, Code then, Code otherwise = {});
  Inst* Block(function_ref<void(Inst* label)> code);
  void Exit(Inst* label) { Add({.kind = Inst::Kind::kExit, .target = label}); }
  void ExitIf(Inst* condition, Inst* label);
  Inst* While(Code code);
  Inst* For(Dim begin, Dim end, function_ref<void(Dim counter)> code);
  /// `code` gets the ends of its share of [0, count).
  Inst* Parallel(Dim count, Dim work, const Node* origin, function_ref<void(Dim begin, Dim end)> code);
  Dim Part(Inst::PartEnd which);

  Routine& routine;

 private:
  Inst* parent_;
  Body* body_;
};

/// Puts what `code` builds in the place of an instruction, which it may append again.
void Replace(Routine& routine, Inst* old, function_ref<void(Builder&)> code);
void InsertBefore(Routine& routine, Inst* next, function_ref<void(Builder&)> code);
void InsertAfter(Routine& routine, Inst* previous, function_ref<void(Builder&)> code);

/// Makes a value a copy of another, which Simplify then puts in its place.
void Become(Inst* value, Inst* other);
/// Turns a load into a get, and a store into a set.
void BecomeVariableAccess(Inst* access, Inst* variable);
/// Takes out the instructions inside `scope` that are `unwanted`.
void EraseIf(Inst* scope, function_ref<bool(const Inst*)> unwanted);

/// Copies instructions. A copy refers to the copies of whatever was copied before it.
class Cloner {
 public:
  explicit Cloner(Builder& b) : b_(b) {}

  /// The copies use `replacement`, and the original is not copied.
  void Map(const Inst* original, Inst* replacement) { insts_[original] = replacement; }
  /// The atom may be a symbol or an operation.
  void Map(const Atom* original, Dim replacement) { atoms_[original] = replacement; }
  Inst* operator[](Inst* original) const { return insts_.lookup_or(original, original); }
  Dim operator[](Dim dim) const;

  Inst* Clone(const Inst* inst);
  void Clone(const Body& body);

  /// If set, sees each instruction first, and gives whether it has built something in its place.
  function_ref<bool(const Inst*)> intercept;

 private:
  Builder& b_;
  llvm::DenseMap<const Inst*, Inst*> insts_;
  llvm::SmallDenseMap<const Atom*, Dim, 8> atoms_;
};

/// A copy that stands in no body, but has the surroundings of the original. `intercept` is as for a Cloner.
Inst* TrialCopy(Routine& routine, Inst* original,
                function_ref<bool(Builder&, Cloner&, const Inst*)> intercept = {});

/// Replaces the atoms for which `replace` gives a dim. The others are simplified if their operands change.
Dim RewriteAtoms(Dim dim, function_ref<std::optional<Dim>(const Atom&)> replace);
/// Applies a function to each dim of an instruction.
void RewriteDims(Inst& inst, function_ref<Dim(Dim)> rewrite);

}  // namespace sorus::native
