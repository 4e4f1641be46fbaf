"""Whichever allocation or system call of `apply` fails, no file is torn, no work is lost, and a second `apply` finishes the job."""
import pytest

from box import finish
from faults import Allocations, Calls, fail_in_turn

OLD = {"edited": "old", "removed": "old", "mine": "my edit", "sub/kept": "old", ".envrc": "old", ".vscode/a": "old"}
NEW = {"edited": "new", "mine": "my edit", "sub/kept": "old", "made/deep/file": "new", ".envrc": "old", ".vscode/a": "new", ".vscode/b": "new"}
SCRIPT = """
    chmod -R u+rwx ~/.sandy 2>/dev/null || true; rm -rf ~/.sandy; find . -mindepth 1 -delete
    mkdir sub .vscode; echo old | tee edited removed mine sub/kept .envrc .vscode/a
    sandy-net run -c 'echo new | tee .envrc .vscode/a .vscode/b'
    sandy-net run --overlay -c 'rm removed; mkdir -p made/deep; echo new | tee edited mine made/deep/file'
    echo my edit >mine"""
# `mine` has changed on both sides, so it is skipped with status 1. The held .envrc is not named.
APPLY = ["sandy-net", "apply", "--yes", ".", ".vscode"]


def contents(box):
    return {str(path.relative_to(box.work)): path.read_text().strip() for path in box.work.rglob("*") if path.is_file()}


def complaints(box, result):
    found = contents(box)
    if result.returncode not in (1, 125):
        yield f"status {result.returncode}"
    yield from (f"{name} is {found.get(name)!r}" for name in {*OLD, *NEW} if found.get(name) not in (OLD.get(name), NEW.get(name)))
    again = box.outside(APPLY[:-1]), box.outside([*APPLY[:-2], ".vscode"])
    if contents(box) != NEW:
        yield f"a second apply leaves {sorted(contents(box).items() ^ NEW.items())}: {[each.stdout + each.stderr for each in again]}"
    if (waiting := box.outside(["sandy-net", "diff"]).stdout).count("+new\n") != 2:
        yield f"the two changes that were left are gone: {waiting}"


@pytest.mark.parametrize("kind", [Allocations, pytest.param(Calls, marks=pytest.mark.release_only)])
def test_each_failure(box, kind):
    def attempt(prefix, _):
        box.prepare(SCRIPT)
        result = finish(box.spawn([*prefix, *APPLY]))
        was_noticed = contents(box) != NEW
        found = ", ".join(complaints(box, result))
        return was_noticed, found and f"{found}\n{result.stdout}{result.stderr}"

    if kind is Calls:  # the tracer may stay to the end
        box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    fail_in_turn(kind(box), attempt, 4)


@pytest.mark.release_only
def test_a_held_copy_that_cannot_be_looked_at_is_no_removal(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # LeakSanitizer cannot work under a tracer
    box.prepare("echo old >.envrc; sandy-net run -c 'echo new >.envrc'")
    result = box.outside("strace -o /dev/null -P jail -e inject=%%stat:error=EIO sandy-net apply .envrc")
    assert (result.returncode, contents(box)) == (125, {".envrc": "old"}) and "Input/output error" in result.stderr
    box.prepare("sandy-net apply .envrc")
    assert contents(box) == {".envrc": "new"}


@pytest.mark.release_only
@pytest.mark.parametrize("turns", ["1+", "3+"])
def test_an_overlay_that_cannot_be_listed_is_not_dropped(box, turns):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    box.ok("--overlay", "-c", "echo new >file")
    upper, = box.home.glob(".sandy/sandboxes/*/overlay/upper")
    result = box.outside(f"strace -o /dev/null -P {upper} -e inject=getdents64:error=EIO:when={turns} sandy-net apply")
    assert result.returncode == 125 and "Input/output error" in result.stderr
    box.prepare("sandy-net apply")
    assert contents(box) == {"file": "new"}
