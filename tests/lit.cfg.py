"""Runs the RUN lines of every .sir and .test file. For one file: lit -v tests/layering.test"""
# ruff: noqa: F821 - lit defines `config` and `lit_config`.

import os
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build"))
llvm_tools = lit_config.params.get("llvm_tools", "/usr/lib/llvm-22/bin")

config.name = "sorus"
config.test_format = lit.formats.ShTest()
config.suffixes = [".sir", ".test"]
config.test_source_root = str(root / "tests")
config.test_exec_root = str(build / "tests" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm_tools, os.environ["PATH"]])
config.substitutions.append(("%python", str(root / ".venv" / "bin" / "python")))
config.substitutions.append(("%root", str(root)))
