"""What ONNX's node tests leave out: symbols, corners of the specification, files and errors."""

import re

import numpy as np
import onnx
from command import CommandTest, ramp
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

MAX, MIN = 2**63 - 1, -(2**63)


class OnnxTest(CommandTest):
    def model(self, signature, constants, body, opset=21, functions=""):
        text = f"""<ir_version: 10, opset_import: ["": {opset}, "x": 1]>
            g {signature} <{constants}> {{ {body} }}"""
        return self.save(onnx.parser.parse_model(text + functions))

    def save(self, model, name="m.onnx"):
        (self.folder / name).write_bytes(model.SerializeToString())
        return self.folder / name

    def agrees(self, path, *inputs):
        evaluator = ReferenceEvaluator(str(path))
        self.gives(path, inputs, *evaluator.run(None, dict(zip(evaluator.input_names, inputs, strict=True))))


class Meaning(OnnxTest):
    def test_batched_gather_nd_wraps_on_its_own_axis(self):
        path = self.model(
            "(float[2,7] x) => (y)", "int64[2,1] i = {-1, -2}", "y = GatherND<batch_dims=1>(x, i)"
        )
        self.gives(path, [ramp(2, 7)], np.float32([6, 12]))

    def test_constant_weights_of_every_width(self):
        for columns in (15, 16, 70, 330):
            body = "v = Neg(w) a = Gemm<transB=1>(x, v) t = Transpose(w) y = MatMul(s, t)"
            model = onnx.load(self.model("(float[M,300] x, float[2,M,300] s) => (a, y)", "", body))
            model.graph.initializer.append(onnx.numpy_helper.from_array(ramp(columns, 300) % 7 - 3, "w"))
            for rows in (1, 49, 400):
                self.agrees(self.save(model), ramp(rows, 300) % 5, ramp(2, rows, 300) % 11)

    def test_gather_of_a_shape_by_a_vector_is_a_vector(self):
        path = self.model("(float[N,M] x) => (y)", "int64[1] i = {-1}", "s = Shape(x) y = Gather(s, i)")
        (output,) = self.infer(path)["outputs"]
        self.assertEqual((output["shape"], output["value"]), ([1], ["M"]))
        self.gives(path, [ramp(2, 7)], np.int64([7]))

    def test_default_axis_of_dft(self):
        for opset, axis in ((17, 1), (20, 2)):
            path = self.model("(float[1,6,8,1] x) => (y)", "", "y = DFT<onesided=1>(x)", opset)
            self.assertEqual(self.types(path), ["f32[1,4,8,2]" if opset == 17 else "f32[1,6,5,2]"])
            x = np.sin(ramp(1, 6, 8, 1))
            y = np.fft.rfft(x[..., 0], axis=axis)
            self.gives(path, [x], np.stack((y.real, y.imag), -1))

    def test_backward_slices(self):
        for start, end, expected in (
            (3, MAX, []),
            (-100, MIN, [0]),
            (-2, MIN, [3, 2, 1, 0]),
            (MAX, 1, [4, 3, 2]),
        ):
            bounds = f"int64[1] s = {{{start}}}, int64[1] e = {{{end}}}, int64[1] k = {{-1}}"
            path = self.model("(float[N] x) => (y)", bounds, 'y = Slice(x, s, e, "", k)')
            for flags in ([], ["--arg=x=f32[N]"]):
                self.gives(path, [ramp(5), *flags], np.float32(expected))
                self.gives(path, [ramp(0), *flags], np.float32([]))
            path = self.model(
                "(float[N] x, int64[1] s, int64[1] e, int64[1] k) => (y)", "", 'y = Slice(x, s, e, "", k)'
            )
            self.gives(path, [ramp(5), f"[{start}]", np.int64([end]), "[-1]"], np.float32(expected))

    def test_a_zero_copies_the_size_of_its_own_input(self):
        sizes = "int64[2] a = {6, 4}, int64[2] b = {0, -1}"
        self.gives(
            self.model("(float[3,8] x) => (y)", sizes, "t = Reshape(x, a) y = Reshape(t, b)"),
            [ramp(3, 8)],
            ramp(6, 4),
        )

    def test_allowzero(self):
        path = self.model("(float[5,0] x) => (y)", "int64[2] s = {0, 7}", "y = Reshape<allowzero=1>(x, s)")
        self.gives(path, [ramp(5, 0)], ramp(0, 7))
        path = self.model("(float[5,0] x) => (y)", "int64[2] s = {0, 7}", "y = Reshape(x, s)")
        self.fails(
            "infer", path, [], r"m.onnx: error: node 'y' \(Reshape\): cannot reshape f32\[5,0\] to f32\[5,7\]"
        )

    def test_a_symbolic_zero_is_never_taken_for_a_size(self):
        path = self.model(
            "(float[N,M] x) => (y)",
            "int64[1] rest = {-1}",
            "m = Shape<start=1>(x) s = Concat<axis=0>(m, rest) y = Reshape(x, s)",
        )
        self.assertEqual((self.types(path), self.infer(path)["requires"]), (["f32[M,N]"], []))
        self.gives(path, [ramp(3, 0)], ramp(3, 0))
        self.fails("run", path, [ramp(3, 0), "--arg=x=f32[N,M]"], "unsupported: a symbolic size that is 0")

    def test_reduction_over_no_axes(self):
        for noop, expected in ((0, np.float32([[15]])), (1, ramp(2, 3))):
            path = self.model(
                "(float[2,3] x) => (y)",
                "int64[0] a = {}",
                f"y = ReduceSum<noop_with_empty_axes={noop}>(x, a)",
            )
            self.gives(path, [ramp(2, 3)], expected)

    def test_squeeze_without_axes(self):
        path = self.model("(float[N,1,4] x) => (y)", "", "s = Squeeze(x) y = Neg(s)")
        (output,) = self.infer(path)["outputs"]
        self.assertEqual((output["type"], output["dtype"], output["shape"]), ("f32[*]", "f32", None))
        self.gives(path, [ramp(1, 1, 4), "--arg=x=f32[N,1,4]"], -ramp(4))
        self.gives(path, [ramp(3, 1, 4), "--arg=x=f32[N,1,4]"], -ramp(3, 4))

    def test_a_loop_loses_only_the_size_that_grows(self):
        body = """y, rows = Loop<body = b (i, c, t) => (c, u, row) { u = Concat<axis=0>(t, x)
            row = ReduceSum<keepdims=0>(t, zero) }>(n, "", x)"""
        path = self.model("(float[N,3] x, int64 n) => (y, rows)", "int64[1] zero = {0}", body)
        grown, rows = (output["shape"] for output in self.infer(path)["outputs"])
        self.assertEqual((grown[0][0], grown[1], rows[1]), ("_", 3, 3))
        x = ramp(2, 3)
        self.gives(path, [x, "0"], x, ramp(0, 3))
        self.gives(path, [x, "2"], np.tile(x, (3, 1)), np.stack([x.sum(0), 2 * x.sum(0)]))

    def test_a_counted_loop_keeps_its_count(self):
        body = """s = Size(x) y = Loop<body = b (i, c) => (c, row) { row = Gather(x, i) }>(s, yes)"""
        self.assertEqual(self.types(self.model("(float[N] x) => (y)", "bool yes = {1}", body)), ["f32[N]"])

    def test_a_loop_body_may_take_vectors_of_one_element(self):
        for inputs, counts in (("int64[1] i, bool[1] c", [[0], [1]]), ("i, c", [0, 1])):
            body = f"y, z = Loop<body = b ({inputs}) => (c, u, v) {{ u = Neg(i) v = Not(c) }}>(n, go)"
            path = self.model("(int64[1] n, bool[1] go) => (y, z)", "", body)
            self.gives(path, ["[2]", "[True]"], -np.int64(counts), np.bool_([[0], [0]]))

    def test_einsum_sums_the_products_of_halves_in_f32(self):
        path = self.model("(float16[3] a, float16[3] b) => (y)", "", 'y = Einsum<equation="i,i">(a, b)')
        self.gives(path, [np.float16([300, 300, 1]), np.float16([300, -300, 1])], np.float16(1))

    def test_unique_rows_without_elements(self):
        path = self.model("(float[N,M] x) => (y, a, b, c)", "", "y, a, b, c = Unique<axis=0>(x)")
        for x in (ramp(3, 0), ramp(0, 3)):
            self.gives(path, [x, "--arg=x=f32[N,M]"], *np.unique(x, True, True, True, 0))

    def test_a_bad_einsum_names_its_node(self):
        for call in ('"ij->k">(x', '"i->i">(x', '"ij,ij">(x', '"i$">(x', '"ij,ij">(x, n'):
            path = self.model("(float[2,2] x, int64[2,2] n) => (y)", "", f"y = Einsum<equation={call})")
            self.fails("infer", path, [], r"^\S+ error: node 'y' \(Einsum\)")

    def test_arms_that_differ_in_rank(self):
        body = """t = If<then_branch = a () => (u) { u = Identity(x) },
            else_branch = b () => (v) { v = ReduceSum<keepdims=0>(x) }>(c) y = Neg(t)"""
        path = self.model("(bool c, float[2,3] x) => (y)", "", body)
        self.assertEqual(self.types(path), ["f32[*]"])
        self.gives(path, ["True", ramp(2, 3)], -ramp(2, 3))
        self.gives(path, ["False", ramp(2, 3)], np.float32(-15))

    def test_an_arm_that_is_not_taken_may_be_wrong(self):
        body = """y = If<then_branch = a () => (u) { u = Neg(x) },
            else_branch = b () => (v) { v = MatMul(x, x) }>(c)"""
        path = self.model("(bool c, float[2,3] x) => (y)", "", body)
        self.gives(path, ["True", ramp(2, 3)], -ramp(2, 3))
        self.fails("run", path, ["False", ramp(2, 3)], r"node 'v' \(MatMul\)")

    def test_a_loop_with_neither_count_nor_condition_follows_its_body(self):
        body = """y = Loop<body = b (i, c, t) => (d, u) { u = Add(t, t) d = Less(u, four) }>("", "", x)"""
        self.gives(self.model("(float x) => (y)", "float four = {4}", body), ["1"], np.float32(4))

    def test_a_float_range_counts_in_f64(self):
        path = self.model("(float a, float b, float c) => (y)", "", "y = Range(a, b, c)")
        self.gives(path, ["0", "0.3", "0.1"], np.float32([0, 0.1, 0.2, 0.3]))

    def test_unpooling_to_a_disputed_shape_is_refused(self):
        window = "<kernel_shape=[2], strides=[2]>"
        body = f"p, i = MaxPool{window}(x) s = Shape(x) y = MaxUnpool{window}(p, i, s)"
        path = self.model("(float[1,1,N] x) => (y)", "", body)
        self.assertEqual(self.types(path), ["f32[1,1,N]"])
        self.gives(path, [ramp(1, 1, 4)], np.float32([[[0, 1, 0, 3]]]))
        self.fails("run", path, [ramp(1, 1, 5)], "unsupported: an output_shape")

    def test_malformed_nodes(self):
        constants = "float[1,1,2] w = {1, 2}, float[3] z = {1, 1, 0}, int64[1,1] s = {4}"
        for body, pattern in (
            ("Conv<kernel_shape=[3]>(x, w)", "kernel_shape does not fit"),
            ('Resize(x, "", z)', "a scale must be positive"),
            ("Reshape(x, s)", r"i64\[1,1\]"),
            ("LRN<size=0>(x)", "'size' must be positive"),
            ('Loop<body=1.5>("", "", x)', "'body' must be a graph"),
        ):
            self.fails("infer", self.model("(float[1,1,4] x) => (y)", constants, f"y = {body}"), [], pattern)

    def test_integer_division(self):
        path = self.model(
            "(int32[1] a, int32[1] b) => (q, m, f)", "", "q = Div(a, b) m = Mod(a, b) f = Mod<fmod=1>(a, b)"
        )
        self.gives(path, ["[-9]", "[4]"], np.int32([-2]), np.int32([3]), np.int32([-1]))
        self.fails("run", path, ["[1]", "[0]"], "division by zero")

    def test_broadcast_of_two_symbols(self):
        path = self.model("(float[N] a, float[M] b) => (y)", "", "y = Add(a, b)")
        self.assertEqual(self.types(path), ["f32[broadcast(M, N)]"])
        self.gives(path, [ramp(0), ramp(1), "--arg=a=f32[N]"], ramp(0))

    def test_a_fused_value_is_still_returned(self):
        path = self.model("(float[N] x) => (t, y, x, w)", "float[2] w = {1, 2}", "t = Neg(x) y = Exp(t)")
        self.gives(path, [ramp(99)], -ramp(99), np.exp(-ramp(99)), ramp(99), np.float32([1, 2]))

    def test_recurrent_layers_in_both_directions(self):
        w, r, x = np.sin(ramp(2, 3, 2)), np.cos(ramp(2, 3, 3)), np.sin(ramp(4, 2, 2))
        signature = "(float[T,B,2] x, float[2,3,2] w, float[2,3,3] r, int32[B] n) => (y, h)"
        path = self.model(signature, "", 'y, h = RNN<direction="bidirectional">(x, w, r, "", n)')
        self.assertEqual(self.types(path), ["f32[T,2,B,3]", "f32[2,B,3]"])
        y, h = np.zeros((4, 2, 2, 3), np.float32), np.zeros((2, 2, 3), np.float32)
        for b, length in enumerate((4, 2)):
            for d in (0, 1):
                for t in range(length)[:: 1 - 2 * d]:
                    y[t, d, b] = h[d, b] = np.tanh(w[d] @ x[t, b] + r[d] @ h[d, b])
        self.gives(path, [x, w, r, "[4, 2]"], y, h)

    def test_sequences_of_a_length_that_the_run_decides(self):
        body = """s = SplitToSequence(x, two) t = SequenceInsert(s, x, one)
            u = SequenceErase(t, first) y = ConcatFromSequence<axis=0>(u)"""
        path = self.model(
            "(float[N,2] x) => (y)", "int64 two = {2}, int64 one = {1}, int64 first = {0}", body
        )
        for flags in ([], ["--arg=x=f32[N,2]"]):
            self.gives(path, [ramp(5, 2), *flags], np.concatenate((ramp(5, 2), ramp(5, 2)[2:])))

    def test_local_functions_with_attributes(self):
        function = """<domain: "x", opset_import: ["": 21]> F <to, axis: int = 0> (a) => (b, s) {
            c = Concat<axis: int = @axis>(a, a) b = Cast<to: int = @to>(c) s = Shape(c) }"""
        body = "y, s = x.F<to=6>(x) z, t = x.F<to=11, axis=1>(x) w = ConstantOfShape(t)"
        path = self.model("(float[N,2] x) => (y, z, w)", "", body, functions=function)
        self.assertEqual(self.types(path), ["i32[2 * N, 2]", "f64[N,4]", "f32[N,4]"])
        x = ramp(3, 2)
        self.gives(
            path, [x], np.vstack((x, x)).astype(np.int32), np.hstack((x, x)).astype(float), 0 * ramp(3, 4)
        )

    def test_margins_that_the_run_decides_on_many_axes(self):
        path = self.model("(float[1,2,1,2,1,2] x, int64[12] p) => (y)", "", "y = Pad(x, p)")
        self.agrees(path, ramp(1, 2, 1, 2, 1, 2), ramp(12, dtype=np.int64) % 3)

    def test_four_bit_and_sparse_weights(self):
        model = onnx.load(self.model("(float s) => (y)", "", "d = DequantizeLinear(w, s) y = Add(d, v)"))
        model.graph.initializer.append(helper.make_tensor("w", onnx.TensorProto.INT4, [3], [-8, 7, -1]))
        values, places = numpy_helper.from_array(np.float32([5]), "v"), numpy_helper.from_array(np.int64([1]))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [3]))
        self.gives(self.save(model), ["0.5"], np.float32([-4, 8.5, -0.5]))


class Corners(OnnxTest):
    """Ties, infinities, NaN and rounding."""

    def test_align_corners_with_a_fractional_size(self):
        body = 'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, "", s)'
        path = self.model("(float[N] x) => (y)", "float[1] s = {1.5}", body)
        self.gives(path, [ramp(5)], np.linspace(0, 4, 7, dtype=np.float32))

    def test_a_result_of_one_element_is_the_first_for_pytorch(self):
        body = 'y = Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(x, "", s)'
        self.agrees(self.model("(float[5] x) => (y)", "float[1] s = {0.3}", body), ramp(5) + 1)

    def test_zeros_outside_a_grid_hide_the_edge(self):
        path = self.model("(float[1,1,1,2] x, float[1,1,2,2] g) => (y)", "", "y = GridSample(x, g)")
        x, grid = np.float32([[[[np.nan, np.inf]]]]), np.float32([[[[-9, 0], [9, 0]]]])
        self.gives(path, [x, grid], 0 * ramp(1, 1, 1, 2))

    def test_the_missing_bounds_of_clip_are_finite(self):
        x = np.float64([np.inf, -np.inf, 1, np.nan])
        for opset, dtype in ((7, np.float32), (13, np.float64)):
            greatest = float(np.finfo(dtype).max)
            path = self.model("(double[4] x) => (y)", "", "y = Clip(x)", opset)
            self.gives(path, [x], np.float64([greatest, -greatest, 1, np.nan]))

    def test_nan_in_pools_and_sets(self):
        body = "y = MaxPool<kernel_shape=[2]>(x) u = Unique(x)"
        self.agrees(
            self.model("(float[1,1,4] x) => (y, u)", "", body), np.float32([[[np.nan, 2, np.nan, 1]]])
        )

    def test_powers(self):
        constants = "float half = {0.5}, int64[1] odd = {16777217}"
        path = self.model("(float[2] x) => (y, z)", constants, "y = Pow(x, half) z = Pow(x, odd)")
        self.gives(path, [np.float32([-np.inf, -1])], np.float32([np.inf, np.nan]), np.float32([-np.inf, -1]))

    def test_integers_without_a_value(self):
        for op, a, b in (("Mod", "[1]", "[0]"), ("Pow", "[0]", "[-1]")):
            path = self.model("(int32[1] a, int32[1] b) => (y)", "", f"y = {op}(a, b)")
            self.fails("run", path, [a, b], "ZeroDivisionError")

    def test_gemm_rounds_integers_once(self):
        path = self.model("(int32[1,1] x) => (y)", "", "y = Gemm<alpha=0.5, beta=0.5>(x, x, x)")
        self.gives(path, ["[[3]]"], np.int32([[6]]))

    def test_the_mean_of_large_integers(self):
        body = 'y = ScatterElements<reduction="mean">(x, i, x)'
        path = self.model("(int64[2] x) => (y)", "int64[2] i = {0, 0}", body, 29)
        for first, second in ((MAX, MAX - 4), (MIN, 6)):
            self.prints("run", path, "--output", "y.npz", f"[{first}, {second}]")
            (y,) = np.load(self.folder / "y.npz").values()
            self.assertEqual(y.tolist(), [(2 * first + second) // 3, second])

    def test_an_empty_sequence_ends_in_zeros(self):
        path = self.model("(float[1,1,1] x, int32[1] n) => (h)", "", 'y, h = RNN(x, x, x, "", n, x)')
        self.gives(path, ["[[[1]]]", "[0]"], np.float32([[[0]]]))
        self.fails("run", path, ["[[[1]]]", "[2]"], "a length lies outside")

    def test_statistics_in_the_stash_type(self):
        body = "y, mean = LayerNormalization<stash_type=11>(x, w)"
        path = self.model("(float[2] x) => (y, mean)", "float[2] w = {1, 1}", body)
        unit = np.float32([-1, 1] / np.sqrt(1 + 1e-5))
        self.gives(path, [np.float32([2**24, 2**24 + 2])], unit, np.float64([2**24 + 1]))

    def test_outputs_that_are_left_out_do_not_start_training(self):
        model = onnx.load(
            self.model("(float[2,1] x) => (y)", "float[1] w = {1}", "y = BatchNormalization(x, w, w, w, w)")
        )
        model.graph.node[0].output.extend(["", ""])
        self.gives(self.save(model), [ramp(2, 1)], ramp(2, 1) + np.float32([[5e-6], [0]]))

    def test_older_meanings(self):
        path = self.model("(float[1,2,2] x) => (y)", "float[2] w = {2, 3}", "y = PRelu(x, w)", 6)
        self.gives(path, [-ramp(1, 2, 2)], np.float32([[[0, -2], [-6, -9]]]))
        self.fails("run", self.model("(float x) => (y)", "", "y = Dropout(x)", 6), ["1"], "random numbers")

    def test_a_size_never_outgrows_int32(self):
        body = "n = Size(x) m = Cast<to=6>(n) p = Mul(m, big) y = Cast<to=7>(p)"
        path = self.model("(float[N] x) => (y)", "int32 big = {1000000000}", body)
        self.gives(path, [ramp(2), "--arg=x=f32[N]"], np.int64(2 * 10**9))
        self.gives(path, [ramp(3)], np.int64(3 * 10**9 - 2**32))
        self.fails("run", path, [ramp(3), "--arg=x=f32[N]"], "a size that does not fit in int32")


class NotUnderstood(OnnxTest):
    def test_nodes_are_held_to_the_schemas_of_onnx(self):
        listed = self.prints("ops", "--format", "models").split("### TensorFlow")[0]
        known = set(re.findall(r"`(\w+)`", listed))
        history = [each for each in onnx.defs.get_all_schemas_with_history() if each.name in known]
        for opset in range(7, onnx.defs.onnx_opset_version() + 1):
            nodes, expected = [], set()
            for op in {each.name for each in history if not each.domain and each.since_version <= opset}:
                ever = {name for each in history if each.name == op for name in each.attributes}
                for node, misfit in self.variants(onnx.defs.get_schema(op, opset), ever):
                    nodes.append(node)
                    expected |= {f"{op} with the {misfit}"} if misfit else set()
            inputs = [helper.make_tensor_value_info("x", 1, [])]
            outputs = [helper.make_empty_tensor_value_info(node.output[0]) for node in nodes]
            graph = helper.make_graph(nodes, "g", inputs, outputs)
            path = self.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]))
            refused = re.search(r"the operators (.*) \[", self.sorus("run", path, "1").stderr)
            self.assertEqual(set(refused[1].split(", ")), expected, opset)

    @staticmethod
    def variants(schema, ever):
        """The fullest node that is valid, and each that has one thing more."""
        inputs, outputs = (count if count < 99 else 99 for count in (schema.max_input, schema.max_output))

        def node(tag, more_inputs=0, more_outputs=(), more_attributes=()):
            names = [f"{schema.name}_{tag}_{i}" for i in range(outputs)] + list(more_outputs)
            attributes = dict.fromkeys([*schema.attributes, *more_attributes], 1)
            return helper.make_node(schema.name, ["x"] * (inputs + more_inputs), names, **attributes)

        yield node("valid"), None
        if inputs < 99:
            yield node("input", more_inputs=1), "extra input 'x'"
        if outputs < 99:
            yield node("output", more_outputs=[schema.name]), f"extra output '{schema.name}'"
        for name in (ever | {"other"}) - {*schema.attributes, "consumed_inputs"}:
            yield node(f"with_{name}", more_attributes=[name]), f"unknown attribute '{name}'"

    def test_infer_warns_and_goes_on(self):
        report = self.infer(self.model("(float[N] x) => (y, z)", "", "y = LeakyRelu<alfa=0.5>(x) z = Neg(x)"))
        self.assertEqual([output["type"] for output in report["outputs"]], ["unknown", "f32[N]"])
        self.assertIn("LeakyRelu with the unknown attribute 'alfa'", report["diagnostics"][0]["message"])

    def test_opsets(self):
        newer = onnx.defs.onnx_opset_version() + 1
        self.fails("infer", self.model("(float x) => (y)", "", "y = Neg(x)", newer), [], f"opset {newer}")
        function = f"""<domain: "x", opset_import: ["": {newer}]> F (a) => (b) {{ b = Neg(a) }}"""
        path = self.model("(float x) => (y)", "", "y = x.F(x)", functions=function)
        self.fails("infer", path, [], f"opset {newer}")
        model = onnx.load(self.model("(float x) => (y)", "", "y = Neg(x)"))
        del model.opset_import[0]
        self.fails("run", self.save(model), ["1"], "Neg without an opset")

    def test_attributes_and_their_values(self):
        function = """<domain: "x", opset_import: ["": 21]> F (a) => (b) { b = Neg(a) }"""
        for body, pattern in (
            ("ArgMax<keepdims=2>(x)", "the value 2 of the attribute 'keepdims'"),
            ('Pad<mode="symmetric">(x, p)', "the value 'symmetric' of the attribute 'mode'"),
            ('Resize<mode="linear", nearest_mode="odd">(x, "", w)', "'odd' of the attribute 'nearest_mode'"),
            ("LpNormalization<p=0>(x)", "the value 0 of the attribute 'p'"),
            ("Elu<alpha=1.0, alpha=2.0>(x)", "two attributes 'alpha'"),
            ("Elu<alpha: float = @a>(x)", "'alpha' refers to one of a function"),
            ("BitShift(p, p)", "'direction' is missing"),
            ("Split<num_outputs=2>(x)", "num_outputs does not fit"),
            ("RNN<hidden_size=2>(x, x, x)", "hidden_size does not fit"),
            ('Conv<auto_pad="VALID", pads=[1, 1]>(x, x)', "both pads and an auto_pad"),
            ('ConvTranspose<auto_pad="SAME_UPPER", strides=[3]>(x, x)', "disputed"),
            ("x.F<k=1>(x)", "x.F with the unknown attribute 'k'"),
            ("x.F(x, w)", "x.F with the extra input 'w'"),
        ):
            constants = "int64[6] p = {0, 0, 0, 0, 0, 1}, float[3] w = {1, 1, 2}"
            path = self.model("(float[1,1,1] x) => (y)", constants, f"y = {body}", functions=function)
            self.fails("run", path, [ramp(1, 1, 1)], pattern)

    def test_an_empty_reference_is_none(self):
        model = onnx.load(self.model("(float x) => (y)", "", "y = LeakyRelu<alpha=0.5>(x)"))
        model.graph.node[0].attribute[0].ref_attr_name = ""
        self.gives(self.save(model), ["--", "-1"], np.float32(-0.5))


class Sizes(OnnxTest):
    CACHE = (
        "(float[B,P,8] past, float[B,T,8] x) => (y, mask)",
        "int64[1] one = {1}, int64[2] heads = {2, -1}, int64 zero = {0}, int64 step = {1}",
        """k = Concat<axis=1>(past, x) s = Shape(k) lead = Shape<end=2>(k) to = Concat<axis=0>(lead, heads)
        y = Reshape(k, to) n = Gather(s, one) m = Squeeze(n) mask = Range(zero, m, step)""",
    )

    def test_sums_go_through_shapes(self):
        path = self.model(*self.CACHE)
        self.assertEqual(self.types(path), ["f32[B, P + T, 2, 4]", "i64[P + T]"])
        values = {value["name"]: value for value in self.infer(path)["values"]}
        self.assertEqual((values["to"]["value"], values["to"]["node"]), (["B", "P + T", 2, -1], "to"))
        self.assertEqual(self.types(path, "--arg", "past=f32[B,5,8]"), ["f32[B, T + 5, 2, 4]", "i64[T + 5]"])

    def test_an_argument_may_be_an_expression(self):
        path = self.model("(float[S] a, float[N] b) => (y)", "", "c = Concat<axis=0>(b, b) y = Add(a, c)")
        self.gives(path, [ramp(4), ramp(2), "--arg=a=f32[2*N]"], np.float32([0, 2, 2, 4]))
        self.fails(
            "run", path, [ramp(5), ramp(2), "--arg=a=f32[2*N]"], r"must be f32\[2 \* N\], not f32\[5\]"
        )
        self.fails("infer", path, ["--arg=a=f32[2*K]"], "wrong-argument")

    def test_names_become_identifiers(self):
        inputs = [
            helper.make_tensor_value_info("x:0", 1, ["batch size", None, "min", "a + 1", "_b", "batch_size"])
        ]
        graph = helper.make_graph([], "g", inputs, inputs)
        path = self.save(helper.make_model(graph))
        self.assertEqual(self.types(path), ["f32[batch_size,x_0_1,min_,a_1,b,batch_size_]"])
        self.assertEqual(
            self.sorus("run", path, "x:0=[[[[[[7]]]]]]").stdout, "[array([[[[[[7.]]]]]], dtype=float32)]\n"
        )

    def test_a_size_that_the_data_decides_is_one_symbol(self):
        path = self.model(
            "(int64[2] s) => (y)", "", "a = ConstantOfShape(s) b = ConstantOfShape(s) y = Add(a, b)"
        )
        self.assertRegex(self.types(path)[0], r"^f32\[_\d+,_\d+\]$")

    def test_a_checked_bound_simplifies_what_follows(self):
        body = "c = Conv<pads=[1, 1]>(x, w) t = Slice(c, one, end, last) y = Concat<axis=2>(t, w)"
        constants = f"""float[1,1,3] w = {{1, 2, 3}}, int64[1] one = {{1}},
            int64[1] end = {{{MAX}}}, int64[1] last = {{2}}"""
        report = self.infer(self.model("(float[1,1,N] x) => (y)", constants, body))
        self.assertEqual(report["outputs"][0]["shape"], [1, 1, "N + 2"])
        self.assertEqual([eval(report["requires"][0]["condition"], {"N": n}) for n in (0, 1)], [False, True])

    def test_inputs_of_unknown_rank(self):
        body = "c = Concat<axis=0>(x, z) e = Less(x, x) r = Reshape(x, s)"
        path = self.model("(float[] x, float[2,3] z) => (c, e, r)", "int64[2] s = {4, -1}", body)
        self.assertRegex(" ".join(self.types(path)), r"f32\[_\d+ \+ 2, 3\] bool\[\*\] f32\[4,_\d+\]")
        self.assertEqual(
            self.types(path, "--arg=x=f32[4,3]", "--arg=z=f32[*]")[1:], ["bool[4,3]", "f32[4,3]"]
        )
        self.fails("opt", path, ["--passes=default"], "opaque-operand")

    def test_shapes_are_written_and_nothing_else(self):
        model = onnx.load(self.model(*self.CACHE))
        model.doc_string = model.graph.node[0].doc_string = model.graph.output[0].doc_string = "kept"
        model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "past length"
        self.assertEqual(
            self.sorus("infer", self.save(model), "-o", self.folder / "typed.onnx").returncode, 0
        )
        typed = onnx.load(self.folder / "typed.onnx")
        onnx.checker.check_model(typed)
        shapes = {
            each.name: helper.printable_type(each.type)
            for each in (*typed.graph.value_info, *typed.graph.output)
        }
        self.assertEqual(
            (shapes["k"], shapes["m"], shapes["mask"]),
            ("FLOAT, BxT + past_lengthx8", "INT64, scalar", "INT64, T + past_length"),
        )
        del typed.graph.value_info[:]
        for output in (*typed.graph.output, *model.graph.output):
            output.ClearField("type")
        self.assertEqual(typed, model)

    def test_the_ir_reads_back(self):
        model = onnx.load(
            self.model("(float[N,100] x) => (y)", "float[2] b = {1, 2}", "t = MatMul(x, w) y = Add(t, b)")
        )
        model.graph.initializer.append(numpy_helper.from_array(ramp(100, 2), "w"))
        for flags in ([], ["--passes=default"]):
            done = self.sorus(
                "opt", self.save(model), "--verify-roundtrip", "-o", self.folder / "m.sir", *flags
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            self.gives(
                self.folder / "m.sir", [ramp(3, 100)], ramp(3, 100) @ ramp(100, 2) + np.float32([1, 2])
            )


class Files(OnnxTest):
    def external(self, location, shape=(100,), offset=0):
        model = onnx.load(self.model("(float x) => (y)", "", "y = Mul(x, w)"))
        weight = model.graph.initializer.add(name="w", data_type=1, dims=shape, data_location=1)
        weight.external_data.add(key="location", value=str(location))
        weight.external_data.add(key="offset", value=str(offset))
        (self.folder / "inner").mkdir(exist_ok=True)
        return self.save(model, "inner/m.onnx")

    def test_weights_in_another_file(self):
        path = self.external("w.bin", offset=3)
        (self.folder / "inner/w.bin").write_bytes(b"abc" + ramp(100).tobytes())
        self.gives(path, ["2"], 2 * ramp(100))
        self.fails(
            "run", self.external("w.bin", offset=4), ["2"], r"'w': .*past the end of 'w.bin'.*bad-tensor"
        )

    def test_infer_needs_no_weights(self):
        path = self.external("w.bin", (2**20, 2**15))
        self.assertEqual(self.infer(path)["diagnostics"][0]["severity"], "warning")
        self.fails("run", path, ["2"], "cannot read .*w.bin")
        with open(self.folder / "inner/w.bin", "wb") as hole:
            hole.truncate(2**37)
        self.assertEqual((self.types(path), self.infer(path)["diagnostics"]), (["f32[1048576,32768]"], []))

    def test_weights_must_lie_in_the_folder(self):
        (self.folder / "w.bin").write_bytes(ramp(100).tobytes())
        self.external("")
        (self.folder / "inner/link.bin").symlink_to("../w.bin")
        for location in ("../w.bin", "a/../../w.bin", self.folder / "w.bin", "link.bin"):
            self.fails("infer", self.external(location), [], "outside-folder")

    def test_unknown_operators(self):
        body = "a = x.Foo(x) b = Bar(a) y = Neg(b) d = x.Foo(x) e = Neg(d) z = Exp(x)"
        path = self.model("(float[N] x) => (y, e, z)", "float[N,2] d", body)
        report = self.infer(path)
        self.assertEqual([output["type"] for output in report["outputs"]], ["unknown", "f32[N,2]", "f32[N]"])
        self.assertEqual(
            [(each["severity"], each["node"]) for each in report["diagnostics"]],
            [("warning", n) for n in "abd"],
        )
        self.fails(
            "run",
            path,
            [ramp(2)],
            r"node 'a' \(Foo\): unsupported: the operators x.Foo, Bar \[unknown-operator\]",
        )
        self.gives(path, [ramp(2), "--result=z"], np.exp(ramp(2)))
        self.fails("run", path, ["--result=nothing"], "no-value")

    def test_refusals_name_their_cause(self):
        self.fails(
            "run",
            self.model("(string[1] x) => (x)", "", ""),
            [ramp(1)],
            "unsupported: tensors of type string",
        )
        self.fails(
            "run",
            self.model("(float x) => (y)", "", "y = Cast<to=17>(x)"),
            ["1"],
            "unsupported: .*float8e4m3fn",
        )
        path = self.model("(float[N] x) => (y)", "", "y = RandomNormalLike(x)")
        self.assertEqual(self.types(path), ["f32[N]"])
        self.fails("run", path, [ramp(1)], "unsupported: random numbers")

    def test_damaged_graphs(self):
        recursive = """<domain: "x", opset_import: ["x": 1]> F (a) => (b) { b = x.F(a) }"""
        for body, pattern in (
            ("y = Neg(t) t = Add(x, y)", r"node '[yt]' .*\[cycle\]"),
            ("y = x.F(x)", r"node 'b' \(F\): .*\[cycle\]"),
            ("y = Add(x, gone)", r"node 'y' \(Add\): .*'gone' \[dangling-input\]"),
            ("y = Neg(x) y = Abs(x)", "redefined-value"),
            ("y = Add(x)", r"input 1 is missing \[invalid-operation\]"),
        ):
            self.fails("infer", self.model("(float x) => (y)", "", body, functions=recursive), [], pattern)

    def test_the_last_of_two_weights_with_one_name_counts(self):
        path = self.model("() => (y)", "float[1] w = {1}, float[1] w = {2}", "y = Neg(w)")
        self.gives(path, [], np.float32([-2]))
        model = onnx.load(path)
        model.graph.initializer[1].data_type = 0
        self.assertEqual(self.types(self.save(model)), ["unknown"])

    def test_too_many_nodes(self):
        model = onnx.load(self.model("(float x) => (y)", "", "y = Neg(x)"))
        model.graph.node.extend([onnx.NodeProto()] * 500_000)
        self.fails("infer", self.save(model), [], "more than 500000 nodes")

    def test_nodes_may_come_in_any_order(self):
        self.gives(self.model("(float x) => (y)", "", "y = Neg(t) t = Add(x, x)"), ["2"], np.float32(-4))

    def test_a_file_that_is_cut_off_anywhere(self):
        whole = self.model(*Sizes.CACHE).read_bytes()
        # The last opset is not needed.
        for size in range(0, len(whole) - 8, 7):
            (self.folder / "cut.onnx").write_bytes(whole[:size])
            self.fails("infer", self.folder / "cut.onnx", [], "bad-model")

    def test_arguments(self):
        path = self.model("(float[N,2] x, float[2] w) => (y)", "float[2] w = {1, 2}", "y = Mul(x, w)")
        self.gives(path, ["[[1, 3]]"], np.float32([[1, 6]]))
        self.gives(path, ["w=[0, 1]", "[[1, 3]]"], np.float32([[0, 3]]))
        self.fails(
            "run", path, [ramp(1, 2, dtype=float)], r"'x': the input must be f32\[N,2\], not f64\[1,2\]"
        )
        self.fails("run", path, [], "'x': the input was not given")
        self.fails("run", path, ["z=1"], "no input 'z'; its inputs are x, w")
        (self.folder / "p.py").write_text("def main(): pass")
        self.fails("run", self.folder / "p.py", ["--result=y"], "not-a-model")
