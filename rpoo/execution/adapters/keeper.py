"""The parent of one system. It runs as a script: `keeper.py CONTROL STDIN STDOUT STDERR PROGRAM...`.

It tells the runner on the socket CONTROL how the system started and ended. A byte on that socket
asks it to stop the system and all that the system started. If the socket closes instead, as it does
however the runner dies, it kills them at once.
There is one for each case, so it imports little.
"""

import os
import select
import signal
import sys
import time

END_OF_INPUT_GRACE = 0.1
SIGTERM_GRACE = 0.5
_PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    def __init__(self, control: int) -> None:
        self._control = os.dup(control)  # a low number, as `select` needs, and not inherited
        os.close(control)
        self._system = 0
        self._signals, wakeup = os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)
        if sys.platform == "linux":
            import ctypes

            # Orphans become our children, even those with a session of their own.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    def keep(self, streams: list[int], command: list[str]) -> None:
        for stream in streams:
            os.set_inheritable(stream, False)
        try:
            self._system = os.posix_spawnp(
                command[0],
                command,
                os.environ,
                file_actions=[(os.POSIX_SPAWN_DUP2, stream, n) for n, stream in enumerate(streams)],
                setpgroup=0,
                setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
            )
        except OSError as error:
            self._tell(error.errno or 1)
            return
        for stream in streams:
            os.close(stream)
        self._tell(0)
        while self._control not in select.select([self._control, self._signals], [], [])[0]:
            os.read(self._signals, 4096)
            self._reap()
        if self._runner_lives():
            if self._all_end_within(END_OF_INPUT_GRACE) and sys.platform == "linux":
                return
            self._signal(signal.SIGTERM)
            self._all_end_within(SIGTERM_GRACE)
        self._kill_all()

    def _runner_lives(self) -> bool:
        try:
            return bool(os.read(self._control, 1))
        except OSError:
            return False

    def _kill_all(self) -> None:
        # Each round makes orphans of the next generation. One that we may not kill is given up.
        for _ in range(500):
            self._signal(signal.SIGKILL)
            if self._all_end_within(0.01):
                return

    def _signal(self, number: int) -> None:
        for target in [-self._system, *_children_outside(self._system)]:
            try:  # noqa: SIM105
                os.kill(target, number)
            except OSError:
                pass

    def _all_end_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self._reap():
            if (left := deadline - time.monotonic()) <= 0:
                return False
            if select.select([self._signals], [], [], left)[0]:
                os.read(self._signals, 4096)
        return True

    def _reap(self) -> bool:
        """Whether any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._system:
                    self._tell(os.waitstatus_to_exitcode(ended[1]))
        except ChildProcessError:
            return False
        return True

    def _tell(self, number: int) -> None:
        try:  # noqa: SIM105
            os.write(self._control, number.to_bytes(2, signed=True))
        except OSError:
            pass


def _children_outside(group: int) -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
                _, parent, its_group = file.read().rpartition(b")")[2].split()[:3]
        except (OSError, ValueError):
            continue
        if int(parent) == os.getpid() and int(its_group) != group:
            found.append(int(name))
    return found


if __name__ == "__main__":
    control, *streams = map(int, sys.argv[1:5])
    Keeper(control).keep(streams, sys.argv[5:])
    os._exit(0)
