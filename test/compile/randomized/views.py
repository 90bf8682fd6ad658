"""Random chains of views. Where each index leads is followed by composing
functions; strides are kept only to write the types down."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod


def times(a, b):
    return None if a is None or b is None else a * b


def row_major(sizes):
    return tuple(
        None if None in sizes[n + 1 :] else prod(sizes[n + 1 :]) for n in range(len(sizes))
    )


def flatten(index, shape):
    return sum(i * stride for i, stride in zip(index, row_major(shape), strict=True))


def unflatten(number, shape):
    return tuple(
        number // stride % size for size, stride in zip(shape, row_major(shape), strict=True)
    )


@dataclass(frozen=True)
class View:
    name: str
    element: object
    space: str
    shape: tuple
    #: From an index to the buffer's name and the element's number in it.
    reach: Callable
    #: As the type has them, with None for `?`. No strides means the default layout.
    sizes: tuple
    strides: tuple | None = None
    offset: int | None = 0

    @property
    def type(self):
        def text(n):
            return "?" if n is None else str(n)

        inside = "".join(f"{text(size)}x" for size in self.sizes) + str(self.element)
        if self.strides is not None:
            inside += (
                f", strided<[{', '.join(map(text, self.strides))}], offset: {text(self.offset)}>"
            )
        return f"memref<{inside}{self.space}>"

    @property
    def steps(self):
        return row_major(self.sizes) if self.strides is None else self.strides


def mixed(k, numbers, share=0.4):
    """Returns `numbers` as a list of static and dynamic operands, and as a type would know them."""
    known = [None if k.r.random() < share else n for n in numbers]
    texts = [k.opaque(n) if s is None else str(n) for n, s in zip(numbers, known, strict=True)]
    return ", ".join(texts), known


def subview(k, v):
    steps = [k.r.choice([1, 1, 2]) for _ in v.shape]
    shape = [
        k.r.randint(-(-size // step // 2) or 1, -(-size // step))
        for size, step in zip(v.shape, steps, strict=True)
    ]
    starts = [
        k.r.randint(0, all - 1 - (size - 1) * step)
        for all, size, step in zip(v.shape, shape, steps, strict=True)
    ]
    (a, offsets), (b, sizes), (c, strides) = mixed(k, starts), mixed(k, shape), mixed(k, steps)
    moves = [v.offset, *map(times, offsets, v.steps)]
    moves = [0 if known == 0 else move for known, move in zip([None, *offsets], moves, strict=True)]
    strides = list(map(times, strides, v.steps))
    kept = list(range(len(shape)))
    if sizes.count(1) == 1 and len(kept) > 1 and k.r.random() < 0.7:
        kept.remove(sizes.index(1))

    def reach(index):
        given = dict(zip(kept, index, strict=True))
        return v.reach(tuple(starts[d] + given.get(d, 0) * steps[d] for d in range(len(shape))))

    shape_, sizes, strides = (tuple(items[d] for d in kept) for items in (shape, sizes, strides))
    new = replace(
        v,
        shape=shape_,
        reach=reach,
        sizes=sizes,
        strides=strides,
        offset=None if None in moves else sum(moves),
    )
    return f"memref.subview {v.name}[{a}] [{b}] [{c}] : {v.type} to {new.type}", new


def transpose(k, v):
    order = k.r.sample(range(len(v.shape)), len(v.shape))
    shape, sizes, strides = (
        tuple(items[d] for d in order) for items in (v.shape, v.sizes, v.steps)
    )
    new = replace(
        v,
        shape=shape,
        sizes=sizes,
        strides=strides,
        reach=lambda index: v.reach(tuple(index[order.index(d)] for d in sorted(order))),
    )
    before, after = (
        ", ".join(f"d{d}" for d in dimensions) for dimensions in (sorted(order), order)
    )
    return f"memref.transpose {v.name} ({before}) -> ({after}) : {v.type} to {new.type}", new


def cast(k, v):
    new = replace(v, sizes=tuple(k.r.choice([None, size]) for size in v.shape))
    if k.r.random() < 0.5:
        new = replace(new, strides=(None,) * len(v.shape), offset=None)
    return f"memref.cast {v.name} : {v.type} to {new.type}", new


def collapse(k, v):
    if v.strides is not None:
        return None
    size = None if None in v.sizes else prod(v.shape)
    new = replace(
        v,
        shape=(prod(v.shape),),
        sizes=(size,),
        reach=lambda index: v.reach(unflatten(index[0], v.shape)),
    )
    return (
        f"memref.collapse_shape {v.name} [{list(range(len(v.shape)))}] : {v.type} into {new.type}",
        new,
    )


def expand(k, v):
    if len(v.shape) != 1:
        return None
    inner = k.r.choice([n for n in range(1, v.shape[0] + 1) if v.shape[0] % n == 0])
    shape = (v.shape[0] // inner, inner)
    is_default = v.steps == (1,) and v.offset == 0
    strides = None if is_default else (times(v.strides[0], inner), v.strides[0])
    outer = k.opaque(shape[0]) if v.sizes[0] is None else shape[0]
    new = replace(
        v,
        shape=shape,
        sizes=(v.sizes[0] and shape[0], inner),
        strides=strides,
        reach=lambda index: v.reach((flatten(index, shape),)),
    )
    return (
        f"memref.expand_shape {v.name} [[0, 1]] output_shape [{outer}, {inner}] "
        f": {v.type} into {new.type}",
        new,
    )


def through_metadata(k, v):
    """Takes the view apart, and builds it again with its first dimension reversed."""
    rank, first = len(v.shape), k.fresh()
    base = replace(v, sizes=(), strides=None).type
    k.add(
        f"{first}:{2 + 2 * rank} = memref.extract_strided_metadata {v.name} "
        f": {v.type} -> {base}{', index' * (1 + 2 * rank)}"
    )
    sizes = [k.value(f"memref.dim {v.name}, {k.opaque(d)} : {v.type}") for d in range(rank)]
    strides = [f"{first}#{2 + rank + d}" for d in range(rank)]
    span = k.value(
        f"arith.muli {k.value(f'arith.subi {first}#2, {k.opaque(1)} : index')}, "
        f"{strides[0]} : index"
    )
    offset = k.value(f"arith.addi {first}#1, {span} : index")
    strides[0] = k.value(f"arith.subi {k.opaque(0)}, {strides[0]} : index")
    unknown = (None,) * rank
    new = replace(
        v,
        sizes=unknown,
        strides=unknown,
        offset=None,
        reach=lambda index: v.reach((v.shape[0] - 1 - index[0], *index[1:])),
    )
    lists = f"offset: [{offset}], sizes: [{', '.join(sizes)}], strides: [{', '.join(strides)}]"
    return f"memref.reinterpret_cast {first}#0 to {lists} : {base} to {new.type}", new


def through_loop(k, v):
    counter, carried = k.fresh(), k.fresh()
    header = (
        f"scf.for {counter} = {k.opaque(0)} to {k.opaque(k.r.choice([0, 2]))} step {k.opaque(1)}"
    )
    return (
        f"{header} iter_args({carried} = {v.name}) -> {v.type} "
        f"{{ scf.yield {carried} : {v.type} }}",
        v,
    )


def through_call(k, v):
    name = f"@{k.name}_{k.fresh()[1:]}"
    k.symbols.append(f"func.func {name}(%m: {v.type}) -> {v.type} {{ return %m : {v.type} }}")
    return f"func.call {name}({v.name}) : ({v.type}) -> {v.type}", v


STEPS = [
    subview,
    subview,
    subview,
    transpose,
    cast,
    collapse,
    expand,
    through_metadata,
    through_loop,
    through_call,
]


def chain(k, view):
    for _ in range(k.r.randint(0, 4)):
        if step := k.r.choice(STEPS)(k, view):
            view = replace(step[1], name=k.value(step[0]))
    return view
