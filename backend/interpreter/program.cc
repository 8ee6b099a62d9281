#include "backend/interpreter/program.h"

#include "abstract/types/symbols.h"
#include "backend/writes.h"
#include "ir/blocks.h"

namespace sorus::interpreter {
namespace {

using Code = Instruction::Code;
using Numbering = llvm::DenseMap<const Node*, uint32_t>;

/// Makes each value that owns memory leave its slot as soon as no path reads it again.
class Releaser {
 public:
  Releaser(Function& function, const std::vector<bool>& owns)
      : blocks_(function.blocks), owns_(owns), live_in_(blocks_.size()) {}

  void Run() {
    FindLiveIn();
    for (BasicBlock& block : blocks_) Mark(block);
  }

 private:
  bool Owns(Input input) const { return input.source != Input::Source::kConstant && owns_[input.slot]; }

  /// A value is live on every path back from a use to its one definition.
  void FindLiveIn() {
    std::vector<SmallVector<uint32_t, 2>> predecessors(blocks_.size()), readers(owns_.size());
    std::vector<uint32_t> home(owns_.size());
    for (auto [index, block] : llvm::enumerate(blocks_)) {
      for (Slot slot : block.parameters) home[slot] = index;
      for (const Instruction& instruction : block.instructions) {
        if (instruction.output != Instruction::kNoSlot) home[instruction.output] = index;
        for (const Edge& edge : instruction.edges) predecessors[edge.block].push_back(index);
        for (Input input : instruction.inputs)
          if (Owns(input)) readers[input.slot].push_back(index);
      }
    }
    for (auto [slot, work] : llvm::enumerate(readers)) {
      while (!work.empty()) {
        uint32_t block = work.pop_back_val();
        if (block == home[slot] || (!live_in_[block].empty() && live_in_[block].back() == slot)) continue;
        live_in_[block].push_back(slot);
        work.append(predecessors[block]);
      }
    }
  }

  void Mark(BasicBlock& block) {
    llvm::SmallDenseSet<Slot, 16> live;
    auto& edges = block.instructions.back().edges;
    for (const Edge& edge : edges) live.insert_range(live_in_[edge.block]);
    for (Edge& edge : edges)
      for (Slot slot : live)
        if (!llvm::binary_search(live_in_[edge.block], slot)) edge.released.push_back(slot);

    std::vector<Instruction> reversed;
    auto define = [&](Slot slot) {
      if (slot != Instruction::kNoSlot && owns_[slot] && !live.erase(slot))
        reversed.push_back({.code = Code::kRelease, .inputs = {{slot, Input::Source::kLastUse}}});
    };
    for (Instruction& instruction : llvm::reverse(block.instructions)) {
      define(instruction.output);
      for (Input& input : llvm::reverse(instruction.inputs))
        if (Owns(input) && live.insert(input.slot).second) input.source = Input::Source::kLastUse;
      reversed.push_back(std::move(instruction));
    }
    for (Slot slot : block.parameters) define(slot);
    std::ranges::reverse(reversed);
    block.instructions = std::move(reversed);
  }

  std::vector<BasicBlock>& blocks_;
  const std::vector<bool>& owns_;
  std::vector<SmallVector<Slot, 4>> live_in_;  // Sorted.
};

class Translator {
 public:
  Translator(FuncGraph* graph, Program& program, Numbering& globals)
      : graph_(graph), regions_(graph), program_(program), globals_(globals) {}

  Function Run() && {
    WalkBinders(graph_, [&](Node* node, ArrayRef<const Atom*> bound, const SymbolSet&) {
      slots_[node] = NewSlot(!node->type->is_scalar() && !node->type->literal<None>());
      if (!bound.empty()) bound_[node].assign(bound);
      for (const Atom* symbol : bound)
        if (!function_.symbols.contains(symbol)) function_.symbols[symbol] = NewSlot(false);
    });
    function_.slots = owns_.size();
    function_.blocks.resize(regions_.all().size());
    for (FuncGraph* block : regions_.all()) TranslateBlock(block);
    Releaser(function_, owns_).Run();
    return std::move(function_);
  }

 private:
  Slot NewSlot(bool owns) {
    owns_.push_back(owns);
    return owns_.size() - 1;
  }

  Input InputOf(const Node* node) {
    const auto* constant = dyn_cast<Constant>(node);
    if (!constant) return {slots_.lookup(node), Input::Source::kSlot};
    auto [known, is_new] = globals_.try_emplace(node, program_.constants.size());
    if (is_new) program_.constants.push_back(DatumOf(constant->value()));
    return {known->second, Input::Source::kConstant};
  }

  Instruction& Emit(Code code, const Node* origin, ArrayRef<Node*> inputs) {
    Instruction instruction{.code = code, .type = origin->type, .location = origin->location};
    for (Node* input : inputs) instruction.inputs.push_back(InputOf(input));
    return function_.blocks[current_].instructions.emplace_back(std::move(instruction));
  }

  void BindSymbols(Node* node) {
    if (bound_.contains(node)) Emit(Code::kBind, node, node).symbols = bound_[node];
  }

  void TakeParameter(Node* node) {
    function_.blocks[current_].parameters.push_back(slots_[node]);
    BindSymbols(node);
  }

  void TranslateBlock(FuncGraph* block) {
    current_ = regions_.order(block);
    for (Parameter* parameter : block->parameters()) TakeParameter(parameter);
    Apply* opener = regions_.opener(block);
    for (Apply& apply : block->body()) {
      if (!Targets(apply).empty()) {
        TranslateBranch(apply);
        if (apply.is_tail()) return;
      } else if (!apply.primitive() && apply.is_tail() && !opener && !apply.type->is_never()) {
        // A call that never returns only looks like a tail call, since whatever followed it is gone.
        Emit(Code::kTailCall, &apply, apply.operands()).function = globals_.lookup(apply.callee());
        return;
      } else {
        TranslateApply(apply);
      }
    }
    Instruction& exit = Emit(opener ? Code::kJump : Code::kReturn, block, block->result());
    if (opener) exit.edges.push_back({continuations_.lookup(opener)});
  }

  void TranslateBranch(Apply& apply) {
    Instruction& branch = apply.is(kSwitch) ? Emit(Code::kSwitch, &apply, apply.operand(0))
                                            : Emit(Code::kJump, &apply, apply.operands());
    for (FuncGraph* target : Targets(apply)) branch.edges.push_back({regions_.order(target)});
    if (apply.is_tail()) return;
    current_ = continuations_[&apply] = function_.blocks.size();
    function_.blocks.emplace_back();
    TakeParameter(&apply);
  }

  void TranslateApply(Apply& apply) {
    SmallVector<Node*, 4> operands = apply.operands();
    bool is_scalar = OperatorOf(&apply) && apply.type->is_scalar() && operands.size() <= 3 &&
                     llvm::all_of(operands, [](Node* operand) { return operand->type->is_scalar(); });
    Code code = is_scalar ? Code::kScalar : apply.primitive() ? Code::kPrimitive : Code::kCall;
    Instruction& instruction = Emit(code, &apply, operands);
    instruction.output = slots_[&apply];
    instruction.primitive = apply.primitive();
    if (code == Code::kCall) instruction.function = globals_.lookup(apply.callee());
    if (apply.is(kPublish)) instruction.type = apply.operand(1)->type;
    if (std::optional<MaskedWrite> masked = MaskedWrite::Match(apply)) {
      instruction.code = Code::kMaskedWrite;
      instruction.inputs.push_back(InputOf(masked->mask));
      instruction.inputs.push_back({static_cast<Slot>(program_.constants.size()), Input::Source::kConstant});
      program_.constants.emplace_back(Number::Int(masked->stores_if));
    }
    instruction.symbols = bound_.lookup(&apply);
    BindSymbols(&apply);
  }

  FuncGraph* graph_;
  Regions regions_;
  Program& program_;
  Numbering& globals_;  // Functions and constants.
  Function function_;
  uint32_t current_ = 0;
  Numbering slots_;
  Numbering continuations_;  // The basic block that takes an opener's value.
  llvm::DenseMap<const Node*, SmallVector<const Atom*, 0>> bound_;
  std::vector<bool> owns_;  // Whether a slot's value may hold memory.
};

}  // namespace

Datum DatumOf(const Literal& literal) {
  if (const auto* number = std::get_if<Number>(&literal)) return *number;
  if (const auto* array = std::get_if<const Array*>(&literal)) return **array;
  if (const auto* text = std::get_if<StringRef>(&literal)) return Datum(text->str());
  return {};
}

Program Translate(const Module& module) {
  FuncGraph* entry = module.roots.front();
  std::vector<FuncGraph*> functions = ReachableGraphs(entry);
  llvm::erase_if(functions, [](FuncGraph* graph) { return graph->is_block(); });
  Numbering globals;
  for (auto [index, function] : llvm::enumerate(functions)) globals[function] = index;
  Program program{.lends = NeedsLending(entry)};
  for (Parameter* parameter : entry->parameters()) program.parameters.push_back(parameter->type);
  for (FuncGraph* function : functions)
    program.functions.push_back(Translator(function, program, globals).Run());
  return program;
}

}  // namespace sorus::interpreter
