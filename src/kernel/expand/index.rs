//! Expands the `index` dialect, which is `arith` under other names.
//!
//! For example, `index.add` becomes `arith.addi`, and `index.casts` becomes `arith.index_cast`. Ops
//! on constants are folded, so that sizes and offsets stay static.

use super::arith::{self, QuotientRounding};
use super::rewriter::{Expansion, Rewriter};
use crate::mlir::ops;

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Expansion<'c> {
    let op = rewriter.source;
    let Some(ty) = op.results().next().map(|result| result.ty()) else { return Ok(None) };
    let operands = Vec::from_iter(op.operands());
    let value = match (op.name(), &operands[..]) {
        (ops::index::CONSTANT | ops::index::BOOL_CONSTANT, _) => {
            rewriter.constant(ty, rewriter.expect(op.integer("value"))?)
        }
        (ops::index::SIZEOF, _) => rewriter.constant(ty, rewriter.index_bits.into()),
        (name @ (ops::index::CASTS | ops::index::CASTU), &[value]) => {
            let cast = if name == ops::index::CASTS {
                ops::arith::INDEX_CAST
            } else {
                ops::arith::INDEX_CASTUI
            };
            let value =
                arith::change_signedness(rewriter, value, arith::signless(rewriter, value.ty()));
            let value = rewriter.op(cast, &[value], arith::signless(rewriter, ty));
            arith::change_signedness(rewriter, value, ty)
        }
        (ops::index::CMP, &[left, right]) => {
            let predicate = rewriter.context.syntax_of(op, "pred").keyword().parse().ok();
            rewriter.compare(rewriter.expect(predicate)?, left, right)
        }
        (ops::index::CEILDIVS, &[left, right]) => {
            arith::divide(rewriter, QuotientRounding::Up, left, right)
        }
        (ops::index::CEILDIVU, &[left, right]) => {
            arith::divide(rewriter, QuotientRounding::UnsignedUp, left, right)
        }
        (ops::index::FLOORDIVS, &[left, right]) => {
            arith::divide(rewriter, QuotientRounding::Down, left, right)
        }
        (name, &[left, right]) => match arith_name(name) {
            Some(name) => rewriter.fold(name, left, right),
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(vec![value]))
}

/// Returns the `arith` op that is the same as a binary op of `index`.
fn arith_name(name: &str) -> Option<&'static str> {
    Some(match name {
        ops::index::ADD => ops::arith::ADDI,
        ops::index::SUB => ops::arith::SUBI,
        ops::index::MUL => ops::arith::MULI,
        ops::index::DIVS => ops::arith::DIVSI,
        ops::index::DIVU => ops::arith::DIVUI,
        ops::index::REMS => ops::arith::REMSI,
        ops::index::REMU => ops::arith::REMUI,
        ops::index::MAXS => ops::arith::MAXSI,
        ops::index::MAXU => ops::arith::MAXUI,
        ops::index::MINS => ops::arith::MINSI,
        ops::index::MINU => ops::arith::MINUI,
        ops::index::AND => ops::arith::ANDI,
        ops::index::OR => ops::arith::ORI,
        ops::index::XOR => ops::arith::XORI,
        ops::index::SHL => ops::arith::SHLI,
        ops::index::SHRS => ops::arith::SHRSI,
        ops::index::SHRU => ops::arith::SHRUI,
        _ => return None,
    })
}
