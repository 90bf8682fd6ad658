"""For each shader in `hlsl`, a function of its name that makes its input and checks its output.

Each is given seeded dice and `dispatch(groups, *arguments)`, which gives the buffers afterwards.
An argument is a kind, a binding and bytes, as for vulkan-run.
"""

import itertools
import math
import struct


def pack(form, rows):
    return b"".join(
        struct.pack(f"<{form}", *(row if isinstance(row, list) else [row])) for row in rows
    )


def storage(binding, form, rows):
    return "storage", binding, pack(form, rows)


def expect(content, form, rows):
    """Checks a buffer's content against `rows`. Floats need only be close."""
    found = list(struct.iter_unpack(f"<{form}", content))
    for number, (given, wanted) in enumerate(zip(found, rows, strict=True)):
        for a, b in zip(given, wanted if isinstance(wanted, list) else [wanted], strict=True):
            is_right = (
                math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-5) if type(a) is float else a == b
            )
            assert is_right, f"element {number} is {given}, not {wanted}"


def floats(dice, count, low=-1, high=1):
    return [dice.randint(low * 64, high * 64) / 64 for _ in range(count)]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


def plus(a, b, scale=1):
    return [x + y * scale for x, y in zip(a, b, strict=True)]


def unit(a):
    return [x / math.hypot(*a) for x in a]


def matmul(dice, dispatch):
    left, right = [floats(dice, 19) for _ in range(13)], [floats(dice, 10) for _ in range(19)]
    inputs = [("uniform", 0, pack("I", [13, 19, 10])), storage(1, "19f", left)]
    after = dispatch((2, 2), *inputs, storage(2, "10f", right), storage(3, "f", [0] * 130))
    expect(after[3], "f", [dot(row, column) for row in left for column in zip(*right, strict=True)])


def scan(dice, dispatch):
    groups = [[dice.randrange(1000) for _ in range(128)] for _ in range(3)]
    data, totals = dispatch((3, 1), storage(0, "128I", groups), storage(1, "I", [0] * 3))
    expect(data, "128I", [[0, *itertools.accumulate(group[:-1])] for group in groups])
    expect(totals, "I", map(sum, groups))


def bitonic(dice, dispatch):
    items = [
        [key, at, dice.getrandbits(32)] for at, key in enumerate(dice.sample(range(-99, 99), 64))
    ]
    expect(dispatch((1, 1), storage(0, "iII", items))[0], "iII", sorted(items))


def nbody(dice, dispatch):
    bodies, wanted = [[*floats(dice, 3), *floats(dice, 5, 0)] for _ in range(40)], []
    for body in bodies:
        speed = body[4:7]
        for other in bodies:
            way = plus(other[:3], body[:3], -1)
            speed = plus(speed, way, other[3] * (dot(way, way) + 0.5) ** -1.5 * 0.125)
        wanted.append([*plus(body[:3], speed, 0.125), body[3], *speed, body[7]])
    buffers = [storage(0, "8f", bodies), storage(1, "f", [0] * 320)]
    expect(dispatch((2, 1), *buffers, ("push", 0, pack("f", [0.125, 0.5])))[1], "8f", wanted)


def lighting(dice, dispatch):
    eye, weights, wanted = [0, 0, 3], [0.5, 1, 2], []
    lights = [[*floats(dice, 3), reach, *floats(dice, 3, 0)] for reach in [1.5, 2, 4]]
    surfaces = [floats(dice, 9) for _ in range(32)]
    for surface in surfaces:
        place, u, v, total = surface[:3], surface[3:6], surface[6:], [0, 0, 0]
        normal = unit([u[at - 2] * v[at - 1] - u[at - 1] * v[at - 2] for at in range(3)])
        for light, weight in zip(lights, weights, strict=True):
            far = min(math.dist(light[:3], place) / light[3], 1)
            way = unit(plus(light[:3], place, -1))
            back = plus([-x for x in way], normal, 2 * dot(normal, way))
            mirrored = max(dot(back, unit(plus(eye, place, -1))), 0)
            amount = max(dot(normal, way), 0) + (mirrored + 0.01) ** 3
            total = plus(total, light[4:], amount * (1 - far * far * (3 - 2 * far)) * weight)
        wanted.append([*total, max(total) > 0.5])
    scene = pack("4f", [[*eye, 3]]) + pack("7f4x", lights) + pack("f12xf12xfI", [[*weights, 3]])
    buffers = [storage(1, "9f", surfaces), storage(2, "f", [0] * 128)]
    expect(dispatch((2, 1), ("uniform", 0, scene), *buffers)[2], "4f", wanted)


def tonemap(dice, dispatch):
    source, wanted = [floats(dice, 4, 0, 2) for _ in range(64)], []
    for at in range(64):
        near = [source[min(max(at + step, 0), 63)] for step in range(-2, 3)]
        *colour, alpha = (dot(lane, [1, 4, 6, 4, 1]) / 16 for lane in zip(*near, strict=True))
        mapped = [1 - math.exp(-x) for x in colour]
        wanted.append(
            [*(x if x < 0.5 else x**0.5 for x in mapped), 0.125 + math.log10(alpha + 1) / 2]
        )
    images = [("sampled-float4s", 0, pack("4f", source)), ("float4s", 1, bytes(1024))]
    _, target, levels = dispatch((2, 1), *images, ("uints", 2, pack("I", range(64))))
    expect(target, "4f", wanted)
    expect(levels, "I", [at + int(texel[1]) for at, texel in enumerate(source)])


def culling(dice, dispatch):
    planes = [[*floats(dice, 3), 0.25] for _ in range(4)]
    spheres = [[*floats(dice, 3), 0.125] for _ in range(96)]
    nearest = [min(dot(plane, [*sphere[:3], 1]) for plane in planes) for sphere in spheres]
    wanted = [at for at, distance in enumerate(nearest) if distance >= -0.125]
    inputs = [("uniform", 0, pack("4f", planes)), storage(1, "4f", spheres)]
    *_, visible, count = dispatch((3, 1), *inputs, storage(2, "I", [0] * 96), storage(3, "I", [0]))
    assert 0 < len(wanted) < 96
    expect(count, "I", [len(wanted)])
    assert sorted(struct.unpack_from(f"<{len(wanted)}I", visible)) == wanted


def interpreter(dice, dispatch):
    """The code follows Collatz's rule down to 1, or until it runs out of steps."""
    code = [(2, 0), (1, 1), (3, 0), (8, 13), (2, 0), (7, 1), (8, 11)]
    code += [(5, 3), (1, 1), (4, 0), (9, 0), (6, 1), (9, 0), (0, 0)]
    inputs, wanted = list(range(1, 65)), []
    for number in inputs:
        # This is the number after each step.
        trail = []
        while number != 1:
            after = [3 * number] * 2 + [3 * number + 1] * 2 if number % 2 else [number // 2] * 2
            trail += [number] * 7 + after
            number = after[-1]
        trail += [1] * 4
        wanted.append(len(trail) if len(trail) < 500 else ~trail[499] % 2**32)
    words = [name | operand << 8 for name, operand in code]
    expect(dispatch((2, 1), storage(0, "I", words), storage(1, "I", inputs))[1], "I", wanted)


def traversal(dice, dispatch):
    def search(place):
        stack, visited = [0], 0
        while stack:
            parent = nodes[stack.pop()]
            for child in range(parent[3], parent[3] + parent[7]):
                visited += 1
                if all(nodes[child][at] <= place[at] <= nodes[child][4 + at] for at in range(3)):
                    if nodes[child][7] == 0:
                        return [child, visited]
                    stack.append(child)
        return [-1, visited]

    nodes = [
        [*floats(dice, 3, -2, 0), 3 * at + 1, *floats(dice, 3, 0, 2), 3 * (at < 13)]
        for at in range(40)
    ]
    points = [floats(dice, 4) for _ in range(64)]
    inputs = [storage(0, "3fi3fi", nodes), storage(1, "4f", points)]
    expect(dispatch((2, 1), *inputs, storage(2, "i", [0] * 128))[2], "2i", map(search, points))


def quantised(dice, dispatch):
    def int8s():
        return [dice.randint(-128, 127) for _ in range(16)]

    blocks, inputs = (
        [[*floats(dice, 1, 0), *int8s()] for _ in range(48)],
        [int8s() for _ in range(3)],
    )
    wanted = []
    for row in range(16):
        value = digest = 0
        for (scale, *weights), column in zip(blocks[3 * row :], inputs, strict=False):
            value += dot(weights, column) * scale
            digest = (digest ^ dot(weights, column) % 2**32) * 0x100000001B3 % 2**64
        low = digest % 2**32
        bits = int(f"{low:032b}"[::-1], 2) << 18 | low.bit_count() << 12 | low.bit_length() - 1 << 6
        wanted.append([digest, value, bits % 2**32 | (low & -low).bit_length() - 1])
    buffers = [storage(0, "e2x16b", blocks), storage(1, "16b", inputs), storage(2, "I", [0] * 64)]
    expect(dispatch((1, 1), *buffers)[2], "QfI", wanted)


def materials(dice, dispatch):
    palettes = [[dice.getrandbits(30) for _ in range(16)] for _ in range(3)]
    colours = [palettes[at % 3][at // 3] + palettes[at // 16][0] for at in range(48)]
    outputs = [storage(binding, "I", [0] * 48) for binding in [3, 4]]
    after = dispatch((3, 1), *(storage(0, "I", palette) for palette in palettes), *outputs)
    for parity in [0, 1]:
        expect(after[3 + parity], "I", [colour * (colour % 2 == parity) for colour in colours])


def waves(dice, dispatch):
    keys, wanted = [dice.randrange(6) for _ in range(64)], []
    _, answers = dispatch((1, 1), storage(0, "I", keys), storage(1, "I", [0] * 5 * 64))
    (lanes,) = struct.unpack_from("<I", answers)
    for at in range(64):
        members = range(at - at % lanes, at - at % lanes + lanes)
        wave = [keys[member] for member in members]
        votes = sum(it > 2 for it in wave) << 3 | (0 in wave) << 2 | (max(wave) < 5) << 1
        whole = [lanes, sum(wave), max(wave) - 3, votes | (at % lanes == 0)]
        wanted.append([*whole, wave[(at + 1) % lanes]])
    expect(answers, "IIiII", wanted)


def waterfall(dice, dispatch):
    keys, wanted = [dice.randrange(6) for _ in range(64)], []
    _, answers = dispatch((1, 1), storage(0, "I", keys), storage(1, "I", [0] * 4 * 64))
    (lanes,) = struct.unpack_from("<I", answers)
    for at, key in enumerate(keys):
        members = range(at - at % lanes, at - at % lanes + lanes)
        turn = sorted({keys[it] for it in members}).index(key)
        wanted.append([lanes, sum(it for it in members if keys[it] == key), turn, sum(members)])
    expect(answers, "4I", wanted)


def statistics(dice, dispatch):
    samples, wanted = [dice.randint(-99, 99) for _ in range(16)], []
    sums = [[0, dice.random(), dice.getrandbits(40), 0] for _ in samples]
    for at, (_, total, count, _) in enumerate(sums):
        weight = [1, 0, -1][at % 3] * [1, 2, 1][at // 3 % 3]
        # Word n of each constant buffer is n.
        last = weight * [2, 6][at % 2] + samples[at] / 4 % 1 + (21 + 7) * (21 + 7 + 1)
        wanted.append([last, total + last, count + 2**32 - 1, 82])
    words = pack("f", range(24))
    buffers = [storage(1, "fdQI", sums), ("ints", 2, pack("i", samples))]
    _, after, halves, _ = dispatch((1, 1), ("uniform", 0, words), *buffers, ("uniform", 3, words))
    expect(after, "fdQI", wanted)
    expect(halves, "i", [int(sample / 2) for sample in samples])


def mesh(dice, dispatch):
    points, frames = [floats(dice, 3) for _ in range(8)], [floats(dice, 6) for _ in range(8)]
    faces = [[at + 1, *floats(dice, 15)] for at in range(8)]
    forms, rows = ["3f", "i15f", "6f"], [points, faces, frames]
    found = dispatch((2, 1), *map(storage, range(3), forms, rows))
    for at, (face, frame) in enumerate(zip(faces, frames, strict=True)):
        edge = slice(1 + at % 2 * 3, 4 + at % 2 * 3)
        face[edge] = plus(face[edge], points[at], 1)
        face[15] = face[10 + at % 2 * 4] + frame[3 + at % 3]
        points[at], frame[2] = face[11:14], face[0]
    for content, form, wanted in zip(found, forms, rows, strict=True):
        expect(content, form, wanted)


def pools(dice, dispatch):
    rows = [[dice.randrange(50) for _ in range(8)] for _ in range(3)]
    found = dispatch((1, 1), *map(storage, range(3), "iii", rows))
    for at in range(8):
        rows[2 if at % 2 == at % 3 else at % 2][at] += 100
        rows[2][at] += rows[at % 2][at]
    for content, wanted in zip(found, rows, strict=True):
        expect(content, "i", wanted)
