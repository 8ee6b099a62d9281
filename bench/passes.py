"""Times parsing, inlining, simplifying and CSE beside mlir-opt, on a chain of calls to a 5-op function.

Each figure is for the whole process, which also verifies and prints its result, and is the least of
several runs. Both tools must leave the same operations.
"""

import argparse
import collections
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# f(x, y) = (x * y + x * y) * 1 - y. One product goes to CSE, and one to simplification.
SORUS_FUNCTION = """
graph @f(%x: f32, %y: f32) -> f32 {
  %a: f32 = multiply(%x, %y)
  %b: f32 = multiply(%x, %y)
  %c: f32 = add(%a, %b)
  %d: f32 = multiply(%c, f32(1))
  %e: f32 = subtract(%d, %y)
  return %e
}
"""
MLIR_FUNCTION = """
func.func private @f(%x: f32, %y: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %a = arith.mulf %x, %y : f32
  %b = arith.mulf %x, %y : f32
  %c = arith.addf %a, %b : f32
  %d = arith.mulf %c, %one : f32
  %e = arith.subf %d, %y : f32
  return %e : f32
}
"""


def sorus_chain(calls: int) -> str:
    body = "".join(f"  %v{i + 1}: f32 = @f(%v{i}, %y)\n" for i in range(calls))
    return f"graph @main(%v0: f32, %y: f32) -> f32 {{\n{body}  return %v{calls}\n}}\n{SORUS_FUNCTION}"


def mlir_chain(calls: int) -> str:
    body = "".join(f"  %v{i + 1} = call @f(%v{i}, %y) : (f32, f32) -> f32\n" for i in range(calls))
    return (
        f"func.func @main(%v0: f32, %y: f32) -> f32 {{\n{body}  return %v{calls} : f32\n}}\n{MLIR_FUNCTION}"
    )


@dataclass
class Tool:
    name: str
    command: list[str]
    suffix: str
    chain: Callable[[int], str]

    def run(self, program: Path, calls: int) -> tuple[float, float]:
        """Gives seconds and peak megabytes."""
        output, memory = program.with_name("output"), program.with_name("memory")
        # A child of this process would start out with this process's memory to its name.
        start = time.perf_counter()
        subprocess.run(
            ["/usr/bin/time", "-f%M", "-o", memory, *self.command, program, "-o", output], check=True
        )
        seconds = time.perf_counter() - start
        left = collections.Counter(re.findall(r"= (?:arith\.)?(\S\S\S)", output.read_text()))
        if left != dict.fromkeys(("mul", "add", "sub"), calls):
            sys.exit(f"error: {self.name} left {dict(left)}")
        return seconds, int(memory.read_text()) / 1024

    def measure(self, scratch: Path, calls: int, repeats: int) -> tuple[float, float]:
        program = scratch / f"chain{self.suffix}"
        program.write_text(self.chain(calls))
        return min(self.run(program, calls) for _ in range(repeats))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--sorus", default=str(Path(__file__).parent.parent / "build/bin/sorus"), help="the command to time")
    add("--mlir-opt", default="mlir-opt-22", help="its peer, from Debian's mlir-22-tools")
    add("--repeats", type=int, default=5, choices=range(1, 100), metavar="N", help="runs of each program")
    options = parser.parse_args()
    for command in (options.sorus, options.mlir_opt, "/usr/bin/time"):
        if not shutil.which(command):
            parser.error(f"{command} is not installed")
    sorus = Tool("sorus", [options.sorus, "opt", "--passes", "inline,simplify,cse"], ".sir", sorus_chain)
    mlir = Tool("mlir-opt", [options.mlir_opt, "--inline", "--canonicalize", "--cse"], ".mlir", mlir_chain)

    print(f"{'':<10}{'calls':>8}{'ms':>10}{'ratio':>8}{'MB':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        base = None
        for tool, calls in ((sorus, 10_000), (sorus, 100_000), (mlir, 10_000)):
            seconds, size = figures = tool.measure(Path(scratch), calls, options.repeats)
            base = base or figures
            times = f"{seconds * 1000:>10.1f}{seconds / base[0]:>8.1f}"
            print(f"{tool.name:<10}{calls:>8,}{times}{size:>8.1f}{size / base[1]:>8.1f}", flush=True)


if __name__ == "__main__":
    main()
