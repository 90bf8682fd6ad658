"""The vector ops that move lanes. Each model lists the result's lanes in row-major order."""

from itertools import product

import edges
from float_ops import fused
from formats import F16, F32, I1, I8, I32, I64, INDEX
from row import Row, Vector, count_of, lane_of


def row(name, operands, results, text, model, indices=()):
    """Returns a row that tries every mask and every one of `indices`. Other operands are seeded."""

    def choices(t):
        if lane_of(t) == I1:
            return list(product([0, 1], repeat=count_of(t)))
        return [INDEX.bits(n) for n in indices] if t == INDEX else [None, None]

    def filled(t, number, position):
        lanes = edges.scattered([lane_of(t)] * count_of(t), 4 * number + position + 1)[-1]
        return lanes if isinstance(t, Vector) else lanes[0]

    inputs = [
        tuple(
            filled(t, number % 7, position) if bits is None else bits
            for position, (t, bits) in enumerate(zip(operands, chosen, strict=True))
        )
        for number, chosen in enumerate(product(*map(choices, operands)))
    ]
    return Row(f"vector.{name}", operands, results, text, model, inputs, is_elementwise=False)


def pick(lanes, *positions):
    return tuple(lanes[position] for position in positions)


def shuffles(t):
    pair, triple, six, grid, tall = (Vector(t, s) for s in [(2,), (3,), (6,), (2, 3), (3, 2)])

    def one(name, operands, result, syntax, model, indices=()):
        return row(name, operands, [result], f"%r0 = vector.{name} {syntax}", model, indices)

    yield one("broadcast", [triple], grid, "%a : $0 to $1", lambda a: a * 2)
    yield one("broadcast", [t], triple, "%a : $0 to $1", lambda a: (a,) * 3)
    yield one("shape_cast", [grid], tall, "%a : $0 to $1", lambda a: a)
    yield one(
        "transpose", [grid], tall, "%a, [1, 0] : $0 to $1", lambda a: pick(a, 0, 3, 1, 4, 2, 5)
    )
    syntax = "%a, %b [4, 0, 2] : $0, $1"
    yield one("shuffle", [pair, triple], triple, syntax, lambda a, b: pick(a + b, 4, 0, 2))
    syntax = "%a, %b : $0 -> $2"
    yield one("interleave", [triple] * 2, six, syntax, lambda a, b: pick(a + b, 0, 3, 1, 4, 2, 5))
    yield one("from_elements", [t, t], triple, "%b, %a, %b : $2", lambda a, b: (b, a, b))
    syntax = "%a[1, %b] : $2 from $0"
    yield one("extract", [grid, INDEX], t, syntax, lambda a, n: a[3 + n], range(3))

    def inserted(a, b, n):
        return b[: 3 * n] + a + b[3 * n + 3 :]

    yield one("insert", [triple, grid, INDEX], grid, "%a, %b[%c] : $0 into $1", inserted, range(2))
    syntax = "%a {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : $0 to $1"
    square = Vector(t, (2, 2))
    yield one("extract_strided_slice", [grid], square, syntax, lambda a: pick(a, 1, 2, 4, 5))
    syntax = "%a, %b {offsets = [1, 1], strides = [1]} : $0 into $1"
    yield one("insert_strided_slice", [pair, grid], grid, syntax, lambda a, b: b[:4] + a)
    text = "%r0, %r1 = vector.deinterleave %a : $0 -> $1"
    yield row("deinterleave", [six], [triple] * 2, text, lambda a: [a[::2], a[1::2]])
    yield row("to_elements", [triple], [t] * 3, "%r0, %r1, %r2 = vector.to_elements %a : $0", list)


def accesses(t):
    """%m is private memory that starts as operand %a. A store's result is all of it afterwards."""
    six, triple, mask, memory = Vector(t, (6,)), Vector(t, (3,)), Vector(I1, (3,)), f"memref<6x{t}>"
    start = f"""%zero = arith.constant 0 : index
        %m = memref.alloca() : {memory}
        vector.store %a, %m[%zero] : {memory}, $0
        %places = arith.constant dense<[2, -1, 0]> : vector<3xi32>\n"""
    operands, scattered = [six, INDEX, mask, triple], f"{memory}, vector<3xi32>, $2, $3"

    def consecutive(at, mask):
        return [at + n if is_on and at + n < 6 else None for n, is_on in enumerate(mask)]

    def packed(at, mask):
        return [at - sum(mask[:n]) if is_on else None for n, is_on in enumerate(mask)]

    def indexed(at, mask):
        return [at + n if is_on else None for n, is_on in zip([2, -1, 0], mask, strict=True)]

    def load(name, syntax, places, indices=(1, 3), pads=False):
        def model(a, at, mask, other):
            other = other[:1] * 3 if pads else other
            return tuple(other[n] if p is None else a[p] for n, p in enumerate(places(at, mask)))

        text = (
            start + "%pad = vector.extract %d[0] : " + f"{t} from $3\n%r0 = vector.{name} {syntax}"
        )
        return row(name, operands, [triple], text, model, indices)

    def store(name, syntax, places, indices=(1, 3)):
        def model(a, at, mask, stored):
            written = dict(zip(places(at, mask), stored, strict=True))
            return tuple(written.get(n, old) for n, old in enumerate(a))

        text = f"{start}vector.{name} {syntax}\n%r0 = vector.load %m[%zero] : {memory}, $0"
        return row(name, operands, [six], text, model, indices)

    yield load("maskedload", f"%m[%b], %c, %d : {memory}, $2, $3 into $3", consecutive)
    yield load("expandload", f"%m[%b], %c, %d : {memory}, $2, $3 into $3", packed)
    yield load("gather", f"%m[%b][%places], %c, %d : {scattered} into $3", indexed)
    yield load("transfer_read", f"%m[%b], %pad, %c : {memory}, $3", consecutive, (0, 4, 5), True)
    yield store("maskedstore", f"%m[%b], %c, %d : {memory}, $2, $3", consecutive)
    yield store("compressstore", f"%m[%b], %c, %d : {memory}, $2, $3", packed)
    yield store("scatter", f"%m[%b][%places], %c, %d : {scattered}", indexed)
    yield store("transfer_write", f"%d, %m[%b], %c : $3, {memory}", consecutive, (0, 4, 5))


def others():
    def corner(rows, columns):
        return tuple(m < rows and n < columns for m, n in product(range(2), range(3)))

    mask, sizes = Vector(I1, (2, 3)), [INDEX.least, -1, 0, 1, 2, 3, INDEX.most]
    text = "%r0 = vector.create_mask %a, %b : $2"
    yield row("create_mask", [INDEX, INDEX], [mask], text, corner, sizes)
    text = "%r0 = vector.constant_mask [1, 2] : $0"
    yield row("constant_mask", [], [mask], text, lambda: corner(1, 2))
    yield row("step", [], [Vector(INDEX, (5,))], "%r0 = vector.step : $0", lambda: (0, 1, 2, 3, 4))
    text = "%r0 = vector.bitcast %a : $0 to $1"
    words, octets = Vector(I32, (2,)), Vector(I8, (8,))
    yield row(
        "bitcast", [words], [octets], text, lambda a: tuple(w >> 8 * n for w in a for n in range(4))
    )
    yield row(
        "bitcast", [words], [Vector(I64, (1,))], text, lambda a: (I32.bits(a[0]) | a[1] << 32,)
    )
    text = "%r0 = vector.fma %a, %b, %c : $0"
    floats = Vector(F32, (2, 2))
    yield row("fma", [floats] * 3, [floats], text, lambda *all: tuple(map(fused, *all)))


def rows():
    for t in [I8, I64, F16, F32]:
        yield from shuffles(t)
        yield from accesses(t)
    yield from others()
