"""Two real Ray nodes that share no suite with the driver, and hold a key that it lacks.

Ray looks up its own address through a public one, asks cloud metadata services where it runs, and
reports to its maker. All three are off here, and the nodes start only where there is no network.
"""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager

KEY_NAME, KEY = "WORKER_API_KEY", "a-key-that-only-workers-have"
SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system: use only 127.0.0.1.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none",  # Or it reports that reporting is off.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "a-token-for-the-test-cluster",
    "RAY_health_check_period_ms": "200",
    "RAY_health_check_initial_delay_ms": "0",
}


@contextmanager
def two_nodes(unshared):
    """Yields the address. To the nodes, the folder `unshared` is empty."""
    view = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", unshared, "--die-with-parent"]
    command = [*view, sys.executable, __file__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=os.environ | {KEY_NAME: KEY}, **pipes) as nodes:
        yield next(line.split()[1] for line in nodes.stdout if line.startswith("ready "))


def _serve():
    from pathlib import Path

    from ray.cluster_utils import Cluster

    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    # With this file, it does not ask which cloud it is in.
    (Path.home() / "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(
            num_cpus=1, num_gpus=0, node_ip_address="127.0.0.1", include_dashboard=False
        )
    [raylet] = cluster.head_node.all_processes["raylet"]
    (Path.home() / "head").write_text(str(raylet.process.pid), encoding="utf-8")
    print("ready", cluster.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _serve()
