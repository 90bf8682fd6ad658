//! Checks which stage may read or write each built-in variable, and with what type.
//! [`super::interface`] asks for those that the source declares, and [`super::globals`] for those
//! that an intrinsic reads.
//!
//! Each built-in has its own valid usage in the chapter "Built-In Variables" of Vulkan's
//! specification, such as VUID-FragCoord-FragCoord-04210 to 04212. A built-in that is not listed
//! there is forbidden (VUID-StandaloneSpirv-BuiltIn-04668).

use khronos::{BuiltIn, StorageClass};

use super::stages::Stage;
use crate::llvm::Result;
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::words::Id;

/// The type that Vulkan requires of a built-in variable. Every number in it has 32 bits.
#[derive(Clone, Copy, PartialEq)]
enum BuiltInType {
    Bool,
    /// A scalar or a vector, with this number of lanes.
    Integers(u32),
    Floats(u32),
    /// An array of any length.
    IntegerArray,
    FloatArray,
}

/// Returns the stages that may read a built-in, those that may write it, and its type. Returns None
/// if none of the three stages has a variable for it.
fn usage(built_in: BuiltIn) -> Option<(&'static [Stage], &'static [Stage], BuiltInType)> {
    use BuiltIn::*;
    use BuiltInType::*;
    use Stage::*;
    Some(match built_in {
        NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId => {
            (&[Compute], &[], Integers(3))
        }
        LocalInvocationIndex | NumSubgroups | SubgroupId => (&[Compute], &[], Integers(1)),
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => {
            (&[Vertex], &[], Integers(1))
        }
        Position => (&[], &[Vertex], Floats(4)),
        PointSize => (&[], &[Vertex], Floats(1)),
        PrimitiveShadingRateKHR => (&[], &[Vertex], Integers(1)),
        ClipDistance | CullDistance => (&[Pixel], &[Vertex], FloatArray),
        Layer | ViewportIndex => (&[Pixel], &[Vertex], Integers(1)),
        ViewIndex => (&[Vertex, Pixel], &[], Integers(1)),
        FragCoord => (&[Pixel], &[], Floats(4)),
        BaryCoordKHR | BaryCoordNoPerspKHR => (&[Pixel], &[], Floats(3)),
        PointCoord | SamplePosition => (&[Pixel], &[], Floats(2)),
        FrontFacing | HelperInvocation | FullyCoveredEXT => (&[Pixel], &[], Bool),
        PrimitiveId | SampleId | ShadingRateKHR | FragInvocationCountEXT => {
            (&[Pixel], &[], Integers(1))
        }
        FragSizeEXT => (&[Pixel], &[], Integers(2)),
        SampleMask => (&[Pixel], &[Pixel], IntegerArray),
        FragDepth => (&[], &[Pixel], Floats(1)),
        FragStencilRefEXT => (&[], &[Pixel], Integers(1)),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
            (Stage::ALL, &[], Integers(4))
        }
        SubgroupSize
        | SubgroupLocalInvocationId
        | DeviceIndex
        | WarpsPerSMNV
        | SMCountNV
        | WarpIDNV
        | SMIDNV
        | CoreIDARM
        | CoreCountARM
        | CoreMaxIDARM
        | WarpIDARM
        | WarpMaxIDARM => (Stage::ALL, &[], Integers(1)),
        _ => return None,
    })
}

pub fn is_bool(built_in: BuiltIn) -> bool {
    usage(built_in).is_some_and(|(.., required)| required == BuiltInType::Bool)
}

/// Checks that the stage has this built-in as an input or an output, and that `ty` is its type.
pub fn check(
    out: &TypedBuilder,
    built_in: BuiltIn,
    stage: Stage,
    class: StorageClass,
    ty: Id,
) -> Result {
    let Some((readers, writers, required)) = usage(built_in) else {
        return Err(invalid!(
            "no compute, vertex or pixel shader has a variable for the built-in {built_in:?}; pass the value in a buffer"
        ));
    };
    if !(if class == StorageClass::Input { readers } else { writers }).contains(&stage) {
        let uses = [("an input", readers), ("an output", writers)].into_iter().flat_map(
            |(side, stages)| stages.iter().map(move |it| format!("{side} of a {it} shader")),
        );
        return Err(invalid!(
            "a {stage} shader has no {class:?} for the built-in {built_in:?}; use it only as {}",
            Vec::from_iter(uses).join(" or ")
        ));
    }
    let found = match (out.kind(ty), out.lane_kind(ty)) {
        (Kind::Bool, _) => Some(BuiltInType::Bool),
        (Kind::Array(part, _), _) if out.kind(part) == Kind::Int(32) => {
            Some(BuiltInType::IntegerArray)
        }
        (Kind::Array(part, _), _) if out.kind(part) == Kind::Float(32) => {
            Some(BuiltInType::FloatArray)
        }
        (_, Kind::Int(32)) => Some(BuiltInType::Integers(out.lanes(ty).1)),
        (_, Kind::Float(32)) => Some(BuiltInType::Floats(out.lanes(ty).1)),
        _ => None,
    };
    let wanted = match required {
        _ if found == Some(required) => return Ok(()),
        BuiltInType::Bool => "i1".into(),
        BuiltInType::Integers(1) => "i32".into(),
        BuiltInType::Floats(1) => "float".into(),
        BuiltInType::Integers(lanes) => format!("<{lanes} x i32>"),
        BuiltInType::Floats(lanes) => format!("<{lanes} x float>"),
        BuiltInType::IntegerArray => "an array of i32".into(),
        BuiltInType::FloatArray => "an array of float".into(),
    };
    Err(invalid!("the built-in {built_in:?} has the wrong type; declare it as {wanted}"))
}
