#include "workbench/expectations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace sorus {
namespace {

constexpr Diag<std::string> kUnexpected{"unexpected-error", "no comment expects this: {0}"};
constexpr Diag<StringRef, unsigned> kUnmet{"unmet-expectation", "there was no such {0} at line {1}"};
constexpr Diag<> kMalformed{"bad-expectation",
                            "write this as expected-error {{TEXT}}, or with @+N or @-N after the word"};

struct Expectation {
  Span span;
  StringRef severity;
  unsigned line;
  StringRef text;
  bool met = false;
};

std::vector<Expectation> ReadExpectations(StringRef source, std::vector<Diagnostic>& problems) {
  llvm::Regex start("#[ \t]*(expected-(error|note))"),
      rest(R"(^(@\+?(-?[0-9]{1,6}))? *\{\{(([^}]|\}[^}])+)\}\})");
  std::vector<Expectation> expectations;
  unsigned number = 0;
  for (StringRef line : llvm::split(source, '\n')) {
    ++number;
    for (SmallVector<StringRef> head, tail; start.match(line, &head);) {
      line = line.drop_front(head[0].end() - line.begin());
      if (!rest.match(line, &tail)) {
        problems.push_back(*kMalformed().At(head[1]));
        continue;
      }
      int offset = 0;
      llvm::to_integer(tail[2], offset, 10);
      expectations.push_back(
          {{head[1].data(), head[1].size() + tail[0].size()}, head[2], number + offset, tail[3]});
    }
  }
  return expectations;
}

}  // namespace

std::vector<Diagnostic> CheckExpectations(ArrayRef<Diagnostic> given, const SourceFile& file,
                                          const Sources& sources) {
  std::vector<Diagnostic> problems;
  std::vector<Expectation> expectations = ReadExpectations(file.text, problems);
  auto meet = [&](StringRef severity, Span span, StringRef message) {
    Position at = sources.Find(span);
    for (Expectation& each : expectations)
      if (!each.met && each.severity == severity && at.file == &file && at.line == each.line &&
          message.contains(each.text))
        return each.met = true;
    return false;
  };
  for (const Diagnostic& diagnostic : given) {
    std::string message = Str(diagnostic.message, " [", diagnostic.name, ']');
    if (!meet("error", diagnostic.span, message))
      problems.push_back(*kUnexpected(message).At(diagnostic.span));
    for (const Note& note : diagnostic.notes) meet("note", note.span, note.message);
  }
  for (const Expectation& each : expectations)
    if (!each.met) problems.push_back(*kUnmet(each.severity, each.line).At(each.span));
  return problems;
}

}  // namespace sorus
