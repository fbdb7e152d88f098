"""Connects the model to the system: a method for each input, which replies with the outputs."""

from locker import Blocked, Locker

import rpoo


class LockerAdapter(rpoo.BaseAdapter):
    quiet_when_idle = True  # The locker only answers, so rpoo need not wait to see that it is silent.

    def reset(self) -> None:
        self.locker = Locker(code=2)

    def enter(self, code: int) -> None:
        try:
            if self.locker.enter(code):
                self.reply("opened")
            else:
                self.reply("wrong", self.locker.tries)
        except Blocked:
            self.reply("blocked")

    def turn_key(self) -> None:
        self.locker.turn_key()
        self.reply("opened")
