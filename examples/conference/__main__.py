"""A conference's reviewing system, made of mobile agents.

Each line of input is a person's answer, such as `screen[member]:form_101.finish(1,1)`, and each line
of output is a window on a screen. The line `LOCK` says that all agents are waiting.
"""

import argparse
import os
import re
import signal
import sys

from agency import Agency
from forms import HOME
from network import Network

SITES = (HOME, "member", "reviewer1", "reviewer2")
ANSWER = re.compile(r"screen\[(\w+)\]:(\w+)\.(\w+)\((.*)\)")


def start(agency: Agency) -> int:
    if process := os.fork():
        return process
    try:
        agency.serve()
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        agency.network.report_crash()
        os._exit(1)


def deliver(network: Network, site: str, **letter: object) -> None:
    network.post(site, **letter)
    network.await_quiet()
    print("LOCK", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fail-same-site", action="store_true", help="a move to the present agency fails")
    parser.add_argument("--skip-approver", action="store_true", help="a second approver is left out")
    faults = parser.parse_args()

    network = Network(SITES)
    agencies = [start(Agency(site, network, faults.fail_same_site, faults.skip_approver)) for site in SITES]
    try:
        deliver(network, HOME, message="open")
        for line in filter(None, map(str.strip, sys.stdin)):
            if not (answer := ANSWER.fullmatch(line)) or answer[1] not in SITES:
                sys.exit(f"cannot understand {line!r}")
            site, agent, message, arguments = answer.groups()
            deliver(network, site, to=agent, message=message, arguments=arguments.split(","))
    finally:
        for process in agencies:
            os.kill(process, signal.SIGTERM)
            os.waitpid(process, 0)


if __name__ == "__main__":
    main()
