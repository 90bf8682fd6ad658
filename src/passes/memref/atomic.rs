//! `memref.atomic_rmw`.

use super::Lowering;
use super::buffer::Encoding;
use super::obstacle::{Obstacle, Outcome};
use crate::mlir::{Lane, NewOp, Op, Value};
use crate::passes::atomic::{Atomic, Scope, kind_of};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn atomic(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let access = self.access(op, 1)?;
        let buffer = &access.lowered.buffer;
        let scope = Scope::of(buffer.class).ok_or(Obstacle::AtomicClass(buffer.class))?;
        let atomic = kind_of(self.context, op).and_then(Atomic::from_repr);
        let atomic = atomic.ok_or(Obstacle::AtomicKind)?;
        match (buffer.encoding, buffer.memref.element.lane) {
            (Encoding::Packed(bits), _) => self.atomic_packed(op, access, bits, (atomic, scope)),
            (Encoding::Whole, Lane::Scalar(scalar)) => {
                let needs = atomic.requirements(scalar).ok_or(Obstacle::AtomicKind)?;
                self.rules.target.require(needs)?;
                let address = self.address(access);
                let pointer = self.cell_pointer(&address, address.position);
                Ok(self.emit_atomic(atomic, scope, pointer, op.operand(0)))
            }
            _ => Err(Obstacle::AtomicKind),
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
        let semantics = match scope {
            _ if !self.names_ordered_memory => "AcquireRelease",
            Scope::Device => "AcquireRelease|UniformMemory",
            Scope::Workgroup => "AcquireRelease|WorkgroupMemory",
        };
        let semantics = self.context.enum_case("memory_semantics", semantics);
        let scope = self.context.enum_case("scope", scope.into());
        let (operands, attributes) =
            ([pointer, operand], [("memory_scope", scope), ("semantics", semantics)]);
        let op = NewOp::new(atomic.into(), &operands).attributes(&attributes);
        self.emit.insert(op.result(operand.ty())).result()
    }
}
