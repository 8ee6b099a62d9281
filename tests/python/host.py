"""Runs a script that uses Sorus in a process of its own."""

import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

HEAD = """
import _thread, contextlib, io, os, resource, signal, sys, threading, time, warnings
import numpy as np
import sorus
from sorus import jit

warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)

def in_background(work):
    "Repeats the work on a daemon thread, and returns once it has been done twice."
    rounds = threading.Semaphore(0)
    def serve():
        for i in range(10**9):
            work(i)
            rounds.release()
    threading.Thread(target=serve, daemon=True).start()
    rounds.acquire(), rounds.acquire()

@contextlib.contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"no {kind.__name__}")

@contextlib.contextmanager
def alarms(handler):
    signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)

def limit_memory(megabytes):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
"""
SPIN = """
    @jit
    def spin(state):
        state[0] += 1
        while not state[1]:
            state[2] += 1
    spin(np.ones(3))
    state = np.zeros(3)
    """


def chain(length):
    """A function whose analysis recurses that deep."""
    return "def chain(x):\n" + "".join(f"    if x[0] == {i}:\n        return {i}\n" for i in range(length))


class Host(unittest.TestCase):
    def command(self, *parts):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "script.py"
        path.write_text(HEAD + "\n".join(map(textwrap.dedent, parts)))
        return [sys.executable, path]

    def passes(self, *parts):
        done = subprocess.run(self.command(*parts), capture_output=True, text=True, timeout=300)
        self.assertTrue(
            done.returncode == 0 and not done.stderr, f"exit {done.returncode}\n{done.stderr[-3000:]}"
        )
