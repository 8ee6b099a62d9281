#include "workbench/draw.h"

#include "abstract/operators/op_def.h"
#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

struct Colours {
  const char* fill;
  const char* line;
};
constexpr Colours kParameterColours{"#e3f2e1", "#5b9a56"}, kTensorColours{"#e2ecfa", "#5581c2"},
    kScalarColours{"#ffffff", "#98a1ad"}, kCallColours{"#efe6f8", "#8d69b8"},
    kControlColours{"#fdf0d5", "#c9932e"}, kEffectColours{"#fbe4e1", "#c8675c"},
    kResultColours{"#e8eaed", "#5f6670"};

constexpr char kPreamble[] = R"(digraph {
  graph [fontname=Helvetica fontsize=12 compound=true newrank=true nodesep=0.25 ranksep=0.3 labeljust=l pad=0.1]
  node [fontname=Helvetica fontsize=11 shape=box style="rounded,filled" margin="0.1,0.04" height=0.3 width=0.4]
  edge [fontname=Helvetica fontsize=10 color="#5f6670" arrowsize=0.6]
)";

/// Shortens text at the start of a character, and makes it fit for a label.
std::string Escape(StringRef text, size_t limit = 48) {
  size_t end = std::min(text.size(), limit);
  while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  std::string escaped;
  llvm::raw_string_ostream out(escaped);
  llvm::printHTMLEscaped(text.take_front(end), out);
  std::ranges::replace_if(escaped, [](unsigned char c) { return c < ' '; }, ' ');
  for (size_t at = 0; (at = escaped.find('\\', at)) != std::string::npos; at += 2) escaped.insert(at, "\\");
  return end < text.size() ? escaped + "&#8230;" : escaped;
}

std::string Grey(StringRef text) { return Str(R"(<font color="#5f6670" point-size="10">)", text, "</font>"); }

class Painter {
 public:
  explicit Painter(raw_ostream& out) : out_(out) {}

  void Run(const Module& module) {
    // Blocks lie side by side in their function, since a long chain of them would nest too deep to read.
    std::vector<FuncGraph*> graphs = ReachableGraphs(module.roots);
    llvm::DenseMap<const FuncGraph*, SmallVector<const FuncGraph*>> inside;
    for (const FuncGraph* graph : graphs)
      inside[graph->is_block() ? graph->function() : graph->parent()].push_back(graph);

    out_ << kPreamble;
    for (SmallVector<const FuncGraph*> stack(llvm::reverse(inside[nullptr])); !stack.empty();) {
      const FuncGraph* graph = stack.pop_back_val();
      if (!graph) {
        out_ << "  }\n";
        continue;
      }
      OpenBox(*graph);
      stack.push_back(nullptr);
      llvm::append_range(stack, llvm::reverse(inside[graph]));
    }
    for (FuncGraph* graph : graphs) Connect(*graph);
    out_ << "}\n";
  }

 private:
  /// Values without a name are numbered.
  std::string NameOf(const Node* node) {
    if (const auto* constant = dyn_cast<Constant>(node)) {
      std::string text;
      llvm::raw_string_ostream out(text);
      PrintLiteral(out, constant->value());
      return Escape(text, 28);
    }
    if (!node->name.empty()) return Escape(node->name);
    return isa<FuncGraph>(node) ? "graph"
                                : Str('%', numbers_.try_emplace(node, numbers_.size()).first->second);
  }

  std::string Caption(const Node& node) {
    std::string type = node.type ? Escape(Str(node.type)) : "";
    return Str(NameOf(&node), type.empty() ? "" : ": ", type);
  }

  void Box(const std::string& id, const std::string& label, Colours colours) {
    out_ << "    " << id << " [label=<" << label << "> fillcolor=\"" << colours.fill << "\" color=\""
         << colours.line << "\"]\n";
  }

  static std::string Id(const Node* node) { return Str('n', node->id()); }
  static std::string ResultId(const FuncGraph& graph) { return Str('r', graph.id()); }
  static bool Returns(const FuncGraph& graph) {
    return !IsJump(graph.result()) && !(graph.result()->type && graph.result()->type->is_never());
  }

  static Colours ColoursOf(const Apply& apply) {
    if (!Targets(apply).empty()) return kControlColours;
    if (!apply.primitive()) return apply.callee()->literal<Name>() ? kTensorColours : kCallColours;
    if (apply.primitive()->effect >= Effect::kRead) return kEffectColours;
    return apply.type && apply.type->is_tensor() ? kTensorColours : kScalarColours;
  }

  void OpenBox(const FuncGraph& graph) {
    const char* look = graph.is_block()
                           ? R"(style="rounded,filled,dashed" color="#c9932e" fillcolor="#fffcf5")"
                       : graph.parent() ? R"(style="rounded,filled" color="#8d69b8" fillcolor="#faf7fd")"
                                        : R"(style="rounded,filled" color="#98a1ad" fillcolor="#fafbfc")";
    out_ << "  subgraph cluster" << graph.id() << " {\n    graph [label=<<b>" << NameOf(&graph) << "</b>> "
         << look << "]\n";
    for (const Parameter* parameter : graph.parameters())
      Box(Id(parameter), Caption(*parameter), kParameterColours);
    for (const Apply& apply : graph.body()) {
      constexpr size_t kMaxShown = 8;
      SmallVector<std::string> operands;
      for (Node* operand : apply.operands())
        if (!MatchBlock(operand)) operands.push_back(NameOf(operand));
      if (operands.size() > kMaxShown) operands.resize(kMaxShown), operands.back() = "&#8230;";
      std::string label = Str("<b>", NameOf(apply.callee()), "</b>(", llvm::join(operands, ", "), ')');
      if (!IsJump(&apply) && !apply.unused()) label += Str("<br/>", Grey(Caption(apply)));
      Box(Id(&apply), label, ColoursOf(apply));
    }
    if (Returns(graph)) Box(ResultId(graph), Str("<b>return</b> ", NameOf(graph.result())), kResultColours);
  }

  /// The node at which an edge to a whole box aims.
  static std::string Anchor(const FuncGraph& graph) {
    if (!graph.parameters().empty()) return Id(graph.parameters()[0]);
    return graph.body().empty() ? ResultId(graph) : Id(&graph.body().front());
  }

  void Edge(const Node* value, const std::string& to, const FuncGraph& home) {
    if (isa<Parameter, Apply>(value)) {
      bool captured = value->parent()->function() != home.function();
      out_ << "  " << Id(value) << " -> " << to << (captured ? R"( [color="#8d69b8"])" : "") << '\n';
    } else if (const auto* closure = dyn_cast<FuncGraph>(value);
               closure && closure->parent() && !Encloses(closure, &home)) {
      out_ << "  " << (Returns(*closure) ? ResultId(*closure) : Anchor(*closure)) << " -> " << to
           << " [ltail=cluster" << closure->id() << R"( style=dotted color="#8d69b8"])" << '\n';
    }
  }

  void Connect(FuncGraph& graph) {
    for (const Parameter* parameter : graph.parameters())
      if (parameter->fallback.get()) Edge(parameter->fallback.get(), Id(parameter), graph);
    for (const Apply& apply : graph.body()) {
      llvm::SmallDenseSet<const Node*> seen;
      for (const Use& input : apply.inputs())
        if (!MatchBlock(input.get()) && seen.insert(input.get()).second) Edge(input.get(), Id(&apply), graph);
      for (auto [i, target] : llvm::enumerate(Targets(apply))) {
        out_ << "  " << Id(&apply) << " -> " << Anchor(*target)
             << R"( [style=dashed color="#c9932e" fontcolor="#96690f")";
        if (target != &graph) out_ << " lhead=cluster" << target->id();
        if (apply.is(kSwitch)) out_ << (i ? R"( label=" false")" : R"( label=" true")");
        out_ << (Encloses(target, &graph) ? " constraint=false]\n" : " minlen=2]\n");
      }
    }
    if (Returns(graph)) Edge(graph.result(), ResultId(graph), graph);
  }

  raw_ostream& out_;
  llvm::DenseMap<const Node*, unsigned> numbers_;
};

}  // namespace

std::string ToDot(const Module& module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  Painter(out).Run(module);
  return text;
}

}  // namespace sorus
