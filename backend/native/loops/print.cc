// The text of a routine. It is for people and for tests, and is never read back.
#include "backend/native/loops/ir.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

// clang-format off
constexpr const char* kOperations[] = {
    "cast", "select", "make_complex", "real", "imag", "byteswap",
    "negative", "abs", "invert", "add", "subtract", "multiply", "divide", "floor_divide", "remainder", "fmod", "power",
    "minimum", "maximum", "and", "or", "xor", "left_shift", "right_shift",
    "equal", "not_equal", "less", "less_equal",
    "floor", "ceil", "trunc", "rint", "copysign", "sqrt", "hypot", "exp", "expm1", "log", "log1p", "log2", "log10", "erf",
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"};
// clang-format on
static_assert(std::size(kOperations) == static_cast<size_t>(ScalarOp::kAtanh) + 1);

class Printer {
 public:
  explicit Printer(const Routine& routine) : routine_(routine) {}

  std::string Run() {
    names_[routine_.root()] = "^end";
    Print(routine_.root()->body);
    if (!routine_.results.empty()) out_.indent(2) << "return " << List(routine_.results) << '\n';
    return text_;
  }

 private:
  static const char* Operation(const Inst& inst) { return kOperations[static_cast<size_t>(inst.op)]; }

  /// Loops are counted by i0, i1, ... Variables and memory keep the program's names.
  std::string NameOf(const Inst* inst) {
    if (inst->is(Kind::kConstant)) return ToString(inst->constant);
    std::string& name = names_[inst];
    if (!name.empty()) return name;
    if (inst->is(Kind::kFor)) return name = Str('i', loops_++);
    if (inst->is(Kind::kBlock)) return name = Str('^', labels_++);
    bool is_declaration = inst->is_global() || inst->is(Kind::kVariable) || inst->is(Kind::kScratch);
    StringRef own = is_declaration && inst->origin ? inst->origin->name : "";
    name = Str('%', own);
    if (own.empty() || !taken_.insert(name).second) name += Str(own.empty() ? "" : ".", values_++);
    return name;
  }

  std::string List(ArrayRef<Inst*> insts) {
    return llvm::join(llvm::map_to_vector(insts, [&](const Inst* inst) { return NameOf(inst); }), ", ");
  }

  std::string Text(Dim dim) {
    SmallVector<const Atom*> symbols;
    ForEachSymbol(dim, [&](const Atom& symbol) { symbols.push_back(&symbol); });
    // The longest names go first, since one may begin another.
    llvm::sort(symbols, [](const Atom* a, const Atom* b) { return a->name.size() > b->name.size(); });
    std::string text = Str(dim);
    for (const Atom* symbol : symbols)
      if (const Inst* definition = routine_.DefinitionOf(*symbol))
        text.replace(text.find(symbol->name), symbol->name.size(), NameOf(definition));
    return text;
  }

  std::string Element(const Inst& access) { return Str(NameOf(access.target), '[', Text(access.index), ']'); }

  std::string Describe(const Inst& inst) {
    std::string operands = List(inst.operands);
    switch (inst.kind) {
      case Kind::kConstant:
      case Kind::kInput:
      case Kind::kBuffer: return NameOf(&inst);
      case Kind::kIndex: return Text(inst.index);
      case Kind::kCompute: return Str(Operation(inst), '(', operands, ')');
      case Kind::kMultiplyAdd: return Str("multiply_add(", operands, ')');
      case Kind::kOverflows:
        return Str(inst.index == 0 ? "overflows" : Str("passes ", inst.index), ' ', Operation(inst), '(',
                   operands, ')');
      case Kind::kAny: return Str("any ", operands);
      case Kind::kFold: return Str("fold ", Operation(inst), ' ', operands);
      case Kind::kFirstLane: return "first lane";
      case Kind::kPart:
        return std::array{"first trip", "end of trips", "first term", "end of terms"}[inst.cell];
      case Kind::kThreadCount: return "thread count";
      case Kind::kRotation: return Str("rotation ", operands);
      case Kind::kGet: return Str("get ", NameOf(inst.target));
      case Kind::kLoad: return Str("load ", Element(inst));
      case Kind::kVariable: return inst.lanes ? Str("variable of ", inst.lanes, " lanes") : "variable";
      case Kind::kScratch: return Str("scratch ", Text(inst.index));
      case Kind::kSet: return Str("set ", NameOf(inst.target), " = ", operands);
      case Kind::kStore:
        return Str(inst.target->is_visible ? "write " : "store ", Element(inst), " = ", operands);
      case Kind::kAccumulate: return Str("accumulate ", Operation(inst), ' ', Element(inst), ", ", operands);
      case Kind::kCheck: return Str(inst.origin ? "check " : "speculate ", NameOf(inst.operands[0]));
      case Kind::kPoll: return "poll";
      case Kind::kExit: return Str("exit ", NameOf(inst.target));
      case Kind::kIf: return Str(inst.is_cold ? "cold if " : "if ", operands);
      case Kind::kBlock: return Str("block ", NameOf(&inst));
      case Kind::kWhile: return inst.is_cold ? "cold while" : "while";
      case Kind::kFor:
        return Str(inst.is_product ? "product "
                   : inst.is_cold  ? "cold "
                                   : "",
                   "for ", NameOf(&inst), " in ", Text(inst.begin), " to ", Text(inst.index),
                   inst.lanes ? Str(" vector ", inst.lanes) : "");
      case Kind::kParallel:
        return Str("parallel ", Text(inst.index),
                   inst.target ? Str(" reduce ", Operation(inst), ' ', NameOf(inst.target)) : "");
    }
    return "";
  }

  void Print(const Body& body) {
    ++depth_;
    for (const Inst* inst : body) {
      out_.indent(2 * depth_);
      if (inst->kind <= Kind::kScratch || inst->is(Kind::kParallel))
        out_ << NameOf(inst) << ": " << ShortName(inst->dtype) << " = ";
      out_ << Describe(*inst);
      if (inst->mask) out_ << " where " << NameOf(inst->mask);
      if (inst->kind >= Kind::kIf) {
        out_ << " {\n";
        Print(inst->body);
        if (!inst->otherwise.empty()) out_.indent(2 * depth_) << "} else {\n";
        Print(inst->otherwise);
        out_.indent(2 * depth_) << '}';
      }
      out_ << '\n';
    }
    --depth_;
  }

  const Routine& routine_;
  std::string text_;
  llvm::raw_string_ostream out_{text_};
  llvm::DenseMap<const Inst*, std::string> names_;
  llvm::StringSet<> taken_;
  unsigned values_ = 0, loops_ = 0, labels_ = 0, depth_ = 0;
};

}  // namespace

std::string Print(const Routine& routine) { return Printer(routine).Run(); }

}  // namespace sorus::native
