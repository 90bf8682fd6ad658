"""The integer ops of arith, math and index. Models get signed values, and results wrap."""

import operator
from itertools import product

import edges
from formats import I1, I64, INDEX, INTEGERS, Integer
from row import Row, plain

ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
#: What the index dialect calls arith's ops.
INDEX_NAMES = {"addi": "add", "subi": "sub", "muli": "mul", "andi": "and", "ori": "or"}
INDEX_NAMES |= {"xori": "xor", "shli": "shl"}


def index_name(name):
    return INDEX_NAMES.get(name, name[:-1])


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def unsigned(t, model):
    return lambda *values: model(*map(t.bits, values))


def binary_models(t):
    def signed_division(model):
        return lambda a, b: None if b == 0 or (a, b) == (t.least, -1) else model(a, b)

    def unsigned_division(model):
        return unsigned(t, lambda a, b: model(a, b) if b else None)

    def shift(model):
        return lambda a, b: model(a, t.bits(b)) if t.bits(b) < t.width else None

    return {
        "addi": operator.add,
        "subi": operator.sub,
        "muli": operator.mul,
        "andi": operator.and_,
        "ori": operator.or_,
        "xori": operator.xor,
        "maxsi": max,
        "minsi": min,
        "maxui": unsigned(t, max),
        "minui": unsigned(t, min),
        "divsi": signed_division(toward_zero),
        "floordivsi": signed_division(operator.floordiv),
        "ceildivsi": signed_division(lambda a, b: -(-a // b)),
        # Stock MLIR lowers this to LLVM's srem, which is undefined where the quotient overflows.
        "remsi": signed_division(lambda a, b: a - b * toward_zero(a, b)),
        "divui": unsigned_division(operator.floordiv),
        "ceildivui": unsigned_division(lambda a, b: -(-a // b)),
        "remui": unsigned_division(operator.mod),
        "shli": shift(operator.lshift),
        "shrsi": shift(operator.rshift),
        "shrui": shift(lambda a, b: t.bits(a) >> b),
    }


def flagged_models(t):
    """Yields each op and flag with its model, which is undefined where the flag's promise is
    broken.
    """
    models = binary_models(t)

    def within(model, read, low, high):
        def checked(a, b):
            result = model(read(a), read(b))
            return result if result is not None and low <= result <= high else None

        return checked

    def exact(model, undo):
        def checked(a, b):
            result = model(a, b)
            return result if result is not None and undo(result, b) == a else None

        return checked

    for name in ["addi", "subi", "muli", "shli"]:
        yield name, "overflow<nsw>", within(models[name], int, t.least, t.most)
        yield name, "overflow<nuw>", within(models[name], t.bits, 0, t.bits(-1))
    yield "divsi", "exact", exact(models["divsi"], operator.mul)
    yield "divui", "exact", unsigned(t, exact(models["divui"], operator.mul))
    yield "shrsi", "exact", exact(models["shrsi"], models["shli"])
    yield "shrui", "exact", unsigned(t, exact(models["shrui"], models["shli"]))


def unary_models(t):
    return {
        "absi": abs,
        "ctlz": unsigned(t, lambda a: t.width - a.bit_length()),
        "cttz": lambda a: (a & -a).bit_length() - 1 if a else t.width,
        "ctpop": unsigned(t, int.bit_count),
    }


def predicates(t):
    models = {"eq": operator.eq, "ne": operator.ne}
    models |= {f"s{name}": model for name, model in ORDERS.items()}
    return models | {f"u{name}": unsigned(t, model) for name, model in ORDERS.items()}


def power(t, a, b):
    if b >= 0:
        return pow(a, b, 1 << t.width)
    return None if a == 0 else a ** (b % 2) if abs(a) == 1 else 0


def inputs_for(name, t):
    if not name.startswith("sh"):
        return None
    amounts = {0, 1, 3, 7, 8, 16, 31, 32, 33, t.width // 2, t.width - 2, t.width - 1}
    return list(product(edges.some(t), sorted(n for n in amounts if 0 <= n < t.width)))


def rows_of(t):
    for name, model in binary_models(t).items():
        yield plain(f"arith.{name}", t, 2, model, inputs=inputs_for(name, t))
    if t.width in (8, 32, 64):
        for name, flag, model in flagged_models(t):
            yield plain(f"arith.{name}", t, 2, model, flag, inputs=inputs_for(name, t))
    for name, model in unary_models(t).items():
        yield plain(f"math.{name}", t, 1, model)
    yield plain("math.ipowi", t, 2, lambda a, b: power(t, a, b))
    for name, model in predicates(t).items():
        yield Row(
            f"arith.cmpi {name}", [t, t], [I1], f"%r0 = arith.cmpi {name}, %a, %b : $0", model
        )

    def halves(number):
        return [number, number >> t.width]

    for name, high, types, model in [
        ("arith.addui_extended", I1, "$0, $3", unsigned(t, lambda a, b: halves(a + b))),
        ("arith.mului_extended", t, "$0", unsigned(t, lambda a, b: halves(a * b))),
        ("arith.mulsi_extended", t, "$0", lambda a, b: halves(a * b)),
    ]:
        yield Row(name, [t, t], [t, high], f"%r0, %r1 = {name} %a, %b : {types}", model)


def wide_rows(t):
    """An integer of more than 64 bits travels as its low and its high i64."""

    def joined(name, low, high):
        return f"""%{name}_low = arith.extui %{low} : i64 to {t}
            %{name}_top = arith.extui %{high} : i64 to {t}
            %{name}_high = arith.shli %{name}_top, %shift : {t}
            %{name} = arith.ori %{name}_low, %{name}_high : {t}"""

    def halves(bits):
        return [I64.bits(bits), t.bits(bits) >> 64]

    for name, model in binary_models(t).items():

        def on_halves(a, b, c, d, model=model):
            result = model(t.value(I64.bits(a) | b << 64), t.value(I64.bits(c) | d << 64))
            return None if result is None else halves(result)

        text = f"""%shift = arith.constant 64 : {t}
            {joined("x", "a", "b")}
            {joined("y", "c", "d")}
            %z = arith.{name} %x, %y : {t}
            %z_top = arith.shrui %z, %shift : {t}
            %r0 = arith.trunci %z : {t} to i64
            %r1 = arith.trunci %z_top : {t} to i64"""
        pairs = inputs_for(name, t) or edges.combinations([t, t])
        inputs = [(*halves(x), *halves(y)) for x, y in pairs]
        yield Row(f"arith.{name} {t}", [I64] * 4, [I64] * 2, text, on_halves, inputs, False)


def index_rows():
    def scalar(name, operands, result, text, model, inputs=None):
        return Row(name, operands, [result], f"%r0 = {text}", model, inputs, is_elementwise=False)

    pair = [INDEX, INDEX]
    for name, model in binary_models(INDEX).items():
        op = f"index.{index_name(name)}"
        yield scalar(op, pair, INDEX, f"{op} %a, %b", model, inputs_for(name, INDEX))
    for name, model in predicates(INDEX).items():
        yield scalar(f"index.cmp {name}", pair, I1, f"index.cmp {name}(%a, %b)", model)
    for name, result, literal, number in [
        ("index.sizeof", INDEX, "", 32),
        ("index.constant", INDEX, INDEX.least, INDEX.least),
        ("index.constant", INDEX, INDEX.most, INDEX.most),
        ("index.bool.constant", I1, "true", 1),
        ("index.bool.constant", I1, "false", 0),
    ]:
        yield scalar(name, [], result, f"{name} {literal}", lambda n=number: n, [()])


def rows():
    for t in [*INTEGERS, INDEX]:
        yield from rows_of(t)
    yield from wide_rows(Integer("i128", 128))
    yield from index_rows()
