//! Loads and stores, and the path to an element that atomics share with them.

use std::rc::Rc;

use smallvec::SmallVec;

use super::buffer::{Buffer, Encoding, Shape};
use super::obstacle::{Obstacle, Outcome};
use super::subview::Subview;
use super::{Lowered, Lowering};
use crate::mlir::{Attribute, AttributeExt, NewOp, Op, Value, ops};
use crate::passes::emitter::{Int, IntType};
use crate::spirv::{Scalar, StorageClass};

pub type Indices<'c> = SmallVec<[Int<'c>; 4]>;

/// An access that can be lowered. Finding one emits nothing.
pub struct Access<'c> {
    pub lowered: Rc<Lowered<'c>>,
    memref: Value<'c>,
    /// The subviews between the op and `memref`, nearest to the op first.
    through: Vec<Subview<'c>>,
    op: Op<'c>,
    first_index: usize,
}

/// An element, as a pointer and the number of elements past it.
pub struct Address<'c> {
    pub lowered: Rc<Lowered<'c>>,
    base: Value<'c>,
    /// The array's number in the struct around it, if there is one.
    member: Option<Value<'c>>,
    pub position: Int<'c>,
}

/// The memory operands of a load, store or copy.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub alignment: Option<u32>,
    nontemporal: bool,
}

impl Hints {
    pub fn of(op: Op, buffer: &Buffer) -> Outcome<Self> {
        let is_physical = buffer.class == StorageClass::PhysicalStorageBuffer;
        let given = op.integer("alignment").map(u32::try_from).transpose();
        let alignment = match given.map_err(|_| Obstacle::HugeAlignment)? {
            // A packed element is reached at its word's address.
            Some(given) if matches!(buffer.encoding, Encoding::Packed(_)) => Some(given.max(4)),
            // VUID-StandaloneSpirv-PhysicalStorageBuffer64-06314.
            Some(given) if is_physical && given < buffer.scalar_bytes() => {
                return Err(Obstacle::UnderAligned(buffer.scalar_bytes()));
            }
            given => given.or_else(|| is_physical.then(|| buffer.cell_alignment())),
        };
        Ok(Self { alignment, nontemporal: op.integer("nontemporal") == Some(1) })
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn load(&mut self, op: Op<'c>) -> Outcome<Value<'c>> {
        let access = match self.access(op, 0) {
            Err(Obstacle::ImageAccess) => return self.load_texel(op),
            other => other?,
        };
        let hints = Hints::of(op, &access.lowered.buffer)?;
        let address = self.address(access);
        Ok(match address.lowered.buffer.encoding {
            Encoding::Packed(bits) => self.load_packed(op, &address, bits, hints),
            Encoding::Whole => self.load_cell(&address, address.position, hints),
            Encoding::BoolByte => {
                let byte = IntType::new(self.context, Scalar::I8);
                let byte = byte.of(self.load_cell(&address, address.position, hints));
                self.emit.compare(ops::spirv::I_NOT_EQUAL, byte, byte.like(0))
            }
        })
    }

    pub(super) fn store(&mut self, op: Op<'c>) -> Outcome<()> {
        let access = self.access(op, 1)?;
        let Lowered { buffer, cell, .. } = &*access.lowered;
        buffer.writable()?;
        let (encoding, hints) = (buffer.encoding, Hints::of(op, buffer)?);
        let mut value = op.operand(0);
        match encoding {
            Encoding::Packed(bits) => return self.store_packed(op, access, bits),
            Encoding::Whole => value = self.casts.convert(value, *cell),
            Encoding::BoolByte => {}
        }
        let address = self.address(access);
        let pointer = self.cell_pointer(&address, address.position);
        if encoding == Encoding::BoolByte {
            let byte = self.emit.bool_to_int(value, IntType::new(self.context, Scalar::I8));
            value = self.emit.value(byte);
        }
        self.insert_with_hints(NewOp::new(ops::spirv::STORE, &[pointer, value]), hints);
        Ok(())
    }

    /// The access of `op`, whose operands end in a memref and its indices.
    pub(super) fn access(&mut self, op: Op<'c>, memref_operand: usize) -> Outcome<Access<'c>> {
        let (mut memref, mut through) = (op.operand(memref_operand), Vec::new());
        loop {
            let obstacle = match self.lowered(memref) {
                Ok(lowered) => match lowered.buffer.addressing {
                    Ok(_) => {
                        lowered.buffer.accessible?;
                        let first_index = memref_operand + 1;
                        return Ok(Access { lowered, memref, through, op, first_index });
                    }
                    Err(obstacle) => obstacle,
                },
                Err(obstacle) => obstacle,
            };
            let subview =
                Subview::defining(self.context, memref, self.rules.index.bits(), through.len());
            let subview = subview.ok_or(obstacle)?;
            memref = subview.source();
            through.push(subview);
        }
    }

    pub(super) fn address(&mut self, access: Access<'c>) -> Address<'c> {
        let Access { lowered, op, .. } = access;
        let base = self.pointer_to(access.memref, &lowered);
        let mut indices = self.indices(op, access.first_index);
        for subview in &access.through {
            indices = self.indices_in_source(subview, &indices);
        }
        let member =
            (lowered.buffer.shape == Shape::Block).then(|| self.emit.value(self.index.known(0)));

        let addressing = lowered.buffer.addressing.as_ref().expect("an access has addressing");
        let mut position = self.index.known(addressing.offset);
        for (index, &stride) in indices.into_iter().zip(&addressing.strides) {
            position = self.emit.step(position, index, self.index.known(stride));
        }
        Address { lowered, base, member, position }
    }

    pub(super) fn indices(&mut self, op: Op<'c>, first: usize) -> Indices<'c> {
        op.operands_from(first).map(|index| self.index_value(index)).collect()
    }

    pub(super) fn index_value(&mut self, value: Value<'c>) -> Int<'c> {
        self.index.of(self.casts.convert(value, self.index.ty))
    }

    pub(super) fn cell_pointer(&mut self, address: &Address<'c>, cell: Int<'c>) -> Value<'c> {
        let (base, cell) = (address.base, self.emit.value(cell));
        let ty = address.lowered.cell_pointer;
        match (address.member, address.lowered.buffer.shape) {
            (Some(member), _) => self.emit.op(ops::spirv::ACCESS_CHAIN, &[base, member, cell], ty),
            (None, Shape::Cell) => self.emit.op(ops::spirv::PTR_ACCESS_CHAIN, &[base, cell], ty),
            (None, _) => self.emit.op(ops::spirv::ACCESS_CHAIN, &[base, cell], ty),
        }
    }

    pub(super) fn load_cell(
        &mut self,
        address: &Address<'c>,
        cell: Int<'c>,
        hints: Hints,
    ) -> Value<'c> {
        let pointer = [self.cell_pointer(address, cell)];
        self.insert_with_hints(
            NewOp::new(ops::spirv::LOAD, &pointer).result(address.lowered.cell),
            hints,
        )
        .result()
    }

    /// Emits a load, store or copy.
    pub(super) fn insert_with_hints(&self, op: NewOp<'_, 'c>, hints: Hints) -> Op<'c> {
        let flags = |cases| ("memory_access", self.context.enum_case("memory_access", cases));
        match hints.alignment {
            None if hints.nontemporal => self.emit.insert(op.attributes(&[flags("Nontemporal")])),
            None => self.emit.insert(op),
            Some(bytes) => self.emit.insert(op.attributes(&[
                flags(if hints.nontemporal { "Aligned|Nontemporal" } else { "Aligned" }),
                ("alignment", Attribute::integer(self.emit.word.ty, bytes.into())),
            ])),
        }
    }
}
