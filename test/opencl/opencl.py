"""As much of OpenCL's host API as it takes to build and run one kernel."""

import ctypes
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from translator import Failure

DEVICE_TYPE_CPU = 2
PROGRAM_BUILD_LOG = 0x1183
MEM_READ_WRITE_USE_HOST_PTR = 1 | 8
RGBA_FLOAT = 0x10B5, 0x10DE
ADDRESS_REPEAT, FILTER_LINEAR = 0x1133, 0x1141


@dataclass
class Argument:
    kind: str
    layout: str = ""
    data: bytes = b""
    shape: tuple[int, ...] = ()


class Device:
    """The first CPU device. Its objects are never released, as the process is short-lived."""

    def __init__(self, loader: str) -> None:
        self.library = ctypes.CDLL(loader)
        platform, self.device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call(
            "clGetDeviceIDs", platform, c_uint64(DEVICE_TYPE_CPU), 1, byref(self.device), None
        )
        self.context = self.create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.device, c_uint64(0))

    def call(self, name: str, *arguments: Any) -> None:
        if status := self.library[name](*arguments):
            raise Failure(f"{name} returned {status}")

    def create(self, name: str, *arguments: Any) -> c_void_p:
        function, status = self.library[name], c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status:
            raise Failure(f"{name} returned {status.value}")
        return c_void_p(handle)

    def build(self, code: str | bytes, options: str) -> c_void_p:
        """Builds OpenCL C, or a SPIR-V binary."""
        if isinstance(code, str):
            source = byref(ctypes.c_char_p(code.encode()))
            program = self.create("clCreateProgramWithSource", self.context, 1, source, None)
        else:
            program = self.create("clCreateProgramWithIL", self.context, code, c_size_t(len(code)))
        if status := self.library.clBuildProgram(program, 0, None, options.encode(), None, None):
            log = ctypes.create_string_buffer(1 << 20)
            query = PROGRAM_BUILD_LOG, c_size_t(len(log)), log, None
            self.call("clGetProgramBuildInfo", program, self.device, *query)
            raise Failure(f"clBuildProgram returned {status}\n{log.value.decode()}")
        return program

    def bind(self, argument: Argument, memory: Any) -> Any:
        """What clSetKernelArg takes for an argument whose bytes are in `memory`."""
        flags = c_uint64(MEM_READ_WRITE_USE_HOST_PTR)
        if argument.kind in ("value", "local"):
            return memory
        if argument.kind == "sampler":
            return self.create("clCreateSampler", self.context, 1, ADDRESS_REPEAT, FILTER_LINEAR)
        if argument.kind.endswith("image"):
            geometry = map(c_size_t, [*argument.shape, 0])
            pixel = (c_uint * 2)(*RGBA_FLOAT)
            return self.create("clCreateImage2D", self.context, flags, pixel, *geometry, memory)
        return self.create("clCreateBuffer", self.context, flags, c_size_t(len(memory)), memory)

    def run(
        self,
        program: c_void_p,
        name: str,
        launch: list[tuple[int, ...]],
        arguments: list[Argument],
    ) -> list[bytes]:
        """Returns each argument's bytes after the run."""
        kernel = self.create("clCreateKernel", program, name.encode())
        memories = [aligned_copy(argument.data) for argument in arguments]
        for index, (argument, memory) in enumerate(zip(arguments, memories, strict=True)):
            value = self.bind(argument, memory)
            address = None if argument.kind == "local" else byref(value)
            self.call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(value)), address)
        sizes = [(c_size_t * len(shape))(*shape) for shape in launch]
        self.call(
            "clEnqueueNDRangeKernel", self.queue, kernel, len(sizes[0]), None, *sizes, 0, None, None
        )
        # PoCL's CPU device works in the host's memory itself, so there is nothing to read back.
        self.call("clFinish", self.queue)
        return [bytes(memory) for memory in memories]


@contextmanager
def pocl(environment: Path) -> Iterator[Device]:
    """The device of PoCL's conda environment, with a cache that starts empty."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["OCL_ICD_VENDORS"] = str(environment / "etc/OpenCL/vendors")
        os.environ["POCL_CACHE_DIR"] = cache
        yield Device(str(environment / "lib/libOpenCL.so.1"))


def aligned_copy(data: bytes) -> Any:
    """Aligned for the widest type, long16."""
    block = ctypes.create_string_buffer(len(data) + 128)
    memory = (ctypes.c_char * len(data)).from_buffer(block, -ctypes.addressof(block) % 128)
    memory.raw = data
    return memory
