//! Maps the kinds of `memref.atomic_rmw` to SPIR-V's atomic instructions.
//!
//! SPIR-V has an instruction for only some kinds, and most of those need a capability. For the
//! others, [`combiner`] names the `arith` op to put in a compare-and-swap loop. The memref pass and
//! the kernel compiler both use these tables.
//!
//! MLIR's releases number the kinds differently, so [`kind_of`] translates the number that the
//! running build of MLIR uses to that of release 22.

use crate::mlir::{Attribute, Context, Op, ops};
use crate::spirv::availability::need;
use crate::spirv::{Requirement, Scalar, StorageClass};

/// The kinds that SPIR-V has an instruction for, with the numbers that [`kind_of`] returns.
#[derive(Clone, Copy, PartialEq, strum::FromRepr)]
#[repr(i64)]
pub enum Atomic {
    FloatAdd = 0,
    Add = 1,
    And = 2,
    Exchange = 3,
    SignedMax = 6,
    UnsignedMax = 7,
    SignedMin = 10,
    UnsignedMin = 11,
    Or = 14,
    Xor = 15,
}

/// The name of the op.
impl From<Atomic> for &'static str {
    fn from(atomic: Atomic) -> Self {
        match atomic {
            Atomic::FloatAdd => ops::spirv::EXT_ATOMIC_F_ADD,
            Atomic::Add => ops::spirv::ATOMIC_I_ADD,
            Atomic::And => ops::spirv::ATOMIC_AND,
            Atomic::Exchange => ops::spirv::ATOMIC_EXCHANGE,
            Atomic::SignedMax => ops::spirv::ATOMIC_S_MAX,
            Atomic::UnsignedMax => ops::spirv::ATOMIC_U_MAX,
            Atomic::SignedMin => ops::spirv::ATOMIC_S_MIN,
            Atomic::UnsignedMin => ops::spirv::ATOMIC_U_MIN,
            Atomic::Or => ops::spirv::ATOMIC_OR,
            Atomic::Xor => ops::spirv::ATOMIC_XOR,
        }
    }
}

impl Atomic {
    /// Returns what a target needs for this atomic on `scalar`, or `None` if no target has it.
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

/// The set of invocations among which an operation is atomic.
#[derive(Clone, Copy, strum::IntoStaticStr)]
pub enum Scope {
    Device,
    Workgroup,
}

impl Scope {
    /// Returns the scope that shares memory of `class`, or `None` if we emit no atomics there.
    pub fn of(class: StorageClass) -> Option<Self> {
        match class {
            StorageClass::StorageBuffer => Some(Self::Device),
            StorageClass::Workgroup => Some(Self::Workgroup),
            _ => None,
        }
    }
}

/// Each `arith::AtomicRMWKind`, in the order of release 22, with the op that computes its new
/// value.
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

/// Returns the number that release 22 has for the kind of a `memref.atomic_rmw`.
pub fn kind_of<'c>(context: &Context<'c>, op: Op<'c>) -> Option<i64> {
    kind_number(context, op.attribute("kind")?)
}

/// Returns the number that release 22 has for an `AtomicRMWKind` attribute.
///
/// The C API cannot name an enum's case, so this has MLIR parse one op of each kind, once, and
/// compares their attributes.
pub fn kind_number<'c>(context: &Context<'c>, attribute: Attribute<'c>) -> Option<i64> {
    let numbers = context.sample_attributes("kind", || {
        // The last kind, `xori`, is new in release 22.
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
    numbers.iter().position(|&number| number == attribute).map(|number| number as i64)
}

/// Returns the name of the op that computes the new value for `kind`, a number from [`kind_of`].
/// Returns `None` for `assign`, which needs no op, and for a number that is no kind.
pub fn combiner(kind: i64) -> Option<&'static str> {
    KINDS.get(usize::try_from(kind).ok()?)?.1
}
