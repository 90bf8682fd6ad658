"""Seeded OpenCL C with no undefined behaviour, in the manner of Csmith.

Each program is a function of sixteen input words that gives a hash of all that it has computed. It
has scalars and vectors of every width, arrays, structs, unions, pointers, loops, switches, helpers
and the built-in functions whose results are exact. Arithmetic that could overflow is done unsigned.
"""

import random
from dataclasses import dataclass

WIDTHS = {"char": 8, "short": 16, "int": 32, "long": 64}
PRELUDE = """#pragma OPENCL FP_CONTRACT OFF
typedef struct { uchar a; ulong b; short c[3]; uint4 d; } Record;
typedef struct __attribute__((packed)) { uchar a; uint b; ushort c; } Packed;
typedef union { ulong whole; uint halves[2]; uchar bytes[8]; } Bits;
constant uint table[8] = {3, 0x80000000, 7, 65535, 1, 0xffffffff, 256, 99};
static ulong mix_in(ulong hash, ulong value) {
  return (hash ^ value) * 0x100000001b3 + (hash >> 29);
}
"""


@dataclass(frozen=True)
class Type:
    stem: str
    is_signed: bool = False
    lanes: int = 1

    def __str__(self) -> str:
        return "u" * (not self.is_signed) + self.stem + (str(self.lanes) if self.lanes > 1 else "")

    @property
    def bits(self) -> int:
        return WIDTHS[self.stem]

    @property
    def lane(self) -> "Type":
        return Type(self.stem, self.is_signed)


UINT, ULONG = Type("int"), Type("long")


class Generator:
    def __init__(self, seed: int) -> None:
        self.dice, self.name = random.Random(seed), f"program{seed}"
        self.variables: list[tuple[str, Type]] = []
        self.arrays: list[tuple[str, Type, int]] = []
        self.counters: list[str] = []
        self.helpers: list[tuple[str, Type]] = []
        self.names = 0

    def fresh(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def type(self, lanes: int = 0) -> Type:
        lanes = lanes or self.dice.choice([1, 1, 1, 1, 1, 2, 3, 4, 8, 16])
        return Type(self.dice.choice(list(WIDTHS)), self.dice.random() < 0.5, lanes)

    def literal(self, ty: Type) -> str:
        edges = [0, 1, 2, 7, -1, 1 << ty.bits - 1, (1 << ty.bits - 1) - 1]
        bits = self.dice.choice([*edges, self.dice.getrandbits(ty.bits)]) % (1 << ty.bits)
        return f"(({ty})(({ty.lane}){bits}UL))"

    def place(self, depth: int) -> tuple[str, Type]:
        """Something that can be assigned to."""
        index = self.value(UINT, depth - 1) if depth > 0 else "in[1]"
        members = [
            ("record.a", Type("char")),
            ("record.b", ULONG),
            ("record.d", Type("int", False, 4)),
        ]
        members += [(f"record.c[{index} % 3]", Type("short", True)), ("(*pointer)", UINT)]
        members += [("packed.b", UINT), ("packed.c", Type("short")), ("bits.whole", ULONG)]
        members += [(f"bits.bytes[{index} & 7]", Type("char")), (f"bits.halves[{index} & 1]", UINT)]
        elements = [(f"{name}[{index} % {length}]", ty) for name, ty, length in self.arrays]
        return self.dice.choice(
            self.dice.choice([self.variables] * 3 + [members, elements or members])
        )

    def resized(self, text: str, own: Type, ty: Type) -> str:
        if own.lanes != ty.lanes and own.lanes > 1:
            picks = "".join(f"{self.dice.randrange(own.lanes):x}" for _ in range(ty.lanes))
            text = f"({text}).s{picks}"
        elif own.lanes != ty.lanes:
            text = f"({Type(own.stem, own.is_signed, ty.lanes)})({text})"
        if ty.lanes == 1 and self.dice.random() < 0.8:
            return f"(({ty})({text}))"
        return f"convert_{ty}{'_sat' * (self.dice.random() < 0.2)}({text})"

    def wrapped(self, ty: Type, a: str, operator: str, b: str) -> str:
        if ty.lanes == 1:
            wide = ULONG if ty.bits == 64 else UINT
            return f"(({ty})(({wide}){a} {operator} ({wide}){b}))"
        unsigned = Type(ty.stem, False, ty.lanes)
        return f"as_{ty}(as_{unsigned}({a}) {operator} as_{unsigned}({b}))"

    def condition(self, depth: int) -> str:
        ty, relation = self.type(), self.dice.choice(["<", "<=", "==", "!=", ">"])
        test = f"({self.value(ty, depth)} {relation} {self.value(ty, depth)})"
        test = f"{self.dice.choice(['any', 'all'])}{test}" if ty.lanes > 1 else test
        if depth > 0 and self.dice.random() < 0.3:
            return f"({test} {self.dice.choice(['&&', '||', '^'])} {self.condition(depth - 1)})"
        return test

    def value(self, ty: Type, depth: int) -> str:
        if depth <= 0 or self.dice.random() < 0.15:
            others = [(it, UINT) for it in [*self.counters, f"in[{self.dice.randrange(16)}]"]]
            source = self.place(depth) if self.dice.random() < 0.7 else self.dice.choice(others)
            return self.literal(ty) if self.dice.random() < 0.2 else self.resized(*source, ty)

        def operand() -> str:
            return self.value(ty, depth - 1)

        def number(value: int) -> str:
            return f"(({ty})(({ty.lane}){value}))"

        def through_floats() -> str:
            real = self.dice.choice(["float", "double"]) + (str(ty.lanes) if ty.lanes > 1 else "")
            a, b = (f"convert_{real}(({ty})({operand()} & {number(127)}))" for _ in range(2))
            forms = [
                f"{a} * {b}",
                f"{a} - {b}",
                f"fmax({a}, -{b})",
                f"floor({a} * ({real})(0.25f))",
            ]
            return f"convert_{ty}_sat({self.dice.choice(forms)})"

        def two_arguments() -> str:
            names = ["min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate"]
            return f"{self.dice.choice(names)}({operand()}, {operand()})"

        def other_type() -> str:
            own = self.type()
            return self.resized(self.value(own, depth - 1), own, ty)

        def bit_int() -> str:
            # A mask or a rotation that the optimiser narrows to an integer of an odd width.
            bits, a = self.dice.choice([3, 5, 12, 24, 33, 48]), self.value(ULONG, depth - 1)
            mask = (1 << bits) - 1
            return self.resized(f"((({a} & {mask}UL) * 3 >> 1) & {mask}UL)", ULONG, ty)

        forms = [
            lambda: self.wrapped(ty, operand(), self.dice.choice("+-*"), operand()),
            lambda: self.wrapped(ty, operand(), self.dice.choice("+-*"), operand()),
            lambda: f"(({ty})({operand()} {self.dice.choice('&|^')} {operand()}))",
            lambda: self.wrapped(ty, operand(), "<<", f"({operand()} & {number(ty.bits - 1)})"),
            lambda: f"(({ty})({operand()} >> ({operand()} & {number(ty.bits - 1)})))",
            lambda: (
                f"(({ty})({operand()} {self.dice.choice('/%')} "
                f"(({operand()} & {number(63)}) + {number(1)})))"
            ),
            lambda: f"(({ty})({self.condition(depth - 1)} ? {operand()} : {operand()}))",
            lambda: f"{self.dice.choice(['clz', 'popcount'])}({operand()})",
            lambda: f"bitselect({operand()}, {operand()}, {operand()})",
            lambda: f"as_{ty}(abs_diff({operand()}, {operand()}))",
            lambda: self.resized(f"table[{self.value(UINT, depth - 1)} & 7]", UINT, ty),
            *[through_floats, two_arguments, other_type, bit_int],
        ]
        return self.dice.choice(forms)()

    def block(self, depth: int, is_in_loop: bool) -> str:
        count = self.dice.randint(1, 3)
        return "{\n" + "".join(self.statement(depth, is_in_loop) + "\n" for _ in range(count)) + "}"

    def loop(self, depth: int) -> str:
        counter, bound = (
            self.fresh(),
            self.dice.choice(["3", "8", f"(in[{self.dice.randrange(16)}] & 7)"]),
        )
        self.counters.append(counter)
        body = self.block(depth - 1, True)
        self.counters.pop()
        return f"for (uint {counter} = 0; {counter} < {bound}; {counter}++) {body}"

    def sweep(self) -> str:
        """A loop over an array, which the optimiser turns into vectors, copies or closed forms."""
        name, ty, length = self.dice.choice(self.arrays)
        other, own, other_length = self.dice.choice(self.arrays)
        element = self.resized(f"{other}[i % {other_length}]", own, ty)
        bodies = [f"{name}[i] = {element};", f"{name}[i] = {self.literal(ty)};"]
        bodies.append(f"{name}[i] = {self.wrapped(ty, f'{name}[i]', '+', element)};")
        bodies.append(f"record.b += {self.resized(f'{name}[i]', ty, ULONG)};")
        sums = (
            f"for (ulong i = 0; i < (in[{self.dice.randrange(16)}] & 31); i++) record.b += i * i;"
        )
        return self.dice.choice(
            [*(f"for (uint i = 0; i < {length}; i++) {it}" for it in bodies), sums]
        )

    def switch(self, depth: int, is_in_loop: bool) -> str:
        cases = [f"case {it}" for it in self.dice.sample(range(8), self.dice.randint(2, 5))]
        arms = [
            f"{it}: {self.statement(depth - 2, is_in_loop)} "
            f"{'break;' * (self.dice.random() < 0.7)}\n"
            for it in [*cases, "default"]
        ]
        return f"switch ({self.value(UINT, 1)} & 7) {{\n{''.join(arms)}}}"

    def statement(self, depth: int, is_in_loop: bool) -> str:
        def assignment() -> str:
            place, ty = self.place(1)
            return f"{place} = {self.value(ty, 2)};"

        def call() -> str:
            name, ty = self.dice.choice(self.helpers)
            return f"record = {name}(record, {self.value(ty, 1)}, pointer, in);"

        forms = [assignment] * 5 + [self.sweep] + [call] * len(self.helpers)
        forms.append(lambda: f"pointer = {self.condition(0)} ? &spare : &bits.halves[in[2] & 1];")
        if is_in_loop:
            forms.append(
                lambda: f"if ({self.condition(1)}) {self.dice.choice(['break', 'continue'])};"
            )
        if depth > 0:
            forms += [lambda: self.loop(depth), lambda: self.switch(depth, is_in_loop)] * 2
            forms += [
                lambda: (
                    f"if ({self.condition(1)}) {self.block(depth - 1, is_in_loop)}"
                    + f" else {self.block(depth - 1, is_in_loop)}" * self.dice.randrange(2)
                )
            ] * 2
        return self.dice.choice(forms)()

    def body(self, given: list[tuple[str, Type]], size: int) -> str:
        """Leaves a hash of all its variables in `record.b`."""
        self.variables = [*given, *((self.fresh(), self.type()) for _ in range(size))]
        lengths = [2, 5, 7, 12, 32]
        self.arrays = [(self.fresh(), self.type(1), self.dice.choice(lengths)) for _ in range(2)]
        lines = [
            "Packed packed = {1, in[3], 2}; Bits bits = {in[4] * 0x10001UL}; uint spare = in[5];"
        ]
        for name, ty in self.variables[len(given) :]:
            lines.append(
                f"{ty} {name} = {self.resized(f'in[{self.dice.randrange(16)}]', UINT, ty)};"
            )
        for name, ty, length in self.arrays:
            lines.append(f"{ty} {name}[{length}] = {{{self.literal(ty)}, ({ty})in[6]}};")
        lines += [self.statement(2, False) for _ in range(size)]
        results = ["packed.b", "packed.c", "bits.whole", "spare", "*pointer", "record.a"]
        results += ["record.c[in[7] % 3]", "record.d.x ^ record.d.w"]
        for name, ty in self.variables:
            results += (
                [f"{name}.s{at:x}" for at in {0, ty.lanes // 2, ty.lanes - 1}]
                if ty.lanes > 1
                else [name]
            )
        lines += [f"record.b = mix_in(record.b, {it});" for it in results]
        for name, _, length in self.arrays:
            lines.append(
                f"for (int i = 0; i < {length}; i++) record.b = mix_in(record.b, {name}[i]);"
            )
        return "\n".join(lines)

    def program(self) -> str:
        text = ""
        for _ in range(self.dice.randrange(2)):
            name, ty = f"{self.name}_{self.fresh()}", self.type()
            inlining = self.dice.choice(["", "__attribute__((noinline))"])
            head = f"Record {name}(Record record, {ty} given, uint *pointer, global const uint *in)"
            body = self.body([("given", ty)], 2)
            text += f"static {inlining} {head} {{\n{body}\nreturn record;\n}}\n"
            self.helpers.append((name, ty))
        start = "Record record = {5, in[8], {1, 2, 3}, vload4(2, in)};"
        start += " uint first = in[0], *pointer = &first;"
        head = f"__attribute__((noinline)) ulong {self.name}(global const uint *in)"
        return f"{text}static {head} {{\n{start}\n{self.body([], 5)}\nreturn record.b;\n}}\n"


def source(seeds: range, name: str) -> str:
    """A kernel in which each invocation runs each program on its own sixteen words."""
    calls = "".join(
        f"out[id * {len(seeds)} + {at}] = program{seed}(in + id * 16);\n"
        for at, seed in enumerate(seeds)
    )
    programs = "".join(Generator(seed).program() for seed in seeds)
    head = f"kernel void {name}(global const uint *in, global ulong *out)"
    return f"{PRELUDE}{programs}{head} {{\nsize_t id = get_global_id(0);\n{calls}}}\n"
