"""Steps of a random program that are control-flow graphs: helpers, and scf.execute_region.

Edges that go forward are drawn first. Then any block may also branch back to one that dominates
it, which is just what keeps a graph reducible. Such a branch spends fuel, so every run ends.
"""

from dataclasses import dataclass

from arithmetic import condition, pick, small
from formats import I32, INDEX
from lanes import Memory
from program import Block, Value, declared, names, typed, types
from regions import DEEPEST, add, carried_types, finish, full_tank, spend


@dataclass
class Node:
    block: Block
    #: Pairs of a node's number and its arguments. A node with none returns the block's results.
    edges: list
    #: An i1 that chooses the first edge if true, or an integer that `cases` tells apart.
    selector: Value | None = None
    #: The selector's value for each edge but the first, which is the default.
    cases: list | None = None

    def terminator(self, leave):
        if not self.edges:
            return f"{leave} {typed(self.block.results)}"
        targets = [f"^b{number}({typed(arguments)})" for number, arguments in self.edges]
        if self.cases is not None:
            labels = ["default", *self.cases]
            listed = ", ".join(f"{a}: {b}" for a, b in zip(labels, targets, strict=True))
            return f"cf.switch {typed([self.selector])}, [{listed}]"
        if self.selector:
            return f"cf.cond_br {self.selector}, {', '.join(targets)}"
        return f"cf.br {targets[0]}"

    def edge_taken(self, values):
        if self.cases is not None:
            edges = dict(zip(self.cases, self.edges[1:], strict=True))
            return edges.get(values[self.selector], self.edges[0])
        return self.edges[bool(self.selector) and not values[self.selector]]


def forward_edges(r, count):
    successors = [[] for _ in range(count)]
    for number in range(1, count):
        successors[r.randrange(max(number - 2, 0), number)].append(number)
    for number in range(count - 1):
        successors[number] += r.choices(range(number + 1, count), k=r.choice([0, 0, 1, 1, 2]))
        r.shuffle(successors[number])
    return successors


def graph(b, count, parameter_types, result_types, visible, is_function):
    """Returns the nodes of a random graph. The first argument of every block but the entry is the
    fuel.
    """
    r, successors = b.r, forward_edges(b.r, count)
    signatures = [parameter_types]
    signatures += [[I32, *carried_types(b)[r.random() < 0.3 :]] for _ in range(count - 1)]
    nodes, dominators, scopes = [], [], []
    for number in range(count):
        sources = [dominators[n] for n in range(number) if number in successors[n]]
        above = set.intersection(*sources) if sources else set()
        dominators.append(above | {number})
        with b.nested(
            signatures[number], scopes[max(above)] if above else visible, is_function
        ) as block:
            fuel = block.arguments[0] if number else full_tank(b)
            finish(b, [] if successors[number] else result_types)
            node, targets = Node(block, []), [(target, fuel) for target in successors[number]]
            if number and len(targets) == 1 and r.random() < 0.8:
                node.selector, left = spend(b, fuel)
                targets.insert(0, (r.choice(sorted(dominators[number] - {0})), left))
            elif len(targets) == 2 and r.random() < 0.8:
                node.selector = condition(b)
            elif len(targets) > 1:
                selectors = [t for t in b.lanes if not t.is_float and t.width >= 4 and t != INDEX]
                node.selector = small(b, r.choice(selectors), 3)
                node.cases = r.sample(range(-2, 3), len(targets) - 1)
            for target, passed in targets:
                node.edges.append((target, [passed, *(pick(b, t) for t in signatures[target][1:])]))
            scopes.append(b.scope)
        nodes.append(node)
    return nodes


def body(nodes, leave):
    return "\n".join(
        f"^b{number}({declared(node.block.arguments)}):\n" * bool(number)
        + f"{node.block}\n{node.terminator(leave)}"
        for number, node in enumerate(nodes)
    )


def walk(nodes, values, arguments):
    node = nodes[0]
    while True:
        results = node.block.run(values, arguments)
        if not node.edges:
            return results
        number, passed = node.edge_taken(values)
        node, arguments = nodes[number], [values[value] for value in passed]


def size(b):
    return b.r.randint(2, 7 if b.depth == 1 else 3)


def execute_region(b):
    results = carried_types(b)
    nodes = graph(b, size(b), [], results, b.scope, is_function=False)

    def text():
        listed = ", ".join(map(str, results))
        return f"scf.execute_region -> ({listed}) {{\n{body(nodes, 'scf.yield')}\n}}"

    add(b, results, text, lambda values: walk(nodes, values, []))


@dataclass
class Function:
    name: str
    nodes: list
    results: list

    @property
    def parameters(self):
        return self.nodes[0].block.arguments

    @property
    def result_list(self):
        return f"({', '.join(map(str, self.results))})"

    def __str__(self):
        head = f"func.func {self.name}({declared(self.parameters)}) -> {self.result_list}"
        return f"{head} {{\n{body(self.nodes, 'return')}\n}}"


def call(b):
    """Calls a new helper or an earlier one. A helper that is made here may take the memory."""
    memory = b.find(lambda t: isinstance(t, Memory))
    known = [f for f in b.functions if memory or not isinstance(f.parameters[-1].type, Memory)]
    if known and b.r.random() < 0.6:
        function = b.r.choice(known)
    elif b.depth < DEEPEST:
        parameters = [INDEX, *carried_types(b)] + ([memory.type] if memory else [])
        results, count = carried_types(b), b.r.choice([1, size(b), size(b)])
        nodes = graph(b, count, parameters, results, [], is_function=True)
        function = Function(f"@_f{len(b.functions)}", nodes, results)
        b.functions.append(function)
    else:
        return
    arguments = [
        memory if isinstance(p.type, Memory) else pick(b, p.type) for p in function.parameters
    ]

    def text():
        signature = f"({types(arguments)}) -> {function.result_list}"
        return f"func.call {function.name}({names(arguments)}) : {signature}"

    def model(values):
        return walk(function.nodes, {}, [values[argument] for argument in arguments])

    add(b, function.results, text, model)


STEPS = {execute_region: 2, call: 3}
