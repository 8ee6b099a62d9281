// Turns the graphs of an ONNX model into ours. A subgraph becomes a closure, and a model-local function a
// function whose parameters are its inputs and then its attributes.
#include <map>

#include "frontend/onnx/dtypes.h"
#include "frontend/onnx/onnx.h"
#include "frontend/onnx/operators.h"
#include "frontend/onnx/weights.h"
#include "ir/limits.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::onnx {
namespace {

using google::protobuf::RepeatedPtrField;
using NodeList = RepeatedPtrField<schema::Node>;

constexpr Diag<> kRecursive{"cycle", "the function calls itself"};
constexpr Diag<StringRef> kStrayReference{"dangling-input",
                                          "the attribute '{0}' refers to one of a function, but is in none"};

/// What a name stands for. A constant is read when it is first needed.
struct Named {
  Node* value = nullptr;
  int producer = -1;
  const schema::Tensor* dense = nullptr;
  const schema::SparseTensor* sparse = nullptr;
};

struct Scope {
  Scope* outer;
  FuncGraph* graph;
  int64_t opset;
  const schema::Graph* source = nullptr;
  llvm::DenseMap<StringRef, Named> names{0U};
  llvm::DenseMap<StringRef, Node*> attributes{0U};              // Of a function.
  llvm::DenseMap<StringRef, const schema::Type*> declared{0U};  // Filled when first needed.
};

bool IsDefaultDomain(StringRef domain) { return domain.empty() || domain == "ai.onnx"; }

/// Whether an attribute is only a note for some tool.
bool IsHint(StringRef attribute) { return attribute.starts_with("__") || attribute == "consumed_inputs"; }

int64_t OpsetOf(const RepeatedPtrField<schema::Opset>& opsets, int64_t fallback) {
  auto found =
      llvm::find_if(opsets, [](const schema::Opset& each) { return IsDefaultDomain(each.domain()); });
  int64_t opset = found == opsets.end() ? fallback : found->version();
  if (opset > kNewestOpset)
    throw kUnsupported(Str("opset ", opset, ", since the newest that Sorus knows is ", kNewestOpset));
  return opset;
}

/// See OpSchema::Misfit.
std::string Misfit(const OpSchema& allowed, const schema::Node& node) {
  SmallVector<StringRef, 8> inputs(node.inputs().begin(), node.inputs().end());
  SmallVector<StringRef, 8> outputs(node.outputs().begin(), node.outputs().end());
  SmallVector<StringRef, 8> attributes;
  for (const schema::Attribute& attribute : node.attributes())
    if (!IsHint(attribute.name())) attributes.push_back(attribute.name());
  return allowed.Misfit(inputs, outputs, attributes);
}

/// Visits the names that a node reads, also inside its subgraphs.
void ForEachRead(const schema::Node& node, function_ref<void(StringRef)> visit) {
  for (const std::string& name : node.inputs()) visit(name);
  for (const schema::Attribute& attribute : node.attributes()) {
    if (!attribute.has_graph()) continue;
    const schema::Graph& graph = attribute.graph();
    llvm::DenseSet<StringRef> own;
    for (const schema::Value& input : graph.inputs()) own.insert(input.name());
    for (const schema::Tensor& tensor : graph.initializers()) own.insert(tensor.name());
    for (const schema::Node& inner : graph.nodes())
      own.insert(inner.outputs().begin(), inner.outputs().end());
    auto free = [&](StringRef name) { own.contains(name) ? void() : visit(name); };
    for (const schema::Node& inner : graph.nodes()) ForEachRead(inner, free);
    for (const schema::Value& output : graph.outputs()) free(output.name());
  }
}

SmallVector<StringRef> OutputsOf(const schema::Graph& graph) {
  return llvm::map_to_vector(graph.outputs(),
                             [](const schema::Value& output) { return StringRef(output.name()); });
}

class Importer {
 public:
  Importer(const model::Request& request, const schema::Model& source, std::shared_ptr<void> owner)
      : a_(request), source_(source), weights_(a_, std::move(owner)) {
    for (const schema::Function& function : source.functions())
      functions_[{function.domain(), function.name(), function.overload()}].source = &function;
  }

  model::Model Run() {
    const schema::Graph& graph = source_.graph();
    // Only the oldest files have an opset without naming it.
    Scope scope{nullptr, a_.NewEntry(), OpsetOf(source_.opsets(), source_.ir_version() < 3 ? 1 : 0), &graph};
    DeclareConstants(scope);
    // An input that has an initializer is optional, and in the oldest files just a weight.
    SmallVector<const schema::Value*> optional;
    for (const schema::Value& input : graph.inputs()) {
      if (!scope.names.contains(input.name())) {
        AddInput(scope, input);
      } else if (source_.ir_version() >= 4) {
        optional.push_back(&input);
      }
    }
    for (const schema::Value* input : optional) {
      Node* fallback = Resolve(scope, input->name(), nullptr);
      if (!isa<Constant>(fallback)) continue;
      scope.names.erase(input->name());
      Parameter* parameter = AddInput(scope, *input);
      parameter->fallback.Set(fallback), parameter->passing = Parameter::Passing::kKeywordOnly;
    }
    SmallVector<StringRef> results(a_.request.results.begin(), a_.request.results.end());
    if (results.empty()) results = OutputsOf(graph);
    a_.model.outputs.assign(results.begin(), results.end());
    SmallVector<Node*> values = AddNodes(scope, graph.nodes(), results);
    for (const schema::Tensor& tensor : graph.initializers())
      if (Named& named = scope.names[tensor.name()];
          a_.request.is_shape_only && named.dense == &tensor && DTypeOfCode(tensor.dtype()))
        a_.model.weights.emplace_back(a_.module.Save(tensor.name()), Resolve(scope, tensor.name(), nullptr));
    return a_.Finish(values);
  }

 private:
  struct Function {
    const schema::Function* source = nullptr;
    FuncGraph* graph = nullptr;
  };

  /// What a node may call: a function, a translator, or neither if it is unknown.
  struct Operator {
    Function* function = nullptr;
    Node* translator = nullptr;
    std::optional<OpSchema> allowed;
  };

  const Location* Locate(const schema::Node& node) {
    // A node need not have a name, but its output has.
    bool is_named = !node.name().empty() || node.outputs().empty();
    return a_.Locate(is_named ? node.name() : node.outputs(0),
                     node.op().empty() ? "?" : StringRef(node.op()));
  }

  /// Null if Sorus has no such type.
  Type TypeOf(const schema::Type& type, function_ref<Dim(StringRef symbol, size_t axis)> name_size) {
    Context& types = a_.types();
    if (type.has_sequence()) {
      Type item = TypeOf(type.sequence().item(), [](StringRef, size_t) { return Dim::Unknown(); });
      return item ? types.List(item) : nullptr;
    }
    if (type.has_optional()) {
      Type item = TypeOf(type.optional().item(), name_size);
      return item ? types.Aggregate(Compound::kUnion, {types.Int(), types.TypeOf(None()), item}) : nullptr;
    }
    std::optional<DType> dtype = DTypeOfCode(type.tensor().dtype());
    if (!dtype || !type.tensor().has_shape()) return dtype ? types.TypeOf(Opaque{dtype}) : nullptr;
    Shape shape;
    for (const schema::Type::Dim& dim : type.tensor().shape().dims())
      shape.push_back(dim.has_size() && dim.size() >= 0 ? Dim(dim.size())
                                                        : name_size(dim.symbol(), shape.size()));
    return types.Tensor(*dtype, shape);
  }

  Parameter* AddInput(Scope& scope, const schema::Value& input) {
    Type type = TypeOf(input.type(),
                       [&](StringRef symbol, size_t axis) { return a_.Symbol(symbol, input.name(), axis); });
    Parameter* parameter = a_.AddInput(scope.graph, input.name(), type ? type : a_.types().TypeOf(Opaque()));
    if (int code = input.type().tensor().dtype(); !type && code)
      a_.Warn(kUnsupported(Str("tensors of type ", NameOfCode(code))).At(parameter->location));
    scope.names[input.name()] = {parameter};
    return parameter;
  }

  Type Declared(Scope& scope, StringRef name) {
    if (scope.source && scope.declared.empty())
      for (const auto* values : {&scope.source->values(), &scope.source->outputs()})
        for (const schema::Value& value : *values) scope.declared[value.name()] = &value.type();
    const schema::Type* type = scope.declared.lookup(name);
    return type ? TypeOf(*type, [&](StringRef symbol, size_t) { return a_.KnownSymbol(symbol); }) : nullptr;
  }

  /// Of two with one name the last counts, as in ONNX Runtime.
  static void DeclareConstants(Scope& scope) {
    const schema::Graph& graph = *scope.source;
    scope.names.reserve(graph.initializers_size() + graph.nodes_size() + graph.inputs_size());
    for (const schema::Tensor& tensor : graph.initializers()) scope.names[tensor.name()] = {.dense = &tensor};
    for (const schema::SparseTensor& tensor : graph.sparse_initializers())
      scope.names[tensor.values().name()] = {.sparse = &tensor};
  }

  Node* OrRefuse(Node* constant, const schema::Tensor& tensor, FuncGraph* graph, const Location* where) {
    return constant ? constant : a_.Refuse(graph, Str("tensors of type ", NameOfCode(tensor.dtype())), where);
  }

  /// `user` is null for a result. Only DequantizeLinear may see packed integers as wider ones.
  Node* Resolve(Scope& inner, StringRef name, const Location* user, bool widens = false) {
    for (Scope* scope = &inner; scope; scope = scope->outer) {
      auto found = scope->names.find(name);
      if (found == scope->names.end()) continue;
      Named& named = found->second;
      bool is_packed = widens && named.dense && !DTypeOfCode(named.dense->dtype());
      if (named.value && !is_packed) return named.value;
      if (named.producer >= 0) throw model::kCycle().At(user);
      const Location* where = a_.Locate(name);
      Node* value =
          named.dense ? weights_.Read(*named.dense, where, widens) : weights_.Read(*named.sparse, where);
      if (is_packed && value) return value;
      return named.value =
                 OrRefuse(value, named.dense ? *named.dense : named.sparse->values(), scope->graph, where);
    }
    if (user) throw model::kDanglingInput(name).At(user);
    auto known = llvm::to_vector(inner.names.keys());
    llvm::sort(known);
    throw model::kNoValue(name, Suggestion(name, known)).At(inner.graph->location);
  }

  /// Gives the values of the results.
  SmallVector<Node*> AddNodes(Scope& scope, const NodeList& nodes, ArrayRef<StringRef> results) {
    llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (depth_ > limits::kModelDepth)
      throw kUnsupported("graphs and functions that nest so deeply").At(scope.graph->location);
    for (auto [i, node] : llvm::enumerate(nodes))
      for (const std::string& name : node.outputs())
        if (!name.empty() && !scope.names.try_emplace(name, Named{.producer = static_cast<int>(i)}).second)
          throw model::kRedefined(name).At(Locate(node));
    auto add_producer = [&](StringRef name, SmallVectorImpl<int>& producers) {
      if (int producer = scope.names.lookup(name).producer; producer >= 0) producers.push_back(producer);
    };
    SmallVector<int> roots;
    if (a_.request.is_shape_only && (scope.graph != a_.model.entry || a_.request.results.empty()))
      llvm::append_range(roots, llvm::seq(nodes.size()));
    for (StringRef name : results) add_producer(name, roots);
    llvm::sort(roots);
    auto dependencies = [&](int i, SmallVectorImpl<int>& producers) {
      ForEachRead(nodes[i], [&](StringRef name) { add_producer(name, producers); });
    };
    for (int i : model::Order(nodes.size(), roots, dependencies,
                              [&](int i) { return model::kCycle().At(Locate(nodes[i])); }))
      AddNode(scope, nodes[i]);
    return llvm::map_to_vector(results, [&](StringRef name) { return Resolve(scope, name, nullptr); });
  }

  void AddNode(Scope& scope, const schema::Node& node) {
    const Location* where = Locate(node);
    SmallVector<StringRef> outputs(node.outputs().begin(), node.outputs().end());
    SmallVector<Node*, 16> operands;
    for (const std::string& name : node.inputs())
      operands.push_back(name.empty() ? a_.module.Const(None())
                                      : Resolve(scope, name, where, node.op() == "DequantizeLinear"));
    const Operator& op = FindOperator(node, scope.opset);
    std::string misfit = op.allowed ? Misfit(*op.allowed, node) : "";
    // Outputs that are left out at the end do not count, unless there can be any number.
    if (op.allowed && op.allowed->max_outputs != OpSchema::kAny)
      while (outputs.size() > 1 && outputs.back().empty()) outputs.pop_back();
    SmallVector<Node*> values;
    if (!misfit.empty()) {
      values = AddUnknown(scope, node, Str(" with ", misfit), where, outputs);
    } else if (op.function) {
      values = CallFunction(scope, node, *op.function, std::move(operands), where, outputs);
    } else if (op.translator) {
      if (op.allowed && operands.size() > op.allowed->max_inputs) operands.truncate(op.allowed->max_inputs);
      for (const schema::Attribute& attribute : node.attributes())
        operands.append({a_.Text(attribute.name()), OperatorAttribute(scope, node, attribute, where)});
      if (node.op() == "Loop") AddDeclaredRanks(node, operands);
      values = a_.Emit(scope.graph, op.translator, std::move(operands), where, outputs);
    } else {
      bool lacks_opset = IsDefaultDomain(node.domain()) && scope.opset < 1;
      values = AddUnknown(scope, node, lacks_opset ? " without an opset" : "", where, outputs);
    }
    for (auto [name, value] : llvm::zip(outputs, values))
      if (!name.empty()) scope.names[name].value = value;
  }

  /// A loop's body may declare its counter and its condition as vectors of one element.
  void AddDeclaredRanks(const schema::Node& loop, SmallVectorImpl<Node*>& operands) {
    for (const schema::Attribute& body : loop.attributes())
      for (auto [name, input] :
           llvm::zip(std::array{"counter_rank", "condition_rank"}, body.graph().inputs()))
        if (const schema::Type::Tensor& type = input.type().tensor(); type.has_shape())
          operands.append({a_.Text(name), a_.module.Int(type.shape().dims_size())});
  }

  /// `detail` follows the operator's name in the error.
  SmallVector<Node*> AddUnknown(Scope& scope, const schema::Node& node, StringRef detail,
                                const Location* where, ArrayRef<StringRef> outputs) {
    auto declared = llvm::map_to_vector(outputs, [&](StringRef name) { return Declared(scope, name); });
    std::string op = IsDefaultDomain(node.domain()) ? node.op() : Str(node.domain(), '.', node.op());
    return a_.EmitUnknown(scope.graph, Str(op, detail), declared, where, outputs);
  }

  const Operator& FindOperator(const schema::Node& node, int64_t opset) {
    auto [known, is_new] = operators_.try_emplace({node.op(), node.domain(), node.overload(), opset});
    Operator& op = known->second;
    if (!is_new) return op;
    if (auto found = functions_.find({node.domain(), node.op(), node.overload()});
        found != functions_.end()) {
      const schema::Function& source = *found->second.source;
      op.function = &found->second;
      op.allowed = OpSchema{AttributesOf(source), static_cast<size_t>(source.inputs_size()),
                            static_cast<size_t>(source.outputs_size())};
    } else if (!IsDefaultDomain(node.domain())) {
      op.translator = a_.Find(Str("onnx.", node.domain(), '.', node.op()));
    } else if (opset >= 1) {
      op.translator = a_.Find(Str("onnx.", NameInOpset(node.op(), opset)));
      op.allowed = FindSchema(node.op(), opset);
    }
    return op;
  }

  Node* OperatorAttribute(Scope& scope, const schema::Node& node, const schema::Attribute& attribute,
                          const Location* where) {
    Node* value = AttributeValue(scope, attribute, where);
    if (!IsDefaultDomain(node.domain()) || !IsDTypeAttribute(attribute.name())) return value;
    return value->integer() ? a_.module.Const(DTypeLiteral(*value->integer(), a_.module))
                            : a_.Call(scope.graph, a_.Find("onnx.dtype"), {a_.Text("code"), value}, where);
  }

  Node* AttributeValue(Scope& scope, const schema::Attribute& attribute, const Location* where) {
    enum Kind : uint8_t { kReal = 1, kInteger, kText, kReals = 6, kIntegers, kTexts };
    if (!attribute.reference().empty()) {
      Scope* function = &scope;
      while (function->outer) function = function->outer;
      if (function->source) throw kStrayReference(attribute.name()).At(where);
      return function->attributes.lookup_or(attribute.reference(), a_.module.Const(None()));
    }
    int kind = attribute.kind();
    if (kind == kInteger || attribute.has_integer()) return a_.module.Int(attribute.integer());
    if (kind == kReal || attribute.has_real())
      return a_.module.Const(Number({DType::kF32}, attribute.real()));
    if (kind == kText || attribute.has_text()) return a_.Text(attribute.text());
    if (kind == kIntegers || attribute.integers_size())
      return a_.List(ArrayRef(attribute.integers().data(), attribute.integers_size()));
    if (kind == kReals || attribute.reals_size())
      return a_.List(ArrayRef(attribute.reals().data(), attribute.reals_size()));
    if (kind == kTexts || attribute.texts_size()) return a_.Text(llvm::join(attribute.texts(), ","));
    if (attribute.has_tensor())
      return OrRefuse(weights_.Read(attribute.tensor(), where), attribute.tensor(), scope.graph, where);
    if (attribute.has_sparse_tensor())
      return OrRefuse(weights_.Read(attribute.sparse_tensor(), where), attribute.sparse_tensor().values(),
                      scope.graph, where);
    // None would let a translator take its default for a value of some other kind.
    return attribute.has_graph() ? Subgraph(scope, attribute, where) : a_.module.Const(Opaque());
  }

  Node* Subgraph(Scope& outer, const schema::Attribute& attribute, const Location* where) {
    const schema::Graph& graph = attribute.graph();
    Scope scope{&outer, a_.module.NewFunction(attribute.name(), outer.graph), outer.opset, &graph};
    scope.graph->location = where;
    DeclareConstants(scope);
    for (const schema::Value& input : graph.inputs())
      if (!scope.names.contains(input.name()))
        scope.names[input.name()] = {a_.module.AddParameter(scope.graph, input.name())};
    a_.Return(scope.graph, AddNodes(scope, graph.nodes(), OutputsOf(graph)));
    return scope.graph;
  }

  static SmallVector<StringRef> AttributesOf(const schema::Function& function) {
    SmallVector<StringRef> names(function.attributes().begin(), function.attributes().end());
    for (const schema::Attribute& attribute : function.defaults()) names.push_back(attribute.name());
    return names;
  }

  FuncGraph* GraphOf(Function& function, int64_t opset, const Location* where) {
    if (function.graph && !function.graph->result()) throw kRecursive().At(where);
    if (function.graph) return function.graph;
    const schema::Function& source = *function.source;
    function.graph = a_.module.NewFunction(Str(source.domain(), '.', source.name()));
    function.graph->location = where;
    Scope scope{nullptr, function.graph, OpsetOf(source.opsets(), opset)};
    for (const std::string& name : source.inputs())
      scope.names[name] = {a_.module.AddParameter(scope.graph, name)};
    for (StringRef name : AttributesOf(source))
      scope.attributes[name] = a_.module.AddParameter(scope.graph, "");
    SmallVector<StringRef> outputs(source.outputs().begin(), source.outputs().end());
    a_.Return(scope.graph, AddNodes(scope, source.nodes(), outputs));
    return scope.graph;
  }

  SmallVector<Node*> CallFunction(Scope& scope, const schema::Node& node, Function& function,
                                  SmallVector<Node*, 16> arguments, const Location* where,
                                  ArrayRef<StringRef> outputs) {
    const schema::Function& source = *function.source;
    Node* none = a_.module.Const(None());
    arguments.resize(source.inputs_size(), none);
    for (StringRef name : AttributesOf(source)) {
      arguments.push_back(none);
      for (const auto* attributes : {&source.defaults(), &node.attributes()})
        for (const schema::Attribute& attribute : *attributes)
          if (attribute.name() == name) arguments.back() = AttributeValue(scope, attribute, where);
    }
    Node* tuple = a_.Call(scope.graph, a_.module.Const(&kMakeTuple), arguments, where);
    return a_.Emit(scope.graph, a_.Find("model.call"), {GraphOf(function, scope.opset, where), tuple}, where,
                   outputs);
  }

  model::Assembler a_;
  const schema::Model& source_;
  Weights weights_;
  std::map<std::tuple<StringRef, StringRef, StringRef>, Function> functions_;
  std::map<std::tuple<StringRef, StringRef, StringRef, int64_t>, Operator> operators_;
  int depth_ = 0;
};

}  // namespace

Result<model::Model> Import(StringRef bytes, const model::Request& request) {
  auto arena = std::make_shared<google::protobuf::Arena>();
  auto* source = google::protobuf::Arena::CreateMessage<schema::Model>(arena.get());
  if (bytes.size() > INT_MAX)
    return model::kBadModel(request.file.name, "is over 2 GB, so its weights must go in other files");
  if (!source->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !source->has_graph() ||
      (source->opsets().empty() && source->ir_version() >= 3))
    return model::kBadModel(request.file.name, "is not an ONNX model, or has been cut off");
  return model::Catching([&] { return Importer(request, *source, arena).Run(); });
}

}  // namespace sorus::onnx
