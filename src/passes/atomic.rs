//! The atomics that SPIR-V has.

use crate::mlir::{Attribute, Context, Op, ops};
use crate::spirv::availability::need;
use crate::spirv::{Requirement, Scalar, StorageClass};

/// The kinds that SPIR-V has an op for, numbered as by [`kind_of`].
#[derive(Clone, Copy, PartialEq, strum::FromRepr, strum::IntoStaticStr)]
#[repr(i64)]
pub enum Atomic {
    #[strum(serialize = "spirv.EXT.AtomicFAdd")]
    FloatAdd = 0,
    #[strum(serialize = "spirv.AtomicIAdd")]
    Add = 1,
    #[strum(serialize = "spirv.AtomicAnd")]
    And = 2,
    #[strum(serialize = "spirv.AtomicExchange")]
    Exchange = 3,
    #[strum(serialize = "spirv.AtomicSMax")]
    SignedMax = 6,
    #[strum(serialize = "spirv.AtomicUMax")]
    UnsignedMax = 7,
    #[strum(serialize = "spirv.AtomicSMin")]
    SignedMin = 10,
    #[strum(serialize = "spirv.AtomicUMin")]
    UnsignedMin = 11,
    #[strum(serialize = "spirv.AtomicOr")]
    Or = 14,
    #[strum(serialize = "spirv.AtomicXor")]
    Xor = 15,
}

impl Atomic {
    /// What it takes to do this on a whole `scalar`. None if nothing is enough.
    pub fn requirements(self, scalar: Scalar) -> Option<&'static [Requirement]> {
        const FLOAT_ADD: Requirement = need!(Extension::SPV_EXT_shader_atomic_float_add);
        Some(match (self, scalar) {
            (Self::FloatAdd, Scalar::Float(16)) => &[
                FLOAT_ADD,
                need!(Extension::SPV_EXT_shader_atomic_float16_add),
                need!(Capability::AtomicFloat16AddEXT),
            ],
            (Self::FloatAdd, Scalar::Float(32)) => {
                &[FLOAT_ADD, need!(Capability::AtomicFloat32AddEXT)]
            }
            (Self::FloatAdd, Scalar::Float(64)) => {
                &[FLOAT_ADD, need!(Capability::AtomicFloat64AddEXT)]
            }
            (_, Scalar::Int(64, _)) => &[need!(Capability::Int64Atomics)],
            (Self::Exchange, Scalar::Float(_)) | (_, Scalar::Int(32, _)) => &[],
            _ => return None,
        })
    }
}

/// The invocations that an atomic must be atomic for.
#[derive(Clone, Copy, strum::IntoStaticStr)]
pub enum Scope {
    Device,
    Workgroup,
}

impl Scope {
    pub fn of(class: StorageClass) -> Option<Self> {
        match class {
            StorageClass::StorageBuffer => Some(Self::Device),
            StorageClass::Workgroup => Some(Self::Workgroup),
            _ => None,
        }
    }
}

/// Each `arith::AtomicRMWKind` in release 22's order, with the op that computes its new value.
const KINDS: [(&str, Option<&str>); 16] = [
    ("addf", Some(ops::arith::ADDF)),
    ("addi", Some(ops::arith::ADDI)),
    ("andi", Some(ops::arith::ANDI)),
    ("assign", None),
    ("maximumf", Some(ops::arith::MAXIMUMF)),
    ("maxnumf", Some(ops::arith::MAXNUMF)),
    ("maxs", Some(ops::arith::MAXSI)),
    ("maxu", Some(ops::arith::MAXUI)),
    ("minimumf", Some(ops::arith::MINIMUMF)),
    ("minnumf", Some(ops::arith::MINNUMF)),
    ("mins", Some(ops::arith::MINSI)),
    ("minu", Some(ops::arith::MINUI)),
    ("mulf", Some(ops::arith::MULF)),
    ("muli", Some(ops::arith::MULI)),
    ("ori", Some(ops::arith::ORI)),
    ("xori", Some(ops::arith::XORI)),
];

/// The number that release 22 has for a `memref.atomic_rmw`'s kind, whatever the host's is.
pub fn kind_of<'c>(context: &Context<'c>, op: Op<'c>) -> Option<i64> {
    kind_number(context, op.attribute("kind")?)
}

/// As [`kind_of`], for the attribute itself.
pub fn kind_number<'c>(context: &Context<'c>, own: Attribute<'c>) -> Option<i64> {
    let numbers = context.sample_attributes("kind", || {
        // The last came with release 22.
        let kinds = KINDS.iter().take(KINDS.len() - usize::from(context.is_before_release_22()));
        let ops = kinds.map(|(kind, _)| {
            let ty = if kind.ends_with('f') { "f32" } else { "i32" };
            format!(
                "%{kind}:2 = builtin.unrealized_conversion_cast to {ty}, memref<{ty}>
                memref.atomic_rmw {kind} %{kind}#0, %{kind}#1[] : ({ty}, memref<{ty}>) -> {ty}\n"
            )
        });
        ops.collect()
    });
    numbers.iter().position(|&number| number == own).map(|number| number as i64)
}

/// The op that computes the new value for a kind. None for `assign`.
pub fn combiner(kind: i64) -> Option<&'static str> {
    KINDS.get(usize::try_from(kind).ok()?)?.1
}
