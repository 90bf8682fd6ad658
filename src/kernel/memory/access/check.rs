//! Bounds checks, for `spirvane run --check`.
//!
//! An access outside its memref is logged as a fault, and goes to position zero instead, so that
//! the kernel can continue safely:
//!
//! ```text
//! memref.load %m[%i] : memref<8xf32>      if !(%i < 8) { gpu.printf "index %d is outside ..." }
//!                                         load @m[%i < 8 ? %i : 0]
//! ```
//!
//! Each index is checked against its dimension. A subview can itself reach outside its buffer, so
//! the position is also checked against the *extent* of the variable, where that is known.

use rustc_hash::FxHashMap;

use crate::kernel::log::{CHECK, FAULT};
use crate::kernel::memory::cursor::Cursor;
use crate::kernel::memory::variables::Variables;
use crate::kernel::memory::view::{View, linearize};
use crate::mlir::{NewOp, Op, Value, ops};
use crate::passes::emitter::{Binary, Int};
use crate::spirv;

/// The extents that the checks of a module compare with.
pub struct BoundsChecks<'c> {
    /// The extent of each variable, by function and variable number. It is None if the module has a
    /// `memref.reinterpret_cast`, which may rightly reach past an argument's own shape. Then no
    /// access is checked against an extent.
    extents: Option<FxHashMap<(Op<'c>, usize), Extent<'c>>>,
}

/// The size of a variable, as the type of its origin gives it.
struct Extent<'c> {
    elements: Int<'c>,
    element_bits: u32,
}

impl<'c> BoundsChecks<'c> {
    /// Returns None unless `module` asks for checks.
    pub fn of(module: Op) -> Option<Self> {
        module.attribute(CHECK)?;
        let reinterprets = module.walk().any(|op| op.name() == ops::memref::REINTERPRET_CAST);
        Some(Self { extents: (!reinterprets).then(FxHashMap::default) })
    }

    /// Records the extent of the variable of this number. `view` is the whole of it.
    pub fn record_extent(
        &mut self,
        cx: &mut Cursor<'_, 'c>,
        variable: usize,
        view: &View<'c>,
        element_bits: u32,
    ) {
        let last = view.sizes.iter().map(|&size| cx.emit.binary(Binary::IAdd, size, size.like(-1)));
        let last = Vec::from_iter(last);
        let last = linearize(cx, view, &last);
        let elements = cx.emit.binary(Binary::IAdd, last, last.like(1));
        if let Some(extents) = &mut self.extents {
            extents.insert((cx.function, variable), Extent { elements, element_bits });
        }
    }

    /// Returns how many elements of this many bits fit from the start of `view` to the end of its
    /// variable, if that is known.
    pub fn extent_of(
        &self,
        cx: &Cursor<'_, 'c>,
        variables: &Variables<'c>,
        view: &View<'c>,
        bits: u32,
    ) -> Option<Int<'c>> {
        let (extents, number) = (self.extents.as_ref()?, view.variable.known()? as usize);
        let start = 8 * view.start.known()?;
        match extents.get(&(cx.function, number)) {
            Some(extent) if extent.element_bits == bits && start == 0 => Some(extent.elements),
            _ => {
                let size = i64::try_from(variables.get(number).size?).ok()?;
                let elements = (8 * size - start) / i64::from(bits);
                Some(view.start.like(elements.clamp(0, i32::MAX.into())))
            }
        }
    }
}

/// Emits the checks of an access at `indices`. Returns `position`, which is that of `indices`, or
/// zero if any check fails.
pub fn check_bounds<'c>(
    cx: &mut Cursor<'_, 'c>,
    view: &View<'c>,
    indices: &[Int<'c>],
    position: Int<'c>,
    extent: Option<Int<'c>>,
) -> Int<'c> {
    // The offsets of a gather or a scatter may run past the end of a row into later rows, so its
    // last index is not checked against its dimension.
    let is_flat =
        matches!(cx.op.name(), ops::vector::GATHER | ops::vector::SCATTER) && indices.len() > 1;
    let checked = &indices[..indices.len() - usize::from(is_flat)];
    let mut tests = Vec::new();
    for (dimension, (&index, &size)) in checked.iter().zip(&view.sizes).enumerate() {
        let format = format!("index %d is outside dimension {dimension}, of size %d");
        tests.push(require_below(cx, index, size, &format));
    }
    let reach = position.like(matrix_reach(cx).unwrap_or(0));
    let last = cx.emit.binary(Binary::IAdd, position, reach);
    if let Some(extent) = extent {
        let format = "the access reaches element %d of a buffer that has %d";
        tests.push(require_below(cx, last, extent, format));
    }
    let and = |a, b| cx.emit.op(ops::spirv::LOGICAL_AND, &[a, b], cx.emit.bool);
    let Some(is_inside) = tests.into_iter().reduce(and) else { return position };
    let operands = [is_inside, cx.emit.value(position), cx.emit.value(position.like(0))];
    cx.emit.word.of(cx.emit.op(ops::spirv::SELECT, &operands, cx.emit.word.ty))
}

/// Returns the distance from the first element to the last, if the current op loads or stores a
/// cooperative matrix.
fn matrix_reach(cx: &Cursor) -> Option<i64> {
    let leading = cx.op.integer("leadDimension")?;
    let text = cx.op.value_types().find_map(|ty| match cx.context.spirv_type(ty) {
        Ok(spirv::Type::CooperativeMatrix(_, text)) => Some(text),
        _ => None,
    })?;
    // The text starts like `!spirv.coopmatrix<16x8xf16`, with the rows and then the columns.
    let mut sizes = text.split(['<', 'x']).filter_map(|size| size.parse::<i64>().ok());
    let (rows, columns) = (sizes.next()?, sizes.next()?);
    let (outer, inner) =
        if cx.op.attribute("transpose").is_some() { (columns, rows) } else { (rows, columns) };
    Some((outer - 1).checked_mul(leading)? + inner - 1)
}

/// Logs a fault unless `number < limit`, and returns that condition. `format` prints the two.
fn require_below<'c>(
    cx: &mut Cursor<'_, 'c>,
    number: Int<'c>,
    limit: Int<'c>,
    format: &str,
) -> Value<'c> {
    let holds = cx.emit.compare(ops::spirv::U_LESS_THAN, number, limit);
    let operands = [number, limit].map(|it| cx.emit.value(it));
    let [inside, outside] = [cx.emit.new_block(&[]), cx.emit.new_block(&[])];
    cx.emit.insert(NewOp::new(ops::scf::IF, &[holds]).regions(&[inside, outside]));
    cx.within(inside, |cx| cx.yield_values(&[]));
    cx.within(outside, |cx| {
        let format = [("format", cx.context.string(format))];
        let print = cx.emit.insert(NewOp::new(ops::gpu::PRINTF, &operands).attributes(&format));
        print.set_attribute(FAULT, cx.context.unit());
        cx.yield_values(&[]);
    });
    holds
}
