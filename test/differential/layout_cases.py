"""Random buffer variables, and functions that reach into them."""

import re

from case import Case

CHANGED = r"\[0[\],]"
SCALARS = ["i1", "i8", "ui16", "f16", "i32", "f32", "si64", "f64"]
READ_ONLY = ["Uniform", "PushConstant"]
CLASSES = ["StorageBuffer", "Uniform", "PushConstant", "PhysicalStorageBuffer", "Private"]


class Node:
    def __init__(self, text, parts=()):
        self.text, self.parts = text, parts


def a_struct(r, depth, may_be_unsized=False):
    members = [a_type(r, depth - 1) for _ in range(r.randint(0 if depth < 3 else 1, 4))]
    if may_be_unsized and r.random() < 0.3:
        element = a_type(r, depth - 1)
        members.append(Node(f"!spirv.rtarray<{element.text}>", [element]))
    has_offsets = r.random() < 0.1
    texts = []
    for number, member in enumerate(members):
        notes = [str(number << 4 * (depth + 2))] * has_offsets + ["NonWritable"] * (
            r.random() < 0.1
        )
        texts.append(member.text + (f" [{', '.join(notes)}]" if notes else ""))
    return Node(f"!spirv.struct<({', '.join(texts)})>", members)


def a_type(r, depth):
    roll = r.random()
    if depth > 0 and roll < 0.2:
        return a_struct(r, depth)
    if depth > 0 and roll < 0.4:
        element, stride = a_type(r, depth - 1), r.choice(["", "", ", stride=1024"])
        return Node(f"!spirv.array<{r.randint(1, 5)} x {element.text}{stride}>", [element])
    if depth > 0 and roll < 0.42:
        return Node(f"!spirv.ptr<{a_struct(r, depth).text}, PhysicalStorageBuffer>")
    if roll < 0.65:
        return Node(f"vector<{r.randint(2, 4)}x{r.choice(SCALARS)}>")
    if roll < 0.68:
        column = f"vector<{r.randint(2, 4)}x{r.choice(['f16', 'f32', 'f64'])}>"
        return Node(f"!spirv.matrix<{r.randint(2, 4)} x {column}>")
    return Node(r.choice(SCALARS))


def difference(root, space):
    """The documented difference from stock that a variable's type touches."""
    if "ptr<" in root or (
        space == "PhysicalStorageBuffer" and not root.startswith("!spirv.struct")
    ):
        return "device addresses"
    if space == "Private":
        return None
    if "matrix" in root:
        return "matrices"
    if re.search(
        r"array<(\d+ x )?(!spirv.struct<\(|!spirv.array<\d+ x )*!spirv.struct<\(\)>", root
    ):
        return "missing numbers"
    has_offsets = re.search(r"\[\d+(, NonWritable)?\]\)>$", root)
    is_partial = has_offsets and len(re.findall("struct|array", root)) > 1
    return "missing numbers" if is_partial or re.match(r"!spirv.array.*struct", root) else None


def valid_variable(r):
    """A type and a class that some layout makes valid, without what upstream's tests pin."""
    space = r.choice(["StorageBuffer", "StorageBuffer", "Uniform", "PushConstant"])
    while True:
        node = a_struct(r, 3, may_be_unsized=space == "StorageBuffer")
        if not re.search(r"i1\b|\(\)|stride=", node.text):
            return node, space


def generate(r, for_vulkan=False):
    variables, body, excuse = [], [f"%c{n} = spirv.Constant {n} : i32" for n in range(5)], None
    for n in range(r.randint(1, 3)):
        node = a_struct(r, 3, may_be_unsized=True) if r.random() < 0.9 else a_type(r, 2)
        node, space = valid_variable(r) if for_vulkan else (node, r.choice(CLASSES))
        pointer = f"!spirv.ptr<{node.text}, {space}>"
        excuse = excuse or difference(node.text, space)
        place = f"bind(0, {n})" * (space in ("StorageBuffer", "Uniform"))
        variables.append(f"spirv.GlobalVariable @g{n} {place} : {pointer}")
        body.append(f"%p{n} = spirv.mlir.addressof @g{n} : {pointer}")
        path = []
        while node.parts and (not path or r.random() < 0.9):
            path.append(r.randrange(len(node.parts)))
            node = node.parts[path[-1]]
        # Vulkan allows a function's variable no offsets.
        if not path or "rtarray" in node.text or (for_vulkan and "[0" in node.text):
            continue
        if node.text.startswith(("!spirv.struct", "!spirv.array")):
            excuse = "uses of inner structs and arrays are retyped"
        is_address = re.match(r"(!spirv.array<\d+ x )?!spirv.ptr", node.text)
        aliasing = "{aliased_pointer}" * bool(is_address)
        body += [
            f"%q{n} = spirv.AccessChain %p{n}[{', '.join(f'%c{i}' for i in path)}] : "
            f"{pointer}{', i32' * len(path)} -> !spirv.ptr<{node.text}, {space}>",
            f'%v{n} = spirv.Load "{space}" %q{n} : {node.text}',
            f'spirv.Store "{space}" %q{n}, %v{n} : {node.text}' * (space not in READ_ONLY),
            f"%l{n} = spirv.Variable {aliasing} : !spirv.ptr<{node.text}, Function>",
            f'spirv.Store "Function" %l{n}, %v{n} : {node.text}',
        ]
    lines = ["spirv.module @CASE Logical GLSL450 {", *variables, 'spirv.func @f() "None" {', *body]
    text = "\n".join([*lines, "spirv.Return", "}", "}", ""])
    return Case(text, "builtin.module(decorate-spirv-composite-type-layout)", excuse)
