"""An agency: the process that hosts forms at one site, and shows them on that site's screen."""

import os
import sys
from dataclasses import asdict, dataclass, field

from forms import HOME, Form
from network import Network


@dataclass
class Agency:
    site: str
    network: Network
    fail_same_site: bool
    skip_approver: bool
    guests: dict[str, Form] = field(default_factory=dict)

    def serve(self) -> None:
        for letter in self.network.letters(self.site):
            match letter:
                case {"form": state}:
                    self.admit(Form(**state))
                case {"message": "open"}:
                    self.show("coordinator", "show()")
                case {"message": "generate_forms", "arguments": [site, count]}:
                    self.send_out(Form(review=1, reviews_wanted=int(count)), site)
                case {"to": name, "message": message, "arguments": arguments} if name in self.guests:
                    self.answer(self.guests[name], message, arguments)
                case _:
                    print(f"{self.site}: nobody here takes {letter}", file=sys.stderr)

    def send_out(self, form: Form | None, site: str) -> None:
        while form:
            self.move(form, site)
            form = form.clone()

    def admit(self, form: Form) -> None:
        if self.site == HOME:
            self.show("coordinator", f"show_result({form.review},{form.grade})")
        else:
            self.guests[form.name] = form
            self.show(form.name, form.window())

    def answer(self, form: Form, message: str, arguments: list[str]) -> None:
        """The person at this site has answered the form's window."""
        match message, arguments:
            case "forward", [_, site, wants_it_back]:
                if wants_it_back == "true" and not (self.skip_approver and form.approvers):
                    form.approvers.append(self.site)
                self.move(form, site)
            case "finish", [_, grade]:
                form.grade = int(grade)
                self.move(form, form.next_stop())
            case "approve", _:
                self.move(form, form.next_stop())

    def move(self, form: Form, site: str) -> None:
        self.guests.pop(form.name, None)
        if self.fail_same_site and site == self.site:
            print(f"{self.site}: cannot move {form.name} to {site}: it is there already", file=sys.stderr)
        else:
            self.network.post(site, form=asdict(form))

    def show(self, agent: str, window: str) -> None:
        # One write, so that the lines of two agencies never mix.
        os.write(sys.stdout.fileno(), f"{agent}:screen[{self.site}].{window}\n".encode())
