//! A memref as integers, and the ops that make one memref from another.

mod reshape;

use std::rc::Rc;

use super::{Lowering, Result};
use crate::mlir::{
    AttributeExt, Context, MemRef, Op, Printed, Strided, Type, TypeExt, TypeLike, Value, ops,
};
use crate::passes::emitter::{Binary, Int};
use crate::passes::extent::Addressing;
use crate::passes::strided_view::{Mixed, StridedView};
use crate::spirv::Scalar;

/// Element `[i, j]` is `offset + i * strides[0] + j * strides[1]` elements past byte `start`.
#[derive(Clone)]
pub struct View<'c> {
    /// The number of its variable.
    pub variable: Int<'c>,
    /// Zero, unless a `memref.view` has moved it.
    pub start: Int<'c>,
    /// What `start` is a multiple of, up to a word. None if that is known only of its alias group.
    pub start_alignment: Option<u32>,
    pub offset: Int<'c>,
    pub sizes: Vec<Int<'c>>,
    pub strides: Vec<Int<'c>>,
    /// After a subview, its offset as another offset and an index to add in each
    /// dimension. An access that starts from these saves a multiplication in each.
    corner: Option<(Int<'c>, Vec<Int<'c>>)>,
}

impl<'c> View<'c> {
    pub fn numbers(&self) -> impl Iterator<Item = Int<'c>> {
        [self.variable, self.start, self.offset]
            .into_iter()
            .chain(self.sizes.clone())
            .chain(self.strides.clone())
    }

    pub fn with_offset(&self, offset: Int<'c>) -> Self {
        Self { offset, corner: None, ..self.clone() }
    }

    pub fn from_numbers(numbers: &[Int<'c>]) -> Self {
        let (sizes, strides) = numbers[3..].split_at((numbers.len() - 3) / 2);
        Self {
            variable: numbers[0],
            start: numbers[1],
            start_alignment: None,
            offset: numbers[2],
            sizes: sizes.into(),
            strides: strides.into(),
            corner: None,
        }
    }
}

/// The sizes and strides of a ranked memref type, whatever its element is.
pub fn layout_of<'c>(context: &Context<'c>, ty: Type<'c>) -> Option<MemRef> {
    MemRef::read(context, ty).or_else(|| {
        let word = context.mlir_type(&Scalar::I32.into());
        MemRef::read(context, ty.is_mem_ref().then(|| ty.memref_like(word, None))?)
    })
}

/// The memref that `memref` is a view of, if an op derives it from just one.
pub fn viewed(memref: Value) -> Option<Value> {
    let op = memref.defining_op()?;
    match op.name().strip_prefix("memref.").unwrap_or(op.name()) {
        "distinct_objects" => {
            op.results().zip(op.operands()).find(|pair| pair.0 == memref).map(|pair| pair.1)
        }
        "cast"
        | "memory_space_cast"
        | "assume_alignment"
        | "subview"
        | "reinterpret_cast"
        | "transpose"
        | "collapse_shape"
        | "expand_shape"
        | "reshape"
        | "view"
        | "extract_strided_metadata"
        | ops::vector::TYPE_CAST => Some(op.operand(0)),
        _ => None,
    }
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn view(&self, memref: Value<'c>) -> Result<Rc<View<'c>>> {
        self.views
            .get(&memref)
            .cloned()
            .ok_or_else(|| self.fail("its memref has no storage that spirvane knows"))
    }

    /// A memref type whose every element a 32-bit index reaches.
    pub(super) fn memref_type(&self, ty: Type<'c>) -> Result<(MemRef, Strided)> {
        let refuse = |cause| self.fail(format_args!("'{}' {cause}", ty.text()));
        let memref = layout_of(self.context, ty)
            .ok_or_else(|| refuse("must be ranked; cast it to a ranked memref on the host"))?;
        let strided = memref
            .strided
            .clone()
            .ok_or_else(|| refuse("has no strides; run -normalize-memrefs first"))?;
        if Addressing::of_any_width(&memref).is_some() && Addressing::of(&memref, 32).is_none() {
            return Err(refuse(
                "has elements before its start, or past what a 32-bit index reaches",
            ));
        }
        Ok((memref, strided))
    }

    /// Takes each of `wanted` that is static, and the next of `dynamic` for the rest.
    pub(super) fn fill(
        &self,
        wanted: &[Option<i64>],
        dynamic: &mut impl Iterator<Item = Int<'c>>,
    ) -> Result<Vec<Int<'c>>> {
        wanted
            .iter()
            .map(|number| {
                number
                    .map_or_else(|| self.expect(dynamic.next()), |number| self.known_index(number))
            })
            .collect()
    }

    /// The view of all of `variable`, given what its type leaves dynamic.
    pub(super) fn whole_view(
        &mut self,
        variable: usize,
        ty: Type<'c>,
        sizes: &mut impl Iterator<Item = Int<'c>>,
        layout: &mut impl Iterator<Item = Int<'c>>,
    ) -> Result<View<'c>> {
        let (memref, strided) = self.memref_type(ty)?;
        let (word, sizes) = (self.emit.word, self.fill(&memref.sizes, sizes)?);
        let offset = self.fill(&[strided.offset], layout)?[0];
        let strides = match strided.is_implied {
            true => self.row_major(&sizes, word.known(1)),
            false => self.fill(&strided.strides, layout)?,
        };
        let view = View {
            variable: word.known(variable as i64),
            start: word.known(0),
            start_alignment: Some(4),
            offset,
            sizes,
            strides,
            corner: None,
        };
        let bits = self.element(ty)?.bits();
        self.note_extent(variable, &view, bits);
        Ok(view)
    }

    fn row_major(&mut self, sizes: &[Int<'c>], innermost: Int<'c>) -> Vec<Int<'c>> {
        let mut strides = vec![innermost; sizes.len()];
        for inner in (1..sizes.len()).rev() {
            strides[inner - 1] = self.emit.binary(Binary::IMul, sizes[inner], strides[inner]);
        }
        strides
    }

    pub(super) fn position(&mut self, view: &View<'c>, indices: &[Int<'c>]) -> Int<'c> {
        let (mut position, corner) = view
            .corner
            .as_ref()
            .map_or((view.offset, &[][..]), |(offset, corner)| (*offset, corner));
        for (dimension, (&index, &stride)) in indices.iter().zip(&view.strides).enumerate() {
            let index = corner
                .get(dimension)
                .map_or(index, |&first| self.emit.binary(Binary::IAdd, index, first));
            position = self.emit.step(position, index, stride);
        }
        position
    }

    pub(super) fn mixed(&mut self, mixed: Mixed<'c>) -> Result<Int<'c>> {
        match mixed {
            Mixed::Static(number) => self.known_index(number),
            Mixed::Dynamic(value) => self.index(value),
        }
    }

    fn mixed_list(&mut self, list: &[Mixed<'c>]) -> Result<Vec<Int<'c>>> {
        list.iter().map(|&mixed| self.mixed(mixed)).collect()
    }

    pub(super) fn indices(&mut self, op: Op<'c>, first: usize) -> Result<Vec<Int<'c>>> {
        op.operands_from(first).map(|value| self.index(value)).collect()
    }

    /// The view that `op` gives, or None if it is not an op that gives one.
    pub(super) fn derive_view(&mut self, op: Op<'c>) -> Result<Option<View<'c>>> {
        if op.name() == ops::arith::SELECT {
            let pairs = Vec::from_iter(
                self.view(op.operand(1))?.numbers().zip(self.view(op.operand(2))?.numbers()),
            );
            self.memref_type(op.result().ty())?;
            let chosen = pairs
                .into_iter()
                .map(|(then, otherwise)| self.choose(op.operand(0), then, otherwise));
            return Ok(Some(View::from_numbers(&Vec::from_iter(chosen))));
        }
        let derive = match op.name() {
            ops::memref::CAST | ops::memref::MEMORY_SPACE_CAST => {
                |_: &mut Self, _, _: &mut _| Ok(())
            }
            ops::memref::SUBVIEW => Self::subview,
            ops::memref::REINTERPRET_CAST => Self::reinterpret,
            ops::memref::TRANSPOSE => Self::transpose,
            ops::memref::COLLAPSE_SHAPE => Self::collapse,
            ops::memref::EXPAND_SHAPE => Self::expand,
            ops::memref::RESHAPE => Self::reshape,
            ops::memref::VIEW => Self::retype_bytes,
            _ => return Ok(None),
        };
        let mut view = View::clone(&*self.view(op.operand(0))?);
        view.corner = None;
        derive(self, op, &mut view)?;
        Ok(Some(view))
    }

    fn subview(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let given = self.expect(StridedView::of(op))?;
        let (offsets, (result, _)) =
            (self.mixed_list(&given.offsets)?, self.memref_type(op.result().ty())?);
        if given.strides.iter().all(|step| matches!(step, Mixed::Static(1)))
            && result.sizes.len() == offsets.len()
        {
            let whole = self.position(view, &offsets);
            view.corner = Some((std::mem::replace(&mut view.offset, whole), offsets));
        } else {
            view.offset = self.position(view, &offsets);
        }
        let (mut sizes, mut strides) = (Vec::new(), Vec::new());
        for (dimension, kept) in given.kept(&result).into_iter().enumerate() {
            if kept {
                let step = self.mixed(given.strides[dimension])?;
                sizes.push(self.mixed(given.sizes[dimension])?);
                strides.push(self.emit.binary(Binary::IMul, view.strides[dimension], step));
            }
        }
        (view.sizes, view.strides) = (sizes, strides);
        Ok(())
    }

    fn reinterpret(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let given = self.expect(StridedView::of(op))?;
        self.memref_type(op.result().ty())?;
        view.offset = self.mixed(self.expect(given.offsets.first().copied())?)?;
        (view.sizes, view.strides) =
            (self.mixed_list(&given.sizes)?, self.mixed_list(&given.strides)?);
        Ok(())
    }

    fn transpose(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let order =
            self.expect(op.attribute("permutation").and_then(|map| map.to_permutation()))?;
        (view.sizes, view.strides) =
            order.into_iter().map(|from| (view.sizes[from], view.strides[from])).unzip();
        Ok(())
    }

    fn retype_bytes(&mut self, op: Op<'c>, view: &mut View<'c>) -> Result<()> {
        let mut operands = self.indices(op, 1)?.into_iter();
        let shift = self.expect(operands.next())?;
        let start = self.emit.binary(Binary::IAdd, view.start, shift);
        let alignment = self.start_alignment(op.operand(0), view).min(self.shift_alignment(op));
        let fresh = self.whole_view(0, op.result().ty(), &mut operands, &mut std::iter::empty())?;
        *view = View { variable: view.variable, start, start_alignment: Some(alignment), ..fresh };
        Ok(())
    }

    /// `dim`, `rank` and `extract_strided_metadata`.
    pub(super) fn query(&mut self, op: Op<'c>) -> Result<()> {
        let (view, word) = (self.view(op.operand(0))?, self.emit.word);
        let mut results = op.results();
        let answers = match op.name() {
            ops::memref::RANK => vec![word.known(view.sizes.len() as i64)],
            ops::memref::DIM => {
                let which = self.index(op.operand(1))?;
                let mut size = word.known(0);
                for (dimension, &candidate) in (0..).zip(&view.sizes) {
                    size = match which.known() {
                        Some(known) if known == dimension => candidate,
                        Some(_) => size,
                        None => {
                            let is_this = self.emit.compare(
                                ops::spirv::I_EQUAL,
                                which,
                                which.like(dimension),
                            );
                            self.choose(is_this, candidate, size)
                        }
                    };
                }
                vec![size]
            }
            _ => {
                let base = View::from_numbers(&[view.variable, view.start, word.known(0)]);
                let base = View { start_alignment: view.start_alignment, ..base };
                self.views.insert(self.expect(results.next())?, Rc::new(base));
                view.numbers().skip(2).collect()
            }
        };
        for (result, answer) in results.zip(answers).filter(|(result, _)| result.is_used()) {
            result.replace_with(self.as_index(answer, result.ty()));
        }
        Ok(())
    }
}
