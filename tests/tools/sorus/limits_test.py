"""Past a limit of docs/limits.md there is an error that names it, and just below one a result."""

import numpy as np
from command import CommandTest


class Limits(CommandTest):
    def program(self, body):
        return self.write("p.py", f"import numpy as np\ndef main(n):\n    {body}\n")

    def test_depth_of_syntax(self):
        self.gives(self.program("return " + "+".join("n" * 2900)), ["1"], np.int64(2900))
        for expression in ("(" * 10**5, "-" * 10**5 + "n", "+".join("n" * 10**5), "n" + "[0]" * 10**5):
            self.fails("run", self.program("return " + expression), ["1"], "nest|deep")

    def test_long_straight_code(self):
        steps = "".join(f"    n = (n ^ {k}) >> 1 | n & {k * k}\n" for k in range(3000))
        source = f"def main(n):\n{steps}    return sum(i ^ n for i in range(n % 100))\n"
        exec(source, names := {})
        self.gives(self.write("p.py", source), ["77"], np.int64(names["main"](77)))

    def test_a_long_chain_of_constants(self):
        chain = "A0 = 7\n" + "".join(f"A{i + 1} = A{i}\n" for i in range(50_000))
        source = self.write("p.py", f"{chain}def main():\n    return A50000\n")
        self.assertEqual(self.prints("run", source), "7\n")

    def test_looking_for_more_errors_in_a_deep_tuple(self):
        source = self.program("t = n[0]\n" + f"    t = {'(' * 50}t{',)' * 50}\n" * 2000 + "    return n + t")
        self.fails("infer", source, ["--arg=n=i64[1]"], "so long to analyse")

    def test_depth_of_brackets(self):
        self.fails("infer", self.program("pass"), ["--arg=n=" + "(" * 10**4], "nest|deep")
        self.fails("run", self.program("pass"), ["[" * 10**4], "nest|deep")
        self.fails("run", self.write("p.sir", "graph @main(%x: " + "(" * 10**5), [], "nest|deep")

    def test_length_of_source(self):
        self.fails("run", self.program("pass\n#" + "x" * 2**24), ["1"], "longer than 16 MiB")
        self.fails("run", self.program("n=n+n;" * 10**6), ["1"], "p.py:3:.* more than 3000000 tokens")

    def test_specialisations_that_double(self):
        branches = "f = lambda t: n if len(t) > 200 else f(t + (n,)) + f(t + (n / 2,))"
        self.fails("run", self.program(f"{branches}\n    return f(())"), ["1"], "so many different types")

    def test_rank(self):
        self.assertEqual(self.prints("run", self.program("return np.ones((1,) * 64).ndim"), "1"), "64\n")
        for made in (f"np.ones({(1,) * 65})", "np.ones((1,) * 64)[None]", "np.stack([np.ones((1,) * 64)])"):
            self.fails("run", self.program("return " + made), ["1"], "more than 64 axes")
        self.fails("infer", self.program("pass"), [f"--arg=n=f32{[1] * 65}"], "more than 64 axes")

    def test_sizes_do_not_wrap(self):
        for made in (
            "np.ones((n, n))",
            "np.ones((n, n, 0))",
            "np.ones(n * n).size",
            "np.ones(n * 2**40)",
            "np.repeat(np.broadcast_to(1, n), n)",
            "np.tile(np.broadcast_to(1, n), n)",
            "np.broadcast_to(1, (n, n)).ravel()",
            "np.ones(0).reshape(n, n)",
            "np.eye(n)",
        ):
            for size in (2**32, 2**62):
                for source in (made, f"(lambda n: {made})({size})"):
                    for backend in ("native", "interpreter"):
                        with self.subTest(source, size=size, backend=backend):
                            words = [f"--backend={backend}", str(size)]
                            self.fails("run", self.program("return " + source), words, "p.py:[23]:.* error")

    def test_constants_that_would_not_fit(self):
        for made in ("(0,) * 10**9", "'a' * 10**12", "2 ** 10**9", "tuple(range(10**9))", "np.ones(2**50)"):
            with self.subTest(made):
                self.fails("run", self.program("return " + made), ["1"], "p.py:3:.* error")
