"""Random kernels that move elements from a chain of views of one buffer to a chain of views of
another, with an operation on the way. Every byte is compared, padding included."""

from dataclasses import replace
from math import prod
from pathlib import Path

from elements import Element
from running import halves, kernels
from views import View, chain, flatten, unflatten

LANES = ["i1", "i2", "i4", "i8", "i8", "i16", "i32", "i64", "index", "f32", "f64", "f16", "bf16"]
LANES += ["f8E5M2", "f8E4M3FN", "f8E4M3FNUZ"]
INTEGER_OPS = ["addi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
THREADS, PADDING = 16, 0x5A


class Kernel:
    def __init__(self, r, name, capabilities):
        self.r, self.name, self.lines, self.symbols, self.count = r, name, [], [], 0
        self.parameters, self.memory, self.shape_words = [], {}, []
        lane = r.choice(LANES)
        self.element = Element(lane, r.choice([1] * 6 + [2, 3, 4, 8, 16]))
        if lane in ("f32", "f16", "f64") and r.random() < 0.2:
            self.element = Element(lane, 2, is_complex=True)
        self.computes = not self.element.is_complex and (lane != "f64" or "Float64" in capabilities)
        self.has_atomics = self.computes and self.element.count == 1 and lane != "index"
        self.has_atomics &= self.element.width < 64 or "Int64Atomics" in capabilities

        self.add("%i = gpu.thread_id x")
        self.add("%zero = gpu.block_id x")
        source, target = self.source(), chain(self, self.argument("", self.shape()))
        r.choice(
            [self.move, self.move, self.copy, self.rows] + [self.atomic] * 3 * self.has_atomics
        )(source, target)

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def add(self, line):
        self.lines.append(line)

    def value(self, text):
        name = self.fresh()
        self.add(f"{name} = {text}")
        return name

    def constant(self, number):
        return self.value(f"arith.constant {number} : index")

    def opaque(self, number):
        """Returns `number` as an index, usually in a form that the compiler cannot fold."""
        known = self.constant(number)
        return self.value(f"arith.addi {known}, %zero : index") if self.r.random() < 0.7 else known

    def shape(self):
        return tuple(self.r.choice([2, 3, 4, 5]) for _ in range(self.r.randint(1, 3)))

    def new_buffer(self, name, space, shape, sizes=None):
        lanes = range(self.element.count)
        self.memory[name] = [
            tuple(self.element.random_lane(self.r) for _ in lanes) for _ in range(prod(shape))
        ]
        return View(
            name,
            self.element,
            space,
            shape,
            lambda index: (name, flatten(index, shape)),
            sizes or shape,
        )

    def argument(self, space, shape, is_static=False):
        sizes = tuple(size if is_static or self.r.random() < 0.7 else None for size in shape)
        view = self.new_buffer(f"%a{len(self.parameters)}", space, shape, sizes)
        self.shape_words += [
            size for size, known in zip(shape, sizes, strict=True) if known is None
        ]
        self.parameters.append((view, self.element.to_bytes(self.memory[view.name], PADDING)))
        return view

    def source(self):
        r, shape, element = self.r, self.shape(), self.element
        kind = r.choice(
            ["storage", "uniform", "push", "either", "workgroup", "private", "bytes", "table"]
        )
        if kind == "push" and prod(shape) * element.bits <= 512:
            view = self.argument(", 7", shape, is_static=True)
        elif kind == "either":
            a, b = (self.argument("", shape, is_static=True) for _ in range(2))
            is_first = r.random() < 0.5
            test = self.value(f"arith.cmpi eq, %zero, {self.constant(int(not is_first))} : index")
            branches = (
                f"{{ scf.yield {a.name} : {a.type} }} else {{ scf.yield {b.name} : {a.type} }}"
            )
            text = r.choice(
                [
                    f"arith.select {test}, {a.name}, {b.name} : {a.type}",
                    f"scf.if {test} -> {a.type} {branches}",
                ]
            )
            view = replace(a if is_first else b, name=self.value(text))
        elif kind in ("workgroup", "private", "bytes"):
            view = self.staged(self.argument("", shape), kind)
        elif kind == "table" and element.count == 1 and element.lane != "index":
            view = self.new_buffer(self.fresh(), ", 5", (prod(shape),))
            values = ", ".join(hex(lanes[0]) for lanes in self.memory[view.name])
            self.symbols.append(
                f"memref.global constant @{self.name}_table : {view.type} = dense<[{values}]>"
            )
            self.add(f"{view.name} = memref.get_global @{self.name}_table : {view.type}")
        else:
            view = self.argument(", 4" if kind == "uniform" else "", shape)
        return chain(self, view)

    def staged(self, origin, kind):
        local = View(
            "",
            self.element,
            "" if kind == "private" else ", 3",
            origin.shape,
            origin.reach,
            origin.shape,
        )
        if kind == "bytes":
            pool = f"memref<{prod(origin.shape) * self.element.bits // 8 + 36}xi8, 3>"
            name = self.value(
                f"memref.view {self.value(f'memref.alloc() : {pool}')}[{self.opaque(32)}][] "
                f": {pool} to {local.type}"
            )
        else:
            name = self.value(
                f"memref.{'alloca' if kind == 'private' else 'alloc'}() : {local.type}"
            )
        local = replace(local, name=name)
        if kind == "private":
            self.add(f"memref.copy {origin.name}, {name} : {origin.type} to {local.type}")
        else:
            with_index = self.each(prod(origin.shape))
            loaded = self.value(f"memref.load {self.at(origin, with_index)} : {origin.type}")
            self.add(f"memref.store {loaded}, {self.at(local, with_index)} : {local.type}")
            self.add("}\ngpu.barrier")
        return local

    def each(self, count):
        """Opens a loop in which the threads share the numbers below `count`."""
        number = self.fresh()
        self.add(
            f"scf.for {number} = %i to {self.constant(count)} step {self.constant(THREADS)} {{"
        )
        return number

    def at(self, view, number, shape=None):
        indices = []
        for size in reversed(shape or view.shape):
            indices.insert(0, self.value(f"arith.remui {number}, {self.constant(size)} : index"))
            number = self.value(f"arith.divui {number}, {self.constant(size)} : index")
        return f"{view.name}[{', '.join(indices)}]"

    def read(self, view, number, shape=None):
        name, position = view.reach(unflatten(number, shape or view.shape))
        return self.memory[name][position]

    def write(self, view, number, lanes):
        name, position = view.reach(unflatten(number, view.shape))
        self.memory[name][position] = tuple(lanes)

    def move(self, source, target):
        count, element = prod(target.shape), self.element
        choices = ["addf", "mulf", "maximumf"] if element.is_float else INTEGER_OPS
        ops = self.r.choices(choices, k=self.r.randint(0, 2 - element.is_float) * self.computes)
        number = self.each(count)
        value = self.value(f"memref.load {self.at(source, number)} : {source.type}")
        old = self.value(f"memref.load {self.at(target, number)} : {target.type}")
        for op in ops:
            value = self.value(f"arith.{op} {value}, {old} : {element}")
        self.add(f"memref.store {value}, {self.at(target, number)} : {target.type}\n}}")
        for n in range(count):
            lanes = self.read(source, n)
            for op in ops:
                lanes = [
                    element.apply(op, a, b)
                    for a, b in zip(lanes, self.read(target, n), strict=True)
                ]
            self.write(target, n, lanes)

    def atomic(self, source, target):
        """Copies by atomics. Integers are contended, but floats are not, as their sums depend on
        the order.
        """
        element, count = self.element, prod(target.shape)
        op = self.r.choice(
            ["addf", "mulf", "maximumf", "minimumf"] if element.is_float else INTEGER_OPS
        )
        count *= 1 if element.is_float else 3
        number = self.each(count)
        value = self.value(f"memref.load {self.at(source, number)} : {source.type}")
        place, kind = (
            self.at(target, number),
            op if element.is_float or op[:3] not in ("max", "min") else op[:-1],
        )
        if self.r.random() < 0.3:
            old, new = self.fresh(), self.fresh()
            body = f"^bb0({old}: {element}): {new} = arith.{op} {old}, {value} : {element}"
            self.value(
                f"memref.generic_atomic_rmw {place} : {target.type} {{ {body}\n"
                f"memref.atomic_yield {new} : {element} }}"
            )
        else:
            self.value(
                f"memref.atomic_rmw {kind} {value}, {place} "
                f": ({element}, {target.type}) -> {element}"
            )
        self.add("}")
        for n in range(count):
            self.write(
                target, n, [element.apply(op, self.read(target, n)[0], self.read(source, n)[0])]
            )

    def copy(self, source, _):
        target = self.argument("", source.shape)
        self.each(1)
        self.add(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}\n}}")
        for n in range(prod(source.shape)):
            self.write(target, n, self.read(source, n))

    def rows(self, source, target):
        """Copies each whole row with a vector.load and a vector.store."""
        if source.steps[-1] != 1 or self.element.count > 1:
            return self.move(source, target)
        target, starts = self.argument("", source.shape), (*source.shape[:-1], 1)
        vector, number = f"vector<{source.shape[-1]}x{self.element}>", self.each(prod(starts))
        row = self.value(f"vector.load {self.at(source, number, starts)} : {source.type}, {vector}")
        self.add(
            f"vector.store {row}, {self.at(target, number, starts)} : {target.type}, {vector}\n}}"
        )
        for n in range(prod(source.shape)):
            self.write(target, n, self.read(source, n))

    def __str__(self):
        parameters = ", ".join(f"{view.name}: {view.type}" for view, _ in self.parameters)
        size = f"attributes {{known_block_size = array<i32: {THREADS}, 1, 1>}}"
        return "\n".join(
            [
                *self.symbols,
                f"gpu.func @{self.name}({parameters}) kernel {size} {{",
                *self.lines,
                "gpu.return\n}",
            ]
        )


def failures(target, dice, work):
    """Makes and runs a kernel from each named random source. Returns the name of each that is
    wrong, with a reason.
    """
    made = [Kernel(r, f"k{name}", target.capabilities) for name, r in dice.items()]
    return [(kernel.name[1:], reason) for kernel, reason in check(target, made, work)]


def check(target, made, work):
    source, binary = Path(work, "module.mlir"), Path(work, "module.spv")
    source.write_text(target.module(made))
    try:
        pairs = list(zip(made, kernels.build(source, binary)["entry_points"], strict=True))
    except ValueError as error:
        if len(made) == 1:
            return [(made[0], str(error).partition("\n")[0])]
        return [failure for half in halves(made) for failure in check(target, half, work)]
    jobs = [
        kernels.job(binary, e, [1, 1, 1], [data for _, data in k.parameters], k.shape_words)
        for k, e in pairs
    ]
    wrong = []
    for (kernel, entry), results in zip(pairs, kernels.attempt(jobs), strict=True):
        if isinstance(results, str):
            wrong.append((kernel, results))
            continue
        for binding, got in zip(entry["bindings"], results, strict=True):
            name = kernel.parameters[binding["argument"]][0].name
            wanted = kernel.element.to_bytes(kernel.memory[name], PADDING)
            if got != wanted:
                wrong.append((kernel, f"{name}, of {kernel.element}\n{got.hex()}\n{wanted.hex()}"))
                break
    return wrong
