"""What the brute force has found, each in a small model."""

import pytest

import rpoo

POLLING = """
class Server(client: Client) {
  place busy = 1
  place poll
  transition start { empty poll  do who?start()  put poll after 0ms }
  transition again { read busy  take due poll  put poll after 0ms }
  transition free  { take busy  do who?free() }
  transition done  { empty busy  take due poll  do client.done() }
}
environment class Client(s: Server) connected {
  transition start { do s!start() }
  transition free  { do s!free() }
}
system { s = Server(client)  client = Client(s) }
"""


@pytest.mark.parametrize(("ending", "expected"), [(["s:client.done()", "LOCK"], "PASS"), (["LOCK"], "FAIL")])
def test_a_livelock_through_a_timer_of_no_length_lets_virtual_time_pass(ending, expected):
    lines = ["client:s.start()", "LOCK", "WAIT 1", "LOCK", "client:s.free()", *ending]
    judgement = rpoo.judge(rpoo.parse_model(POLLING), lines, virtual_time=True)
    assert (judgement.verdict, judgement.steps) == (expected, len(lines))


ASKING = """
class Server(user: User) {
  place lease
  transition start { empty lease  do user?start()  put lease after 1s }
  transition ask   { take due lease  do user!sure() }
  transition renew { do user?yes() & user.renewed() }
}
environment class User(s: Server) {
  transition start  { do s!start() }
  transition answer { do s?sure() & s.yes() }
  transition hear   { do s?renewed() }
}
system { s = Server(user)  user = User(s) }
"""


@pytest.mark.parametrize(("reply", "expected"), [(["s:user.renewed()"], "PASS"), ([], "FAIL")])
def test_the_input_that_ends_an_event_excuses_no_silence_after_it(reply, expected):
    lines = ["user:s.start()", "LOCK", "WAIT 1", "s:user.sure()", "LOCK", "user:s.yes()", *reply, "LOCK"]
    assert rpoo.judge(rpoo.parse_model(ASKING), lines, virtual_time=True).verdict == expected


GREETING = """
class Server(user: User) {
  place fresh = 1  place unsaid = 1  place session
  transition open  { take fresh  put session after 1min }
  transition greet { take unsaid  do user.hello() }
  transition ask   { read session  do user?ask() & user.told() }
}
environment class User(s: Server) {
  transition ask  { do s!ask() }
  transition hear { do s?* }
}
system { s = Server(user)  user = User(s) }
"""


@pytest.mark.parametrize(("last", "expected"), [("s:user.told()", "PASS"), ("s:user.hello()", "FAIL")])
def test_an_input_is_specified_while_the_timer_that_it_needs_is_about_to_start(last, expected):
    lines = ["@0 user:s.ask()", "@0.1 s:user.hello()", f"@0.2 {last}"]
    assert rpoo.judge(rpoo.parse_model(GREETING), lines).verdict == expected
