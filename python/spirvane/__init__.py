"""SPIR-V code generation for MLIR's Python bindings.

The package contains no MLIR. Each function works on IR in memory, through the bindings that its
argument came from.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

from ._host import Error, Host, current_context
from ._runtime import Array, Device, Kernel, Program, devices, shared_device

__all__ = [
    "Array",
    "Compiled",
    "Device",
    "Error",
    "Kernel",
    "Program",
    "add_pass",
    "compile",
    "deserialize",
    "devices",
    "layout",
    "load",
    "parse_pipeline",
    "serialize",
]

_PIPELINE = "spirvane-vulkan-pipeline"


@dataclass(frozen=True)
class Compiled:
    """A SPIR-V binary for Vulkan, and the entry points, bindings and features that it has."""

    binary: bytes
    reflection: dict[str, Any]


def add_pass(pass_manager: object, name: str, /, **options: bool | int | str) -> None:
    """Adds one of spirvane's passes to the end of a `PassManager`.

    An option's keyword is its name with underscores for dashes, as in `bool_num_bits=8`.
    """
    host = Host.of(pass_manager, "PassManager")
    values = _option_values(host, name, options)
    host.call("add_pass", pass_manager, name.encode(), json.dumps(values).encode())


def parse_pipeline(text: str, /, context: object = None) -> Any:
    """A `PassManager` for a textual pipeline, in which spirvane's passes' names mean spirvane's.

    The text is what `PassManager.parse` takes, such as `builtin.module(func.func(cse))`. The
    default `context` is that of the innermost `with` statement.
    """
    context = current_context() if context is None else context
    host = Host.of(context, "Context")
    anchored = re.fullmatch(r"\s*([\w.$]+)\s*\((.*)\)\s*", text, re.DOTALL)
    if not anchored:
        raise Error(
            "a pipeline must be wrapped in the op that it runs on, as in builtin.module(...)",
            "invalid",
        )
    if re.search(r"\b(explain|remarks)\b", text):
        # These options emit diagnostics. A handler in Python that is called on another thread would
        # wait for ever for the GIL, which the thread that runs the passes holds.
        cast(Any, context).enable_multithreading(False)
    passes = host.passmanager.PassManager(anchored[1], context=context)
    host.call("add_pipeline", passes, json.dumps(anchored[2]).encode())
    return passes


def compile(
    module: object,
    /,
    *,
    target: str | os.PathLike[str] = "vulkan1.1",
    fast_math: bool = False,
    push_scalars: bool = False,
    opt_level: int = 2,
) -> Compiled:
    """Compiles the `gpu.module`s in `module`, which stays as it is.

    `target` is for kernels that have no `spirv.target_env`: a Vulkan version and features, as in
    `vulkan1.2+int64`, or the path of a Vulkan profile. `fast_math` treats every float op as if it
    had `fastmath<fast>`, and `push_scalars` passes numbers as push constants. With an `opt_level`
    of 0, every access stays as the source has it. A kernel that cannot be compiled raises the
    bindings' `MLIRError`.
    """
    host, operation = Host.of_operation(module)
    operation.verify()
    target = os.fspath(target)
    passes = host.passmanager.PassManager(context=operation.context)
    options = {"fast_math": fast_math, "push_scalars": push_scalars, "opt_level": opt_level}
    # This checks the options. The pass itself is run only after a failure, below.
    add_pass(passes, _PIPELINE, target=target, **options)
    try:
        reply = host.call("compile", operation, target.encode(), *options.values())
    except Error as error:
        refusal = error
    else:
        reflection, _, binary = reply.partition(b"\0")
        return Compiled(binary, json.loads(reflection))
    # Only the bindings can make an MLIRError with diagnostics, so the kernels are compiled again as
    # a pass, which fails in the same way and raises one.
    passes.run(operation.clone(ip=False).operation)
    raise refusal


def load(
    source: object,
    reflection: dict[str, Any] | str | os.PathLike[str] | None = None,
    /,
    *,
    device: Device | int | str = 0,
    check: bool = False,
    fast_math: bool = False,
) -> Program:
    """Puts a program on a Vulkan device, to be called on NumPy arrays.

    `source` is a module of any MLIR bindings, which stays as it is. With no MLIR at all, it is a
    `Compiled`, or else a binary that `reflection` describes. Those two may be files' paths. With
    `check`, a kernel's access outside its memref raises `Error`.
    """
    device = device if isinstance(device, Device) else shared_device(device)
    if isinstance(source, Compiled):
        reflection, source = source.reflection, source.binary
    if reflection is None:
        host, operation = Host.of_operation(source)
        built = host.call("build", operation, device.profile.encode(), bool(fast_math), bool(check))
        return Program(device, built, None)
    if check or fast_math:
        cause = "check and fast_math change how kernels are compiled, so they need the module"
        raise Error(cause, "invalid")
    binary = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source
    if isinstance(reflection, dict):
        reflection = json.dumps(reflection)
    elif not isinstance(reflection, str) or not reflection.lstrip().startswith("{"):
        reflection = Path(reflection).read_text("utf-8-sig")
    return Program(device, memoryview(cast(bytes, binary)).tobytes(), reflection)


def serialize(module: object, /, *, debug_lines: bool = False) -> bytes:
    """The binary of a `spirv.module`, or of the only one in a builtin module."""
    host, operation = Host.of_operation(module)
    return host.call("serialize", operation, bool(debug_lines))


def deserialize(
    binary: bytes | bytearray | memoryview, /, context: object, *, structurize: bool = True
) -> Any:
    """A `Module` in `context` that holds the binary's `spirv.module`."""
    host = Host.of(context, "Context")
    data = memoryview(binary).tobytes()
    module = host.ir.Module.create(host.ir.Location.unknown(context))
    host.call("deserialize", module.operation, data, len(data), bool(structurize))
    return module


def layout(
    module: object,
    /,
    *,
    rules: Literal["vulkan", "std140", "std430", "scalar"] = "vulkan",
    emit: Literal["table", "json", "rust", "c"] = "table",
) -> str:
    """Where the members of each buffer in `module` go, or Rust or C structs that match."""
    host, operation = Host.of_operation(module)
    return host.call("layout", operation, json.dumps([str(rules), str(emit)]).encode()).decode()


def _option_values(host: Host, name: str, given: dict[str, bool | int | str]) -> list[str]:
    """The text of each of a pass's options, in order."""
    if name not in host.passes:
        raise ValueError(f"spirvane has no pass {name!r}; it has {', '.join(host.passes)}")
    options = {flag.replace("-", "_"): default for flag, default in host.passes[name]}
    for keyword, value in given.items():
        if keyword not in options:
            raise TypeError(
                f"{name} has no option {keyword!r}; it has {', '.join(options) or 'none'}"
            )
        if type(value) is not type(options[keyword]):
            wanted = type(options[keyword]).__name__
            raise TypeError(f"{keyword} must be of type {wanted}, not {type(value).__name__}")
    values = (options | given).values()
    return [value if isinstance(value, str) else json.dumps(value) for value in values]
