"""The system under test. It knows nothing of rpoo."""

TRIES = 3


class Blocked(Exception):
    pass


class Locker:
    def __init__(self, code: int) -> None:
        self._code = code
        self.tries = TRIES

    def enter(self, code: int) -> bool:
        """Whether it opens."""
        if self.tries == 0:
            raise Blocked
        if code != self._code:
            self.tries -= 1
            return False
        self.tries = TRIES  # Remove this line, and run pytest again.
        return True

    def turn_key(self) -> None:
        self.tries = TRIES
