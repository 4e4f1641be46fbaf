"""What a launch costs on each back end, beside the engine or runtime alone."""
import shlex
import shutil
import sys
from pathlib import Path

from stage import compare

sys.path.append(str(Path(__file__).parents[1] / "e2e"))


def backends(stage):
    from backends import ENGINES, compiled, runtime_folder  # here, since they need pytest
    from engines import IMAGE, engine_named

    def in_engine(engine):
        prefix = shlex.join(["env", *[f"{name}={value}" for name, value in engine.env.items()]])
        compare(f"Start to exit of `true` with {engine.name}", "ms", {
            f"{engine.name} run": stage.timer(f"{prefix} {engine.name} run --rm --network none --entrypoint true {IMAGE}", 3),
            "sandy-net": stage.timer(f"{prefix} sandy-net run {shlex.join(engine.options)} true", 3)})

    for name in ENGINES:
        in_engine(engine_named(stage.world, name))
    module = shutil.copy(compiled(stage.world, "actor.wasm"), stage.work)
    prefix = f"env PATH={runtime_folder(stage.world, 'wasmer')}:{stage.world.path}"
    compare("Start to exit of an empty run of a cached module", "ms", {
        "wasmer run": stage.timer(f"{prefix} wasmer run {module}", 10),
        "sandy-net": stage.timer(f"{prefix} sandy-net run --quiet --backend wasi {module}", 10)})
