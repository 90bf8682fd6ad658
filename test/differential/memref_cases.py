"""Random functions of memref ops, on random targets.

Whether a case touches a documented difference is decided here, from the input
alone and with rules of its own, never from what either tool makes of it.
"""

import re
from dataclasses import dataclass, replace
from math import prod

from case import Case

CHANGED = r"spirv\.(Load|Store|Atomic|Variable|Global)"
OPTIONAL = """Int8 Int16 Int64 Float16 Float64 BFloat16TypeKHR StorageBuffer8BitAccess
    UniformAndStorageBuffer8BitAccess StoragePushConstant8 StorageBuffer16BitAccess StorageUniform16
    StoragePushConstant16 StorageInputOutput16 PhysicalStorageBufferAddresses Sampled1D
    StorageImageExtendedFormats Int64Atomics""".split()  # noqa: SIM905
EXTENSIONS = {
    "SPV_KHR_storage_buffer_storage_class": 3,
    "SPV_KHR_16bit_storage": 3,
    "SPV_KHR_8bit_storage": 5,
    "SPV_KHR_physical_storage_buffer": 5,
    "SPV_KHR_bfloat16": 99,
}
STORAGE = {
    (8, "StorageBuffer"): {"StorageBuffer8BitAccess", "UniformAndStorageBuffer8BitAccess"},
    (8, "Uniform"): {"UniformAndStorageBuffer8BitAccess"},
    (8, "PushConstant"): {"StoragePushConstant8"},
    (16, "StorageBuffer"): {"StorageBuffer16BitAccess", "StorageUniform16"},
    (16, "Uniform"): {"StorageUniform16"},
    (16, "PushConstant"): {"StoragePushConstant16"},
    (16, "Input"): {"StorageInputOutput16"},
    (16, "Output"): {"StorageInputOutput16"},
}
SHADER_CLASSES = ["StorageBuffer"] * 5 + ["Workgroup", "Function"] * 3
SHADER_CLASSES += ["Uniform", "PushConstant", "PhysicalStorageBuffer", "Private", "Input", "Output"]
SHADER_CLASSES += ["Image", "Image", "UniformConstant", None]
FIXED_SIZE = ["Workgroup", "Function", "Private", "PushConstant", "Input", "Output"]
READ_ONLY = ["Input", "PushConstant", "Uniform", "UniformConstant"]
KERNEL_CLASSES = ["CrossWorkgroup"] * 3 + ["Workgroup", "Function", "Generic", "UniformConstant"]
ELEMENTS = ["f32", "i32", "i8", "i16", "i1"] * 4 + ["i2", "i4", "i64", "f16", "f64", "index"] * 2
ELEMENTS += ["bf16", "ui32", "si32", "ui8", "si16", "i3", "i128", "tf32", "f8E4M3FN", "f8E5M2"]
ELEMENTS += [f"vector<{shape}f32>" for shape in ["", "1x", "2x", "3x", "4x", "5x", "8x", "2x2x"]]
ELEMENTS += [f"vector<4x{lane}>" for lane in ["i1", "i4", "i8", "f16", "i64", "index", "f8E5M2"]]
ELEMENTS += ["vector<1xi16>", "vector<1xindex>", "complex<f32>", "complex<f16>", "complex<i32>"]
UPSTREAM_ATOMICS = ["addi", "maxs", "maxu", "mins", "minu", "ori", "andi"]


class Target:
    def __init__(self, r, for_vulkan):
        self.kernel = not for_vulkan and r.random() < 0.25
        self.api = "api=Vulkan, " * for_vulkan
        self.version = r.choice([0, 3, 3, 5, 5, 6])
        base = ["Kernel", "Addresses", "GenericPointer", "Vector16"] if self.kernel else ["Shader"]
        share = r.choice([0.1, 0.5, 0.9])
        self.capabilities = base[:1] + [c for c in base[1:] if r.random() < 0.8]
        self.capabilities += [c for c in OPTIONAL if r.random() < share]
        self.extensions = [e for e in EXTENSIONS if r.random() < 0.6]

    def __str__(self):
        lists = f"[{', '.join(self.capabilities)}], [{', '.join(self.extensions)}]"
        triple = f"#spirv.vce<v1.{self.version}, {lists}>"
        return f"#spirv.target_env<{triple}, {self.api}#spirv.resource_limits<>>"

    def has_extension(self, name):
        return name in self.extensions or self.version >= EXTENSIONS[name]

    def widens(self, scalar, space):
        bits = (
            8
            if scalar == "i1" or scalar.startswith("f8")
            else int(re.search(r"\d+|$", scalar)[0] or 0)
        )
        if bits not in (8, 16):
            return scalar in ("i2", "i4")
        if scalar == "bf16" and not self.has_extension("SPV_KHR_bfloat16"):
            return True
        if (bits, space) in STORAGE:
            has_access = STORAGE[bits, space] & set(self.capabilities)
            return not (has_access and self.has_extension(f"SPV_KHR_{bits}bit_storage"))
        needed = {"f16": "Float16", "bf16": "BFloat16TypeKHR"}.get(scalar, f"Int{bits}")
        return needed not in self.capabilities


@dataclass(frozen=True)
class MemRef:
    sizes: tuple
    element: str
    space: str | None
    strides: tuple | None = None
    offset: int | None = 0
    permutation: tuple | None = None
    #: The sizes at run time, once a cast has promised them.
    actual: tuple | None = None

    def __str__(self):
        def number(n):
            return "?" if n is None else str(n)

        text = "".join(f"{number(size)}x" for size in self.sizes) + self.element
        if self.strides is not None:
            strides = ", ".join(map(number, self.strides))
            text += f", strided<[{strides}], offset: {number(self.offset)}>"
        if self.permutation:
            before, after = (
                ", ".join(f"d{n}" for n in order)
                for order in (sorted(self.permutation), self.permutation)
            )
            text += f", affine_map<({before}) -> ({after})>"
        return f"memref<{text}{f', #spirv.storage_class<{self.space}>' if self.space else ''}>"

    @property
    def lane(self):
        return re.search(r"(\w+?)>?$", re.sub(r"\d+x", "", self.element))[1]

    def is_too_short_upstream(self):
        if self.strides is None or None in self.sizes:
            return False
        counted = self.element in ("i1", "i2", "i4")
        if None in (*self.strides, self.offset):
            return counted or not self.sizes
        pairs = list(zip(self.sizes, self.strides, strict=True))
        last = self.offset + sum((size - 1) * stride for size, stride in pairs)
        if counted or not pairs:
            return last >= prod(self.sizes)
        return last >= self.offset + max(size * stride for size, stride in pairs)


class Function:
    def __init__(self, r, for_vulkan):
        self.r, self.target = r, Target(r, for_vulkan)
        self.parameters, self.lines, self.excuse = ["%i: index", "%j: index", "%c: i1"], [], None
        self.count, self.values = 0, {"index": ["%i", "%j"]}
        self.values["index"].append(self.emit(f"arith.constant {r.randrange(2)} : index"))

    def emit(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def parameter(self, ty):
        self.parameters.append(f"%a{len(self.parameters)}: {ty}")
        return self.parameters[-1].split(":")[0]

    def value(self, ty):
        if ty in ("i1", "i8", "i32") and self.r.random() < 0.2:
            return self.emit(f"arith.constant {self.r.randrange(2)} : {ty}")
        if ty not in self.values:
            self.values[ty] = [self.parameter(ty)]
        return self.r.choice(self.values[ty])

    def use(self, value, ty):
        self.values.setdefault(str(ty), []).append(value)
        if self.r.random() < 0.7:
            self.lines.append(f'"other.use"({value}) : ({ty}) -> ()')

    def note(self, excuse, condition=True):
        if condition:
            self.excuse = self.excuse or excuse

    def checked(self, m):
        packable = m.element in ("i1", "i2", "i4", "i8", "i16")
        widened = self.target.widens(m.lane, m.space) and not m.element.startswith("complex")
        self.note("widened elements", widened and not packable and m.space != "Image")
        self.note("array lengths", m.is_too_short_upstream())
        is_fixed = m.space in FIXED_SIZE
        self.note("runtime arrays", None in m.sizes and is_fixed and not self.target.kernel)
        if m.space == "Image":
            has_format = m.element in ("f32", "f16", "i32", "i16", "ui32", "si32", "si16")
            self.note("image formats", not has_format)
            self.note("image layouts", m.strides is not None)
            self.note("image layouts", m.permutation in ((1, 2, 0), (2, 0, 1)))
        return m

    def new_memref(self):
        r = self.r
        space = r.choice(KERNEL_CLASSES if self.target.kernel else SHADER_CLASSES)
        is_fixed = space in FIXED_SIZE and not self.target.kernel and r.random() < 0.8
        choices = [1, 2, 3, 5, 8, 8] + [None] * (not is_fixed)
        sizes = tuple(r.choice(choices) for _ in range(r.choice([0, 1, 1, 2, 2, 3])))
        m = MemRef(sizes, r.choice(ELEMENTS), space)
        if r.random() < 0.2:
            strides = tuple(r.choice([1, 2, 16, 64, None]) for _ in sizes)
            m = replace(m, strides=strides, offset=r.choice([0, 0, 3, None]))
        elif space == "Image" and len(sizes) > 1:
            m = replace(m, permutation=tuple(r.sample(range(len(sizes)), len(sizes))))
        is_static = None not in (*sizes, *(m.strides or ()), m.offset)
        if is_static and r.random() < (0.6 if space in ("Workgroup", "Function") else 0.1):
            op = r.choice(["alloca" if space == "Function" else "alloc"] * 4 + ["alloc", "alloca"])
            return self.emit(f"memref.{op}() : {self.checked(m)}"), m, op == "alloc"
        return self.parameter(self.checked(m)), m, False

    def view(self, name, m):
        r, roll = self.r, self.r.random()
        if roll < 0.4 and m.sizes and m.strides is None and not m.permutation:
            actual = m.actual or tuple(size or 4 for size in m.sizes)
            sizes = tuple(r.choice([None, size]) for size in actual)
            new, op = replace(m, sizes=sizes, actual=actual), "cast"
        elif roll < 0.6 and m.space:
            space = r.choice(KERNEL_CLASSES)
            new, op = replace(m, space=space), "memory_space_cast"
            castable = {m.space, space} <= {"CrossWorkgroup", "Workgroup", "Function", "Generic"}
            self.note("invalid space casts", self.target.kernel and not castable)
        else:
            return self.reinterpret(name, m)
        return self.emit(f"memref.{op} {name} : {m} to {self.checked(new)}"), new

    def reinterpret(self, name, m):
        offset = self.r.choice([0, 0, 5, "%i"])
        is_static = offset != "%i" and self.r.random() < 0.5
        size = self.r.choice([8, None])
        new = MemRef((size,), m.element, m.space, (1,), offset if is_static else None)
        steps_by_element = (
            self.target.kernel and not size and not self.target.widens(m.lane, m.space)
        )
        moves = offset != 0 and (is_static or not steps_by_element)
        self.note("offsets of views", moves or m.offset is None or m.space == "Image")
        text = f"to offset: [{offset}], sizes: [{size or '%j'}], strides: [1]"
        return self.emit(f"memref.reinterpret_cast {name} {text} : {m} to {self.checked(new)}"), new

    def access(self, name, m):
        r, roll = self.r, self.r.random()
        at = f"{name}[{', '.join(self.value('index') for _ in m.sizes)}]"
        packed = self.target.widens(m.element, m.space) if m.element == m.lane else False
        alignment = r.choice([16, 16, 1, 2]) if r.random() < 0.15 else None
        hints = ["nontemporal = true"] * (r.random() < 0.1)
        hints = f"{{{', '.join(hints + [f'alignment = {alignment}'] * bool(alignment))}}}"
        aligned = alignment or m.space == "PhysicalStorageBuffer"
        self.note(
            "low alignments", alignment in (1, 2) and (packed or m.space == "PhysicalStorageBuffer")
        )
        self.note("aligned vectors", aligned and m.element != m.lane)
        value_widens = self.target.widens(m.lane, None) and not packed and m.lane != "i1"
        if roll < (0.7 if m.space in READ_ONLY else 0.45):
            self.use(self.emit(f"memref.load {at} {hints} : {m}"), m.element)
        elif roll < 0.8:
            self.note("widened elements", value_widens)
            self.note("stores to images", m.space == "Image")
            self.note("read-only memory", m.space in READ_ONLY)
            self.note("private packed stores", packed and m.space in ("Function", "Private"))
            self.lines.append(f"memref.store {self.value(m.element)}, {at} {hints} : {m}")
        elif roll < 0.93 and re.fullmatch(r"i\d+|f(16|32|64)", m.element):
            added = ["xori", "assign"] if m.element[0] == "i" else ["addf", "assign"]
            others = UPSTREAM_ATOMICS + ["muli"] if m.element[0] == "i" else ["maximumf", "mulf"]
            kind = r.choice(others + added)
            self.note("widened elements", value_widens)
            self.note("more atomics", kind in added)
            lacks_wide = m.element == "i64" and "Int64Atomics" not in self.target.capabilities
            self.note("atomic widths", lacks_wide or (m.element in ("i8", "i16") and not packed))
            self.note("packed atomics", packed or m.element == "i1")
            types = f"({m.element}, {m}) -> {m.element}"
            old = self.emit(f"memref.atomic_rmw {kind} {self.value(m.element)}, {at} : {types}")
            self.use(old, m.element)
        elif roll < 0.93:
            self.use(self.emit(f"memref.load {at} {hints} : {m}"), m.element)
        elif roll < 0.96:
            self.note("copies")
            self.lines.append(f"memref.copy {name}, {self.parameter(m)} : {m} to {m}")
        else:
            self.note("offsets of views", m.offset is None)
            self.note("addresses", "Addresses" not in self.target.capabilities)
            text = f"memref.extract_aligned_pointer_as_index {name} : {m} -> index"
            self.use(self.emit(text), "index")

    def block(self, memrefs, depth=0):
        for _ in range(self.r.randint(1, 4)):
            name, m = self.r.choice(memrefs)
            roll = self.r.random()
            if roll < 0.1 and depth < 2:
                outside = {ty: list(values) for ty, values in self.values.items()}
                self.lines.append("scf.if %c {")
                self.block(list(memrefs), depth + 1)
                self.lines.append("}")
                self.values = outside
            elif roll < 0.25:
                memrefs.append(self.view(name, m))
                self.use(*memrefs[-1])
            else:
                self.access(name, m)


def generate(r, for_vulkan=False):
    f = Function(r, for_vulkan)
    memrefs = [f.new_memref() for _ in range(r.randint(1, 2))]
    f.block([(name, m) for name, m, _ in memrefs])
    f.lines += [f"memref.dealloc {name} : {m}" for name, m, owned in memrefs if owned]
    header = f"module @CASE attributes {{spirv.target_env = {f.target}}} {{"
    lines = [
        header,
        f"func.func @f({', '.join(f.parameters)}) {{",
        *f.lines,
        "return",
        "}",
        "}",
        "",
    ]
    options = r.choice(["", "", "", "use-64bit-index=true", "bool-num-bits=32"])
    name = f"convert-memref-to-spirv{{{options}}}"
    name = f"func.func({name})" if r.random() < 0.2 else name
    return Case("\n".join(lines), f"builtin.module({name})", f.excuse)
