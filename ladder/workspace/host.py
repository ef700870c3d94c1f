"""Whose process this is."""

import threading

OWN_PROCESS = threading.Event()
"""Set by an entry point whose process serves one suite and nothing else."""
