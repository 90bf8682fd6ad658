//! Which stage may read or write each built-in variable, and with what type.
//!
//! Each has its own valid usage in the chapter "Built-In Variables" of Vulkan's specification, such
//! as VUID-FragCoord-FragCoord-04210 to 04212. Any other is forbidden (VUID-StandaloneSpirv-BuiltIn-04668).

use khronos::{BuiltIn, StorageClass};

use super::stages::Stage;
use crate::llvm::Result;
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::words::Id;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Bool,
    /// So many lanes of 32 bits.
    Integers(u32),
    Floats(u32),
    /// Of any length.
    IntegerArray,
    FloatArray,
}

/// The stages that read it, those that write it, and its type.
fn usage(built_in: BuiltIn) -> Option<(&'static [Stage], &'static [Stage], Form)> {
    use {BuiltIn::*, Form::*, Stage::*};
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
    usage(built_in).is_some_and(|(.., form)| form == Form::Bool)
}

pub fn check(
    out: &TypedBuilder,
    built_in: BuiltIn,
    stage: Stage,
    class: StorageClass,
    ty: Id,
) -> Result {
    let Some((readers, writers, form)) = usage(built_in) else {
        return Err(untyped!(
            "no compute, vertex or pixel shader has a variable for the built-in {built_in:?}; pass the value in a buffer"
        ));
    };
    if !(if class == StorageClass::Input { readers } else { writers }).contains(&stage) {
        let uses = [("an input", readers), ("an output", writers)].into_iter().flat_map(
            |(side, stages)| stages.iter().map(move |it| format!("{side} of a {it} shader")),
        );
        return Err(untyped!(
            "a {stage} shader has no {class:?} for the built-in {built_in:?}; use it only as {}",
            Vec::from_iter(uses).join(" or ")
        ));
    }
    let found = match (out.kind(ty), out.lane_kind(ty)) {
        (Kind::Bool, _) => Some(Form::Bool),
        (Kind::Array(part, _), _) if out.kind(part) == Kind::Int(32) => Some(Form::IntegerArray),
        (Kind::Array(part, _), _) if out.kind(part) == Kind::Float(32) => Some(Form::FloatArray),
        (_, Kind::Int(32)) => Some(Form::Integers(out.lanes(ty).1)),
        (_, Kind::Float(32)) => Some(Form::Floats(out.lanes(ty).1)),
        _ => None,
    };
    let wanted = match form {
        _ if found == Some(form) => return Ok(()),
        Form::Bool => "i1".into(),
        Form::Integers(1) => "i32".into(),
        Form::Floats(1) => "float".into(),
        Form::Integers(lanes) => format!("<{lanes} x i32>"),
        Form::Floats(lanes) => format!("<{lanes} x float>"),
        Form::IntegerArray => "an array of i32".into(),
        Form::FloatArray => "an array of float".into(),
    };
    Err(untyped!("the built-in {built_in:?} has the wrong type; declare it as {wanted}"))
}
