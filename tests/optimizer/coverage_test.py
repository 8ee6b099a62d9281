"""Checks that each pass and rule that the command in argv[1] lists has its file of lit tests.

The file must have a graph @fires_... that the pass or rule changes, and a graph @keeps_... that it leaves
alone. The command's own counts confirm each of those names.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def opt(*words):
    return subprocess.run([sys.argv[1], "opt", *words], capture_output=True, text=True, check=True)


def faults(kind, name):
    path = HERE / kind / f"{name}.sir"
    if kind == "passes" and not path.exists():
        path = HERE / "loops" / path.name
    if not path.exists():
        yield f"{kind}/{name}.sir is missing"
        return
    text = path.read_text()
    if not re.search(rf"^# RUN: .* --{kind} {name} .*\| FileCheck", text, re.M):
        yield f"{kind}/{name}.sir does not run FileCheck on --{kind} {name}"
    cases = re.findall(r"^graph @((fires|keeps)_\w+)", text, re.M)
    for missing in {"fires", "keeps"} - {claim for _, claim in cases}:
        yield f"{kind}/{name}.sir has no graph @{missing}_..."
    if name == "closures":
        return  # The analysis keeps no counts.
    reports = opt(path, "--split-input-file", f"--{kind}", name, "--stats").stderr.split("applications:")[:-1]
    counted = rf"^{name} +\d+$" if kind == "rules" else r"^\S+ +\d+ +[1-9]"
    for (case, claim), report in zip(cases, reports, strict=True):
        if bool(re.search(counted, report, re.M)) != (claim == "fires"):
            yield f"{kind}/{name}.sir: @{case} does not do what its name says"


listed = dict(zip(("passes", "rules"), opt("--list").stdout.split("Rules:"), strict=True))
names = [(kind, name) for kind, text in listed.items() for name in re.findall(r"^  (\S+)", text, re.M)]
sys.exit("\n".join(fault for each in names for fault in faults(*each)) or None)
