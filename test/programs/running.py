"""Helpers for the tests in this folder, which run `spirvane run` on NumPy's arrays."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np


def attempt(source, *arrays, options=(), prints=False):
    """Returns the finished process and the results. An array may also be a file's bytes."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.npy") for number in range(len(arrays))]
        for file, array in zip(files, arrays, strict=True):
            file.write_bytes(array) if isinstance(array, bytes) else np.save(file, array)
        output = Path(folder, "out.npz")
        command = ["spirvane", "run", "-", *options, *(["-o", output] * (not prints))]
        command += ["--input", *files] * bool(files)
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        assert output.exists() == (done.returncode == 0 and not prints), done.stderr
        return done, [*np.load(output).values()] if output.exists() else []


def run(source, *arrays, options=()):
    """Returns the results of a program that must succeed."""
    done, results = attempt(source, *arrays, options=options)
    assert done.returncode == 0, done.stderr
    return results


def refuse(cause, source, *arrays, options=()):
    """Checks that a program fails with an error that contains `cause`."""
    done, _ = attempt(source, *arrays, options=options)
    assert done.returncode == 1 and cause in done.stderr, f"{cause!r} is not in {done.stderr!r}"


def identity(*types):
    """Returns a program that returns its arguments, which have these types."""
    parameters = ", ".join(f"%a{number}: {ty}" for number, ty in enumerate(types))
    names, types = ", ".join(f"%a{n}" for n in range(len(types))), ", ".join(types)
    return f"func.func @main({parameters}) -> ({types}) {{ return {names} : {types} }}"


def assert_same(got, wanted, tolerance=0.0):
    """Compares two arrays' types, shapes and values."""
    wanted = np.asarray(wanted)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (got, wanted)
    if tolerance:
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(got, wanted)


def main(names):
    """Runs each function among `names` whose own name starts with `test`."""
    for name, test in [*names.items()]:
        if name.startswith("test"):
            print(name, flush=True)
            test()
