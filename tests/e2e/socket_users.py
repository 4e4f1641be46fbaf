"""Programs that use sockets, for test_sockets.py: socket_users.py FUNCTION [ARGUMENT]..."""
import array
import collections
import ctypes
import errno
import json
import mmap
import multiprocessing
import os
import signal
import socket
import struct
import sys
import threading
import time
from socket import AF_UNIX, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM, SOL_SOCKET

libc = ctypes.CDLL(None, use_errno=True)
PR_SET_DUMPABLE = 4


class Part(ctypes.Structure):
    _fields_ = [("base", ctypes.c_char_p), ("length", ctypes.c_size_t)]


class Header(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("name_length", ctypes.c_uint), ("parts", ctypes.POINTER(Part)),
                ("part_count", ctypes.c_size_t), ("control", ctypes.c_char_p), ("control_length", ctypes.c_size_t),
                ("flags", ctypes.c_int)]


class OneOfMany(ctypes.Structure):
    _fields_ = [("header", Header), ("sent", ctypes.c_uint)]


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def outcome(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"


def address(path):
    return struct.pack("H108s", AF_UNIX, os.fsencode(path))


def header(path, data):
    return Header(path and address(path), 110 if path else 0, ctypes.pointer(Part(data, len(data))), 1)


def send_many(client, messages):
    """Returns how many bytes went out of each message that was sent."""
    many = (OneOfMany * len(messages))(*(OneOfMany(header(*message)) for message in messages))
    return [one.sent for one in many[:checked(libc.sendmmsg(client.fileno(), many, len(many), 0))]]


def serve(path, kind=SOCK_STREAM):
    server = socket.socket(AF_UNIX, kind)
    server.bind(path)
    if kind != SOCK_DGRAM:
        server.listen()
    return server


def connect(path, kind=SOCK_STREAM):
    client = socket.socket(AF_UNIX, kind)
    client.connect(path)
    return client


def in_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def every_call(stream, packets, datagrams):
    client = socket.socket(AF_UNIX, SOCK_DGRAM)
    return [outcome(connect, stream), outcome(connect, packets, SOCK_SEQPACKET), outcome(connect, datagrams, SOCK_DGRAM),
            outcome(client.sendto, b"to", datagrams), outcome(client.sendmsg, [b"m", b"sg"], [], 0, datagrams),
            outcome(send_many, client, [(datagrams, b"mmsg")])]


def every_spelling(path):
    folder, name = os.path.split(path)
    file, parent = os.open(path, os.O_PATH), os.open(folder, os.O_PATH)
    link = f"/tmp/link{os.getpid()}"
    os.symlink(path, link)
    os.chdir(folder)
    spellings = [path, link, name, f"../{os.path.basename(folder)}/./{name}", f"/proc/self/fd/{file}", f"/dev/fd/{file}",
                 f"/proc/{os.getpid()}/fd/{parent}/{name}", f"/proc/thread-self/cwd/{name}", f"/proc/self/root{path}"]
    return sorted({outcome(connect, spelling) for spelling in spellings})


def every_spelling_of_own():
    with serve(os.path.abspath("own")) as server:
        return every_spelling(server.getsockname())


def own_then_host(path):
    with serve("own", SOCK_DGRAM):
        return send_many(socket.socket(AF_UNIX, SOCK_DGRAM), [("own", b"1"), ("own", b"22"), (path, b"333"), ("own", b"4")])


def change_during_call(what, path):
    """Sends to its own socket while a thread or process turns the call to `path` and back."""
    os.symlink("own", "link")
    shared = mmap.mmap(-1, 110)
    target = (ctypes.c_char * 110).from_buffer(shared)
    target.raw = address({"symlink": "link", "descriptor": path, "shared-descriptor": path}.get(what, "own"))
    server, client = serve("own", SOCK_DGRAM), socket.socket(AF_UNIX, SOCK_DGRAM)
    stream, used = socket.socket(AF_UNIX), os.dup(client.fileno())
    server.setblocking(False)

    def relink(to):
        os.symlink(to, "next")
        os.rename("next", "link")

    def change(*_):
        while True:
            for to, fd in ((path, client.fileno()), ("own", stream.fileno())):
                if what == "symlink":
                    relink(to)
                elif what.endswith("descriptor"):
                    os.dup2(fd, used)
                else:
                    ctypes.memmove(target, address(to), 110)
                os.sched_yield()

    if what == "shared-memory":
        if os.fork() == 0:
            change()
    elif what == "shared-descriptor":
        clone, clone_files = {"x86_64": 56, "aarch64": 220}[os.uname().machine], 0x400
        if checked(libc.syscall(clone, clone_files | signal.SIGCHLD, None, None, None, None)) == 0:
            change()
    else:
        in_thread(change)
    seen = collections.Counter()
    while seen.total() < 300 or len(seen) < 2:
        seen[outcome(lambda: checked(libc.sendto(used, b"x", 1, socket.MSG_DONTWAIT, target, 110)))] += 1
        outcome(server.recv, 1)
    return sorted(seen)


def own_sockets():
    os.makedirs("sub", exist_ok=True)
    for path in ("here", "sub/../there", os.path.abspath("whole"), f"/tmp/s{os.getpid()}", os.path.expanduser("~/.s"), "\0abstract"):
        for kind in (SOCK_STREAM, SOCK_SEQPACKET, SOCK_DGRAM):
            with serve(path, kind) as server, connect(path, kind) as client:
                client.sendmsg([b"he", b"llo"])
                assert client.getpeername() == server.getsockname() == (path.encode() if path[0] == "\0" else path)
                assert (server if kind == SOCK_DGRAM else server.accept()[0]).recv(9) == b"hello"
            if path[0] != "\0":
                os.unlink(path)
    with serve("first"):
        os.rename("first", "sub/moved")
        connect("sub/moved")
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        client.sendmsg([b"tcp"])
        assert server.accept()[0].recv(9) == b"tcp"
    with socket.socket(type=SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        socket.socket(type=SOCK_DGRAM).sendto(b"udp", server.getsockname())
        assert server.recv(9) == b"udp"
    assert (1, "lo") in socket.if_nameindex()  # by netlink


def many_sockets():
    kept = serve("kept")
    for _ in range(200):  # more than the test lets init have open
        with serve("passing"), connect("passing"):
            os.unlink("passing")
    connect(kept.getsockname())


def errors():
    serve("stale").close()
    with open("plain", "w"), serve("closed"), serve("datagrams", SOCK_DGRAM):
        os.chmod("closed", 0)
        found = [outcome(connect, path) for path in ("absent", "stale", "plain", "plain/s", "closed", "datagrams", "\0no")]
    one, other = socket.socketpair(type=SOCK_DGRAM)
    fd = one.fileno()
    calls = [(libc.connect, 999, address("x"), 110), (libc.connect, 1, address("x"), 110), (libc.connect, fd, 8, 110),
             (libc.connect, fd, address("x"), -1), (libc.connect, fd, address("x") * 2, 120), (libc.sendmsg, fd, 8, 0)]
    for field, value in (("part_count", 5000), ("control_length", 1 << 30), ("control_length", 64)):
        broken = header(None, b"x")
        setattr(broken, field, value)
        calls.append((libc.sendmsg, fd, ctypes.pointer(broken), 0))
    found += [outcome(lambda call, *words: checked(call(*words)), *call) for call in calls]
    found += [outcome(socket.send_fds, one, [b"x"], fds) for fds in ([999], [fd] * 254)]
    found.append(outcome(one.sendmsg, [bytes(20 << 20)]))
    other.close()
    return found


def descriptors_and_credentials():
    server = serve("s")
    client = connect("s")
    accepted = server.accept()[0]
    accepted.setsockopt(SOL_SOCKET, socket.SO_PASSCRED, 1)
    ids = (os.getuid(), os.getgid())
    assert struct.unpack("3i", accepted.getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12))[1:] == ids
    assert struct.unpack("3i", client.getsockopt(SOL_SOCKET, socket.SO_PEERCRED, 12)) == (os.getpid(), *ids)
    reader, writer = os.pipe()
    credentials = (SOL_SOCKET, socket.SCM_CREDENTIALS, struct.pack("3i", os.getpid(), *ids))
    client.sendmsg([b"x"], [credentials, (SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [writer]))])
    os.close(writer)
    control = {kind: data for _, kind, data in accepted.recvmsg(1, 256)[1]}
    with open(struct.unpack("i", control[socket.SCM_RIGHTS])[0], "w") as passed:
        passed.write("through")
    assert open(reader).read() == "through"  # it ends, so no copy was left open
    assert outcome(client.sendmsg, [b"x"], [(*credentials[:2], struct.pack("3i", os.getppid(), *ids))]) == "EPERM"
    sender, *rest = struct.unpack("3i", control[socket.SCM_CREDENTIALS])
    assert tuple(rest) == ids
    return sender == os.getpid()


def connect_after_failed_bind():
    server, client = serve("s"), socket.socket(AF_UNIX)
    assert outcome(client.bind, "s") == "EADDRINUSE"
    client.connect("s")
    client.close()
    assert server.accept()[0].recv(1) == b""


def full_server():
    server = serve("full")
    server.listen(0)
    return server, connect("full")


def blocking_calls():
    server, _ = full_server()
    connected = threading.Semaphore(0)
    for _ in range(8):
        in_thread(lambda: (connect("full"), connected.release()))
    assert not connected.acquire(timeout=0.1)
    with serve("other"):
        connect("other")  # those that wait hold up no one else
    for _ in range(8):
        server.accept()
        connected.acquire()

    data, (one, other) = os.urandom(3 << 20), socket.socketpair()
    in_thread(lambda: (one.sendmsg([data[:7], b"", data[7:]]), one.close()))
    assert other.makefile("rb").read() == data

    client = socket.socket(AF_UNIX)
    client.setsockopt(SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("2l", 0, 50000))
    assert outcome(client.connect, "full") == "EAGAIN"


def signals():
    server, _ = full_server()
    client = socket.socket(AF_UNIX)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    assert outcome(lambda: checked(libc.connect(client.fileno(), address("full"), 110))) == "EINTR"

    # With SA_RESTART the call goes on. A child makes room once the handler has run twice.
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.siginterrupt(signal.SIGALRM, False)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    if os.fork() == 0:
        reader.recv(2, socket.MSG_WAITALL)
        server.accept()
        os._exit(0)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    checked(libc.connect(client.fileno(), address("full"), 110))
    signal.setitimer(signal.ITIMER_REAL, 0)
    os.wait()

    # The socket of a process that is killed in a call gets closed.
    one, other = socket.socketpair()
    if (child := os.fork()) == 0:
        in_thread(time.sleep, 600)
        one.sendmsg([bytes(9 << 20)])
    one.close()
    other.recv(1)
    os.kill(child, signal.SIGKILL)
    assert len(other.makefile("rb").read()) < 8 << 20


def broken_pipe():
    one = socket.socketpair()[0]
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    return [(outcome(one.sendmsg, [b"x"], [], flags), signal.SIGPIPE in signal.sigpending()) for flags in (socket.MSG_NOSIGNAL, 0)]


def pool():
    context = multiprocessing.get_context("forkserver")
    with context.Manager() as manager, context.Pool(2) as workers:
        return list(manager.list(workers.map(abs, [-1, -2])))


if __name__ == "__main__":
    if os.environ.get("THREADED"):
        in_thread(time.sleep, 600)
    if os.environ.get("UNDUMPABLE"):
        checked(libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0))
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
