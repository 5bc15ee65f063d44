import signal

pytest_plugins = ["tests.services"]

# A shell ignores Ctrl-C in what it starts in the background, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
