#include "frontend/python/prelude.h"

#include "abstract/operators/op_def.h"
#include "frontend/python/lowering/lower.h"
#include "frontend/python/prelude_module.h"
#include "frontend/python/syntax/parser.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::python {
namespace {

constexpr StringRef kPublicModules[] = {"builtins",  "cmath",     "collections", "dataclasses",
                                        "functools", "itertools", "math",        "numpy",
                                        "operator",  "sorus",     "typing"};

constexpr StringRef kBuiltins =
    " Ellipsis NotImplemented abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr "
    "classmethod"
    " compile complex delattr dict dir divmod enumerate eval exec exit filter float format frozenset getattr "
    "globals"
    " hasattr hash help hex id input int isinstance issubclass iter len list locals map max memoryview min "
    "next object"
    " oct open ord pow print property quit range repr reversed round set setattr slice sorted staticmethod "
    "str sum super"
    " tuple type vars zip __file__ __import__ BaseException Exception StopIteration SystemExit "
    "KeyboardInterrupt GeneratorExit StopAsyncIteration ";

/// The names that NumPy has and the prelude lacks.
constexpr StringRef kAbsentFromNumPy =
    " ScalarType apply_over_axes array2string array_equiv array_repr array_str asarray_chkfinite asmatrix"
    " base_repr binary_repr bmat broadcast busday_count busday_offset busdaycalendar bytes_ char character"
    " clongdouble common_type complex256 core ctypeslib datetime64 datetime_as_string datetime_data dtypes"
    " einsum_path emath exceptions f2py flatiter flexible float128 format_float_positional"
    " format_float_scientific frombuffer fromfile frompyfunc fromregex fromstring genfromtxt get_include"
    " get_printoptions getbufsize geterr geterrcall info is_busday isnat little_endian load"
    " loadtxt longdouble ma mask_indices matrix may_share_memory memmap min_scalar_type mintypecode nditer"
    " nested_iters object_ packbits poly poly1d polydiv polynomial printoptions random"
    " real_if_close rec recarray record roots save savetxt savez savez_compressed sctypeDict"
    " set_printoptions setbufsize seterrcall shares_memory show_config show_runtime str_ strings test"
    " testing timedelta64 typecodes typename typing ufunc unpackbits void ";

constexpr Diag<StringRef, std::string> kNotInNumPy{"no-attribute", "NumPy has no attribute '{0}'{1}",
                                                   "AttributeError"};

/// As in Python, a global name is one that its module defines or imports, or else a builtin.
class PreludeGlobals final : public Globals {
 public:
  PreludeGlobals(Module& module, const PreludeModule& home) : module_(module), home_(home) {}

  Result<Global> Resolve(StringRef name) override {
    std::string path = home_.Resolve(name);
    if (path.empty() && IsBuiltin(name)) path = Str("builtins.", name);
    if (path.empty())
      return kUnsupported(Str("the name ", name, ", which ", home_.name(), " does not import"));
    if (auto definition = PreludeModule::FindExport(path)) path = definition->path;
    // A path without a dot is a module, such as `core`, which is written in C++.
    if (!StringRef(path).contains('.') || PreludeModule::Find(path)) return LibraryModule{path};
    return module_.Const(Name{path});
  }
  Result<Global> Import(const Ast& /*statement*/, const Ast& /*alias*/) override {
    return kUnsupported("an import inside a definition of the prelude");
  }

 private:
  Module& module_;
  const PreludeModule& home_;
};

/// `prim` holds the primitives and the dtypes, and `meta` the meta-graphs.
std::optional<Literal> FindLiteral(StringRef path, const Context& context) {
  auto [space, name] = path.split('.');
  if (space == "meta") return Name{name};
  if (space == "prim") {
    name = name.rtrim('_');
    for (DType dtype : kAllDTypes)
      if (name == StringRef(NumPyName(dtype))) return NumberType{dtype};
    for (const Primitive* structural : kStructuralPrimitives)
      if (name == structural->name) return structural;
    if (const Primitive* op = context.operators.lookup(name)) return op;
  }
  for (NumberType type : kPyNumbers)
    if (space == "builtins" && name == StringRef(ShortName(type))) return type;
  return std::nullopt;
}

/// Fails for a name that NumPy itself does not have, and suggests the nearest that it has.
Status CheckNumPyName(StringRef name) {
  if (name.starts_with('_') || name.contains('.') || kAbsentFromNumPy.contains(Str(' ', name, ' ')))
    return Ok();
  return kNotInNumPy(name, Suggestion(name, NamesInPrelude("numpy")));
}

}  // namespace

bool PreludeDefines(StringRef path) { return PreludeModule::FindExport(path) || PreludeModule::Find(path); }

bool IsPublicModule(StringRef name) {
  return llvm::is_contained(kPublicModules, name.split('.').first) && !name.contains("._");
}

bool IsBuiltin(StringRef name) {
  return kBuiltins.contains(Str(' ', name, ' ')) || name.ends_with("Error") || name.ends_with("Warning");
}

std::vector<StringRef> NamesInPrelude(StringRef space) {
  const PreludeModule* module = PreludeModule::Find(space);
  return module ? module->PublicNames() : std::vector<StringRef>();
}

std::vector<std::string> PublicNames() {
  std::vector<std::string> names;
  for (StringRef space : PreludeModule::Names()) {
    if (!IsPublicModule(space)) continue;
    for (StringRef name : NamesInPrelude(space)) names.push_back(Str(space, '.', name));
  }
  llvm::sort(names);
  return names;
}

std::string Describe(StringRef path) {
  StringRef text = PreludeModule::FindExport(path).value_or(PreludeModule::Export()).text;
  StringRef rest = text.split(":\n").second.ltrim();
  std::string description;
  if (text.starts_with("def ")) {
    // Annotations in the prelude are single names.
    SmallVector<std::string> parameters;
    for (StringRef each : llvm::split(text.slice(text.find('(') + 1, text.find(") -> ")).rtrim(",\n "), ','))
      parameters.push_back(
          Str(each.split(':').first.trim(), each.contains('=') ? "=" : "", each.split("= ").second));
    description = Str('(', llvm::join(parameters, ", "), ')');
  }
  if (rest.consume_front(R"(""")")) description += Str(": ", rest.split(R"(""")").first);
  SmallVector<StringRef> words;
  llvm::SplitString(description, words);
  return llvm::join(words, " ");
}

Result<Definition> FindInPrelude(StringRef path, Module& module) {
  if (std::optional<Literal> literal = FindLiteral(path, ContextOf(module))) return *literal;
  if (PreludeModule::Find(path)) return Definition(Namespace());
  std::optional<PreludeModule::Export> found = PreludeModule::FindExport(path);
  if (!found) {
    if (StringRef name = path; name.consume_front("numpy.")) SORUS_CHECK(CheckNumPyName(name));
    return Definition();
  }
  // However many names a definition has, it is one value.
  if (found->path != path) return Definition(Literal(Name{module.Save(found->path)}));

  llvm::BumpPtrAllocator arena;
  SORUS_TRY(const Ast* tree, Parse(found->text, arena));
  const Ast& statement = *(*tree)[0];
  Scopes scopes;
  SORUS_CHECK(scopes.Analyse(statement));
  PreludeGlobals globals(module, *found->home);
  FuncGraph* graph = module.NewFunction(path.rsplit('.').second);
  graph->library = true;
  bool is_assignment = statement.kind == Syntax::kAssign || statement.kind == Syntax::kAnnotatedAssign;
  Lowerer(module, globals, scopes, false)
      .LowerValue(is_assignment ? *statement.children.back() : statement, graph);
  return Computed{graph};
}

}  // namespace sorus::python
