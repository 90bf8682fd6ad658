//! The lanes that stand for each value of an emulated type.
//!
//! The lowering of an op reads its operands' lanes here, and records those of its results. It need
//! not ask whether the target has the type: a native vector is split when it is read, and is put
//! together again when it is defined.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::constants::{lower_constant, zero_lanes};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::mlir::{Value, ops};

/// The lanes of each emulated value that has been lowered so far.
#[derive(Default)]
pub struct LaneMap<'c> {
    lanes: FxHashMap<Value<'c>, Rc<[Value<'c>]>>,
}

impl<'c> LaneMap<'c> {
    /// Returns the lanes of `value`, in row-major order.
    pub fn lanes_of(&self, cx: &mut Cursor<'_, 'c>, value: Value<'c>) -> Result<Rc<[Value<'c>]>> {
        let shape = cx.shape(value.ty())?;
        match (shape.native, value.defining_op()) {
            (None, _) => cx.expect(self.lanes.get(&value).cloned()),
            (_, Some(op)) if shape.count() > 1 && op.name() == ops::arith::CONSTANT => {
                Ok(lower_constant(cx, op, &shape)?.into())
            }
            _ => Ok(cx.split(value, shape.count(), shape.lane.holder).into()),
        }
    }

    /// Returns `value` in the form that a store takes: whole if the target has its type, and
    /// otherwise as lanes.
    pub fn parts_of(&self, cx: &mut Cursor<'_, 'c>, value: Value<'c>) -> Result<Vec<Value<'c>>> {
        Ok(if cx.shapes.is_emulated(value.ty()) {
            self.lanes_of(cx, value)?.to_vec()
        } else {
            vec![value]
        })
    }

    /// Makes `lanes` stand for `value` from here on. A value of a native type may be given whole.
    pub fn define(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        value: Value<'c>,
        lanes: &[Value<'c>],
    ) -> Result<()> {
        match cx.shape(value.ty())?.native {
            Some(ty) => value.replace_with(cx.emit.join(lanes, ty)),
            None => self.define_emulated(value, lanes.into()),
        }
        Ok(())
    }

    /// Defines a value of an emulated type, without copying the list.
    pub fn define_emulated(&mut self, value: Value<'c>, lanes: Rc<[Value<'c>]>) {
        self.lanes.insert(value, lanes);
    }

    /// Defines every lane of `value` as zero. Returns false if it is not made of numbers.
    pub fn define_as_zero(&mut self, cx: &mut Cursor<'_, 'c>, value: Value<'c>) -> bool {
        cx.shapes.get(value.ty()).is_some()
            && zero_lanes(cx, value).and_then(|zeros| self.define(cx, value, &zeros)).is_ok()
    }

    /// Whether `value` is emulated, and has been defined.
    pub fn contains(&self, value: Value<'c>) -> bool {
        self.lanes.contains_key(&value)
    }

    /// Forgets the lanes of a value that has no users left to lower.
    pub fn release(&mut self, value: Value<'c>) {
        self.lanes.remove(&value);
    }
}
