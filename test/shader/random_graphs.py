"""Generates for against_lli.py reducible control-flow graphs of any shape.

Each block mixes its number into a state, which decides the next branch, so a wrong turn or a stale
value changes the result.
"""

from against_lli import INVOCATIONS, Case, Lines

# Once this many blocks have run, each takes its first edge, which leads forwards.
FUEL = 150
VARIABLES = 3


def random_graph(dice):
    """Returns each block's successors and dominators. A back edge changes no dominator."""
    count, reach = dice.choice([4, 8, 12, 20, 40]), dice.choice([2, 3, 6, 40])
    successors = [[] for _ in range(count)]
    dominators = [{0}]
    for block in range(1, count):
        sources = [dice.randrange(max(0, block - reach), block) for _ in range(dice.randint(1, 3))]
        for source in sources:
            successors[source].append(block)
        dominators.append(set.intersection(*(dominators[it] for it in sources)) | {block})
    for block in range(1, count - 1):
        if not successors[block] and dice.random() < 0.7:
            successors[block].append(count - 1)
            dominators[-1] &= dominators[block] | {count - 1}
        dice.shuffle(successors[block])
        while successors[block] and dice.random() < 0.35:
            successors[block].append(dice.choice(sorted(dominators[block] - {0})))
    return successors, dominators


def branch(emit, dice, state, targets):
    fuel = emit(f"sub i32 {emit('load i32, ptr %fuel')}, 1")
    emit.append(f"store i32 {fuel}, ptr %fuel")
    wanted = emit(f"urem i32 {emit(f'lshr i32 {state}, 9')}, {len(targets)}")
    choice = emit(f"select i1 {emit(f'icmp sgt i32 {fuel}, 0')}, i32 {wanted}, i32 0")
    labels = [f"label %b{target}" for target in targets]
    if len(labels) == 1:
        return f"br {labels[0]}"
    if len(labels) == 2 and dice.random() < 0.8:
        test, order = dice.choice([("eq", labels), ("ne", labels[::-1])])
        return f"br i1 {emit(f'icmp {test} i32 {choice}, 0')}, {', '.join(order)}"
    cases = [f"i32 {number}, {label}" for number, label in enumerate(labels)]
    default = dice.randrange(len(cases))
    del cases[default]
    return f"switch i32 {choice}, {labels[default]} [{' '.join(cases)}]"


def case(dice, name):
    (successors, dominators), emit, states = random_graph(dice), Lines(), []
    words = [
        emit(f"getelementptr i32, ptr addrspace(11) %record, i32 {at}") for at in range(VARIABLES)
    ]
    variables = [emit("alloca i32") for _ in words]
    emit += ["%fuel = alloca i32", f"store i32 {FUEL}, ptr %fuel"]
    for word, variable in zip(words, variables, strict=True):
        emit.append(f"store i32 {emit(f'load i32, ptr addrspace(11) {word}')}, ptr {variable}")
    emit.append("br label %b0")
    for block, targets in enumerate(successors):
        emit.append(f"b{block}:")
        changed, other = dice.sample(variables, 2)
        state = emit(f"mul i32 {emit(f'load i32, ptr {changed}')}, {dice.getrandbits(30) | 1}")
        state = emit(f"add i32 {state}, {emit(f'load i32, ptr {other}')}")
        earlier = dice.choice(sorted(dominators[block]))
        states.append(emit(f"xor i32 {state}, {states[earlier] if earlier < block else block}"))
        emit.append(f"store i32 {states[block]}, ptr {changed}")
        if targets:
            emit.append(branch(emit, dice, states[block], targets))
            continue
        for word, variable in zip(words, variables, strict=True):
            emit.append(f"store i32 {emit(f'load i32, ptr {variable}')}, ptr addrspace(11) {word}")
        emit.append("ret void")
    text = "\n".join([f"define internal void @{name}(ptr addrspace(11) %record) {{", *emit, "}"])
    records = [dice.randbytes(4 * VARIABLES) for _ in range(INVOCATIONS)]
    return Case(text, f"[{VARIABLES} x i32]", records)
