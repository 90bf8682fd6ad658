"""SPIR-V code generation for MLIR's Python bindings.

It carries no MLIR. Each function works on live IR, in the bindings that its argument came from.
"""

import json
from dataclasses import dataclass
from typing import Any, Literal

from ._host import Error, Host

__all__ = ["Compiled", "Error", "add_pass", "compile", "deserialize", "layout", "serialize"]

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
    if name == _PIPELINE:
        # If one of its passes cannot be added, the caller's manager must stay as it was.
        anchor, context = str(pass_manager).partition("(")[0], host.ir.Context()
        host.add_pass(host.passmanager.PassManager(anchor, context=context), name, values)
    host.add_pass(pass_manager, name, values)


def compile(
    module: object, /, *, target: Literal["vulkan1.1", "vulkan1.2", "vulkan1.3"] = "vulkan1.1"
) -> Compiled:
    """Compiles the `gpu.module`s in `module`, which stays as it is.

    `target` is for kernels that have no `spirv.target_env`. A kernel that cannot be compiled
    raises the host's `MLIRError`.
    """
    host, operation = Host.of_operation(module)
    operation.verify()
    passes = host.passmanager.PassManager(context=operation.context)
    lacking = host.add_pass(passes, _PIPELINE, _option_values(host, _PIPELINE, {"target": target}))
    copy = operation.clone(ip=False).operation
    try:
        passes.run(copy)
    except host.ir.MLIRError as error:
        if lacking:
            error.add_note(f"This MLIR lacks passes that some kernels need: {lacking}.")
        raise
    return Compiled(serialize(copy), json.loads(copy.attributes["spirvane.reflection"].value))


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
    """Where the members of each buffer in `module` go, or the host structs that match."""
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
