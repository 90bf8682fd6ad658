"""Elementwise steps of a random program. Their models are the op table's."""

from functools import cache
from math import isinf, isnan

import float_ops
import integer_ops
from cast_ops import truncation
from formats import F32, F64, I1, I32, INDEX, ROUNDINGS, Either, is_same
from packing import alike
from program import Choice, is_flushable
from row import Vector, count_of, lane_of

ROUNDED = ["arith.addf", "arith.subf", "arith.mulf"]
binary_models = cache(integer_ops.binary_models)
flagged_models = cache(lambda t: list(integer_ops.flagged_models(t)))


def is_small_whole(x):
    """Tells whether `x` is a small whole number. Regrouping a few changes nothing in f32 or f64."""
    return 0 < abs(x) < 16 and x % 1 == 0


#: What must hold of the operands and the result, for the flag to leave the result as it is.
FAST_MATH = {
    "nnan": lambda x: not isnan(x),
    "ninf": lambda x: not isinf(x),
    "nsz": lambda x: x != 0,
    "nnan,ninf": lambda x: abs(x) < float("inf"),
    "contract": is_small_whole,
    "fast": is_small_whole,
}


def settled(t, wanted):
    """Returns the one value that every device must give, or None if they may differ."""
    if isinstance(wanted, Either):
        wanted = wanted[0] if all(is_same(wanted[0], other) for other in wanted) else None
    if wanted is None or is_flushable(t, wanted):
        return None
    return t.value(t.bits(wanted))


def float_model(b, name):
    """Without SignedZeroInfNanPreserve, a driver may fold x - x and x * 0 to 0, and x + 0 to x."""
    model = float_ops.EXACT[name][1]

    def unless_special(x, y):
        result = model(x, y)
        return None if result != result or (result == 0 and 0 in (x, y)) else result

    if name == "math.copysign":
        # The sign of a NaN is the device's on every target.
        return lambda x, sign: None if isnan(sign) else model(x, sign)
    return unless_special if name in ROUNDED and not b.keeps_special_values else model


def binary_model(b, lane, name):
    return float_model(b, f"arith.{name}") if lane.is_float else binary_models(lane)[name]


def lanewise(t, model):
    lane = lane_of(t)
    if not isinstance(t, Vector):
        return lambda *values: settled(lane, model(*values))

    def on_vectors(*vectors):
        lanes = tuple(settled(lane, model(*values)) for values in zip(*vectors, strict=True))
        return None if None in lanes else lanes

    return on_vectors


def elementwise(op, t, operands, model, flags=""):
    text = f"{op} {', '.join(map(str, operands))} {flags} : {operands[0].type}"
    return Choice(text, operands, lanewise(t, model))


def pick(b, t):
    """Returns a value of type `t`: one in scope, a constant, or another that is converted."""
    if b.r.random() < 0.15:
        return used(b.add(t))
    return b.find(lambda other: other == t) or convert(b, b.number(), t)


def used(value):
    value.is_used = True
    return value


def convert(b, value, t):
    source = used(value).type
    if source == t:
        return value
    if isinstance(source, Vector) and alike(t, source.lane) != source:
        n = b.r.randrange(count_of(source))
        position = divmod(n, source.shape[1]) if source.shape[1:] else [n]
        text = f"vector.extract {value}{list(position)} : {source.lane} from {source}"
        return convert(b, b.add(source.lane, Choice(text, [value], lambda a: a[n])), t)
    if isinstance(t, Vector) and not isinstance(source, Vector):
        lane = convert(b, value, t.lane)
        text = f"vector.broadcast {lane} : {t.lane} to {t}"
        return used(b.add(t, Choice(text, [lane], lambda a: (a,) * count_of(t))))
    return used(cast(b, value, t))


def cast(b, value, t):
    source, result, r = lane_of(value.type), lane_of(t), b.r

    def choice(op, model, flags=""):
        return Choice(
            f"arith.{op} {value} {flags} : {value.type} to {t}", [value], lanewise(t, model)
        )

    def through(lane):
        return convert(b, convert(b, value, alike(t, lane)), t)

    def either(signed, unsigned):
        return r.choice([choice(signed, int), choice(unsigned, source.bits)])

    if INDEX in (source, result):
        # A constant that does not fit an index is refused, even where it never runs.
        if source.is_float or result.is_float or source.width > INDEX.width:
            return through(I32)
        is_signed = source == I32 or r.random() < 0.5
        return b.add(
            t, choice("index_cast", int) if is_signed else choice("index_castui", source.bits)
        )
    if source.is_float and result.is_float:
        if source.width == result.width:
            return through(F32)
        if source.width < result.width:
            return b.add(t, choice("extf", float))
        mode = r.choice(ROUNDINGS)
        rounded = choice("truncf", lambda a: result.rounded(a, mode), mode)
        return b.add(t, rounded if r.random() < 0.3 else choice("truncf", float))
    if source.is_float:
        choices = [choice("fptosi", truncation(result.least, result.most))]
        if r.random() < 0.3:
            choices.insert(0, choice("fptoui", truncation(0, result.bits(-1))))
        if source.width == result.width and r.random() < 0.5:
            choices = [choice("bitcast", lambda a: None if isnan(a) else source.bits(a))]
        return b.add(t, *choices)
    if result.is_float:
        return b.add(t, either("sitofp", "uitofp"))
    return b.add(
        t, either("extsi", "extui") if source.width < result.width else choice("trunci", int)
    )


def integer_op(b, x):
    t, lane, r = x.type, lane_of(x.type), b.r
    if r.random() < 0.15:
        name, model = r.choice(list(integer_ops.unary_models(lane).items()))
        return b.add(t, elementwise(f"math.{name}", t, [x], model))
    models = binary_models(lane)
    name = r.choice([*models, "addi", "subi", "muli"])
    y = pick(b, t)
    if name.startswith("sh"):
        y = binary(b, "remui", y, splat(b, t, lane.width))
    elif ("div" in name or "rem" in name) and r.random() < 0.6:
        y = binary(b, "ori", y, splat(b, t, r.choice([1, 2])))
    flagged = [(flag, model) for op, flag, model in flagged_models(lane) if op == name]
    choices = [
        elementwise(f"arith.{name}", t, [x, y], model, flag)
        for flag, model in r.sample(flagged, r.randint(0, len(flagged)))
    ]
    choices.append(elementwise(f"arith.{name}", t, [x, y], models[name]))
    if t == INDEX and r.random() < 0.5:
        text = f"index.{integer_ops.index_name(name)} {x}, {y}"
        choices = [Choice(text, [x, y], lanewise(t, models[name]))]
    return b.add(t, *choices, elementwise("arith.xori", t, [x, y], models["xori"]))


def splat(b, t, number):
    return convert(b, b.constant(lane_of(t), number), t)


def binary(b, name, x, y):
    model = binary_model(b, lane_of(x.type), name)
    return used(b.add(x.type, elementwise(f"arith.{name}", x.type, [used(x), used(y)], model)))


def float_op(b, x):
    t, lane, r = x.type, lane_of(x.type), b.r
    name = r.choice([*float_ops.EXACT, *ROUNDED * 5])
    arity, model = float_ops.EXACT[name][0], float_model(b, name)
    operands, flag = [x] + [pick(b, t) for _ in range(arity - 1)], r.choice(list(FAST_MATH))

    def flagged(*values):
        result = settled(lane, model(*values))
        is_kept = result is not None and all(map(FAST_MATH[flag], [*values, result]))
        return result if is_kept else None

    choices = [elementwise(name, t, operands, model)]
    if r.random() < 0.5 and (FAST_MATH[flag] is not is_small_whole or lane in (F32, F64)):
        choices.insert(0, elementwise(name, t, operands, flagged, f"fastmath<{flag}>"))
    return b.add(t, *choices)


def compare(b, x):
    lane, y, t = lane_of(x.type), pick(b, x.type), alike(x.type, I1)
    models = float_ops.predicates() if lane.is_float else integer_ops.predicates(lane)
    name, model = b.r.choice(list(models.items()))
    op = f"arith.cmp{'f' if lane.is_float else 'i'} {name},"
    return used(b.add(t, elementwise(op, t, [used(x), y], model)))


def condition(b):
    value = b.number()
    return compare(b, convert(b, value, lane_of(value.type)))


def compute(b):
    x = b.number()
    (float_op if lane_of(x.type).is_float else integer_op)(b, x)


def change_type(b):
    x = b.number()
    convert(b, x, alike(x.type, b.r.choice(b.lanes))).is_used = False


def select(b):
    x = b.number()
    t, y = x.type, pick(b, x.type)
    test = compare(b, pick(b, t)) if b.r.random() < 0.6 else condition(b)

    def model(is_first, first, second):
        return first if is_first else second

    text = f"arith.select {test}, {x}, {y} : {test.type}, {t}"
    b.add(t, Choice(text, [test, x, y], model if test.type == I1 else lanewise(t, model)))


def small(b, t, bound):
    """Returns an integer whose magnitude is below `bound`, of either sign."""
    if b.r.random() < 0.25:
        return used(b.constant(t, b.r.randint(1 - bound, bound - 1)))
    return binary(b, "remsi", pick(b, t), b.constant(t, bound))


def below(b, bound):
    """Returns an index from 0 up to `bound`."""
    if b.r.random() < 0.3:
        return used(b.constant(INDEX, b.r.randrange(bound)))
    return binary(b, "remui", pick(b, INDEX), b.constant(INDEX, bound))


def outcome(b, t):
    """Returns a value for a block to yield, into which the block's last unused value is mixed."""
    own = [getattr(statement, "result", None) for statement in b.block.statements]
    unused = [value for value in own if value and not value.is_used and value.type != t]
    value = pick(b, t)
    if not unused or lane_of(unused[-1].type) not in b.lanes:
        return value
    return binary(b, "addf" if lane_of(t).is_float else "xori", value, convert(b, unused[-1], t))


STEPS = {compute: 14, change_type: 4, select: 2}
