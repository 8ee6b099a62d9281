"""Sorus never crashes or hangs the process that it runs in. Each test is a script in a process of its own."""

import subprocess

from host import SPIN, Host, chain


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
            SPIN,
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
        self.passes(SPIN, script)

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
