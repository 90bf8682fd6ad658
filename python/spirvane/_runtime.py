"""Devices, arrays and programs, on the library that has the runtime and no MLIR.

Each object here holds the address of one in that library, and calls it through ctypes.
src/runtime/python.rs defines the functions, and how they reply.
"""

import contextlib
import ctypes
import functools
import json
import operator
import struct
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._host import Error

_Pointer, _Text, _Size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
_Print = ctypes.CFUNCTYPE(None, _Pointer, _Size)
_SIGNATURES: dict[str, list[Any]] = {
    "free": [_Pointer, _Pointer, _Pointer],
    "devices": [],
    "open": [_Text, _Print],
    "describe_device": [_Pointer],
    "finish": [_Pointer],
    "load": [_Pointer, _Text, _Size, _Text],
    "describe_program": [_Pointer],
    "array": [_Pointer, _Text, _Text, _Size, _Pointer, _Size],
    "describe_array": [_Pointer],
    "version": [_Pointer],
    "read": [_Pointer],
    "call": [_Pointer, _Text, _Text, _Size],
    "launch": [_Pointer, _Size, _Text, _Text, _Size],
}
_print = _Print(lambda data, length: sys.stdout.write(ctypes.string_at(data, length).decode()))


@functools.cache
def _functions() -> dict[str, Any]:
    library = ctypes.CDLL(str(next(Path(__file__).parent.glob("_vulkan*.so"))))
    functions = {name: getattr(library, f"spirvane_{name}") for name in [*_SIGNATURES, "reply"]}
    for name, parameters in _SIGNATURES.items():
        functions[name].argtypes, functions[name].restype = parameters, ctypes.c_ssize_t
    functions["reply"].restype = _Pointer
    return functions


def _call(name: str, *arguments: Any) -> bytearray:
    """Calls `spirvane_<name>`, and returns a copy of its reply. A negative result is an error."""
    functions = _functions()
    length = functions[name](*arguments)
    size = length if length >= 0 else -1 - length
    reply = bytearray((ctypes.c_char * size).from_address(functions["reply"]()) if size else b"")
    if length < 0:
        raise Error(reply.decode())
    return reply


def _addresses(reply: bytearray) -> list[int]:
    return [address for (address,) in struct.iter_unpack("N", reply)]


class _Object:
    """Owns one of the library's objects. `_KIND` is its place among the parameters of `free`."""

    _KIND = 0
    _address = 0

    def __del__(self) -> None:
        # As the interpreter ends, this module's names may be gone already.
        with contextlib.suppress(TypeError):
            _functions()["free"](*(self._address if n == self._KIND else 0 for n in range(3)))

    def __reduce__(self) -> Any:
        raise TypeError(f"a spirvane.{type(self).__name__} cannot be copied or pickled")


def devices() -> list[dict[str, Any]]:
    """Each Vulkan device's `name`, `kind`, `vulkan_version` and `memory`, with GPUs first."""
    return list(json.loads(_call("devices")))


class Device(_Object):
    """An open device: the first of `devices()`, or the one with this number or part of a name."""

    def __init__(self, choice: int | str = 0) -> None:
        (self._address,) = _addresses(_call("open", str(choice).encode(), _print))
        self.name, self.profile = json.loads(_call("describe_device", self._address))

    def array(self, values: object) -> "Array":
        """A copy of anything that `numpy.asarray` takes, which stays on the device."""
        given = np.asarray(values)
        data = np.asarray(given, given.dtype.newbyteorder("<"), order="C")
        shape = struct.pack(f"{data.ndim}N", *data.shape)
        name, place = _dtype_name(given.dtype), data.__array_interface__["data"][0]
        reply = _call("array", self._address, name, shape, data.ndim, place, data.nbytes)
        return Array(*_addresses(reply))

    def finish(self) -> None:
        """Waits for all that has been launched. Reading an array does so too."""
        _call("finish", self._address)

    def __repr__(self) -> str:
        return f"<spirvane.Device {self.name}>"


@functools.cache
def _dtype_name(dtype: np.dtype[Any]) -> bytes:
    """The library's name for a type. The 8-bit floats of `ml_dtypes` are passed as their bits."""
    return b"uint8" if dtype.name.startswith("float8") else dtype.name.encode()


@functools.cache
def shared_device(choice: int | str) -> Device:
    """The device that every `load` with this choice uses, which is opened once."""
    return Device(choice)


class Array(_Object):
    """Numbers that stay on a device between calls. `Device.array` makes one."""

    _KIND = 2

    def __init__(self, address: int) -> None:
        self._address = address

    @functools.cached_property
    def _description(self) -> Any:
        return json.loads(_call("describe_array", self._address))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._description[1])

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the array that `numpy()` returns, which is float32 for bfloat16."""
        name: str = self._description[0]
        return np.dtype("float32" if name == "bfloat16" else name)

    def numpy(self) -> Any:
        """A copy in the CPU's memory, once all that has been launched is done."""
        data = _call("read", self._address)
        if self._description[0] == "bfloat16":
            data = bytearray((np.frombuffer(data, np.uint16).astype(np.uint32) << 16).data)
        return np.frombuffer(data, self.dtype).reshape(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("an array on a device cannot be read without a copy")
        return np.asarray(self.numpy(), dtype)

    def __repr__(self) -> str:
        return f"<spirvane.Array of {self._description[0]}, shape {self.shape}>"


def _with_arrays(device: Device, given: Sequence[object], work: Callable[..., Any]) -> Any:
    """Calls `work` with the packed addresses of the arguments as `Array`s, and their count.

    An argument that is not an `Array` is copied to the device, and copied back if it is written.
    """
    copies: dict[int, tuple[object, Array, bytearray]] = {}
    for number, value in enumerate(given):
        if not isinstance(value, Array) and id(value) not in copies:
            try:
                copy = device.array(value)
            except Error as error:
                raise Error(f"argument {number}: {error}") from None
            copies[id(value)] = (value, copy, _call("version", copy._address))
    addresses = [(it if isinstance(it, Array) else copies[id(it)][1])._address for it in given]
    outcome = work(struct.pack(f"{len(given)}N", *addresses), len(given))
    for value, copy, version in copies.values():
        if not np.isscalar(value) and _call("version", copy._address) != version:
            number = [id(it) for it in given].index(id(value))
            others = [it for it in given if it is not value and isinstance(it, np.ndarray)]
            if any(np.shares_memory(np.asarray(value), it) for it in others):
                cause = "is written, so must not overlap another; pass one array, or copies"
                raise Error(f"argument {number} {cause}")
            _copy_back(copy, value, number)
    return outcome


def _copy_back(copy: Array, value: object, number: int) -> None:
    target = np.asarray(value)
    # For a value such as a list, each `asarray` makes a new array, so a write would be lost.
    if not target.flags.writeable or not np.may_share_memory(target, np.asarray(value)):
        if target.size:
            raise Error(f"argument {number} is written, so must be an array that can be")
    elif _dtype_name(target.dtype) == b"uint8":
        target.view(np.uint8)[...] = copy.numpy()
    else:
        target[...] = copy.numpy()


class Kernel:
    """`kernel[groups](*arguments)` launches it. `groups` is one to three counts of workgroups."""

    def __init__(self, program: "Program", number: int, name: str, size: Iterable[int]) -> None:
        self._program, self._number = program, number
        self.name, self.workgroup_size = name, tuple(size)

    def __getitem__(self, groups: int | Sequence[int]) -> Callable[..., None]:
        counts = [*map(operator.index, groups if isinstance(groups, Sequence) else [groups])]
        if not 1 <= len(counts) <= 3 or not all(0 <= count < 2**32 for count in counts):
            raise Error(f"{groups!r} is not one to three counts of workgroups")
        packed = struct.pack("3I", *[*counts, 1, 1][:3])
        launch = functools.partial(_call, "launch", self._program._address, self._number, packed)

        def run(*arguments: object) -> None:
            _with_arrays(self._program.device, arguments, launch)

        return run

    def __call__(self, *_: object) -> None:
        raise TypeError("a kernel needs its count of workgroups, as in kernel[8](x, y)")


class Program(_Object):
    """Its functions and kernels are attributes by their names, and also `program["name"]`."""

    _KIND = 1

    def __init__(self, device: Device, data: bytes, reflection: str | None) -> None:
        self.device = device
        reply = _call("load", device._address, data, len(data), reflection and reflection.encode())
        (self._address,) = _addresses(reply)
        self._functions, self._kernels = json.loads(_call("describe_program", self._address))

    def _run(self, name: str, *arguments: object) -> Any:
        call = functools.partial(_call, "call", self._address, name.encode())
        arrays = _with_arrays(
            self.device, arguments, lambda *it: [*map(Array, _addresses(call(*it)))]
        )
        # The results stay on the device if any argument was there.
        stays = any(isinstance(it, Array) for it in arguments)
        results = arrays if stays else [array.numpy() for array in arrays]
        return None if not results else results[0] if len(results) == 1 else tuple(results)

    def __getitem__(self, name: str) -> Any:
        if name in self._functions:
            return functools.partial(self._run, name)
        kernels = [(number, name, size) for number, (name, size) in enumerate(self._kernels)]
        named = [it for it in kernels if name in (it[1], it[1].partition("::")[2])]
        # `program.kernel` is the only kernel, whatever its name.
        found = named or kernels * (name == "kernel")
        if len(found) != 1:
            names = ", ".join([*self._functions, *(kernel[1] for kernel in kernels)]) or "none"
            raise KeyError(f"{name!r} is not the name of one function or kernel; it has {names}")
        return Kernel(self, *found[0])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None
