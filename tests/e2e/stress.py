"""Ways to put sandy-net under stress from inside its process."""
import os
import struct

IS_FULL = bool(os.environ.get("SANDY_STRESS"))  # set by scripts/stress


def preloading(box, library, **variables):
    """A prefix for a command. The sanitizer would insist on being the first library."""
    return ["env", f"LD_PRELOAD={box.world.bin}/{library}.so", f"ASAN_OPTIONS={box.env['ASAN_OPTIONS']}:verify_asan_link_order=0",
            *(f"{name}={value}" for name, value in variables.items())]


class Ledger:
    """The file through which tests/stress/fail_allocation.c is steered, and reports."""
    PROCESSES = ["init", "supervisor"]
    LAYOUT = struct.Struct("6q")

    def __init__(self, box, **doomed):
        self.path = box.folder / "ledger"
        self.path.write_bytes(self.LAYOUT.pack(*(doomed.get(name, 0) for name in self.PROCESSES), 0, 0, 0, 0))
        self.path.chmod(0o666)
        self.prefix = preloading(box, "fail_allocation", ALLOCATION_LEDGER=self.path)

    def made(self, process):
        return self.LAYOUT.unpack(self.path.read_bytes())[2 + self.PROCESSES.index(process)]

    def held(self, process):
        return self.LAYOUT.unpack(self.path.read_bytes())[4 + self.PROCESSES.index(process)]
