"""Compiled code detects no floating-point errors, so a call for which NumPy might raise is refused."""

import sys
import tempfile
import threading
import unittest
from pathlib import Path

import numpy as np
import sorus
from numpy.testing import assert_equal


def invert(x):
    x[:] = 1 / x


class ErrorState(unittest.TestCase):
    def test_the_callers_raise_is_refused_at_the_call_before_anything_is_written(self):
        compiled, x = sorus.jit(invert), np.array([2.0, 4.0])
        compiled(x)
        with np.errstate(divide="raise"), self.assertRaisesRegex(sorus.CompileError, "unsupported") as caught:
            line = sys._getframe().f_lineno + 1
            compiled(x)
        self.assertEqual(
            [(each.file, each.line) for each in caught.exception.diagnostics], [(__file__, line)]
        )
        assert_equal(x, [0.5, 0.25])
        compiled(x)
        assert_equal(x, [2.0, 4.0])

    def test_a_handler_is_refused_also_for_a_gradient(self):
        with np.errstate(over="call", call=print), self.assertRaisesRegex(sorus.CompileError, "over='call'"):
            sorus.grad(lambda x: np.exp(x))(1.0)

    def test_seterr_is_refused_unless_an_inner_state_ignores_errors(self):
        self.addCleanup(np.seterr, **np.seterr(all="raise"))
        compiled, x = sorus.jit(invert), np.zeros(2)
        self.assertRaises(sorus.CompileError, compiled, x)
        with np.errstate(all="ignore"):
            compiled(x)
        assert_equal(x, [np.inf, np.inf])

    def test_each_thread_has_its_own_state(self):
        compiled, x = sorus.jit(invert), np.array([2.0])
        with np.errstate(all="raise"):
            thread = threading.Thread(target=compiled, args=(x,))
            thread.start()
            thread.join()
            self.assertRaises(sorus.CompileError, compiled, x)
        assert_equal(x, [0.5])

    def test_a_loaded_program_is_refused_too(self):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "program.py")).write_text("def main(x):\n    return 1 / x\n")
            with np.errstate(all="raise"), self.assertRaisesRegex(sorus.CompileError, "errstate"):
                sorus.load(path)(np.zeros(2))
