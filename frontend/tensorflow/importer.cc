#include "frontend/tensorflow/importer.h"

#include "frontend/tensorflow/operators.h"
#include "ir/limits.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::tensorflow {
namespace {

constexpr Diag<StringRef> kNoFunction{"dangling-input", "the library has no function '{0}'"};
constexpr Diag<> kRecursive{"unsupported", "unsupported: a function that calls itself",
                            ErrorKind::kUnsupported};
constexpr Diag<> kNoValue{"dangling-input", "nothing gives it a value"};

/// "node", "node:1", ...
std::vector<std::string> NamesOf(const schema::Node& node, size_t count) {
  std::vector<std::string> names(count, node.name());
  for (size_t i = 1; i < count; ++i) names[i] += Str(':', i);
  return names;
}

/// Whether an attribute is only a note for some tool.
bool IsHint(StringRef attribute) { return attribute.starts_with("_"); }

SmallVector<StringRef> Refs(ArrayRef<std::string> names) { return {names.begin(), names.end()}; }

}  // namespace

Importer::Importer(const model::Request& request, const schema::Graph& source, std::shared_ptr<void> owner)
    : a(request), owner_(std::move(owner)), main_(a.NewEntry(), source.node()) {
  // That of TensorFlow 2.22.
  constexpr int kNewestVersion = 2474;
  if (int needed = source.versions().min_consumer(); needed > kNewestVersion)
    throw kUnsupported(Str("a graph that needs version ", needed, ", since the newest that Sorus knows is ",
                           kNewestVersion));
  for (const schema::Function& function : source.library().function())
    functions_[function.signature().name()].source = &function;
  Index(main_);
}

void Importer::Index(Scope& scope) {
  scope.places.reserve(scope.nodes.size());
  for (auto [i, node] : llvm::enumerate(scope.nodes))
    if (!scope.places.try_emplace(node.name(), i).second)
      throw model::kRedefined(node.name()).At(Locate(node));
}

void Importer::Feed(StringRef value, StringRef name, schema::DataType code, const schema::Shape* shape) {
  std::optional<DType> dtype = DTypeOf(code);
  Type type = a.types().TypeOf(Opaque{dtype});
  if (dtype && shape && !shape->unknown_rank()) {
    Shape sizes;
    for (const schema::Shape::Dim& dim : shape->dim())
      sizes.push_back(dim.size() >= 0 ? Dim(dim.size()) : a.Symbol(dim.name(), name, sizes.size()));
    type = a.types().Tensor(*dtype, sizes);
  }
  Reference reference(value);
  Parameter* input = a.AddInput(main_.graph, name, type);
  // A sparse or ragged input names no single value.
  if (!value.empty() && !main_.fed.try_emplace({reference.node, reference.index}, input).second)
    throw model::kRedefined(value).At(input->location);
}

bool Importer::IsBookkeeping(StringRef value) const {
  // A saver wraps its nodes in a few identities, and a cycle of those must not hold this up.
  constexpr int kMaxIdentities = 4;
  for (int depth = 0; depth <= kMaxIdentities; ++depth) {
    int place = main_.places.lookup_or(Reference(value).node, -1);
    if (place < 0) return false;
    const schema::Node& node = main_.nodes[place];
    StringRef op = node.op();
    if (op != "Identity" || node.input().empty())
      return op.starts_with("Save") || op.starts_with("Restore") || op.ends_with("Summary") ||
             op == "MergeV2Checkpoints" || op == "VarIsInitializedOp";
    // What it waits for comes last.
    value = node.input(node.input_size() - 1);
  }
  return false;
}

void Importer::FeedPlaceholders() {
  for (const schema::Node& node : main_.nodes) {
    int target = IsAssignment(node) ? main_.places.lookup_or(Reference(node.input(0)).node, -1) : -1;
    if (target < 0 || !IsVariable(main_.nodes[target]) || IsBookkeeping(node.input(1))) continue;
    if (auto [known, is_new] = initialisers_.try_emplace(main_.nodes[target].name(), &node); !is_new)
      known->second = nullptr;
  }
  for (const schema::Node& node : main_.nodes) {
    if (!IsPlaceholder(node) && (!IsVariable(node) || initialisers_.lookup(node.name()))) continue;
    const schema::Attribute &shape = AttributeOf(node, "shape"),
                            &dtypes = AttributeOf(node, "_handle_dtypes");
    const auto& shapes = AttributeOf(node, "_handle_shapes").list().shape();
    if (AttributeOf(node, "dtype").type() != schema::DT_RESOURCE) {
      Feed(node.name(), node.name(), AttributeOf(node, "dtype").type(),
           shape.has_shape() ? &shape.shape() : nullptr);
    } else {
      Feed(node.name(), node.name(), dtypes.list().type_size() ? dtypes.list().type(0) : schema::DT_INVALID,
           shapes.empty() ? nullptr : &shapes[0]);
    }
  }
}

bool Importer::IsKnown(const schema::Node& node) { return a.Find(Str("tf.", node.op())); }

std::vector<std::string> Importer::Sinks() {
  llvm::DenseSet<StringRef> read;
  // A value that an effect only waits for is read too, unless the effect is that of grouping them.
  for (const schema::Node& node : main_.nodes)
    for (const std::string& input : node.input())
      if (node.op() != "NoOp" || !StringRef(input).starts_with("^")) read.insert(Reference(input).node);
  std::vector<std::string> sinks, leaves;
  for (const schema::Node& node : main_.nodes) {
    if (read.contains(node.name()) || IsAssignment(node) || IsVariable(node) || IsBookkeeping(node.name()))
      continue;
    size_t count = functions_.contains(node.op())
                       ? functions_[node.op()].source->signature().output_arg_size()
                       : CountOutputs(node);
    llvm::append_range(node.input().empty() && (IsPlaceholder(node) || node.op() == "Const") ? leaves : sinks,
                       NamesOf(node, count));
  }
  return sinks.empty() ? leaves : sinks;
}

model::Model Importer::Finish(ArrayRef<std::string> names, ArrayRef<std::string> values,
                              bool with_all_nodes) {
  a.model.outputs = names;
  return a.Finish(AddNodes(main_, Refs(values), {}, with_all_nodes));
}

SmallVector<StringRef> Importer::InputsOf(const Scope& scope, const schema::Node& node) const {
  const schema::Node* initialiser = &scope == &main_ ? initialisers_.lookup(node.name()) : nullptr;
  if (initialiser) return {initialiser->input(1)};
  // The first closes a loop of TensorFlow 1, and the other inputs of the second only make its message.
  if (node.op() == "NextIteration") return {};
  SmallVector<StringRef> inputs(node.input().begin(), node.input().end());
  if (node.op() == "Assert" && !inputs.empty())
    inputs.erase(std::remove_if(inputs.begin() + 1, inputs.end(),
                                [](StringRef input) { return !input.starts_with("^"); }),
                 inputs.end());
  return inputs;
}

SmallVector<Node*> Importer::AddNodes(Scope& scope, ArrayRef<StringRef> results, ArrayRef<StringRef> effects,
                                      bool with_all_nodes) {
  llvm::SaveAndRestore depth(depth_, depth_ + 1);
  if (depth_ > limits::kModelDepth)
    throw kUnsupported("functions that nest so deeply").At(scope.graph->location);
  scope.results.assign(results);
  auto add_places = [&](ArrayRef<StringRef> references, SmallVectorImpl<int>& places) {
    for (StringRef text : references)
      if (int place = scope.places.lookup_or(Reference(text).node, -1);
          place >= 0 && !scope.Fed(Reference(text)))
        places.push_back(place);
  };
  SmallVector<int> roots;
  for (int i : llvm::seq(with_all_nodes ? scope.nodes.size() : 0))
    if (!scope.fed.contains({scope.nodes[i].name(), 0})) roots.push_back(i);
  add_places(results, roots), add_places(effects, roots);
  llvm::sort(roots);
  for (int i : model::Order(
           scope.nodes.size(), roots,
           [&](int i, SmallVectorImpl<int>& places) { add_places(InputsOf(scope, scope.nodes[i]), places); },
           [&](int i) { return model::kCycle().At(Locate(scope.nodes[i])); }))
    scope.values[i] = AddNode(scope, scope.nodes[i]);
  return llvm::map_to_vector(results, [&](StringRef text) { return Resolve(scope, text, nullptr); });
}

Node* Importer::Resolve(Scope& scope, StringRef text, const Location* user) {
  Reference reference(text);
  if (Node* fed = scope.Fed(reference)) return fed;
  if (int place = scope.places.lookup_or(reference.node, -1); place >= 0) {
    if (reference.is_control && user) return nullptr;
    size_t index = OutputIndex(scope.nodes[place], reference);
    if (!reference.port.empty() && !IsKnown(scope.nodes[place]) &&
        !functions_.contains(scope.nodes[place].op())) {
      const auto& read = scope.read[reference.node];
      index = llvm::find(read, std::pair(reference.port, reference.index)) - read.begin();
    } else if (auto callee = functions_.find(scope.nodes[place].op());
               callee != functions_.end() && !reference.port.empty()) {
      const auto& ports = callee->second.source->signature().output_arg();
      index = llvm::find_if(ports, [&](const auto& port) { return port.name() == reference.port; }) -
              ports.begin();
    }
    if (index < scope.values[place].size()) return scope.values[place][index];
  }
  if (user) throw model::kDanglingInput(text).At(user);
  auto known =
      llvm::map_to_vector(scope.nodes, [](const schema::Node& node) { return StringRef(node.name()); });
  throw model::kNoValue(text, Suggestion(reference.node, known)).At(scope.graph->location);
}

SmallVector<Node*> Importer::AddNode(Scope& scope, const schema::Node& node) {
  const Location* where = Locate(node);
  SmallVector<Node*, 16> operands;
  for (StringRef input : InputsOf(scope, node))
    if (Node* value = Resolve(scope, input, where); !input.starts_with("^")) operands.push_back(value);
  auto emit = [&](Node* callee, size_t count) {
    return a.Emit(scope.graph, callee, std::move(operands), where, Refs(NamesOf(node, count)));
  };

  if (std::string misfit = Misfit(node); !misfit.empty()) {
    size_t count = CountOutputs(node);
    return a.EmitUnknown(scope.graph, Str(node.op(), " with ", misfit), SmallVector<Type>(count), where,
                         Refs(NamesOf(node, count)));
  }
  if (IsVariable(node) && operands.empty() && restore) operands = {restore(node, where)};
  if (IsVariable(node) || IsPlaceholder(node)) {
    if (operands.empty() || !operands[0]) throw kNoValue().At(where);
    return emit(a.Find("tf.Identity"), 1);
  }
  if (IsAssignment(node) && &scope == &main_ &&
      initialisers_.lookup(Reference(node.input(0)).node) == &node) {
    operands.resize(1);
    return emit(a.Find("tf.Identity"), 1);
  }
  if (node.op() == "PlaceholderWithDefault" && &scope == &main_ && operands.size() == 1) {
    const auto* given = dyn_cast<Apply>(operands[0]);
    if (given && given->callee() == a.Find("tf.Const") && given->size() == 1 &&
        isa<Constant>(given->operand(0))) {
      const schema::Attribute& shape = AttributeOf(node, "shape");
      Feed(node.name(), node.name(), AttributeOf(node, "dtype").type(),
           shape.has_shape() ? &shape.shape() : nullptr);
      Parameter* input = main_.graph->parameters().back();
      input->fallback.Set(given->operand(0)), input->passing = Parameter::Passing::kKeywordOnly;
      return {input};
    }
  }
  if (functions_.contains(node.op())) {
    operands = {GraphOf(node.op(), where), a.Call(scope.graph, a.module.Const(&kMakeTuple), operands, where)};
    return emit(a.Find("model.call"), functions_[node.op()].source->signature().output_arg_size());
  }
  Node* callee = a.Find(Str("tf.", node.op()));
  if (!callee) return AddUnknown(scope, node, where);
  if (node.op() == "Const") {
    operands = {AttributeValue(scope, AttributeOf(node, "value"), where)};
    return emit(callee, 1);
  }
  for (const schema::Node::Entry& entry : node.attr())
    if (!IsHint(entry.key()))
      operands.append({a.Text(entry.key()), AttributeValue(scope, entry.value(), where)});
  return emit(callee, CountOutputs(node));
}

std::string Importer::Misfit(const schema::Node& node) {
  auto [known, is_new] = schemas_.try_emplace(node.op());
  if (is_new && !functions_.contains(node.op())) known->second = FindSchema(node.op());
  if (!known->second) return "";
  SmallVector<StringRef, 8> inputs, attributes;
  for (StringRef input : node.input())
    if (!input.starts_with("^")) inputs.push_back(input);
  for (const schema::Node::Entry& entry : node.attr())
    if (!IsHint(entry.key())) attributes.push_back(entry.key());
  return known->second->Misfit(inputs, {}, attributes);
}

/// Only the references to such a node tell how many outputs it has.
SmallVector<Node*> Importer::AddUnknown(Scope& scope, const schema::Node& node, const Location* where) {
  constexpr size_t kMaxOutputs = 1 << 16;
  auto note = [&](StringRef text) {
    Reference reference(text);
    auto& read = scope.read[reference.node];
    if (!reference.is_control && !llvm::is_contained(read, std::pair(reference.port, reference.index)))
      read.emplace_back(reference.port, reference.index);
  };
  if (scope.read.empty()) {
    llvm::for_each(scope.results, note);
    for (const schema::Node& each : scope.nodes) llvm::for_each(each.input(), note);
  }
  size_t count = std::max<size_t>(scope.read[node.name()].size(), 1);
  for (auto [_, index] : scope.read[node.name()]) count = std::max(count, std::min(index + 1, kMaxOutputs));
  return a.EmitUnknown(scope.graph, node.op(), SmallVector<Type>(count), where, Refs(NamesOf(node, count)));
}

Node* Importer::AttributeValue(Scope& scope, const schema::Attribute& attribute, const Location* where) {
  switch (const schema::Attribute::List& list = attribute.list(); attribute.value_case()) {
    case schema::Attribute::kS: return a.Text(attribute.s());
    case schema::Attribute::kI: return a.module.Int(attribute.i());
    case schema::Attribute::kB: return a.module.Const(Number::Bool(attribute.b()));
    case schema::Attribute::kF: return a.module.Const(Number({DType::kF32}, attribute.f()));
    case schema::Attribute::kTensor: return ReadTensor(attribute.tensor(), owner_, a, scope.graph, where);
    case schema::Attribute::kFunc: return GraphOf(attribute.func().name(), where);
    case schema::Attribute::kPlaceholder:
      throw kUnsupported("a function that has attributes of its own").At(where);
    case schema::Attribute::kType:
      return DTypeOf(attribute.type()) ? a.module.Const(NumberType{*DTypeOf(attribute.type())})
                                       : a.Text(NameOf(attribute.type()));
    case schema::Attribute::kShape:
      if (!attribute.shape().unknown_rank()) return a.List(ArrayRef(SizesOf(attribute.shape())));
      break;
    case schema::Attribute::kList:
      if (list.i_size()) return a.List(ArrayRef(list.i().data(), list.i_size()));
      if (list.f_size()) return a.List(ArrayRef(list.f().data(), list.f_size()));
      if (list.func_size()) {
        auto graphs = llvm::map_to_vector(
            list.func(), [&](const auto& each) -> Node* { return GraphOf(each.name(), where); });
        return a.Call(scope.graph, a.module.Const(&kMakeTuple), graphs, where);
      }
      break;
    default: break;
  }
  return a.module.Const(None());
}

FuncGraph* Importer::GraphOf(StringRef name, const Location* where) {
  auto found = functions_.find(name);
  if (found == functions_.end()) throw kNoFunction(name).At(where);
  Function& function = found->second;
  if (function.graph && !function.graph->result()) throw kRecursive().At(where);
  if (function.graph) return function.graph;
  const schema::Function& source = *function.source;
  Scope scope(function.graph = a.module.NewFunction(name == "main" ? "main_" : name), source.node_def());
  scope.graph->location = where;
  Index(scope);
  for (const auto& parameter : source.signature().input_arg())
    scope.fed[{parameter.name(), 0}] = a.module.AddParameter(scope.graph, "");
  llvm::DenseMap<StringRef, StringRef> returned;
  for (const schema::Function::Entry& entry : source.ret()) returned[entry.key()] = entry.value();
  auto results = llvm::map_to_vector(source.signature().output_arg(), [&](const auto& port) {
    return returned.lookup_or(port.name(), port.name());
  });
  auto effects =
      llvm::map_to_vector(source.control_ret(), [](const auto& entry) { return StringRef(entry.value()); });
  a.Return(scope.graph, AddNodes(scope, results, effects, a.request.is_shape_only));
  return scope.graph;
}

}  // namespace sorus::tensorflow
