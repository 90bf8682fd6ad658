"""Measures what a launch from Python costs, on the first Vulkan device. It needs no MLIR.

    spirvane compile examples/saxpy.mlir --push-scalars -o saxpy.spv --reflect saxpy.json
    launch.py saxpy.spv saxpy.json

Each figure is a median, for one workgroup, and includes the device's own time.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import spirvane

program = spirvane.load(sys.argv[1], sys.argv[2])
host = [np.ones(64, np.float16), np.ones(64, np.float32)]
x, y = map(program.device.array, host)


def report(name: str, work: Callable[[], object]) -> None:
    times = []
    for _ in range(2000):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    program.device.finish()
    print(f"{statistics.median(times) * 1e6:7.1f} us  {name}")


def launch_and_wait() -> None:
    program.saxpy[1](2.0, x, y)
    program.device.finish()


print(program.device.name)
report("on device arrays", lambda: program.saxpy[1](2.0, x, y))
report("on device arrays, and waiting for it", launch_and_wait)
report("on NumPy arrays, copied there and back", lambda: program.saxpy[1](2.0, *host))
