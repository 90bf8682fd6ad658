//! The needs that depend on an instruction's types or constants, which the grammar cannot state.
//!
//! For example, `OpTypeInt` needs nothing in itself, but needs `Int64` if its width is 64. These
//! rules are from the SPIR-V specification's "Capability" section, its descriptions of the
//! instructions, and its extensions. Those that only Vulkan has are in [`super::vulkan`].

use khronos::{AccessQualifier, Capability, GroupOperation};

use super::context::Context;
use super::need::{Environment, Need};
use crate::spirv::purity::is_atomic;
use crate::spirv::words::{Id, Opcode, string_of};

/// Adds the needs of the current instruction.
pub fn apply(cx: &mut Context) {
    use Opcode::*;
    use khronos::Capability;
    let current = cx.current;
    match current.opcode {
        TypeInt if current.operand(0) == 64 => cx.need(Capability::Int64),
        TypeFloat if current.operand(0) == 64 => cx.need(Capability::Float64),
        TypeVector => match current.operand(1) {
            2..=4 => {}
            8 | 16 => cx.need(Capability::Vector16),
            _ => cx.need(Need::Capability(smallvec::smallvec![
                Capability::LongVectorEXT,
                Capability::VectorAnyINTEL
            ])),
        },
        TypeCooperativeMatrixKHR if is_float8(cx, current.operand(0)) => {
            cx.need(Capability::Float8CooperativeMatrixEXT);
        }
        TypeImage if cx.environment == Environment::OpenCl => opencl_image(cx),
        TypeCooperativeMatrixKHR if is_bfloat(cx, current.operand(0)) => {
            cx.need(Capability::BFloat16CooperativeMatrixKHR);
        }
        Dot if is_bfloat(cx, current.ty) => cx.need(Capability::BFloat16DotProductKHR),
        ExtInstImport if string_of(current.operands).starts_with("NonSemantic.") => {
            cx.need(Need::Extension(vec!["SPV_KHR_non_semantic_info"]));
        }
        Select if selects_whole(cx) => cx.need_version(4),
        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => dot_product(cx),
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast if cx.has_dynamic_lane() => {
            cx.need_version(5);
        }
        // The grammar lists alternative capabilities for these, but the group operation decides
        // which one is needed.
        _ if current.is_among(GroupNonUniformIAdd, GroupNonUniformLogicalXor) => {
            match GroupOperation::from_u32(current.operand(1)) {
                Some(GroupOperation::ClusteredReduce) => {
                    cx.need(Capability::GroupNonUniformClustered);
                }
                // These are the partitioned operations, whose enumerants have their own capability.
                Some(operation) if operation > GroupOperation::ClusteredReduce => {}
                _ => cx.need(Capability::GroupNonUniformArithmetic),
            }
        }
        _ if is_atomic(current.opcode) => atomic(cx),
        _ => {}
    }
}

fn is_bfloat(cx: &Context, ty: Id) -> bool {
    let (ty, encoding) = (cx.definition(ty), khronos::FPEncoding::BFloat16KHR);
    ty.opcode == Opcode::TypeFloat && ty.operands == [16, encoding as u32]
}

fn is_float8(cx: &Context, ty: Id) -> bool {
    cx.definition(ty).opcode == Opcode::TypeFloat && cx.definition(ty).operand(0) == 8
}

/// Returns whether an `OpSelect` chooses between composites by one scalar condition, which SPIR-V
/// 1.4 introduced.
fn selects_whole(cx: &Context) -> bool {
    use Opcode::*;
    let ty = cx.definition(cx.current.ty);
    matches!(ty.opcode, TypeVector | TypeMatrix | TypeArray | TypeStruct)
        && cx.type_of(cx.current.operand(0)).opcode == TypeBool
}

/// Adds the capability for the type that an atomic instruction works on.
fn atomic(cx: &mut Context) {
    use Capability::*;
    let ty = match cx.current.opcode {
        Opcode::AtomicStore => cx.type_of(cx.current.operand(3)),
        _ => cx.definition(cx.current.ty),
    };
    let bits = ty.operand(0);
    // The choices are for 16, 32 and 64 bits.
    let by_width = |choices: [Capability; 3]| choices[(bits as usize / 32).min(2)];
    match cx.current.opcode {
        Opcode::AtomicFAddEXT => {
            cx.need(by_width([AtomicFloat16AddEXT, AtomicFloat32AddEXT, AtomicFloat64AddEXT]));
            // The extension for f16 adds only a capability. The instruction itself comes from the
            // extension for wider floats.
            if bits == 16 {
                cx.need(Need::Extension(vec!["SPV_EXT_shader_atomic_float_add"]));
            }
        }
        Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => cx.need(by_width([
            AtomicFloat16MinMaxEXT,
            AtomicFloat32MinMaxEXT,
            AtomicFloat64MinMaxEXT,
        ])),
        // In Vulkan, any other atomic on a float needs a device feature and no capability.
        _ if ty.opcode == Opcode::TypeFloat && cx.environment != Environment::OpenCl => {}
        _ if bits == 64 => cx.need(Int64Atomics),
        _ => {}
    }
}

/// Adds the capabilities for an integer dot product, which depend on how its inputs are packed.
fn dot_product(cx: &mut Context) {
    let input = cx.type_of(cx.current.operand(0));
    let any: &[_] = match (input.opcode, cx.lane(input).operand(0), input.operand(1)) {
        (Opcode::TypeInt, ..) => &[Capability::DotProductInput4x8BitPacked],
        (_, 8, 4) => &[Capability::DotProductInput4x8Bit, Capability::DotProductInputAll],
        _ => &[Capability::DotProductInputAll],
    };
    cx.need(Capability::DotProduct);
    cx.need(Need::Capability(any.into()));
}

/// Adds the capabilities for an OpenCL image type.
fn opencl_image(cx: &mut Context) {
    cx.need(Capability::ImageBasic);
    if cx.current.operand(7) == AccessQualifier::ReadWrite as u32 {
        cx.need(Capability::ImageReadWrite);
    }
}
