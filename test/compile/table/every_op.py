"""Fails if the installed MLIR has an op, in a dialect that kernels take, that no test accounts for.

An op is accounted for if a row of the table, a kernel in ../Inputs or one of `SCRIPTS` executes
it, or if refusals.py lists it. Then the compiler must refuse it, by its name.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from packing import Trial
from refusals import PARAMETERS, REFUSALS
from run import all_rows
from running import TARGETS, kernels, pack

DIALECTS = ["Arith", "Math", "Index", "UB", "Complex", "Vector", "Affine", "SCF", "ControlFlow"]
DIALECTS += ["Func", "GPU", "MemRef"]
#: These write and run kernels of gpu ops, which need more than one invocation.
SCRIPTS = ["collectives.py", "matrices.py"]
FOLDER = Path(__file__).parents[1]
LLVM = Path(shutil.which("mlir-tblgen")).resolve().parents[1]
RICH = TARGETS[1]


def installed_ops():
    """Returns the installed ops. It reads the headers, as a few ops are in no .td file."""
    ops = set()
    for dialect in DIALECTS:
        headers = (LLVM / "include/mlir/Dialect" / dialect / "IR").glob("*.h*")
        text = "".join(header.read_text() for header in headers)
        found = re.findall(r'getOperationName\(\) \{\s*return [^"]*"([\w.]+)"', text)
        assert found, f"{LLVM} has no ops of {dialect}"
        ops.update(found)
    return ops


def executed_ops():
    """Returns the ops that tests run. MLIR's generic form shows each by its full name, implicit
    terminators too.
    """
    rows = {row.name: row for row in all_rows() if not row.lacks(RICH)}.values()
    modules = [RICH.module(pack([[Trial(row)] for row in rows]))]
    modules += [source.read_text() for source in FOLDER.glob("Inputs/*.mlir")]
    command = [LLVM / "bin/mlir-opt", "--split-input-file", "--mlir-print-op-generic"]
    generic = subprocess.check_output(command, input="\n// -----\n".join(modules), text=True)
    # Only what is inside a gpu.module runs.
    inside = re.findall(r'^( *)("gpu\.module".*?^\1\})', generic, re.DOTALL | re.MULTILINE)
    ops = {op for _, text in inside for op in re.findall(r'"([\w.]+)"\(', text)}
    for script in SCRIPTS:
        ops.update(re.findall(r"gpu\.\w+", (FOLDER / script).read_text()))
    return ops


def complaint_about(use, work):
    source, size = Path(work, "refused.mlir"), "known_block_size = array<i32: 32, 1, 1>"
    kernel = f"gpu.func @main({PARAMETERS}) kernel attributes {{{size}}} {{\n{use}\ngpu.return }}"
    source.write_text(RICH.module([kernel]))
    try:
        kernels.build(source, Path(work, "refused.spv"))
    except ValueError as error:
        return "\n".join(re.findall("error: (.*)", str(error))) or str(error)
    return "it compiles"


def faults(work):
    installed, executed = installed_ops(), executed_ops()
    refused = {op: use for refusal in REFUSALS for op, use in refusal.uses.items()}
    for op in sorted(installed - executed - set(refused)):
        yield f"{op} is neither executed by a test nor listed as refused"
    for op, use in refused.items():
        if op not in installed or op in executed:
            yield f"{op} is listed as refused, but it is executed or does not exist"
        if use and f"cannot lower '{op}'" not in (complaint := complaint_about(use, work)):
            yield f"{op} must be refused by its name: {complaint}"
    print(f"{len(installed & executed)} of {len(installed)} ops are executed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit("\n".join(faults(scratch)) or None)
