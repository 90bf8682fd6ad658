"""Generates for against_lli.py memory accesses as LLVM's optimiser leaves them.

They use byte offsets, other types than are there, and merged pointers. They go to a buffer, a local
variable and a private one, of a random type. None depends on padding, which a shader does not keep.
"""

from dataclasses import dataclass

from against_lli import INVOCATIONS, Case, Lines

SCALARS = {"i8": 1, "i16": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}
ACCESSED = SCALARS | {"<2 x i32>": 8, "<3 x float>": 12, "<4 x i32>": 16, "<2 x i16>": 4}
ACCESSED |= {"i24": 3, "i96": 12, "i128": 16, "<8 x i8>": 8, "<1 x float>": 4}
# An index from the data is less than this.
REACH = 2


@dataclass
class Type:
    text: str
    size: int
    alignment: int
    # Where the host has each byte that is no padding.
    places: dict[int, int]
    host_size: int
    # The size of its widest number.
    widest: int
    has_triple: bool = False
    # Each part's offset and type.
    parts: tuple = ()


def composite(text, end, alignment, parts, host_offsets, host_size):
    places = {
        offset + at: host_offset + place
        for (offset, part), host_offset in zip(parts, host_offsets, strict=True)
        for at, place in part.places.items()
    }
    widest = max(part.widest for _, part in parts)
    has_triple = text.startswith("<3 x") or any(part.has_triple for _, part in parts)
    size = end + -end % alignment
    return Type(text, size, alignment, places, host_size, widest, has_triple, tuple(parts))


def structure(members, is_packed):
    parts, end = [], 0
    for member in members:
        end += 0 if is_packed else -end % member.alignment
        parts.append((end, member))
        end += member.size
    text = f"{{{', '.join(member.text for member in members)}}}"
    alignment = 1 if is_packed else max(member.alignment for member in members)
    offsets, size = [offset for offset, _ in parts], end + -end % alignment
    # One that has a vector of three and no gap is HLSL's, and is closed up.
    if any(it.has_triple for it in members) and size == sum(it.size for it in members):
        offsets, size = [], 0
        for member in members:
            offsets.append(size + -size % member.widest)
            size = offsets[-1] + member.host_size
        size += -size % max(member.widest for member in members)
    return composite(f"<{text}>" if is_packed else text, end, alignment, parts, offsets, size)


def scalar(name):
    size = SCALARS[name]
    return Type(name, size, size, {at: at for at in range(size)}, size, size)


def random_type(dice, names, depth, may_pack, lanes):
    kind = dice.choice(["array", "struct"] * depth + ["scalar", "vector"] * (depth < 2))

    def inner():
        return random_type(dice, names, depth - 1, may_pack, lanes)

    if kind == "struct":
        members = [inner() for _ in range(dice.randint(1, 4))]
        return structure(members, may_pack and dice.random() < 0.4)
    part = inner() if kind == "array" else scalar(dice.choice(names))
    # The optimiser may take a whole vector for an integer, which can have at most 128 bits.
    count = dice.randint(2, 4) if kind == "array" else 2 if part.size == 8 else dice.choice(lanes)
    parts = [(at * part.size, part) for at in range(count)]
    host = [at * part.host_size for at in range(count)], count * part.host_size
    if kind == "vector":
        size = part.size * (count + count % 2)
        return composite(f"<{count} x {part.text}>", size, size, parts, *host)
    array = composite(f"[{count} x {part.text}]", count * part.size, part.alignment, parts, *host)
    return array if kind == "array" else part


class Program:
    def __init__(self, dice, ty, name):
        self.dice, self.ty, self.emit = dice, ty, Lines()
        local = self.emit(f"alloca {ty.text}")
        casts = ["ptr addrspace(11) %record", f"ptr addrspace(10) @{name}.private"]
        self.objects = [*(self.emit(f"addrspacecast {it} to ptr") for it in casts), local]
        for copy in self.objects[1:]:
            self.copy("memcpy", copy, self.objects[0], ty.size)
        self.state = self.emit("load i32, ptr addrspace(11) %record")

    def copy(self, name, target, source, size):
        self.emit.append(f"call void @llvm.{name}(ptr {target}, ptr {source}, i32 {size}, i1 0)")

    def index(self):
        shifted = self.emit(f"lshr i32 {self.state}, {self.dice.randrange(28)}")
        return self.emit(f"and i32 {shifted}, {REACH - 1}")

    def base(self):
        first, second = self.dice.choices(self.objects, k=2)
        if self.dice.random() < 0.8:
            return first
        test = self.emit(f"icmp eq i32 {self.index()}, 0")
        return self.emit(f"select i1 {test}, ptr {first}, ptr {second}")

    def place(self, size, alignment):
        """Returns a pointer to `size` bytes that have no padding, or None if it finds none."""
        dice, emit = self.dice, self.emit
        for _ in range(30):
            start = dice.randrange(0, self.ty.size, alignment)
            stride = dice.choice([0, 0, 1, 2, 3, 4, 8]) * alignment
            starts = [start + stride * step for step in range(REACH)]
            if all(self.ty.places.keys() >= set(range(at, at + size)) for at in starts):
                pointer = emit(f"getelementptr i8, ptr {self.base()}, i32 {start}")
                return emit(f"getelementptr [{stride} x i8], ptr {pointer}, i32 {self.index()}")
        return None

    def mix(self, value, ty):
        emit, bits = self.emit, ACCESSED[ty] * 8
        if bits < 32:
            words = [emit(f"zext {ty} {value} to i32")]
        else:
            lanes = f"<{bits // 32} x i32>" if bits > 32 else "i32"
            whole = emit(f"bitcast {ty} {value} to {lanes}")
            each = (emit(f"extractelement {lanes} {whole}, i32 {at}") for at in range(bits // 32))
            words = list(each) if bits > 32 else [whole]
        for word in words:
            self.state = emit(f"add i32 {emit(f'mul i32 {self.state}, 16777619')}, {word}")

    def move(self):
        ty = self.dice.choice(list(ACCESSED))
        alignment = min(ACCESSED[ty] & -ACCESSED[ty], self.dice.choice([2, 4, 4, 8]))
        source, target = (self.place(ACCESSED[ty], alignment) for _ in range(2))
        if source and target:
            value = self.emit(f"load {ty}, ptr {source}, align {alignment}")
            self.emit.append(f"store {ty} {value}, ptr {target}, align {alignment}")
            self.mix(value, ty)

    def move_part(self):
        """Copies a part that typed steps select, with varying indices into arrays and vectors."""
        indices, part = ["i32 0"], self.ty
        while part.parts and self.dice.random() < 0.8:
            at = self.dice.randrange(len(part.parts))
            indices.append(f"i32 {self.index() if ' x ' in part.text[:5] else at}")
            part = part.parts[at][1]
        source, target = (
            self.emit(f"getelementptr {self.ty.text}, ptr {self.base()}, {', '.join(indices)}")
            for _ in range(2)
        )
        if self.dice.random() < 0.5:
            return self.copy("memmove", target, source, part.size)
        value = self.emit(f"load {part.text}, ptr {source}, align 1")
        self.emit.append(f"store {part.text} {value}, ptr {target}, align 1")

    def move_bytes(self):
        unit = self.dice.choice([1, 2, 4, 4])
        size = unit * self.dice.randint(1, 6)
        source, target = (self.place(size, unit) for _ in range(2))
        if self.dice.random() < 0.3:
            size = self.emit(f"sub i32 {size}, {self.emit(f'mul i32 {self.index()}, {unit}')}")
        if source and target and self.dice.random() < 0.7:
            self.copy("memmove", target, source, size)
        elif target:
            byte = self.dice.choice([0, 0x5A, self.emit(f"trunc i32 {self.state} to i8")])
            self.emit.append(f"call void @llvm.memset(ptr {target}, i8 {byte}, i32 {size}, i1 0)")

    def walk(self):
        """Emits a loop whose pointer is a phi."""
        emit, at = self.emit, len(self.emit)
        if start := self.place(12, 4):
            end = emit(f"getelementptr i32, ptr {start}, i32 3")
            emit += [f"br label %before{at}", f"before{at}:", f"br label %loop{at}", f"loop{at}:"]
            pointer = emit(f"phi ptr [{start}, %before{at}], [%next{at}, %loop{at}]")
            word = emit(f"xor i32 {emit(f'load i32, ptr {pointer}')}, {self.state}")
            emit.append(f"store i32 {word}, ptr {pointer}")
            emit.append(f"%next{at} = getelementptr i8, ptr {pointer}, i32 4")
            is_done = emit(f"icmp eq ptr %next{at}, {end}")
            emit += [f"br i1 {is_done}, label %after{at}, label %loop{at}", f"after{at}:"]


def case(dice, name):
    names = dice.choice([["i32", "float"], ["i32", "i64", "double"], list(SCALARS)])
    # A packed struct of mixed widths may become words, which this model of the host's layout lacks.
    may_pack = len(names) == 2 or dice.random() < 0.5
    lanes = [2, 4] if may_pack and len(names) > 2 else [2, 3, 3, 4]
    members = [random_type(dice, names, 2, may_pack, lanes) for _ in range(2)]
    ty = structure([scalar("i32"), *members], False)
    program = Program(dice, ty, name)
    steps = [program.move] * 3 + [program.move_part, program.move_bytes, program.walk]
    for step in dice.choices(steps, k=12):
        step()
    program.emit.append(f"store i32 {program.state}, ptr {program.objects[0]}")
    program.copy("memmove", program.objects[0], program.base(), ty.size)
    lines = [
        f"@{name}.private = internal addrspace(10) global {ty.text} undef",
        f"define internal void @{name}(ptr addrspace(11) %record) {{",
        *program.emit,
        "ret void\n}",
    ]
    records = [dice.randbytes(ty.size) for _ in range(INVOCATIONS)]
    return Case("\n".join(lines), ty.text, records, ty.places, ty.host_size)
