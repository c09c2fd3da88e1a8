"""The kernels' stubs agree with the compiled modules, and their NumPy dtypes with the structs that they mirror."""

import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
STUB_PATHS = sorted((ROOT / "python" / "coinac" / "_kernels").glob("*.pyi"))
SOURCES = {
    path.name: re.sub(r"#.*", "", path.read_text(encoding="utf-8"))
    for directory in ("coin_c", "edaac_c")
    for path in sorted((ROOT / directory).rglob("*.p[yx][xd]"))
}
DTYPE_CONSTANTS = [
    (file_name.removesuffix(".pyx"), constant_name)
    for file_name, source in SOURCES.items()
    for constant_name in re.findall(r"^(\w+) = np\.dtype\(", source, re.MULTILINE)
]
DTYPE_BY_C_TYPE = {"double": "f8", "float": "f4", "int": "i4", "bint": "i4"}  # NumPy knows the <stdint.h> names.


def find_integer_constant(name, module_source):
    """Return the value of `name` in `module_source` or, if it is imported, in the first .pxd file that defines it."""
    headers = [source for file_name, source in SOURCES.items() if file_name.endswith(".pxd")]
    return int(re.search(rf"\b{name} = (\d+)", "".join([module_source, *headers]))[1])


def parse_struct(module_name, struct_name):
    """Return the dtype with the fields and the C alignment of a struct in the module's .pyx or .pxd file."""
    source = SOURCES[f"{module_name}.pyx"] + SOURCES.get(f"{module_name}.pxd", "")
    [body] = re.findall(rf"^cdef struct {struct_name}: *\n((?: +.*\n)+)", source, re.MULTILINE)
    fields = []
    for c_type, length_name, names in re.findall(r"^ +(\w+)(?:\[(\w+)\])? (.+)", body, re.MULTILINE):
        dtype = DTYPE_BY_C_TYPE.get(c_type, c_type.removesuffix("_t"))
        shape = (find_integer_constant(length_name, source),) if length_name else ()
        fields += [(name, dtype, shape) for name in re.findall(r"\w+", names)]
    return np.dtype(fields, align=True)


def parse_kernel_parameters(source):
    """Map each function and method that Python can call in a .pyx `source` to its parameter names."""
    parameters = {}
    class_name = None
    pattern = r"^(?:cdef )?class (\w+)|^( *)(?:cp)?def (?:[^(\n]* )?(\w+)\(((?:[^()]|\([^()]*\))*)\)"
    for match in re.finditer(pattern, source, re.MULTILINE):
        if match[1]:
            class_name = match[1]
            continue
        indent, function_name, signature = match.group(2, 3, 4)
        declarations = re.sub(r"\[[^\]]*\]|\([^()]*\)| (not|or) None", "", signature).split(",")
        words = [re.findall(r"\w+", declaration.partition("=")[0]) for declaration in declarations]
        qualified_name = f"{class_name}.{function_name}" if indent else function_name
        parameters[qualified_name.replace("__cinit__", "__init__")] = [names[-1] for names in words if names]
    return parameters


def parse_stub_parameters(statements, prefix=""):
    """Map each function and method in a stub, apart from properties, to its parameter names."""
    parameters = {}
    for node in statements:
        if isinstance(node, ast.ClassDef):
            parameters |= parse_stub_parameters(node.body, f"{node.name}.")
        elif isinstance(node, ast.FunctionDef) and "property" not in map(ast.unparse, node.decorator_list):
            arguments = [*node.args.posonlyargs, *node.args.args, node.args.vararg, *node.args.kwonlyargs]
            parameters[prefix + node.name] = [argument.arg for argument in arguments if argument]
    return parameters


@pytest.mark.parametrize(("module_name", "constant_name"), DTYPE_CONSTANTS)
def test_dtype_matches_struct(module_name, constant_name):
    """Cython checks the field types of a buffer, but not the names, so it misses a swap of two fields of one type."""
    dtype = getattr(importlib.import_module(f"coinac._kernels.{module_name}"), constant_name)
    struct_name = constant_name.removesuffix("_DTYPE").title().replace("_", "")
    expected = parse_struct(module_name, struct_name)
    assert (dict(dtype.fields), dtype.itemsize) == (dict(expected.fields), expected.itemsize)


def test_stubs_pass_stubtest():
    """A stub declares only the names that Python uses, which mypy enforces, and omits `@final`."""
    pytest.importorskip("mypy")
    module_names = [f"coinac._kernels.{path.stem}" for path in STUB_PATHS]
    options = ["--concise", "--ignore-missing-stub", "--ignore-disjoint-bases", "--mypy-config-file=pyproject.toml"]
    command = [sys.executable, "-m", "mypy.stubtest", *options, *module_names]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    errors = [line for line in process.stdout.splitlines() if "isn't marked with @final" not in line]
    assert (errors, process.stderr) == ([], "")


@pytest.mark.parametrize("stub_path", STUB_PATHS, ids=lambda path: path.stem)
def test_stub_parameters_match_kernel_source(stub_path):
    """The kernels are compiled without signatures, so stubtest cannot check parameters."""
    declared = parse_stub_parameters(ast.parse(stub_path.read_text(encoding="utf-8")).body)
    defined = parse_kernel_parameters(SOURCES[f"{stub_path.stem}.pyx"])
    assert declared == {name: defined.get(name) for name in declared}
