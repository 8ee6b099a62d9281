"""Files as people save them, and the files that the command writes."""

import io
import itertools
import os
import zipfile

import numpy as np
from command import CommandTest, links_a_library, ramp

CLEAN = """import numpy as np
def main(n):
    text = '''a
b'''
    if n:
        print(text)
    return np.arange(n) * 2
"""
SAME = "def main(x):\n    return x\n"


class Source(CommandTest):
    def agrees_with_cpython(self, source):
        scope = {}
        exec(compile(source if isinstance(source, bytes) else source.encode(), "p.py", "exec"), scope)
        self.gives(self.write("p.py", source), ["0"], scope["main"](0))

    def test_ways_to_save_it(self):
        for name, source in {
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "mark": "\ufeff" + CLEAN,
            "tabs": CLEAN.replace("    ", "\t"),
            "no final newline": CLEAN.rstrip(),
            "trailing space": CLEAN + "   ",
            "form feed": CLEAN.replace("def", "\f\ndef"),
            "continuation": CLEAN.replace(" * 2", " \\\n  * 2").replace("\n", "\r\n"),
            "shebang": "#!/usr/bin/env python3\n# -*- coding: utf-8 -*-\n" + CLEAN,
            "future": '"""Doc."""\nfrom __future__ import annotations, division\n' + CLEAN,
            "annotations": CLEAN.replace("(n):", "(n: int) -> np.ndarray:").replace("text =", "text: str ="),
            "letters": CLEAN.replace("text", "größe_文字") + "# café ☃\n",
        }.items():
            with self.subTest(name):
                self.assertEqual(self.prints("run", self.write("p.py", source), "2"), "a\nb\narray([0, 2])\n")

    def test_an_extension_in_capitals(self):
        text = self.prints("opt", self.write("p.py", SAME), "--arg=x=int")
        self.assertEqual(self.prints("run", self.write("P.SIR", text), "7"), "7\n")

    def test_names_that_python_takes_for_one(self):
        self.agrees_with_cpython(
            "def main(n):\n \u00b5, \ufb01, e\u0301 = 1, 20, 300\n return \u03bc + fi + \u00e9"
        )

    def test_ways_to_import_numpy(self):
        for statement, norm in (
            ("import numpy", "numpy.linalg.norm"),
            ("import math, numpy as xp", "xp.linalg.norm"),
            ("import numpy.linalg", "numpy.linalg.norm"),
            ("import numpy.linalg as la", "la.norm"),
            ("from numpy import linalg", "linalg.norm"),
            ("from numpy import (\n ones,\n linalg as la,\n)", "la.norm"),
            ("from numpy.linalg import norm as size", "size"),
            ("from numpy.linalg import *", "norm"),
            ("from numpy import *", "linalg.norm"),
            ("import numpy as np; import numpy.typing as npt", "np.linalg.norm"),
            ("try:\n import numpy as np\nexcept ImportError:\n np = None", "np.linalg.norm"),
        ):
            with self.subTest(statement):
                self.agrees_with_cpython(f"{statement}\ndef main(n):\n return {norm}([3.0, 4.0 + n])\n")

    def test_another_encoding_is_named(self):
        source = "# café\n" + SAME
        for encoding in ("latin-1", "utf-16", "utf-16-le", "utf-32"):
            with self.subTest(encoding):
                self.fails("run", self.write("p.py", source.encode(encoding)), ["1"], "UTF-8")
        self.fails("run", self.write("p.py", "# coding: latin-1\n" + source), ["1"], "UTF-8")

    def test_what_is_no_file(self):
        self.fails("run", "/dev/zero", [], "it is a device")
        self.fails("run", self.write("p.py", SAME), ["gone.npz"], "cannot read gone.npz")


class Arrays(CommandTest):
    def test_every_kind_of_npy(self):
        program = self.write("p.py", SAME)
        arrays = [ramp(2, 3, 4, dtype=">f4"), ramp(3, 2, dtype=">c16").T, ramp(dtype=">i2"), ramp(2, 0)]
        for array, version in itertools.product(arrays, (1, 2, 3)):
            with (self.folder / "x.npy").open("wb") as file:
                np.lib.format.write_array(file, array, (version, 0))
            self.gives(program, ["x.npy"], array.astype(array.dtype.newbyteorder("=")))

    def test_npz_gives_arguments_by_name_and_by_position(self):
        program = self.write("p.py", "def main(a, b, größe, k=1):\n    return a - b * größe * k\n")
        a, b, c = ramp(2, 3), ramp(3)[::-1], np.float32(4)
        for save in (np.savez, np.savez_compressed):
            save(self.folder / "in.npz", größe=c, b=b, a=a)
            self.gives(program, ["in.npz", "k=2"], a - b * c * 2)
            save(self.folder / "in.npz", a, b, größe=c)
            self.gives(program, ["in.npz"], a - b * c)

    def test_a_named_npz_is_a_dict(self):
        np.savez(self.folder / "in.npz", w=ramp(3))
        self.gives(self.write("p.py", "def main(p):\n    return p['w'] + 1\n"), ["p=in.npz"], ramp(3) + 1)

    def test_pickles_are_refused(self):
        program, objects = self.write("p.py", SAME), np.array([{}, None])
        np.savez(self.folder / "in.npz", x=objects)
        self.fails("run", program, ["in.npz"], "'x' in in.npz: it holds pickled")
        self.fails("run", program, [objects], "it holds pickled")

    def test_damaged_archives(self):
        program, saved = self.write("p.py", SAME), io.BytesIO()
        np.savez(saved, x=ramp(100))
        whole = saved.getvalue()
        for damaged, cause in (
            (whole[:-30], "cut off"),
            (b"", "not a .npz file"),
            (whole.replace(ramp(100)[50].tobytes(), b"abcd"), "CRC"),
        ):
            self.fails("run", program, [str(self.write("in.npz", damaged))], cause)
        with zipfile.ZipFile(self.folder / "in.npz", "w") as archive:
            archive.writestr("notes.txt", "some text")
        self.fails("run", program, ["in.npz"], "'notes.txt' in in.npz: it is not a .npy file")


class Outputs(CommandTest):
    def test_a_failure_leaves_the_old_file(self):
        program, old = self.write("p.py", "def main(x):\n    return 1 // x\n"), self.write("old", "kept")
        self.fails("run", program, ["--output=old", "0"], "ZeroDivisionError")
        self.fails("opt", program, ["--output=old", "--arg=x=None"], "type-error")
        self.assertEqual(old.read_text(), "kept")

    @links_a_library
    def test_a_library_comes_with_its_header_or_not_at_all(self):
        (self.folder / "lib.h").mkdir()
        self.fails("compile", self.write("p.py", SAME), ["--arg=x=int", "-olib.so"], "cannot write lib.h")
        self.assertCountEqual(os.listdir(self.folder), ["p.py", "lib.h"])

    def test_a_link_and_a_mode_stay(self):
        program, target = self.write("p.py", SAME), self.write("100%.sir", "")
        target.chmod(0o600)
        (self.folder / "link").symlink_to(target)
        self.prints("opt", program, "-o", "link")
        self.assertEqual(
            (target.read_text(), target.stat().st_mode & 0o777), (self.prints("opt", program), 0o600)
        )

    def test_a_full_disk(self):
        program = self.write("p.py", SAME)
        self.fails("opt", program, ["-o/dev/full"], "No space left")
        for path in (program, self.write("endless.py", "def main(n):\n    while n:\n        print(n)")):
            with open("/dev/full", "w") as full:
                done = self.sorus("run", path, "1", stdout=full)
            self.assertEqual((done.returncode, done.stderr.count("cannot write standard output")), (1, 1))
