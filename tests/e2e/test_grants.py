"""Devices, agents and descriptors. The devices are terminals that these tests make, mounted under other names."""
import array
import contextlib
import json
import os
import shlex
import socket
import tty

import pytest

from box import PYTHON, finish
from kernels import NO_LANDLOCK, with_and_without_landlock

# Gives a command its own /dev and /run. Each argument before "--" is NAME=NODE, with NAME in the first.
OWN_DEV = """
mount -t tmpfs run /run
mkdir /run/dev /run/dev/pts /run/dev/shm
add() { mkdir -p "$(dirname "/run/dev/$1")"; touch "/run/dev/$1"; mount -n --bind "$2" "/run/dev/$1"; }
for name in null zero full random urandom tty; do add $name /dev/$name; done
for ((; $#; )); do word=$1; shift; [ "$word" != -- ] || break; add "${word%=*}" "${word#*=}"; done
mount -n --rbind /run/dev /dev
exec setpriv --inh-caps=-all --ambient-caps=-all sh -ec "$1"
"""


@pytest.fixture
def device(box):
    """Makes a character device. Returns its path, and the descriptor at its far end."""
    with contextlib.ExitStack() as stack:
        def make(mode=0o600):
            far, near = os.openpty()
            stack.callback(os.close, far)
            stack.callback(os.close, near)
            tty.setraw(near)
            os.fchown(near, box.world.uid, -1)
            os.fchmod(near, mode)
            return os.ttyname(near), far
        yield make


def with_own_dev(box, nodes, script, **more):
    return box.outside(["unshare", "-Ucm", "--keep-caps", "bash", "-ec", OWN_DEV, "bash",
                        *(f"{name}={node}" for name, node in nodes.items()), "--", script], **more)


@pytest.mark.parametrize("grant", ["--device /dev/net/x", "--write /dev/net/x", "--write /dev/net", "--device '/dev/n*/?' --level paranoid",
                                   "--device /dev/by-id/link", "--device /dev/net --allow-namespaces"])
def test_a_device_can_be_used_but_not_changed(box, device, grant):
    node, far = device()
    os.write(far, b"question\n")
    path = "/dev/by-id/link" if "link" in grant else "/dev/net/x"
    use = f"head -n1 {path}; echo answer >{path}; ! chmod 666 {path}; ! test -e /dev/other"
    result = with_own_dev(box, {"net/x": node, "other": node}, f"""mkdir /dev/by-id; ln -s ../net/x /dev/by-id/link
        sandy-net run test ! -e /dev/net; sandy-net run {grant} sh -ec '{use}'; chmod 666 {path}""")
    assert (result.returncode, result.stdout, os.read(far, 99)) == (0, "question\n", b"answer\n"), result.stderr
    assert grant.split()[0][2:] in box.log(op="start")[-1]["policy"]


@with_and_without_landlock
def test_a_device_elsewhere_needs_the_grant_too(box, device, kernel):
    node, far = device()
    run = f"{shlex.join(kernel)} sandy-net run"
    result = box.outside(["unshare", "-Ucm", "--keep-caps", "bash", "-ec", f"""touch ../../node; mount -n --bind {node} ../../node
        ! {run} -c 'echo no >../../node'; ! {run} --read ../../node -c 'echo no >../../node' || exit
        {run} --device ../../node -c 'echo yes >../../node'; sandy-net explain --device ../../node ../../node
        mount -n -o remount,bind,nodev ../../node; {run} --device ../../node true"""])
    assert (result.returncode, os.read(far, 99)) == (125, b"yes\n") and "usable as a device" in result.stdout, result.stderr
    assert "cannot open that device without --device" in result.stderr and "the option nodev" in result.stderr


def test_naming_the_standard_devices_takes_nothing_away(box):
    assert box.ok("--write", "/dev/null", "--write", "/dev/stdout", "--read", "/dev/zero", "--device", "/dev/full",
                  "-c", "echo x >/dev/null && head -c1 /dev/zero >/dev/stdout") == "\0"


def test_a_write_of_a_device_that_is_closed_to_the_user_stops_nothing(box, device):
    result = with_own_dev(box, {"kvm": device(0)[0], "snd/x": device(0)[0]}, "sandy-net run --write /dev/kvm --write /dev/snd true")
    assert result.returncode == 0 and "--write /dev/kvm: the jail cannot open that device" in result.stderr


def test_mistaken_devices_stop_the_launch(box, device):
    box.prepare("touch file; mkdir empty; ln -s /dev/x planted")
    causes = {"--device absent": "No such file", "--device file": "is not a device", "--device empty": "holds no character device",
              "--device /dev": "holds every device", "--device /dev/closed": "you may not open /dev/closed",
              "--device /dev/x --device /dev/ttyUSB*": "nothing matches /dev/ttyUSB*", "--device /dev/absent/*": "nothing matches",
              "--device planted": "a link that a jail can change", "--gpu": "there is no /dev/nvidia*"}
    result = with_own_dev(box, {"closed": device(0)[0], "x": device()[0]},
                          "".join(f"sandy-net run {grant} touch ran 2>&1 || echo status $?;" for grant in causes))
    said = result.stdout.split("status 125\n")
    assert [grant for (grant, cause), text in zip(causes.items(), said) if cause not in text or grant.split()[0] not in text] == []
    assert len(said) == len(causes) + 1 and not (box.work / "ran").exists()
    assert "is a terminal" in box.run("--device", device()[0], "true").stderr


def test_a_device_that_leads_out_is_warned_of(box, device):
    result = with_own_dev(box, {"uinput": device()[0], "x": device()[0]}, "sandy-net run --device '/dev/uin*' --device /dev/x true")
    assert (result.returncode, result.stderr) == (0, "sandy-net: warning: through /dev/uinput the command can act outside the jail\n")


@pytest.mark.parametrize("level", ["standard", "paranoid"])
def test_gpu(box, device, level):
    node, far = device()
    usable = ["dri/renderD128", "kfd", "nvidia-caps/nvidia-cap2", "nvidia-uvm", "nvidia0", "nvidiactl"]
    nodes = {**dict.fromkeys([*usable, "nvidia1", "dri/card0", "kvm"], node), "nvidia-caps/nvidia-cap1": device(0)[0]}
    use = ("cd /dev; for node in $(find dri k* nv* ! -type d ! -type l | sort); do printf \"$node \" >$node; done; "
           "test -c dri/by-path/pci-0-render; cat /run/udev/data/*; test -d /sys/devices; echo $CUDA_VISIBLE_DEVICES")
    result = with_own_dev(box, nodes, f"""mkdir -p /dev/dri/by-path /run/udev/data; ln -s ../renderD128 /dev/dri/by-path/pci-0-render
        echo gpu >/run/udev/data/c226:128; echo disk >/run/udev/data/b8:0
        sandy-net run --level {level} --gpu --hide /dev/nvidia1 sh -ec '{use}'""", env={"CUDA_VISIBLE_DEVICES": "0"})
    assert (result.stdout, result.stderr, os.read(far, 999).decode().split()) == ("gpu\n0\n", "", usable)
    assert box.log(op="start")[0]["policy"]["gpu"] is True


def test_a_gpu_that_cannot_be_used_is_explained(box, device):
    closed = with_own_dev(box, {"kfd": device(0)[0]}, "sandy-net run --gpu true")
    assert closed.returncode == 125 and "you may not open /dev/kfd" in closed.stderr
    partly = with_own_dev(box, {"kfd": device(0)[0], "nvidiactl": device()[0]}, "sandy-net run --gpu true")
    assert partly.returncode == 0 and "goes without it" in partly.stderr and "nvidia-modprobe" in partly.stderr


@pytest.mark.parametrize("level, key", [("standard", "id_ed25519.pub"), ("private", "id_ed25519"), ("paranoid", "work/linked.pub")])
def test_commits_are_signed_with_the_ssh_agent(box, level, key):
    box.prepare(f"""git init -q; mkdir -p ~/.ssh/work ~/dots; cd ~/.ssh; ssh-keygen -qN '' -t ed25519 -f id_ed25519
        cp id_ed25519.pub ~/dots/key; ln -s ../../dots/key work/linked.pub; echo "tester $(cat id_ed25519.pub)" >allowed_signers
        cp id_ed25519 mistaken.pub; ln -s id_ed25519 link.pub; echo secret >notes.pub; cp id_ed25519.pub unwanted.pub; cd ~/project
        git config user.name tester; git config user.email tester
        git config gpg.format ssh; git config user.signingkey ~/.ssh/{key}; git config gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers""")
    commit = f"sandy-net run --level {level} --hide ~/.ssh/unwanted.pub"
    result = box.outside(["ssh-agent", "bash", "-ec", f"""ssh-add -q ~/.ssh/id_ed25519
        ! {commit} --unix-socket $SSH_AUTH_SOCK git commit -q -S -m x --allow-empty || exit
        {commit} --ssh-agent -c 'git commit -q -S -m x --allow-empty && git verify-commit HEAD && cd ~/.ssh && grep -Rl . | sort'
        git verify-commit HEAD"""])
    assert (result.returncode, result.stdout.split()) == (0, ["allowed_signers", "id_ed25519.pub", "work/linked.pub"]), result.stderr


GPG_SESSION = """
trap 'gpgconf --kill all' EXIT
gpg -q --batch --passphrase '' --quick-generate-key 'tester <tester>' ed25519 sign never
echo 'passphrase hunter2' >"$(gpgconf --list-dirs homedir)/gpg.conf"
git init -q; git config user.name tester; git config user.email tester
run() { "${kernel[@]}" sandy-net run "${options[@]}" "$@"; }
run git commit -q -S -m x --allow-empty && exit 1
run --gpg-agent sh -ec 'git commit -q -S -m x --allow-empty; git verify-commit HEAD 2>&1 | grep -o "Good.*"; home=$(gpgconf --list-dirs homedir)
    gpg --batch --export-secret-keys | wc -c; grep -rs hunter2 "$home" || ls "$home/private-keys-v1.d" 2>/dev/null || echo no secrets
    rm "$home/pubring.kbx"'
git verify-commit HEAD
test "$(gpg --batch --export-secret-keys | wc -c)" != 0
run --gpg-agent --hide "$(gpgconf --list-dirs homedir)" true 2>&1 | grep -q 'is hidden'
gpgconf --kill gpg-agent
while test -S "$(gpgconf --list-dirs agent-extra-socket)"; do sleep 0.01; done
run --gpg-agent true 2>&1 || echo $?
"""


@pytest.mark.parametrize("home, has_runtime, options, kernel", [
    (".gnupg", False, "", []), (".gnupg", True, "--level private --allow-namespaces", []),
    ("keys/", True, "--level paranoid", []), ("keys", False, "", NO_LANDLOCK),
], ids=["default", "runtime-folder", "hashed-folder", "moved"])
def test_commits_are_signed_with_the_gpg_agent(box, home, has_runtime, options, kernel):
    (box.home / "session").write_text(f"kernel=({shlex.join(kernel)}); options=({options})" + GPG_SESSION)
    runtime = "mkdir -p /run/user; mkdir -m 700 /run/user/$(id -u);" if has_runtime else ""
    result = with_own_dev(box, {}, f"{runtime} mkdir -m 700 ~/{home}; bash -e ~/session",
                          env={} if home == ".gnupg" else {"GNUPGHOME": f"{box.home}/{home}"})
    lines = result.stdout.splitlines()
    assert result.returncode == 0 and lines[:3] == ['Good signature from "tester <tester>" [ultimate]', "0", "no secrets"], result.stderr
    assert "no agent listens" in lines[3] and "gpgconf --launch gpg-agent" in lines[4] and lines[5] == "125"
    assert box.log(op="start")[1]["policy"]["gpg-agent"] is True


def test_the_gpg_agent_asks_for_the_passphrase_outside(box):
    (box.home / "pinentry").write_text("""#!/bin/sh
        echo OK; while read -r order rest; do [ "$order" != GETPIN ] || { echo asked >>~/asked; echo D phrase; }; echo OK; done""")
    (box.home / "pinentry").chmod(0o755)
    result = with_own_dev(box, {}, """mkdir -m 700 ~/.gnupg; printf 'pinentry-program %s\\ns2k-count 65536\\n' ~/pinentry >~/.gnupg/gpg-agent.conf
        trap 'gpgconf --kill all' EXIT; gpg -q --batch --passphrase phrase --quick-generate-key tester future-default
        echo text | gpg -q --encrypt -r tester >sealed; gpg -q --decrypt sealed; wc -l <~/asked
        for turn in 1 2; do sandy-net run --gpg-agent gpg -q --decrypt sealed; wc -l <~/asked; done""")
    assert result.stdout.split() == "text 1 text 2 text 2".split(), result.stderr


def test_process_substitution(box):
    script = """$run cat <(echo a) <(seq 100000) | sed -n '1p;$p'
        $run dd status=none if=<(echo b) of=>(tr b c); wait $!
        $run sh -c 'ls /proc/$$/fd; cat /dev/fd/4 2>/dev/null || true' sh /dev/fd/3 3</etc/hosts 4</etc/hosts 5<>file"""
    assert box.prepare(script, env={"run": "sandy-net run --"}).split() == ["a", "100000", "c", *"0123"]
    assert [record["policy"]["keep-fd"] for record in box.log(op="start")] == [["63", "62"], ["63", "62"], ["3"]]
    assert box.outside("sandy-net run cat /dev/fd/3 3<>file").returncode == 1


def test_descriptors_keep_their_numbers(box):
    numbers = [*range(3, 40), 900]
    opens = "".join(f"echo {n} >../../{n}; exec {n}<../../{n}\n" if n % 2 else f"exec {n}< <(echo {n})\n" for n in numbers)
    show = f"import os; print(*(int(os.read(n, 9)) for n in {numbers}), len(os.listdir(\"/proc/self/fd\")))"
    (box.home / "kept.json").write_text(json.dumps({"keepFds": numbers[::-1]}))
    assert box.prepare(f"{opens} sandy-net run --config ~/kept.json --keep-fd 3,1 {PYTHON} -Sc '{show}' 50</etc/hosts").split() == \
        [*map(str, numbers), str(len(numbers) + 4)]


@with_and_without_landlock
def test_a_kept_descriptor_gives_no_more_access(box, kernel):
    def outcome(prefix):
        return box.prepare(f"""rm -f * ../../fifo; cd ../..; seq 3 >in; echo earlier >out; mkfifo fifo; chmod 644 in out fifo; cd - >/dev/null
            exec 3<../../in 4>>../../out 5<>../../fifo 6< <(echo piped; echo left)
            {prefix} bash -c 'read -u3 a; read -u6 b; echo $a $b >&4; echo sent >&5; chmod 600 /dev/fd/[345]
                echo 4 >>/dev/fd/3; echo planted >/dev/fd/6; echo later | dd status=none of=/dev/fd/4; true'
            cat <&3; cat ../../out; head -n1 <&5; head -n1 <&6; stat -c %a ../../{{in,out,fifo}}""").split()

    assert outcome("") == "2 3 4 later sent left 600 600 600".split()
    assert outcome(" ".join([*kernel, "sandy-net run --keep-fd 3,4,5,6"])) == "2 3 earlier 1 piped later sent left 644 644 644".split()


def test_a_refused_write_names_the_kept_descriptor(box):
    box.prepare("echo old >~/in; sandy-net run --keep-fd 3 sh -c '! echo >/dev/fd/3' 3<~/in")
    assert [(record["op"], record["path"], record["reason"]) for record in box.log(verdict="deny")] == [("write", "/dev/fd/3", "read-only")]


def test_sockets_and_shared_files_pass_as_they_are(box):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    memory, counter = os.memfd_create("shared"), os.eventfd(0)
    with ours, theirs, open(box.work / "file", "w+") as file:
        fds = [theirs.fileno(), memory, counter, file.fileno()]
        use = ("import os, sys; s, m, c, f = map(int, sys.argv[1:]); os.write(s, os.read(s, 9) * 2); os.pwrite(m, b'm', 2); "
               "os.eventfd_write(c, 7); os.pwrite(f, b'f', 1); os.close(s); input()")
        process = box.start("--keep-fd", ",".join(map(str, fds)), PYTHON, "-Sc", use, *fds, pass_fds=fds, stdin=-1)
        theirs.close()
        ours.send(b"a")
        assert (ours.recv(9), ours.recv(9)) == (b"aa", b"")  # the end arrives while the command still runs
        assert finish(process, "\n").returncode == 0
        assert (os.pread(memory, 9, 0), array.array("Q", os.read(counter, 8))[0], file.read()) == (b"\0\0m", 7, "\0f")
    os.close(memory)
    os.close(counter)


def test_a_background_jail_keeps_its_descriptor(box):
    assert box.prepare("sandy-net run --detach --name one --keep-fd 3 -c 'echo late >&3' 3>&1 >/dev/null") == "late\n"


def test_mistaken_descriptors_stop_the_launch(box):
    def refusal(result):
        assert result.returncode == 125 and "--keep-fd" in result.stderr and not (box.work / "ran").exists(), result.stderr
        return result.stderr

    causes = {"": "not open", "3</": "a folder", "3<>../../file": "--write", "--control-fd 3 3</dev/null": "no jail may have"}
    for redirection, cause in causes.items():
        assert cause in refusal(box.outside(f"sandy-net run --keep-fd 3 {redirection} touch ran"))
    assert "at most 64" in refusal(box.outside(f"sandy-net run --keep-fd $(seq -s, 3 67) touch ran {' '.join(f'{n}<&0' for n in range(3, 68))}"))
    others = {"past the proxy": socket.socket().detach(), "could reach others": socket.socket(socket.AF_UNIX).detach(),
              "outside the jail": os.pidfd_open(os.getpid()), "or a path": os.open("/etc/hosts", os.O_PATH)}
    for cause, fd in others.items():
        assert cause in refusal(box.run("--keep-fd", fd, "touch", "ran", pass_fds=[fd]))
        os.close(fd)
