"""Programs for test_namespaces.py that no shell command can stand in for. The first argument names one."""
import ctypes
import errno
import os
import socket
import struct
import sys
import threading

NEW_MOUNTS, NEW_USER = 0x20000, 0x10000000
libc = ctypes.CDLL(None, use_errno=True)


def outcome(action, *arguments, **more):
    try:
        action(*arguments, **more)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "done"


def call(name, *arguments):
    if getattr(libc, name)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), name)


def enter_namespaces():
    maps = {"setgroups": "deny", "uid_map": f"0 {os.getuid()} 1", "gid_map": f"0 {os.getgid()} 1"}
    call("unshare", NEW_USER | NEW_MOUNTS)
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)


def rename_from_an_empty_tree(*names):
    """Keeps only a descriptor of the project. It is undumpable, so the file guard cannot tell what that is."""
    project = os.open(".", os.O_PATH)
    enter_namespaces()
    call("mount", b"empty", b"/tmp", b"tmpfs", 0, None)
    os.chdir("/tmp")
    call("pivot_root", b".", b".")
    call("umount2", b".", 2)
    call("prctl", 4, 0)
    print(*(outcome(os.rename, name, f"{name}.moved", src_dir_fd=project, dst_dir_fd=project) for name in names))


def newer_calls():
    """open_tree, fsopen and mount_setattr, and unshare with the flag for an empty tree."""
    enter_namespaces()
    print(*(outcome(call, "syscall", number, -1, 0, 0, 0, 0) for number in (428, 430, 442)), outcome(call, "unshare", 0x100000))


def talk_to_itself(bound, *names):
    """With a second thread, init makes every call for it."""
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    server = socket.socket(socket.AF_UNIX)
    server.bind(bound)
    server.listen()
    for name in names:
        client = socket.socket(socket.AF_UNIX)
        client.connect(name)
        credentials = struct.pack("iII", os.getpid(), os.getuid(), os.getgid())
        client.sendmsg([name.encode()], [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS, credentials)])
        print(server.accept()[0].recv(99).decode())


globals()[sys.argv[1]](*sys.argv[2:])
