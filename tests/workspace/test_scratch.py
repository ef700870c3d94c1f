import os
import subprocess
import sys

_EIGHT_THREADS = """
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from ladder.workspace import scratch

ready = Barrier(8)
def home(_):
    ready.wait()
    return scratch.home()
print(len(set(ThreadPoolExecutor(8).map(home, range(8)))))
"""


def test_threads_that_start_together_share_one_parent_folder(tmp_path):
    env = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", _EIGHT_THREADS], env=env, capture_output=True, check=True
    )
    assert int(done.stdout) == 1
