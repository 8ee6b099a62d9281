"""Checks the includes of the source tree in argv[1] against the order of its folders."""

import re
import sys
from pathlib import Path

LAYERS = (
    "runtime ir abstract ops composite optimizer frontend backend driver workbench embed tools python".split()
)
USERS_OF_LLVM = ("backend/native/llvm", "backend/native/jit")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def fault(source, header):
    layer, target = source.parts[0], header.split("/")[0]
    if ".." in header.split("/"):
        return "includes start at the root"
    if target == "tests" or target in LAYERS[LAYERS.index(layer) + 1 :]:
        return f"{layer}/ may not depend on {target}/"
    if target not in ("llvm", "llvm-c") or source.parent.as_posix() in USERS_OF_LLVM:
        return None
    if layer == "runtime":
        return "runtime/ may not use LLVM"
    if not header.startswith(("llvm/ADT/", "llvm/Support/")):
        return "only the emitter and the JIT may use more of LLVM than ADT and Support"
    return None


def faults(root):
    for layer in LAYERS:
        for path in sorted((root / layer).rglob("*")):
            if path.suffix not in (".h", ".cc", ".inc", ".def"):
                continue
            source = path.relative_to(root)
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                if (match := INCLUDE.match(line)) and (reason := fault(source, match[1])):
                    yield f"{source}:{number}: {match[1]}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
