"""Sorus never crashes or hangs the process that it runs in. Each test is a script in a process of its own."""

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


class Exit(Host):
    # The last object to go keeps the interpreter in its finalisation while the other threads come back.
    LINGER = """
        class Lingering:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        sys.lingering = Lingering()
        """

    def test_while_daemon_threads_call_print_and_raise(self):
        script = """
            class Slow:
                def write(self, text, sleep=time.sleep):
                    sleep(0.001)
                def flush(self):
                    pass
            sys.stdout = Slow()
            x = np.ones(300_000)
            wave, show, pick = jit(lambda: np.sin(x).sum()), jit(lambda i: print(i)), jit(lambda i: x[i])
            def fail(i):
                with raises(IndexError):
                    pick(i + len(x))
            in_background(lambda i: wave())
            in_background(show)
            in_background(fail)
            """
        self.passes(script, self.LINGER)

    def test_while_a_daemon_thread_compiles(self):
        script = """
            f = jit(lambda x, name: np.cumsum(np.tanh(x)) + len(name))
            in_background(lambda i: f(np.ones(100), str(i)))
            """
        self.passes(script)
        self.passes(script, self.LINGER)

    def test_the_globals_of_a_compiled_function_are_finalised(self):
        script = """
            class Last:
                def __del__(self):
                    print("finalised", end="")
            class Link:
                def __init__(self, rest):
                    self.rest = rest
                def length(self):
                    return 1 + (self.rest.length() if self.rest else 0)
            last, f, links = Last(), jit(lambda link: link.length()), None
            for _ in range(50):
                links = Link(links)
            assert f(links) == 50
            """
        self.assertEqual(subprocess.check_output(self.command(script), timeout=300), b"finalised")

    def test_a_handler_of_atexit_may_wait_for_a_daemon_thread(self):
        self.passes("""
            import atexit
            go = threading.Event()
            thread = threading.Thread(target=lambda: go.wait() and jit(np.sum)(np.ones(10**6)), daemon=True)
            thread.start()
            atexit.register(lambda: (go.set(), thread.join()))
            """)


class Fork(Host):
    def survives(self, script):
        """Another thread keeps calling the script's `work(i)`, and each child calls it too."""
        forks = """
            in_background(work)
            for i in range(5000, 5012):
                time.sleep(0.002)
                if (child := os.fork()) == 0:
                    signal.alarm(100)
                    work(i)
                    os._exit(0)
                assert os.waitpid(child, 0)[1] == 0
            """
        self.passes(script, forks)

    def test_during_a_parallel_loop(self):
        self.survives("""
            f, x = jit(lambda x, i: (x + i).cumsum(1).sum()), np.zeros((1000, 1000))
            def work(i):
                assert f(x, i) == 1000 * 500_500 * i
            """)

    def test_during_the_planning_of_a_transform(self):
        self.survives("""
            f = jit(lambda x: np.fft.fft(x), any_size=True)
            def work(i):
                assert np.isclose(f(np.ones(1000 + i))[0], 1000 + i)
            """)

    def test_during_a_factorisation(self):
        self.survives("""
            f, x = jit(lambda x: np.linalg.pinv(x) + np.linalg.inv(x)), np.tile(2 * np.eye(40), (50, 1, 1))
            def work(i):
                assert (f(x) == x / 2).all()
            """)

    def test_during_a_compilation(self):
        self.survives("""
            f = jit(lambda x, name: np.cumsum(x)[-1] + len(name))
            def work(i):
                assert f(np.ones(100), "a" * i) == 100 + i
            """)

    def test_by_a_handler_within_a_long_nest(self):
        self.passes("""
            @jit
            def f(state, n):
                state[0] = 1
                return np.sin(np.arange(n)).sum()
            def handle():
                calls.append(state[0])
                if sum(calls) == 2:
                    if child := os.fork():
                        os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
                    signal.signal(signal.SIGALRM, signal.SIG_DFL), signal.alarm(100)
            state, calls = np.zeros(1), []
            # With one core there are no threads to lose, and the child would go on.
            if len(os.sched_getaffinity(0)) > 1:
                with raises(sorus.CompileError), alarms(handle):
                    f(state, 10**14)
                assert f(state, 1) == 0
            """)

    def test_signals_reach_a_call_in_the_child(self):
        self.passes(
            Signals.SPIN,
            """
            if (child := os.fork()) == 0:
                with raises(ZeroDivisionError), alarms(lambda: state[0] and 1 / 0):
                    spin(state)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
            """,
        )


class Threads(Host):
    def test_a_limit_keeps_workers_from_starting(self):
        self.passes("""
            f, x = jit(lambda x: np.sin(x).sum()), np.arange(1e6)
            workers = lambda: len(os.listdir("/proc/self/task"))
            cores = sorus.get_num_threads()
            assert cores == len(os.sched_getaffinity(0))
            sorus.set_num_threads(1)
            alone = f(x)
            # Compiling has threads of its own, which a child lacks.
            if child := os.fork():
                sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            assert f(x) == alone and sorus.get_num_threads() == 1
            before = workers()
            sorus.set_num_threads(10**12)
            assert f(x) == alone and sorus.get_num_threads() == cores
            assert workers() > before or cores == 1
            with raises(ValueError):
                sorus.set_num_threads(0)
            """)


class Printing(Host):
    def test_a_closed_pipe_ends_an_endless_loop(self):
        script = """
            @jit
            def chatter(n):
                while n:
                    print(n)
            chatter(1)
            """
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(self.command(script), text=True, **pipes) as process:
            self.addCleanup(process.kill)
            self.assertEqual(process.stdout.readline(), "1\n")
            process.stdout.close()
            process.wait(300)
            self.assertIn("BrokenPipeError", process.stderr.read())

    def test_an_exception_ends_the_call_and_earlier_stores_stay(self):
        self.passes("""
            class Full(io.StringIO):
                def write(self, text):
                    if "2" in text:
                        raise BufferError
            def count(seen, n):
                for i in range(n):
                    seen.append(i)
                    print(i)
            for f in (count, jit(count)):
                with raises(BufferError), contextlib.redirect_stdout(Full()):
                    f(seen := [], 5)
                assert seen == [0, 1, 2]
            """)

    def test_flush_and_a_missing_stdout(self):
        self.passes("""
            class Log(io.StringIO):
                def flush(self):
                    self.write("|")
            def show(n):
                print(n, flush=n > 1)
            for f in (show, jit(show)):
                sys.stdout = log = Log()
                f(1), f(2), f(0)
                assert log.getvalue() == "1\\n2\\n|0\\n"
                sys.stdout = None
                f(2)
                del sys.stdout
                with raises(RuntimeError):
                    f(2)
            """)

    def test_arrays_are_shown_with_the_print_options(self):
        self.passes("""
            def show(x):
                print(x, [x])
                return f"{x}"
            def shown(f):
                with contextlib.redirect_stdout(io.StringIO()) as out:
                    return f(np.arange(9) / 3), out.getvalue()
            for options in ({}, {"precision": 2}, {"threshold": 3}, {"formatter": {"float": "<{}>".format}}):
                with np.printoptions(**options):
                    assert shown(jit(show)) == shown(show), options
            with np.printoptions(formatter={"float": lambda x: 1 / 0}), raises(ZeroDivisionError):
                shown(jit(show))
            """)

    def test_stdout_may_call_and_compile(self):
        self.passes("""
            @jit
            def descend(n):
                if n == 0:
                    print("bottom")
                return n and descend(n - 1) + 1
            class Nested(io.StringIO):
                def write(self, text):
                    if len(results) < 3:
                        results.append(jit(lambda x: x.sum())(np.ones((2,) * len(results))))
                        assert descend(50_000) == 50_000
            results = []
            with contextlib.redirect_stdout(Nested()):
                assert descend(50_000) == 50_000
            assert results == [1, 2, 4]
            """)


class Signals(Host):
    SPIN = """
        @jit
        def spin(state):
            state[0] += 1
            while not state[1]:
                state[2] += 1
        spin(np.ones(3))
        state = np.zeros(3)
        """

    def stops(self, *calls):
        """Each is an expression in `n` and `x`, and values for which it would take minutes or days."""
        script = """
            @jit
            def f{i}(state, n, x):
                state[0] += 1
                state[2] = np.sum({expression})
                state[1] += 1
            def handle():
                handled.append(state[0])
                if sum(handled) == 3:
                    raise TimeoutError
            state, handled = np.zeros(3, complex), []
            with raises(TimeoutError), alarms(handle):
                f{i}(state, {n}, {x})
            assert list(state) == [1, 0, 0], "{expression}"
            """
        self.passes(*(script.format(i=i, expression=e, n=n, x=x) for i, (e, n, x) in enumerate(calls)))

    def test_a_loop_that_only_another_thread_could_end_is_refused(self):
        self.passes("""
            def spin(flag):
                while flag[0] == 0:
                    pass
            def count(flag, n=0):
                is_set = lambda: flag[:2].any()
                while not is_set():
                    n += 1 if n % 2 else 2
            def shake_hands(flag):
                flag[1] = 1
                while True:
                    if flag[1] == 0 or flag[0]:
                        break
            signal.alarm(200)
            for wait in map(jit, (spin, count, shake_hands)):
                wait(np.ones(3))
                try:
                    wait(np.zeros(3))
                except sorus.CompileError as error:
                    assert "waits for another thread" in str(error), error
                else:
                    raise AssertionError
            @jit
            def grow(limit, x):
                while len(x) < limit[0]:
                    x = np.concatenate((x, x))
                return len(x)
            assert grow(np.array([9]), np.ones(1)) == 16
            """)

    def test_a_loop_that_tests_a_copied_flag_on_some_trips_ends(self):
        self.passes("""
            def poll(flags):
                done, trips = False, 0
                while True:
                    trips += 1
                    if trips % 500 == 0:
                        if done: return trips
                    done = flags["stop"]
            assert jit(poll)({"stop": True}) == poll({"stop": True})
            """)

    def test_a_loop_that_tests_only_its_own_numbers_runs_until_it_raises(self):
        self.passes("""
            @jit
            def clear(a, n):
                i = 0
                while n > 0:
                    a[i] = 0
                    i += 1
            a = np.ones(5)
            try:
                clear(a, 1)
            except IndexError:
                pass
            assert not a.any()
            """)

    def test_a_loop_that_waits_for_an_object_or_a_global_is_refused(self):
        self.passes("""
            class Worker:
                def __init__(self, stop):
                    self.stop, self.other, self.count, self.flag = stop, stop, 0, np.full(2, stop)
                    self.flags, self.queue, self.result = {"stop": stop}, [1] * stop, stop or None
                    self.items = [1] * (20 + stop)
                def work(self):
                    self.count += 1
                def is_done(self):
                    return self.stop
            def attribute(w):
                while not w.stop: w.work()
            def method(w):
                while not w.is_done(): w.work()
            def key(w):
                while not w.flags["stop"]: pass
            def variable(w):
                while not STOP: pass
            def queue(w):
                while not w.queue: pass
            def length(w):
                while len(w.items) == 20: pass
            def result(w):
                while True:
                    w.work()
                    if w.result is not None: return
            def copied(w):
                done = False
                while not done:
                    w.work()
                    done = w.stop
            def either(w):
                while not w.stop:
                    if w.other: break
            def boxed(workers, i):
                while not workers[i].stop: workers[i].work()
            def boxed_method(workers, i):
                while not workers[i].is_done(): workers[i].work()
            def boxed_array(workers, i):
                while not workers[i].flag[0]: workers[i].work()
            signal.alarm(200)
            waits = attribute, method, key, variable, queue, length, result, copied, either
            for wait in (*waits, boxed, boxed_method, boxed_array):
                for STOP in (False, True):
                    many = wait.__name__.startswith("boxed")
                    try:
                        jit(wait)(*(([Worker(STOP) for _ in range(300)], 7) if many else (Worker(STOP),)))
                    except sorus.CompileError as error:
                        assert not STOP and "waits for another thread" in str(error), error
                    else:
                        assert STOP, wait
            """)

    def test_a_loop_that_can_end_by_itself_runs(self):
        self.passes("""
            import itertools
            class Worker:
                def __init__(self):
                    self.stop, self.count = False, 0
                def work(self):
                    self.count += 1
                    self.stop = self.count == 5
            def stores(workers, i):
                while not workers[i].stop: workers[7].work()
                return workers[i].count
            def second_exit(workers, i):
                while not workers[0].stop:
                    if (i := i - 1) == 5: break
                return i
            def recursive(workers, i):
                if i == 0: return workers[7].work() or 0
                while not workers[7].stop: recursive(workers, 0 * i)
                return workers[7].count
            for f in (stores, second_exit, recursive):
                assert jit(f)([Worker() for _ in range(300)], 7) == 5, f
            def forever(a, i=0):
                while True: a[i := i + 1] = 1
            def counted(a):
                for i in itertools.count(): a[i] = 1
            for f in (forever, counted):
                with raises(IndexError):
                    jit(f)(np.zeros(3))
            """)

    def test_a_long_nest_stops(self):
        self.stops(
            ("np.sin(np.arange(n))", 10**14, 0),
            ("np.max(np.arange(n) % 1000003)", 10**14, 0),
            ("np.exp(x[:, None] - x)", 0, "np.ones(10**6)"),
            ("np.exp(x[:, None] - x).max(1)", 0, "np.ones(10**6)"),
            ("np.any(x[:, None] > x)", 0, "np.ones(4 * 10**6)"),
            ("np.sin(x[:2, None, None] * x[:, None] - x).sum(2)", 0, "np.ones(10**6)"),
        )

    def test_a_long_kernel_stops(self):
        self.stops(
            ("x[:3000] @ x", 0, "np.broadcast_to(1.0, (30_000, 30_000))"),
            ("x @ x.T", 0, "np.broadcast_to(1.0, (100, 10**11))"),
            ("x @ x[0]", 0, "np.lib.stride_tricks.sliding_window_view(np.ones(4 * 10**6), 2 * 10**6)"),
            ("np.linalg.qr(x + 0j)[0]", 0, "np.random.default_rng(0).random((4000, 4000))"),
            ("np.linalg.eig(x + 0j)[1]", 0, "np.random.default_rng(0).random((2000, 2000))"),
            ("np.linalg.svd(x)[0]", 0, "np.random.default_rng(0).random((2, 2000, 2000))"),
        )

    def test_a_long_nest_goes_on_after_a_handler(self):
        self.passes("""
            f, n = jit(lambda n: (np.arange(n) & 7).sum()), 2 * 10**9
            inner, x = jit(lambda x: x.sum()), np.ones(200_000)
            inner(x)
            with alarms(lambda: inner(x)):
                assert f(n) == 28 * n // 8
            """)

    def test_a_handler_runs_while_a_call_waits_for_its_turn(self):
        self.passes("""
            @jit
            def f(counts, state, n):
                counts["calls"] += 1
                state[0] = 1
                while n:
                    n = n * 3 % 1000003
            counts, state = {"calls": 0}, np.zeros(1)
            f(counts, np.zeros(1), 0)
            threading.Thread(target=f, args=(counts, state, 1), daemon=True).start()
            while not state[0]:
                time.sleep(0.001)
            with raises(KeyboardInterrupt):
                threading.Timer(0.05, _thread.interrupt_main).start()
                f(counts, state, 0)
            """)

    def test_a_handler_cannot_undo_the_stores_of_the_call(self):
        self.passes("""
            @jit
            def f(counts, state, n):
                counts["calls"] += 1
                state[0] = 1
                while n:
                    n = n * 3 % 1000003
            counts, state = {"calls": 0}, np.zeros(1)
            f(counts, np.zeros(1), 0)
            def handle():
                if state[0]:
                    state[0] = 0  # A later alarm may come once the call has ended.
                    f(counts, np.zeros(1), 0)
            with raises(sorus.CompileError), alarms(handle):
                f(counts, state, 1)
            assert counts == {"calls": 2}
            """)

    def test_any_signal_reaches_its_handler(self):
        script = """
            def stop(*_):
                state[1] = 1
            def send():
                while not state[0]:
                    time.sleep(0.001)
                sender()
            signal.signal(signal.SIGINT, stop), signal.signal(signal.SIGTERM, stop)
            for sender in (_thread.interrupt_main, lambda: os.kill(os.getpid(), signal.SIGTERM)):
                state[:] = 0
                threading.Thread(target=send).start()
                spin(state)
                assert state[0] == 1
            """
        self.passes(self.SPIN, script)

    def test_a_compilation_stops_and_its_handler_may_compile(self):
        script = """
            def handle():
                # Only a handler that the compiler has let in has a call of `compile` right above it.
                if sys._getframe(2).f_code.co_name == "_describe_and_compile" and not handled:
                    handled.append(None)
                    handled.append(jit(lambda x: x + 1)(1))
                    raise TimeoutError
            handled, f = [], jit(chain)
            with raises(TimeoutError), alarms(handle):
                f(np.array([3]))
            assert (handled, f.compilations) == ([None, 2], 0)
            assert jit(lambda x: x + 2)(1) == 3
            """
        self.passes(chain(15_000), script)


class Memory(Host):
    def test_a_small_program_needs_little_address_space(self):
        self.passes("""
            limit_memory(64)
            assert jit(lambda x: x + 1)(np.ones(3)).sum() == 6
            @jit
            def depth(n):
                return n and depth(n - 1) + 1
            assert depth(1000) == 1000
            with raises(RecursionError):
                depth(10**9)
            """)

    def test_a_deep_program_works_or_is_refused_for_lack_of_memory(self):
        script = """
            assert sorus.infer(chain, x="i64[1]").outputs
            limit_memory(120)
            try:
                sorus.infer(chain, x="i64[1]")
            except sorus.CompileError as error:
                assert "nested so deeply, in the memory that is left" in str(error), error
            else:
                raise AssertionError
            """
        self.passes(chain(15_000), script)

    def test_a_deep_value_is_refused_for_lack_of_memory(self):
        nest = "def deep(x):\n    t = x[0]\n" + f"    t = {'(' * 50}t{',)' * 50}\n" * 6000
        for use in (
            "while x[0]: x[0], t = x[0] - 1, t",
            "return x[t]",
            "(lambda a: 1)(t)",
            "t = t if x[0] else (t,); x[1] = len(t)",
        ):
            self.passes(f"""
                path = __file__ + ".deep.py"
                with open(path, "w") as file:
                    file.write({nest + "    " + use!r})
                limit_memory(200)
                try:
                    sorus.infer(path, entry="deep", x="i64[1]")
                except sorus.CompileError as error:
                    assert "nested" in str(error), error
                else:
                    raise AssertionError
                """)

    def test_a_transform_whose_plan_does_not_fit(self):
        self.passes("""
            f, prime = jit(lambda z: np.fft.fft(z), any_size=True), np.ones(2_000_003, complex)
            f(prime[:100])
            limit_memory(120)
            with raises(MemoryError):
                f(prime)
            assert f(prime[:101])[0].round() == 101
            """)

    def test_a_factorisation_whose_buffers_do_not_fit(self):
        for name in ("inv", "pinv"):
            self.passes(f"""
                f, x = jit(lambda x: np.linalg.{name}(x)), 2 * np.eye(300)
                f(x[:3, :3].copy()), f(x[:4, :4].copy())
                outcomes = []
                for megabytes in (1, 3, 6, 9, 12, 18, 24, 32, 200):
                    limit_memory(megabytes)
                    try:
                        outcomes.append(f(x)[0, 0])
                    except MemoryError:
                        outcomes.append(None)
                assert set(outcomes) == {{None, 0.5}} and outcomes[-1], outcomes
                """)

    def test_a_compilation_that_does_not_fit(self):
        self.passes("""
            f = jit(lambda x: x + 1)
            f(1)
            limit_memory(4)
            with raises(MemoryError):
                f(np.ones(2))
            """)

    def test_a_system_that_gives_no_threads(self):
        script = """
            f, x = jit(lambda x: np.sin(x).sum()), np.zeros(10**6)
            f(x)
            if (child := os.fork()) == 0:
                resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))
                assert f(x) == 0 and jit(lambda x: x.max())(x) == 0
                with raises(ZeroDivisionError), alarms(lambda: state[0] and 1 / 0):
                    spin(state)
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
            """
        self.passes(Signals.SPIN, script)

    def test_a_thread_with_a_small_stack(self):
        script = """
            def kernels(x):
                return np.sort(np.abs(np.linalg.eigvals(x @ x.T + 0j))) + np.fft.fft(x).real.sum(0)
            x = np.random.default_rng(0).random((100, 100))
            expected = kernels(x)
            def work():
                results.append(np.allclose(jit(kernels)(x), expected))
                results.append(jit(chain)(np.array([7])) == 7)
            results = []
            threading.stack_size(64 << 10)
            thread = threading.Thread(target=work)
            thread.start(), thread.join()
            assert results == [True, True]
            """
        self.passes(chain(500), script)
