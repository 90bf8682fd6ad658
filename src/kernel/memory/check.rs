//! For `spirvane run --check`: an access outside its memref is logged as a fault, and goes to the
//! first element of its variable instead.

use rustc_hash::FxHashMap;

use super::view::View;
use super::{Lowering, Result};
use crate::kernel::log::{CHECK, FAULT};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::passes::emitter::{Binary, Int};

pub struct Checks<'c> {
    /// By a function and a variable, how many elements that has and the bits of each. None if the
    /// module reinterprets memrefs, as it may then mean to reach past an argument's own shape.
    extents: Option<FxHashMap<(Op<'c>, usize), (Int<'c>, u32)>>,
}

impl Checks<'_> {
    pub fn of(module: Op) -> Option<Self> {
        module.attribute(CHECK)?;
        let reinterprets = module.walk().any(|op| op.name() == ops::memref::REINTERPRET_CAST);
        Some(Self { extents: (!reinterprets).then(FxHashMap::default) })
    }
}

impl<'c> Lowering<'_, 'c> {
    /// `view` is all of the variable of this number, whose elements have so many bits.
    pub(super) fn note_extent(&mut self, variable: usize, view: &View<'c>, bits: u32) {
        if self.checks.is_none() {
            return;
        }
        let last = Vec::from_iter(
            view.sizes.iter().map(|&size| self.emit.binary(Binary::IAdd, size, size.like(-1))),
        );
        let last = self.position(view, &last);
        let extent = self.emit.binary(Binary::IAdd, last, last.like(1));
        if let Some(extents) = self.checks.as_mut().and_then(|checks| checks.extents.as_mut()) {
            extents.insert((self.function, variable), (extent, bits));
        }
    }

    /// Gives `position`, which is that of `indices`, or 0 if it is outside. The elements have so many bits.
    pub(super) fn checked(
        &mut self,
        view: &View<'c>,
        indices: &[Int<'c>],
        position: Int<'c>,
        bits: u32,
    ) -> Result<Int<'c>> {
        // The distances of a gather may lead on into later rows.
        let is_flat = matches!(self.current.name(), ops::vector::GATHER | ops::vector::SCATTER)
            && indices.len() > 1;
        let mut tests = Vec::new();
        for (dimension, (&index, &size)) in
            indices.iter().zip(&view.sizes).enumerate().take(indices.len() - usize::from(is_flat))
        {
            tests.push(self.require_below(
                index,
                size,
                &format!("index %d is outside dimension {dimension}, of size %d"),
            )?);
        }
        // A matrix reaches this much further than its first element.
        let last = self.emit.binary(Binary::IAdd, position, position.like(self.matrix_reach()));
        if let Some(extent) = self.extent_of(view, bits) {
            tests.push(self.require_below(
                last,
                extent,
                "the access reaches element %d of a buffer that has %d",
            )?);
        }
        let all = tests
            .into_iter()
            .reduce(|a, b| self.emit.op(ops::spirv::LOGICAL_AND, &[a, b], self.emit.bool));
        let Some(is_inside) = all else { return Ok(position) };
        let operands = [is_inside, self.emit.value(position), self.emit.value(position.like(0))];
        Ok(self.emit.word.of(self.emit.op(ops::spirv::SELECT, &operands, self.emit.word.ty)))
    }

    /// In elements of `bits`, from the start of the view, where that is known.
    fn extent_of(&self, view: &View<'c>, bits: u32) -> Option<Int<'c>> {
        let (extents, number) =
            (self.checks.as_ref()?.extents.as_ref()?, view.variable.known()? as usize);
        let start = 8 * view.start.known()?;
        match extents.get(&(self.function, number)) {
            Some(&(extent, own)) if own == bits && start == 0 => Some(extent),
            _ => {
                let size = i64::try_from(self.variables.all[number].size?).ok()?;
                Some(
                    view.start
                        .like(((8 * size - start) / i64::from(bits)).clamp(0, i32::MAX.into())),
                )
            }
        }
    }

    /// 0 unless the current op moves a cooperative matrix.
    fn matrix_reach(&self) -> i64 {
        let op = self.current;
        let reach = || {
            let leading = op.integer("leadDimension")?;
            let crate::spirv::Type::CooperativeMatrix(_, text) =
                op.value_types().find_map(|ty| {
                    self.context
                        .spirv_type(ty)
                        .ok()
                        .filter(|ty| matches!(ty, crate::spirv::Type::CooperativeMatrix(..)))
                })?
            else {
                return None;
            };
            let mut sizes = text.split(['<', 'x']).filter_map(|size| size.parse::<i64>().ok());
            let (rows, columns) = (sizes.next()?, sizes.next()?);
            let (outer, inner) =
                if op.attribute("transpose").is_some() { (columns, rows) } else { (rows, columns) };
            Some((outer - 1).checked_mul(leading)? + inner - 1)
        };
        reach().unwrap_or(0)
    }

    /// Gives whether it holds. `format` takes the two numbers.
    fn require_below(
        &mut self,
        number: Int<'c>,
        limit: Int<'c>,
        format: &str,
    ) -> Result<Value<'c>> {
        let holds = [self.emit.compare(ops::spirv::U_LESS_THAN, number, limit)];
        let (operands, arms) = (
            [number, limit].map(|it| self.emit.value(it)),
            [(); 2].map(|()| self.emit.new_block(&[])),
        );
        self.emit.insert(NewOp::new(ops::scf::IF, &holds).regions(&arms));
        for (arm, is_fault) in arms.into_iter().zip([false, true]) {
            self.within(arm, |this| {
                if is_fault {
                    let format = [("format", this.context.string(format))];
                    let print = this
                        .emit
                        .insert(NewOp::new(ops::gpu::PRINTF, &operands).attributes(&format));
                    print.set_attribute(FAULT, this.context.unit());
                }
                this.yield_values(&[]);
                Ok(())
            })?;
        }
        Ok(holds[0])
    }
}
