"""What a newcomer sees: help, suggestions, colour and progress."""

import os
import pty
import select
import subprocess

from command import CommandTest

PROGRAM = """import numpy as np
SCALE = 2
class Base:
    def describe(self): pass
class Point(Base):
    def __init__(self): self.width = 1
def shift(x, offset=0): pass
def main(values):
    return {}
"""


class Help(CommandTest):
    def test_each_command_has_examples_of_its_own(self):
        for command in ("run", "infer", "opt", "compile", "reduce", "ops"):
            self.assertIn(f"\n  sorus {command} ", self.prints("--help"))
            self.assertIn(f"Examples:\n  sorus {command} ", self.prints(command, "--help"))

    def test_the_version(self):
        self.assertRegex(self.prints("--version"), r"^sorus \d+\.\d+\.\d+\n$")


class Suggestions(CommandTest):
    def suggests(self, meant, *words):
        done = self.sorus(*words)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn(f"did you mean '{meant}'?", done.stderr)

    def test_in_a_program(self):
        for expression, meant in (
            ("vaules", "values"),
            ("scale", "SCALE"),
            ("enumerat(())", "enumerate"),
            ("np.ones(2).resahpe(2)", "reshape"),
            ("np.linalg.slove", "solve"),
            ("np.sum(1, axsi=0)", "axis"),
            ("Point().widht", "width"),
            ("Point().descibe()", "describe"),
            ("shift(1, ofset=1)", "offset"),
        ):
            with self.subTest(expression):
                self.suggests(meant, "run", self.write("p.py", PROGRAM.format(expression)), "1")

    def test_on_the_command_line(self):
        program = self.write("p.py", PROGRAM.format(1))
        self.suggests("infer", "infr", program)
        self.suggests("--threads", "run", program, "--thread=2")
        self.suggests("--output", "compile", program, "--outptu", "a.so")
        self.suggests("shift", "run", program, "--entry=shfit")
        self.suggests("values", "run", program, "value=1")
        self.suggests("einsum", "ops", "einsun")

    def test_in_ir_text(self):
        self.suggests("concat", "run", self.write("p.sir", "graph @main() {\n %r = conact(1)\n return %r\n}"))

    def test_none_for_an_unrelated_name(self):
        self.fails("run", self.write("p.py", PROGRAM.format("quux")), ["1"], r"is not defined \[")


class Terminal(CommandTest):
    def first_output(self, words, end, **environment):
        """What standard error shows on a terminal, as far as `end`."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
        command = [os.environ["SORUS"], *words]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs, env=environment) as process:
            shown = b""
            while end not in shown and select.select([ours], [], [], 60)[0]:
                shown += os.read(ours, 1000)
            process.kill()
        return shown.decode()

    def test_colour_only_on_a_terminal(self):
        words = ["run", self.write("p.py", "def main(): return x")]
        self.assertRegex(self.first_output(words, b"^"), "\33\\[[0-9;]*merror")
        self.assertNotIn("\33", self.first_output(words, b"^", NO_COLOR="1"))
        self.assertNotIn("\33", self.sorus(*words).stderr)

    def test_a_program_cannot_steer_the_terminal(self):
        done = self.sorus("run", self.write("p.py", "def main(): return x  # \33[2J"))
        self.assertIn("# \ufffd[2J", done.stderr)
        done = self.sorus("run", self.write("p.py", "def main(): return x  # \x80\x9b2J\x9f\xa0\xdb"))
        self.assertIn("# \ufffd\ufffd2J\ufffd\xa0\xdb", done.stderr)

    def test_long_work_shows_progress(self):
        """The program is to come from standard input, which never ends."""
        self.assertIn("\rload: 1 s", self.first_output(["run", "-"], b" s"))
