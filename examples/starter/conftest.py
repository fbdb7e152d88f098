import pytest
from locker_adapter import LockerAdapter


@pytest.fixture
def rpoo_system():
    """What the tests in this folder run on. It could as well be a command, or a server's address."""
    return LockerAdapter
