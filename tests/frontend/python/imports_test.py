#!/usr/bin/env python3
"""Checks that the prelude's imports form no circle, and that each name in it leads to a definition.

Sorus parses a definition only when a program needs it, so it would find a wrong name only then.
"""

import ast
import builtins
import graphlib
import symtable
import sys

from prelude_modules import MODULES


def exists(path):
    """What lies outside the modules is written in C++, as `core.is_a` is, or is only an annotation."""
    space, _, name = path.rpartition(".")
    return path in MODULES or space in ("", "core") or (space in MODULES and name in MODULES[space].exports)


def global_names(table):
    yield from (each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced())
    for inner in table.get_children():
        yield from global_names(inner)


def constant_lookups(module):
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "core.lookup":
            if all(isinstance(argument, ast.Constant) for argument in node.args):
                yield ".".join(argument.value for argument in node.args)


def wrong_names(space, module):
    for name in {name for name in module.bound if module.bound.count(name) > 1}:
        yield f"binds {name} twice"
    for name in set(global_names(symtable.symtable(ast.unparse(module.tree), space, "exec"))):
        if name not in module.bound and not hasattr(builtins, name):
            yield f"neither defines nor imports {name}"
    yield from (f"imports {path}, which is not there" for path in module.imports.values() if not exists(path))
    for path in constant_lookups(module):
        if space == "hooks" and not exists(path):
            yield f"looks up {path}, which is not there"
        if space != "hooks" and exists(path):
            yield f"looks up {path}, which it should import"


def unexported():
    """The public names of private modules that no package exports."""
    exported = {each.imports.get(name) for each in MODULES.values() for name in each.exports}
    for space, module in MODULES.items():
        for name in module.definitions:
            if "._" in space and not name.startswith("_") and f"{space}.{name}" not in exported:
                yield f"{space}: its package does not export {name}"


def circles():
    def source(path):
        return path if path in MODULES else path.rpartition(".")[0]

    graph = {space: map(source, module.imports.values()) for space, module in MODULES.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield f"a circle of imports: {' -> '.join(reversed(error.args[1]))}"


def main():
    problems = [
        f"{space}: {each}" for space, module in MODULES.items() for each in wrong_names(space, module)
    ]
    problems += [*unexported(), *circles()]
    print(*problems, f"{len(MODULES)} modules, {len(problems)} problems", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
