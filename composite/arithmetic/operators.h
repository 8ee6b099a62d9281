// Python's operators as overloaded functions: "operator.add", "operator.getitem", ... Numbers and arrays are
// handled here. For all else, and for the rules of Python's own numbers, each falls back on the function of
// the same name in the library's "python" namespace.
#pragma once

namespace sorus {

class Composites;

void AddOperators(Composites& composites);

}  // namespace sorus
