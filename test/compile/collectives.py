"""Runs shuffles, rotations, broadcasts and reductions on lavapipe, and compares with a model.

    collectives.py [--all] [--seed N] [TARGET...]

Each kernel runs with subgroups of 8 and of 4 lanes, in a workgroup whose last subgroup is partly
filled. It also stores its own lane and subgroup ids, from which the model takes the subgroups. Each
target gets every op and every type, in seeded pairs; --all takes every pair.
"""

import argparse
import functools
import math
import operator
import os
import random
import struct
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from kernels import agrees, answered, build, job, run

SIZES = (11, 2, 2)
INVOCATIONS = math.prod(SIZES)
CASES_IN_A_KERNEL = 9
WIDE_TYPES = "Int8, Int16, Int64, Float16, Float64"
# Each target's subgroup capabilities, less their prefix, and its others.
TARGETS = {
    "bare": ("", "Float64"),
    "shuffle": ("Shuffle", ""),
    "arithmetic": ("Arithmetic", ""),
    "others": ("Arithmetic ShuffleRelative RotateKHR Ballot", "Float64"),
    "rich": ("Arithmetic Shuffle ShuffleRelative Clustered Ballot", WIDE_TYPES),
}
LETTERS = {"i1": "B", "i8": "B", "i16": "H", "i32": "I", "i64": "Q", "f16": "e", "f32": "f"}
LETTERS |= {"f64": "d", "bf16": "f"}
VECTORS = {"vector<2xi16>": ("i16", 2), "vector<4xf32>": ("f32", 4)}
INTEGER_KINDS = ["add", "mul", "and", "or", "xor", "minui", "minsi", "maxui", "maxsi"]
FLOAT_KINDS = ["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"]
CLUSTERS = [(None, 1), (None, 1), (1, 1), (2, 1), (4, 1), (2, 2), (8, 1), (4, 4), (32, 1)]


@dataclass
class Case:
    op: str
    kind: str
    type: str
    numbers: tuple = ()

    @property
    def lane_type(self):
        return VECTORS.get(self.type, (self.type,))[0]

    @property
    def length(self):
        return VECTORS.get(self.type, (0, 1))[1]

    @property
    def span(self):
        """Returns how many lanes the op assumes that a subgroup has."""
        if self.op == "reduce":
            return (self.numbers[0] or 1) * self.numbers[1]
        return self.numbers[-1] if self.op in ("shuffle", "rotate") else 1


def is_float(ty):
    return "f" in ty


def pack(ty, numbers):
    data = struct.pack(f"<{len(numbers)}{LETTERS[ty]}", *numbers)
    return (
        b"".join(data[at + 2 : at + 4] for at in range(0, len(data), 4)) if ty == "bf16" else data
    )


def unpack(ty, data):
    if ty == "bf16":
        data = b"".join(b"\0\0" + data[at : at + 2] for at in range(0, len(data), 2))
    return [number for (number,) in struct.iter_unpack(f"<{LETTERS[ty]}", data)]


def inputs(case, rng):
    """Returns a case's inputs. Sums and products of these floats are exact in any order."""
    count = INVOCATIONS * case.length
    if not is_float(case.lane_type):
        bits = int(case.lane_type[1:])
        numbers = [rng.getrandbits(bits) for _ in range(count)]
        sparse = [n & rng.getrandbits(bits) & rng.getrandbits(bits) for n in numbers]
        dense = [n ^ (1 << bits) - 1 for n in sparse]
        return {"mul": [n | 1 for n in dense], "or": sparse, "and": dense}.get(case.kind, numbers)
    if case.kind in ("add", "mul"):
        return rng.choices([1.0, -1.0, 2.0, 0.5], [6, 6, 1, 1], k=count)
    away = -1 if case.kind.startswith("max") else 1
    choices = [0.0, -0.0, math.nan, away * 2.5, away * math.inf, -away * 3.0, -away * 0.5]
    return rng.choices(choices, [5, 5, 2, 9, 3, 1, 1], k=count)


def combine(kind, ty, a, b):
    if kind == "first":
        return a
    if kind[:3] not in ("min", "max"):
        result = getattr(operator, f"__{kind}__")(a, b)
        return result if is_float(ty) else result % (1 << int(ty[1:]))
    choose = min if kind.startswith("min") else max
    if not is_float(ty):
        sign = (1 << int(ty[1:]) - 1) * kind.endswith("si")
        return choose(a, b, key=lambda n: n ^ sign)
    if math.isnan(a) or math.isnan(b):
        return math.nan if kind.endswith("imumf") else b if math.isnan(a) else a
    return choose(a, b, key=lambda n: (n, math.copysign(1, n)))


def expected(case, lanes, lane):
    """Returns what a lane must get, or None if that is unspecified, and its `valid` flag. `lanes`
    has each active lane's number.
    """
    if case.op in ("reduce", "all_reduce"):
        size, stride = case.numbers or (None, 1)
        naming = ~((size - 1) * stride) if size else 0
        cluster = [number for other, number in sorted(lanes.items()) if not (other ^ lane) & naming]
        return functools.reduce(functools.partial(combine, case.kind, case.lane_type), cluster), 0
    if case.op == "broadcast":
        return lanes.get(case.numbers[0] if case.numbers else min(lanes)), 0
    offset, width = case.numbers
    within = lane % width
    source = {"xor": within ^ offset, "up": within - offset, "down": within + offset, "idx": offset}
    source = source.get(case.kind, (within + offset) % width)
    exists = 0 <= source < width
    return lanes.get(lane - within + source) if exists else None, exists and lane < width


def operation(case, n):
    ty, x, y = case.type, f"%x{n}", f"%y{n}"
    if case.op == "shuffle":
        offset, width = case.numbers
        return f"""%offset{n} = arith.constant {offset} : i32
            %width{n} = arith.constant {width} : i32
            {y}, %valid{n} = gpu.shuffle {case.kind} {x}, %offset{n}, %width{n} : {ty}"""
    if case.op == "rotate":
        return f"{y}, %valid{n} = gpu.rotate {x}, {case.numbers[0]}, {case.numbers[1]} : {ty}"
    if case.op == "broadcast":
        lane = f"%lane{n}" if case.numbers else ""
        text = f"""%lane{n} = arith.constant {(*case.numbers, 0)[0]} : i32
            {y} = gpu.subgroup_broadcast {x}, {case.kind} {lane} : {ty}"""
    elif case.op == "reduce":
        size, stride = case.numbers
        cluster = f"cluster(size = {size}, stride = {stride})" if size else ""
        text = f"{y} = gpu.subgroup_reduce {case.kind} {x} {cluster} : ({ty}) -> {ty}"
    elif case.kind == "first":
        text = f"""{y} = gpu.all_reduce {x} {{
            ^bb(%a: {ty}, %b: {ty}): gpu.yield %a : {ty} }} : ({ty}) -> {ty}"""
    else:
        text = f"{y} = gpu.all_reduce {case.kind} {x} uniform {{}} : ({ty}) -> {ty}"
    return f"{text}\n%valid{n} = arith.constant false"


def module(target, cases, is_divergent):
    """Each case changes its own buffer in place. If divergent, a third of the lanes skip all."""
    operations, others = TARGETS[target]
    capabilities = ["Shader", *(f"GroupNonUniform{word}" for word in operations.split())]
    memrefs = [f"memref<{INVOCATIONS}x{case.type}>" for case in cases]
    ids, flags = f"memref<{INVOCATIONS}x4xindex>", f"memref<{len(cases)}x{INVOCATIONS}xi1>"
    body = "".join(
        f"""%x{n} = memref.load %m{n}[%t] : {memrefs[n]}
        {operation(case, n)}
        %n{n} = arith.constant {n} : index
        memref.store %y{n}, %m{n}[%t] : {memrefs[n]}
        memref.store %valid{n}, %flags[%n{n}, %t] : {flags}\n"""
        for n, case in enumerate(cases)
    )
    stored_ids = "".join(
        f"""%id{n} = gpu.{name}
        %at{n} = arith.constant {n} : index
        memref.store %id{n}, %ids[%t, %at{n}] : {ids}\n"""
        for n, name in enumerate(
            ["lane_id", "subgroup_id : index", "subgroup_size : index", "num_subgroups : index"]
        )
    )
    parameters = "".join(f", %m{n}: {memref}" for n, memref in enumerate(memrefs))
    return f"""module attributes {{spirv.target_env = #spirv.target_env<#spirv.vce<v1.3,
        [{", ".join(filter(None, [*capabilities, others]))}], [SPV_KHR_subgroup_rotate]>,
        #spirv.resource_limits<>>}} {{
      gpu.module @kernels {{
        gpu.func @main(%ids: {ids}, %flags: {flags}{parameters}) kernel
            attributes {{known_block_size = array<i32: {str(SIZES)[1:-1]}>}} {{
          %tx = gpu.thread_id x
          %ty = gpu.thread_id y
          %tz = gpu.thread_id z
          %t = affine.apply affine_map<(x, y, z) -> ((z * {SIZES[1]} + y) * {SIZES[0]} + x)>
              (%tx, %ty, %tz)
          {stored_ids}
          %third = arith.remui %t, %at3 : index
          %takes_part = arith.cmpi ne, {"%third" if is_divergent else "%at1"}, %at0 : index
          scf.if %takes_part {{ {body} }}
          gpu.return
    }} }} }}"""


def cases_for(target, rng, takes_all):
    """Yields a target's cases. Only reductions and broadcasts mean anything when some lanes are not
    active.
    """
    types = [t for t in [*LETTERS, *VECTORS] if t != "f64" or "Float64" in TARGETS[target][1]]
    shapes = [("shuffle", mode) for mode in ("xor", "up", "down", "idx")] + [("rotate", "")]
    shapes += [("broadcast", "first_active_lane"), ("broadcast", "specific_lane")]
    kinds = sorted({*INTEGER_KINDS, *FLOAT_KINDS})
    shapes += [(op, kind) for op in ("reduce", "all_reduce") for kind in kinds]
    uses = dict.fromkeys(types, 0)
    for op, kind in [*shapes, ("all_reduce", "first")]:
        suited = [
            ty
            for ty in types
            if kind not in kinds or kind in (FLOAT_KINDS if is_float(ty) else INTEGER_KINDS)
            if op != "all_reduce" or ty not in VECTORS
        ]
        rng.shuffle(suited)
        for ty in suited if takes_all else [min(suited, key=uses.get)]:
            uses[ty] += 1
            width = rng.choice([2, 4, 4, 8, 32])
            numbers = {"reduce": rng.choice(CLUSTERS), "all_reduce": ()}
            numbers["broadcast"] = (rng.randrange(4),) * (kind == "specific_lane")
            yield Case(op, kind, ty, numbers.get(op, (rng.randrange(width), width)))


def kernels_for(target, rng, takes_all):
    cases = sorted(cases_for(target, rng, takes_all), key=lambda case: case.span)
    ragged = [case for case in cases if case.op in ("reduce", "broadcast")]
    if not takes_all:
        ragged = sorted(rng.sample(ragged, 6), key=lambda case: case.span)
    runs = [(cases, False), (ragged, True)]
    for cases, is_divergent in runs:
        for start in range(0, len(cases), CASES_IN_A_KERNEL):
            yield cases[start : start + CASES_IN_A_KERNEL], is_divergent


def faults(cases, is_divergent, numbers, buffers):
    ids = list(struct.iter_unpack("<4I", buffers[0]))
    size, count = ids[0][2:]
    if size < max(case.span for case in cases) or count != math.ceil(INVOCATIONS / size):
        yield f"there are {count} subgroups of {size}"
    if sorted(ids) != sorted((t % size, t // size, size, count) for t in range(INVOCATIONS)):
        yield f"the ids are {ids}"
    active = [t for t in range(INVOCATIONS) if t % 3 or not is_divergent]
    for n, case in enumerate(cases):
        results = unpack(case.lane_type, buffers[2 + n])
        places = {t: (t, 0) if case.op == "all_reduce" else ids[t][:2] for t in active}
        for t, (lane, group) in places.items():
            for k in range(case.length):
                own = numbers[n][k :: case.length]
                lanes = {place[0]: own[u] for u, place in places.items() if place[1] == group}
                wanted, valid = expected(case, lanes, lane)
                got, flag = results[t * case.length + k], buffers[1][n * INVOCATIONS + t]
                # MLIR lets these two give either zero.
                if case.kind.endswith("numf") and got == wanted == 0:
                    continue
                if flag != valid or (wanted is not None and not agrees(got, wanted, None)):
                    yield f"{case}: invocation {t} has {got}, {flag}, not {wanted}, {valid}"
                    break
            else:
                continue
            break


def main(cli, work):
    built, jobs = [], []
    for target in cli.targets or TARGETS:
        rng = random.Random(f"{cli.seed} {target}")
        for cases, is_divergent in kernels_for(target, rng, cli.all):
            source = Path(work, f"{len(built)}.mlir")
            source.write_text(module(target, cases, is_divergent))
            binary = source.with_suffix(".spv")
            (entry,) = build(source, binary)["entry_points"]
            assert entry["subgroup_size"] is entry["min_subgroup_size"] is None, entry
            numbers = [inputs(case, rng) for case in cases]
            buffers = [bytes(16 * INVOCATIONS), bytes(len(cases) * INVOCATIONS)]
            buffers += [pack(case.lane_type, own) for case, own in zip(cases, numbers, strict=True)]
            assert answered(entry) == list(range(len(buffers)))
            jobs.append(job(binary, entry, [1, 1, 1], buffers, []))
            built.append((target, cases, is_divergent, numbers))
    failures = 0
    # Optimising these long kernels would be most of the test's time.
    os.environ["GALLIVM_PERF"] = "nopt"
    for lanes in (8, 4):
        os.environ["LP_NATIVE_VECTOR_WIDTH"] = str(32 * lanes)
        for (target, *kernel), buffers in zip(built, run(jobs), strict=True):
            for fault in faults(*kernel, buffers):
                print(f"{target}, {lanes} lanes{', divergent' * kernel[1]}: {fault}")
                failures += 1
    print(f"{sum(len(kernel[1]) for kernel in built)} cases, {failures} wrong")
    return bool(failures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(parser.parse_args(), scratch))
