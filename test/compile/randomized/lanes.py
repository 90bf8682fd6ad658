"""Vector steps of a random program: shuffles, masks, reductions, and transfers."""

from dataclasses import dataclass
from functools import reduce
from itertools import product

from arithmetic import below, binary_model, compare, convert, pick, settled, small, used
from formats import I1, INDEX
from program import Choice, Op
from reduction_ops import kinds_of
from row import Vector, count_of

ROWS, COLUMNS = 3, 4


@dataclass(frozen=True)
class Memory:
    """A private memref. The interpreter holds it as a dictionary from (row, column) to element."""

    lane: object

    def __str__(self):
        return f"memref<{ROWS}x{COLUMNS}x{self.lane}>"


def vector(b, rank):
    def fits(t):
        return isinstance(t, Vector) and len(t.shape) == rank and t.lane in b.lanes

    shape = (b.r.randint(1, 5),) if rank == 1 else (2, b.r.randint(2, 3))
    if found := b.find(fits):
        return found
    t = Vector(b.r.choice(b.lanes), shape)
    lanes = [pick(b, t.lane) for _ in range(count_of(t))]
    text = f"vector.from_elements {', '.join(map(str, lanes))} : {t}"
    return used(b.add(t, Choice(text, lanes, lambda *values: values)))


def mask(b, shape):
    t = Vector(I1, shape)
    if b.r.random() < 0.4:
        return compare(b, pick(b, Vector(b.r.choice(b.lanes), shape)))
    sizes = [small(b, INDEX, size + 2) for size in shape]

    def corner(*ends):
        return tuple(-all(map(int.__lt__, at, ends)) for at in product(*map(range, shape)))

    text = f"vector.create_mask {', '.join(map(str, sizes))} : {t}"
    return used(b.add(t, Choice(text, sizes, corner)))


def shuffle(b):
    x = vector(b, 1)
    y = pick(b, x.type)
    order = [b.r.randrange(2 * count_of(x.type)) for _ in range(b.r.randint(1, 6))]
    text = f"vector.shuffle {x}, {y} {order} : {x.type}, {y.type}"
    choice = Choice(text, [x, y], lambda first, second: tuple((first + second)[n] for n in order))
    b.add(Vector(x.type.lane, (len(order),)), choice)


def reshape(b):
    x = vector(b, 2)
    rows, columns = x.type.shape
    if b.r.random() < 0.5:
        t = Vector(x.type.lane, (rows * columns,))
        return b.add(t, Choice(f"vector.shape_cast {x} : {x.type} to {t}", [x], tuple))
    t = Vector(x.type.lane, (columns, rows))
    text = f"vector.transpose {x}, [1, 0] : {x.type} to {t}"
    b.add(t, Choice(text, [x], lambda a: sum((a[n::columns] for n in range(columns)), ())))


def one_lane(b):
    x = vector(b, 1)
    t, at = x.type, below(b, count_of(x.type))
    if b.r.random() < 0.5:
        text = f"vector.extract {x}[{at}] : {t.lane} from {t}"
        return b.add(t.lane, Choice(text, [x, at], lambda a, n: a[n]))
    new = pick(b, t.lane)
    text = f"vector.insert {new}, {x}[{at}] : {t.lane} into {t}"
    b.add(t, Choice(text, [x, at, new], lambda a, n, new: (*a[:n], new, *a[n + 1 :])))


def folding(b, lane, op):
    model = binary_model(b, lane, op)

    def fold(start, lanes):
        return reduce(lambda a, x: None if a is None else settled(lane, model(a, x)), lanes, start)

    return fold


def reduction(b):
    x = vector(b, 1)
    t, start = x.type, pick(b, x.type.lane)
    kind, op = b.r.choice(list(kinds_of(t.lane).items()))
    fold, text = (
        folding(b, t.lane, op),
        f"vector.reduction <{kind}>, {x}, {start} : {t} into {t.lane}",
    )
    if b.r.random() < 0.7:
        return b.add(t.lane, Choice(text, [start, x], fold))
    on = mask(b, t.shape)

    def masked(start, lanes, on):
        return fold(start, [lane for lane, is_on in zip(lanes, on, strict=True) if is_on])

    text = f"vector.mask {on} {{ {text} }} : {on.type} -> {t.lane}"
    b.add(t.lane, Choice(text, [start, x, on], masked))


def multi_reduction(b):
    x = vector(b, 2)
    lane, columns = x.type.lane, x.type.shape[1]
    t = Vector(lane, (columns,))
    # Its order is not fixed, so floats are not added or multiplied.
    kind, op = b.r.choice(list(kinds_of(lane).items())[2 * lane.is_float :])
    fold, starts = folding(b, lane, op), pick(b, t)

    def model(a, starts):
        lanes = tuple(fold(start, a[n::columns]) for n, start in enumerate(starts))
        return None if None in lanes else lanes

    text = f"vector.multi_reduction <{kind}>, {x}, {starts} [0] : {x.type} to {t}"
    b.add(t, Choice(text, [x, starts], model))


def allocate(b):
    """Declares private memory, with a value in each element. No memref holds an odd width."""
    t = Memory(b.r.choice([lane for lane in b.lanes if lane.width.bit_count() == 1]))
    (memory,) = b.define([t])
    b.block.statements.append(Op(used(memory), [Choice(f"memref.alloca() : {t}", [], dict)]))
    start, zero = used(b.add(Vector(t.lane, (ROWS, COLUMNS)))), used(b.constant(INDEX, 0))
    b.scope.remove(start)

    def fill(elements, lanes):
        elements.update(zip(product(range(ROWS), range(COLUMNS)), lanes, strict=True))
        return ()

    text = f"vector.transfer_write {start}, {memory}[{zero}, {zero}] : {start.type}, {t}"
    b.effect(Choice(text, [memory, start], fill))
    return memory


def transfer(b):
    """Adds a read or a write, along either dimension or both, perhaps masked or out of bounds."""
    if not (memory := b.find(lambda t: isinstance(t, Memory))):
        return
    along = b.r.choice([(1,), (1,), (0,), (0, 1), (1, 0)])
    t = Vector(memory.type.lane, tuple(b.r.randint(2, 5 - len(along)) for _ in along))
    # A dimension that the vector does not run along must be in bounds.
    start = [below(b, size + (d in along)) for d, size in enumerate([ROWS, COLUMNS])]
    # A mask's dimensions are in the memory's order.
    mask_shape = tuple(size for _, size in sorted(zip(along, t.shape, strict=True)))
    on = [mask(b, mask_shape)] if b.r.random() < 0.5 else []

    def places(elements, first, on):
        for position in product(*map(range, t.shape)):
            steps = dict(zip(along, position, strict=True))
            place = tuple(first[d] + steps.get(d, 0) for d in range(2))
            bit = steps[0] * mask_shape[1] + steps[1] if len(along) == 2 else position[0]
            yield place if place in elements and (not on or on[0][bit]) else None

    def read(elements, padding, row, column, *on):
        return tuple(elements.get(place, padding) for place in places(elements, (row, column), on))

    def write(elements, lanes, row, column, *on):
        pairs = zip(places(elements, (row, column), on), lanes, strict=True)
        elements.update([(place, lane) for place, lane in pairs if place])
        return ()

    at = f"{memory}[{start[0]}, {start[1]}]"
    options = "".join(f", {value}" for value in on)
    options += (
        f" {{permutation_map = affine_map<(d0, d1) -> ({', '.join(f'd{d}' for d in along)})>}}"
    )
    if b.r.random() < 0.5:
        padding = pick(b, t.lane)
        text = f"vector.transfer_read {at}, {padding}{options} : {memory.type}, {t}"
        b.add(t, Choice(text, [memory, padding, *start, *on], read))
    else:
        lanes = convert(b, b.number(), t)
        text = f"vector.transfer_write {lanes}, {at}{options} : {t}, {memory.type}"
        b.effect(Choice(text, [memory, lanes, *start, *on], write))


def read_row(b, memory):
    t, row = Vector(memory.type.lane, (COLUMNS,)), below(b, ROWS)

    def model(elements, row):
        return tuple(elements[row, column] for column in range(COLUMNS))

    text = f"vector.load {memory}[{row}, {used(b.constant(INDEX, 0))}] : {memory.type}, {t}"
    return b.add(t, Choice(text, [memory, row], model))


STEPS = {shuffle: 2, reshape: 1, one_lane: 2, reduction: 2, multi_reduction: 1}
