// Builds the routine of one loop. raise_control.cc has its blocks and jumps, raise_steps.cc what is in them,
// and raise_rings.cc the arrays that it exchanges.
#pragma once

#include "backend/native/abi/layout.h"
#include "backend/native/loops/raise.h"
#include "backend/native/loops/shape.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::native {

/// An array of up to this many elements is copied when it is passed, so it can live in variables.
inline constexpr int64_t kSmallArray = 36;

inline bool IsSmall(Type tensor) {
  return Product(tensor->shape()).constant().value_or(kSmallArray + 1) <= kSmallArray;
}

/// Whether a node makes a short list of real numbers, as a tuple does that is indexed at run time.
bool IsTable(const Node& node);

/// Puts into rings the cells of a loop's header, given the cell from which each takes its next buffer. Empty
/// if they do not all fit.
SmallVector<Cells, 1> FindRings(const Plan& plan, const llvm::MapVector<Cell, Cell>& successors);

class Raiser final : public Environment {
 public:
  /// `copied` has the tensor parameters that have scratch memory of their own. `rings` is from FindRings.
  Raiser(FunctionFacts& facts, const LoopShape& shape, RaisedLoop& out, llvm::DenseSet<Cell>& copied,
         ArrayRef<Cells> rings)
      : Environment(out.routine, facts.plan),
        facts_(facts),
        shape_(shape),
        out_(out),
        copied_(copied),
        rings_(rings),
        root_(shape.blocks().front()),
        b_(out.routine) {}

  void Run();
  Inst* Scalar(Builder& b, Cell cell) override;
  Inst* Memory(Cell cell) override;
  /// The memory of a tensor from before the loop.
  Inst* BufferOf(Cell cell);
  Dim Symbol(const Atom& symbol) override { return symbols_.lookup_or(&symbol, symbol.self); }

  Refusal refusal;
  /// The tensor parameters that turned out to need scratch memory of their own. The result is void if there
  /// are any.
  llvm::DenseSet<Cell> needs_copy;
  /// For those of them that are large arrays of the header, the cell from which each takes its next buffer.
  llvm::MapVector<Cell, Cell> successors;

 private:
  /// What a block has given values to.
  struct Definitions {
    Cells cells;
    SmallVector<const Atom*, 2> symbols;
  };

  void Refuse(const char* text, const Node* culprit);
  Inst* ValueOf(const Node* node);
  /// An integer from before the loop as a sum, if it is one, so that proofs see that `n - 1` is below `n`.
  Inst* Expand(Builder& b, Cell cell);
  Dim DimOf(const Node* node) { return routine_.DimOf(ValueOf(node)); }
  Dim CountOf(Type tensor) { return Translate(Product(tensor->shape())); }

  void Define(Cell cell, Inst* value);
  void Bind(const Node* binder, Dim dim, Inst* value);
  /// A variable, or small scratch, that PlaceDeclarations will put around its uses.
  Inst* Declare(Inst declaration) { return declarations_.emplace_back(routine_.New(std::move(declaration))); }

  // Control flow.

  /// Runs `code`, and then raises the blocks that it may exit to.
  void WithFollowers(ArrayRef<const FuncGraph*> followers, function_ref<void()> code);
  /// A value cannot be used after its loop, so what `target` may need of `loop` goes through variables.
  void ForEachLiveOut(const FuncGraph* loop, const FuncGraph* target,
                      llvm::DenseMap<const void*, Inst*>& variables, bool reads);
  /// Odd, so that it differs from the address of any symbol.
  static const void* KeyOf(Cell cell) { return reinterpret_cast<const void*>((uintptr_t{cell} * 2) + 1); }

  void RaiseBlock(const FuncGraph* block);
  /// Raises all but the last step. `known` has the values of inductions.
  void Enter(const FuncGraph* block, ArrayRef<std::pair<const Parameter*, Dim>> known);
  bool IsBoundSize(const Parameter* parameter, const Word& word) const;
  Inst* VariableOf(const Parameter* parameter, size_t word, DType dtype);
  void RaiseEnd(const FuncGraph* block);
  void Jump(const FuncGraph* from, const FuncGraph* to, const Step& step);
  /// Sets the variables of a block's parameters, and gives its tensors their memory.
  void Pass(const FuncGraph* block, const Step& step);
  void RaiseLoop(const FuncGraph* header, const Step* entry);
  void RaiseTrip(const FuncGraph* header, ArrayRef<std::pair<const Parameter*, Dim>> known,
                 function_ref<void()> end);
  void RaiseCounted(const FuncGraph* header, const CountedLoop& loop, const Step& entry);
  /// The range of a counter that rises by 1 while an induction goes from `start` to `bound`.
  std::pair<Dim, Dim> RangeOfCounter(Dim start, Dim bound, Dim step, bool includes_bound);
  /// A jump out of the routine.
  void Leave(const FuncGraph* target);
  RaisedLoop::Exit HandOver(const FuncGraph* target);

  // Arrays.

  Inst* NewScratch(Type tensor, const Node* origin);
  void Copy(Inst* from, Inst* to, Type tensor);
  void DeclareCopies(const FuncGraph* block);
  /// A parameter shares the memory of its argument if all jumps agree on that, and it has no other name.
  void PassTensors(ArrayRef<std::pair<Cell, Cell>> tensors, const Step& step, bool enters);
  bool IsWritable(const Inst* memory) const;
  void Allocate(const Step& step);

  // Rings.

  void OpenRings();
  /// Gives each cell of a ring the memory that it has after so many trips.
  void TurnRings(Dim turns);
  void CloseRings(Dim turns);
  /// False if the parameter lies in no ring.
  bool PassInRing(Cell argument, Cell parameter, bool enters);
  void NoteSuccessor(Cell parameter, const Inst* source);
  /// The cell whose buffer a memory would be in a ring: one of the header's, or one that a trip makes once.
  std::optional<Cell> OwnerOf(const Inst* memory) const;

  // Steps.

  void RaiseStep(const Step& step);
  void RaiseNest(const Nest& nest);
  void CheckSize(const Node* tensor);
  Inst* Check(Inst* holds, const Node* origin, Trap::Kind trap);
  void RaiseMessage(const Apply& apply, Inst* holds, size_t first);
  void RaiseApply(const Apply& apply);
  void RaiseBind(const Apply& bind);
  void MakeTable(const Apply& list);
  Inst* LengthOf(const Node* list);
  Inst* ItemOf(const Apply& get);
  Inst* RaiseOperation(const Apply& apply);
  /// Puts each declaration at the start of the innermost body that holds all its uses.
  void PlaceDeclarations();

  FunctionFacts& facts_;
  const LoopShape& shape_;
  RaisedLoop& out_;
  const llvm::DenseSet<Cell>& copied_;
  ArrayRef<Cells> rings_;
  const FuncGraph* root_;
  Builder b_;

  const FuncGraph* block_ = nullptr;
  int expanding_ = 0;
  llvm::DenseSet<Cell> own_cells_;
  llvm::DenseMap<Cell, Inst*> values_, memories_;
  llvm::DenseMap<const Atom*, Dim> symbols_;
  llvm::DenseMap<const FuncGraph*, Definitions> definitions_;
  llvm::DenseMap<const FuncGraph*, Inst*> labels_;  // For a header, that of the end of a trip.
  llvm::DenseMap<std::pair<const Node*, size_t>, Inst*> variables_;
  llvm::DenseMap<const void*, Inst*> live_outs_, results_;
  llvm::DenseMap<const Node*, Inst*> tables_;
  llvm::DenseMap<Cell, Cell> fresh_;
  llvm::DenseMap<const Inst*, Cell> owners_;  // Of scratch, for OwnerOf.
  llvm::DenseMap<Cell, Inst*> in_rings_;
  llvm::DenseSet<const Node*> inductions_;
  llvm::DenseSet<const Inst*> writable_;
  std::vector<Inst*> declarations_;
};

}  // namespace sorus::native
