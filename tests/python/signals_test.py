"""Signals reach their handlers, and may end a call or a compilation."""

from host import SPIN, Host, chain


class Signals(Host):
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

    def test_a_time_loop_stops_after_a_whole_step(self):
        self.passes("""
            @jit
            def rise(a, b, steps):
                for _ in range(steps):
                    b[1:-1] = np.maximum(a[2:], a[:-2]) + 1
                    a[1:-1] = np.maximum(b[2:], b[:-2]) + 1
            def handle():
                raise TimeoutError
            a, b = np.zeros((2, 20_000))
            a, b = a.copy(), b.copy()
            assert "in tiles" in rise.explain(a, b, 0)
            rise(a, b, 1)
            with raises(TimeoutError), alarms(handle):
                rise(a, b, 10**12)
            assert a[1] > 2 and (a[1:-1] == a[1]).all() and (b[1:-1] == a[1] - 1).all()
            """)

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
        self.passes(SPIN, script)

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
