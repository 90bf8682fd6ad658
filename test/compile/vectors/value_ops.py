"""Random uses of the vector ops that touch no memory. Each gives its meaning point by point."""

from formats import BF16, F16, F32, I1, I8, I16, I32, I64, INDEX, Integer
from kernel import Value, points, type_text, wrap

FLOAT_KINDS = ["add", "add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"]
INTEGER_KINDS = ["add", "mul", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"]
#: The types that a contraction into each type may start from.
NARROWER = {F32: [F16, BF16], I32: [I8, I16], I64: [I8, I32]}


def any_kind(k):
    return k.random.choice(FLOAT_KINDS if k.lane.is_float else INTEGER_KINDS)


def combine(kind, lane, a, b):
    if kind[:3] in ("min", "max"):
        return (min if kind[:3] == "min" else max)(a, b, key=lane.bits if "ui" in kind else None)
    if kind in ("and", "or", "xor"):
        return getattr(a, f"__{kind}__")(b)
    return wrap(lane, a + b if kind == "add" else a * b)


def select(point, dimensions):
    return tuple(point[dimension] for dimension in dimensions)


def affine_map(rank, results):
    names = ", ".join("0" if result is None else f"d{result}" for result in results)
    return f"affine_map<({', '.join(f'd{d}' for d in range(rank))}) -> ({names})>"


def maybe_mask(k, shape):
    """Returns which points are on, and a function that puts an op's text under the mask."""
    if k.random.random() < 0.5:
        return dict.fromkeys(points(shape), True), lambda text: text
    mask = k.mask(shape)
    return mask.at, lambda text: f"vector.mask {mask} {{ {text} }} : {mask.type} -> $"


def broadcast(k):
    shape = k.shape(0)
    own = tuple(k.random.choice([1, n, n]) for n in shape[k.random.randint(0, len(shape)) :])
    a = k.input(own or k.random.choice([None, ()]))

    def at(point):
        return a.at[tuple(map(int.__mod__, point[len(shape) - len(own) :], own))]

    k.show(k.value(f"vector.broadcast {a} : {a.type} to $", shape, k.lane, at))


def transpose(k):
    a = k.input(k.shape(2))
    order = k.random.sample(range(len(a.shape)), len(a.shape))
    at = {select(point, order): number for point, number in a.at.items()}
    text = f"vector.transpose {a}, {order} : {a.type} to $"
    k.show(k.value(text, select(a.shape, order), k.lane, at.get))


def extract_and_insert(k):
    a = k.input(k.shape())
    for _ in range(2):
        where = tuple(map(k.random.randrange, a.shape[: k.random.randint(1, len(a.shape))]))
        names = ", ".join(str(k.scalar(n) if k.random.random() < 0.5 else n) for n in where)
        part = k.input(a.shape[len(where) :] or None)
        old = {p: a.at[where + p] for p in part.at}
        text = f"vector.extract {a}[{names}] : $ from {a.type}"
        k.show(k.value(text, part.shape, k.lane, old.get))
        at = a.at | {where + p: number for p, number in part.at.items()}
        text = f"vector.insert {part}, {a}[{names}] : {part.type} into $"
        before, a = a, k.value(text, a.shape, k.lane, at.get)
    # The vector before an insert may still be needed after it.
    for shown in k.random.choice([[a], [a, before]]):
        k.show(shown)


def strided_slices(k):
    a = k.input(k.shape())
    rank = len(a.shape)
    start = [k.random.randrange(size) for size in a.shape]
    sizes = [k.random.randint(1, size - first) for size, first in zip(a.shape, start, strict=True)]

    def moved(point, by):
        return tuple(map(int.__add__, (0,) * (rank - len(point)) + point, by + [0] * rank))

    n = k.random.randint(1, rank)
    where = f"offsets = {start[:n]}, sizes = {sizes[:n]}, strides = {[1] * n}"
    text = f"vector.extract_strided_slice {a} {{{where}}} : {a.type} to $"
    k.show(k.value(text, (*sizes[:n], *a.shape[n:]), k.lane, lambda p: a.at[moved(p, start[:n])]))

    part = k.input(sizes[-n:])
    at = a.at | {moved(point, start): number for point, number in part.at.items()}
    where = f"offsets = {start}, strides = {[1] * n}"
    text = f"vector.insert_strided_slice {part}, {a} {{{where}}} : {part.type} into $"
    k.show(k.value(text, a.shape, k.lane, at.get))


def shuffle(k):
    a = k.input(k.shape(1, 2))
    b = k.input((k.random.randint(1, 2), *a.shape[1:]))
    at = a.at | {(p[0] + a.shape[0], *p[1:]): number for p, number in b.at.items()}
    picks = k.random.choices(range(a.shape[0] + b.shape[0]), k=k.random.randint(1, 4))
    text = f"vector.shuffle {a}, {b} {picks} : {a.type}, {b.type}"
    k.show(k.value(text, (len(picks), *a.shape[1:]), k.lane, lambda p: at[(picks[p[0]], *p[1:])]))


def interleave(k):
    a = k.input(k.shape(1, 2))
    b = k.input(a.shape)
    text, shape = f"vector.interleave {a}, {b} : {a.type} -> $", (*a.shape[:-1], 2 * a.shape[-1])
    both = k.value(text, shape, k.lane, lambda p: [a, b][p[-1] % 2].at[(*p[:-1], p[-1] // 2)])
    k.show(both)
    name = f"{both}_halves"
    k.lines.append(f"{name}:2 = vector.deinterleave {both} : {both.type} -> {a.type}")
    for number, half in enumerate([a, b]):
        k.show(Value(f"{name}#{number}", a.shape, k.lane, half.at))


def bitcast(k):
    widths = k.random.choice([(1, 8), (4, 32), (8, 16), (16, 64), (24, 32), (3, 12), (32, 96)])
    source, lane = (Integer(f"i{n}", n) for n in k.random.sample(widths, 2))
    count = next(n for n in range(1, 9) if n * source.width % lane.width == 0)
    a, length = k.input((2, count), source), count * source.width // lane.width

    def at(point):
        row = sum(source.bits(a.at[point[0], n]) << n * source.width for n in range(count))
        return lane.value(row >> point[1] * lane.width)

    k.show(k.value(f"vector.bitcast {a} : {a.type} to $", (2, length), lane, at))


def step_mask(k):
    shape, bound = k.shape(1, 1), k.scalar(k.random.randint(-1, 5), may_fold=True)
    steps = k.value("vector.step : $", shape, INDEX, lambda p: p[0])
    bounds = k.emit(f"vector.broadcast {bound} : index to {steps.type}")
    text = f"arith.cmpi slt, {steps}, {bounds} : {steps.type}"
    k.show(k.value(text, shape, I1, lambda p: -(p[0] < bound.at[()])))


def reduction(k):
    kind = any_kind(k)
    a = k.input(k.shape(1, 1), most=3 if kind == "mul" else None)
    is_on, masked = maybe_mask(k, a.shape)
    terms = [number for point, number in a.at.items() if is_on[point]]
    operands = f"{a}"
    if not terms or k.random.random() < 0.5:
        first = k.input(None)
        terms, operands = [first.at[()], *terms], f"{a}, {first}"
    total = terms[0]
    for term in terms[1:]:
        total = combine(kind, k.lane, total, term)
    text = masked(f"vector.reduction <{kind}>, {operands} : {a.type} into $")
    k.show(k.value(text, None, k.lane, lambda _: total))


def multi_reduction(k):
    kind = any_kind(k)
    a = k.input(k.shape(), most=2 if kind == "mul" else None)
    rank = len(a.shape)
    reduced = sorted(k.random.sample(range(rank), k.random.randint(1, rank)))
    kept = [dimension for dimension in range(rank) if dimension not in reduced]
    first, (is_on, masked) = k.input(select(a.shape, kept) or None), maybe_mask(k, a.shape)
    totals = dict(first.at)
    for point in filter(is_on.get, a.at):
        where = select(point, kept)
        totals[where] = combine(kind, k.lane, totals[where], a.at[point])
    text = masked(f"vector.multi_reduction <{kind}>, {a}, {first} {reduced} : {a.type} to $")
    k.show(k.value(text, first.shape, k.lane, totals.get))


def scan(k):
    kind, is_inclusive = any_kind(k), k.random.random() < 0.5
    a = k.input(k.shape(), most=3 if kind == "mul" else None)
    along = k.random.randrange(len(a.shape))
    others = [dimension for dimension in range(len(a.shape)) if dimension != along]
    first, sums, totals = k.input(select(a.shape, others)), {}, {}
    for point, number in a.at.items():
        where = select(point, others)
        if point[along] == 0:
            totals[where] = number if is_inclusive else first.at[where]
        else:
            before = (*point[:along], point[along] - 1, *point[along + 1 :])
            term = number if is_inclusive else a.at[before]
            totals[where] = combine(kind, k.lane, totals[where], term)
        sums[point] = totals[where]
    how = f"inclusive = {str(is_inclusive).lower()}, reduction_dim = {along} : i64"
    k.last_op = f"vector.scan <{kind}>, {a}, {first} {{{how}}} : {a.type}, {first.type}"
    k.lines.append(f"{a}_scan:2 = {k.last_op}")
    k.show(Value(f"{a}_scan#0", a.shape, k.lane, sums))
    k.show(Value(f"{a}_scan#1", first.shape, k.lane, totals))


def products(k, space, operands, dimensions, kind):
    """The factors are small, so a float product is exact whether or not it is fused."""
    is_on, masked = maybe_mask(k, space)
    totals = dict(operands[2].at)
    for point in filter(is_on.get, points(space)):
        left, right, where = (select(point, own) for own in dimensions)
        product = wrap(k.lane, operands[0].at[left] * operands[1].at[right])
        totals[where] = combine(kind, k.lane, totals[where], product)
    return totals, masked


def contract(k):
    space, kind = k.shape(1, 4), k.random.choice(["add", any_kind(k)])
    # Which of the two factors and the result have each dimension. One at least is summed over.
    roles = ["01", *k.random.choices(["01", "02", "12", "012"], k=len(space) - 1)]
    k.random.shuffle(roles)
    dimensions = [[d for d, role in enumerate(roles) if operand in role] for operand in "012"]
    dimensions = [k.random.sample(own, len(own)) for own in dimensions]
    factor = k.random.choice([k.lane, *NARROWER.get(k.lane, [])])
    most = None if not k.lane.is_float else 1 if kind == "mul" else 3
    a, b = (k.input(select(space, own), factor, most) for own in dimensions[:2])
    c = k.input(select(space, dimensions[2]) or None)
    totals, masked = products(k, space, [a, b, c], dimensions, kind)
    maps = ", ".join(affine_map(len(space), own) for own in dimensions)
    iterators = ", ".join('"parallel"' if "2" in role else '"reduction"' for role in roles)
    how = f"indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>"
    text = masked(f"vector.contract {{{how}}} {a}, {b}, {c} : {a.type}, {b.type} into $")
    k.show(k.value(text, c.shape, k.lane, totals.get))


def outer_product(k):
    space, kind, most = k.shape(1, 2), any_kind(k), 3 if k.lane.is_float else None
    a, b, c = k.input(space[:1], most=most), k.input(space[1:] or None, most=most), k.input(space)
    dimensions = [[0], range(1, len(space)), range(len(space))]
    totals, masked = products(k, space, [a, b, c], dimensions, kind)
    text = f"vector.outerproduct {a}, {b}, {c} {{kind = #vector.kind<{kind}>}} : {a.type}, {b.type}"
    k.show(k.value(masked(text), space, k.lane, totals.get))
    text = f"vector.outerproduct {a}, {b} : {a.type}, {b.type}"
    k.show(k.value(text, space, k.lane, lambda p: wrap(k.lane, a.at[p[:1]] * b.at[p[1:]])))


def fma(k):
    lane, shape = k.lane if k.lane.is_float else F32, k.shape(0, 2)
    a, b, c = (k.input(shape, lane, most=3) for _ in range(3))
    text = f"vector.fma {a}, {b}, {c} : {type_text(shape, lane)}"
    k.show(k.value(text, shape, lane, lambda p: wrap(lane, a.at[p] * b.at[p] + c.at[p])))


CASES = [broadcast, transpose, extract_and_insert, strided_slices, shuffle, interleave, bitcast]
CASES += [step_mask, reduction, multi_reduction, scan, contract, outer_product, fma]
