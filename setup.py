"""Compiles every .pyx in the kernel directories into `coinac._kernels`."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNEL_DIRECTORIES = ["edaac_c", "coin_c"]
IS_CHECKED_BUILD = bool(os.environ.get("COINAC_CHECKED"))  # set by `make check`
SANITIZER_FLAGS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if IS_CHECKED_BUILD else []
BUILD_DIRECTORY = Path("build", "checked" if IS_CHECKED_BUILD else "cython")
SHARED_UTILITY_MODULE = "coinac._kernels._cyutility"  # Cython's utility code, compiled once for all modules

# Floating-point contraction stays off: a fused multiply-add changes one decoded string in eight.
if sys.platform == "win32":
    COMPILER_FLAGS = ["/O2", "/fp:precise"]
else:
    OPTIMISATION_FLAGS = ["-O1", "-g1"] if IS_CHECKED_BUILD else ["-O3", "-g0"]
    COMPILER_FLAGS = ["-ffp-contract=off", "-fno-math-errno", *OPTIMISATION_FLAGS]


def create_extension(name: str, source: Path) -> Extension:
    return Extension(
        name, [source.as_posix()], extra_compile_args=COMPILER_FLAGS + SANITIZER_FLAGS, extra_link_args=SANITIZER_FLAGS
    )


def copy_kernel_sources() -> list[Path]:
    """Copy all .pyx and .pxd files into one package directory, and return the copies.

    Cython locates a shared `cdef class` by the path of its module, which must therefore match the installed package.
    """
    package = BUILD_DIRECTORY / "coinac" / "_kernels"
    package.mkdir(parents=True, exist_ok=True)
    for directory in (package, package.parent):
        (directory / "__init__.py").touch()
    sources = [source for directory in KERNEL_DIRECTORIES for source in sorted(Path(directory).rglob("*.p[yx][xd]"))]
    return [Path(shutil.copy2(source, package)) for source in sources]


if __name__ == "__main__":
    module_sources = [path for path in copy_kernel_sources() if path.suffix == ".pyx"]
    extensions = [create_extension(f"coinac._kernels.{path.stem}", path) for path in module_sources]
    setup(
        ext_modules=cythonize(
            [create_extension(SHARED_UTILITY_MODULE, BUILD_DIRECTORY / "_cyutility.c"), *extensions],
            shared_utility_qualified_name=SHARED_UTILITY_MODULE,
            include_path=[BUILD_DIRECTORY.as_posix()],
            nthreads=os.cpu_count() or 1,
            compiler_directives={
                "language_level": 3,
                "boundscheck": IS_CHECKED_BUILD,
                "initializedcheck": IS_CHECKED_BUILD,
                "wraparound": False,
                "cdivision": True,
                "auto_pickle": False,
                "binding": False,
            },
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
