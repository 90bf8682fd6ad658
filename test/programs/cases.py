"""Runs each program in Inputs on the arrays in the archive of the same name.

`@main` takes the archive's in0, in1 and so on, and must return its out0, out1 and so on.
"""

from pathlib import Path

import numpy as np
from running import assert_same, run

paths = sorted(Path(__file__).parent.glob("Inputs/*.mlir"))
assert paths
for path in paths:
    print(path.name, flush=True)
    archive = path.with_suffix(".npz")
    wanted = [array for name, array in sorted(np.load(archive).items()) if name.startswith("out")]
    for options in [[], ["--check"]]:
        results = run(path.read_text(), options=["--input", archive, *options])
        for got, right in zip(results, wanted, strict=True):
            assert_same(got, right, 2e-4)
