#include "frontend/python/prelude.h"

#include <deque>

#include "abstract/operators/op_def.h"
#include "frontend/python/lowering/lower.h"
#include "frontend/python/syntax/parser.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::python {
namespace {

using namespace std::string_view_literals;

struct EmbeddedFile {
  StringRef stem;
  StringRef text;
};

constexpr EmbeddedFile kFiles[] = {
#include "prelude_files.inc"
};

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

/// Another name of `bool_`. Defined in the prelude, it would hide Python's `bool` from NumPy's functions.
constexpr StringRef kNumPyBool = "numpy.bool";

constexpr Diag<StringRef, std::string> kNotInNumPy{"no-attribute", "NumPy has no attribute '{0}'{1}",
                                                   "AttributeError"};

/// Each submodule's name in the prelude, and its path.
constexpr std::pair<StringRef, StringRef> kSubmodules[] = {{"fft", "numpy.fft"},
                                                           {"linalg", "numpy.linalg"},
                                                           {"strides", "numpy.lib.stride_tricks"},
                                                           {"ops", "sorus.ops"}};

StringRef FullName(StringRef module) {
  const auto* found = llvm::find_if(kSubmodules, [&](auto each) { return each.first == module; });
  return found == std::end(kSubmodules) ? module : found->second;
}

bool IsPackage(StringRef path) {
  return llvm::any_of(kSubmodules,
                      [&](auto each) { return Str(each.second, '.').starts_with(Str(path, '.')); });
}

StringRef NamespaceOf(StringRef stem) { return FullName(stem.split('_').first); }

/// The text of each top-level statement, by the path that it defines. Imports are left out.
class Index {
 public:
  struct Entry {
    StringRef text;
    const EmbeddedFile* file;
  };

  Index() {
    for (const EmbeddedFile& file : kFiles) {
      // A statement runs to the next line that starts with a name or a decorator.
      const char* start = nullptr;
      Entry* open = nullptr;
      bool in_docstring = false;
      for (StringRef line : llvm::split(file.text, '\n')) {
        in_docstring ^= line.count(R"(""")") == 1;
        if (in_docstring || line.empty() || !(llvm::isAlpha(line[0]) || line[0] == '_' || line[0] == '@'))
          continue;
        if (!start) start = line.begin();
        if (open) open->text = open->text.take_front(start - open->text.begin()), open = nullptr;
        if (line[0] == '@') continue;
        StringRef rest = line;
        rest.consume_front("def ") || rest.consume_front("class ");
        StringRef name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
        if (name != "from" && name != "import")
          open = &(entries[Str(NamespaceOf(file.stem), '.', name)] = {
                       StringRef(start, file.text.end() - start), &file});
        start = nullptr;
      }
    }
  }

  llvm::StringMap<Entry> entries;
};

const llvm::StringMap<Index::Entry>& Entries() {
  static const Index index;
  return index.entries;
}

/// In the prelude a bare name is one of its own namespace, or else the first that exists among a namespace, a
/// function of `core`, and a builtin. `prim` holds the primitives and dtypes, and `meta` the meta-graphs. The
/// files' imports only tell other tools the same.
class PreludeGlobals final : public Globals {
 public:
  PreludeGlobals(Module& module, StringRef home) : module_(module), home_(home) {}

  Result<Global> Resolve(StringRef name) override {
    if (std::string own = Str(home_, '.', name); Entries().contains(own)) return module_.Const(Name{own});
    if (name == "is_a") return module_.Const(Name{"core.is_a"});
    if (name == "Ellipsis") return module_.Const(Ellipsis());
    if (IsBuiltin(name)) return module_.Const(Name{Str("builtins.", name)});
    return LibraryModule{FullName(name).str()};
  }
  Result<Global> Import(const Ast& /*statement*/, const Ast& /*alias*/) override {
    return kUnsupported("an import inside the prelude");
  }

 private:
  Module& module_;
  StringRef home_;
};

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
  if (path == kNumPyBool) return Name{"numpy.bool_"};
  return std::nullopt;
}

/// Fails for a name that NumPy itself does not have, and suggests the nearest that it has.
Status CheckNumPyName(StringRef name) {
  if (name.starts_with('_') || name.contains('.') || kAbsentFromNumPy.contains(Str(' ', name, ' ')))
    return Ok();
  return kNotInNumPy(name, Suggestion(name, NamesInPrelude("numpy")));
}

}  // namespace

bool PreludeDefines(StringRef path) {
  return Entries().contains(path) || IsPackage(path) || path == kNumPyBool;
}

bool IsPublicModule(StringRef name) { return llvm::is_contained(kPublicModules, name.split('.').first); }

bool IsBuiltin(StringRef name) {
  return kBuiltins.contains(Str(' ', name, ' ')) || name.ends_with("Error") || name.ends_with("Warning");
}

std::vector<StringRef> NamesInPrelude(StringRef space) {
  std::vector<StringRef> names;
  for (StringRef path : Entries().keys())
    if (auto [home, name] = path.rsplit('.'); home == space && !name.starts_with('_')) names.push_back(name);
  if (space == "numpy") names.emplace_back("bool");
  llvm::sort(names);
  return names;
}

std::vector<std::string> PublicNames() {
  std::vector<std::string> names;
  for (StringRef path : Entries().keys())
    if (IsPublicModule(path) && !path.contains("._")) names.push_back(path.str());
  names.push_back(kNumPyBool.str());
  llvm::sort(names);
  return names;
}

std::string Describe(StringRef path) {
  StringRef text = Entries().lookup(path).text, rest = text.split(":\n").second.ltrim();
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
  auto found = Entries().find(path);
  if (found == Entries().end()) {
    bool is_namespace = IsPackage(path) || llvm::any_of(kFiles, [&](const EmbeddedFile& file) {
                          return NamespaceOf(file.stem) == path;
                        });
    if (StringRef name = path; !is_namespace && name.consume_front("numpy."))
      SORUS_CHECK(CheckNumPyName(name));
    return is_namespace ? Definition(Namespace()) : Definition();
  }

  llvm::BumpPtrAllocator arena;
  SORUS_TRY(const Ast* tree, Parse(found->second.text, arena));
  const Ast& statement = *(*tree)[0];
  Scopes scopes;
  SORUS_CHECK(scopes.Analyse(statement));
  PreludeGlobals globals(module, NamespaceOf(found->second.file->stem));
  FuncGraph* graph = module.NewFunction(path.rsplit('.').second);
  graph->library = true;
  bool is_assignment = statement.kind == Syntax::kAssign || statement.kind == Syntax::kAnnotatedAssign;
  Lowerer(module, globals, scopes, false)
      .LowerValue(is_assignment ? *statement.children.back() : statement, graph);
  return Computed{graph};
}

}  // namespace sorus::python
