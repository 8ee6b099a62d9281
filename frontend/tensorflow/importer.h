// Turns TensorFlow's graphs and functions into ours. A variable stands for its value, so nothing may write to
// one.
#pragma once

#include <functional>

#include "frontend/model/op_schema.h"
#include "frontend/tensorflow/nodes.h"

namespace sorus::tensorflow {

/// Its functions throw their errors.
class Importer {
 public:
  /// `owner` keeps the messages alive.
  Importer(const model::Request& request, const schema::Graph& source, std::shared_ptr<void> owner);

  /// Adds an input that stands in the place of one output of a node.
  void Feed(StringRef value, StringRef name, schema::DataType dtype, const schema::Shape* shape);
  /// Feeds each placeholder, and each variable that nothing in the graph gives a value.
  void FeedPlaceholders();
  /// Gives a variable the value of an assignment to it.
  void Initialise(StringRef variable, const schema::Node& assignment) {
    initialisers_[variable] = &assignment;
  }
  /// The values that no node reads.
  std::vector<std::string> Sinks();
  /// `names` are those of the outputs, and `values` say where they are.
  model::Model Finish(ArrayRef<std::string> names, ArrayRef<std::string> values, bool with_all_nodes);

  model::Assembler a;
  /// The value of a variable's node, or null if it has none from elsewhere.
  std::function<Node*(const schema::Node&, const Location*)> restore;

 private:
  /// Whether a value of the main graph only serves to save, restore or log.
  bool IsBookkeeping(StringRef value) const;
  struct Scope {
    Scope(FuncGraph* graph, const NodeList& nodes) : graph(graph), nodes(nodes), values(nodes.size()) {}

    /// Null if no input stands for it.
    Node* Fed(const Reference& value) const { return fed.lookup({value.node, value.index}); }

    FuncGraph* graph;
    const NodeList& nodes;
    llvm::DenseMap<StringRef, int> places;
    /// The inputs, by the node and the number of the output that each stands for.
    llvm::DenseMap<std::pair<StringRef, size_t>, Node*> fed;
    std::vector<SmallVector<Node*, 1>> values;
    /// For each node of an unknown operator, the outputs that others read. Filled when first needed.
    llvm::DenseMap<StringRef, SmallVector<std::pair<StringRef, size_t>, 1>> read;
    SmallVector<StringRef> results;
  };
  struct Function {
    const schema::Function* source = nullptr;
    FuncGraph* graph = nullptr;
  };

  const Location* Locate(const schema::Node& node) {
    return a.Locate(node.name(), node.op().empty() ? "?" : StringRef(node.op()));
  }
  void Index(Scope& scope);
  bool IsKnown(const schema::Node& node);
  SmallVector<StringRef> InputsOf(const Scope& scope, const schema::Node& node) const;
  SmallVector<Node*> AddNodes(Scope& scope, ArrayRef<StringRef> results, ArrayRef<StringRef> effects,
                              bool with_all_nodes);
  SmallVector<Node*> AddNode(Scope& scope, const schema::Node& node);
  SmallVector<Node*> AddUnknown(Scope& scope, const schema::Node& node, const Location* where);
  /// See OpSchema::Misfit.
  std::string Misfit(const schema::Node& node);
  Node* Resolve(Scope& scope, StringRef text, const Location* user);
  Node* AttributeValue(Scope& scope, const schema::Attribute& attribute, const Location* where);
  FuncGraph* GraphOf(StringRef name, const Location* where);

  std::shared_ptr<void> owner_;
  Scope main_;
  llvm::DenseMap<StringRef, Function> functions_;
  /// The only node that writes to a variable of the main graph, which so gives its value. Null if there are
  /// more.
  llvm::DenseMap<StringRef, const schema::Node*> initialisers_;
  llvm::DenseMap<StringRef, std::optional<model::OpSchema>> schemas_;
  int depth_ = 0;
};

}  // namespace sorus::tensorflow
