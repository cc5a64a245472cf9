"""The signals by which a user, a terminal or a batch system asks a process to end."""

import signal

ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGINT") if hasattr(signal, name)
]
