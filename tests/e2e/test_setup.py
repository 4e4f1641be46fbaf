"""If any step of building the jail fails, the workload never starts."""
import itertools

import pytest

# Calls without which some protection would be missing. strace fails each use in turn.
STEPS = ["clone", "unshare", "setns", "socketpair", "mount", "open_tree", "mount_setattr", "move_mount", "fsopen",
         "fsconfig", "fsmount", "pivot_root", "umount2", "fchdir", "chdir", "bind", "listen",
         "capset", "seccomp", "landlock_restrict_self", "landlock_add_rule", "setpgid", "close_range", "signalfd4"]


@pytest.mark.parametrize("call", STEPS)
def test_each_step_failing(box, call):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # LeakSanitizer cannot work under a tracer
    trace = box.folder / "trace"
    for turn in itertools.count(1):
        result = box.run("/bin/echo", "ran", under=[
            "strace", "-f", "-o", trace, "-e", f"{call},execve", "-e", f"inject={call}:error=EIO:when={turn}"])
        if "INJECTED" not in trace.read_text():
            break
        if "cannot mount a layer" in result.stderr or "notification is not available" in result.stderr:
            continue  # a stated fallback, with tests of its own
        if 'execve("/bin/echo"' in trace.read_text().partition("INJECTED")[0]:
            assert (result.returncode, result.stdout) == (0, "ran\n")
            continue  # no step of the launch, but the thread that waits for init's exit
        assert (result.returncode, result.stdout) == (125, ""), turn
        assert "sandy-net: cannot " in result.stderr and "Input/output error" in result.stderr
    assert turn > 1 and result.stdout == "ran\n"


def test_dropping_privileges_failing(box):
    for option in (38, 24, 28, 4, 1):  # no_new_privs, bounding set, securebits, dumpable, death
        result = box.run("echo", "ran", under=["without", f"prctl:0={option}", "--"])
        assert (result.returncode, result.stdout) == (125, ""), option


def run_on_altered_machine(box, alteration, under=""):
    return box.outside(["unshare", "-Urm", "sh", "-ec",
                        f"{alteration}; exec {under} sandy-net run echo ran"])


def test_user_namespaces_limited_to_zero(box):
    result = run_on_altered_machine(box, "echo 0 >/proc/sys/user/max_user_namespaces")
    assert result.returncode == 125 and "sysctl user.max_user_namespaces" in result.stderr
    assert box.log(op="end", status=125, reason="setup-failed")


def test_ubuntu_forbids_user_namespaces(box):
    """There the namespace is made, and its privileges are then refused."""
    result = run_on_altered_machine(
        box, "mount -t tmpfs none /proc/sys/kernel; "
             "echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
        under="without mount/EACCES --")
    assert result.returncode == 125 and "AppArmor" in result.stderr and "sysctl" in result.stderr


def test_container_masks_proc(box):
    result = run_on_altered_machine(box, "mount --bind /dev/null /proc/uptime")
    assert (result.returncode, result.stdout) == (125, "")
    assert "masked" in result.stderr and "systempaths=unconfined" in result.stderr


def test_kernel_too_old(box):
    result = box.run("true", under=["without", "mount_setattr", "--"])
    assert result.returncode == 125 and "Linux 5.12" in result.stderr


def test_inside_another_jail(box):
    result = box.run("--env", "SANDY_HOME=/tmp/state", "sandy-net", "run", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and "another jail" in result.stderr
