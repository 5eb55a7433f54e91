"""The command in a process of its own, forked from one that has paid for the slow imports once."""

import multiprocessing
import os
import resource
import signal
import sys
import uuid
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["litellm", "openai.resources", "dspy", "scipy.stats"])


class Command:
    """`largest_file` stands for a full disk. `die_on_write` is a kill -9 just before that file would be whole."""

    def __init__(self, *arguments, home=None, largest_file=None, die_on_write=None):
        environment = {**os.environ, **({"METAPROMPTS_HOME": str(home)} if home else {})}
        self._log = Path(f"log-{uuid.uuid4().hex}").absolute()
        work = ([*map(str, arguments)], environment, self._log, largest_file, die_on_write)
        self._process = _forks.Process(target=_run, args=work, daemon=True)
        self._process.start()

    def signal(self, number):
        os.kill(self._process.pid, number)

    def wait(self):
        """The exit code, with `out` and `err` set."""
        self._process.join(240)
        if self._process.is_alive():
            self._process.kill()
            raise TimeoutError("The command hung.")
        self.out, self.err = (self._log.with_suffix(suffix).read_text() for suffix in (".out", ".err"))
        assert "Traceback" not in self.err, self.err
        return self._process.exitcode


def _run(arguments, environment, log, largest_file, die_on_write):
    from metaprompts.cli import main

    os.environ.clear()
    os.environ.update(environment)
    for descriptor, suffix in ((1, ".out"), (2, ".err")):
        os.dup2(os.open(log.with_suffix(suffix), os.O_WRONLY | os.O_CREAT), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if die_on_write:

        def watch(event, details):
            if event == "os.rename" and Path(details[1]).name == die_on_write:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(watch)
    sys.argv = ["metaprompts", *arguments]
    main()
