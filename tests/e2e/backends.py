"""Each back end behind one interface, for tests/tools/actor.c."""
import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from engines import use_engine
from kernels import NO_NAMESPACES

TOOLS = Path(__file__).parents[1] / "tools"
ENGINES = ["podman", "docker"]
# No package has wasmtime's program, and it takes minutes to build. So it runs only if this names it.
INSTALLED = {"wasmer": Path(__file__).parents[2] / "build/wasmer/bin/wasmer", "wasmtime": os.environ.get("SANDY_TEST_WASMTIME")}
RUNTIMES = [name for name, path in INSTALLED.items() if path]
UNJAILED = [f"{name}-unjailed" for name in RUNTIMES]
BACKENDS = ["native", *ENGINES, *RUNTIMES, *UNJAILED]


@functools.cache
def compiled(world, name):
    """NAME.wasm is a module, and NAME a static program."""
    compiler = ["clang", "--target=wasm32-wasi"] if name.endswith(".wasm") else ["cc", "-static"]
    subprocess.run([*compiler, "-O1", "-s", "-o", world.root / name, TOOLS / f"{Path(name).stem}.c"], check=True)
    return world.root / name


@functools.cache
def runtime_folder(world, name):
    """For the test user's PATH."""
    program = Path(INSTALLED[name]).resolve()
    if not program.exists():
        pytest.skip(f"{name} is not installed; scripts/test takes wasmer from conda-forge if it finds micromamba")
    shown = world.folder(name)
    subprocess.run(["mount", "--bind", "-o", "ro", program.parents[1], shown], check=True)
    return shown / program.parent.name


class Backend:
    """In a step, @ stands for the workspace, since wasmer needs absolute paths."""

    def __init__(self, box, name):
        self.box, self.name = box, name
        self.engine = use_engine(box, name) if name in ENGINES else None
        self.is_wasi = name in RUNTIMES + UNJAILED
        self.options = self.engine.options if self.engine else ["--backend", "wasi"] if self.is_wasi else []
        self.under = NO_NAMESPACES if name in UNJAILED else []
        self.program = name.partition("-")[0] if self.is_wasi else "actor"  # as the log has it
        if self.is_wasi:
            box.env["PATH"] = f"{box.world.bin}:{runtime_folder(box.world, self.program)}:/usr/bin:/bin"
        self.actor = box.work / "actor"
        shutil.copy(compiled(box.world, "actor.wasm" if self.is_wasi else "actor"), self.actor)
        box.world.give_to_user(self.actor)

    def command(self, steps):
        words = steps.split() if isinstance(steps, str) else steps
        return [self.actor, *[word.replace("@", str(self.box.work)) for word in words]]

    def run(self, *options, steps, **more):
        return self.box.run(*self.options, *options, *self.command(steps), under=self.under, **more)

    def start(self, *options, steps, **more):
        return self.box.start(*self.options, *options, *self.command(steps), under=self.under, **more)

    def results(self, steps, *options, **more):
        """Each step is a string of words, and gives one line."""
        done = self.run(*options, steps=" ".join(steps), **more)
        assert done.returncode == 0, done.stderr
        return dict(zip(steps, done.stdout.splitlines(), strict=True))
