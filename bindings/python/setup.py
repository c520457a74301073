"""Builds the extension for this interpreter, and with cargo the library and the command, which fit any.

HEAPWALK_LIBRARY and HEAPWALK_COMMAND may name a `libheapwalk.a` and a `heapwalk` built from this source.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from setuptools import Command, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

HERE = Path(__file__).resolve().parent
# An sdist carries the Rust source within it.
WORKSPACE = HERE / "rust" if (HERE / "rust").is_dir() else HERE.parents[1]
RUST_SOURCE = ["Cargo.toml", "Cargo.lock", "build.rs", "LICENSE-APACHE", "LICENSE-MIT"]
RUST_SOURCE += ["bindings/c", "cbits", "cli", "derive", "src"]
# Cargo wants each file that a manifest names.
RUST_SOURCE += ["benches/pause.rs", "benches/soak.rs", "examples", "tests"]


def refuse_unknown_interpreter() -> None:
    name, system = platform.python_implementation(), f"{platform.system()} on {platform.machine()}"
    if name != "CPython":
        sys.exit(f"heapwalk knows only CPython, and this is {name}")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("heapwalk does not know the free-threaded build of CPython")
    if sys.platform != "linux" or sys.maxsize < 2**32:
        sys.exit(f"heapwalk reads objects only on 64-bit Linux, and this is {system}")


def version() -> str:
    return str(re.findall(r'^version = "(.*)"', (WORKSPACE / "Cargo.toml").read_text(), re.MULTILINE)[0])


@cache
def built(variable: str, package: str, file_name: str) -> str:
    """The file that `variable` names, or else the one that cargo builds."""
    if given := os.environ.get(variable):
        return given
    if not shutil.which("cargo"):
        sys.exit("to build heapwalk from source, install Rust 1.85 or later")
    command = ["cargo", "build", "--release", "--locked", "--package", package]
    command += ["--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, cwd=WORKSPACE, check=True, stdout=subprocess.PIPE).stdout
    files = [file for line in messages.splitlines() for file in json.loads(line).get("filenames", [])]
    return str(next(file for file in files if Path(file).name == file_name))


class BuildExtension(build_ext):
    def build_extension(self, extension: Extension) -> None:
        extension.extra_objects = [built("HEAPWALK_LIBRARY", "heapwalk-c", "libheapwalk_c.a")]
        extension.include_dirs = [str(WORKSPACE / "bindings/c/include")]
        # An earlier build may be of another release of this Python, with other headers.
        self.force = self.compiler.force = True
        super().build_extension(extension)


class BuildCommand(Command):
    """Takes the place of `build_scripts`, which knows only text."""

    def initialize_options(self) -> None:
        self.build_dir = ""

    def finalize_options(self) -> None:
        self.build_dir = self.get_finalized_command("build").build_scripts

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        self.mkpath(self.build_dir)
        shutil.copy(built("HEAPWALK_COMMAND", "heapwalk-cli", "heapwalk"), Path(self.build_dir, "heapwalk"))


class SourceWithRust(sdist):
    def make_release_tree(self, base_dir: str | os.PathLike[str], files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for name in RUST_SOURCE:
            source, copy = WORKSPACE / name, Path(base_dir, "rust", name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, ignore=shutil.ignore_patterns("target", "node_modules"))
            else:
                shutil.copy(source, copy)


def in_native(pattern: str) -> list[str]:
    return sorted(f"native/{file.name}" for file in (HERE / "native").glob(pattern))


refuse_unknown_interpreter()
setup(
    version=version(),
    scripts=["heapwalk"],
    ext_modules=[
        Extension(
            "heapwalk._native",
            in_native("*.c"),
            depends=in_native("*.h"),
            libraries=["dl", "m", "pthread"],
            extra_compile_args=["-fvisibility=hidden"],
            extra_link_args=["-Wl,--gc-sections,--exclude-libs,ALL,--strip-debug"],
        )
    ],
    cmdclass={"build_ext": BuildExtension, "build_scripts": BuildCommand, "sdist": SourceWithRust},
)
