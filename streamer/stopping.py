"""Turns Ctrl-C and SIGTERM into a request to finish the work in hand."""

import signal
import threading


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
