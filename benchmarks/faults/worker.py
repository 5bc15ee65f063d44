"""An `absa run` process, forked with its imports done, since a run starts more than a hundred."""

import multiprocessing
import os
import threading
from contextlib import suppress
from dataclasses import replace
from signal import SIGCONT

from streamer.cli import main
from streamer.local.process import free_port
from tests.services import Endpoint

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["streamer.service", "spacy.lang.en", __name__])


class Worker(Endpoint):
    def __init__(self, settings, log):
        super().__init__(free_port())
        self.log = log
        log.touch()
        environment = replace(settings, metrics_port=self.port).environment()
        self._process = _FORKS.Process(target=_run, args=(environment, log))
        self._process.start()

    @property
    def exit_code(self):
        return self._process.exitcode

    def signal(self, number):
        if self.exit_code is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def stop(self, number, patience):
        self.signal(number)
        self.signal(SIGCONT)
        self._process.join(patience)
        self._process.kill()
        self._process.join()


def _run(environment, log):
    os.setsid()  # Ctrl-C is for the benchmark alone.
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    main(["run"])


def _end_with_parent():
    multiprocessing.parent_process().join()
    os._exit(1)
