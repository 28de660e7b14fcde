"""Script: `launch.py UID PROGRAM ARG...` becomes a PostgreSQL program that is not root and ends with its parent.

PostgreSQL refuses to run as root, yet its data and programs may lie in folders that only root can enter. So root
takes the given uid and keeps one capability, CAP_DAC_OVERRIDE. That gives nothing away: only root can connect.
A user namespace would do too, but Docker refuses those by default.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG, PR_SET_SECUREBITS, PR_SET_NO_NEW_PRIVS, PR_CAP_AMBIENT = 1, 28, 38, 47
PR_CAP_AMBIENT_RAISE = 2
SECBIT_NO_SETUID_FIXUP = 4
CAPABILITY_VERSION_3 = 0x20080522
NEEDED = {"CHOWN": 0, "DAC_OVERRIDE": 1, "KILL": 5, "SETGID": 6, "SETUID": 7, "SETPCAP": 8}


def call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(f"{function}: {os.strerror(ctypes.get_errno())}")


def prctl(*arguments: int) -> None:
    call("prctl", *map(ctypes.c_ulong, (*arguments, 0, 0, 0)[:5]))


def leave_root(uid: int) -> None:
    if sys.platform != "linux":
        raise OSError("that works only on Linux")
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()
    effective, inheritable = 0, 2
    call("capget", header, sets)
    if missing := [name for name, bit in NEEDED.items() if not sets[effective] >> bit & 1]:
        raise OSError(f"missing capabilities: {', '.join(missing)}")
    sets[inheritable] = 1 << NEEDED["DAC_OVERRIDE"]
    call("capset", header, sets)
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, NEEDED["DAC_OVERRIDE"])
    # Otherwise setuid() drops the capability, and access(), which PostgreSQL calls on its programs, ignores it.
    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)


def main(uid: int, command: list[str]) -> None:
    if os.geteuid() == 0:
        try:
            leave_root(uid)
        except OSError as error:
            sys.exit(
                f"PostgreSQL cannot be started from root here ({error}). "
                "Run as an ordinary user, or set PNRELABEL_DATABASE_URL."
            )
    if sys.platform == "linux":
        prctl(PR_SET_PDEATHSIG, signal.SIGINT)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
