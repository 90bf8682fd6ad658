//! `memref.atomic_rmw`.

use super::Lowering;
use super::buffer::Encoding;
use crate::mlir::{Lane, NewOp, Op, Value};
use crate::passes::atomic::{Atomic, Scope, kind_of};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn atomic(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let atomic = Atomic::from_repr(kind_of(self.context, op)?)?;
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
