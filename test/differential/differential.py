"""Runs random modules through stock mlir-opt and through ours, and compares the results.

    differential.py memref|layout|map [--seed N] [--count N]

A generator yields Cases. One with an `excuse` touches a documented difference
(docs/differences.md), so stock never sees it, but our output must still verify.
"""

import argparse
import difflib
import hashlib
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict

import layout_cases
import map_cases
import memref_cases

GENERATORS = {"memref": memref_cases, "layout": layout_cases, "map": map_cases}
OP = re.compile(r'(?:(%\w+)(?::\d+)? = )?"([\w.]+)"')
VALUE = re.compile(r"%\w+")
CAST = "builtin.unrealized_conversion_cast"
PURE = re.compile(
    r"arith\.|memref\.(cast|reinterpret|memory_space|subview|extract)"
    r"|spirv\.(?!Load|Store|Atomic|EXT|Copy|Variable|Global|Return|func|module)"
)


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def normal_form(module):
    """The ops that have effects, in order, with each operand named by how it is computed."""
    names, lines = {}, []
    for line in map(str.strip, module.splitlines()):
        op = OP.match(line)
        if not op:
            names.update(
                (name, f"arg{len(lines)}.{n}") for n, name in enumerate(VALUE.findall(line))
            )
        text = VALUE.sub(lambda use: names[use[0]], line[op.start(2) :] if op else line)
        if op and op[2] == CAST:
            # A chain of casts means what one cast from its start would.
            start = text.split("(")[1].split(")")[0].split(" as ")[0]
            names[op[1]] = f"{start} as {digest(text.split(') -> ')[-1])}"
            continue
        if op and PURE.match(op[2]):
            names[op[1]] = digest(text)
            continue
        if op and op[1]:
            names[op[1]] = f"result{len(lines)}"
        lines.append(text)
    return lines


def run(tool, cases, cleanup):
    """Each case's output by number; a case that fails has none."""
    groups, outputs = defaultdict(list), {}
    for number, case in cases.items():
        groups[case.pipeline].append(case.text.replace("@CASE", f"@case{number}"))
    for pipeline, texts in groups.items():
        if cleanup:
            pipeline = pipeline.removesuffix(")") + ",canonicalize,cse)"
        command = [tool, f"--pass-pipeline={pipeline}", "--split-input-file"]
        command += ["--allow-unregistered-dialect", "--mlir-print-local-scope"]
        command += ["--mlir-print-op-generic"]
        done = subprocess.run(
            command, input="// -----\n".join(texts), capture_output=True, text=True
        )
        if done.returncode not in (0, 1):
            sys.exit(f"{tool} crashed:\n{done.stderr[-2000:]}")
        for chunk in done.stdout.split("// -----"):
            if found := re.search(r'sym_name = "case(\d+)"', chunk):
                outputs[int(found[1])] = chunk.strip()
    return outputs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=GENERATORS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000)
    cli = parser.parse_args()
    generator = GENERATORS[cli.kind]
    cases = {n: generator.generate(random.Random(f"{cli.seed}/{n}")) for n in range(cli.count)}
    comparable = {n: case for n, case in cases.items() if not case.excuse}
    cleanup = cli.kind == "memref"
    stock, ours = run("stock-mlir-opt", comparable, cleanup), run("mlir-opt", cases, cleanup)

    tally, wrong = Counter(), []
    for number, case in cases.items():
        theirs, mine = stock.get(number), ours.get(number)
        if (mine is None) != case.fails:
            wrong.append(number)
        elif case.excuse:
            tally[f"excused: {case.excuse}"] += 1
        elif normal_form(theirs or "") != normal_form(mine or ""):
            wrong.append(number)
        else:
            tally["agreed"] += 1
            tally["agreed, and changed"] += bool(re.search(generator.CHANGED, mine or ""))

    for number in wrong[:3]:
        print(f"=== case {number}: {cases[number].pipeline}\n{cases[number].text}")
        both = [outputs.get(number, "(failed)").splitlines() for outputs in (stock, ours)]
        print(*difflib.unified_diff(*both, "stock", "ours", lineterm="", n=0), sep="\n")
    for outcome, count in sorted(tally.items()):
        print(f"{count:6} {outcome}")
    if wrong:
        sys.exit(f"{len(wrong)} of {cli.count} cases differ")
    if tally["agreed, and changed"] < cli.count / 5:
        sys.exit("too few of the cases exercised the pass")


if __name__ == "__main__":
    main()
