"""Random buffer variables, and functions that reach into them."""

from case import Case

CHANGED = r"\[0[\],]"
SCALARS = ["i1", "i8", "ui16", "f16", "i32", "f32", "si64", "f64"]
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
        notes = [str(number * 4096)] * has_offsets + ["NonWritable"] * (r.random() < 0.1)
        texts.append(member.text + (f" [{', '.join(notes)}]" if notes else ""))
    return Node(f"!spirv.struct<({', '.join(texts)})>", members)


def a_type(r, depth):
    roll = r.random()
    if depth > 0 and roll < 0.2:
        return a_struct(r, depth)
    if depth > 0 and roll < 0.4:
        element, stride = a_type(r, depth - 1), r.choice(["", "", ", stride=1024"])
        return Node(f"!spirv.array<{r.randint(1, 5)} x {element.text}{stride}>", [element])
    if roll < 0.6:
        return Node(f"vector<{r.randint(2, 4)}x{r.choice(SCALARS)}>")
    if roll < 0.7:
        column = f"vector<{r.randint(2, 4)}x{r.choice(['f16', 'f32', 'f64'])}>"
        return Node(f"!spirv.matrix<{r.randint(2, 4)} x {column}>")
    return Node(r.choice(SCALARS))


def generate(r):
    variables, body, excuse = [], [f"%c{n} = spirv.Constant {n} : i32" for n in range(5)], None
    for n in range(r.randint(1, 3)):
        node = a_struct(r, 3, may_be_unsized=True) if r.random() < 0.9 else a_type(r, 2)
        space = r.choice(CLASSES)
        pointer = f"!spirv.ptr<{node.text}, {space}>"
        variables.append(f"spirv.GlobalVariable @g{n} bind(0, {n}) : {pointer}")
        body.append(f"%p{n} = spirv.mlir.addressof @g{n} : {pointer}")
        path = []
        while node.parts and (not path or r.random() < 0.9):
            path.append(r.randrange(len(node.parts)))
            node = node.parts[path[-1]]
        if not path or "rtarray" in node.text:
            continue
        if node.text.startswith(("!spirv.struct", "!spirv.array")):
            excuse = "uses of inner structs and arrays are retyped"
        body += [
            f"%q{n} = spirv.AccessChain %p{n}[{', '.join(f'%c{i}' for i in path)}] : "
            f"{pointer}{', i32' * len(path)} -> !spirv.ptr<{node.text}, {space}>",
            f'%v{n} = spirv.Load "{space}" %q{n} : {node.text}',
            f'spirv.Store "{space}" %q{n}, %v{n} : {node.text}',
            f"%l{n} = spirv.Variable : !spirv.ptr<{node.text}, Function>",
            f'spirv.Store "Function" %l{n}, %v{n} : {node.text}',
        ]
    lines = ["spirv.module @CASE Logical GLSL450 {", *variables, 'spirv.func @f() "None" {', *body]
    text = "\n".join([*lines, "spirv.Return", "}", "}", ""])
    return Case(text, "builtin.module(decorate-spirv-composite-type-layout)", excuse)
