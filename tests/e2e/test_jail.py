"""What the workload can and cannot do."""
import os
import socket
import tempfile
from pathlib import Path

import pytest

from box import PYTHON
from kernels import with_and_without_landlock
from wire import Origin


def test_namespaces_and_identity(box):
    show = "cd /proc/self/ns; readlink user mnt pid net ipc uts"
    assert not set(box.ok("-c", show).split()) & set(box.prepare(show).split())
    assert box.ok("-c", "id -u; id -g; pwd") == box.prepare("id -u; id -g; pwd")


def assert_no_privileges(status):
    fields = dict(line.split(":\t", 1) for line in status.splitlines())
    assert {fields[f"Cap{name}"] for name in ("Inh", "Prm", "Eff", "Bnd", "Amb")} == {"0" * 16}
    assert (fields["NoNewPrivs"], fields["Seccomp"]) == ("1", "2")


def test_no_privileges(box):
    assert_no_privileges(box.ok("cat", "/proc/self/status"))


@with_and_without_landlock
def test_no_privileges_for_root(box, kernel):
    as_root = {"as_user": False} if box.world.is_root else {}
    under = kernel if box.world.is_root else ["unshare", "-Ur", *kernel]
    output = box.ok("-c", "test $(id -u) = 0 && cat /proc/self/status && "
                          "find /proc/sys/kernel/core_pattern /proc/irq /sys/kernel -type d ! -readable -prune -o -type f -writable -print",
                    under=under, **as_root)
    assert_no_privileges(output)
    assert "/proc/" not in output and "/sys/" not in output


def test_blocked_system_calls(box):
    assert box.ok("probe") == "all refused\n" and box.outside(["probe"]).stdout.endswith("not all refused\n")


def test_debuggers_work(box):
    assert "exited normally" in box.ok("gdb", "-batch", "-ex", "run", "/bin/true")
    assert "execve" in box.run("strace", "true").stderr


def test_init_is_out_of_reach(box):
    # With Yama, only an ancestor may attach, so the shell becomes the debugger.
    for command in ("ls /proc/$pid/fd", "cat /proc/$pid/environ", "exec gdb -batch -p $pid -ex 'print $pc'"):
        box.ok("-c", f"sleep 60 & pid=$!; {command}")
        assert box.run("-c", f"pid=1; {command}").returncode == 1 + command.startswith("ls"), command
    assert box.ok("-c", "kill -KILL 1; kill -STOP 1; kill -TERM 1; echo alive") == "alive\n"


@with_and_without_landlock
def test_only_the_workspace_is_writable(box, kernel):
    box.prepare("mkdir ../../other; echo old >../../other/file")
    result = box.run("-c", "echo new >made; cd ../../other; cat file; echo new >file; chmod 0 file;"
                           "touch new; rm file", under=kernel)
    assert result.stdout == "old\n" and result.stderr.count("Read-only file system") == 4
    assert (box.work / "made").read_text() == "new\n"


def test_tmp_run_dev_and_proc_are_its_own(box):
    with tempfile.NamedTemporaryFile(dir="/tmp") as on_host:
        box.ok("-c", f"test ! -e {on_host.name} && touch {on_host.name}.jail /run/x /dev/shm/x")
        assert not Path(f"{on_host.name}.jail").exists()
    assert box.ok("-c", "find /dev -type b; ps -Ao comm=").split() == ["sandy-net-init", "sh", "ps"]


def test_workspace_under_tmp(box):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        box.world.give_to_user(folder)
        box.ok("touch", "made", cwd=folder)
        assert os.listdir(folder) == ["made"]


def test_the_hosts_loopback_is_not_there(box):
    server = Origin("127.0.0.1")
    with server.socket, box.jail("--allow", "*") as jail:
        with pytest.raises(ConnectionRefusedError):
            jail.connect(("127.0.0.1", server.port))
        assert server.saw_nothing()


def test_other_descriptors_are_not_inherited(box):
    show = "sh -c 'ls /proc/$$/fd' 3</ 900</etc/hosts"
    assert box.prepare(show).split() == [*"0123", "900"] and box.prepare(f"sandy-net run {show}").split() == list("012")


@with_and_without_landlock
def test_redirected_files_give_no_more_access(box, kernel):
    def outcome(prefix, seconds):
        return box.prepare(f"""rm -f *; cd ../..; echo input >in; echo earlier >out; chmod 644 in out; cd - >/dev/null
            {prefix} sh -c '
                echo changed >/proc/self/fd/0; chmod 600 /proc/self/fd/0 /proc/self/fd/1
                ln -L /proc/self/fd/0 link; timeout {seconds} cat /proc/$$/fd/1 >stolen & wait
                echo later >/proc/self/fd/1' <../../in >>../../out
            cat ../../in ../../out stolen; stat -c %a ../../in ../../out; ls""").split()

    assert outcome("", 60) == "changed later earlier 600 600 link stolen".split()
    assert outcome(" ".join([*kernel, "sandy-net run"]), 0.1) == "input earlier later 644 644 stolen".split()


def test_nothing_can_be_written_back_into_an_input_pipe(box):
    reader, writer = os.pipe()
    os.fchmod(reader, 0o666)
    plant = "echo {} >/proc/self/fd/0"
    box.ok("-c", plant.format("jailed"), stdin=reader)
    box.prepare(plant.format("unjailed"), stdin=reader)
    os.close(writer)
    with open(reader) as rest:
        assert rest.read() == "unjailed\n"


def test_a_folder_or_network_socket_as_input_is_no_way_out(box):
    result = box.outside("sandy-net run true </")
    assert result.returncode == 125 and "standard input is a folder" in result.stderr
    with socket.socket(type=socket.SOCK_DGRAM) as in_host_network:
        assert box.ok("stat", "-Lc", "%F", "/dev/stdin", stdin=in_host_network) == "fifo\n"


@with_and_without_landlock
def test_no_signal_leaves_the_jail(box, kernel):
    attack = "import os, signal; signal.signal(15, lambda *_: 0); os.kill(0, 15); os.kill(0, 9)"
    assert box.prepare(f"""sleep 60 & neighbour=$!
        {' '.join(kernel)} sandy-net run {PYTHON} -c '{attack}' || echo $?
        {' '.join(kernel)} sandy-net run -c "kill -9 -1 $neighbour $$; echo tried" 2>/dev/null
        kill $neighbour; wait $neighbour || echo $?""") == "137\ntried\n143\n"
