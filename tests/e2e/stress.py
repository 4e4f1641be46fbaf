"""Ways to put sandy-net under stress from inside its process."""
import os
import struct

from kernels import NO_EXECUTABLE_MEMORY

STRIDE = int(os.environ.get("SANDY_STRESS", 0))  # set by scripts/stress: every so many points, and that share of a soak
IS_FULL = bool(STRIDE)


def amount(sample, full):
    return max(sample, full // STRIDE) if IS_FULL else sample


def preloading(box, library, folder=None, **variables):
    """A prefix for a command. The sanitizer would insist on being the first library."""
    return ["env", f"LD_PRELOAD={folder or box.world.bin}/{library}.so", f"ASAN_OPTIONS={box.env['ASAN_OPTIONS']}:verify_asan_link_order=0",
            *(f"{name}={value}" for name, value in variables.items())]


class Ledger:
    """The file through which tests/stress/fail_allocation.c is steered, and reports."""
    PROCESSES = ["forked", "supervisor", "init", "guard"]
    LAYOUT = struct.Struct("12q")

    def __init__(self, box, **doomed):
        self.path = box.folder / "fail_allocation.so.ledger"
        if not self.path.with_suffix("").exists():
            self.path.with_suffix("").symlink_to(box.world.bin / "fail_allocation.so")
        self.path.write_bytes(self.LAYOUT.pack(*(doomed.get(name, 0) for name in self.PROCESSES), *[0] * 8))
        self.path.chmod(0o666)
        # Nothing can be preloaded into the static init.
        self.prefix = NO_EXECUTABLE_MEMORY + preloading(box, "fail_allocation", box.folder)

    def made(self, process):
        return self.LAYOUT.unpack(self.path.read_bytes())[4 + self.PROCESSES.index(process)]

    def held(self, process):
        return self.LAYOUT.unpack(self.path.read_bytes())[8 + self.PROCESSES.index(process)]
