"""A GLSL compute shader of random nested control flow, whose result depends on the path taken."""

VARIABLES = ["a", "b", "c"]


def expression(rng):
    left, right = rng.choice(VARIABLES), rng.choice([*VARIABLES, str(rng.randrange(1, 9))])
    return f"({left} {rng.choice('+-*^')} {right}) & 1023"


def condition(rng):
    def plain():
        return f"(({expression(rng)}) % {rng.randint(2, 4)} == {rng.randrange(2)})"

    # A call in it makes glslang branch rather than compute both sides.
    return rng.choice([plain(), plain(), f"{plain()} {rng.choice(['&&', '||'])} odd(a)"])


def statements(rng, depth, exits):
    lines = [statement(rng, depth, exits) for _ in range(rng.randint(1, 3))]
    return " ".join([*lines, rng.choice(exits) if rng.random() < 0.25 else ""])


def statement(rng, depth, exits):
    def block(*more):
        return f"{{ {statements(rng, depth - 1, [*exits, *more])} }}"

    counter = f"i{rng.randrange(10**6)}"
    in_loop = ["break;", "continue;"] * 2
    match rng.choice(["if", "if", "else", "exit", "for", "do", "forever", "switch", "set"]):
        case "exit":
            return f"if ({condition(rng)}) {rng.choice(exits)}"
        case "if" if depth:
            return f"if ({condition(rng)}) {block()}"
        case "else" if depth:
            return f"if ({condition(rng)}) {block()} else {block()}"
        case "for" if depth:
            step = rng.choice(["1", "odd(b) ? 1 : 2"])
            return f"for (int {counter} = 0; {counter} < 3; {counter} += {step}) {block(*in_loop)}"
        case "do" if depth:
            test = rng.choice(["false", f"++{counter} < 3 && ({condition(rng)})"])
            return f"int {counter} = 0; do {block(*in_loop)} while ({test});"
        case "forever" if depth:
            return (
                f"int {counter} = 0; for (;;) {{ if (++{counter} > 2) break; {block(*in_loop)} }}"
            )
        case "switch" if depth:
            labels = rng.sample(["case 0", "case 1", "case -1", "case 2"], rng.randint(1, 3))
            labels += rng.choice([[], ["default"]])
            cases = [
                f"{it}: {block('break;')} {rng.choice(['break;'] * 3 + [''])}" for it in labels
            ]
            return f"switch (({expression(rng)}) % 4 - 1) {{ {' '.join(cases)} }}"
    assignment = f"{rng.choice(VARIABLES)} = {expression(rng)};"
    return f"{assignment} trace = trace * 31 + {rng.choice(VARIABLES)};"


def random_shader(rng):
    functions = [
        f"int f{n}(int a, int b) {{ int c = {n}; {statements(rng, 3, ['return a + c;'])} "
        "return a ^ b ^ c; }"
        for n in range(3)
    ]
    return "\n".join(
        [
            "#version 450",
            "layout(local_size_x = 32) in;",
            "layout(binding = 0) buffer D { int v[]; };",
            "int trace = 1;",
            "bool odd(int x) { trace += x; if ((x & 1) == 1) return true; return false; }",
            *functions,
            "void main() { int i = int(gl_LocalInvocationIndex);",
            *(f"v[i + {32 * n}] = f{n}(i, v[i + {32 * n}]);" for n in range(3)),
            "v[i + 96] = trace; }",
        ]
    )
