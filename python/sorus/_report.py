"""The report of `infer`, with the fields of its JSON form."""

import dataclasses
import json
from typing import Any


@dataclasses.dataclass(frozen=True, kw_only=True)
class Place:
    """A line and a column of a program, or a node of a model."""

    file: str | None = dataclasses.field(default=None, repr=False)
    line: int | None = dataclasses.field(default=None, repr=False)
    column: int | None = dataclasses.field(default=None, repr=False)
    node: str | None = dataclasses.field(default=None, repr=False)
    operator: str | None = dataclasses.field(default=None, repr=False)


@dataclasses.dataclass(frozen=True)
class Value(Place):
    name: str
    type: str
    dtype: str | None = None
    shape: list[int | str] | None = None
    value: Any = None
    function: str | None = None


@dataclasses.dataclass(frozen=True)
class Requirement(Place):
    condition: str


@dataclasses.dataclass(frozen=True)
class Diagnostic(Place):
    message: str
    severity: str = "note"
    name: str = ""
    notes: list["Diagnostic"] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Report:
    version: int
    inputs: list[Value]
    outputs: list[Value]
    values: list[Value]
    requires: list[Requirement]
    unknowns: list[Diagnostic]
    diagnostics: list[Diagnostic]


def _diagnostic(fields: dict[str, Any]) -> Diagnostic:
    return Diagnostic(**{**fields, "notes": [_diagnostic(note) for note in fields.get("notes", ())]})


def parse(text: str) -> Report:
    fields = json.loads(text)
    for key in ("inputs", "outputs", "values"):
        fields[key] = [Value(**each) for each in fields[key] if each.get("file") != "<call>"]
    for key in ("unknowns", "diagnostics"):
        fields[key] = [_diagnostic(each) for each in fields[key]]
    return Report(**{**fields, "requires": [Requirement(**each) for each in fields["requires"]]})
