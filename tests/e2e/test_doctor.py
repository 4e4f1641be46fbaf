"""doctor and --if-unavailable, on machines that lack something."""
import json

import pytest

from kernels import NO_LANDLOCK, NO_NOTIFICATION, NO_TPROXY

NO_NAMESPACES = "without unshare/EPERM mount/EPERM --"
UBUNTU = "mount -t tmpfs none /proc/sys/kernel; echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns"


def checks_of(result):
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["available"] else 1)
    return report["available"], {check["name"]: check for check in report["checks"]}


def run_doctor(box, *words, under=(), **more):
    return checks_of(box.outside([*under, "sandy-net", "doctor", "--json", *words], **more))


def on_machine_with(change, under=""):
    return ["unshare", "-Urm", "sh", "-ec", f'{change}; exec {under} "$@"', "sh"]


def test_a_good_machine(box, web):
    available, checks = run_doctor(box, "web.test")
    assert available and all(checks[name]["ok"] for name in ("user-namespaces", "seccomp", "seccomp-notification", "capture", "overlay", "host"))
    assert "Jails can run" in box.prepare("sandy-net doctor") and not box.log() and not list(box.home.glob(".sandy/doctor*"))
    assert not run_doctor(box, "web.test:9")[1]["host"]["ok"]


@pytest.mark.parametrize("kernel, name", [(NO_LANDLOCK, "landlock"), (NO_TPROXY, "capture"), (NO_NOTIFICATION, "seccomp-notification")])
def test_what_a_jail_can_do_without(box, kernel, name):
    available, checks = run_doctor(box, under=kernel)
    assert available and not checks[name]["ok"] and checks[name]["cost"] and checks[name]["fix"]


@pytest.mark.parametrize("under, name, advice", [
    (on_machine_with(UBUNTU, "without mount/EACCES --"), "apparmor", "--apparmor"),
    (on_machine_with("mount -t tmpfs none /run; touch /run/.containerenv", NO_NAMESPACES), "container", "--security-opt"),
    (on_machine_with("mount --bind /dev/null /proc/uptime"), "user-namespaces", "systempaths=unconfined"),
    (on_machine_with("echo 0 >/proc/sys/user/max_user_namespaces"), "user-namespaces", "max_user_namespaces"),
    (["without", "mount_setattr", "--"], "user-namespaces", "Linux 5.12"),
    (["without", "seccomp", "prctl:0=22", "--"], "seccomp", "CONFIG_SECCOMP"),
    (["sandy-net", "run", "--env", "SANDY_HOME=/tmp/state"], "outer-jail", "outside"),
], ids=["ubuntu", "container", "masked-proc", "sysctl", "old", "no-seccomp", "nested"])
def test_what_a_jail_cannot_do_without(box, under, name, advice):
    available, checks = run_doctor(box, under=under)
    assert not available and not checks[name]["ok"] and advice in checks[name]["fix"]


def test_parent_proxies_and_pac(box, origin):
    assert run_doctor(box, env={"HTTPS_PROXY": f"http://me:hunter2@web.test:{origin.port}"})[1]["parent-proxy"]["ok"]
    down = run_doctor(box, env={"HTTPS_PROXY": "http://me:hunter2@web.test:9"})[1]
    assert "refused" in down["parent-proxy"]["detail"] and "hunter2" not in str(down) and "pac" not in down
    assert "HTTPS_PROXY" in run_doctor(box, env={"auto_proxy": "http://web.test/proxy.pac"})[1]["pac"]["fix"]


def test_a_trial_has_the_settings_for_the_route(box, web):
    box.prepare("""mkdir ~/.sandy; echo '{"network": {"upstreamProxy": "http://web.test:9", "noProxy": ["web.test"]}}' >~/.sandy/config.json""")
    assert run_doctor(box, "web.test")[1]["host"]["ok"] and not run_doctor(box, "https://git.test/a")[1]["host"]["ok"]


def test_wsl_has_no_way_to_windows(box):
    """Windows programs are started by a helper that talks to a socket in /run/WSL, or over vsock."""
    wsl = on_machine_with("mount -t tmpfs none /run; mkdir /run/WSL; touch /run/WSL/1_interop; export WSL_INTEROP=/run/WSL/1_interop")
    assert "/mnt/c" in run_doctor(box, under=wsl)[1]["wsl"]["detail"]
    box.assert_refused(["test -e /run/WSL/1_interop", "printenv WSL_INTEROP"], under=wsl)
    # Not every kernel has vsock, so the host is given an answer of its own, which the jail's filter must override.
    host, vsock = ["without", "socket:0=40/EPERM", "--"], ["python3", "-c", "import socket; socket.socket(socket.AF_VSOCK)"]
    assert "not permitted" in box.outside([*host, *vsock]).stderr and "not supported" in box.run(*vsock, under=host).stderr


def test_unconfined_only_by_choice(box):
    under = NO_NAMESPACES.split()
    refused = box.run("echo", "ran", under=under)
    assert (refused.returncode, refused.stdout) == (125, "")
    result = box.run("--if-unavailable", "warn", "--quiet", "-c", "echo ran; exit 3", under=under)
    assert (result.returncode, result.stdout) == (3, "ran\n") and "WITHOUT A JAIL" in result.stderr
    assert box.log(op="start", level="unconfined", reason="unconfined") and box.log(op="end", status=3)
    for option in ("--overlay", "--fail-on-deny"):
        result = box.run("--if-unavailable", "warn", option, "true", under=under)
        assert result.returncode == 125 and option in result.stderr
    late = box.run("--if-unavailable", "warn", "--timeout", "1", "-c", "(sleep 20; echo survivor) & wait", under=under)
    assert (late.returncode, late.stdout) == (124, "")


@pytest.mark.parametrize("options, under", [([], []), (["--write", "/absent"], []), ([], ["without", "pivot_root/EIO", "--"])])
def test_a_machine_that_can_jail_never_runs_unconfined(box, options, under):
    result = box.run("--if-unavailable", "warn", *options, "-c", "grep NoNewPrivs /proc/self/status; echo $$", under=under)
    assert "WITHOUT" not in result.stderr and (result.returncode == 125 if options or under else int(result.stdout.split()[-1]) < 10)


def test_a_run_in_a_jail_names_that_as_the_cause(box):
    result = box.run("--", "sandy-net", "run", "true")
    assert result.returncode == 125 and "another jail" in result.stderr


def test_a_project_cannot_choose_to_run_unconfined(box):
    (box.work / ".sandy").mkdir()
    (box.work / ".sandy/config.json").write_text('{"ifUnavailable": "warn"}')
    assert box.run("true", under=NO_NAMESPACES.split()).returncode == 125
    box.prepare("mkdir -p ~/.sandy; cp .sandy/config.json ~/.sandy; mkdir ~/other")
    box.ok("true", under=NO_NAMESPACES.split(), cwd=box.home / "other")
