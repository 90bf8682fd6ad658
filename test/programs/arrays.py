"""Arrays of every type go into `spirvane run` and come out unchanged, or are refused by name."""

import io

import numpy as np
from running import assert_same, attempt, identity, main, refuse, run

TYPES = {"bool": "i1", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64"}
TYPES |= {"uint8": "ui8", "uint64": "ui64", "float16": "f16", "float32": "f32", "float64": "f64"}
TYPES |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}
random = np.random.default_rng(0)


def memref(array):
    return f"memref<{'?x' * array.ndim}{TYPES[array.dtype.name]}>"


def saved(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def test_every_type_in_each_order():
    arrays = [(100 * random.random((2, 3, 4))).astype(dtype) for dtype in TYPES]
    for form in [np.asarray, np.asfortranarray, lambda it: it.astype(it.dtype.newbyteorder(">"))]:
        results = run(identity(*map(memref, arrays)), *map(form, arrays))
        for got, wanted in zip(results, arrays, strict=True):
            assert_same(got, wanted)


def test_types_that_numpy_lacks():
    given = {
        "memref<3xindex>": np.array([-1, 0, 2**31 - 1]),
        "memref<3xi4>": np.int8([-8, 7, -1]),
        "memref<2xi24>": np.int32([-(2**23), 5]),
        "memref<2xbf16>": np.float32([1.5, -(2.0**100)]),
        "memref<2xf8E4M3FN>": np.uint8([0x38, 0xFE]),
        "memref<2xvector<3xf32>>": np.float32([[1, 2, 3], [4, 5, 6]]),
        "memref<2x2xf32, strided<[1, 5], offset: 3>>": np.float32([[1, 2], [3, 4]]),
        "vector<2xi16>": np.int16([1, -2]),
        "memref<0x3xf32>": np.zeros((0, 3), np.float32),
    }
    for got, wanted in zip(run(identity(*given), *given.values()), given.values(), strict=True):
        assert_same(got, wanted)


def test_a_number_is_converted_if_it_fits():
    results = run(identity("i32", "f32", "index", "f16"), 7, 0.1, 9, 3)
    for got, wanted in zip(results, [np.int32(7), np.float32(0.1), 9, np.float16(3)], strict=True):
        assert_same(got, wanted)
    refuse("argument 0 of @main has 300, which does not fit in i8", identity("i8"), 300)
    refuse("argument 0 of @main must be i32, and is f64", identity("i32"), 0.5)


def test_a_function_with_no_results_gives_what_it_writes():
    source = """func.func @main(%a: memref<2xindex>, %b: memref<2xindex>) {
      linalg.map { arith.addi } ins(%a, %a : memref<2xindex>, memref<2xindex>)
          outs(%b : memref<2xindex>)
      return
    }"""
    (got,) = run(source, [1, -4], [0, 0])
    assert_same(got, [2, -8])


def test_wrong_arguments_are_named():
    source, right = identity("tensor<?x4xf32>", "tensor<2xi32>"), np.zeros((3, 4), np.float32)
    refuse("@main takes 2 arguments (?x4xf32, 2xi32), and was given 1", source, right)
    refuse("argument 0 of @main must be ?x4xf32, and is 4x3xf32", source, right.T, right)
    refuse("argument 1 of @main must be 2xi32, and is 2xi64", source, right, [1, 2])
    refuse("has 4294967296, which does not fit in index", identity("memref<1xindex>"), [2**32])


def test_damaged_files_are_named():
    source, whole = identity("memref<?xf32>"), saved(np.zeros(64, np.float32))
    refuse("but it has 255 bytes of data", source, whole[:-1])
    refuse("bytes of data", source, whole.replace(b"(64,), }" + b" " * 17, b"(%d,), }" % 2**62))
    refuse("no number that a kernel takes", source, saved(np.array(["text"])))
    archive = saved(np.zeros(64, np.float32), np.savez_compressed)
    assert_same(run(source, archive)[0], np.zeros(64, np.float32))
    for damaged in [b"", b"1,2,3", whole[:30], whole[:8] + b"\xff" * 300, archive[:-30]]:
        refuse("cannot read", source, damaged)


def sample(dtype):
    """Returns a random array, of a shape and a magnitude that vary NumPy's formatting."""
    shape = random.choice([1, 2, 3, 7, 30], random.integers(4))
    values = random.normal(size=shape) * 10.0 ** random.integers(-6, 9)
    values = [values, np.round(values, 1), np.round(values)][random.integers(3)]
    if dtype[0] == "f" and random.random() < 0.3:
        values = np.where(random.random(shape) < 0.2, random.choice([np.nan, -np.inf, 0]), values)
    if dtype[0] == "c":
        values = values + 1j * np.round(random.normal(size=shape), 2)
    with np.errstate(all="ignore"):
        return np.asarray(values > 0 if dtype == "bool" else values).astype(dtype)


def test_results_are_printed_as_numpy_does():
    arrays = [sample(dtype) for dtype in TYPES for _ in range(40)]
    done, _ = attempt(identity(*map(memref, arrays)), *arrays, prints=True)
    text = done.stdout
    for array in arrays:
        wanted = f"{array!s}\n"
        assert text.startswith(wanted), f"{array.dtype}\n{wanted}{text[: len(wanted)]}"
        text = text.removeprefix(wanted)
    assert not text


main(globals())
