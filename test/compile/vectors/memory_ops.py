"""Random uses of the vector ops that touch memory.

Each has a view with gaps between its rows. A read outside it gives a number where padding is
wanted, and a write outside it shows when all of the memory is compared.
"""

from formats import I8, I32, I64, INDEX
from kernel import MEMORY, points
from value_ops import affine_map, select


class View:
    def __init__(self, k, sizes):
        self.k, self.sizes, self.strides = k, sizes, [1] * len(sizes)
        for inner in reversed(range(1, len(sizes))):
            self.strides[inner - 1] = self.strides[inner] * sizes[inner] + k.random.randint(0, 2)
        extent = self.strides[0] * sizes[0] if sizes else 1
        self.offset = k.random.randint(0, MEMORY - extent)
        given = [k.random.choice([size, None]) or k.scalar(size) for size in sizes]
        shape = "".join(f"{size}x" if isinstance(size, int) else "?x" for size in given)
        self.type = f"memref<{shape}{k.lane}, strided<{self.strides}, offset: {self.offset}>>"
        listed = ", ".join(map(str, given))
        how = f"offset: [{self.offset}], sizes: [{listed}], strides: {self.strides}"
        self.name = k.emit(
            f"memref.reinterpret_cast %mem to {how} : {k.memory_type} to {self.type}"
        )

    def at(self, start):
        return f"{self.name}[{', '.join(str(self.k.scalar(n, may_fold=True)) for n in start)}]"

    def place(self, start, dimensions, steps):
        """Returns the element of the memory that is these steps from `start`, or None if it is
        outside.
        """
        index = list(start)
        for dimension, step in zip(dimensions, steps, strict=True):
            index[dimension] += step
        is_inside = all(0 <= n < size for n, size in zip(index, self.sizes, strict=True))
        return self.offset + sum(map(int.__mul__, index, self.strides)) if is_inside else None


def read(k, place, is_on, otherwise):
    return k.memory[place] if is_on and place is not None else otherwise


def write(k, place, is_on, number):
    if is_on and place is not None:
        k.memory[place] = number


def transfer(k, is_read):
    view = View(k, [k.random.randint(1, 6) for _ in range(k.random.randint(0, 3))])
    rank = len(view.sizes)
    shape = k.shape(k.random.randint(0, min(rank, 1)), rank)
    results = k.random.sample(range(rank), len(shape))
    if is_read:
        results = [None if k.random.random() < 0.2 else result for result in results]
    # The vector's own dimensions, in the order of the memref's. A mask has these.
    own = sorted((n for n, d in enumerate(results) if d is not None), key=results.__getitem__)
    start = [k.random.randrange(size) for size in view.sizes]
    for n in own:
        start[results[n]] = k.random.choice([0, start[results[n]], k.random.randint(-2, 7)])
    fits = [d is None or 0 <= start[d] <= view.sizes[d] - shape[n] for n, d in enumerate(results)]
    promised = [
        fit and (d is None or k.random.random() < 0.5) for fit, d in zip(fits, results, strict=True)
    ]
    how = f"{{in_bounds = {str(promised).lower()}, permutation_map = {affine_map(rank, results)}}}"

    style = k.random.choice(["plain", "plain", "operand", "region"]) if own else "plain"
    mask = None if style == "plain" else k.mask(select(shape, own))
    how = f", {mask} {how}" if style == "operand" else f" {how}"

    def access(point):
        steps = select(point, own)
        return view.place(start, select(results, own), steps), not mask or mask.at[steps]

    def masked(text):
        return f"vector.mask {mask} {{ {text} }} : {mask.type}" if style == "region" else text

    if is_read:
        pad = k.input(None)
        text = masked(f"vector.transfer_read {view.at(start)}, {pad}{how} : {view.type}, $")
        text += " -> $" * (style == "region")
        k.show(k.value(text, shape, k.lane, lambda p: read(k, *access(p), pad.at[()])))
    else:
        a = k.input(shape)
        text = f"vector.transfer_write {a}, {view.at(start)}{how} : {a.type}, {view.type}"
        k.lines.append(masked(text))
        for point, number in a.at.items():
            write(k, *access(point), number)


def transfer_read(k):
    transfer(k, is_read=True)


def transfer_write(k):
    transfer(k, is_read=False)


def load_and_store(k):
    a = k.input(k.shape(0, 2))
    view = View(k, [size + 2 for size in (1,) * k.random.randint(0, 1) + a.shape])
    inner = range(len(view.sizes) - len(a.shape), len(view.sizes))
    source, target = ([k.random.randint(0, 2) for _ in view.sizes] for _ in range(2))
    text = f"vector.load {view.at(source)} : {view.type}, $"
    k.show(k.value(text, a.shape, k.lane, lambda p: k.memory[view.place(source, inner, p)]))
    k.lines.append(f"vector.store {a}, {view.at(target)} : {view.type}, {a.type}")
    for point, number in a.at.items():
        k.memory[view.place(target, inner, point)] = number


def lane_by_lane(k, names, shape, distances_of):
    """Adds a load and a store that move the lanes under a mask along the last dimension."""
    view, mask = View(k, [2, 40]), k.mask(shape)
    start = [k.random.randrange(2), k.random.randint(16, 20)]
    distances, operand, types = distances_of(mask)
    a, types = k.input(shape), f"{view.type}, {types}{mask.type}"

    def access(point):
        return view.place(start, [1], [distances[point]]), mask.at[point]

    text = f"vector.{names[0]} {view.at(start)}{operand}, {mask}, {a} : {types}, $ into $"
    k.show(k.value(text, shape, k.lane, lambda p: read(k, *access(p), a.at[p])))
    k.lines.append(f"vector.{names[1]} {view.at(start)}{operand}, {mask}, {a} : {types}, {a.type}")
    for point, number in a.at.items():
        write(k, *access(point), number)


def masked_load_and_store(k):
    def distances_of(mask):
        return {point: point[0] for point in mask.at}, "", ""

    lane_by_lane(k, ["maskedload", "maskedstore"], k.shape(1, 1), distances_of)


def expand_and_compress(k):
    def distances_of(mask):
        return {p: sum(bool(mask.at[q]) for q in mask.at if q < p) for p in mask.at}, "", ""

    lane_by_lane(k, ["expandload", "compressstore"], k.shape(1, 1), distances_of)


def gather_and_scatter(k):
    def distances_of(mask):
        numbers = k.random.sample(range(-16, 20), len(points(mask.shape)))
        given = k.of(mask.shape, k.random.choice([I8, I32, I64, INDEX]), numbers)
        return given.at, f"[{given}]", f"{given.type}, "

    lane_by_lane(k, ["gather", "scatter"], k.shape(1, 2), distances_of)


CASES = [transfer_read] * 4 + [transfer_write] * 3
CASES += [load_and_store, masked_load_and_store, expand_and_compress, gather_and_scatter]
