"""Run a script on a private Ray instance that stays on loopback: python run_locally.py SCRIPT [ARGUMENT...]"""

import os
import runpy
import sys
import tempfile
from pathlib import Path

LOGICAL_CPUS = 3
OBJECT_STORE_BYTES = 200_000_000


def main(script: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks cloud metadata servers where it runs, even with usage statistics off.
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        os.environ["HOME"] = home
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        # Despite its name this works on Linux. Otherwise Ray replaces 127.0.0.1 by its route to a public DNS server.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

        import ray  # It reads the environment when it is imported.

        with ray.init(
            address="local",
            include_dashboard=False,
            num_cpus=LOGICAL_CPUS,
            num_gpus=0,
            resources={"TPU": 0},  # A TPU would be looked up on a metadata server too.
            object_store_memory=OBJECT_STORE_BYTES,
            _node_ip_address="127.0.0.1",
            _temp_dir=home,
        ):
            runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    del sys.argv[0]
    main(sys.argv[0])
