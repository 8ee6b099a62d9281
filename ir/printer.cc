#include "ir/blocks.h"
#include "ir/text.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Base64.h"

namespace sorus {
namespace {

/// Makes names unique: x, x.1, x.2, and 0, 1, 2 for nodes without one.
class Namer {
 public:
  std::string Next(StringRef name) {
    unsigned count = counts_[name]++;
    if (name.empty()) return Str(count);
    bool plain = !llvm::isDigit(name[0]) && !name.contains('.') && llvm::all_of(name, IsNameCharacter);
    std::string text;
    llvm::raw_string_ostream out(text);
    plain ? void(out << name) : PrintQuoted(out, name);
    if (count) out << '.' << count;
    return text;
  }

 private:
  llvm::StringMap<unsigned> counts_;
};

class Printer {
 public:
  Printer(const Module& module, raw_ostream& out) : module_(module), out_(out), names_(module.node_count()) {}

  void Run() {
    // Each graph is followed by those inside it, so that a value is always printed before its uses.
    llvm::DenseMap<const FuncGraph*, SmallVector<const FuncGraph*, 2>> children;
    llvm::SetVector<const FuncGraph*> tops(module_.roots.begin(), module_.roots.end());
    for (const FuncGraph* graph : ReachableGraphs(module_.roots))
      graph->parent() ? children[graph->parent()].push_back(graph) : void(tops.insert(graph));

    std::vector<std::pair<const FuncGraph*, unsigned>> order, stack;
    for (const FuncGraph* top : llvm::reverse(tops)) stack.emplace_back(top, 0);
    while (!stack.empty()) {
      auto [graph, depth] = order.emplace_back(stack.back());
      stack.pop_back();
      for (const FuncGraph* child : llvm::reverse(children[graph])) stack.emplace_back(child, depth + 1);
    }

    Namer graphs, values;
    std::vector<const Abstract*> types;
    auto name = [&](const Node& node, std::string spelling) {
      names_[node.id()] = std::move(spelling);
      if (node.type) types.push_back(node.type);
    };
    for (auto [graph, depth] : order) {
      if (depth == 0) values = {};
      name(*graph, "@" + graphs.Next(graph->name));
      for (const Parameter* parameter : graph->parameters())
        name(*parameter, "%" + values.Next(parameter->name));
      for (const Apply& apply : graph->body()) name(apply, "%" + values.Next(apply.name));
    }
    module_.types().PrintDeclarations(out_, types);
    llvm::ListSeparator blank_line("\n");
    for (auto [graph, depth] : order) {
      if (depth == 0) out_ << blank_line;
      PrintGraph(*graph, 2 * std::min(depth, kMaxIndent));
    }
    for (auto [array, number] : data_) {
      StringRef bytes(static_cast<const char*>(array->data()), array->data() ? array->bytes() : 0);
      out_ << "\ndata " << number << " \"" << llvm::encodeBase64(bytes) << "\"\n";
    }
  }

 private:
  static constexpr unsigned kMaxIndent = 8;

  void PrintName(const Node* node) {
    if (const auto* array = node->literal<const Array*>(); array && (*array)->size() > kSmallArray) {
      PrintArrayType(out_, **array);
      return void(out_ << "(data " << data_.try_emplace(*array, data_.size()).first->second << ')');
    }
    if (const auto* constant = dyn_cast<Constant>(node)) return PrintLiteral(out_, constant->value());
    out_ << (names_[node->id()].empty() ? "<erased>" : names_[node->id()]);
  }

  void PrintType(StringRef lead, const Node& node) {
    if (node.type) module_.types().PrintType(out_ << lead, node.type);
  }

  void PrintParameters(const FuncGraph& graph) {
    using enum Parameter::Passing;
    llvm::ListSeparator comma;
    Parameter::Passing last = kOrdinary;
    for (const Parameter* parameter : graph.parameters()) {
      Parameter::Passing passing = parameter->passing;
      if (last == kPositionalOnly && passing != last) out_ << comma << '/';
      if (passing == kKeywordOnly && last < kVariadic) out_ << comma << '*';
      out_ << comma << (parameter->written ? "written " : "")
           << (passing == kVariadic           ? "*"
               : passing == kVariadicKeywords ? "**"
                                              : "");
      PrintName(parameter);
      PrintType(": ", *parameter);
      if (parameter->fallback.get()) out_ << " = ", PrintName(parameter->fallback.get());
      last = passing;
    }
    if (last == kPositionalOnly) out_ << ", /";
  }

  void PrintGraph(const FuncGraph& graph, unsigned indent) {
    out_.indent(indent) << (graph.is_block() ? "block " : "graph ") << names_[graph.id()] << '(';
    PrintParameters(graph);
    out_ << ')';
    if (graph.parent()) out_ << " in " << names_[graph.parent()->id()];
    if (graph.library && !graph.parent()) out_ << " library";
    if (graph.never_inline) out_ << " never_inline";
    PrintType(" -> ", graph);
    out_ << " {\n";
    for (const Apply& apply : graph.body()) {
      out_.indent(indent + 2) << names_[apply.id()];
      PrintType(": ", apply);
      out_ << " = ";
      PrintName(apply.callee());
      out_ << '(';
      llvm::interleaveComma(apply.operands(), out_, [&](const Node* operand) { PrintName(operand); });
      out_ << ")\n";
    }
    if (graph.result()) {
      out_.indent(indent + 2) << "return ";
      PrintName(graph.result());
      out_ << '\n';
    }
    out_.indent(indent) << "}\n";
  }

  const Module& module_;
  raw_ostream& out_;
  std::vector<std::string> names_;
  llvm::MapVector<const Array*, size_t> data_;  // Large arrays go last, where they hide nothing.
};

}  // namespace

std::string ToText(const Module& module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  Printer(module, out).Run();
  return text;
}

}  // namespace sorus
