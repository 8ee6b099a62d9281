#include "backend/native/aot/c_wrapper.h"

#include "abstract/operators/op_def.h"
#include "abstract/types/context.h"
#include "backend/native/abi/layout.h"
#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "runtime/added_kernels.h"

namespace sorus::native {
namespace {

constexpr StringRef kHeader = R"(/* Written by `sorus compile`. */
#ifndef SORUS_{0}_H
#define SORUS_{0}_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A result, in row-major order. */
typedef struct {
  void* data;
  int64_t shape[{1}];
  void* owner;
} {0}_array;

/* Gives NULL, or an error that lasts until this thread's next call. Then no result has been set.
   Arrays are dense, in row-major order, and never changed. Many threads may call this at once.

{2}*/
const char* {0}_run({3});

/* Frees a result. */
void {0}_free({0}_array* array);

#ifdef __cplusplus
}
#endif
#endif
)";

constexpr StringRef kWrapper = R"(#include <stdio.h>
#include <string.h>

int32_t sorus_entry(void* call);
int32_t sorus_library_run(int32_t (*entry)(void*), int recursive, uint64_t* words, const int64_t* sizes,
                          const char* data, const int64_t* table, void** owners);
void sorus_library_free(void* owner);
__asm__(".pushsection .rodata\n.balign 64\nsorus_data: .incbin \"" SORUS_DATA "\"\n.popsection");
extern const char sorus_data[] __attribute__((visibility("hidden")));

typedef long long Int;
static Int Mod(Int a, Int b) { return b == 0 || b == -1 ? 0 : a % b + (a % b && (a < 0) != (b < 0) ? b : 0); }
static Int FloorDiv(Int a, Int b) { return b == 0 ? 0 : b == -1 ? -a : (a - Mod(a, b)) / b; }
static Int Min(Int a, Int b) { return a < b ? a : b; }
static Int Max(Int a, Int b) { return a < b ? b : a; }
static Int Broadcast(Int a, Int b) { return a == 1 ? b : a; }
static double Real(uint64_t word) { double x; return memcpy(&x, &word, sizeof x), x; }
static _Thread_local char message[1024];
#define FAIL(...) return snprintf(message, sizeof message, __VA_ARGS__), message

void {0}_free({0}_array* array) { sorus_library_free(array->owner), array->owner = array->data = 0; }

const char* {0}_run({1}) {
  uint64_t words[{2}] = { 0 };
{3}  const int64_t sizes[] = { {4}0 };
  static const int64_t table[] = { {5} };
  void* owners[{2}];
  switch (sorus_library_run(sorus_entry, {6}, words, sizes, sorus_data, table, owners)) {
    case 0: break;
{7}    default: return "MemoryError: out of memory";
  }
{8}  return 0;
}
)";

/// A half is passed as its bits, and a complex number as its two parts.
StringRef CTypeOf(DType dtype) {
  constexpr StringRef kNames[] = {"bool",     "int8_t",   "int16_t",  "int32_t",  "int64_t",
                                  "uint8_t",  "uint16_t", "uint32_t", "uint64_t", "uint16_t",
                                  "uint16_t", "float",    "double"};
  return kNames[static_cast<size_t>(PartOf(dtype))];
}

/// Text that can end neither a string nor a comment, and starts no conversion or trigraph.
std::string Escape(StringRef text) {
  std::string escaped;
  for (char last = 0; unsigned char c : text) {
    bool is_plain = llvm::isPrint(c) && !StringRef("\"\\?%").contains(c) && !(last == '*' && c == '/') &&
                    !(last == '/' && c == '*');
    escaped += is_plain ? std::string(1, c) : c == '%' ? "%%" : Str('\\', c / 64, c / 8 % 8, c % 8);
    last = c;
  }
  return escaped;
}

std::string Expression(Dim dim) {
  constexpr StringRef kFunctions[] = {"", "FloorDiv", "Mod", "Min", "Max", "Broadcast"};
  std::string text = Str(dim.offset(), "LL");
  for (const Term& term : dim.terms()) {
    text += Str(" + ", term.coefficient, "LL");
    for (const Atom* atom : term.factors)
      text += atom->kind == Atom::Kind::kSymbol
                  ? Str(" * size", atom->id)
                  : Str(" * ", kFunctions[static_cast<size_t>(atom->kind)], '(', Expression(atom->left), ", ",
                        Expression(atom->right), ')');
  }
  return text;
}

/// Adds to a format and its arguments. Ints and floats are shown by value, and others by type.
void Show(Type type, size_t word, std::string& format, std::string& arguments) {
  if (type->is(Compound::kText)) {
    for (size_t i = 0; i < type->items().size(); word += LayoutOf(type->item(i++)).size())
      if (i % 3 == 0) Show(type->item(i), word, format, arguments);
  } else if (type->is_scalar() && type->dtype() == DType::kI64) {
    format += "%lld", arguments += Str(", (Int)words[", word, ']');
  } else if (type->is_scalar() && type->dtype() == DType::kF64) {
    format += "%g", arguments += Str(", Real(words[", word, "])");
  } else {
    format += Escape(type->literal<StringRef>() ? type->literal<StringRef>()->str() : Str(type));
  }
}

/// The arguments of a FAIL for a check or a raise.
std::string MessageOf(const Apply& apply) {
  size_t exception = apply.is(kCheck), word = 0;
  SmallVector<std::pair<std::string, std::string>> values;
  for (size_t i = exception + 2; i < apply.size(); word += LayoutOf(apply.operand(i++)->type).size()) {
    auto& [format, arguments] = values.emplace_back();
    Show(apply.operand(i)->type, word, format, arguments);
  }
  std::string format = Escape(*apply.operand(exception)->type->literal<StringRef>()) + ": ", arguments;
  std::string pattern = Escape(*apply.operand(exception + 1)->type->literal<StringRef>());
  for (StringRef rest = pattern; !rest.empty();) {
    StringRef after = rest;
    size_t i = 0;
    if (after.consume_front("{") && !after.consumeInteger(10, i) && after.consume_front("}") &&
        i < values.size()) {
      format += values[i].first, arguments += values[i].second, rest = after;
    } else {
      format += rest.front(), rest = rest.drop_front();
    }
  }
  return Str(format, '"', arguments);
}

class Wrapper {
 public:
  Wrapper(const Module& module, const Interface& interface, StringRef name)
      : module_(module), interface_(interface), name_(name) {}

  Result<LibraryParts> Write() {
    const FuncGraph& entry = *module_.roots.front();
    SORUS_CHECK(CheckKernels());
    SmallVector<std::string> results{"the result"};
    for (const Parameter* parameter : entry.parameters()) {
      if (Status added = AddArgument(parameter->type, parameter->name.str()); !added.ok())
        return added.error().At(parameter->location);
      if (parameter->written) results.push_back(Str("the last value of ", parameter->name));
    }
    word_ = 0;
    for (auto [i, result] : llvm::enumerate(results))
      if (Status added = AddResult(results.size() > 1 ? entry.type->item(i) : entry.type, result);
          !added.ok())
        return added.error().At(entry.location);

    LibraryParts parts;
    List constants;
    for (const Array* array : interface_.constants) {
      parts.data.resize(llvm::alignTo(parts.data.size(), Array::kAlignment));
      constants.push_back(Str(parts.data.size()));
      parts.data.append(static_cast<const char*>(array->data()), array->bytes());
    }
    List table;
    for (const List* list : {&constants, &lent_, &taken_})
      table.push_back(Str(list->size())), table.append(*list);
    std::string sizes, parameters = parameters_.empty() ? "void" : llvm::join(parameters_, ", ");
    for (const Atom* symbol : interface_.sizes) sizes += Str("size", symbol->id, ", ");
    SORUS_TRY(std::string errors, Errors());
    parts.header = Substitute(kHeader, {name_.str(), Str(rank_), legend_, parameters});
    parts.wrapper =
        parts.header + Substitute(kWrapper, {name_.str(), parameters, Str(interface_.words + 1),
                                             before_ + late_checks_, sizes, llvm::join(table, ", "),
                                             Str(int{interface_.recursive}), errors, after_});
    return parts;
  }

 private:
  using List = SmallVector<std::string>;
  using AddLeaf = Status (Wrapper::*)(Type, const std::string&);

  Status CheckKernels() const {
    for (const FuncGraph* graph : ReachableGraphs(module_.roots))
      for (const Apply& apply : graph->body())
        if (const OpDef* op = OperatorOf(&apply); op && op->kernel && FindAddedKernel(op->kernel))
          return kUnsupported("a plugin's kernel, ahead of time").At(apply.location);
    return Ok();
  }

  Status AddItems(Type type, const std::string& what, AddLeaf add) {
    if (type->is_list() || type->is_ref() || (type->is_aggregate() && type->compound() > Compound::kDict))
      return kUnsupported(Str(what, ", of type ", type, ", in a C function"));
    for (auto [i, item] : llvm::enumerate(type->items())) {
      if (!type->is(Compound::kDict)) {
        SORUS_CHECK((this->*add)(item, Str(what, '[', i, ']')));
      } else if (i % 2 == 1) {
        SORUS_CHECK((this->*add)(item, Str(what, '[', type->item(i - 1), ']')));
      } else {
        word_ += LayoutOf(item).size();  // A key is a constant, which compiled code never reads.
      }
    }
    return Ok();
  }

  /// Users' names need not suit C, so they only appear in the comment.
  std::string Declare(StringRef stem, size_t number, StringRef c_type, Type type, const std::string& what) {
    std::string name = Str(stem, number);
    parameters_.push_back(Str(c_type, ' ', name));
    legend_ += Str("   ", name, ": ", Escape(Str(what, ", ", type)), '\n');
    return name;
  }

  void Bind(Dim dim, const std::string& value, const std::string& what) {
    if (dim.is_unknown()) return;
    std::string fail = Str(" FAIL(\"ValueError: ", Escape(what));
    if (const Atom* symbol = dim.symbol(); symbol && bound_.insert(symbol).second) {
      Interval range = dim.range();
      before_ += Str("  Int size", symbol->id, " = ", value, ";\n  if (", value, " < ",
                     std::max(range.low, -INT64_MAX), "LL || ", value, " > ", range.high, "LL)", fail,
                     " cannot be %lld\", (Int)", value, ");\n");
      return;
    }
    late_checks_ += Str("  if (", value, " != ", Expression(dim), ')', fail, " must be %lld, not %lld\", ",
                        Expression(dim), ", (Int)", value, ");\n");
  }

  Status AddArgument(Type type, const std::string& what) {
    if (!type->is_numeric()) return AddItems(type, what, &Wrapper::AddArgument);
    if (const auto* number = type->literal<Number>()) {
      bool is_complex = IsComplex(type->dtype());
      before_ += Str("  words[", word_++, "] = ", (is_complex ? number->real() : *number).bits(), "ULL;\n");
      if (is_complex) before_ += Str("  words[", word_++, "] = ", number->imag().bits(), "ULL;\n");
    } else if (type->is_tensor()) {
      std::string name = Declare("in", inputs_++, Str("const ", CTypeOf(type->dtype()), '*'), type, what);
      if (type->rank()) parameters_.push_back(Str("const int64_t ", name, "_shape[", type->rank(), ']'));
      lent_.push_back(Str(word_));
      before_ += Str("  words[", word_++, "] = (uint64_t)", name, ";\n");
      for (auto [axis, dim] : llvm::enumerate(type->shape())) {
        before_ += Str("  words[", word_++, "] = ", name, "_shape[", axis, "];\n");
        Bind(dim, Str(name, "_shape[", axis, ']'), Str("axis ", axis, " of ", what));
      }
    } else {
      for (size_t part = 0; part < LayoutOf(type).size(); ++part) {
        std::string name =
            Declare("in", inputs_++, CTypeOf(type->dtype()), type, part ? "its imaginary part" : what);
        before_ += Str("  memcpy(&words[", word_++, "], &", name, ", sizeof ", name, ");\n");
        if (type->is_symbolic()) Bind(type->value(), name, what);
      }
    }
    return Ok();
  }

  Status AddResult(Type type, const std::string& what) {
    if (type->literal<StringRef>()) return kUnsupported("returning a string from a C function");
    if (!type->is_numeric()) return AddItems(type, what, &Wrapper::AddResult);
    if (!type->is_tensor()) {
      std::string name = Declare("out", outputs_++, Str(CTypeOf(type->dtype()), '*'), type, what);
      for (size_t part = 0; part < LayoutOf(type).size(); ++part)
        after_ += Str("  memcpy(&", name, '[', part, "], &words[", word_++, "], sizeof *", name, ");\n");
      return Ok();
    }
    std::string name = Declare("out", outputs_++, Str(name_, "_array*"), type, what);
    after_ += Str("  *", name, " = (", name_, "_array){.data = (void*)words[", word_, "], .owner = owners[",
                  taken_.size() / 3, "]};\n", "  memcpy(", name, "->shape, &words[", word_ + 1, "], ",
                  type->rank(), " * sizeof(int64_t));\n");
    taken_.append({Str(word_), Str(static_cast<int>(type->dtype())), Str(type->rank())});
    word_ += 1 + type->rank();
    rank_ = std::max<size_t>(rank_, type->rank());
    return Ok();
  }

  Result<std::string> Errors() const {
    constexpr StringRef kFixed[] = {"",
                                    "OverflowError: the result does not fit in a 64-bit int",
                                    "MemoryError: out of memory",
                                    "RecursionError: maximum recursion depth exceeded",
                                    "KeyboardInterrupt",
                                    "IndexError: list index out of range"};
    std::string cases;
    for (auto [trap_id, trap] : llvm::drop_begin(llvm::enumerate(interface_.traps))) {
      const auto* apply = trap.kind == Trap::Kind::kMessage ? cast<Apply>(trap.node) : nullptr;
      const Location* location = trap.node->location;
      if (apply && apply->is(kPrint)) return kUnsupported("printing, ahead of time").At(location);
      Position at = location ? ContextOf(module_).sources.Find(location->span) : Position();
      std::string place = !at.file  ? ""
                          : at.line ? Str(at.file->name, ':', at.line, ": ")
                                    : Str("node '", at.node, "': ");
      cases += Str("    case ", trap_id, ": FAIL(\"", Escape(place),
                   apply ? MessageOf(*apply) : Str(kFixed[static_cast<size_t>(trap.kind)], '"'), ");\n");
    }
    return cases;
  }

  const Module& module_;
  const Interface& interface_;
  StringRef name_;
  List parameters_, lent_, taken_;
  std::string legend_, before_, late_checks_, after_;
  llvm::DenseSet<const Atom*> bound_;
  size_t word_ = 0, inputs_ = 0, outputs_ = 0, rank_ = 1;
};

}  // namespace

Result<LibraryParts> WrapInC(const Module& module, const Interface& interface, StringRef name) {
  return Wrapper(module, interface, name).Write();
}

}  // namespace sorus::native
