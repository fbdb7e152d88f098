from contextlib import ExitStack
from urllib.parse import urlsplit

from benchmarks.browser import running_studio


class Restartable(ExitStack):
    """A studio that comes back on its port."""

    def __init__(self, model, *options):
        super().__init__()
        self.model, self.options = model, options
        self.address = self.enter_context(running_studio(model, *options))

    def start(self):
        port = str(urlsplit(self.address).port)
        assert self.enter_context(running_studio(self.model, *self.options, "--port", port)) == self.address

    def restart(self):
        self.close()
        self.start()
