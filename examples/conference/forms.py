"""The review form: a mobile agent, whose whole state fits in a JSON object."""

from dataclasses import dataclass, field, replace

HOME = "chair"


@dataclass
class Form:
    review: int
    reviews_wanted: int
    approvers: list[str] = field(default_factory=list)
    grade: int | None = None

    @property
    def name(self) -> str:
        return f"form_{100 + self.review}"

    def clone(self) -> "Form | None":
        """The form for the next review, if one is wanted."""
        if self.review >= self.reviews_wanted:
            return None
        return replace(self, review=self.review + 1, approvers=[])

    def window(self) -> str:
        """What it shows to the person whom it visits."""
        if self.grade is None:
            return f"show_review({self.review})"
        return f"show_approval({self.review},{self.grade})"

    def next_stop(self) -> str:
        """The way home leads by those who asked to approve, latest first."""
        return self.approvers.pop() if self.approvers else HOME
