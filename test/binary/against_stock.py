"""Stock reads our binaries, and we read stock's, to the IR that stock's own round trip gives.

The arguments are .mlir or .spvasm files, or folders of them.
"""

import argparse
import difflib
import re
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("inputs", nargs="+", type=Path)
parser.add_argument("--ours", nargs="+", default=["mlir-translate"])
parser.add_argument("--stock", nargs=1, default=["stock-mlir-translate"])
CLI = parser.parse_args()
OURS, STOCK = CLI.ours, CLI.stock


def run(tool, *arguments, data):
    command = [*tool, *arguments]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


def read(tool, binary):
    text = binary and run(tool, "--deserialize-spirv", data=binary)
    # The order in which stock makes a branch's constants changes from run to run.
    constants = rb"(?m)(^.* = spirv\.Constant .*\n)+(?=.*spirv\.(BranchConditional|Switch))"
    return text and re.sub(constants, lambda run: b"".join(sorted(run[0].splitlines(True))), text)


def comparisons(path):
    """For each module that stock can translate: its result, and that of each other route."""
    if path.suffix == ".spvasm":
        binary = run(["spirv-as"], "--target-env", "spv1.0", "-", "-o", "-", data=path.read_bytes())
        yield read(STOCK, binary), {"we read it": read(OURS, binary)}
        return
    for module in path.read_bytes().split(b"// -----\n"):
        serialize = ["--no-implicit-module", "--serialize-spirv"]
        theirs, ours = (run(tool, *serialize, data=module) for tool in [STOCK, OURS])
        routes = {"we read stock's": read(OURS, theirs), "stock reads ours": read(STOCK, ours)}
        yield read(STOCK, theirs), routes | {"we read ours": read(OURS, ours)}


def main():
    compared = differences = 0
    for argument in CLI.inputs:
        for path in sorted(argument.iterdir()) if argument.is_dir() else [argument]:
            for expected, routes in comparisons(path):
                compared += bool(expected)
                for route, actual in routes.items():
                    if expected and actual != expected:
                        differences += 1
                        texts = (text.decode().splitlines() for text in [expected, actual or b""])
                        print(*difflib.unified_diff(*texts, str(path), route, n=1), sep="\n")
    print(f"{compared} modules: {differences} differences from stock")
    sys.exit(differences > 0 or compared == 0)


main()
