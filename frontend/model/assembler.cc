#include "frontend/model/assembler.h"

#include "abstract/builders/tracer.h"
#include "ir/limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "runtime/values/canonical.h"

namespace sorus::model {
namespace {

constexpr Diag<StringRef, std::string> kUnknownOperators{
    "unknown-operator", "unsupported: the operator{0} {1}", ErrorKind::kUnsupported};

/// Dims are Python expressions, so these cannot be their symbols.
constexpr StringRef kReserved =
    " False None True and as assert async await break broadcast class continue def del elif else except "
    "finally for "
    "from global if import in inf is lambda max min nan nonlocal not or pass raise return try while with "
    "yield ";

std::string Identifier(StringRef text) {
  std::string name;
  for (bool is_text = llvm::json::isUTF8(text); char c : text) {
    bool is_letter = llvm::isAlnum(c) || (is_text && !llvm::isASCII(c));
    if (is_letter || (!name.empty() && (c == '_' || name.back() != '_'))) name += is_letter ? c : '_';
  }
  return name.empty() || llvm::isDigit(name[0]) ? "n" + name : name;
}

}  // namespace

std::vector<int> Order(int count, ArrayRef<int> roots,
                       function_ref<void(int, SmallVectorImpl<int>&)> dependencies,
                       function_ref<Error(int)> cycle) {
  if (count > limits::kModelNodes)
    throw kUnsupported(Str("a graph of more than ", limits::kModelNodes, " nodes"));
  enum State : uint8_t { kNew, kOpen, kDone };
  std::vector<State> states(count);
  std::vector<int> order;
  // A node's complement stands for the moment at which all that it depends on is done.
  for (SmallVector<int> stack(llvm::reverse(roots)); !stack.empty();) {
    int node = stack.pop_back_val();
    if (node < 0) {
      states[order.emplace_back(~node)] = kDone;
    } else if (states[node] == kOpen) {
      throw cycle(node);
    } else if (states[node] == kNew) {
      states[node] = kOpen;
      stack.push_back(~node);
      size_t first = stack.size();
      dependencies(node, stack);
      std::reverse(stack.begin() + first, stack.end());
    }
  }
  return order;
}

const Location* Assembler::Locate(StringRef node, StringRef op) {
  return module.Locate(types().sources.AddNode(request.file, node, op));
}

Dim Assembler::Symbol(StringRef name, StringRef input, size_t axis) {
  bool is_named = !name.empty() && !llvm::is_contained<StringRef>({"?", "None", "-1"}, name);
  if (is_named && symbols_.contains(name)) return KnownSymbol(name);
  std::string own = is_named ? Identifier(name) : Identifier(Str(input, '_', axis));
  while (kReserved.contains(Str(' ', own, ' ')) ||
         !model.spellings.try_emplace(own, is_named ? name : own).second)
    own += '_';
  Dim symbol = types().dims().Symbol(own);
  if (is_named) symbols_[module.Save(name)] = symbol;
  return symbol;
}

Node* Assembler::Constant(DType dtype, ArrayRef<int64_t> shape, std::shared_ptr<void> data) {
  Array array(dtype, Extents(shape.begin(), shape.end()), std::move(data));
  // A shape-only analysis reads only small constants, so the others stay on the disk.
  if (array.data() && (!request.is_shape_only || array.size() <= kSmallArray)) array = Canonical(array);
  if (array.size() > kSmallArray || (!array.data() && array.size() > 0))
    return module.Const(types().Keep(std::move(array)));
  return shape.empty() ? module.Const(ElementOf(array, 0))
                       : module.Const(types().Keep(dtype, shape, array.data()));
}

Node* Assembler::Find(StringRef path) {
  auto [known, is_new] = callees_.try_emplace(path);
  if (is_new && Must(request.library.Find(path)).index() != 0) known->second = module.Const(Name{path});
  return known->second;
}

Node* Assembler::Call(FuncGraph* graph, Node* callee, ArrayRef<Node*> operands, const Location* location) {
  Apply* apply = module.NewApply(callee, operands, location);
  graph->Insert(apply);
  return apply;
}

SmallVector<Node*> Assembler::Emit(FuncGraph* graph, Node* callee, SmallVector<Node*, 16> operands,
                                   const Location* location, ArrayRef<StringRef> outputs) {
  if (outputs.size() != 1) operands.append({Text("outputs"), module.Int(std::ssize(outputs))});
  Node* whole = Call(graph, callee, operands, location);
  SmallVector<Node*> values;
  for (auto [i, name] : llvm::enumerate(outputs)) {
    values.push_back(outputs.size() == 1
                         ? whole
                         : Call(graph, module.Const(&kTupleGetItem), {whole, module.Int(i)}, location));
    values.back()->name = module.Save(name);
  }
  return values;
}

SmallVector<Node*> Assembler::EmitUnknown(FuncGraph* graph, StringRef op, ArrayRef<Type> declared,
                                          const Location* location, ArrayRef<StringRef> outputs) {
  unknown_.try_emplace(module.Save(op), location);
  Type whole = types().Tuple(
      llvm::map_to_vector(declared, [&](Type type) { return type ? type : types().TypeOf(Opaque()); }));
  return Emit(graph, Find("model.unknown"), {Text("operator"), Text(op), Text("types"), Text(Str(whole))},
              location, outputs);
}

Node* Assembler::Refuse(FuncGraph* graph, const std::string& what, const Location* location) {
  return Call(graph, Find("model.refuse"), {Text("what"), Text(what)}, location);
}

void Assembler::Warn(const Error& error) {
  if (!request.is_shape_only) throw Error(error);
  model.warnings.emplace_back(*error).is_warning = true;
}

FuncGraph* Assembler::NewEntry() {
  model.entry = module.NewFunction("main");
  model.entry->location = Locate("");
  module.roots = {model.entry};
  return model.entry;
}

Parameter* Assembler::AddInput(FuncGraph* graph, StringRef name, Type type) {
  Parameter* input = module.AddParameter(graph, name, type);
  input->location = Locate(name);
  return input;
}

void Assembler::Return(FuncGraph* graph, ArrayRef<Node*> values) {
  graph->SetResult(Call(graph, module.Const(&kMakeTuple), values, nullptr));
}

Model Assembler::Finish(ArrayRef<Node*> results) {
  if (!request.is_shape_only && !unknown_.empty()) {
    Error error = kUnknownOperators(unknown_.size() > 1 ? "s" : "", llvm::join(unknown_.keys(), ", "));
    for (auto [op, location] : llvm::drop_begin(unknown_))
      error = error.WithNote("is unknown too", location->span);
    throw error.At(unknown_.front().second);
  }
  SmallVector<Node*> operands{Text("list")};
  llvm::append_range(operands, results);
  model.entry->SetResult(Call(model.entry, module.Const(Name{"core.make"}), operands, nullptr));
  // An input that the results do not need may be left out.
  for (Parameter* input : model.entry->parameters())
    if (input->unused() && !input->fallback.get()) input->fallback.Set(module.Const(None()));
  return std::move(model);
}

Result<Model> Catching(function_ref<Model()> import) {
  try {
    return import();
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace sorus::model
