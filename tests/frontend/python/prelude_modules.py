"""Reads the prelude as frontend/python/prelude_module.h describes it."""

import ast
from pathlib import Path

PRELUDE = Path(__file__).resolve().parents[3] / "frontend/python/prelude"


def dotted(path):
    parts = path.relative_to(PRELUDE).with_suffix("").parts
    is_grouped = parts and (PRELUDE / parts[0]).is_dir() and not (PRELUDE / parts[0] / "__init__.py").exists()
    return ".".join(parts[bool(is_grouped) :]).removesuffix(".__init__")


class Module:
    def __init__(self, path):
        self.tree = ast.parse(path.read_text())
        self.bound = []  # Every global name, as often as it is bound.
        self.definitions = {}  # Each name's statement.
        self.imports = {}  # Each name's dotted path.
        self.exports = []
        for statement in self.tree.body[1:]:
            if isinstance(statement, ast.ImportFrom):
                source = path.parents[statement.level - 1].joinpath(*(statement.module or "").split("."))
                names = [alias.asname or alias.name for alias in statement.names]
                self.imports.update(zip(names, (dotted(source / alias.name) for alias in statement.names)))
                self.exports += names if statement.level == 1 and path.stem == "__init__" else []
            else:
                names = [getattr(statement, "name", None) or ast.unparse(statement).split(" ")[0].rstrip(":")]
                self.definitions[names[0]] = statement
                self.exports += names
            self.bound += names


MODULES = {dotted(path): Module(path) for path in sorted(PRELUDE.rglob("*.py"))}
