"""The child process that holds a llama.cpp server. `llama.py` runs this file as a script.

They exchange lines of JSON. The parent sends the settings, and gets the server's address, or null
if the model did not load. For each request it then gets lists of chunks, and answers each list
with whether to stop. Last comes a string, which is empty unless the library raised an error.
"""

import json
import os
import sys
from typing import Any

_BATCH_TOKENS = 64
"""A request can be stopped only between batches."""
_PROMPT_CACHE_MB = 1024
_MOST_THREADS = 8


def _threads() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    # Off Linux, waiting threads always spin, so they need cores to spare.
    return min((os.cpu_count() or 1) // 2 or 1, _MOST_THREADS)


def _load(path: str, name: str, key: str, context: int) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = path
    params.model_alias = {name}
    params.api_keys = [key]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.verbosity = -1
    params.n_ctx = context
    params.n_batch = params.n_ubatch = _BATCH_TOKENS
    params.cpuparams_batch.n_threads = _threads()
    # Threads meet hundreds of times for each token written, so one busy core stalls them all.
    params.cpuparams.n_threads = _threads() - 1 or 1
    # So that each request starts from the best of all earlier prompts, and not just the last.
    params.slot_prompt_similarity = 0
    params.cache_ram_mib = _PROMPT_CACHE_MB
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        return None


def _ask_parent(message: object) -> Any:
    try:
        print(json.dumps(message), file=to_parent, flush=True)
        return json.loads(sys.stdin.readline())
    except (OSError, ValueError):
        os._exit(0)  # The parent is gone. A normal exit would wait for llama.cpp's threads.


if __name__ == "__main__":
    # Anything that llama.cpp prints goes to standard error, where it cannot garble a message.
    to_parent = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    server = _load(**json.loads(sys.stdin.readline()))
    request = _ask_parent(server and str(server.listening_address))
    while True:
        try:
            server.handle_chat_completions(
                request, lambda chunk: _ask_parent(chunk if isinstance(chunk, list) else [chunk])
            )
            failure = ""
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
        request = _ask_parent(failure)
