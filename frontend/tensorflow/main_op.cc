#include "frontend/tensorflow/main_op.h"

#include "frontend/model/operation.h"
#include "frontend/tensorflow/tensorflow.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::tensorflow {
namespace {

using NodeSet = llvm::SetVector<const schema::Node*>;

/// The first of the three places for it that the model uses.
SmallVector<StringRef> MainOpOf(const schema::MetaGraph& source) {
  SmallVector<StringRef> roots;
  for (const schema::MetaGraph::Entry& entry : source.signature_def())
    if (entry.key() == "__saved_model_init_op")
      for (const schema::Signature::Entry& output : entry.value().outputs())
        roots.push_back(output.value().name());
  for (StringRef key : {"saved_model_main_op", "legacy_init_op"})
    for (const schema::MetaGraph::CollectionEntry& entry : source.collection_def())
      if (roots.empty() && entry.key() == key) llvm::append_range(roots, entry.value().node_list().value());
  return roots;
}

/// Nodes with one shared name are one variable.
StringRef SharedNameOf(const schema::Node& variable) {
  StringRef shared = AttributeOf(variable, "shared_name").s();
  return shared.empty() ? StringRef(variable.name()) : shared;
}

/// Whether the first output may be the same variable as the first input.
bool Forwards(const schema::Node& node) {
  return !node.input().empty() && (node.op() == "Identity" || node.op() == "Assign");
}

class MainOp {
 public:
  explicit MainOp(const schema::MetaGraph& source) {
    for (const schema::Node& node : source.graph_def().node()) nodes_[node.name()] = &node;
    for (const schema::Function& function : source.graph_def().library().function())
      functions_[function.signature().name()] = &function;
    for (StringRef root : MainOpOf(source)) Reach(root);
    for (size_t i = 0; i < run_.size(); ++i)  // NOLINT(modernize-loop-convert): it grows.
      for (StringRef input : run_[i]->input())
        if (const schema::Node* producer = Reach(input)) users_[producer].push_back(run_[i]);
    for (const schema::Node* node : run_) NoteWrites(*node);
  }

  llvm::DenseMap<StringRef, const schema::Node*> Writes(const schema::Signature& signature) const {
    NodeSet unsettled = Unsettled(signature);
    auto is_settled = [&](StringRef input) { return !unsettled.contains(ProducerOf(input)); };
    llvm::DenseMap<StringRef, const schema::Node*> writes;
    for (auto [name, node] : nodes_) {
      if (!IsWritten(*node)) continue;
      const schema::Node* writer = writers_.lookup(SharedNameOf(*node));
      writes[name] = writer && llvm::all_of(llvm::drop_begin(writer->input()), is_settled) ? writer : nullptr;
    }
    return writes;
  }

 private:
  const schema::Node* ProducerOf(StringRef input) const { return nodes_.lookup(Reference(input).node); }
  bool IsWritten(const schema::Node& node) const {
    return IsVariable(node) && writers_.contains(SharedNameOf(node));
  }

  const schema::Node* Reach(StringRef input) {
    const schema::Node* producer = ProducerOf(input);
    if (producer) run_.insert(producer);
    return producer;
  }

  /// The variable that an input may stand for, or null.
  const schema::Node* VariableOf(StringRef input) const {
    const schema::Node* node = Reference(input).is_control ? nullptr : ProducerOf(input);
    for (NodeSet seen; node && Forwards(*node) && seen.insert(node);) node = ProducerOf(node->input(0));
    return node && IsVariable(*node) ? node : nullptr;
  }

  /// A node, and those of the functions that it may call.
  NodeSet WithCallees(const schema::Node& caller) const {
    NodeSet all;
    all.insert(&caller);
    auto call = [&](StringRef name) {
      if (const schema::Function* function = functions_.lookup(name))
        all.insert_range(llvm::make_pointer_range(function->node_def()));
    };
    for (size_t i = 0; i < all.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      call(all[i]->op());
      for (const schema::Node::Entry& entry : all[i]->attr()) {
        call(entry.value().func().name());
        for (const schema::Attribute::Function& each : entry.value().list().func()) call(each.name());
      }
    }
    return all;
  }

  /// No operator that has a translator writes. Any other may, or may hand a variable on to one that does.
  bool MayWrite(const schema::Node& node) const {
    StringRef op = node.op();
    bool only_reads = Operators().Find(op) || IsVariable(node) || op == "VarIsInitializedOp" ||
                      op == "IsVariableInitialized";
    bool hands_on = op == "IdentityN" || op.ends_with("While");
    return (!only_reads || hands_on) && !functions_.contains(op);
  }

  void NoteWrites(const schema::Node& node) {
    if (IsAssignment(node)) {
      const schema::Node* variable = VariableOf(node.input(0));
      if (!variable) return;
      if (auto [known, is_new] = writers_.try_emplace(SharedNameOf(*variable), &node); !is_new)
        known->second = nullptr;
      return;
    }
    NodeSet all = WithCallees(node);
    if (llvm::none_of(all, [&](const schema::Node* each) { return MayWrite(*each); })) return;
    for (StringRef input : node.input())
      if (const schema::Node* variable = VariableOf(input)) writers_[SharedNameOf(*variable)] = nullptr;
    for (const schema::Node* each : all)
      if (IsVariable(*each)) writers_[SharedNameOf(*each)] = nullptr;
  }

  /// The nodes that may have another value in a call than they had in the main op, or that it may skip.
  NodeSet Unsettled(const schema::Signature& signature) const {
    NodeSet unsettled;
    for (const schema::Signature::Entry& input : signature.inputs())
      if (const schema::Node* fed = ProducerOf(input.value().name())) unsettled.insert(fed);
    for (const schema::Node* node : run_)
      if (IsWritten(*node) || node->op().starts_with("Placeholder") || node->op().ends_with("Switch"))
        unsettled.insert(node);
    for (size_t i = 0; i < unsettled.size(); ++i)  // NOLINT(modernize-loop-convert): it grows.
      unsettled.insert_range(users_.lookup(unsettled[i]));
    return unsettled;
  }

  llvm::DenseMap<StringRef, const schema::Node*> nodes_;
  llvm::DenseMap<StringRef, const schema::Function*> functions_;
  NodeSet run_;
  llvm::DenseMap<const schema::Node*, SmallVector<const schema::Node*, 2>> users_;
  /// By shared names: the one assignment, or null.
  llvm::DenseMap<StringRef, const schema::Node*> writers_;
};

}  // namespace

llvm::DenseMap<StringRef, const schema::Node*> WritesOfMainOp(const schema::MetaGraph& source,
                                                              const schema::Signature& signature) {
  return MainOp(source).Writes(signature);
}

}  // namespace sorus::tensorflow
