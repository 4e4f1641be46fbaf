"""What the size of a project adds to a launch and to an exit, beside the least that it could."""
from collections.abc import Callable
from pathlib import Path

from stage import BUBBLEWRAP, Stage, compare

CHANGE = "sh -c 'echo x >>0/0/0/0/0/file0.c'"
FORGET = "sh -c 'rm -rf ~/.sandy/sandboxes/*/folder-cache'"


def make_tree(stage: Stage, files: int, levels: int) -> Path:
    """Ten empty files to a folder."""
    top = stage.world.folder(f"home/tree{files}")
    for number in range(files // 10):
        folder = top.joinpath(*f"{number:0{levels}}")
        folder.mkdir(parents=True)
        for index in range(10):
            (folder / f"file{index}.c").touch()
    stage.world.give_to_user(top)
    stage.run("git", "init", "-q", cwd=top)
    return top


def floor(stage: Stage, top: Path, depth: int, runs: int) -> Callable[[], float]:
    folders = stage.home / f"folders{depth}"
    folders.write_text(stage.run("find", ".", "-mindepth", "1", "-maxdepth", str(depth), "-type", "d", "-printf", r"%d %f\n", cwd=top))
    return stage.timer(f"stat_folders {folders}", runs, top)


def large_launch(stage: Stage) -> None:
    empty, top = make_tree(stage, 0, 0), make_tree(stage, 100_000, 4)
    compare("Start to exit of `true` among 100,000 files, with 1,111 folders to search", "ms", {
        "bubblewrap": stage.timer(BUBBLEWRAP, 30, top),
        "in an empty project": stage.timer("sandy-net run true", 30, empty),
        "nothing changed": stage.timer("sandy-net run true", 30, top),
        "the first run": stage.timer("sandy-net run true", 10, top, FORGET),
        "a stat of each folder": floor(stage, top, 3, 30),
        "that program, of none": floor(stage, top, 0, 30)})


def large_cache(stage: Stage) -> None:
    top = make_tree(stage, 20, 5)
    stage.run("sandy-net", "run", "bash", "-c", "mkdir -p ~/.cache/{0..199}/{0..99}", cwd=top)
    compare("Start to exit, with 20,000 folders of caches in the home layer", "ms", {
        "changing a file of the project": stage.timer(f"sandy-net run {CHANGE}", 7, top),
        "changing one in the home": stage.timer("sandy-net run sh -c 'echo x >>~/file'", 7, top)})


def large_exit(stage: Stage) -> None:
    small, top = make_tree(stage, 10, 5), make_tree(stage, 300_000, 5)
    compare("Start to exit, changing one file among 300,000 in 33,334 folders", "ms", {
        "the first run, which walks": stage.timer(f"sandy-net run {CHANGE}", 1, top, FORGET),
        "a later run": stage.timer(f"sandy-net run {CHANGE}", 7, top),
        "the same among 10 files": stage.timer(f"sandy-net run {CHANGE}", 7, small),
        "a stat of each folder": floor(stage, top, 5, 7)})
