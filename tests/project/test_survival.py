import os
import re
import subprocess
import sys
from pathlib import Path


def test_a_handful_of_kills_and_full_disks_lose_nothing():
    script = Path(__file__).parents[2] / "benchmarks" / "kills.py"
    full_disks = 0 if os.name == "nt" else 5  # Windows has no limit on the size of files
    done = subprocess.run(
        [sys.executable, script, "--kills=5", f"--full-disks={full_disks}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert sum(map(int, re.findall(r"(\d+) cut short", done.stdout))) >= 5 + bool(full_disks)
