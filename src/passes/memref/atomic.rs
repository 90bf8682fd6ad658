//! `memref.atomic_rmw`.

use super::Lowering;
use super::buffer::Encoding;
use crate::mlir::{AttributeExt, Lane, NewOp, Op, Value};
use crate::spirv::availability::need;
use crate::spirv::{Requirement, Scalar, StorageClass};

/// The kinds that SPIR-V has an op for, numbered as in `arith::AtomicRMWKind`.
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
    fn requirements(self, scalar: Scalar) -> Option<&'static [Requirement]> {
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
            (Self::Exchange, Scalar::Float(_)) | (_, Scalar::Int(..)) => &[],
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

impl<'c> Lowering<'_, 'c> {
    pub(super) fn atomic(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let atomic = Atomic::from_repr(op.attribute("kind")?.to_integer()?)?;
        let access = self.access(op, 1)?;
        let buffer = &access.lowered.buffer;
        let scope = Scope::of(buffer.class)?;
        match (buffer.encoding, buffer.memref.element.lane) {
            (Encoding::Packed(bits), _) => self.atomic_packed(op, access, bits, (atomic, scope)),
            (Encoding::Whole, Lane::Scalar(scalar)) => {
                if self.rules.target.lacks(atomic.requirements(scalar)?).is_some() {
                    return None;
                }
                let address = self.address(access);
                let pointer = self.cell_pointer(&address, address.position);
                Some(self.emit_atomic(atomic, scope, pointer, op.operand(0)))
            }
            _ => None,
        }
    }

    /// Gives the old value.
    pub(super) fn emit_atomic(
        &self,
        atomic: Atomic,
        scope: Scope,
        pointer: Value<'c>,
        operand: Value<'c>,
    ) -> Value<'c> {
        // Upstream's tests pin these semantics, though they name no storage class.
        let semantics = self.context.enum_case("memory_semantics", "AcquireRelease");
        let scope = self.context.enum_case("scope", scope.into());
        let (operands, attributes) =
            ([pointer, operand], [("memory_scope", scope), ("semantics", semantics)]);
        let op = NewOp::new(atomic.into(), &operands).attributes(&attributes);
        self.emit.insert(op.result(operand.ty())).result()
    }
}
