"""A selected suite."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rpoo._support.files import TextFile
from rpoo.studio.products import ENDLESS, MAX_LISTED, Product
from rpoo.studio.project import Input, Json
from rpoo.suites.cases.source import SourceAutomaton
from rpoo.suites.file.storing import read_suite, write_suite
from rpoo.suites.origin import made_from, moved
from rpoo.suites.suite import Case, Suite


class Cases(Product):
    name, title, advice = "suite", "Select cases", ENDLESS

    @property
    def file_name(self) -> str:
        return f"{(self.inputs[0].path if self.inputs else self.project.path).stem}.json"

    @cached_property
    def suite(self) -> Suite:
        return read_suite(self.file)

    @property
    def listed(self) -> Sequence[Case]:
        return self.suite.cases[:MAX_LISTED]

    def final_file(self) -> Path:
        """As the command would write it from the user's own files."""
        suite, files = self.suite, {"specification": self.project.path}
        for path, _ in self.project.places(self.inputs):
            suite, files["purpose"] = _with_purpose_named(suite, path.name), path
        assert suite.origin
        write_suite(moved(made_from(suite, suite.origin, files), None, self.file_name), self.file)
        return self.file

    @cached_property
    def as_input(self) -> Input:
        return Input(Path(self.file_name), self.final_file().read_bytes(), uploaded=True)

    def rename(self, saved: Input) -> None:
        super().rename(saved)
        vars(self).pop("as_input", None)

    def _outcome(self) -> Json:
        listed = [{"name": case.name, "plan": list(map(str, case.plan))} for case in self.listed]
        return {"cases": listed, "unlisted": len(self.suite.cases) - len(listed)}


def _with_purpose_named(suite: Suite, name: str) -> Suite:
    game = suite.game
    if game and isinstance(product := game.product, SourceAutomaton) and product.purpose:
        game = replace(game, product=replace(product, purpose=TextFile(name, product.purpose.text)))
    return replace(suite, purpose=name, game=game)
