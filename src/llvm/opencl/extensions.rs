//! The functions of Khronos's extensions to OpenCL C that are in no other family: bit fields, integer
//! dot products, clocks and narrow floats.
//!
//! It also recognises the functions of vendors' extensions, in order to refuse them. Otherwise each
//! would become an import that fails only when the program is linked.

use khronos::{FPEncoding, PackedVectorFormat, Scope};

use super::call::{Call, Lowered, NameMatch};
use super::signature::{ANY, Signature};
use super::tables::look_up;
use crate::llvm::Result;
use crate::llvm::ir::Function;
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode::*;
use crate::spirv::words::{Id, Opcode};

/// The functions of `cl_khr_extended_bit_ops`, each of which is one instruction.
pub const BIT_OPS: [(&str, (Opcode, Signature)); 4] = [
    ("bit_reverse", (BitReverse, "i")),
    ("bitfield_extract_signed", (BitFieldSExtract, "ijj")),
    ("bitfield_extract_unsigned", (BitFieldUExtract, "ijj")),
    ("bitfield_insert", (BitFieldInsert, "iijj")),
];

/// The scope that each ending means in the names of `cl_khr_kernel_clock`.
pub const CLOCKS: [(&str, Scope); 3] =
    [("device", Scope::Device), ("work_group", Scope::Workgroup), ("sub_group", Scope::Subgroup)];

/// The 8-bit floats that SYCL's conversions name. LLVM has no such types, so the IR has bytes.
pub const FLOATS_OF_8_BITS: [(&str, FPEncoding); 2] =
    [("E4M3", FPEncoding::Float8E4M3EXT), ("E5M2", FPEncoding::Float8E5M2EXT)];

/// How the names of those conversions start.
pub const NARROW_CONVERSION: &str = "__builtin_spirv_Convert";

/// How the names of vendors' functions start.
const VENDORS: &str = "intel_ arm_dot amd_bfe amd_bfm amd_bitalign amd_bytealign amd_lerp amd_max3 amd_median3 \
    amd_min3 amd_mqsad amd_msad amd_pack amd_qsad amd_sad amd_unpack";

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    let packed = |verb| {
        name.strip_prefix(verb)
            .is_some_and(|it| matches!(it, "uu_uint" | "ss_int" | "us_int" | "su_int"))
    };
    Some(match name {
        "dot" => ("ii", integer_dot),
        "dot_acc_sat" => ("iij", integer_dot),
        _ if packed("dot_4x8packed_") => ("ii", integer_dot),
        _ if packed("dot_acc_sat_4x8packed_") => ("iii", integer_dot),
        _ if clock_scope(name).is_some() => ("", read_clock),
        _ if name.starts_with(NARROW_CONVERSION) => (ANY, convert_narrow),
        _ if VENDORS.split(' ').any(|start| name.starts_with(start)) => (ANY, refuse),
        _ => (look_up(&BIT_OPS, name)?.1, bit_op),
    })
}

/// Refuses a call to a vendor's function.
pub fn refuse(call: &mut Call) -> Lowered {
    Err(unsupported!("{} is of a vendor's extension, and spirvane has only Khronos's", call.name()))
}

/// Refuses a conversion of narrow floats whose extension is not permitted, in the words that
/// upstream's tests pin.
pub fn check_narrow_floats(out: &TypedBuilder, function: Function, name: &str) -> Result {
    const START: &str = "RequiresExtension: Feature requires the following SPIR-V extension:";
    const MICROSCALING: &str = "SPV_EXT_ocp_microscaling_types";
    if out.convention != Convention::Translator || !name.starts_with(NARROW_CONVERSION) {
        return Ok(());
    }
    let has_8_bits = FLOATS_OF_8_BITS.iter().any(|(float, _)| name.contains(float));
    if has_8_bits && !out.permits("SPV_EXT_float8") && !out.permits("SPV_INTEL_int4") {
        let text = function.value().to_string();
        return Err(unsupported!(
            "{START}\nOne of the following extensions: SPV_EXT_float8, SPV_INTEL_int4 should be \
             enabled to process conversion builtins\n{}\nOf those, spirvane has only the first. If \
             your device has it, permit it with --spirv-ext=+SPV_EXT_float8",
            text.lines().last().unwrap_or_default()
        ));
    }
    if name.contains("E2M1") && !out.permits(MICROSCALING) {
        return Err(unsupported!(
            "{START}\n{MICROSCALING}\nEven with that, spirvane has no floats E2M1, which need \
             Intel's 4-bit integers"
        ));
    }
    Ok(())
}

fn bit_op(call: &mut Call) -> Lowered {
    let (opcode, _) = look_up(&BIT_OPS, call.name()).ok_or_else(|| call.unsupported())?;
    call.emit_with_arguments(opcode, &[])
}

fn clock_scope(name: &str) -> Option<Scope> {
    let rest = name.strip_prefix("clock_read_")?;
    look_up(&CLOCKS, rest.strip_prefix("hilo_").unwrap_or(rest))
}

fn read_clock(call: &mut Call) -> Lowered {
    let scope = clock_scope(call.name()).ok_or_else(|| call.unsupported())?;
    let scope = call.out.word(scope as u32)?;
    call.emit_with_arguments(ReadClockKHR, &[scope.id])
}

/// Lowers the functions of `cl_khr_integer_dot_product`. `OpSUDot` takes its signed operand first.
fn integer_dot(call: &mut Call) -> Lowered {
    let packed = call.name().split_once("packed_").map(|(_, signs)| signs.as_bytes());
    let is_unsigned =
        [0, 1].map(|at| packed.map_or(call.is_unsigned(at), |signs| signs[at] == b'u'));
    let opcodes = match is_unsigned {
        [false, false] => [SDot, SDotAccSat],
        [true, true] => [UDot, UDotAccSat],
        _ => [SUDot, SUDotAccSat],
    };
    if is_unsigned == [true, false] {
        call.arguments.swap(0, 1);
    }
    let mut operands = ids(&call.arguments);
    if call.out.lanes(call.argument(0)?.ty).1 == 1 {
        operands.push(PackedVectorFormat::PackedVectorFormat4x8Bit as u32);
    }
    call.instruction(opcodes[usize::from(call.arguments.len() > 2)], &operands)
}

/// Returns `ty`, which may be a vector or a cooperative matrix, with its bytes replaced by the
/// 8-bit float format `name`. LLVM has types for `FP16` and `BF16`, so for those it returns `ty`.
fn as_floats(out: &mut TypedBuilder, ty: Id, name: &str) -> Result<Id> {
    let Some(encoding) = look_up(&FLOATS_OF_8_BITS, name) else {
        return match name {
            "FP16" | "BF16" => Ok(ty),
            _ => Err(unsupported!(
                "spirvane has no floats {name}, which need Intel's 4-bit integers"
            )),
        };
    };
    let Kind::Other(opcode @ TypeCooperativeMatrixKHR, operands) = out.kind(ty) else {
        return out.with_lanes_of(ty, Kind::OtherFloat(8, encoding));
    };
    let lane = out.ty(Kind::OtherFloat(8, encoding))?;
    out.ty(Kind::Other(opcode, [&[lane], &operands[1..]].concat().into()))
}

/// Lowers `__builtin_spirv_ConvertFP16ToE4M3EXT` and the like.
fn convert_narrow(call: &mut Call) -> Lowered {
    let names = call.name()[NARROW_CONVERSION.len()..]
        .strip_suffix("EXT")
        .and_then(|it| it.split_once("To"));
    let Some((from, to)) = names else { return refuse(call) };
    let (value, ty) = (call.argument(0)?, as_floats(call.out, call.result, to)?);
    let reinterpret = |out: &mut TypedBuilder, value: Typed, ty| {
        if value.ty == ty { Ok(value) } else { out.op(Bitcast, ty, &[value.id]) }
    };
    let source =
        as_floats(call.out, value.ty, from).and_then(|it| reinterpret(call.out, value, it))?;
    let emitted = call.out.op(FConvert, ty, &[source.id])?;
    reinterpret(call.out, emitted, call.result).map(Some)
}
