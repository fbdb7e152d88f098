import json

import pytest

MODEL = """
class Token {}
class Api(user: User) {
  place live: Token
  transition login  { do user?login() & t = new Token() & user.token({id: t, uses: 1})  put live(t) }
  transition get    { read live(t)  do user?get(t) & user.status(200) }
  transition denied { empty live(t)  do user?get(t) & user.status(401) }
  transition logout { take live(t)  do user?logout(t) & user.status(204) }
}
environment class User(api: Api) {
  place turn = 1
  place logins = 2
  place known: Token
  transition login  { take turn, logins  do api!login() }
  transition get    { take turn  read known(t)  do api!get(t) }
  transition logout { take turn  read known(t)  do api!logout(t) }
  transition token  { do api?token({id: t})  put known(t), turn }
  transition status { do api?status(_)  put turn }
}
system { api = Api(user)  user = User(api) }
"""
ADAPTER = """
import secrets, rpoo

class Api(rpoo.BaseAdapter):
    quiet_when_idle = True

    def __init__(self, fault="", form="SECRET{}"):
        self.fault, self.form, self.live, self.count = fault, form, set(), 0

    def new(self):
        self.count += self.fault != "twice"
        return self.count if self.form == "int" else self.form.format(self.count * 1234567)

    def login(self):
        self.live.add(token := self.new())
        self.reply("token", {"id": token, "uses": 2 if self.fault == "uses" else 1})

    def get(self, token):
        if self.fault == "crash":
            raise KeyError(f"no /users/{token}")
        if self.fault == "leak":
            self.reply("token", {"id": self.new(), "uses": 1})
        elif self.fault == "stranger":
            self.reply("oops", self.new())
        elif self.fault == "echo":
            self.reply("status", f"Bearer {token}")
        else:
            self.reply("status", 200 if token in self.live or self.fault == "stale" else 401)

    def logout(self, token):
        self.live.discard(token)
        self.reply("status", 204)
"""
FAULTS = ["stale", "twice", "uses", "crash", "leak", "stranger", "echo"]


@pytest.mark.parametrize(
    ("fault", "form"),
    [
        *((fault, "SECRET.{}.it's/x") for fault in FAULTS),
        *((fault, "SECRET{}x") for fault in FAULTS),
        ("stale", "int"),
        ("twice", "int"),
    ],
)
@pytest.mark.slow
def test_no_report_has_a_systems_name_and_the_trace_replays(fault, form, cli, write, tmp_path):
    model, adapter = write("tokens.rpoo", MODEL), write("api.py", ADAPTER)
    test = [
        "test",
        model,
        "--adapter",
        f"{adapter}:Api",
        "-O",
        f"form={form}",
        "--failures",
        tmp_path / "out",
    ]
    faulty = [*test, "-O", f"fault={fault}"]
    reports = ["--junit", tmp_path / "out.xml", "--html", tmp_path / "out.html"]
    shown = cli(*faulty, "--seed", 1, "--model-names", "--shrink-seconds", 0, *reports)
    fields = cli(*faulty, "--seed", 1, "--model-names", "--json")
    [trace] = (tmp_path / "out").iterdir()
    files = [path.read_text() for path in (trace, *reports[1::2])]
    assert shown.status == fields.status == 1
    assert "SECRET" not in "".join([*shown[1:], *fields[1:], *files])
    assert "id:Token#1" in str(json.loads(fields.out)["cases"][0]["trace"])
    assert "Token#1" in files[0]
    if fault == "uses":
        assert "allowed  api:user.token({id:Token#1,uses:1})" in shown.out
    assert cli(*faulty, "--replay", trace).status == cli("judge", model, trace).status == 1
    assert cli(*test, "--replay", trace).status == 0
    assert ("SECRET" in cli(*faulty, "--replay", trace).out) == (form != "int")


@pytest.mark.slow
def test_a_journal_has_none_either_and_holds_to_its_options(cli, write, tmp_path):
    model, adapter = write("tokens.rpoo", MODEL), write("api.py", ADAPTER)
    suite, journal = tmp_path / "suite.json", tmp_path / "journal.jsonl"
    assert cli("suite", model, "-o", suite).status == 0
    run = ["run", suite, "--adapter", f"{adapter}:Api", "--model-names", "--jobs", 2, "--journal", journal]
    run += ["--failures", tmp_path, "--shrink-seconds", 0]
    assert cli(*run, "-O", "fault=stale").status == 1
    assert "Token#1" in journal.read_text() and "SECRET" not in journal.read_text()
    assert cli(*run).status == 2
