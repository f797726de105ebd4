import os
import re
import subprocess
import sys
from pathlib import Path


def test_a_killed_server_and_a_full_disk_lose_no_acknowledged_answer():
    script = Path(__file__).parents[2] / "benchmarks" / "server_kills.py"
    full_disks = 0 if os.name == "nt" else 2  # Windows has no limit on the size of files
    command = [sys.executable, script, "--kills=6", f"--full-disks={full_disks}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(re.search(r"(\d+) answers were acknowledged", done.stdout)[1]) > 0
