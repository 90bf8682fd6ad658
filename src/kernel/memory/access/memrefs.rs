//! The view of each memref that has been lowered so far.
//!
//! An op that makes a memref records its view here. An op that accesses one looks the view up, and
//! turns its indices into an [`Address`].

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::address::Address;
use super::cells::no_storage;
use super::check::{BoundsChecks, check_bounds};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::element::element_of;
use crate::kernel::memory::variables::Variables;
use crate::kernel::memory::view::{View, linearize, whole_view};
use crate::mlir::{Op, Type, Value};
use crate::passes::emitter::Int;

/// The memrefs of a module: their variables, and the view of each.
pub struct Memrefs<'c> {
    pub variables: Variables<'c>,
    views: FxHashMap<Value<'c>, Rc<View<'c>>>,
    /// None unless the module asks for its accesses to be checked.
    checks: Option<BoundsChecks<'c>>,
}

impl<'c> Memrefs<'c> {
    pub fn new(module: Op<'c>, variables: Variables<'c>) -> Self {
        Self { variables, views: FxHashMap::default(), checks: BoundsChecks::of(module) }
    }

    /// Whether accesses get bounds checks.
    pub fn is_checked(&self) -> bool {
        self.checks.is_some()
    }

    pub fn view(&self, cx: &Cursor<'_, 'c>, memref: Value<'c>) -> Result<Rc<View<'c>>> {
        self.views.get(&memref).cloned().ok_or_else(|| no_storage(cx))
    }

    pub fn set_view(&mut self, memref: Value<'c>, view: Rc<View<'c>>) {
        self.views.insert(memref, view);
    }

    /// Returns the view of all of `origin`'s variable, as a memref of type `ty`. `sizes` supplies
    /// the dynamic sizes, and `layout` the dynamic offset and strides.
    pub fn origin_view(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        origin: Value<'c>,
        ty: Type<'c>,
        sizes: &mut impl Iterator<Item = Int<'c>>,
        layout: &mut impl Iterator<Item = Int<'c>>,
    ) -> Result<Rc<View<'c>>> {
        let variable = cx.expect(self.variables.of_origin(origin))?.number;
        let view = whole_view(cx, cx.emit.word.known(variable as i64), ty, sizes, layout)?;
        let element = element_of(cx, ty)?;
        if let Some(checks) = &mut self.checks {
            checks.record_extent(cx, variable, &view, element.bits());
        }
        Ok(Rc::new(view))
    }

    /// Returns the address of the element of `memref` at `indices`.
    pub fn address(
        &self,
        cx: &mut Cursor<'_, 'c>,
        memref: Value<'c>,
        indices: &[Int<'c>],
    ) -> Result<Address<'c>> {
        self.address_in(cx, memref, self.view(cx, memref)?, indices)
    }

    /// Works like [`Self::address`], but uses `view` in place of the memref's own view.
    pub fn address_in(
        &self,
        cx: &mut Cursor<'_, 'c>,
        memref: Value<'c>,
        view: Rc<View<'c>>,
        indices: &[Int<'c>],
    ) -> Result<Address<'c>> {
        let (element, mut position) = (element_of(cx, memref.ty())?, linearize(cx, &view, indices));
        if let Some(checks) = &self.checks {
            let extent = checks.extent_of(cx, &self.variables, &view, element.bits());
            position = check_bounds(cx, &view, indices, position, extent);
        }
        Ok(Address::new(cx, &self.variables, memref, view, element, position))
    }
}
