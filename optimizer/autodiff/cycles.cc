#include "optimizer/autodiff/cycles.h"

#include "ir/blocks.h"
#include "llvm/ADT/SCCIterator.h"
#include "ops/ops.h"

namespace sorus::autodiff {
namespace {

struct Vertex {
  FuncGraph* block = nullptr;
  SmallVector<Vertex*, 2> successors;
};

// NOLINTBEGIN(readability-identifier-naming): LLVM prescribes the names.
struct VertexTraits {
  using NodeRef = Vertex*;
  using ChildIteratorType = Vertex**;
  static Vertex* getEntryNode(Vertex* root) { return root; }
  static Vertex** child_begin(Vertex* vertex) { return vertex->successors.begin(); }
  static Vertex** child_end(Vertex* vertex) { return vertex->successors.end(); }
};
// NOLINTEND(readability-identifier-naming)

/// The header takes a number that chooses an entry, and then the parameters of all the entries.
void AddHeader(Workspace& w, ArrayRef<FuncGraph*> entries, function_ref<Type(Type)> loosen) {
  FuncGraph* header = w.module().NewBlock("dispatch", entries[0]->function());
  Node* choice = w.module().AddParameter(header, "entry", w.types().Int());
  SmallVector<SmallVector<Node*>> slots(entries.size());
  for (auto [own, entry] : llvm::zip(slots, entries))
    for (Parameter* parameter : entry->parameters())
      own.push_back(
          w.module().AddParameter(header, parameter->name, NameSizes(w.types(), loosen(parameter->type))));
  for (auto [number, entry] : llvm::enumerate(entries)) {
    for (Apply* jump : Callers(entry)) {
      w.MoveBefore(jump);
      SmallVector<Node*> arguments{w.Int(number)};
      for (auto [other, own] : llvm::enumerate(slots))
        for (auto [i, slot] : llvm::enumerate(own))
          arguments.push_back(other == number
                                  ? jump->operand(i)
                                  : w.Emit(kUndefined, {}, NameSizes(w.types(), loosen(slot->type))));
      w.Redirect(jump, header, arguments);
    }
  }
  w.MoveTo(header);
  Dispatch(w, choice, entries.size(), [&](size_t i) { JumpTo(w, entries[i], slots[i]); });
}

}  // namespace

std::vector<std::vector<FuncGraph*>> CyclesAmong(ArrayRef<FuncGraph*> blocks) {
  std::vector<Vertex> vertices(blocks.size());
  Vertex root;
  llvm::DenseMap<const FuncGraph*, Vertex*> vertex_of;
  for (auto [vertex, block] : llvm::zip(vertices, blocks))
    vertex.block = block, root.successors.push_back(vertex_of[block] = &vertex);
  for (Vertex& vertex : vertices)
    if (IsJump(vertex.block->result()))
      for (FuncGraph* target : Targets(*vertex.block->tail()))
        if (Vertex* successor = vertex_of.lookup(target)) vertex.successors.push_back(successor);
  std::vector<std::vector<FuncGraph*>> cycles;
  for (auto each = llvm::scc_iterator<Vertex*, VertexTraits>::begin(&root); !each.isAtEnd(); ++each)
    if (each.hasCycle())
      llvm::append_range(cycles.emplace_back(), llvm::map_range(*each, [](Vertex* v) { return v->block; }));
  return cycles;
}

void MakeReducible(Workspace& w, ArrayRef<FuncGraph*> blocks, function_ref<Type(Type)> loosen) {
  for (std::vector<std::vector<FuncGraph*>> work = CyclesAmong(blocks); !work.empty();) {
    std::vector<FuncGraph*> cycle = std::move(work.back());
    work.pop_back();
    llvm::DenseSet<const FuncGraph*> inside(llvm::from_range, cycle);
    SmallVector<FuncGraph*> entries = llvm::filter_to_vector(cycle, [&](FuncGraph* block) {
      return llvm::any_of(Callers(block), [&](Apply* jump) { return !inside.contains(jump->parent()); });
    });
    entries.size() == 1 ? llvm::erase(cycle, entries[0]) : AddHeader(w, entries, loosen);
    llvm::append_range(work, CyclesAmong(cycle));
  }
}

void Dispatch(GraphBuilder& b, Node* choice, size_t count, function_ref<void(size_t)> jump) {
  for (size_t i = 0; i + 1 < count; ++i) {
    auto [chosen, other] = Branch(b, b.Call(kEqual, {choice, b.Int(i)}));
    b.MoveTo(chosen);
    jump(i);
    b.MoveTo(other);
  }
  jump(count - 1);
}

}  // namespace sorus::autodiff
