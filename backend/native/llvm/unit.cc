#include "backend/native/llvm/unit.h"

#include "abstract/types/context.h"
#include "backend/native/abi/layout.h"
#include "backend/native/llvm/emit_function.h"
#include "backend/native/llvm/tidy.h"
#include "backend/writes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/FunctionComparator.h"

namespace sorus::native {
namespace {

constexpr Diag<std::string, std::string> kUnknownLoopPass{"unknown-pass",
                                                          "the loop IR has no pass named '{0}', only {1}"};

bool HasRecursion(FuncGraph* entry) {
  llvm::DenseSet<const FuncGraph*> earlier;
  bool found = false;
  // The order puts each graph before those that it calls, unless they form a cycle.
  for (FuncGraph* graph : ReachableGraphs(entry)) {
    if (!graph->is_block()) earlier.insert(graph);
    ForEachInput(*graph, [&](Node* input) { found |= earlier.contains(dyn_cast<FuncGraph>(input)); });
  }
  return found;
}

/// LLVM's own structural hash leaves out vector constants, and many nests differ only in those.
uint64_t HashOf(const llvm::Function& function) {
  llvm::hash_code hash = 0;
  for (const llvm::Instruction& each : llvm::instructions(function)) {
    hash = llvm::hash_combine(hash, each.getOpcode(), each.getType());
    for (const llvm::Value* operand : each.operands())
      if (isa<llvm::Constant>(operand)) hash = llvm::hash_combine(hash, operand);
  }
  return hash;
}

}  // namespace

Unit::Unit(const Module& source, const Machine& machine, const NativeOptions& options)
    : machine(machine),
      dims(ContextOf(source).dims()),
      schedule{{machine.vector_bytes, machine.has_masks}, options.strict_fp, nullptr, options.last_loop_pass},
      profile(options.profile),
      source_(source) {
  context.setDiscardValueNames(true);
  machine.Adopt(module);
}

Status Unit::Emit() {
  SmallVector<StringRef> passes = ListLoopPasses();
  if (!schedule.last_pass.empty() && !llvm::is_contained(passes, schedule.last_pass))
    return kUnknownLoopPass(schedule.last_pass, llvm::join(passes, ", "));
  Stager stager(dims);
  Folder folder(interface.folded);
  auto emit = [&](FuncGraph* graph, llvm::Function* function) -> Status {
    SORUS_TRY(std::unique_ptr<Plan> plan, MakePlan(graph, stager, folder, interface.lends));
    std::vector<Remark> remarks;
    RaisedLoops loops =
        ScheduleLoops(*plan, interface.lends, function->getName() == kEntrySymbol, dims, schedule, remarks);
    if (profile) llvm::append_range(profile->remarks, remarks);
    EmitFunction(*this, *plan, loops, function);
    return Ok();
  };
  interface.lends = NeedsLending(source_.roots.front());
  interface.recursive = HasRecursion(source_.roots.front());
  auto* type =
      llvm::FunctionType::get(llvm::Type::getInt32Ty(context), llvm::PointerType::get(context, 0), false);
  SORUS_CHECK(emit(source_.roots.front(),
                   llvm::Function::Create(type, llvm::Function::ExternalLinkage, kEntrySymbol, module)));
  while (!waiting_.empty()) {
    FuncGraph* graph = waiting_.pop_back_val();
    SORUS_CHECK(emit(graph, functions_[graph]));
  }
  return Ok();
}

llvm::Function* Unit::FunctionOf(FuncGraph* graph) {
  llvm::Function*& function = functions_[graph];
  if (function) return function;
  SmallVector<llvm::Type*> types{llvm::PointerType::get(context, 0)};
  SmallVector<Word> layout = LayoutOfParameters(*graph);
  for (auto [word, in_register] : llvm::zip(layout, InRegisters(layout)))
    if (in_register) types.push_back(TypeOf(context, word));
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(context), types, false);
  // The prefix keeps the program's names apart from the C library's.
  function = llvm::Function::Create(type, llvm::Function::InternalLinkage, "graph." + graph->name, module);
  function->setCallingConv(llvm::CallingConv::Tail);
  waiting_.push_back(graph);
  return function;
}

llvm::Function* Unit::NewTask() {
  llvm::Type *ptr = llvm::PointerType::get(context, 0), *i64 = llvm::Type::getInt64Ty(context);
  auto* type = llvm::FunctionType::get(llvm::Type::getVoidTy(context), {ptr, i64, i64, ptr, i64, i64}, false);
  return llvm::Function::Create(type, llvm::Function::InternalLinkage, "nest", module);
}

llvm::Function* Unit::FinishTask(llvm::Function* function) {
  Tidy(*function, machine.has_masks);
  uint64_t hash = HashOf(*function);
  llvm::GlobalNumberState numbers;
  for (auto [_, known] : llvm::make_range(nests_.equal_range(hash)))
    if (llvm::FunctionComparator(known, function, &numbers).compare() == 0) {
      function->eraseFromParent();
      return known;
    }
  nests_.emplace(hash, function);
  return function;
}

llvm::Constant* Unit::Global(llvm::Constant* value) {
  llvm::Constant*& global = globals_[value];
  if (!global)
    global = new llvm::GlobalVariable(module, value->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                      value, "table");
  return global;
}

llvm::Constant* Unit::Table(ArrayRef<int64_t> values) {
  return Global(llvm::ConstantDataArray::get(context, values));
}

llvm::Constant* Unit::Global(const OwningWords& words) {
  ItemLayout layout = words.layout();
  auto number = [&](int64_t value) { return llvm::ConstantInt::get(llvm::Type::getInt64Ty(context), value); };
  return Global(llvm::ConstantStruct::getAnon(
      {number(layout.words), number(layout.buffers), number(layout.objects), Table(words.owning)}));
}

const PublicationForm& Unit::FormOf(Type key, Type value) {
  auto [found, is_new] = form_indices_.try_emplace({key, value}, interface.forms.size());
  int64_t key_number = key_numbers_.try_emplace(key, key_numbers_.size()).first->second;
  if (is_new)
    interface.forms.push_back({std::ssize(interface.forms) + 1, key_number, key, value, ObjectLayout(value)});
  return interface.forms[found->second];
}

size_t Unit::SizeIndex(const Atom& symbol) {
  auto [found, is_new] = size_indices_.try_emplace(&symbol, interface.sizes.size());
  if (is_new) interface.sizes.push_back(&symbol);
  return found->second;
}

size_t Unit::ConstantIndex(const Array& array) {
  auto [found, is_new] = constant_indices_.try_emplace(&array, interface.constants.size());
  if (is_new) interface.constants.push_back(&array);
  return found->second;
}

TrapId Unit::NewTrap(Trap::Kind kind, const Node* node) {
  interface.traps.push_back({kind, node});
  return interface.traps.size() - 1;
}

}  // namespace sorus::native
