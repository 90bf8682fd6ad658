"""Translates each instruction of LLVM's Instruction.def, or sees it refused with a reason."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))
from translator import EVERY_EXTENSION, forward, pipe, refusal, translate

INTEGERS = ["i1", "i8", "i24", "i32", "i64", "<3 x i16>", "<5 x i32>", "<4 x i1>", "<2 x i7>"]
FLOATS = ["half", "bfloat", "float", "double", "<4 x float>", "<6 x double>"]
ANY = [*INTEGERS, *FLOATS, "ptr", "<2 x ptr>", "{i32, float}", "[2 x i8]"]
RELATIONS = "eq ne ugt uge ult ule sgt sge slt sle"
ORDERED = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true false"
UPDATES = "xchg add sub and or xor max min umax umin"


def lanes(ty: str, lane: str) -> str:
    return re.sub(r"\w+(?=>?$)", lane, ty)


def casts(name: str, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(source, f"{name} T %a to {result}") for source, result in pairs]


def each(types: list[str], *texts: str) -> list[tuple[str, str]]:
    return [(ty, text) for ty in types for text in texts]


WIDER = [(it, lanes(it, "i64")) for it in INTEGERS if it != "i64"]
TO_FLOATS = [(it, lanes(it, "float")) for it in INTEGERS]
LONGER = [("half", "float"), ("bfloat", "float"), ("<3 x float>", "<3 x double>")]
VECTORS = [it for it in ANY if it.startswith("<")]
ON_INTEGERS = "Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor"

# For each instruction, the types of the values %a and %b, and code in which T stands for that type.
TRANSLATED = {
    **{it: each(INTEGERS, f"{it.lower()} T %a, %b") for it in ON_INTEGERS.split()},
    **{
        f"F{it}": each(FLOATS, f"f{it.lower()} T %a, %b")
        for it in ["Add", "Sub", "Mul", "Div", "Rem"]
    },
    "FNeg": each(FLOATS, "fneg T %a"),
    "Ret": each(["i32"], "ret void\nnext:"),
    "Unreachable": each(["i32"], "unreachable\nnext:"),
    "Br": each(["i1"], "br i1 %a, label %one, label %two\none: br label %two\ntwo:"),
    "Switch": each(INTEGERS[:5], "switch T %a, label %one [T 1, label %two]\none: ret void\ntwo:"),
    "PHI": each(ANY, "br label %next\nnext: phi T [%a, %start]"),
    "Alloca": each(ANY, "alloca T", "alloca T, i32 3"),
    "Load": each(ANY, "load volatile T, ptr %p")
    + each(["i32", "float", "ptr"], "load atomic T, ptr %p acquire, align 8"),
    "Store": each(ANY, "store T %a, ptr %p")
    + each(["i32", "float", "ptr"], "store atomic T %a, ptr %p release, align 8"),
    "GetElementPtr": each(INTEGERS, "getelementptr i32, ptr %p, T %a")
    + each(ANY, "getelementptr inbounds T, ptr %p, i32 1"),
    "Fence": each(["i32"], "fence seq_cst"),
    "AtomicCmpXchg": each(["i32", "i64", "ptr"], "cmpxchg ptr %p, T %a, T %b monotonic acquire"),
    "AtomicRMW": each(
        ["i32", "i64"], *(f"atomicrmw {it} ptr %p, T %a acq_rel" for it in UPDATES.split())
    )
    + each(
        ["half", "float", "double"],
        *(f"atomicrmw f{it} ptr %p, T %a acq_rel" for it in ["add", "sub", "min", "max"]),
    ),
    "Trunc": casts("trunc", [(b, a) for a, b in WIDER]),
    "ZExt": casts("zext", WIDER),
    "SExt": casts("sext", WIDER),
    "FPToUI": casts("fptoui", [(b, a) for a, b in TO_FLOATS]),
    "FPToSI": casts("fptosi", [(b, a) for a, b in TO_FLOATS]),
    "UIToFP": casts("uitofp", TO_FLOATS),
    "SIToFP": casts("sitofp", TO_FLOATS),
    "FPTrunc": casts("fptrunc", [(b, a) for a, b in LONGER]),
    "FPExt": casts("fpext", LONGER),
    "PtrToInt": casts(
        "ptrtoint", [*(("ptr", it) for it in INTEGERS[:5]), ("<2 x ptr>", "<2 x i64>")]
    ),
    "PtrToAddr": casts("ptrtoaddr", [("ptr", "i64")]),
    "IntToPtr": casts("inttoptr", [(it, lanes(it, "ptr")) for it in INTEGERS]),
    "BitCast": casts(
        "bitcast",
        [("float", "i32"), ("<3 x i16>", "i48"), ("<6 x i32>", "<3 x double>"), ("i4", "<4 x i1>")],
    ),
    "AddrSpaceCast": casts(
        "addrspacecast", [("ptr", "ptr addrspace(4)"), ("ptr addrspace(4)", "ptr addrspace(3)")]
    ),
    "ICmp": each(
        [*INTEGERS, "ptr", "<2 x ptr>"],
        *(f"icmp {it} T %a, %b" for it in RELATIONS.split()),
    ),
    "FCmp": each(FLOATS, *(f"fcmp {it} T %a, %b" for it in ORDERED.split())),
    "Call": each(["ptr"], "call spir_func void @f0(ptr %a)"),
    "Select": each(ANY, "%c = load i1, ptr %p\nselect i1 %c, T %a, T %b"),
    "ExtractElement": each(
        VECTORS, "extractelement T %a, i32 1", "%i = load i8, ptr %p\nextractelement T %a, i8 %i"
    ),
    "InsertElement": each(
        ["<3 x i16>", "<5 x i16>"],
        "insertelement T %a, i16 7, i32 1",
        "%i = load i16, ptr %p\ninsertelement T %a, i16 7, i16 %i",
    ),
    "ShuffleVector": each(
        VECTORS,
        "shufflevector T %a, T %b, <2 x i32> <i32 2, i32 poison>",
        "shufflevector T %a, T %b, <7 x i32> zeroinitializer",
    ),
    "ExtractValue": each(["{i32, float}", "[2 x i8]"], "extractvalue T %a, 1"),
    "InsertValue": each(["{i8, float}", "[2 x i8]"], "insertvalue T %a, i8 1, 0"),
    "Freeze": each(ANY, "freeze T %a", "freeze T poison"),
}

THROWS = "invoke void @f0(ptr %p) to label %next unwind label %pad\npad: "
# The code, and a word of the reason. Only an invoke leads to the instructions that catch.
REFUSED = {
    **dict.fromkeys(
        ["Invoke", "LandingPad", "Resume"],
        (THROWS + "%e = landingpad i32 cleanup\nresume i32 %e\nnext:", "exceptions"),
    ),
    **dict.fromkeys(
        ["CleanupPad", "CleanupRet"],
        (
            THROWS + "%e = cleanuppad within none []\ncleanupret from %e unwind to caller\nnext:",
            "exceptions",
        ),
    ),
    **dict.fromkeys(
        ["CatchSwitch", "CatchPad", "CatchRet"],
        (
            THROWS
            + "%s = catchswitch within none [label %c] unwind to caller\n"
            + "c: %e = catchpad within %s []\ncatchret from %e to label %next\nnext:",
            "exceptions",
        ),
    ),
    "IndirectBr": ("indirectbr ptr %p, [label %next]\nnext:", "jumps to an address"),
    "CallBr": ('callbr void asm "", ""() to label %next []\nnext:', "jumps to an address"),
    "VAArg": ("va_arg ptr %p, i32", "variable arguments"),
}


def function(number: int, ty: str, code: str, attributes: str = "") -> str:
    code = re.sub(r"\bT\b", ty, f"%a = load T, ptr %p\n%b = load T, ptr %p\n{code}")
    return (
        f"define spir_func void @f{number}(ptr %p) {attributes} {{\nstart:\n{code}\nret void\n}}\n"
    )


def main() -> None:
    include = pipe(b"", "llvm-config", "--includedir").decode().strip()
    listed = re.findall(
        r"^HANDLE_\w+_INST *\( *\d+, *(\w+)",
        Path(include, "llvm/IR/Instruction.def").read_text(),
        re.MULTILINE,
    )
    # The two UserOps are for passes' own use, and no IR has them.
    if unlisted := set(listed) ^ {*TRANSLATED, *REFUSED, "UserOp1", "UserOp2"}:
        sys.exit(f"these are not in both lists: {unlisted}")
    cases = [case for cases in TRANSLATED.values() for case in cases]
    ir = "".join(function(number, *case) for number, case in enumerate(cases)).encode()
    for extensions in [
        EVERY_EXTENSION,
        f"{EVERY_EXTENSION},-SPV_KHR_untyped_pointers,-SPV_EXT_long_vector,-SPV_INTEL_vector_compute",
    ]:
        binary = forward(ir, extensions)
        forward(translate(binary, "-r"), extensions)
    Path(sys.argv[1]).write_bytes(binary)
    for name, (code, reason) in REFUSED.items():
        if reason not in (
            cause := refusal(function(0, "i32", code, "personality ptr @f0").encode())
        ):
            sys.exit(f"{name} is refused for another reason: {cause}")


if __name__ == "__main__":
    main()
