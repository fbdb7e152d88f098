"""The defaults that the library, the commands and the pytest plugin share."""

from pathlib import Path

TIMEOUT = 1.0
RETRIES = 3
STEPS = 1_000
SECONDS = 60.0
"""For an on-line test of a timed model in real time."""
SOURCES, SOURCE_STEPS, FOLLOW_UPS = 10, 30, 5
"""For relations."""
SHRINK_SECONDS = 30.0
FAILURES = Path("rpoo-failures")
TASK_SECONDS = 600
