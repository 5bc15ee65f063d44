"""Jobs that stop together: on Ctrl-C or SIGTERM, or when one of them ends."""

import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

Job = Callable[[threading.Event], None]


def stop_on_signals() -> threading.Event:
    """The first signal sets the event; a second one ends the process at once."""
    stop = threading.Event()

    def request(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # Setting it here could deadlock with the wait that this handler interrupts.
        threading.Thread(target=stop.set).start()

    signal.signal(signal.SIGINT, request)
    signal.signal(signal.SIGTERM, request)
    return stop


def run_together(jobs: Sequence[Job], stop: threading.Event) -> None:
    """The first job to end stops the rest, and its error is raised."""
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job, stop) for job in jobs]
        wait(running, return_when=FIRST_COMPLETED)
        stop.set()
    for job in running:
        job.result()
