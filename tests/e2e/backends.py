"""Each back end behind one interface, for tests/tools/actor.c."""
import functools
import shutil
import subprocess
from pathlib import Path

from engines import use_engine

ACTOR = Path(__file__).parents[1] / "tools/actor.c"
ENGINES = ["podman", "docker"]
BACKENDS = ["native", *ENGINES]


@functools.cache
def compiled(world, name, *compiler):
    subprocess.run([*compiler, "-O1", "-s", "-o", world.root / name, ACTOR], check=True)
    return world.root / name


class Backend:
    def __init__(self, box, name):
        self.box, self.name = box, name
        self.engine = use_engine(box, name) if name in ENGINES else None
        self.options = self.engine.options if self.engine else []
        self.under = []
        self.actor = box.work / "actor"
        shutil.copy(compiled(box.world, "actor", "cc", "-static"), self.actor)
        box.world.give_to_user(self.actor)

    def run(self, *options, steps, **more):
        return self.box.run(*self.options, *options, self.actor, *steps, under=self.under, **more)

    def start(self, *options, steps, **more):
        return self.box.start(*self.options, *options, self.actor, *steps, under=self.under, **more)

    def results(self, steps, *options, **more):
        """Each step is a string of words, and gives one line."""
        done = self.run(*options, steps=[word for step in steps for word in step.split()], **more)
        assert done.returncode == 0, done.stderr
        return dict(zip(steps, done.stdout.splitlines(), strict=True))
