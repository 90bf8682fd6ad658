"""Runs each op on each element type's edge values, and compares with a model in Python.

run.py --op 'arith.(div|rem)si' --type i64 --target bare --form scalar --keep /tmp/failed

The files named *_ops.py list the rows, and row.py says what a row is. formats.py is the arithmetic
of the models, packing.py puts many rows in one kernel, and running.py runs a module of them.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import affine_ops
import cast_ops
import complex_ops
import control_ops
import float_ops
import integer_ops
import memory_ops
import reduction_ops
import vector_ops
from formats import F64, INDEX
from packing import Trial
from running import TARGETS, blamed, failures, on_vulkan, pack
from stock import on_cpu

FAMILIES = [integer_ops, float_ops, cast_ops, complex_ops]
FAMILIES += [vector_ops, reduction_ops, affine_ops, control_ops, memory_ops]
#: The rows take turns among the shapes of a form.
FORMS = {"scalar": [()], "native": [(2,), (4,), (3,)], "odd": [(5,), (2, 2), (1,), (3, 1)]}
#: The driver's time grows faster than a kernel does, and each kernel has a fixed cost too.
LANES_PER_KERNEL, KERNELS_PER_MODULE = 32, 12


def all_rows():
    return [row for family in FAMILIES for row in family.rows()]


def chosen_trials(rows, target, cli):
    for form, shapes in FORMS.items():
        for number, row in enumerate(rows):
            is_chosen = (
                re.search(cli.op, row.name)
                and re.fullmatch(cli.form, form)
                and any(re.fullmatch(cli.type, lane.name) for lane in row.lanes)
            )
            # The third target differs from the bare one only where there is an f64.
            is_new = target.name != "float64" or F64 in row.lanes
            if is_chosen and is_new and (row.is_elementwise or form == "scalar"):
                yield Trial(row, shapes[number % len(shapes)])


def modules_of(trials):
    """Packs trials into modules. Those with the same operand types go together, to share their
    loads.
    """

    def kind(trial):
        return trial.shape, str(trial.row.operands)

    groups, lanes = [[]], 0
    for trial in sorted(trials, key=kind):
        if lanes >= LANES_PER_KERNEL:
            groups.append([])
            lanes = 0
        groups[-1].append(trial)
        lanes += trial.lanes
    step = KERNELS_PER_MODULE
    return [groups[start : start + step] for start in range(0, len(groups), step)]


def unrefused(target, trials, work):
    """Yields the trials that get no error which names the capability that they lack."""
    while trials:
        packed = pack([trials])
        try:
            on_vulkan(target, packed, work)
            complaint = "it compiles"
        except ValueError as error:
            complaint = str(error)
        errors = blamed(complaint, packed, work)
        if not errors:
            yield from ((t, f"wanted an error at the op: {complaint[:200]}") for t in trials)
            return
        for trial, message in errors.items():
            if not any(capability in message for capability in trial.row.lacks(target)):
                yield trial, f"wanted an error that names {trial.row.lacks(target)}: {message}"
        trials = [trial for trial in trials if trial not in errors]


def check(target, trials, work):
    yield from unrefused(target, [trial for trial in trials if trial.row.lacks(target)], work)
    for groups in modules_of([trial for trial in trials if not trial.row.lacks(target)]):
        yield from failures(target, groups, work)


def check_models(trials, work):
    """Runs the trials on stock MLIR, which has a 64-bit index and no arithmetic on 8-bit floats."""

    def is_comparable(row):
        is_about_index = INDEX in row.lanes and re.match(
            "arith|math|index|vector|scf.for ", row.name
        )
        return not is_about_index and not any(t.is_float and t.width == 8 for t in row.lanes)

    for groups in modules_of([trial for trial in trials if is_comparable(trial.row)]):
        yield from failures(None, groups, work, on_cpu)


def main():
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=layout)
    parser.add_argument("--op", default="", help="a regex to find in the row's name")
    parser.add_argument("--type", default=".*", help="a regex for an operand's or result's type")
    parser.add_argument("--target", default=".*", help="a regex for bare, rich or float64")
    parser.add_argument("--form", default=".*", help="a regex for scalar, native or odd")
    parser.add_argument("--keep", type=Path, help="a folder for a kernel of each failure")
    parser.add_argument("--most", type=int, default=40, help="stop after so many failures")
    parser.add_argument("--stock", action="store_true", help="test the models, on the CPU")
    cli = parser.parse_args()
    rows, tried, failed = all_rows(), 0, 0
    with tempfile.TemporaryDirectory() as work:
        for target in TARGETS[:1] if cli.stock else TARGETS:
            if not re.fullmatch(cli.target, target.name):
                continue
            trials = list(chosen_trials(rows, target, cli))
            tried += len(trials)
            found = check_models(trials, work) if cli.stock else check(target, trials, work)
            for trial, reason in found:
                types = " ".join(map(str, dict.fromkeys(trial.row.operands + trial.row.results)))
                title = f"{trial.row.name}, {types}, {target.name}, {trial.form}"
                print(f"{title}: {reason}", flush=True)
                if cli.keep:
                    cli.keep.mkdir(parents=True, exist_ok=True)
                    path = cli.keep / (re.sub(r"\W+", "_", title) + ".mlir")
                    path.write_text(target.module(pack([[trial]])))
                failed += 1
                if failed == cli.most:
                    return f"stopped after {failed} failures"
    print(f"{failed} of {tried} trials fail")
    return bool(failed or not tried)


if __name__ == "__main__":
    sys.exit(main())
