"""Binds spirvane's library to one set of MLIR bindings.

Such a set, like `mlir` or `iree.compiler`, is called a host here. Several may be in one process,
each with its own C API under the same names, so no symbol can be made global. Instead each host
gets its own copy of the library, patched to depend on that host's extension module:

    DT_SONAME "@@@@..."    becomes    DT_NEEDED ".../_mlir_libs/_mlir.cpython-311.so"

The dynamic loader then finds the C API through that module, or says what is missing.
"""

import contextlib
import ctypes
import importlib
import json
import os
import struct
import sys
import threading
from pathlib import Path
from typing import Any, ClassVar

# The build gives the library this soname, which `_load` turns into a dependency. If it were a
# dependency from the start, auditwheel would not tag the wheel as manylinux.
_PLACEHOLDER = b"@" * 1024
_CLOSE_ON_EXEC = 1
_PT_DYNAMIC, _DT_NEEDED, _DT_SONAME = 2, 1, 14
_EXTENSION = "._mlir_libs._mlir"

_Reply = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t)
_Handle, _Text = ctypes.c_void_p, ctypes.c_char_p
_SIGNATURES: dict[str, list[Any]] = {
    "passes": [],
    "add_pass": [_Handle, _Text, _Text],
    "add_pipeline": [_Handle, _Text],
    "compile": [_Handle, _Text, ctypes.c_bool, ctypes.c_bool, ctypes.c_uint32],
    "build": [_Handle, _Text, ctypes.c_bool, ctypes.c_bool],
    "serialize": [_Handle, ctypes.c_bool],
    "deserialize": [_Handle, _Text, ctypes.c_size_t, ctypes.c_bool],
    "layout": [_Handle, _Text],
}
_capsule_name = ctypes.PYFUNCTYPE(_Text, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(_Handle, ctypes.py_object, _Text)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Error(ValueError):
    """Spirvane refuses an input or an option. The text names the place and the cause.

    `kind` says who must act: it is "invalid", "unsupported", "limit" or "internal". It is None for
    an error of a device, or of a program that is running.
    """

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind


class Host:
    """One package of MLIR bindings, with the copy of our library that is loaded against it."""

    _all: ClassVar[dict[str, "Host"]] = {}
    _lock = threading.Lock()

    def __init__(self, package: str) -> None:
        self.ir = importlib.import_module(f"{package}.ir")
        self.passmanager = importlib.import_module(f"{package}.passmanager")
        self._library = _load(package)
        for name, parameters in _SIGNATURES.items():
            function = getattr(self._library, f"spirvane_{name}")
            function.argtypes, function.restype = [*parameters, _Reply], ctypes.c_bool
        self.passes: dict[str, list[tuple[str, bool | int | str]]] = json.loads(self.call("passes"))

    @classmethod
    def of(cls, value: object, kind: str) -> "Host":
        """The bindings that `value` is from. It must be of the class named `kind`."""
        for base in type(value).__mro__:
            package, is_bound, _ = base.__module__.partition(_EXTENSION)
            if is_bound and base.__name__.removeprefix("_Base") == kind:
                with cls._lock:
                    if package not in cls._all:
                        cls._all[package] = cls(package)
                    return cls._all[package]
        raise TypeError(f"expected an MLIR {kind}, not {type(value).__name__}")

    @classmethod
    def of_operation(cls, value: object) -> tuple["Host", Any]:
        """The bindings and the `Operation` of a `Module`, an `Operation` or an `OpView`."""
        operation = getattr(value, "operation", value)
        return cls.of(operation, "Operation"), operation

    def call(self, name: str, *arguments: Any) -> bytes:
        """Calls the library's function `spirvane_<name>`, and returns its reply."""
        replies: list[bytes] = []
        reply = _Reply(lambda data, length: replies.append(ctypes.string_at(data, length)))
        if not getattr(self._library, f"spirvane_{name}")(*map(_unwrap, arguments), reply):
            kind, _, message = replies[0].decode().partition(" ")
            raise Error(message, kind)
        return replies[0]


def current_context() -> object:
    """The context that a `with` statement has entered, in whichever bindings have one."""
    entered = []
    for name, extension in list(sys.modules.items()):
        if name.endswith(_EXTENSION):
            # Where there is none, older bindings raise and newer ones give None.
            with contextlib.suppress(ValueError):
                ir = extension.ir
                entered.append((getattr(ir, "Context", None) or ir._BaseContext).current)
    contexts = [context for context in entered if context is not None]
    if len(contexts) != 1:
        raise ValueError("give a context, or call this inside the `with Context()` of one host")
    return contexts[0]


def _unwrap(argument: Any) -> Any:
    """The C API's handle for an object of the bindings. Bytes and integers stay as they are."""
    if isinstance(argument, bytes | int):
        return argument
    capsule = argument._CAPIPtr
    return _capsule_pointer(capsule, _capsule_name(capsule))


def _turn_name_into_dependency(library: bytearray) -> None:
    """Changes DT_SONAME to DT_NEEDED in the dynamic section of a 64-bit ELF file."""
    # These are e_phoff, e_phentsize and e_phnum, and then each program header's p_type, p_offset
    # and p_filesz.
    table, header_size, count = struct.unpack_from("=32xQ14xHH", library)
    for header in range(table, table + count * header_size, header_size):
        kind, start, size = struct.unpack_from("=I4xQ16xQ", library, header)
        for entry in range(start, start + size, 16) if kind == _PT_DYNAMIC else ():
            if struct.unpack_from("=Q", library, entry) == (_DT_SONAME,):
                struct.pack_into("=Q", library, entry, _DT_NEEDED)


def _load(package: str) -> ctypes.PyDLL:
    """Loads a copy of the library that gets MLIR's C API from the bindings in `package`."""
    extension = os.fsencode(str(sys.modules[package + _EXTENSION].__file__))
    if len(extension) > len(_PLACEHOLDER):
        raise ImportError(f"the path of {package} is longer than {len(_PLACEHOLDER)} bytes")
    code = bytearray(next(Path(__file__).parent.glob("_library*.so")).read_bytes())
    _turn_name_into_dependency(code)
    # The copy is a file in memory. It is never closed, because the loader identifies a library by
    # its path, and a later copy must not reuse this descriptor's number. The call goes through
    # ctypes because conda-forge's Python is built without os.memfd_create.
    copy = ctypes.CDLL(None).memfd_create(f"spirvane-for-{package}".encode(), _CLOSE_ON_EXEC)
    with open(copy, "wb", closefd=False) as file:
        file.write(code.replace(_PLACEHOLDER, extension.ljust(len(_PLACEHOLDER), b"\0")))
    try:
        # PyDLL holds the GIL during each call, which is how the bindings guard a context too.
        return ctypes.PyDLL(f"/proc/self/fd/{copy}", os.RTLD_NOW | os.RTLD_DEEPBIND)
    except OSError as error:
        os.close(copy)
        raise ImportError(f"spirvane needs the C API of MLIR 19 or later: {error}") from error
