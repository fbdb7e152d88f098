"""Connects eliza.rpoo to NLTK's Eliza. The option `fault` plants one that the model alone cannot see."""

from __future__ import annotations

from nltk.chat.eliza import pairs
from nltk.chat.util import Chat, reflections

import rpoo


class Eliza(rpoo.BaseAdapter):
    quiet_when_idle = True

    def __init__(self, fault: bool = False) -> None:
        self._fault = fault

    def reset(self) -> None:
        # Eliza picks one of a rule's answers at random. With only the first, a run repeats itself.
        self._chat = Chat([(pattern, answers[:1]) for pattern, answers in pairs], reflections)
        self._last = ""

    def say(self, text: str) -> None:
        # The fault: a cache that looks only at the first word gives the last answer again.
        if not (self._fault and self._last.split()[:1] == text.split()[:1]):
            self._last = text
        self.reply("answer", self._chat.respond(self._last))
