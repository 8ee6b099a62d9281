"""TensorFlow's graphs, without TensorFlow. against_tensorflow.py compares many more with the real one."""

import re
import shutil
from pathlib import Path

import numpy as np
from command import CommandTest, ramp

NAN, INF = np.nan, np.inf
SAVED = Path(__file__).with_name("saved_model")
DTYPES = {
    "float64": "DT_DOUBLE",
    "float32": "DT_FLOAT",
    "float16": "DT_HALF",
    "complex64": "DT_COMPLEX64",
    "int32": "DT_INT32",
    "int64": "DT_INT64",
    "uint64": "DT_UINT64",
}


def node(name, op, *inputs, **attributes):
    fields = [f'input: "{each}"' for each in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" device: "/cpu:0" {" ".join(fields)} }}\n'


def dims(shape):
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


def placeholder(name, shape, dtype="float32", op="Placeholder"):
    return node(name, op, dtype=f"type: {DTYPES[dtype]}", shape=f"shape {{ {dims(shape)} }}")


def const(name, value):
    content = "".join(f"\\{byte:03o}" for byte in value.tobytes())
    kind = f"dtype: {DTYPES[value.dtype.name]} tensor_shape {{ {dims(value.shape)} }}"
    return node(name, "Const", value=f'tensor {{ {kind} tensor_content: "{content}" }}')


class GraphFileTest(CommandTest):
    def graph(self, *nodes):
        (self.folder / "g.pbtxt").write_text("".join(nodes))
        return self.folder / "g.pbtxt"


class GraphTest(GraphFileTest):
    def gather(self, params, indices, axis, batch):
        inputs = placeholder("p", params.shape, params.dtype.name), placeholder("i", indices.shape, "int32")
        return self.graph(
            *inputs,
            const("a", np.int32(axis)),
            node("y", "GatherV2", "p", "i", "a", batch_dims=f"i: {batch}"),
        )

    def test_gather_of_complex_params_with_negative_axes(self):
        params, indices = ramp(2, 3, 5, 4) * (1 + 2j), ramp(2, 3, 6, dtype=np.int32) % 4
        path = self.gather(params, indices, -1, -1)
        self.assertEqual(self.types(path), ["c64[2,3,5,6]"])
        self.gives(path, [params, indices], np.take_along_axis(params, indices[:, :, None], -1))

    def test_negative_batch_dims_count_from_the_rank_of_the_indices(self):
        params, indices = ramp(3, 5), ramp(3, 2, 4, dtype=np.int32) % 5
        self.gives(
            self.gather(params, indices, 1, -2),
            [params, indices],
            np.stack([params[b][indices[b]] for b in range(3)]),
        )

    def test_an_index_must_be_in_bounds_even_for_empty_slices(self):
        for params, index in ((ramp(3, 5), -1), (ramp(3, 5), 3), (ramp(3, 0), 3)):
            indices = np.int32([index])
            self.fails(
                "run", self.gather(params, indices, 0, 0), [params, indices], r"node 'y' \(GatherV2\): index"
            )

    def test_resource_gather(self):
        def graph(batch):
            return self.graph(
                placeholder("v", (2, 3), op="VarHandleOp"),
                const("first", ramp(2, 3)),
                node("set", "AssignVariableOp", "v", "first"),
                placeholder("i", (2, 3), "int32"),
                node("y", "ResourceGather", "v", "i", "^set", batch_dims=f"i: {batch}"),
            )

        self.gives(graph(1), ["[[2, 0, 0], [1, 1, 2]]"], np.float32([[2, 0, 0], [4, 4, 5]]))
        self.fails("run", graph(1), ["[[3, 0, 0], [1, 1, 2]]"], "index 3 is out of bounds")
        self.fails("infer", graph(2), [], r"node 'y' \(ResourceGather\): axis 2")
        self.fails("infer", graph(-1), [], "batch_dims cannot be negative")

    def test_gather_nd_of_empty_params(self):
        path = self.graph(
            placeholder("p", (4, 0, 3)), const("i", np.int32([[1], [2]])), node("y", "GatherNd", "p", "i")
        )
        self.gives(path, [ramp(4, 0, 3)], ramp(2, 0, 3))

    def test_floor_division(self):
        path = self.graph(
            placeholder("a", (), "int32"), const("b", np.int32(4)), node("y", "FloorDiv", "a", "b")
        )
        self.gives(path, ["-9"], np.int32(-3))

    def test_sizes_go_through_shapes(self):
        ends = [const(name, np.int32([i])) for i, name in enumerate(("zero", "one"))]
        path = self.graph(
            node("y", "Reshape", "x", "to"),
            placeholder("x", (-1, 4, 6)),
            *ends,
            const("rest", np.int32(-1)),
            node("s", "Shape", "x"),
            node("n", "StridedSlice", "s", "zero", "one", "one", shrink_axis_mask="i: 1"),
            node("twice", "AddV2", "n", "n"),
            node("to", "Pack", "twice", "rest"),
        )
        self.assertEqual(self.types(path), ["f32[2 * x_0, 12]"])
        self.assertEqual(self.types(path, "--result", "to:0", "--result", "x"), ["i32[2]", "f32[x_0,4,6]"])

    def test_the_last_number_fills_a_constant(self):
        for size in (3, 100):
            for listed, head in (("", []), ("float_val: 2", [2]), ("float_val: [1, 2]", [1, 2])):
                tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ {dims([size])} }} {listed} }}"
                self.gives(
                    self.graph(node("c", "Const", value=tensor)),
                    [],
                    np.float32((head + size * (head or [0])[-1:])[:size]),
                )

    def test_a_write_that_a_read_waits_for_is_not_ignored(self):
        path = self.graph(
            placeholder("v", (), op="VarHandleOp"),
            const("one", np.float32(1)),
            node("add", "AssignAddVariableOp", "v", "one"),
            node("y", "ReadVariableOp", "v", "^add"),
        )
        self.fails("run", path, ["1"], "unsupported: the operator AssignAddVariableOp")

    def test_a_saver_and_summaries_are_left_out(self):
        path = self.graph(
            placeholder("x", [2]),
            placeholder("v", [2], op="VariableV2"),
            const("start", ramp(2)),
            node("init", "Assign", "v", "start"),
            node("y", "Mul", "x", "v"),
            node("log", "ScalarSummary", "start", "x"),
            node("save", "SaveV2", "start", "v"),
            node("saved", "Identity", "start", "^save"),
            node("stored", "RestoreV2", "start"),
            node("restore", "Assign", "v", "stored"),
        )
        self.gives(path, ["[3, 4]"], np.float32([0, 4]))

    def test_filters_with_too_few_axes(self):
        for shape in ((), (2,), (2, 2)):
            path = self.graph(
                placeholder("x", (1, 4, 4, 2)),
                placeholder("w", shape),
                node("y", "Conv2D", "x", "w", padding='s: "SAME"'),
            )
            self.fails("infer", path, [], r"node 'y' \(Conv2D\): .*(axes|rank)")

    def test_errors_name_the_node(self):
        self.fails(
            "infer",
            self.graph(node("a", "Neg", "b"), node("b", "Neg", "a")),
            [],
            r"node '[ab]' \(Neg\): .*cycle",
        )
        self.fails("run", self.graph(node("a", "Neg", "gone:1")), [], r"node 'a' \(Neg\): .*'gone:1'")
        self.fails("infer", self.graph(node("a", "NoOp"), "node { name: }"), [], r"g.pbtxt:2:14: error")
        path = self.graph(
            placeholder("x", (2,)), node("a", "Odd", "x"), node("b", "Neg", "a:1"), node("c", "Neg", "x")
        )
        self.assertEqual(self.types(path), ["unknown", "f32[2]"])

    def test_text_as_editors_save_it(self):
        text = "\ufeff# Comment\n" + placeholder("x", (2,)) + node("y", "Neg", "x").strip()
        (self.folder / "g.pbtxt").write_bytes(text.replace("\n", "\r\n").encode())
        self.assertEqual(self.types(self.folder / "g.pbtxt"), ["f32[2]"])


class CornerTest(GraphFileTest):
    """The expected values are those of TensorFlow 2.19 on a CPU."""

    def applied(self, op, *operands, **attributes):
        """A graph of one node, and its arguments."""
        inputs = [placeholder(f"x{i}", x.shape, x.dtype.name) for i, x in enumerate(operands)]
        names = [f"x{i}" for i in range(len(operands))]
        return self.graph(*inputs, node("y", op, *names, **attributes)), operands

    def test_searches_pass_over_nan(self):
        x = np.float32([[NAN, 1, 3, 2], [1, NAN, 0, 2], [NAN, -INF, -INF, NAN]])
        self.gives(*self.applied("ArgMax", x, np.int32(1)), np.int64([2, 3, 0]))
        self.gives(*self.applied("ArgMin", x, np.int32(1)), np.int64([1, 2, 1]))
        window = {"ksize": "list { i: [1, 1, 4, 1] }", "padding": 's: "VALID"'}
        pooled = np.float32([3, 2, np.finfo(np.float32).min]).reshape(3, 1, 1, 1)
        self.gives(*self.applied("MaxPool", x.reshape(3, 1, 4, 1), **window), pooled)
        self.fails("run", *self.applied("TopKV2", x, np.int32(2)), "unsupported: a NaN")

    def test_nan_is_no_bound_and_no_update(self):
        x, other = np.float32([NAN, 1, 2]), np.float32([0, NAN, 3])
        self.gives(*self.applied("ClipByValue", x, other, other), np.float32([NAN, 1, 3]))
        indices = ramp(3, 1, dtype=np.int32)
        self.gives(*self.applied("TensorScatterMax", x, indices, other), np.float32([NAN, 1, 3]))

    def test_subnormal_numbers_are_read_as_zero(self):
        x = np.float32([1e-40, -1e-40, 1])
        self.gives(*self.applied("Log", x), np.float32([-INF, -INF, 0]))
        self.gives(*self.applied("RealDiv", x, x), np.float32([NAN, NAN, 1]))
        self.gives(*self.applied("Greater", x, np.float32(0)), np.bool_([0, 0, 1]))
        self.gives(*self.applied("Ceil", x), np.float32([0, 0, 1]))
        self.gives(*self.applied("Log", np.float64([1e-310, 1e-40])), np.float64([-INF, np.log(1e-40)]))
        self.gives(*self.applied("Mul", x[:1], np.float32(1e38)), np.float32([0]))
        self.gives(*self.applied("MatMul", x[None, :1], np.float32([[1e38]])), np.float32([[0]]))
        self.gives(*self.applied("Where", x), np.int64([[2]]))
        self.gives(*self.applied("ArgMin", x, np.int32(0)), np.int64(0))
        self.gives(*self.applied("Unique", x), x[::2], np.int32([0, 0, 1]))
        self.gives(*self.applied("TopKV2", -x, np.int32(1)), -x[:1], np.int32([0]))

    def test_which_results_are_subnormal(self):
        def gives(op, operands, expected, **attributes):
            path, operands = self.applied(op, *operands, **attributes)
            path.write_text(path.read_text() + node("bits", "Bitcast", "y", type="type: DT_INT32"))
            self.gives(path, operands, np.float32(expected).view(np.int32))

        x, first = np.float32([1e-40, -1e-40]), np.int32([[0]])
        gives("Exp", [np.float32([-90])], [0])
        gives("Mul", [np.float32([1e-20, -1e-20]), np.float32(1e-20)], [0, -0.0])
        gives("Cast", [np.float64(x)], [0, -0.0], DstT="type: DT_FLOAT")
        gives("EuclideanNorm", [np.float32([1e-20]), np.int32(0)], 0)
        gives("TensorScatterAdd", [x, first, x[:1]], [0, x[1]])
        gives("Neg", [x], -x)
        gives("GatherNd", [x, first], x[:1])
        gives("Cast", [x], x, DstT="type: DT_FLOAT")

    def test_a_subnormal_bf16_is_true_and_yet_equals_zero(self):
        path = self.graph(
            placeholder("x", (1,)),
            node("b", "Cast", "x", DstT="type: DT_BFLOAT16"),
            node("zero", "ZerosLike", "b"),
            node("truth", "Cast", "b", DstT="type: DT_BOOL"),
            node("found", "Where", "b"),
            node("equal", "Equal", "b", "zero"),
        )
        self.gives(path, [np.float32([1e-39])], np.bool_([1]), np.int64([[0]]), np.bool_([1]))

    def test_subnormal_constants(self):
        for tiny in (np.float32(1e-39), np.full(100, 1e-39, np.float32), np.full(3, 1e-310)):
            path = self.graph(
                placeholder("x", (), tiny.dtype.name),
                const("c", tiny),
                node("equal", "Equal", "x", "c"),
                node("minus", "Neg", "c"),
                node("less", "Less", "minus", "x"),
            )
            self.gives(path, ["0"], np.full(tiny.shape, True), np.full(tiny.shape, False))

    def test_weights_are_not_flushed_on_each_call(self):
        for least in (1, 1e-39):
            weights = const("w", np.maximum(ramp(20, 20), np.float32(least)))
            path = self.graph(placeholder("x", (1, 20)), weights, node("y", "MatMul", "x", "w"))
            flushes = re.findall(r"(f32\S*) = copysign", self.prints("opt", path, "--passes", "default"))
            self.assertEqual(flushes, ["f32[1,20]"] * 2)

    def test_pooled_volumes_start_from_minus_infinity(self):
        x = np.float32([[1, NAN], [NAN, NAN], [-INF, -INF]]).reshape(3, 1, 1, 2, 1).repeat(16, -1)
        window = {"ksize": "list { i: [1, 1, 1, 2, 1] }", "padding": 's: "VALID"'}
        pooled = np.float32([1, -INF, -INF]).reshape(3, 1, 1, 1, 1).repeat(16, -1)
        self.gives(*self.applied("MaxPool3D", x, **window), pooled)

    def test_reductions_of_integers(self):
        axis = np.int32(0)
        self.gives(
            *self.applied("Mean", np.full(3, 2**64 - 1, np.uint64), axis), np.uint64(6148914691236517204)
        )
        self.gives(*self.applied("Mean", np.int32([]), axis), np.int32(0))
        self.gives(*self.applied("EuclideanNorm", np.int32([3, 5]), axis), np.int32(5))

    def test_a_split_finds_its_rest_at_run_time(self):
        x, axis = ramp(5), np.int32(0)
        self.gives(*self.applied("SplitV", x, np.int32([-1, 3]), axis, num_split="i: 2"), x[:2], x[2:])
        self.fails("run", *self.applied("SplitV", x, np.int32([-1, -1]), axis, num_split="i: 2"), "split")

    def test_einsum_broadcasts_only_an_ellipsis(self):
        a, b, equation = ramp(1, 2, 3), ramp(4, 3, 2), 's: "...ij,...jk->...ik"'
        self.gives(*self.applied("Einsum", a, b, equation=equation), a @ b)
        self.fails("run", *self.applied("Einsum", a, b[:, :1], equation=equation), "'j' differ in size")
        self.fails("run", *self.applied("Einsum", b, equation='s: "ijk->ii"'), "unsupported: a subscript")

    def test_a_list_from_a_tensor_takes_any_item(self):
        def graph(item, at, **attributes):
            return self.graph(
                placeholder("x", (2, 3)),
                const("item", item),
                const("at", np.int32(at)),
                const("any", np.int32([-1])),
                node("list", "TensorListFromTensor", "x", "any"),
                node("set", "TensorListSetItem", "list", "at", "item", **attributes),
                node("y", "TensorListGetItem", "set", "at", "any"),
                node("length", "TensorListLength", "set"),
            )

        x = ramp(2, 3)
        self.gives(graph(np.float32([5]), 0), [x], np.float32([5]), np.int32(2))
        self.gives(graph(x[1], 3, resize_if_index_out_of_bounds="b: true"), [x], x[1], np.int32(4))
        self.fails("run", graph(x[1], 3), [x], "out of bounds")

    def test_complex_singularities(self):
        def gives(op, operands, real, imag):
            path, operands = self.applied(op, *map(np.complex64, operands))
            path.write_text(path.read_text() + node("real", "Real", "y") + node("imag", "Imag", "y"))
            self.gives(path, operands, np.float32(real), np.float32(imag))

        gives("RealDiv", ([1, 1 + 2j, 0], [0, 0, 0]), [INF, INF, NAN], [NAN, INF, NAN])
        gives("Pow", ([0, 0, 0, 0, 2], [0, -1, 1j, 1 + 1j, 0]), [NAN, INF, NAN, 0, 1], [NAN, NAN, NAN, 0, 0])
        gives("Log1p", ([-1, 0],), [-INF, 0], [NAN, 0])

    def test_round_of_integers(self):
        self.fails("run", *self.applied("Round", np.int32([1, 2])), "unsupported: rounding integers")

    def test_batch_norm_keeps_the_statistics_of_training(self):
        ones = np.ones(2, np.float32)
        path, operands = self.applied("FusedBatchNormV3", ramp(2, 1, 2, 2) ** 2, ones, ones, ones, ones)
        results = [word for i in (2, 3, 4, 5) for word in ("--result", f"y:{i}")]
        expected = [784 / 3, 448], [14, 21], [196, 336], 0
        self.gives(path, [*operands, *results], *map(np.float32, expected))

    def test_casts(self):
        x = np.float32([1.99999, -1.99999, 65530, NAN])
        cut = np.float16([2 - 2**-10, 2**-10 - 2, 65504, NAN])
        self.gives(*self.applied("Cast", x, DstT="type: DT_HALF", Truncate="b: true"), cut)
        self.gives(*self.applied("Cast", x, DstT="type: DT_HALF"), np.float16([2, -2, INF, NAN]))
        self.gives(
            *self.applied("Cast", np.float64(1 + 2**-11 + 2**-40), DstT="type: DT_HALF"), np.float16(1)
        )
        self.gives(*self.applied("Cast", np.complex64([1j, 1]), DstT="type: DT_BOOL"), np.bool_([0, 1]))

    def test_a_nan_spreads_only_where_it_has_weight(self):
        x = np.float32([1, NAN]).reshape(1, 1, 2, 1)
        wider = np.float32([1, NAN, NAN, NAN]).reshape(1, 1, 4, 1)
        self.gives(*self.applied("ResizeBilinear", x, np.int32([1, 4])), wider)

    def test_shapes_that_may_differ(self):
        self.gives(*self.applied("Equal", ramp(2), ramp(3), incompatible_shape_error="b: false"), np.False_)

    def test_what_tensorflow_rejects(self):
        self.fails("run", *self.applied("Range", *np.int32([5, 1, 1])), "away from its limit")
        self.fails("run", *self.applied("InvertPermutation", np.int32([0, 0, 1])), "given twice")

    def test_what_is_not_understood(self):
        x = ramp(2, 2)
        self.fails("run", *self.applied("Neg", x, x), "Neg with the extra input 'x1'")
        self.fails("run", *self.applied("Relu", x, alpha="f: 1"), "Relu with the unknown attribute 'alpha'")
        self.gives(*self.applied("Neg", x, T="type: DT_FLOAT", _note="i: 1"), -x)
        self.fails(
            "run", *self.applied("BiasAdd", x, x[0], data_format='s: "HWCN"'), "'HWCN' of the attribute"
        )
        self.fails(
            "infer", self.graph(node("a", "NoOp"), "versions { min_consumer: 99999 }"), [], "version 99999"
        )


class SignatureTest(CommandTest):
    """SavedModels as TensorFlow 1 builds them."""

    TABLE = np.sin(ramp(30, 4))
    MAIN_OPS = (
        'signature_def { key: "__saved_model_init_op" value { outputs { value { name: "main" } } } }',
        'collection_def { key: "saved_model_main_op" value { node_list { value: "main" } } }',
        'collection_def { key: "legacy_init_op" value { node_list { value: "main" } } }',
    )

    def saved(self, nodes, inputs, more=""):
        ports = "".join(
            f'inputs {{ key: "{key}" value {{ name: "{name}" dtype: DT_FLOAT }} }}'
            for key, name in inputs.items()
        )
        signature = (
            f'key: "serving_default" value {{ {ports} outputs {{ key: "y" value {{ name: "y:0" }} }} }}'
        )
        graph = f"graph_def {{ {''.join(nodes)} }} signature_def {{ {signature} }} {more}"
        return self.write("saved_model.pbtxt", f"meta_graphs {{ {graph} }}")

    def with_variable(self, *main, place=MAIN_OPS[0]):
        """Gives x * v, where the checkpoint has the table of the other model for v."""
        shutil.copytree(SAVED / "variables", self.folder / "variables", dirs_exist_ok=True)
        key = 'tensor { dtype: DT_STRING string_val: "table/.ATTRIBUTES/VARIABLE_VALUE" }'
        nodes = (
            placeholder("x", ()),
            placeholder("v", (30, 4), op="VariableV2"),
            node("key", "Const", value=key),
            node("stored", "RestoreV2", "key", "key"),
            node("restore", "Assign", "v", "stored"),
            const("two", np.float32(2)),
            node("y", "Mul", "x", "v"),
        )
        return self.saved((*nodes, *main), {"x": "x:0"}, place + ' saver_def { restore_op_name: "restore" }')

    def test_a_main_op_that_only_reads(self):
        self.gives(self.with_variable(node("main", "Neg", "v")), ["3"], 3 * self.TABLE)

    def test_a_main_op_that_assigns(self):
        for place in self.MAIN_OPS:
            main = const("new", ramp(30, 4)), node("set", "Assign", "v", "new"), node("main", "NoOp", "^set")
            self.gives(self.with_variable(*main, place=place), ["3"], 3 * ramp(30, 4))

    def test_a_main_op_that_does_more(self):
        for main in (
            [node("main", "AssignAdd", "v", "two")],
            [node("twice", "Mul", "v", "two"), node("main", "Assign", "v", "twice")],
            [node("first", "Assign", "v", "two"), node("main", "Assign", "first", "two")],
            [node("main", "Assign", "v", "x")],
        ):
            self.fails("run", self.with_variable(*main), ["3"], "'v'.*a variable that the main op changes")

    def test_inputs_that_are_outputs_of_one_node(self):
        nodes = const("c", ramp(2)), node("u", "Unpack", "c", num="i: 2"), node("y", "Sub", "u", "u:1")
        self.gives(self.saved(nodes, {"a": "u:0", "b": "u:1"}), ["7", "2"], np.float32(5))
        self.gives(self.saved(nodes, {"b": "u:1"}), ["2"], np.float32(-2))
        self.gives(self.saved(nodes, {"a": "u"}), ["7"], np.float32(6))
        self.fails("infer", self.saved(nodes, {"a": "u", "b": "u:0"}), [], "redefined-value")


class SavedCommandTest(CommandTest):
    """make_saved_model.py says what it computes."""

    TABLE, KERNEL = np.sin(ramp(30, 4)), np.cos(ramp(4, 4))

    def test_the_default_signature(self):
        self.assertEqual(self.types(SAVED), ["f32[ids_0,4]", "f32[4]"])
        rows = np.tanh(self.TABLE[[3, 29, 0]] @ self.KERNEL)
        self.gives(SAVED, ["ids=[3, 29, 0]"], np.cumsum(rows, 0), rows.sum(0))

    def test_another_signature(self):
        self.gives(SAVED, ["--entry=branch", "2"], 2 * self.KERNEL)
        self.gives(SAVED / "saved_model.pb", ["--entry=branch", "--", "-2"], self.KERNEL.T)
        self.fails("infer", SAVED, ["--entry=other"], "it has: branch, serving_default")

    def test_damaged_variables(self):
        for name in ("variables.index", "variables.data-00000-of-00001"):
            copy = shutil.copytree(SAVED, self.folder / name)
            (copy / "variables" / name).write_bytes((SAVED / "variables" / name).read_bytes()[:100])
            self.fails("run", copy, ["[1]"], f"{name} .*cut off")
            self.assertEqual(self.types(copy), ["f32[ids_0,4]", "f32[4]"])

    def test_a_changed_weight_is_noticed(self):
        data = shutil.copytree(SAVED, self.folder / "copy") / "variables/variables.data-00000-of-00001"
        data.write_bytes(data.read_bytes().replace(np.float32(1).tobytes(), np.float32(2).tobytes()))
        self.fails("run", self.folder / "copy", ["[1]"], "does not match its checksum")
