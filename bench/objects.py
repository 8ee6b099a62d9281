"""Times calls on strided arrays and linked objects beside CPython, and measures memory as objects die."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sorus


class Node:
    def __init__(self, key: int) -> None:
        self.key = key
        self.left: Node | None = None
        self.right: Node | None = None


def search_tree(keys: Any) -> int:
    """Inserts the keys into an unbalanced tree, and gives its height."""
    root, height = Node(int(keys[0])), 0
    for i in range(1, len(keys)):
        key, node, depth = int(keys[i]), root, 1
        while True:
            child = node.left if key < node.key else node.right
            if child is None:
                break
            node, depth = child, depth + 1
        if key < node.key:
            node.left = Node(key)
        else:
            node.right = Node(key)
        height = max(height, depth)
    return height


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = insert(node.left, key)
    else:
        node.right = insert(node.right, key)
    return node


def recursive_search_tree(keys: Any) -> int:
    """The same tree, as a textbook builds it. Gives the least key."""
    root = Node(keys[0])
    for key in keys[1:]:
        insert(root, key)
    while root.left is not None:
        root = root.left
    return root.key


def make_and_drop(trips: int) -> int:
    top = Node(0)
    for i in range(trips):
        node = Node(i)
        node.left = top if i % 8 else None
        top = node
    return top.key


def make_cycle(length: int) -> int:
    first = last = Node(0)
    for i in range(length):
        node = Node(i)
        node.left, last.right = last, node
        last = node
    last.right = first
    return last.key


def transposed_product(m: Any, v: Any) -> Any:
    return m.T @ v


def seconds(function: Callable[..., Any], *arguments: Any, repeat: int = 1) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compile_seconds(function: Callable[..., Any], arguments: tuple[Any, ...]) -> float:
    """On the first rows of the arguments, since a long run would vary by more than a compilation takes."""
    compiled, rows = sorus.jit(function), [each[:100] for each in arguments]
    return seconds(compiled, *rows) - seconds(compiled, *rows)


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e3


def measure_memory() -> None:
    dropping, cycling = sorus.jit(make_and_drop), sorus.jit(make_cycle)
    for count in (1000, 100_000_000):
        dropping(count)
        print(f"Peak after {count:,} objects are made and dropped: {peak_megabytes():.1f} MB")
    for count in (1000, 1_000_000):
        for _ in range(count):
            cycling(5)
        print(f"Resident after {count:,} calls that make a cycle: {resident_megabytes():.1f} MB")


def main() -> None:
    measure_memory()
    rng = np.random.default_rng(0)
    m, v, keys = rng.random((1000, 2000)), rng.random(1000), rng.permutation(1_000_000)
    print("\n| | Compile ms | Sorus ms | CPython and NumPy ms | Ratio |\n|---|---|---|---|---|")
    for name, function, arguments, repeat in (
        ("`m.T @ v`, 1000 by 2000", transposed_product, (m, v), 301),
        ("A search tree of a million keys, by a loop", search_tree, (keys,), 3),
        ("The same, by recursion", recursive_search_tree, (keys,), 3),
    ):
        compiled = sorus.jit(function)
        compiling = compile_seconds(function, arguments)
        np.testing.assert_allclose(compiled(*arguments), function(*arguments))
        time.sleep(0.5)  # NumPy's product leaves a thread spinning for a moment.
        ours, theirs = (seconds(each, *arguments, repeat=repeat) for each in (compiled, function))
        times = f"{compiling * 1e3:.0f} | {ours * 1e3:.2f} | {theirs * 1e3:.2f}"
        print(f"| {name} | {times} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
