//! Where a view or a list of lanes crosses into a region, a block or a call.
//!
//! It crosses as one array, so each such op keeps its operands and results and
//! only their types change. Drivers take the arrays apart again.

use std::rc::Rc;

use super::numbers::Reads;
use super::numbers::Repr;
use super::view::View;
use super::{Lowering, Result, dominance_order, is_memref};
use crate::mlir::{Op, Place, Type, Value, ops};
use crate::spirv::Scalar;

pub fn passes_values_on(op: Op) -> bool {
    matches!(
        op.name(),
        ops::scf::FOR
            | ops::scf::IF
            | ops::scf::WHILE
            | ops::scf::EXECUTE_REGION
            | ops::scf::YIELD
            | ops::scf::CONDITION
            | ops::cf::BR
            | ops::cf::COND_BR
            | ops::cf::SWITCH
            | ops::func::CALL
            | ops::func::RETURN
            | ops::gpu::RETURN
    )
}

/// How a type crosses: as this many members of one type.
struct Carrier<'c> {
    member: Type<'c>,
    count: usize,
    ty: Type<'c>,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn lower_boundary(&mut self, op: Op<'c>) -> Result<()> {
        for (number, operand) in op.operands().enumerate() {
            let Some(carrier) = self.carrier(operand.ty())? else {
                continue;
            };
            let mut members = self.members(operand)?;
            if is_memref(operand.ty()) {
                self.refuse_escape(op, operand)?;
            } else if op.name() == ops::scf::FOR && number < 3 {
                members[0] = self.loop_bound(op, operand, members[0])?;
            }
            op.set_operand(number, self.emit.join(&members, carrier.ty));
        }
        if op.name() == ops::func::CALL {
            self.pass_pointers(op);
        }
        dominance_order(op).into_iter().try_for_each(|block| self.lower_block(block))?;
        if let Some(next) = op.next() {
            self.emit.move_to(Place::Before(next));
            op.results().try_for_each(|result| self.unpack(result))?;
        }
        Ok(())
    }

    fn loop_bound(&mut self, op: Op<'c>, bound: Value<'c>, held: Value<'c>) -> Result<Value<'c>> {
        let Repr::Int(bits) = self.shape(bound.ty())?.lane.repr else {
            return Err(self.fail("64-bit bounds need the capability Int64; add it to the target"));
        };
        let reads =
            if op.attribute("unsignedCmp").is_some() { Reads::Unsigned } else { Reads::Signed };
        let extended = self.extend(self.emit.word.of(held), bits, reads);
        Ok(self.emit.value(extended))
    }

    /// An allocation is one variable, so it cannot be alive twice.
    fn refuse_escape(&mut self, terminator: Op<'c>, memref: Value<'c>) -> Result<()> {
        let repeats =
            |op: &Op| op.is_function() || matches!(op.name(), ops::scf::FOR | ops::scf::WHILE);
        let Some(scope) =
            terminator.parent().filter(|op| repeats(op) && terminator.next().is_none())
        else {
            return Ok(());
        };
        let view = self.view(memref)?;
        let variables = self.candidates(memref, &view);
        let is_inside = |op: Op<'c>| op.ancestors().any(|outer| outer == scope);
        if terminator.successors().next().is_none()
            && variables.iter().filter_map(|variable| variable.allocation).any(is_inside)
        {
            return Err(self.fail("memory that is allocated in a loop or function cannot leave it; allocate it outside"));
        }
        Ok(())
    }

    /// The type that `ty` crosses as.
    pub(super) fn crossing_type(&mut self, ty: Type<'c>) -> Result<Type<'c>> {
        Ok(self.carrier(ty)?.map_or(ty, |carrier| carrier.ty))
    }

    /// None if `ty` crosses as it is.
    fn carrier(&mut self, ty: Type<'c>) -> Result<Option<Carrier<'c>>> {
        let (member, count) = if is_memref(ty) {
            (
                self.emit.word.ty,
                self.static_numbers(ty)?.iter().filter(|number| number.is_none()).count(),
            )
        } else if self.is_emulated(ty) {
            let shape = self.shape(ty)?;
            (
                if shape.lane.repr == Repr::Index { self.emit.word.ty } else { shape.lane.holder },
                shape.count(),
            )
        } else {
            return Ok(None);
        };
        let element = self.context.spirv_type(member).unwrap_or(Scalar::I32.into());
        let ty = if count == 1 {
            member
        } else {
            self.context.mlir_type(&element.array(Some(count as u32), 0))
        };
        Ok(Some(Carrier { member, count, ty }))
    }

    /// What a memref type says of each of a view's numbers.
    fn static_numbers(&self, ty: Type<'c>) -> Result<Vec<Option<i64>>> {
        let (memref, strided) = self.memref_type(ty)?;
        let start = (!self.variables.has_byte_views).then_some(0);
        Ok([&[None, start, strided.offset][..], &memref.sizes, &strided.strides].concat())
    }

    fn members(&mut self, value: Value<'c>) -> Result<Vec<Value<'c>>> {
        let words = if is_memref(value.ty()) {
            let numbers = self
                .view(value)?
                .numbers()
                .zip(self.static_numbers(value.ty())?)
                .collect::<Vec<_>>();
            numbers
                .into_iter()
                .filter(|(_, known)| known.is_none())
                .map(|(number, _)| number)
                .collect()
        } else if self.shape(value.ty())?.lane.repr == Repr::Index {
            self.lanes_of(value)?
                .iter()
                .map(|&lane| self.index(lane))
                .collect::<Result<Vec<_>>>()?
        } else {
            return Ok(self.lanes_of(value)?.to_vec());
        };
        Ok(words.into_iter().map(|word| self.emit.value(word)).collect())
    }

    /// Takes apart a result or block argument that has crossed.
    pub(super) fn unpack(&mut self, value: Value<'c>) -> Result<()> {
        let Some(Carrier { member, count, ty }) = self.carrier(value.ty())? else {
            return Ok(());
        };
        self.new_types.push((value, ty));
        let (mut members, word) = (self.split(value, count, member), self.emit.word);
        if is_memref(value.ty()) {
            let numbers = self.fill(
                &self.static_numbers(value.ty())?,
                &mut members.into_iter().map(|member| word.of(member)),
            )?;
            self.views.insert(value, Rc::new(View::from_numbers(&numbers)));
            return Ok(());
        }
        let lane = self.shape(value.ty())?.lane;
        if lane.repr == Repr::Index {
            members
                .iter_mut()
                .for_each(|member| *member = self.as_index(word.of(*member), lane.holder));
        }
        self.define(value, &members)
    }
}
