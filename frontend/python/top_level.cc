#include "frontend/python/top_level.h"

namespace sorus::python {
namespace {

using enum Syntax;

/// As names or as attributes.
constexpr StringRef kEffectfulWords[] = {"_exit",   "abort",   "eval",   "exec", "exit",
                                         "globals", "pprint",  "print",  "quit", "set_printoptions",
                                         "seterr",  "setattr", "stdout", "vars", "__dict__"};

/// Prefixes of paths. They are harmless since compiled code has no random numbers, warnings, logs or plots.
constexpr StringRef kHarmlessSettings[] = {"logging.basicConfig",
                                           "logging.getLogger",
                                           "matplotlib.pyplot.rc",
                                           "matplotlib.pyplot.style",
                                           "matplotlib.rc",
                                           "matplotlib.use",
                                           "numpy.random.seed",
                                           "os.environ",
                                           "random.seed",
                                           "sys.path",
                                           "sys.setrecursionlimit",
                                           "torch.manual_seed",
                                           "warnings.filterwarnings",
                                           "warnings.simplefilter"};

/// The children that are evaluated along with a node, which the body of a function is not.
ArrayRef<const Ast*> EagerChildren(const Ast& node) {
  bool is_function = node.kind == kFunction || node.kind == kAsyncFunction || node.kind == kLambda;
  return node.children.drop_back(is_function);
}

/// "numpy.random.seed" for `np.random.seed(0)`.
std::string PathOf(const Ast& node, function_ref<std::string(StringRef)> path_of) {
  if (node.kind == kName) return path_of(node.text);
  if (node.kind == kAttribute) return Str(PathOf(*node[0], path_of), '.', node.text);
  return node.kind == kCall || node.kind == kSubscript ? PathOf(*node[0], path_of) : "";
}

void AddNames(const Ast* node, SmallVectorImpl<StringRef>& names) {
  if (!node) return;
  if (node->kind == kName) names.push_back(node->text);
  for (const Ast* child : node->children) AddNames(child, names);
}

}  // namespace

bool IsImport(const Ast* statement) { return statement->kind == kImport || statement->kind == kImportFrom; }

bool IsScriptGuard(const Ast& statement) {
  if (statement.kind != kIf || statement[0]->kind != kCompare || statement[0]->children.size() != 2)
    return false;
  const Ast &left = *(*statement[0])[0], &comparison = *(*statement[0])[1];
  return comparison.text == "==" && left.text == "__name__" && comparison[0]->text == "__main__";
}

bool MayDivideByZero(const Ast* node) {
  if (!node) return false;
  if (node->kind == kBinary && llvm::is_contained({"/", "//", "%"}, node->text)) {
    const Ast& divisor = *(*node)[1];
    double value = 0;
    if ((divisor.kind != kInt && divisor.kind != kFloat) || divisor.text.getAsDouble(value) || value == 0)
      return true;
  }
  return llvm::any_of(EagerChildren(*node), MayDivideByZero);
}

bool MentionsEffect(const Ast* node, bool with_bodies) {
  if (!node) return false;
  if (node->kind == kAssert || node->kind == kRaise) return true;
  if ((node->kind == kName || node->kind == kAttribute) && llvm::is_contained(kEffectfulWords, node->text))
    return true;
  return llvm::any_of(with_bodies ? node->children : EagerChildren(*node),
                      [&](const Ast* child) { return MentionsEffect(child, with_bodies); });
}

bool Acts(const Ast* node, function_ref<std::string(StringRef)> path_of) {
  if (!node || node->kind < kBlock) return false;
  auto matters = [&](const Ast* part) {
    std::string path = PathOf(*part, path_of);
    return llvm::none_of(kHarmlessSettings,
                         [&](StringRef start) { return StringRef(path).starts_with(start); });
  };
  auto is_store = [&](const Ast* target) {
    return (target->kind == kAttribute || target->kind == kSubscript) && matters(target);
  };
  switch (node->kind) {
    case kExpression: return (*node)[0]->kind != kString && matters((*node)[0]);
    case kAssign: return llvm::any_of(node->children.drop_back(), is_store);
    case kDelete: return llvm::any_of(node->children, is_store);
    case kAugmentedAssign:
    case kAnnotatedAssign: return is_store((*node)[0]);
    case kClass: return false;
    default:
      return llvm::any_of(EagerChildren(*node), [&](const Ast* child) { return Acts(child, path_of); });
  }
}

void AddCalledNames(const Ast* node, SmallVectorImpl<StringRef>& names) {
  if (!node) return;
  if (node->kind == kCall) return AddNames(node, names);
  if (node->kind == kFunction || node->kind == kClass) AddNames((*node)[0], names);
  // A metaclass.
  for (const Ast* argument : node->kind == kClass ? (*node)[1]->children : ArrayRef<const Ast*>())
    if (argument->kind == kKeyword) AddNames(argument, names);
  for (const Ast* child : EagerChildren(*node)) AddCalledNames(child, names);
}

}  // namespace sorus::python
