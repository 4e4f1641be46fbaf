"""Standard streams behave as they do without a jail."""
import socket
import subprocess

import pytest

from box import PYTHON

without_and_with_a_jail = pytest.mark.parametrize("run", ["", "sandy-net run"], ids=["bare", "jailed"])


def test_streams_carry_everything(box):
    box.prepare("""head -c 20000000 /dev/urandom >data
        cat data | sandy-net run cat | cmp - data
        sandy-net run cat <data >copy; cmp copy data""")
    assert box.prepare("sandy-net run -c 'echo 1; echo 2 >&2; echo 3 >/dev/stdout' 2>&1") == \
        "1\n2\n3\n"


@pytest.mark.parametrize("feed", ["seq 3 | {}", "seq 3 >f; {} <f", "seq 3 >f; exec <f; rm f; {}"])
def test_unread_input_stays_for_the_next_command(box, feed):
    commands = "{ sandy-net run true; sandy-net run -c 'read n; echo got $n'; cat; }"
    assert box.prepare(feed.format(commands)) == "got 1\n2\n3\n"


def test_an_input_file_stays_seekable(box):
    seek = f"{PYTHON} -c 'import os; print(os.lseek(0, 0, 2))'"
    assert box.prepare(f"f=$(mktemp); echo 1234 >$f; sandy-net run {seek} <$f; rm $f") == "5\n"


def test_closed_reader_gives_sigpipe(box):
    assert box.prepare("sandy-net run yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141\n"


def test_lost_output_is_reported(box):
    result = box.outside("ulimit -f 8; sandy-net run head -c 9000 /dev/zero >../big")
    assert result.returncode == 125 and "cannot write standard output" in result.stderr


def test_closed_streams_do_not_become_the_log(box):
    box.outside("sandy-net run echo forged <&- >&-")
    assert [record["op"] for record in box.log()] == ["start", "end"]


@without_and_with_a_jail
def test_a_command_that_watches_its_reader_sees_it_leave(box, run):
    assert box.prepare(f"echo x >f; {run} tail -f f | grep -m1 x") == "x\n"


@without_and_with_a_jail
def test_the_writer_sees_the_command_close_its_input(box, run):
    box.prepare(f"{{ yes || touch ended; }} | {run} sh -c 'exec <&-; until [ -e ended ]; do sleep 0.01; done'")


def test_a_socket_ends_when_the_command_closes_it(box):
    ours, theirs = socket.socketpair()
    with ours:
        process = box.start("-c", "echo last; exec >&-; read line", stdin=subprocess.PIPE, stdout=theirs)
        theirs.close()
        assert ours.makefile().read() == "last\n" and process.poll() is None
        process.communicate("\n")


@pytest.mark.parametrize("size, status, output", [(10000, 0, "10000\n"), (70000, 125, "0\n")])
def test_no_message_of_an_input_socket_is_cut_short(box, size, status, output):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with ours:
        ours.send(bytes(size))
    with theirs:
        process = box.start("wc", "-c", stdin=theirs)
    assert (process.communicate()[0], process.returncode) == (output, status)


@without_and_with_a_jail
@pytest.mark.parametrize("size", [100, 3000])
def test_no_line_is_torn_when_two_write_into_one_slow_pipe(box, run, size):
    count = 600000 // size
    write = f"import os, sys; [os.write(1, sys.argv[1].encode() * {size - 1} + bytes([10])) for _ in range({count})]"
    slowly = "import os; [os.write(1, piece) for piece in iter(lambda: os.read(0, 97), bytes())]"
    lines = box.prepare(f"{{ for c in a b; do {run} {PYTHON} -c '{write}' $c & done; wait; }} | {PYTHON} -c '{slowly}'").split()
    assert sorted(lines) == ["a" * (size - 1)] * count + ["b" * (size - 1)] * count


@without_and_with_a_jail
def test_small_writes_fit_into_a_pipe_that_is_read_only_afterwards(box, run):
    write = "import os, time; [(os.write(1, bytes(200)), time.sleep(0.0005)) for _ in range(250)]"
    assert box.prepare(f"{{ {run} {PYTHON} -c '{write}'; touch ended; }} | {{ until [ -e ended ]; do sleep 0.01; done; wc -c; }}") == "50000\n"


@without_and_with_a_jail
@pytest.mark.parametrize("reader, taken", [
    ("sh -c 'read a'", 2), ("dd bs=1000 count=70 iflag=fullblock status=none of=/dev/null", 70000),
    (f"{PYTHON} -c 'import fcntl, os; fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 1 << 20); [os.read(0, 1) for _ in range(5000)]'", 5000),
], ids=["line", "bulk", "larger-pipe"])
def test_input_is_read_once(box, run, reader, taken):
    everything = "".join(f"{number}\n" for number in range(1, 50001))
    assert box.prepare(f"seq 50000 | {{ {run} {reader}; cat; }}") == everything[taken:]


@without_and_with_a_jail
def test_a_pipe_that_is_open_both_ways_is_only_read(box, run):
    assert box.prepare(f"mkfifo p; exec <>p; seq 3 >p; {run} sh -c 'read a'; dd count=1 status=none") == "2\n3\n"


@without_and_with_a_jail
def test_two_commands_share_one_input(box, run):
    """Each waits until the other has read too, so a jail must not sit on what its command has not asked for."""
    take = "dd bs=8 count=100 status=none; touch $0; until [ -e a ] && [ -e b ]; do sleep 0.01; done; dd bs=8 status=none"
    lines = box.prepare(f"seq -f %07g 20000 | {{ exec 3<&0; for c in a b; do {run} sh -c '{take}' $c <&3 & done; wait; }}").split()
    assert sorted(map(int, lines)) == list(range(1, 20001))


@without_and_with_a_jail
@pytest.mark.parametrize("command", ["/bin/echo x >&-", "cat <&-", "sh -c 'echo x >&2' 2>&-"])
def test_a_closed_stream_is_closed(box, run, command):
    assert box.outside(f"{run} {command}").returncode in (1, 2)
    box.prepare(f"{run} {command.rpartition(' ')[0]} </dev/null")


def test_a_closed_stream_is_closed_under_exec(box):
    with box.shell():
        assert box.outside("sandy-net exec -- /bin/echo x >&-").returncode == 1
        assert box.prepare("sandy-net exec -- /bin/echo x") == "x\n"


@without_and_with_a_jail
def test_output_to_a_file_of_the_workspace_is_that_file(box, run):
    rewrite = "import os; os.write(1, bytes(4)); os.lseek(1, 0, 0); os.write(1, bytes([65]))"
    assert box.prepare(f"{run} {PYTHON} -c '{rewrite}' >out; cat out") == "A\0\0\0"
    assert "input file is output file" in box.outside(f"{run} cat out >>out").stderr


@pytest.mark.parametrize("options, file", [("", ".bashrc"), ("", ".envrc"), ("--hide out", "out"), ("--overlay", "out"), ("", "../.out")])
def test_output_to_a_file_that_the_jail_may_not_write_can_only_be_added_to(box, options, file):
    rewind = f"{PYTHON} -c 'import os; os.ftruncate(1, 0)'"
    assert box.prepare(f"echo old >{file}; sandy-net run {options} {rewind} >>{file} || cat {file}") == "old\n"
    assert box.prepare(f"{rewind} >>{file}; cat {file}") == ""
