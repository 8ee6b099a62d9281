"""Times Sorus beside its peers, each in a fresh process with no disk cache, once their results agree.

Compile time is the first call less a warm call, after the imports and after a trivial function has been
compiled. Run time is the median of the warm calls. Memory is how far the first call raises the peak.

A short run: scripts/bench life sparse --system numba,numba-parallel,sorus --rounds 1 --keep build/peers
"""

import argparse
import hashlib
import json
import os
import pickle
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networks
import numpy as np
import report
import roofline
from measure import Leaves, Measurement, Task
from peers import BENCH, LOOP_SYSTEMS, PEERS, SYSTEMS, load, stand_in

# A system gets a few processes, since each compiles only once, but only as many as fit this time.
ROUNDS_SECONDS = 8


@dataclass
class Bench:
    scratch: Path
    seconds: float
    patience: float
    rounds: int
    keep: Path | None

    def python(self, cache: Path, *arguments: str | Path) -> "subprocess.CompletedProcess[str]":
        # `timeout` also ends the compilers that a peer starts.
        command = ["timeout", "--signal=KILL", str(self.patience), sys.executable, *arguments]
        environment = os.environ | {"TMPDIR": str(cache), "TORCHINDUCTOR_CACHE_DIR": str(cache / "torch")}
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=environment, cwd=cache
        )

    def fresh_cache(self, system: str) -> Path:
        """A folder with only what the system's trivial function leaves, which takes torch long to make."""
        cache, kept = self.scratch / "cache", self.scratch / system
        shutil.rmtree(cache, ignore_errors=True)
        if not kept.exists():
            cache.mkdir()
            self.python(
                cache,
                "-c",
                f"import sys; sys.path += [{str(BENCH)!r}]; import peers; peers.SYSTEMS[{system!r}]()",
            )
            cache.rename(kept)
        return shutil.copytree(kept, cache)

    def once(self, task: Task) -> Measurement | str:
        file = self.scratch / "task.pickle"
        file.write_bytes(pickle.dumps(vars(task)))
        cache, start = self.fresh_cache(task.system), time.monotonic()
        done = self.python(cache, BENCH / "measure.py", file)
        if done.returncode == 0:
            return Measurement(**pickle.loads(file.read_bytes()))
        if time.monotonic() - start >= self.patience:
            return f"still running after {self.patience:g} s"
        reason = re.search(r"^failed: (.*)", done.stderr, re.M)
        return reason[1][:110] if reason else f"exit status {done.returncode}"

    def repeated(self, task: Task) -> list[Measurement] | str:
        rounds: list[Measurement] = []
        spent, end = 0.0, time.monotonic() + ROUNDS_SECONDS
        while len(rounds) < self.rounds and time.monotonic() + spent < end:
            start = time.monotonic()
            outcome = self.once(task)
            spent = time.monotonic() - start
            if isinstance(outcome, str):
                return outcome
            rounds.append(outcome)
        return rounds

    def kept_or_repeated(self, task: Task) -> list[Measurement] | str:
        if not self.keep or task.system not in PEERS:
            return self.repeated(task)
        digest = hashlib.sha256(task.program.read_bytes()).hexdigest()[:12]
        file = self.keep / f"{task.program.stem}-{task.system}-{digest}.pickle"
        if not file.exists():
            self.keep.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(self.repeated(task)))
        outcome: list[Measurement] | str = pickle.loads(file.read_bytes())
        return outcome

    def program(self, program: Path, inputs: list[Any], systems: list[str]) -> report.Table:
        """The first system that can run the program is the reference for the others."""
        table = report.Table(is_loop=program.parent.name == "loops")
        expected: Leaves | None = None
        for system in systems:
            if program.suffix not in SYSTEMS[system].suffixes or table.is_loop and system not in LOOP_SYSTEMS:
                continue
            rounds = self.kept_or_repeated(Task(system, program, inputs, expected, self.seconds))
            if isinstance(rounds, str):
                table.failures[system] = rounds
                continue
            expected = rounds[0].results if expected is None else expected
            table.figures[system] = {
                figure: statistics.median(values)
                for figure in ("compile_time", "run_time", "memory")
                if None not in (values := [getattr(each, figure) for each in rounds])
            }
        if ours := table.figures.get("sorus"):
            table.share = roofline.share(program.stem, ours["run_time"])
        return table


def main() -> int:
    folders = {folder: sorted((BENCH / folder).glob("*.py")) for folder in ("programs", "loops")}
    programs = {path.stem: path for paths in folders.values() for path in paths}
    groups = {folder: [path.stem for path in paths] for folder, paths in folders.items()}
    groups["networks"] = list(networks.NETWORKS)
    known = "; ".join(f"{group}, or of those: {', '.join(names)}" for group, names in groups.items())
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="PROGRAM", help=f"a file with main and inputs; {known}")
    add("--system", default=",".join(SYSTEMS), metavar="A,B", help=f"some of: {', '.join(SYSTEMS)}")
    add("--rounds", type=int, default=3, help="the most processes for one system and program")
    add("--seconds", type=float, default=0.3, help="how long the warm calls of each process take")
    add("--patience", type=float, default=60, help="the seconds after which a process is stopped")
    add("--keep", type=Path, metavar="FOLDER", help="keep the peers' figures there, and use those it has")
    add("--json", type=Path, help="save all the figures there")
    add("--chart", type=Path, help="draw the ratios there, as SVG")
    options = parser.parse_args()
    names = [name for word in options.names or groups for name in groups.get(word, [word])]
    for name in names:
        if name not in programs and name not in networks.NETWORKS and not Path(name).is_file():
            parser.error(f"there is no program {name}")
    wanted = options.system.split(",")
    if unknown := [name for name in wanted if name not in SYSTEMS]:
        parser.error(f"there is no system {unknown[0]}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    stand_in()
    systems = [name for name in SYSTEMS if name in wanted]
    tables: dict[str, report.Table] = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options.seconds, options.patience, options.rounds, options.keep)
        for name in names:
            random = np.random.default_rng(0)
            if name in networks.NETWORKS:
                program, inputs = networks.NETWORKS[name](bench.scratch, random)
            else:
                program = programs.get(name) or Path(name).resolve()
                inputs = list(load(program).inputs(random))
            tables[program.stem] = bench.program(program, inputs, systems)
            print(report.details(program.stem, tables[program.stem]), flush=True)
            if options.json:
                options.json.write_text(json.dumps(tables, indent=1, default=vars))
    print(report.summary(tables))
    if options.chart:
        options.chart.write_text(report.chart(tables))
    return any(system not in PEERS for table in tables.values() for system in table.failures)


if __name__ == "__main__":
    sys.exit(main())
