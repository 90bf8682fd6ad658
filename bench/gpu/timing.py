"""Times the kernels that prepare.py has put beside this file, on the first Vulkan device.

It needs only Python and Vulkan's loader. The tiled matrix product is also timed beside cuBLAS, if
PyTorch has a CUDA device. The exit status is 1 if any two outputs differ.
"""

import functools
import json
import random
import statistics
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
#: An input repeats after so many words. It is a prime, so no two rows are alike.
PERIOD = 65521
DISPATCHES = 15


@functools.cache
def period(content: str, seed: int) -> bytes:
    r = random.Random(seed)
    quarters = [r.randint(-4, 4) / 4 for _ in range(2 * PERIOD)]
    singles = struct.pack(f"<{2 * PERIOD}f", *quarters)
    return {
        "zeros": bytes(4),
        "bytes": r.randbytes(4 * PERIOD),
        "f32": singles[: 4 * PERIOD],
        "f16": struct.pack(f"<{2 * PERIOD}e", *quarters),
        "bf16": b"".join(singles[at + 2 : at + 4] for at in range(0, len(singles), 4)),
    }[content]


def time(job: dict[str, Any], suffix: str) -> tuple[float, str]:
    """Returns the microseconds of a dispatch, and the hash of its output.

    Each has a process of its own: on NVIDIA, buffers in reused memory are up to five times slower.
    """
    words = [job["name"] + suffix, "main", *map(str, job["groups"]), "1", *job["device"]]
    for binding, (content, size) in enumerate(job["buffers"]):
        pattern = period(content, binding)[:size]
        words.append(f"storage:{binding}:{pattern.hex()}*{-(-size // len(pattern))}")
    line = " ".join([*words, f"time:{DISPATCHES}:"])
    done = subprocess.run(
        FOLDER / "vulkan-run", input=line, cwd=FOLDER, capture_output=True, text=True
    )
    if done.returncode:
        raise OSError(done.stdout.strip() or done.stderr.strip())
    name_device(done.stderr.strip())
    microseconds, digest = done.stdout.split()
    return float(microseconds), digest


@functools.cache
def name_device(line: str) -> None:
    print(line)


def time_cublas(size: int) -> float | None:
    """Times cuBLAS on the same product of f16 quarters, summed and stored in f32."""
    try:
        import torch
    except ImportError:
        return None
    if not torch.cuda.is_available():
        return None
    a, b = (torch.randint(-4, 5, (size, size), device="cuda").half() / 4 for _ in range(2))
    events = [torch.cuda.Event(enable_timing=True) for _ in range(2 * DISPATCHES + 1)]
    for event in events:
        torch.mm(a, b, out_dtype=torch.float32)
        event.record()
    torch.cuda.synchronize()
    timed = zip(events[DISPATCHES:-1], events[DISPATCHES + 1 :], strict=True)
    return float(statistics.median(start.elapsed_time(end) for start, end in timed) * 1000)


def report(name: str, ours: float, peer: str, theirs: float | None, is_equal: bool) -> bool:
    beside = f"{peer:6} {theirs:9.1f} us  {ours / theirs:5.2f}x" if theirs else f"no {peer}"
    print(f"{name:22}{ours:9.1f} us  {beside}  {'equal' if is_equal else 'DIFFERENT'}", flush=True)
    return is_equal


def main() -> bool:
    ratios, are_equal = [], True
    for job in json.loads((FOLDER / "jobs.json").read_text()):
        try:
            theirs, wanted = time(job, ".glsl.spv")
        except OSError as error:
            print(f"{job['name']:22} skipped, as its twin does not run: {error}")
            continue
        ours, digest = time(job, ".spv")
        ratios.append(ours / theirs)
        are_equal &= report(job["name"], ours, "GLSL", theirs, digest == wanted)
        if "tiled" in job:
            (ours, digest), peer = time(job["tiled"], ".spv"), time_cublas(4096)
            are_equal &= report("  the tiled example", ours, "cuBLAS", peer, digest == wanted)
    if ratios:
        mean, worst = statistics.geometric_mean(ratios), max(ratios)
        print(f"{len(ratios)} kernels: geometric mean {mean:.2f}x the GLSL's, worst {worst:.2f}x")
    return not are_equal


if __name__ == "__main__":
    sys.exit(main())
