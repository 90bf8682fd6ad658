"""Random kernels whose accesses may or may not merge, run at -O0 and at -O2.

Views are aligned, partly aligned or not, and only sometimes is that known or promised. Arguments
share buffers, whatever their elements, and invocations write narrow elements next to each other's.
A statement is MLIR and a Python function together. Every byte is compared, and some past each end.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from memory import Memory, Race
from running import halves, kernels

THREADS, GUARD = 4, 16
BITS = {"i2": 2, "i4": 4, "i8": 8, "i16": 16, "f16": 16, "bf16": 16, "i32": 32, "f32": 32}
BITS |= {"i64": 64, "vector<2xi8>": 16, "vector<4xi8>": 32, "vector<2xf32>": 64}
ELEMENTS = [*BITS, "i8", "i8", "f16", "f32", "i32"]
ADDRESSED = ", #spirv.storage_class<PhysicalStorageBuffer>"


@dataclass(frozen=True)
class View:
    name: str
    element: str
    space: str
    memory: int
    count: int
    #: The bit of the memory at which it starts.
    first: int = 0
    layout: str = ""

    @property
    def bits(self):
        return BITS[self.element]

    @property
    def type(self):
        return f"memref<{self.count}x{self.element}{self.layout}{self.space}>"

    def at(self, index):
        if not 0 <= index < self.count:
            raise Race
        return self.first + index * self.bits


def signed(number, bits):
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


class Kernel:
    def __init__(self, r, name, capabilities):
        self.r, self.name, self.lines, self.count = r, name, ["%t = gpu.thread_id x"], 0
        self.lines.append("%zero = gpu.block_id x")
        self.memories, self.arguments = [], []
        favourite = r.choice(ELEMENTS)
        for number in range(r.randint(2, 3)):
            element = r.choice([favourite, r.choice(ELEMENTS)])
            is_addressed = "PhysicalStorageBufferAddresses" in capabilities and r.random() < 0.2
            if not self.memories or r.random() < 0.6:
                size = 4 * r.randint(64, 100)
                self.memories.append(Memory(size + GUARD, r.getrandbits(8 * (size + GUARD))))
            count = 8 * (self.memories[-1].size - GUARD) // BITS[element]
            memory = len(self.memories) - 1
            self.arguments.append(
                View(f"%a{number}", element, ADDRESSED * is_addressed, memory, count)
            )
        self.initial = [memory.to_bytes() for memory in self.memories]
        self.views = [self.promised(view, 1) for view in self.arguments]
        if r.random() < 0.4:
            self.stage(r.choice(self.views))
        statements = [self.vectors, self.loop, self.loop, self.scalars, self.dot]
        for _ in range(r.randint(1, 3)):
            any(self.attempt(r.choice(statements)) for _ in range(20))
            if r.random() < 0.5:
                self.barrier()
        for shared in self.views[len(self.arguments) :]:
            self.barrier()
            any(self.attempt(self.loop, shared, r.choice(self.arguments)) for _ in range(20))

    def attempt(self, statement, *views):
        """Adds a statement, unless its model finds a race."""
        length, memories = len(self.lines), [memory.copy() for memory in self.memories]
        model = statement(*map(self.part_of, views or self.r.choices(self.views, k=2)))
        try:
            for t in range(THREADS):
                model(t)
        except Race:
            self.lines[length:], self.memories = [], memories
            return False
        return True

    def barrier(self):
        self.lines.append("gpu.barrier")
        for memory in self.memories:
            memory.barrier()

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def value(self, text):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, number, hidden=0.0):
        """Returns `number` as an index. `hidden` is the chance that the compiler cannot know it."""
        known = self.value(f"arith.constant {number} : index")
        is_hidden = self.r.random() < hidden
        return self.value(f"arith.addi {known}, %zero : index") if is_hidden else known

    def stage(self, source):
        """Copies a part of `source` to workgroup memory."""
        count = min(source.count, self.r.choice([64, 64, 66, 72])) // 4 * 4
        shared = View("", source.element, ", 3", len(self.memories), count)
        shared = replace(shared, name=self.value(f"memref.alloc() : {shared.type}"))
        self.memories.append(Memory(count * source.bits // 8, 0))
        self.views.append(shared)
        share, k = count // THREADS, self.fresh()
        first = self.value(f"arith.muli %t, {self.index(share)} : index")
        end = self.value(f"arith.addi {first}, {self.index(share)} : index")
        self.lines.append(f"scf.for {k} = {first} to {end} step {self.index(1)} {{")
        x = self.value(f"memref.load {source.name}[{k}] : {source.type}")
        self.lines.append(f"memref.store {x}, {shared.name}[{k}] : {shared.type}\n}}")
        for n in range(count):
            self.store(0, shared, n, self.load(0, source, n))
        self.barrier()

    def promised(self, view, chance):
        """Perhaps promises as much alignment as the view has."""
        if view.first % 8 or self.r.random() > 0.5 * chance:
            return view
        alignment = max(n for n in (1, 2, 4, 8, 16) if view.first // 8 % n == 0)
        name = self.value(f"memref.assume_alignment {view.name}, {alignment} : {view.type}")
        return replace(view, name=name)

    def part_of(self, view):
        r = self.r
        start, kind = r.choice([0, 1, 2, 3, 4, 6, 8, 16]), r.random()
        if kind < 0.2 and view.element == "i8":
            element = r.choice(ELEMENTS)
            count = 8 * (view.count - start) // BITS[element]
            new = replace(view, element=element, count=count, first=8 * start)
            text = f"memref.view {view.name}[{self.index(start, 0.4)}][]"
        elif kind < 0.5:
            offset, count = r.choice([str(start), "?"]), view.count - start
            layout = f", strided<[1], offset: {offset}>"
            new = replace(view, count=count, first=start * view.bits, layout=layout)
            given = self.index(start, 0.7) if offset == "?" else start
            text = f"memref.subview {view.name}[{given}] [{count}] [1]"
        elif kind < 0.6 and (others := [it for it in self.arguments if it.type == view.type]):
            holds = self.value(f"arith.cmpi eq, %zero, {self.index(0)} : index")
            text = f"arith.select {holds}, {view.name}, {r.choice(others).name} : {view.type}"
            return replace(view, name=self.value(text))
        else:
            return view
        return self.promised(
            replace(new, name=self.value(f"{text} : {view.type} to {new.type}")), 1
        )

    def start(self, length):
        """Returns each invocation's first index for `length` elements, as a value and as a
        function.
        """
        r = self.r
        stride = r.choice([length, length, -(-length // 4) * 4, 16, length + 1])
        first = r.choice([0, 0, 0, 1, 2, 4, 8, r.randint(0, 20)])
        if r.random() < 0.3:
            name = self.value(f"affine.apply affine_map<(t) -> (t * {stride} + {first})>(%t)")
        else:
            scaled = self.value(f"arith.muli %t, {self.index(stride, 0.1)} : index")
            name = self.value(f"arith.addi {scaled}, {self.index(first, 0.1)} : index")
        return name, lambda t: t * stride + first

    def moved(self, index, by):
        """Returns `index + by`, sometimes computed by way of a quotient and a remainder."""
        total = self.value(f"arith.addi {index}, {by} : index")
        if self.r.random() < 0.2:
            size, sign = self.index(self.r.choice([4, 6, 8, 12])), self.r.choice("su")
            row, rest = (
                self.value(f"arith.{op}{sign}i {total}, {size} : index") for op in ("div", "rem")
            )
            total = self.value(
                f"arith.addi {self.value(f'arith.muli {row}, {size} : index')}, {rest} : index"
            )
        return total

    def alignment(self, view, first):
        """Returns an alignment attribute that holds for an access at `first(t)`, or sometimes
        nothing.
        """
        bits = [view.first + first(t) * view.bits for t in range(THREADS)]
        held = [n for n in (1, 2, 4, 8, 16) if all(bit % (8 * n) == 0 for bit in bits)]
        return f" {{alignment = {held[-1]}}}" if held and self.r.random() < 0.3 else ""

    def load(self, t, view, index):
        return self.memories[view.memory].load(t, view.at(index), view.bits)

    def store(self, t, view, index, value):
        self.memories[view.memory].store(t, view.at(index), view.bits, value)

    def retype(self, name, source, target, lanes=""):
        """Truncates the bits of an element, or extends them by their sign."""

        def typed(element):
            return f"vector<{lanes}x{element}>" if lanes else element

        def bitcast(name, old, new):
            if old == new:
                return name
            if "vector" not in old + new:
                return self.value(f"arith.bitcast {name} : {typed(old)} to {typed(new)}")
            if "vector" in old:
                one = self.value(f"vector.bitcast {name} : {old} to vector<1x{new}>")
                return self.value(f"vector.extract {one}[0] : {new} from vector<1x{new}>")
            one = self.value(f"vector.broadcast {name} : {old} to vector<1x{old}>")
            return self.value(f"vector.bitcast {one} : vector<1x{old}> to {new}")

        if source == target:
            return name
        old, new = f"i{BITS[source]}", f"i{BITS[target]}"
        name = bitcast(name, source, old)
        if old != new:
            op = "extsi" if BITS[source] < BITS[target] else "trunci"
            name = self.value(f"arith.{op} {name} : {typed(old)} to {typed(new)}")
        return bitcast(name, new, target)

    def vectors(self, source, target):
        if "vector" in source.element + target.element:
            return self.scalars(source, target)
        r, length = self.r, self.r.choice([2, 3, 4, 4, 6, 8, 8, 16])
        (i, first_i), (j, first_j) = self.start(length), self.start(length)
        given, taken = (f"vector<{length}x{view.element}>" for view in (source, target))
        mask, limit = "", length + THREADS
        if r.random() < 0.3:
            limit = r.randint(0, limit)
            left = self.value(f"arith.subi {self.index(limit, 0.5)}, %t : index")
            mask = ", " + self.value(f"vector.create_mask {left} : vector<{length}xi1>")
        if is_transfer := r.random() < 0.3:
            zero = self.value(
                f"arith.constant 0{'.0' * ('f' in source.element)} : {source.element}"
            )
            x = self.value(
                f"vector.transfer_read {source.name}[{i}], {zero}{mask} : {source.type}, {given}"
            )
        else:
            attribute = self.alignment(source, first_i)
            x = self.value(f"vector.load {source.name}[{i}]{attribute} : {source.type}, {given}")
        x = self.retype(x, source.element, target.element, length)
        if mask or r.random() < 0.3:
            self.lines.append(
                f"vector.transfer_write {x}, {target.name}[{j}]{mask} : {taken}, {target.type}"
            )
        else:
            attribute = self.alignment(target, first_j)
            self.lines.append(
                f"vector.store {x}, {target.name}[{j}]{attribute} : {target.type}, {taken}"
            )

        def model(t):
            indices = range(first_i(t), first_i(t) + length)
            end = min(source.count, first_i(t) + limit - t)
            is_padding = [is_transfer and n >= end for n in indices]
            lanes = [
                0 if pads else self.load(t, source, n)
                for n, pads in zip(indices, is_padding, strict=True)
            ]
            for n, lane in enumerate(lanes[: max(limit - t, 0)]):
                self.store(t, target, first_j(t) + n, signed(lane, source.bits))

        return model

    def accumulate(self, source, i, total, attribute=""):
        x = self.value(f"memref.load {source.name}[{i}]{attribute} : {source.type}")
        x = self.retype(x, source.element, "i32")
        if self.r.random() < 0.1:
            return self.value(f"func.call @{self.name}_add({x}, {total}) : (i32, i32) -> i32")
        return self.value(f"arith.addi {x}, {total} : i32")

    def after_loading(self, view, index):
        """Returns `index` again, in a form that depends on the element that is there."""
        loaded = self.accumulate(view, index, self.value("arith.constant 0 : i32"))
        loaded = self.value(f"arith.index_cast {loaded} : i32 to index")
        nothing = self.value(f"arith.muli %zero, {self.index(64)} : index")
        nothing = self.value(f"arith.muli {nothing}, {loaded} : index")
        return self.value(f"arith.addi {index}, {nothing} : index")

    def put(self, total, target, j):
        x = self.retype(total, "i32", target.element)
        self.lines.append(f"memref.store {x}, {target.name}[{j}] : {target.type}")

    def loop(self, source, target):
        """Each element stored is the sum of those loaded so far, perhaps several for each."""
        r = self.r
        trips, taps = r.choice([2, 3, 4, 4, 5, 8, 8, 16, 19, 20]), r.choice([1, 1, 1, 2, 3])
        steps = [r.choice([1, 1, 1, 1, -1, 2]) for _ in range(2)]
        starts = [self.start(trips * abs(step)) for step in steps]
        if has_loaded_start := r.random() < 0.2:
            starts[0] = (self.after_loading(source, starts[0][0]), starts[0][1])
        zero, k, carried = self.value("arith.constant 0 : i32"), self.fresh(), self.fresh()
        bounds = f"{self.index(0)} to {self.index(trips, 0.3)} step {self.index(1)}"
        self.value(f"scf.for {k} = {bounds} iter_args({carried} = {zero}) -> i32 {{")
        backwards = self.value(f"arith.subi {self.index(trips - 1)}, {k} : index")
        distances = {1: k, -1: backwards, 2: self.value(f"arith.addi {k}, {k} : index")}
        i, j = (
            self.moved(name, distances[step]) for (name, _), step in zip(starts, steps, strict=True)
        )
        if limit := r.random() < 0.3 and r.randint(1, trips + THREADS):
            reach = self.value(f"arith.addi {k}, %t : index")
            holds = self.value(f"arith.cmpi slt, {reach}, {self.index(limit, 0.7)} : index")
            guarded = self.value(f"scf.if {holds} -> i32 {{")
        if taps == 1:
            total = self.accumulate(source, i, carried)
        else:
            tap, inner = self.fresh(), self.fresh()
            bounds = f"{self.index(0)} to {self.index(taps)} step {self.index(1)}"
            total = self.value(f"scf.for {tap} = {bounds} iter_args({inner} = {carried}) -> i32 {{")
            last = self.accumulate(source, self.moved(i, tap), inner)
            self.lines.append(f"scf.yield {last} : i32\n}}")
        self.put(total, target, j)
        if limit:
            self.lines.append(f"scf.yield {total} : i32\n}} else {{ scf.yield {carried} : i32 }}")
        self.lines.append(f"scf.yield {guarded if limit else total} : i32\n}}")

        def model(t):
            total = 0
            if has_loaded_start:
                self.load(t, source, starts[0][1](t))
            for n in range(min(trips, limit - t) if limit else trips):
                i, j = (
                    first(t) + (trips - 1 - n if step < 0 else n * step)
                    for (_, first), step in zip(starts, steps, strict=True)
                )
                total += sum(signed(self.load(t, source, i + m), source.bits) for m in range(taps))
                self.store(t, target, j, signed(total, 32))

        return model

    def scalars(self, *views):
        """Adds loads, stores and atomics of neighbours, in any order and on both views."""
        r, length = self.r, self.r.choice([2, 4, 4, 8])
        starts = [self.start(length) for _ in views]
        steps = [
            (side, kind, n) for side, kind in ((0, "load"), (1, "store")) for n in range(length)
        ]
        extras = ["load", "store", "atomic"]
        steps += [
            (r.randrange(2), r.choice(extras), r.randrange(length)) for _ in range(r.randint(0, 3))
        ]
        steps.sort(key=r.choice([lambda step: step[2], lambda step: step[0], lambda _: r.random()]))
        steps = [it for it in steps if it[1] != "atomic" or views[it[0]].element in ("i32", "i8")]
        # An atomic must not span two words.
        steps = [
            it for it in steps if it[1] != "atomic" or views[it[0]].first % views[it[0]].bits == 0
        ]
        total = self.value("arith.constant 77 : i32")
        for side, kind, n in steps:
            view, (name, first) = views[side], starts[side]
            i = self.moved(name, self.index(n))
            if kind == "load":
                attribute = self.alignment(view, lambda t, first=first, n=n: first(t) + n)
                total = self.accumulate(view, i, total, attribute)
            elif kind == "store":
                self.put(total, view, i)
            else:
                x, types = self.retype(total, "i32", view.element), f"({view.element}, {view.type})"
                self.value(
                    f"memref.atomic_rmw addi {x}, {view.name}[{i}] : {types} -> {view.element}"
                )

        def model(t):
            total = 77
            for side, kind, n in steps:
                view, index = views[side], starts[side][1](t) + n
                old = 0 if kind == "store" else self.load(t, view, index)
                if kind == "load":
                    total = signed(total + signed(old, view.bits), 32)
                else:
                    self.store(t, view, index, old + total)

        return model

    def dot(self, source, target):
        """Adds a dot product of two sequences of bytes, each signed or unsigned."""
        if source.element != "i8":
            return self.vectors(source, target)
        r, length = self.r, self.r.choice([4, 4, 6, 8, 16])
        starts, signs = [self.start(length) for _ in range(2)], r.choices("su", k=2)
        narrow, wide, factors = f"vector<{length}xi8>", f"vector<{length}xi32>", []
        for (name, _), sign in zip(starts, signs, strict=True):
            x = self.value(f"vector.load {source.name}[{name}] : {source.type}, {narrow}")
            factors.append(self.value(f"arith.ext{sign}i {x} : {narrow} to {wide}"))
        products = self.value(f"arith.muli {', '.join(factors)} : {wide}")
        j, first_j = self.start(1)
        self.put(self.value(f"vector.reduction <add>, {products} : {wide} into i32"), target, j)

        def model(t):
            a, b = (
                [self.load(t, source, first(t) + n) for n in range(length)] for _, first in starts
            )
            a, b = (
                [signed(x, 8 + (s == "u")) for x in it] for it, s in zip((a, b), signs, strict=True)
            )
            self.store(t, target, first_j(t), sum(x * y for x, y in zip(a, b, strict=True)))

        return model

    def __str__(self):
        parameters = ", ".join(f"{view.name}: {view.type}" for view in self.arguments)
        size = f"attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}}"
        head = f"gpu.func @{self.name}({parameters}) kernel {size} {{"
        helper = f"func.func @{self.name}_add(%x: i32, %y: i32) -> i32 {{"
        helper += "%sum = arith.addi %x, %y : i32\nreturn %sum : i32 }"
        return "\n".join([helper, head, *self.lines, "gpu.return\n}"])

    def job(self, binary, entry):
        """Returns the line for vulkan-run. An argument that shares an earlier one's buffer refers
        to that one.
        """
        memories = [self.arguments[number].memory for number in kernels.answered(entry)]
        buffers = [self.initial[view.memory] for view in self.arguments]
        shared = [(place, memories.index(it)) for place, it in enumerate(memories)]
        words = [f"same:{place}-{first}:" for place, first in shared if first != place]
        return " ".join([kernels.job(binary, entry, [1, 1, 1], buffers, []), *words])

    def fault(self, entry, results):
        if isinstance(results, str):
            return results
        for number, got in zip(kernels.answered(entry), results, strict=True):
            wanted = self.memories[self.arguments[number].memory].to_bytes()
            if got != wanted:
                pairs = enumerate(zip(got, wanted, strict=True))
                return f"%a{number} is wrong at bytes {[at for at, (a, b) in pairs if a != b]}"
        return None


def failures(target, dice, work):
    """Makes and runs a kernel from each named random source. Returns the name of each that is
    wrong, with a reason.
    """
    made = [Kernel(r, f"k{name}", target.capabilities) for name, r in dice.items()]
    return [(kernel.name[1:], reason) for kernel, reason in check(target, made, work)]


def check(target, made, work):
    source, binaries = Path(work, "module.mlir"), [Path(work, f"module.O{n}.spv") for n in (0, 2)]
    source.write_text(target.module(made))
    try:
        entries = kernels.build(source, binaries[1], unoptimized=binaries[0])["entry_points"]
    except ValueError as error:
        if len(made) == 1:
            return [(made[0], str(error).partition("\n")[0])]
        return [failure for half in halves(made) for failure in check(target, half, work)]
    runs = [
        (k, entry, binary) for k, entry in zip(made, entries, strict=True) for binary in binaries
    ]
    answers = kernels.attempt(kernel.job(binary, entry) for kernel, entry, binary in runs)
    faults = [
        (k, binary, k.fault(entry, it))
        for (k, entry, binary), it in zip(runs, answers, strict=True)
    ]
    return [(kernel, f"{binary.name}: {fault}") for kernel, binary, fault in faults if fault]
