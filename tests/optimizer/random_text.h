// The control flow of random IR text: regions, loops and calls, each of which takes and gives one value of
// each kind. The text has no types but those of parameters.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "ir/support.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {

class RandomText {
 public:
  explicit RandomText(unsigned seed) : random_(seed) {}

  /// A function of this name, and two more that it may call.
  std::string Functions(const std::string& name) {
    std::string helpers;
    for (functions_ = 0; functions_ < 2; ++functions_)
      helpers += Function(Str("@f", functions_), Str('_', ++names_));
    return Function(name, "N") + helpers;
  }

 protected:
  /// A subclass may number more kinds after these.
  static constexpr size_t kInteger = 0, kTruth = 1, kVector = 2;

  struct Scope {
    std::string graph;
    std::vector<std::vector<std::string>> values;  ///< By kind.
    std::string body;
    std::string children;
  };

  ~RandomText() = default;

  /// The type of each kind, where a vector has this size.
  virtual std::vector<std::string> Types(const std::string& size) const = 0;
  /// Adds code that has no blocks but loops of its own.
  virtual void PlainStatement(Scope& scope) = 0;

  size_t Below(size_t count) { return random_() % count; }
  std::string Name(char sigil) { return Str(sigil, 'v', ++names_); }
  std::string OneOf(ArrayRef<StringRef> words) { return words[Below(words.size())].str(); }

  std::string Pick(Scope& scope, size_t kind) {
    if (kind < kVector && Below(4) == 0)
      return kind == kTruth ? OneOf({"True", "False"}) : Str("i64(", Below(4), ')');
    const std::vector<std::string>& values = scope.values[kind];
    return values[values.size() - 1 - Below(Below(values.size()) + 1)];
  }

  std::string Let(Scope& scope, const std::string& application, StringRef type = "") {
    std::string name = Name('%');
    scope.body += Str("  ", name, type.empty() ? "" : ": ", type, " = ", application, '\n');
    return name;
  }

  void Define(Scope& scope, size_t kind, const std::string& application) {
    scope.values[kind].push_back(Let(scope, application));
  }

  std::string All(Scope& scope) {
    SmallVector<std::string> all;
    for (size_t kind = 0; kind < scope.values.size(); ++kind) all.push_back(Pick(scope, kind));
    return llvm::join(all, ", ");
  }

  std::string Parameters(Scope& scope, const std::string& size) {
    std::vector<std::string> types = Types(size);
    scope.values.resize(types.size());
    for (auto [values, type] : llvm::zip(scope.values, types))
      type = Str(values.emplace_back(Name('%')), ": ", type);
    return llvm::join(types, ", ");
  }

  Scope Child(const Scope& parent) { return {Name('@'), parent.values}; }

  static void Close(Scope& parent, const Scope& block, const std::string& parameters,
                    const std::string& result) {
    parent.children += Str("block ", block.graph, '(', parameters, ") in ", parent.graph, " {\n", block.body,
                           "  return ", result, "\n}\n", block.children);
  }

  /// The number of functions, from @f0 on, that may be called.
  int functions() const { return functions_; }

 private:
  std::string Function(const std::string& name, const std::string& size) {
    Scope scope{name};
    std::string parameters = Parameters(scope, size), result = Finish(scope, 3);
    return Str("graph ", name, '(', parameters, Below(4) ? ")" : ") never_inline", " {\n", scope.body,
               "  return ", result, "\n}\n", scope.children);
  }

  std::string Finish(Scope& scope, int depth) {
    for (size_t count = Below(3 + (2 * depth)); count-- > 0;) Statement(scope, depth);
    return depth > 0 && Below(4) == 0 ? Compound(scope, depth - 1)
                                      : Let(scope, Str("make_tuple(", All(scope), ')'));
  }

  void Statement(Scope& scope, int depth) {
    if (depth == 0 || Below(17) < 12) return PlainStatement(scope);
    std::string tuple = Compound(scope, depth - 1);
    for (size_t kind = 0; kind < scope.values.size(); ++kind)
      Define(scope, kind, Str("tuple_getitem(", tuple, ", ", kind, ')'));
  }

  std::string Compound(Scope& scope, int depth) {
    if (functions_ > 0 && Below(3) == 0)
      return Let(scope, Str("@f", Below(functions_), '(', All(scope), ')'));
    return Below(3) ? If(scope, depth) : Loop(scope, depth);
  }

  std::string If(Scope& scope, int depth) {
    Scope yes = Child(scope), no = Child(scope);
    Close(scope, yes, "", Below(10) ? Finish(yes, depth) : Let(yes, R"(raise("KeyError", "here"))"));
    Close(scope, no, "", Finish(no, depth));
    return Let(scope, Str("switch(", Pick(scope, kTruth), ", ", yes.graph, ", ", no.graph, ')'));
  }

  std::string Loop(Scope& scope, int depth) {
    Scope header = Child(scope);
    std::string trip = Name('%'), parameters = Str(trip, ": i64, ", Parameters(header, Str('_', ++names_)));
    std::string more = Let(
        header, Str("less(", trip, ", ",
                    Below(2) ? "i64(2)" : Let(header, Str("and(", Pick(scope, kInteger), ", i64(3))")), ')'));
    Scope body = Child(header), exit = Child(header);
    for (size_t count = Below(5); count-- > 0;) Statement(body, depth);
    std::string next = Let(body, Str("add(", trip, ", i64(1))"));
    Close(header, body, "", Let(body, Str(header.graph, '(', next, ", ", All(body), ')')));
    Close(header, exit, "", Finish(exit, 0));
    Close(scope, header, parameters,
          Let(header, Str("switch(", more, ", ", body.graph, ", ", exit.graph, ')')));
    return Let(scope, Str(header.graph, "(i64(0), ", All(scope), ')'));
  }

  std::mt19937 random_;
  int names_ = 0;
  int functions_ = 0;
};

}  // namespace sorus
