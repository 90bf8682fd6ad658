"""Casts between every pair of types, and the ops that only make or move a value."""

import math
from fractions import Fraction
from itertools import permutations, product

import edges
from float_ops import EXACT, divide
from formats import (
    BF16,
    E2M1FN,
    E2M3FN,
    E3M2FN,
    E4M3FN,
    E5M2,
    F16,
    F32,
    F64,
    FLOATS,
    I1,
    I8,
    I32,
    INDEX,
    INTEGERS,
    ROUNDINGS,
)
from row import Row, Vector


def cast(name, source, result, model, flags="", inputs=None, **options):
    text = f"%r0 = {name} %a {flags} : $0 to $1"
    inputs = inputs and [(bits,) for bits in dict.fromkeys(inputs)]
    return Row(f"{name} {flags}".strip(), [source], [result], text, model, inputs, **options)


def ties(t):
    """Returns points halfway between neighbours, with those that decide overflow and underflow."""
    one = t.bits(1)
    below = [0, 1, 2, (1 << t.fraction) - 1, one - 1, one, one + 1, t.last - 1, t.last]
    return [Fraction(t.value(bits)) + Fraction(t.ulp(t.value(bits))) / 2 for bits in below]


def narrowing_inputs(source, result):
    """Returns edge values and the neighbours of ties, which become ties if they are rounded
    twice.
    """
    near = [source.bits(tie) + step for tie in ties(result) for step in (-1, 0, 1)]
    near = [bits for bits in near if 0 <= bits <= source.last]
    return edges.many(source) + near + [bits | source.sign for bits in near]


def integer_ties(source, result):
    powers = range(result.fraction + 1, source.width)
    near = [
        (1 << power) + (odd << power - result.fraction - 1) + step
        for power in [*powers[:2], *powers[2:-2:7], *powers[-2:]]
        for odd, step in product((1, 3), (-1, 0, 1))
    ]
    near += [int(ties(result)[-1]) + step for step in (-1, 0)]
    return edges.many(source) + edges.patterns(source, near + [-number for number in near])


def truncation(low, high):
    return lambda a: int(a) if math.isfinite(a) and low <= int(a) <= high else None


def range_ends(source, result):
    ends = [source.bits(2**power) for power in (31, 32, result.width - 1, result.width)]
    near = [bits + step for bits in ends for step in (-1, 0, 1) if bits + step <= source.last]
    return edges.many(source) + near + [bits | source.sign for bits in near]


def integer_casts():
    for source, result in permutations(INTEGERS, 2):
        if source.width < result.width:
            yield cast("arith.extsi", source, result, int)
            yield cast("arith.extui", source, result, source.bits)
        else:
            yield cast("arith.trunci", source, result, int)
    for t in INTEGERS:
        for source, result in [(t, INDEX), (INDEX, t)]:
            yield cast("arith.index_cast", source, result, int)
            yield cast("arith.index_castui", source, result, source.bits)
            yield cast("index.casts", source, result, int, is_elementwise=False)
            yield cast("index.castu", source, result, source.bits, is_elementwise=False)


def float_casts():
    for source, result in permutations(FLOATS, 2):
        if source.width < result.width:
            yield cast("arith.extf", source, result, float)
        elif source.width > result.width:
            inputs = narrowing_inputs(source, result)
            yield cast("arith.truncf", source, result, float, inputs=inputs)
            for mode in ROUNDINGS:

                def model(a, result=result, mode=mode):
                    return a if mode == "to_nearest_even" else result.rounded(a, mode)

                yield cast("arith.truncf", source, result, model, mode, inputs)
    for t, f in product(INTEGERS, FLOATS):
        yield cast("arith.sitofp", t, f, int, inputs=integer_ties(t, f))
        yield cast("arith.uitofp", t, f, t.bits, inputs=integer_ties(t, f))
        yield cast("arith.fptosi", f, t, truncation(t.least, t.most), inputs=range_ends(f, t))
        yield cast("arith.fptoui", f, t, truncation(0, t.bits(-1)), inputs=range_ends(f, t))


def microscaling_casts():
    """These formats have no NaN, and saturate. Kernels store them, and compute in wider ones."""
    for narrow, wide in product([E2M1FN, E2M3FN, E3M2FN], [F16, F32]):
        yield cast("arith.extf", narrow, wide, float)
        inputs = narrowing_inputs(wide, narrow)
        yield cast(
            "arith.truncf", wide, narrow, lambda a: None if math.isnan(a) else a, inputs=inputs
        )


def round_trips():
    """A driver that folds these pairs keeps the sign of -0.5, or skips a rounding."""
    for t in [F16, F32, F64]:
        for there, back, low in [("fptosi", "sitofp", I32.least), ("fptoui", "uitofp", 0)]:
            text = f"%n = arith.{there} %a : $0 to i32\n%r0 = arith.{back} %n : i32 to $0"
            yield Row(
                f"arith.{there} and back",
                [t],
                [t],
                text,
                truncation(low, I32.most),
                is_elementwise=False,
            )
    for wide, narrow in [(F32, F16), (F64, F32)]:
        text = f"%n = arith.truncf %a : $0 to {narrow}\n%r0 = arith.extf %n : {narrow} to $0"
        inputs = [
            (bits,) for bits in edges.many(wide) if abs(wide.value(bits)) > narrow.least_normal
        ]
        yield Row("arith.truncf and back", [wide], [wide], text, narrow.rounded, inputs, False)


def bitcasts():
    for source, result in permutations(INTEGERS + FLOATS, 2):
        if source.width == result.width:
            inputs = [b for b in edges.many(source) if not math.isnan(source.value(b))]

            def model(a, source=source, result=result):
                return result.value(source.bits(a))

            yield cast("arith.bitcast", source, result, model, inputs=inputs)


def scaling_casts():
    """The scale is an f8E8M0FNU, a bare exponent, and is first cast to the wider type."""

    def row(name, source, result, wide, operation):
        def model(a, bits):
            scale = math.nan if bits == -1 else wide.rounded(2.0 ** (I8.bits(bits) - 127))
            return wide.rounded(operation(a, scale))

        text = f"""%scale = arith.bitcast %b : i8 to f8E8M0FNU
            %r0 = {name} %a, %scale : $0, f8E8M0FNU to $2"""
        inputs = list(product(edges.some(source), [1, 110, 120, 126, 127, 128, 135, 142, 254, 255]))
        return Row(name, [source, I8], [result], text, model, inputs, is_elementwise=False)

    for narrow, wide in product([E5M2, E4M3FN], [F16, BF16, F32]):
        yield row("arith.scaling_extf", narrow, wide, wide, EXACT["arith.mulf"][1])
        yield row("arith.scaling_truncf", wide, narrow, wide, divide)


def constants(t):
    """Returns the row of each edge value as a scalar, and of all as a vector."""

    def row(results, text, wanted):
        return Row("arith.constant", [], results, text, lambda: wanted, [()], is_elementwise=False)

    def scalar(source, bits):
        return f"arith.constant {source.literal(bits)}" + f" : {source}" * (source != I1)

    chosen = edges.few(t)
    values, vector = list(map(t.value, chosen)), Vector(t, (len(chosen),))
    text = "\n".join(f"%r{n} = {scalar(t, bits)}" for n, bits in enumerate(chosen))
    yield row([t] * len(chosen), text, values)
    text = f"%r0 = arith.constant dense<[{', '.join(map(t.literal, chosen))}]> : $0"
    yield row([vector], text, [values])
    if t.is_float and t != F64:
        chosen = [
            F64.bits(0.1),
            F64.bits(-1e300),
            F64.bits(ties(t)[5]) + 1,
            F64.bits(ties(t)[6]) - 1,
        ]
        text = "\n".join(
            f"%wide{n} = {scalar(F64, bits)}\n%r{n} = arith.truncf %wide{n} : f64 to {t}"
            for n, bits in enumerate(chosen)
        )
        yield row([t] * len(chosen), text, list(map(F64.value, chosen)))


def moves(t):
    inputs = list(product([0, 1], edges.few(t), edges.few(t)))
    text = "%r0 = arith.select %a, %b, %c : $0, $1"
    yield Row("arith.select", [I1, t, t], [t], text, lambda a, b, c: b if a else c, inputs)
    text = "%poison = ub.poison : $1\n%r0 = arith.select %a, %b, %poison : $0, $1"
    inputs = list(product([1], edges.few(t)))
    yield Row("ub.poison", [I1, t], [t], text, lambda a, b: b, inputs)


def rows():
    for family in [
        integer_casts,
        float_casts,
        microscaling_casts,
        round_trips,
        bitcasts,
        scaling_casts,
    ]:
        yield from family()
    for t in [*INTEGERS, INDEX, *FLOATS]:
        yield from constants(t)
        yield from moves(t)
