"""An interactive bash on a pseudo-terminal."""
import fcntl
import os
import re
import select
import struct
import termios

from world import PATIENCE

PROMPT = "prompt> "


class Terminal:
    def __init__(self, box):
        self.master, slave = os.openpty()
        if box.world.is_root:
            os.fchown(slave, box.world.uid, box.world.gid)
        self.unread = ""
        self.resize(24, 80)
        box.spawn(["setsid", "--ctty", "bash", "--norc", "--noediting", "-i"], env={"PS1": PROMPT},
                  stdin=slave, stdout=slave, stderr=slave, start_new_session=False)
        os.close(slave)
        self.expect(PROMPT)

    def type(self, text):
        os.write(self.master, text.encode())

    def expect(self, pattern):
        """Waits for the pattern, and returns everything up to its end."""
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], PATIENCE)[0], \
                f"no {pattern!r} in {self.unread!r}"
            self.unread += os.read(self.master, 65536).decode(errors="replace")
        seen, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return seen

    def last_status(self):
        self.expect(PROMPT)
        self.type("echo status=$?.\n")
        status = int(self.expect(r"status=\d+\.").rpartition("=")[2][:-1])
        self.expect(PROMPT)
        return status

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
