#include "abstract/builders/type_check.h"

#include "abstract/builders/builder.h"
#include "abstract/types/symbols.h"
#include "ir/blocks.h"
#include "ir/verifier.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kMissingType{"missing-type", "{0} needs a type"};
constexpr Diag<> kNotFirstOrder{"not-first-order",
                                "a typed graph may call only primitives, blocks and top-level graphs"};
constexpr Diag<size_t, size_t> kArgumentCount{"wrong-argument-count",
                                              "the graph takes {0} arguments, not {1}"};
constexpr Diag<StringRef, Type, Type> kTypeMismatch{"type-mismatch", "{0} has type {1}, but {2} is declared",
                                                    "ValueError"};
constexpr Diag<Type, Type> kResultsDiffer{"type-mismatch", "one path gives {0}, and another {1}",
                                          "ValueError"};
constexpr Diag<Type> kBadCondition{"wrong-operand", "operand 0 of switch must be a bool, not {0}"};
constexpr Diag<StringRef, Type> kUnboundSymbol{"unbound-symbol", "nothing binds {0} in {1}"};
constexpr Diag<> kAfterNever{"unreachable-code", "an application of type never must end its block"};

/// Whether a node may stand as a value in a typed graph.
bool IsData(const Node* node) { return !isa<FuncGraph>(node) && !node->literal<Name>(); }

bool IsFirstOrder(const Apply& apply) {
  if (apply.is(kSwitch)) return apply.size() == 0 || IsData(apply.operand(0));
  const auto* graph = dyn_cast<FuncGraph>(apply.callee());
  return (apply.primitive() || (graph && (graph->is_block() || !graph->parent()))) &&
         llvm::all_of(apply.operands(), IsData);
}

/// What must hold before any type is read.
Status CheckForm(const Module& module) {
  SORUS_CHECK(VerifyStructure(module));
  for (FuncGraph* graph : ReachableGraphs(module.roots)) {
    for (Parameter* parameter : graph->parameters())
      if (!parameter->type) return kMissingType("a parameter").At(parameter->location);
    if (!IsData(graph->result())) return kNotFirstOrder().At(graph->location);
    for (Apply& apply : graph->body()) {
      if (!IsFirstOrder(apply)) return kNotFirstOrder().At(apply.location);
      auto* callee = dyn_cast<FuncGraph>(apply.callee());
      if (callee && callee->parameters().size() != apply.size())
        return kArgumentCount(callee->parameters().size(), apply.size()).At(apply.location);
    }
  }
  return Ok();
}

/// The type that a call of a function gives, with unknown for the sizes that only the run decides.
Type ResultOf(Types& types, const Apply& call) {
  Substitution arguments;
  arguments.MatchCall(call);
  ForEachSymbol(call.callee()->type, [&](const Atom& symbol) {
    if (symbol.is_local() && !arguments.contains(symbol)) arguments.Set(symbol, Dim::Unknown());
  });
  return arguments(types, call.callee()->type);
}

/// Types one function. An opener waits until all the blocks of its region have their types.
class Completer {
 public:
  Completer(Module& module, FuncGraph* function) : b_(module), function_(function), regions_(function) {}

  Status Run() {
    for (Parameter* parameter : function_->parameters()) Note(parameter);
    Open(nullptr);
    while (!stack_.empty()) {
      Region& region = stack_.back();
      SORUS_CHECK(region.blocks.empty() ? Close() : Step(region));
    }
    return Ok();
  }

 private:
  struct Region {
    Apply* opener;
    ArrayRef<FuncGraph*> blocks;  // Those still to do.
    FuncGraph::Body::iterator next;
    size_t outer_symbols;
  };

  void Note(const Node* node) {
    ForEachSymbol(node->type, [&](const Atom& symbol) { order_.try_emplace(&symbol, order_.size()); });
  }

  void Open(Apply* opener) {
    ArrayRef<FuncGraph*> blocks = regions_.blocks(opener);
    Start(stack_.emplace_back(Region{opener, blocks, {}, order_.size()}));
  }

  void Start(Region& region) {
    for (Parameter* parameter : region.blocks[0]->parameters()) Note(parameter);
    region.next = region.blocks[0]->body().begin();
  }

  Status Step(Region& region) {
    if (region.next == region.blocks[0]->body().end()) {
      region.blocks.consume_front();
      if (!region.blocks.empty()) Start(region);
      return Ok();
    }
    Apply* apply = &*region.next++;
    if (IsJump(apply)) return Ok();
    if (!Targets(*apply).empty()) {
      Open(apply);
      return Ok();
    }
    if (apply->type) {
      Note(apply);
      return Ok();
    }
    if (!apply->primitive()) {
      if (!apply->callee()->type) return kMissingType("a recursive graph's result").At(apply->location);
      apply->type = NameSizes(b_.types(), ResultOf(b_.types(), *apply));
      Note(apply);
      return Ok();
    }
    b_.MoveBefore(apply);
    Result<Node*> typed =
        Catch([&]() -> Result<Node*> { return b_.Call(*apply->primitive(), apply->operands()); });
    if (!typed.ok()) return typed.error().At(apply->location);
    (*typed)->name = apply->name;
    apply->ReplaceUsesWith(*typed);
    apply->Erase();
    Note(*typed);
    return Ok();
  }

  Status Close() {
    Region region = stack_.pop_back_val();
    Node* owner = region.opener ? static_cast<Node*>(region.opener) : function_;
    if (!owner->type) {
      SORUS_TRY(owner->type, JoinResults(region));
    }
    Note(owner);
    for (FuncGraph* block : regions_.blocks(region.opener))
      if (IsJump(block->result()) && !block->result()->type) block->result()->type = owner->type;
    return Ok();
  }

  Result<Type> JoinResults(const Region& region) {
    Types& types = b_.types();
    Type joined = types.Never();
    for (FuncGraph* block : regions_.blocks(region.opener)) {
      if (IsJump(block->result())) continue;
      Type type = block->result()->type;
      Substitution inner;
      ForEachSymbol(type, [&](const Atom& symbol) {
        if (order_.lookup(&symbol) >= region.outer_symbols) inner.Set(symbol, Dim::Unknown());
      });
      Type wider = types.Join(joined, inner(types, type));
      if (!wider) return kResultsDiffer(joined, type).At(block->location);
      joined = wider;
    }
    return NameSizes(types, joined);
  }

  GraphBuilder b_;
  FuncGraph* function_;
  Regions regions_;
  SmallVector<Region> stack_;
  llvm::DenseMap<const Atom*, size_t> order_;  // The order in which symbols were first seen.
};

bool IsPolynomial(Dim dim) {
  return llvm::all_of(dim.terms(), [](const Term& term) {
    return llvm::all_of(term.factors, [](const Atom* atom) { return atom->kind == Atom::Kind::kSymbol; });
  });
}

/// Whether two dims may be taken as equal. Only polynomials have a canonical form, so other dims agree unless
/// they provably differ. So do dims that a run-time check has compared (`checked`).
bool Agree(Dim formal, Dim actual, bool checked) {
  if (formal.is_unknown() || formal == actual) return true;
  if (actual.is_unknown()) return false;
  return (checked || !IsPolynomial(formal) || !IsPolynomial(actual)) && !ProvablyDifferent(formal, actual);
}

class Checker {
 public:
  Checker(Types& types, FuncGraph* function, const SymbolSet& globals)
      : types_(types), function_(function), globals_(globals), regions_(function) {}

  Status Run() {
    if (!function_->type) return kMissingType("a graph's result").At(function_->location);
    for (FuncGraph* block : regions_.all())
      for (Apply& apply : block->body())
        if (!apply.type && !IsJump(&apply)) return kMissingType("an application").At(apply.location);
    SORUS_CHECK(CheckSymbols());
    for (FuncGraph* block : regions_.all()) {
      for (Apply& apply : block->body())
        if (Status status = CheckApply(apply); !status.ok()) return status.error().At(apply.location);
      if (IsJump(block->result())) continue;
      Node* owner = regions_.opener(block) ? static_cast<Node*>(regions_.opener(block)) : function_;
      if (Status status = CheckFits("the result", block->result()->type, owner); !status.ok())
        return status.error().At(block->location);
    }
    return Ok();
  }

 private:
  Status CheckScope(const Node* node, const SymbolSet& scope) {
    Status status = Ok();
    ForEachSymbol(node->type, [&](const Atom& symbol) {
      if (!(symbol.is_local() ? scope : globals_).contains(&symbol))
        status = kUnboundSymbol(symbol.name, node->type).At(node->location);
    });
    if (llvm::is_contained(node->type->shape(), Dim::Unknown()))
      return kUnboundSymbol("?", node->type).At(node->location);
    return status;
  }

  Status CheckSymbols() {
    Status status = Ok();
    WalkBinders(function_, [&](Node* node, ArrayRef<const Atom*> bound, const SymbolSet& scope) {
      if (status.ok()) status = CheckScope(node, scope);
      if (bound.empty()) return;
      bound_[isa<Parameter>(node) ? ParametersOf(node->parent()) : node].insert_range(bound);
      auto* apply = dyn_cast<Apply>(node);
      if (status.ok() && apply && apply->primitive() &&
          !llvm::is_contained({&kSwitch, &kBind, &kListGet, &kRefLoad, &kRefTake, &kUndefined},
                              apply->primitive()))
        status = kUnboundSymbol(bound[0]->name, node->type).At(node->location);
    });
    SORUS_CHECK(status);
    SymbolSet scope = bound_.lookup(ParametersOf(function_));
    ForEachBareSymbol(function_->type, [&](const Atom& symbol) {
      if (scope.insert(&symbol).second) bound_[function_].insert(&symbol);
    });
    return CheckScope(function_, scope);
  }

  /// The key under which the symbols of all a graph's parameters are kept.
  static const Node* ParametersOf(const FuncGraph* graph) {
    return graph->parameters().empty() ? nullptr : graph->parameters()[0];
  }

  void Match(Substitution& values, const Node* binder, Type formal, Type actual) const {
    if (auto bound = bound_.find(binder); bound != bound_.end())
      values.Match(formal, actual, [&](const Atom& symbol) { return bound->second.contains(&symbol); });
  }

  static Status CheckFits(StringRef what, Type actual, Type formal, const Substitution& values,
                          bool checked = false) {
    auto agree = [&](Dim pattern, Dim dim) {
      bool takes_any = dim.is_unknown() && pattern.symbol() && values.contains(*pattern.symbol());
      return takes_any || Agree(values(pattern), dim, checked);
    };
    return Conforms(actual, formal, agree) ? Status(Ok()) : kTypeMismatch(what, actual, formal);
  }

  Status CheckFits(StringRef what, Type actual, const Node* declared, bool checked = false) const {
    Substitution values;
    Match(values, declared, declared->type, actual);
    return CheckFits(what, actual, declared->type, values, checked);
  }

  Status CheckApply(Apply& apply) {
    if (!apply.is_tail() && apply.type->is_never()) return kAfterNever();
    if (apply.is(kSwitch)) {
      Type condition = apply.operand(0)->type;
      if (!condition->is_scalar() || condition->dtype() != DType::kBool) return kBadCondition(condition);
      return Ok();
    }
    if (auto* callee = dyn_cast<FuncGraph>(apply.callee())) return CheckCall(apply, callee);
    SmallVector<Node*, 4> operands = apply.operands();
    InferContext cx(types_, *apply.primitive(), operands);
    SORUS_TRY(Type inferred, Infer(cx, apply.type));
    return CheckFits("the application", inferred, &apply, !cx.requirements.empty());
  }

  Status CheckCall(Apply& call, FuncGraph* callee) {
    Substitution values;
    if (!callee->is_block()) values.MatchCall(call);
    for (auto [i, parameter] : llvm::enumerate(callee->parameters()))
      Match(values, ParametersOf(callee), parameter->type, call.operand(i)->type);
    for (auto [i, parameter] : llvm::enumerate(callee->parameters()))
      SORUS_CHECK(CheckFits(Str("argument ", i), call.operand(i)->type, parameter->type, values));
    if (callee->is_block()) return Ok();
    if (!callee->type) return kMissingType("a graph's result").At(callee->location);
    return CheckFits("the call", ResultOf(types_, call), &call);
  }

  Types& types_;
  FuncGraph* function_;
  const SymbolSet& globals_;
  Regions regions_;
  llvm::DenseMap<const Node*, SymbolSet> bound_;
};

}  // namespace

bool IsFirstOrder(const Module& module) {
  return llvm::all_of(ReachableGraphs(module.roots), [](const FuncGraph* graph) {
    return llvm::all_of(graph->parameters(), [](const Parameter* p) { return p->type != nullptr; }) &&
           llvm::all_of(graph->body(), [](const Apply& apply) { return IsFirstOrder(apply); }) &&
           IsData(graph->result());
  });
}

Status CompleteTypes(Module& module) {
  SORUS_CHECK(CheckForm(module));
  std::vector<FuncGraph*> graphs = ReachableGraphs(module.roots);
  for (FuncGraph* graph : llvm::reverse(graphs))
    if (!graph->is_block()) SORUS_CHECK(Completer(module, graph).Run());
  return Ok();
}

Status Verify(const Module& module) {
  SORUS_CHECK(CheckForm(module));
  SymbolSet globals;
  for (const FuncGraph* entry : ArrayRef(module.roots).take_front())
    for (Parameter* parameter : entry->parameters())
      ForEachBareSymbol(parameter->type, [&](const Atom& symbol) { globals.insert(&symbol); });
  for (FuncGraph* graph : ReachableGraphs(module.roots))
    if (!graph->is_block()) SORUS_CHECK(Checker(ContextOf(module), graph, globals).Run());
  return Ok();
}

}  // namespace sorus
