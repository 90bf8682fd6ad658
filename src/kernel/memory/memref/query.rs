//! Lowers the ops that ask for the rank, sizes, strides or offset of a memref.
//!
//! The answers are numbers of its view, so each result is replaced by a constant or by a value that
//! has been computed already. The exception is a `memref.dim` whose index operand is not a
//! constant, which becomes a chain of selects.

use std::rc::Rc;

use crate::kernel::memory::access::Memrefs;
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::kernel::memory::view::View;
use crate::mlir::{Op, ops};
use crate::passes::emitter::Int;

/// Lowers `memref.dim`, `memref.rank` or `memref.extract_strided_metadata`.
pub fn lower_query<'c>(
    cx: &mut Cursor<'_, 'c>,
    memrefs: &mut Memrefs<'c>,
    op: Op<'c>,
) -> Result<()> {
    let (view, word) = (memrefs.view(cx, op.operand(0))?, cx.emit.word);
    let mut results = op.results();
    let answers = match op.name() {
        ops::memref::RANK => vec![word.known(view.sizes.len() as i64)],
        ops::memref::DIM => {
            let which = cx.index(op.operand(1))?;
            vec![size_of_dimension(cx, &view, which)]
        }
        _ => {
            // The results are the base buffer, which has rank 0, then the offset, sizes and
            // strides.
            let base = View::from_numbers(&[view.variable, view.start, word.known(0)]);
            let base = View { start_alignment: view.start_alignment, ..base };
            memrefs.set_view(cx.expect(results.next())?, Rc::new(base));
            view.numbers().skip(2).collect()
        }
    };
    for (result, answer) in results.zip(answers).filter(|(result, _)| result.is_used()) {
        result.replace_with(cx.word_to_index(answer, result.ty()));
    }
    Ok(())
}

/// Returns the size of the dimension `which`, or zero if there is no such dimension.
fn size_of_dimension<'c>(cx: &mut Cursor<'_, 'c>, view: &View<'c>, which: Int<'c>) -> Int<'c> {
    let mut size = which.like(0);
    for (dimension, &candidate) in (0..).zip(&view.sizes) {
        size = match which.known() {
            Some(known) if known == dimension => candidate,
            Some(_) => size,
            None => {
                let is_this = cx.emit.compare(ops::spirv::I_EQUAL, which, which.like(dimension));
                cx.select(is_this, candidate, size)
            }
        };
    }
    size
}
