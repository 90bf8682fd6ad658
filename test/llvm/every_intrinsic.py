"""Translates a call to each of LLVM's target-independent intrinsics, as Intrinsics.td lists them.

One that is overloaded is tried on several types. Each call must give a valid module that reads
back, or be refused with a reason of its own: that spirvane does not know it is no reason.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from translator import EVERY_EXTENSION, Failure, forward, pipe, translate

# An integer, a float, and their lanes. The last two rows have types that SPIR-V lacks.
CHOICES = [("i32", "float", 0), ("i64", "double", 4), ("i16", "half", 3), ("i24", "float", 0)]
CHOICES += [("i8", "float", 5)]
PLAIN = {"isVoid": "void", "f16": "half", "f32": "float", "f64": "double", "iPTR": "ptr"}
ROUNDING, EXCEPTIONS = 'metadata !"round.tonearest"', 'metadata !"fpexcept.ignore"'


def records() -> dict[str, Any]:
    include = pipe(b"", "llvm-config", "--includedir").decode().strip()
    command = ["llvm-tblgen", "--dump-json", "-I", include]
    # Those of targets are included at the end, and are nearly all of it.
    source = Path(include, "llvm/IR/Intrinsics.td").read_text()
    source = re.sub(r'include "llvm/IR/Intrinsics\w+\.td"', "", source)
    found: dict[str, Any] = json.loads(pipe(source.encode(), *command))
    return found


def vector(lane: str, lanes: int) -> str:
    return f"<{lanes} x {lane}>" if lanes else lane


def lane_of(ty: str) -> tuple[str, int]:
    match = re.fullmatch(r"<(\d+) x (.*)>", ty)
    return (match[2], int(match[1])) if match else (ty, 0)


def signature(table: dict[str, Any], intrinsic: Any, choice: tuple[str, str, int]) -> list[str]:
    """Its results' types and then its parameters'. Raises KeyError for one that no kernel has."""
    integer, real, lanes = choice
    name = intrinsic["!name"]
    element = real if re.search(r"reduce_f|matrix", name) else integer
    kinds = [table[it["def"]] for it in intrinsic["RetTypes"] + intrinsic["ParamTypes"]]
    free = {
        "llvm_anyint_ty": vector(integer, lanes),
        "llvm_anyfloat_ty": vector(real, lanes),
        "llvm_anyvector_ty": vector(element, lanes or 2),
        "llvm_anyptr_ty": "ptr",
        "llvm_any_ty": integer,
    }
    chosen = [free[it["!name"]] for it in kinds if it["!name"] in free]

    def spell(kind: Any) -> str:
        classes = kind["!superclasses"]
        if kind["!name"] in free:
            return free[kind["!name"]]
        if "LLVMMatchType" not in classes:
            plain = kind["VT"]["def"]
            return (
                plain
                if re.fullmatch(r"i\d+", plain)
                else {**PLAIN, "MetadataVT": "metadata"}[plain]
            )
        lane, count = lane_of(chosen[kind["Number"]])
        if "LLVMScalarOrSameVectorWidth" in classes:
            return vector(spell(table[kind["ElTy"]["def"]]), count)
        if "LLVMVectorElementType" in classes:
            return lane
        if "LLVMVectorOfAnyPointersToElt" in classes:
            return vector("ptr", count)
        if "LLVMOneNthElementsVectorType" in classes:
            raise KeyError(name)
        return vector(lane, count)

    return list(map(spell, kinds))


def calls(table: dict[str, Any], intrinsic: Any, name: str) -> Iterator[str]:
    """A module for each choice of types. Some are not valid IR."""
    properties = [table[it["def"]] for it in intrinsic["IntrProperties"]]
    immediate = {it["ArgNo"] - 1 for it in properties if "ImmArg" in it["!superclasses"]}
    for choice in CHOICES:
        try:
            types = signature(table, intrinsic, choice)
        except KeyError:
            return
        count = len(intrinsic["RetTypes"])
        results, parameters = types[:count] or ["void"], types[count:]
        result = results[0] if len(results) == 1 else "{" + ", ".join(results) + "}"
        texts = [EXCEPTIONS, 'metadata !"olt"' if "fcmp" in name else ROUNDING]
        texts = ([ROUNDING] if name.endswith("trunc.round") else texts)[
            : parameters.count("metadata")
        ]
        lines, arguments = [], []
        for at, ty in enumerate(parameters):
            if ty == "metadata":
                arguments.append(texts.pop() if texts else "metadata !{}")
            elif at in immediate:
                arguments.append(f"{ty} {'zeroinitializer' if ty[0] != 'i' else int(ty != 'i1')}")
            else:
                made = "alloca [64 x i8]" if ty == "ptr" else f"load {ty}, ptr %p"
                lines.append(f"%a{at} = {made}")
                arguments.append(f"{ty} %a{at}")
        call = f"call {result} @{name}({', '.join(arguments)})"
        if result == "void":
            lines.append(call)
        else:
            lines.append(f"%r = {call}")
            for at, ty in enumerate(results):
                lines.append(
                    f"%r{at} = "
                    + (f"extractvalue {result} %r, {at}" if count > 1 else f"freeze {ty} %r")
                )
                lines.append(f"store {ty} %r{at}, ptr %p")
        yield "\n".join(["define spir_func void @f(ptr %p) strictfp {", *lines, "ret void", "}"])


def outcome(module: str) -> str:
    """Raises a Failure for a wrong one."""
    try:
        translate(module.encode(), EVERY_EXTENSION)
    except Failure as failure:
        if re.search(r"the IR is not valid|^-:\d+:\d+: error", str(failure), re.MULTILINE):
            return "no valid IR"
        if "returned 1\n" not in str(failure) or "does not know" in str(failure):
            raise
        return "refused"
    return "translated"


def main() -> None:
    table, failed, translated = records(), False, []
    for key in table["!instanceof"]["Intrinsic"]:
        name = table[key]["LLVMName"] or "llvm" + key.removeprefix("int").replace("_", ".")
        for module in dict.fromkeys(calls(table, table[key], name)):
            try:
                found = outcome(module)
            except Failure as failure:
                print(f"FAILED {name}: {failure}")
                found, failed = "refused", True
            if found == "refused":
                break
            if found == "translated":
                translated.append(module.replace("@f(", f"@{key}.{len(translated)}("))
    # Without the extensions, long vectors are split.
    for options in [[EVERY_EXTENSION], []]:
        binary = forward("\n".join(translated).encode(), *options)
        translate(binary, "-r")
    Path(sys.argv[1]).write_bytes(binary)
    print(f"{len(translated)} calls are translated")
    sys.exit(failed)


if __name__ == "__main__":
    main()
