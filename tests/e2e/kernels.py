"""Prefixes that make a command see a kernel without some feature."""
import ctypes

import pytest

LANDLOCK_ABI = ctypes.CDLL(None).syscall(444, None, 0, 1)  # of this kernel, from landlock_create_ruleset

NO_LANDLOCK = ["without", "landlock_create_ruleset", "--"]
NO_TPROXY = ["without", "socket:2=12/EPROTONOSUPPORT", "--"]  # 12 is NETLINK_NETFILTER
NO_EXECUTABLE_MEMORY = ["without", "memfd_create:1=17/EACCES", "--"]  # as with vm.memfd_noexec=2
# 8 asks for a listener, 17 for all threads, and 32 for killable waits.
NO_NOTIFICATION = ["without", "seccomp:1=8/EBUSY", "seccomp:1=25/EBUSY", "seccomp:1=40/EBUSY", "--"]
NO_SYNCHRONOUS_WAKE_UP = ["without", "ioctl:1=0x40082104/EINVAL", "--"]  # as before Linux 6.6
NO_NAMESPACES = ["without", "unshare/EPERM", "clone:0=0x3c020011/EPERM", "--"]  # the flags of init_start.c
MOUNTS_ONLY = NO_LANDLOCK + NO_NOTIFICATION

with_and_without_landlock = pytest.mark.parametrize("kernel", [[], NO_LANDLOCK], ids=["landlock", "no-landlock"])
with_and_without_help = pytest.mark.parametrize("kernel", [[], MOUNTS_ONLY], ids=["all-layers", "mounts-only"])
