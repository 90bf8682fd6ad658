"""Each input in Inputs/faults says how to run it (COMMAND), and what is then printed (CHECK)."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

failed = []
for path in sorted(Path(__file__).parent.glob("Inputs/faults/*")):
    text = path.read_text()
    with tempfile.TemporaryDirectory() as folder:
        command = re.search(r"COMMAND: (.*)", text)[1]
        command = command.replace("%s", f"'{path}'").replace("%t", f"{folder}/t.spv")
        script = ["bash", "-o", "pipefail", "-c", f"({command}) 2>&1"]
        done = subprocess.run(script, stdout=subprocess.PIPE, check=False)
    is_right = done.returncode == ("error: " in text)
    if "CHECK" in text:
        is_right &= subprocess.run(["FileCheck", path], input=done.stdout).returncode == 0
    if not is_right:
        failed.append(path.name)
        print(path.name, done.returncode, done.stdout.decode(errors="replace"), sep="\n")
sys.exit(f"failed: {failed}" if failed else 0)
