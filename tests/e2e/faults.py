"""The points at which an allocation or a system call can be made to fail, and samples of them."""
import ctypes
import errno
import hashlib
import os

from stress import IS_FULL, STRIDE, Ledger, preloading

MOST_ROUNDS = 8  # of other samples, while too few points have come up
MOST_POINTS = 5000  # even if all are wanted, since OpenSSL makes tens of thousands of allocations

# These cannot fail with valid arguments.
INFALLIBLE = """alarm clock_gettime close epoll_pwait epoll_wait exit exit_group futex getegid geteuid getgid getpgid getpgrp getpid getppid
    getsid gettid getuid kill rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn sched_yield set_robust_list shutdown
    umask uname wait4""".split()
# The allocators and the tracer make these. The failure of an allocation has its own test.
NOT_OURS = "brk madvise mmap mprotect munmap readv sched_getaffinity sigaltstack".split()


def sample(points, size, number=0):
    """By a hash, so that it stays nearly the same while other points come and go, and a larger one holds a smaller."""
    seed = os.environ.get("SANDY_TEST_SEED", "1")
    size = max(size, min(len(points), MOST_POINTS) // STRIDE) if IS_FULL else size
    return sorted(points, key=lambda point: hashlib.sha256(f"{seed} {point}".encode()).digest())[number * size:][:size]


def call_name(number):
    resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_num_arch
    resolve.restype = ctypes.c_char_p
    return (resolve(0, number) or b"unknown").decode()


class Allocations:
    """After a run under `prefix()`, `points` lists what it did. After one under `prefix(point)`, `was_reached` tells."""

    def __init__(self, box):
        self.box = box

    def prefix(self, point=None):
        self.ledger = Ledger(self.box, **dict([point] if point else []))
        return self.ledger.prefix

    def points(self):
        return [(process, turn + 1) for process in Ledger.PROCESSES for turn in range(self.ledger.made(process))]

    def was_reached(self, point):
        return self.ledger.made(point[0]) >= point[1]


class Calls:
    """The same for the system calls of `sides`: the first letters of the names in tests/stress/fail_call.c."""

    def __init__(self, box, sides="sigpr", **variables):
        self.box, self.sides, self.variables = box, sides, variables
        self.path = box.folder / "calls"

    def prefix(self, point=None, code=errno.ENOMEM):
        failure = {"DOOMED_CALL": point[1], "DOOMED_ERRNO": code} if point else {}
        return preloading(self.box, "fail_call", CALL_LIST=self.path, **self.variables, **failure)

    def points(self):
        points = [(call_name(int(line.split()[1])), line) for line in self.path.read_text().splitlines() if line[0] in self.sides]
        return [point for point in points if point[0] not in INFALLIBLE + NOT_OURS]

    def was_reached(self, _):
        return bool(self.path.read_text())


def fail_in_turn(failures, attempt, size, must_notice=True):
    """`attempt` takes a prefix and a point, and returns whether sandy-net noticed a failure, and what went wrong."""
    was_noticed, fault = attempt(failures.prefix(), ["none"])
    assert not was_noticed and not fault, f"without a failure: {fault}"
    points = failures.points()
    tried, reached, noticed, faults = 0, 0, 0, []
    wanted = len(sample(points, size)) // 2 + 1  # the event loop's calls vary
    for number in range(MOST_ROUNDS):
        for point in sample(points, size, number):
            was_noticed, fault = attempt(failures.prefix(point), point)
            tried += 1
            reached += failures.was_reached(point)
            noticed += was_noticed
            if fault:
                faults.append(point)
                print(f"{point}: {fault}")
        if faults or (has_got_through := (noticed or not must_notice) and reached >= wanted):
            break
    print(f"{len(points)} points, {tried} tried, {reached} reached, {noticed} noticed")
    assert not faults
    assert has_got_through, "the failures did not get through"
