"""The benchmark's figures as text, as tables and as a chart."""

import html
import math
from dataclasses import dataclass, field
from statistics import geometric_mean

from peers import NUMBAS, PEERS

Figures = dict[str, float]
VARIANTS = {"sorus-symbolic": "Symbolic", "sorus-serial": "One core"}


@dataclass
class Table:
    """What the systems made of one program: their figures, or why they have none."""

    is_loop: bool = False  # A scalar loop, whose best peer is the better of the two Numbas.
    figures: dict[str, Figures] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    share: str = ""

    def ratio(self, system: str, figure: str) -> float | None:
        """A system's figure over Sorus's."""
        theirs, ours = (self.figures.get(each, {}).get(figure, 0) for each in (system, "sorus"))
        return theirs / ours if min(theirs, ours) > 0 else None

    def best(self, figure: str) -> tuple[float, str] | None:
        peers = NUMBAS if self.is_loop else PEERS
        return min(((r, peer) for peer in peers if (r := self.ratio(peer, figure))), default=None)


def number(value: float | None, scale: float = 1) -> str:
    if value is None:
        return ""
    value *= scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def details(name: str, table: Table) -> str:
    lines = [f"{name:<18}{'compile ms':>12}{'run ms':>12}{'memory MB':>12}"]
    for system, row in table.figures.items():
        cells = (
            number(row.get("compile_time"), 1e3),
            number(row["run_time"], 1e3),
            number(row["memory"], 1e-6),
        )
        lines.append(f"  {system:<16}" + "".join(f"{cell:>12}" for cell in cells))
    lines += [f"  {system:<16}cannot run it: {reason}" for system, reason in table.failures.items()]
    if not PEERS.keys() & table.figures:
        lines.append("  no peer confirms these results")
    return "\n".join(lines)


def markdown(*rows: list[str]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def mean(values: list[float | None]) -> str:
    known = [value for value in values if value]
    return number(geometric_mean(known)) if known else ""


def beside_best(tables: dict[str, Table], best_title: str, others: dict[str, str]) -> list[list[str]]:
    """The heads, a row for each program, and the means. `others` names the systems that get a column."""
    figures = ("compile_time", "run_time")
    rows = [["Program", "Compile ms", best_title, "Run ms", best_title, *others.values()]]
    for name, table in tables.items():
        row = [name]
        for figure in figures:
            ours, best = table.figures.get("sorus", {}).get(figure), table.best(figure)
            row += [number(ours, 1e3), f"{number(best[0])} {best[1]}" if best else ""]
        rows.append(row + [number(table.ratio(system, "run_time")) for system in others])
    programs = [table for table in tables.values() if "onnxruntime" not in table.figures]
    means = ["**Geometric mean of the programs**"]
    for figure in figures:
        means += ["", mean([best[0] for table in programs if (best := table.best(figure))])]
    return [
        *rows,
        means + [mean([table.ratio(system, "run_time") for table in programs]) for system in others],
    ]


def array_summary(tables: dict[str, Table]) -> str:
    """Each program beside its best peer, and then each peer over the programs that it runs."""
    heads, *rows, means = beside_best(tables, "Best peer", {"numpy": "NumPy"} | VARIANTS)
    for row, table in zip(rows, tables.values()):
        both = [table.figures[system] for system in ("sorus", "numpy") if system in table.figures]
        row += [" / ".join(f"{each['memory'] / 1e6:.1f}" for each in both), table.share]
    peers = [
        [peer, str(count)]
        + [
            mean([table.ratio(peer, each) for table in tables.values()])
            for each in ("compile_time", "run_time")
        ]
        for peer in PEERS
        if (count := sum(peer in table.figures for table in tables.values()))
    ]
    by_program = markdown([*heads, "MB / NumPy's", "Roof"], *rows, [*means, "", ""])
    return f"{by_program}\n\n{markdown(['Peer', 'Programs that it runs', 'Compile', 'Run'], *peers)}"


def loop_summary(tables: dict[str, Table]) -> str:
    return markdown(*beside_best(tables, "Better Numba", {"numba": "Numba", "pythran": "Pythran"} | VARIANTS))


def summary(tables: dict[str, Table]) -> str:
    parts = []
    for is_loop, write in ((False, array_summary), (True, loop_summary)):
        if chosen := {name: table for name, table in tables.items() if table.is_loop == is_loop}:
            parts.append(f"\n{write(chosen)}")
    return "\n".join(parts)


def chart(tables: dict[str, Table]) -> str:
    """Bars on a logarithmic scale, which start where Sorus equals the best peer."""
    row, top, doubling = 18, 46, 42
    height = top + row * len(tables) + 8

    def text(x: float, y: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'

    parts = [text(110, top + row * i + 12, name, "end") for i, name in enumerate(tables)]
    for figure, title, origin in (("compile_time", "Compile time", 130), ("run_time", "Run time", 520)):
        parts.append(text(origin, 16, f"{title}: the best peer's over Sorus's"))
        for power in range(6):
            x = origin + doubling * power
            parts += [
                f'<path d="M{x} {top - 6}V{height - 6}" stroke="#ddd"/>',
                text(x, 36, f"{2**power}×", "middle"),
            ]
        for i, table in enumerate(tables.values()):
            if best := table.best(figure):
                y, length = top + row * i, doubling * math.log2(best[0])
                colour = "#3572a5" if length >= 0 else "#c4552d"
                parts.append(
                    f'<path d="M{origin} {y + 8}h{length:.0f}" stroke="{colour}" stroke-width="12"/>'
                )
                parts.append(text(origin + max(length, 0) + 4, y + 12, f"{best[0]:.1f} {best[1]}"))
    size = f'width="820" height="{height}" font-family="sans-serif" font-size="12"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
