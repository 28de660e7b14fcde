"""Script: `supervisor.py LOCK_FD COMMAND...` runs a server in the background until it has no users.

It runs in the folder of the lock files, which `embedded` describes.
"""

import fcntl
import os
import signal
import subprocess
import sys
import threading
import time


def lock(name: str) -> None:
    """Wait for a lock, then hold it until this process ends."""
    fcntl.flock(os.open(name, os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)


def stop_when_unused(server: subprocess.Popen[bytes]) -> None:
    lock("users.lock")
    # SIGINT is PostgreSQL's fast shutdown. It is repeated because a server that is still starting can miss it.
    while True:
        server.send_signal(signal.SIGINT)
        time.sleep(1)


def main(server_lock: int, command: list[str]) -> None:
    # The caller may end long before the server, and should not be left with a child to wait for.
    if os.fork() == 0:
        lock("supervisor.lock")
        server = subprocess.Popen(command, pass_fds=[server_lock])
        threading.Thread(target=stop_when_unused, args=[server], daemon=True).start()
        server.wait()
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
