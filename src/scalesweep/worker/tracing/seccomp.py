"""A seccomp filter that holds each system call on a path until a listener lets it go on.

It needs Linux 5.5, and neither root nor a compiler. A filter stays for the life of a process and
passes to its children. See seccomp_unotify(2).
"""

import ctypes
import errno
import os
import struct

# The numbers of each call on x86-64, and in the table that Arm and RISC-V share.
_NUMBERS = {
    "open": (2, None),
    "creat": (85, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "execve": (59, 221),
    "execveat": (322, 281),
    "stat": (4, None),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "chdir": (80, 49),
    "getdents": (78, None),
    "getdents64": (217, 61),
    "truncate": (76, 45),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "mknod": (133, None),
    "mknodat": (259, 33),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, None),
    "linkat": (265, 37),
    "symlink": (88, None),
    "symlinkat": (266, 36),
}
# For each machine: its column above, its name in an audit record, and the number of `seccomp`.
_MACHINES = {
    "x86_64": (0, 0xC000003E, 317),
    "aarch64": (1, 0xC00000B7, 277),
    "riscv64": (1, 0xC00000F3, 277),
}
_FLAGS_ARGUMENT = {"newfstatat": 3, "statx": 2}
"""With AT_EMPTY_PATH these are `fstat`, which names no path."""
_AT_EMPTY_PATH, _PAGE = 0x1000, 4096
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_MODE_FILTER, _PR_SET_NO_NEW_PRIVS = 1, 38
_SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE_RECV = 4, 8, 32
_RECEIVE, _SEND, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
_CONTINUE = _SYNC_WAKE_UP = 1
_NOTICE, _ANSWER = struct.Struct("=QIIiIQ6Q"), struct.Struct("=QqiI")

_libc = ctypes.CDLL(None, use_errno=True)
_libc.ioctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p]
_ADDRESS, _COUNT = ctypes.c_void_p, ctypes.c_ulong
_libc.process_vm_readv.argtypes = [ctypes.c_int, _ADDRESS, _COUNT, _ADDRESS, _COUNT, _COUNT]
_libc.syscall.argtypes = [ctypes.c_long] * 4


def call_names(machine: str) -> dict[int, str]:
    """The calls that are held, by their numbers on that kind of machine."""
    if machine not in _MACHINES:
        raise OSError(errno.ENOSYS, f"the system calls of {machine} are not known")
    column = _MACHINES[machine][0]
    return {number: name for name, both in _NUMBERS.items() if (number := both[column])}


def _program(machine: str) -> bytes:
    def step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
        return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)

    allow, notify, calls = step(_RETURN, _ALLOW), step(_RETURN, _NOTIFY), call_names(machine)
    steps = [step(_LOAD, 4), step(_IF_EQUAL, _MACHINES[machine][1], 1), allow, step(_LOAD, 0)]
    for number, name in calls.items():
        body = [notify]
        if name in _FLAGS_ARGUMENT:
            flags = step(_LOAD, 16 + 8 * _FLAGS_ARGUMENT[name])
            body = [flags, step(_IF_ANY_BIT, _AT_EMPTY_PATH, 0, 1), allow, notify]
        steps += [step(_IF_EQUAL, number, 0, len(body)), *body]
    return b"".join([*steps, allow])


def install_filter() -> int:
    """Filters the calling thread and all that it starts, and returns the listener's descriptor."""
    machine = os.uname().machine
    program = ctypes.create_string_buffer(code := _program(machine))
    header = ctypes.create_string_buffer(
        struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    )

    def attempt(flags: int) -> int:
        # Without SPEC_ALLOW, a filter turns on mitigations that slow all code down.
        flags |= _NEW_LISTENER | _SPEC_ALLOW
        arguments = _MACHINES[machine][2], _SET_MODE_FILTER, flags, ctypes.addressof(header)
        return int(_libc.syscall(*arguments))

    for flags in (_WAIT_KILLABLE_RECV, 0):  # The first, from Linux 5.19, keeps signals away.
        if (listener := attempt(flags)) < 0 and ctypes.get_errno() == errno.EACCES:
            _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
            listener = attempt(flags)
        if listener >= 0:
            return listener
    raise _last_error()


def _last_error() -> OSError:
    return OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Memory:
    """That of another process."""

    def __init__(self) -> None:
        self._buffer = ctypes.create_string_buffer(_PAGE)
        self._ours = struct.pack("PN", ctypes.addressof(self._buffer), _PAGE)

    def read(self, thread: int, address: int) -> bytes:
        """Enough for any path. In two pieces, since the next page may not be there."""
        address %= 1 << 56  # Arm allows a tag above that.
        first = _PAGE - address % _PAGE
        theirs = struct.pack("PNPN", address, first, address + first, _PAGE - first)
        if (size := _libc.process_vm_readv(thread, self._ours, 1, theirs, 2, 0)) < 0:
            raise _last_error()
        return self._buffer.raw[:size]


class Listener:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._notice = ctypes.create_string_buffer(_NOTICE.size)
        self._blank = bytes(_NOTICE.size)
        # From Linux 6.6 the two sides then hand over one CPU, which is several times as quick.
        _libc.ioctl(descriptor, _SET_FLAGS, _SYNC_WAKE_UP)

    def next_call(self) -> tuple[int, int, int, tuple[int, ...]] | None:
        """Waits for a call, and gives its ticket, thread, number and arguments.

        Gives None if the caller was interrupted, or no filtered process is left.
        """
        self._notice.raw = self._blank
        if _libc.ioctl(self.descriptor, _RECEIVE, self._notice) < 0:
            return None
        fields = _NOTICE.unpack(self._notice)
        return fields[0], fields[1], fields[3], fields[6:]

    def let_go_on(self, ticket: int) -> None:
        _libc.ioctl(self.descriptor, _SEND, _ANSWER.pack(ticket, 0, 0, _CONTINUE))

    def can_let_go_on(self) -> bool:
        """An older kernel refuses the flag before it finds that the ticket is unknown."""
        self.let_go_on(0)
        return ctypes.get_errno() == errno.ENOENT
