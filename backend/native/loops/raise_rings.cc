// Large arrays that a loop exchanges or replaces on each trip, as in `u, new = new, u` or `u = step(u)`.
// Their buffers form a ring, which each trip turns by one place.
#include "backend/native/loops/raiser.h"

namespace sorus::native {

using Kind = Inst::Kind;

SmallVector<Cells, 1> FindRings(const Plan& plan, const llvm::MapVector<Cell, Cell>& successors) {
  auto predecessors = [&](Cell cell) { return llvm::count(llvm::make_second_range(successors), cell); };
  SmallVector<Cells, 1> rings;
  llvm::DenseSet<Cell> placed;
  // A chain that ends with a new array closes too, since that can reuse the buffer which the first cell
  // drops.
  for (bool takes_cycles : {false, true}) {
    for (Cell first : llvm::make_first_range(successors)) {
      if (predecessors(first) > 1) return {};
      if (placed.contains(first) || (!takes_cycles && predecessors(first) > 0)) continue;
      Cells& ring = rings.emplace_back();
      auto next = [&](Cell cell) { return successors.contains(cell) ? successors.lookup(cell) : first; };
      for (Cell cell = first; placed.insert(cell).second; cell = next(cell)) ring.push_back(cell);
      // A parameter that keeps its own buffer cannot also give it away.
      if (!takes_cycles && isa<Parameter>(plan.cell_origins[ring.back()])) return {};
      auto differs = [&](Cell cell) { return plan.cell_types[cell] != plan.cell_types[first]; };
      if (llvm::any_of(ring, differs) || next(ring.back()) != first) return {};
    }
  }
  return rings;
}

void Raiser::OpenRings() {
  out_.is_heavy |= !rings_.empty();
  for (const Cells& ring : rings_) {
    Cells& owners = out_.rings.emplace_back(ring);
    if (!llvm::is_contained(facts_.bodies.lookup(root_).front().makes, ring.back()))
      owners.back() = out_.fresh.emplace_back(
          facts_.plan.NewCell(plan_.cell_types[ring.back()], plan_.cell_origins[ring.back()]));
  }
}

void Raiser::TurnRings(Dim turns) {
  for (auto [ring, owners] : llvm::zip(rings_, out_.rings)) {
    for (auto [place, cell] : llvm::enumerate(ring)) {
      Inst* rotation = b_.Add({.kind = Kind::kRotation,
                               .dtype = plan_.cell_types[cell]->dtype(),
                               .operands = {b_.Index(turns)},
                               .origin = plan_.cell_origins[cell]});
      for (size_t i = 0; i < owners.size(); ++i)
        rotation->operands.push_back(BufferOf(owners[(place + i) % owners.size()]));
      memories_[cell] = in_rings_[cell] = rotation;
    }
  }
}

void Raiser::CloseRings(Dim turns) {
  if (rings_.empty()) return;
  out_.turns = Declare({.kind = Kind::kVariable});
  b_.Set(out_.turns, b_.Index(turns));
  routine_.results.push_back(out_.turns);
  for (auto [ring, owners] : llvm::zip(rings_, out_.rings))
    for (auto [cell, owner] : llvm::zip(ring, owners)) memories_[cell] = BufferOf(owner);
}

bool Raiser::PassInRing(Cell argument, Cell parameter, bool enters) {
  for (const Cells& ring : rings_) {
    const auto* place = llvm::find(ring, parameter);
    if (place == ring.end()) continue;
    Cell next = place + 1 == ring.end() ? ring.front() : place[1];
    // The caller's array cannot be used for another's elements.
    if (enters ? facts_.maybe_lent.contains(argument) || facts_.maybe_absent.contains(parameter)
               : Memory(argument) != in_rings_[next])
      Refuse("it replaces an array", plan_.cell_origins[parameter]);
    return true;
  }
  return false;
}

void Raiser::NoteSuccessor(Cell parameter, const Inst* source) {
  const Cells& parameters = facts_.bodies.lookup(root_).front().makes;
  if (!llvm::is_contained(parameters, parameter) || IsSmall(plan_.cell_types[parameter])) return;
  if (std::optional<Cell> owner = OwnerOf(source)) successors[parameter] = *owner;
}

std::optional<Cell> Raiser::OwnerOf(const Inst* memory) const {
  if (auto found = owners_.find(memory); found != owners_.end()) return found->second;
  bool is_parameter =
      memory->is_global() && llvm::is_contained(facts_.bodies.lookup(root_).front().makes, memory->cell);
  return is_parameter ? std::optional(memory->cell) : std::nullopt;
}

}  // namespace sorus::native
