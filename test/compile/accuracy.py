"""Measures the worst error of each float op on a device, and fails past the bound in docs/math.md.

    accuracy.py [--op REGEX] [--count N] [--seed N] [--lanes N] [--capability NAME]
                [--fast-math] [--verbose]

Vulkan lets a device flush subnormals, so an f32 or f64 result is also right if it would be with
its operands or itself flushed.
"""

import argparse
import itertools
import math
import random
import re
import sys
import tempfile
from math import copysign, inf, isnan
from pathlib import Path

from accuracy_cases import F64, FORMATS, conversion_cases, function_cases, unfolded_cases

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
import kernels

GROUP = 64


def kernel(name, case):
    scalars = [*case.types, case.form.name]
    *types, result = [it if case.lanes == 1 else f"vector<{case.lanes}x{it}>" for it in scalars]
    buffers = [f"memref<{len(case.rows) // case.lanes}x{it}>" for it in [*types, result]]
    arguments = ", ".join(f"%b{number}: {it}" for number, it in enumerate(buffers))
    loads = [f"%x{n} = memref.load %b{n}[%i] : {it}" for n, it in enumerate(buffers[:-1])]
    return f"""
    gpu.func @{name}({arguments}) kernel
        attributes {{known_block_size = array<i32: {GROUP}, 1, 1>}} {{
      %i = gpu.global_id x
      {" ".join(loads)}
      {case.text.format(*types, r=result)}
      memref.store %r, %b{len(types)}[%i] : {buffers[-1]}
      gpu.return
    }}"""


def run(cases, features, options, work):
    """Yields each case with its results. A module's target has only the types that it uses."""
    jobs = []
    by_types = {}
    for number, case in enumerate(cases):
        case.rows += case.rows[:1] * (-len(case.rows) % (GROUP * case.lanes))
        by_types.setdefault(frozenset([*case.types, case.form.name]), []).append(number)
    for group, (types, numbers) in enumerate(by_types.items()):
        needs = {
            "f16": ["Float16", "StorageBuffer16BitAccess"],
            "f64": ["Float64"],
            "i64": ["Int64"],
        }
        capabilities = ["Shader", *features, *(it for ty in types for it in needs.get(ty, []))]
        target = f"#spirv.vce<v1.5, [{', '.join(capabilities)}], []>, #spirv.resource_limits<>"
        source, binary = work / f"{group}.mlir", work / f"{group}.spv"
        body = "".join(kernel(f"k{number}", cases[number]) for number in numbers)
        source.write_text(
            "module attributes {gpu.container_module, spirv.target_env = "
            f"#spirv.target_env<{target}>}} {{ gpu.module @kernels {{ {body} }} }}"
        )
        for entry in kernels.build(source, binary, *options)["entry_points"]:
            case = cases[int(entry["name"][1:])]
            groups = [len(case.rows) // case.lanes // GROUP, 1, 1]
            jobs.append((case, kernels.job(binary, entry, groups, case.buffers(), [])))
    for (case, _), buffers in zip(jobs, kernels.run([job for _, job in jobs]), strict=True):
        yield case, case.results(buffers)


def distance(case, got, wanted):
    """Returns the error in ulp. Infinity counts as the number after the greatest."""
    form = case.form
    if isnan(got) or isnan(wanted):
        return 0 if isnan(got) and isnan(wanted) else inf
    if form.flushed(got) == 0 == wanted and case.op in ("maxnumf", "minnumf"):
        return 0
    if copysign(1, got) != copysign(1, wanted) or (wanted == 0 != got and form != F64):
        return inf
    # A device may flush a result before it rounds that up to a normal number.
    if got == wanted or got == 0 == form.flushed(math.nextafter(wanted, 0)):
        return 0
    step = form.ulp(min(abs(wanted), form.greatest))
    last = form.greatest / step + 1
    return abs(min(abs(got) / step, last) - min(abs(wanted) / step, last))


def error(case, row, got):
    found = distance(case, got, case.reference(*row))
    source = next((it for it in FORMATS if it.name == case.types[0]), case.form)
    if found > 0.5 and any(source.flushed(x) != x for x in row if x == x):
        for flushed in itertools.product(*({x, source.flushed(x)} for x in row)):
            found = min(found, distance(case, got, case.reference(*flushed)))
    return found


def allowed(case, row):
    constant, *slope = re.findall(r"[\d.]+", case.bound)
    return float(constant) + sum(float(it) * min(200, abs(row[0])) for it in slope)


def report(outcomes, is_verbose=False):
    """Prints what is past its bound, and tells if anything is."""
    verdicts = []
    for case, results in outcomes:
        errors = [(error(case, *it), *it) for it in zip(case.rows, results, strict=True)]
        wrong = [it for it in errors if not it[0] <= allowed(case, it[1])]
        verdicts.append(not wrong)
        if wrong or is_verbose:
            worst, row, got = max(wrong or errors, key=lambda it: it[0])
            past = f", {len(wrong)} past {case.bound}" if wrong else ""
            print(f"{case.op} {case.label}: {worst:.2f} ulp{past}; {row} gives {got}")
    print(f"{sum(verdicts)} of {len(verdicts)} are within their bounds")
    return not (verdicts and all(verdicts))


def loosen(case):
    """Keeps the moderate operands and results, of which an approximation gets 7 bits right."""

    def is_moderate(row):
        return all(0.25 <= abs(x) <= 3 for x in [*row, case.reference(*row)])

    case.rows = list(filter(is_moderate, case.rows))
    case.bound = str(2 ** (case.form.precision - 7))


def main(work):
    parser = argparse.ArgumentParser()
    parser.add_argument("--op", default=".*")
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lanes", type=int, default=1, choices=[1, 2, 4])
    parser.add_argument("--capability", action="append", default=[])
    parser.add_argument("--fast-math", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    cases = [*function_cases(options.count, rng), *conversion_cases(options.count, rng)]
    cases += unfolded_cases(options.lanes)
    cases = [case for case in cases if re.fullmatch(options.op, case.op)]
    for case in cases:
        case.lanes = options.lanes
    if options.fast_math:
        cases = [case for case in cases if case.op != "unfolded"]
        for case in cases:
            loosen(case)
    flags = ["--fast-math"] * options.fast_math
    return report(run(cases, options.capability, flags, work), options.verbose)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
