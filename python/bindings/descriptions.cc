// Reads what python/sorus/_description.py writes.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/bindings/running.h"

namespace sorus::bindings {
namespace {

python::LiveValue ReadValue(nb::handle row) {
  using Kind = python::LiveValue::Kind;
  python::LiveValue value{static_cast<Kind>(nb::cast<int>(row[0])), "",
                          nb::cast<std::vector<size_t>>(row[2])};
  nb::object detail = row[1];
  if (value.kind == Kind::kFunction) {
    value.number = nb::cast<size_t>(detail);
  } else if (PyUnicode_Check(detail.ptr())) {
    auto bytes = nb::steal<nb::bytes>(
        Own(PyUnicode_AsEncodedString(detail.ptr(), "utf-8", "surrogatepass")).release());
    value.text.assign(bytes.c_str(), bytes.size());
  } else if (std::optional<Number> number = AsNumber(detail)) {
    value.constant = *number;
  } else {
    value.constant = detail.is_none() ? Literal(None()) : Literal(Ellipsis());
  }
  return value;
}

python::LiveFunction ReadFunction(nb::handle row) {
  python::LiveFunction function{nb::cast<size_t>(row[0]), nb::cast<std::string>(row[1]),
                                nb::cast<unsigned>(row[2]), nb::cast<unsigned>(row[3]),
                                nb::cast<std::string>(row[4])};
  for (auto [name, meaning] : nb::cast<nb::dict>(row[5]))
    function.names[nb::cast<std::string>(name)] = {nb::cast<size_t>(meaning[0]), nb::cast<bool>(meaning[1])};
  return function;
}

}  // namespace

Origin OriginOf(nb::handle description) {
  python::LiveProgram live{nb::cast<decltype(live.files)>(description.attr("files"))};
  for (nb::handle row : description.attr("functions")) live.functions.push_back(ReadFunction(row));
  for (nb::handle row : description.attr("values")) live.values.push_back(ReadValue(row));
  return {.live = std::move(live)};
}

}  // namespace sorus::bindings
