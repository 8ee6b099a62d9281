"""Compiled functions among threads, processes, signals, notebooks and edited files."""

import importlib.util
import linecache
import multiprocessing
import pickle
import signal
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import helpers
import numpy as np
import sorus
from distributed import Client, LocalCluster


def wave(x):
    return np.sin(x).sum()


def in_a_cell(text, name):
    """Runs text as a notebook does."""
    linecache.cache[name] = len(text), None, text.splitlines(True), name
    namespace = {"__name__": "__main__"}
    for statement in text.split("\n\n"):
        exec(compile("\n" * text[: text.index(statement)].count("\n") + statement, name, "exec"), namespace)
    return namespace


CELL = (
    "import numpy as np, sorus\n\ndef g(x): return np.sqrt(x)\n\n@sorus.jit\ndef f(x):\n    return g(x) + 1"
)


class Process(unittest.TestCase):
    def test_many_threads(self):
        fast = sorus.jit(lambda x: np.cumsum(x)[-1])
        with ThreadPoolExecutor(8) as pool:
            sums = list(pool.map(lambda n: fast(np.ones(n)), range(1, 400)))
        self.assertEqual((sums, fast.compilations), (list(range(1, 400)), 2))

    def test_ctrl_c_stops_a_call_that_lets_other_threads_run(self):
        @sorus.jit
        def spin(n):
            while n:
                n = n * 3 % 1000003
            return n

        spin(0)
        threading.Timer(0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        with self.assertRaises(KeyboardInterrupt):
            spin(1)
        self.assertEqual(spin(0), 0)

    def test_a_call_goes_on_after_a_handler_that_does_not_raise(self):
        @sorus.jit
        def wait(state):
            state[0] += 1
            while not state[1]:
                state[2] += 1

        def release(*_):
            signals.append(True)
            if len(signals) > 1:
                raise TimeoutError
            threading.Timer(0.05, signal.pthread_kill, target).start()

        wait(np.ones(3))
        state, signals, target = np.zeros(3), [], (threading.main_thread().ident, signal.SIGINT)
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, release))
        threading.Timer(0.2, signal.pthread_kill, target).start()
        with self.assertRaises(TimeoutError):
            wait(state)
        self.assertEqual((state[0], state[2] > 0, len(signals)), (1, True, 2))

    def test_threads_fill_rows_of_one_array(self):
        @sorus.jit
        def fill(out, row):
            for j in range(out.shape[1]):
                out[row, j] = 2 + np.sin(j)

        out = np.zeros((4, 300_000))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(fill, [out] * 4, range(4)))
        self.assertTrue(out.all())

    def test_threads_change_one_list_and_one_dict(self):
        @sorus.jit
        def work(results, seen, n):
            results.append(sum(np.sin(k) for k in range(n)))
            seen["last"] = n

        results, seen = [], {"last": 0}
        with ThreadPoolExecutor(4) as pool:
            calls = [pool.submit(work, results, seen, 2_000_000) for _ in range(8)]
            seen["other"] = 1
            for call in calls:
                call.result()
        self.assertEqual((len(results), seen), (8, {"last": 2_000_000, "other": 1}))

    def test_threads_take_turns_at_an_object_that_they_update(self):
        @sorus.jit
        def take(queue, counts, n):
            counts["taken"] += 1
            return queue.pop(), sum(np.sin(k) for k in range(n))

        queue, counts = list(range(40)), {"taken": 0}
        with ThreadPoolExecutor(4) as pool:
            taken = [item for item, _ in pool.map(lambda _: take(queue, counts, 300_000), range(16))]
        self.assertEqual(
            (sorted(taken), queue, counts), (list(range(24, 40)), list(range(24)), {"taken": 16})
        )

    def test_threads_write_under_masks_that_interleave(self):
        @sorus.jit
        def paint(x, phase):
            for k in range(1, 21):
                np.copyto(x, k, where=np.arange(len(x)) % 4 == phase)

        for x in (np.zeros(50_000, ">i4"), np.zeros(100_000, "i1")[::2]):
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(paint, [x] * 4, range(4)))
            self.assertTrue((x == 20).all())

    def test_pools_of_processes(self):
        large = np.ones(2_000_000)
        expected = sorus.jit(wave)(large), helpers.total.function(50)
        for method in ("fork", "spawn"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                calls = pool.apply_async(sorus.jit(wave), (large,)), pool.apply_async(helpers.total, (50,))
                self.assertEqual(tuple(call.get(60) for call in calls), expected)
        self.assertEqual(pickle.loads(pickle.dumps(sorus.grad(helpers.cube)))(2.0), 12)

    def test_a_notebook_and_a_cluster_that_lacks_its_source(self):
        f = in_a_cell(CELL, "<cell 1>")["f"]
        self.assertEqual(f(4.0), 3)
        with (
            LocalCluster(n_workers=1, dashboard_address=None, host="127.0.0.1") as cluster,
            Client(cluster) as client,
        ):
            self.assertEqual(client.gather(client.map(f, [9.0, 16.0])), [4, 5])

    def test_a_file_that_was_edited_is_not_trusted(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "edited.py"

        def load(text):
            path.write_text(text)
            spec = importlib.util.spec_from_file_location("edited", path)
            spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
            return module.f

        old = load("def f(x): return x + 1")
        new = load("def f(x): return x - 1\n")
        with self.assertRaisesRegex(sorus.CompileError, "has changed"):
            sorus.jit(old)(1)
        self.assertEqual(sorus.jit(new)(1), 0)
