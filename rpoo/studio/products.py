"""What a tab has a command make. It is read from that command's own output and files."""

from __future__ import annotations

import shlex
import zlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import ClassVar

from rpoo._support.errors import InputError
from rpoo._support.files import writing
from rpoo.studio.job import Job, for_the_page
from rpoo.studio.journal import Ended
from rpoo.studio.project import MADE, Edition, Input, Json, Project, uploaded

MAX_LISTED = 200
# A command's own advice waits for many states, which a slow model takes minutes to reach.
SECONDS_TO_ADVICE = 10
ENDLESS = (
    "If the model has no bound, this may never end. A purpose that avoids more events needs fewer states, "
    "and “First case found” stops at the first."
)


class Product:
    name: ClassVar[str]
    """The page's name for this kind."""
    title: ClassVar[str]
    """For its job."""
    advice: ClassVar[str] = ""
    """For a job that takes long."""
    has_partial_results: ClassVar[bool] = False
    """Whether a cancelled job's output counts."""
    most_kept: ClassVar[int] = 16 * 2**20
    """Larger files, in bytes, stay out of the journal."""

    def __init__(
        self, project: Project, edition: Edition, words: Sequence[str], inputs: Sequence[Input]
    ) -> None:
        """`words` start the command, and the files that it reads follow."""
        self.project, self.meaning, self._words, self.inputs = project, edition.meaning, words, list(inputs)
        self.job: Job | None = None
        self.ended: Ended | None = None
        self._stack = ExitStack()
        copies = {Path(str(at), each.path.name): each.content for at, each in enumerate(inputs)}
        self._folder = self._stack.enter_context(project.scratch(copies))
        self._copies = [self._folder / path for path in copies]
        self.made = self._folder / MADE
        self.made.mkdir()
        self.file = self.made / self.file_name

    @property
    def file_name(self) -> str:
        raise NotImplementedError

    def _arguments(self, inputs: Sequence[Path], output: Path) -> list[str]:
        return self.project.arguments(*self._words, *inputs, "-o", output)

    def _shown_arguments(self, inputs: Sequence[Path]) -> list[str]:
        return self._arguments(inputs, Path(self.file_name))

    def start(self) -> None:
        self.job = Job(self._arguments(self._copies, self.file), self._folder)

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    def discard(self) -> None:
        self.cancel()
        self._stack.close()

    def ending(self) -> Ended:
        if self.job is None:
            return Ended(self.name, "The studio was stopped before this ended.")
        if self.job.cancelled and not self.has_partial_results:
            return Ended(self.name, self.job.remarks)
        files = list(self.made.iterdir())
        fit = sum(file.stat().st_size for file in files) <= self.most_kept
        kept = {file.name: zlib.compress(file.read_bytes()) for file in files} if fit else None
        return Ended(self.name, self.job.remarks, self.job.result, kept)

    def unpack(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with writing(self.made / uploaded(name)) as file:
                try:
                    file.write(zlib.decompress(content))
                except zlib.error:
                    raise InputError(f"{name} is damaged") from None

    @property
    def result(self) -> str:
        return self.ended.result if self.ended else ""

    @property
    def remarks(self) -> str:
        return self.plain(self.ended.remarks) if self.ended else ""

    @property
    def has_result(self) -> bool:
        return self.ready

    @property
    def ready(self) -> bool:
        """Whether its file is there to download."""
        return bool(self.result) and self.file.exists()

    def final_file(self) -> Path:
        return self.file

    def is_made_from(self, edition: Edition, contents: Sequence[bytes]) -> bool:
        return edition.meaning == self.meaning and list(contents) == [each.content for each in self.inputs]

    def rename(self, saved: Input) -> None:
        """The user has saved what may be one of its inputs."""
        self.inputs = [saved if each.content == saved.content else each for each in self.inputs]

    def view(self, edition: Edition, contents: Sequence[bytes]) -> Json:
        """It is given what it would be made from now."""
        places = self.project.places(self.inputs)
        shown: Json = {"command": shlex.join(["rpoo", *self._shown_arguments([path for path, _ in places])])}
        if not self.ended:
            return shown | {"running": True, "report": self.news} | self._so_far()
        return shown | {
            "unsaved": [str(path) for path, is_there in places if not is_there],
            "stale": not self.is_made_from(edition, contents),
            "ready": self.ready,
            "report": self.plain(self.ended.remarks + for_the_page(self.result)),
            **(self._outcome() if self.has_result else {"failed": True, "report": self.remarks}),
        }

    @property
    def news(self) -> str:
        """Of its job, while that runs."""
        if not self.job:
            return ""
        advice = self.advice * (self.job.seconds >= SECONDS_TO_ADVICE)
        return self.plain(f"{self.job.progress}\n{self.job.warnings}{advice}")

    def _so_far(self) -> Json:
        return {}

    def _outcome(self) -> Json:
        raise NotImplementedError

    def plain(self, text: str) -> str:
        return self.project.without_scratch(text).strip()
