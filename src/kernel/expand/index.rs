//! The `index` dialect, which is `arith` under other names.

use super::arith::{self, Rounding};
use super::{Expansion, Rewriter};
use crate::mlir::ops;

pub fn expand<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Expansion<'c> {
    let op = rewriter.source;
    let Some(ty) = op.results().next().map(|result| result.ty()) else { return Ok(None) };
    let operands = Vec::from_iter(op.operands());
    let value = match (op.name().trim_start_matches("index."), &operands[..]) {
        ("constant" | "bool.constant", _) => {
            rewriter.constant(ty, rewriter.expect(op.integer("value"))?)
        }
        ("sizeof", _) => rewriter.constant(ty, rewriter.index_bits.into()),
        (name @ ("casts" | "castu"), &[value]) => {
            let cast =
                if name == "casts" { ops::arith::INDEX_CAST } else { ops::arith::INDEX_CASTUI };
            let value =
                arith::change_signedness(rewriter, value, arith::signless(rewriter, value.ty()));
            let value = rewriter.op(cast, &[value], arith::signless(rewriter, ty));
            arith::change_signedness(rewriter, value, ty)
        }
        ("cmp", &[left, right]) => {
            let predicate = rewriter.context.syntax_of(op, "pred").keyword().parse().ok();
            rewriter.compare(rewriter.expect(predicate)?, left, right)
        }
        ("ceildivs", &[left, right]) => arith::divide(rewriter, Rounding::Up, left, right),
        ("ceildivu", &[left, right]) => arith::divide(rewriter, Rounding::UnsignedUp, left, right),
        ("floordivs", &[left, right]) => arith::divide(rewriter, Rounding::Down, left, right),
        (name, &[left, right]) => match arith_name(name) {
            Some(name) => rewriter.fold(name, left, right),
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(vec![value]))
}

fn arith_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "add" => ops::arith::ADDI,
        "sub" => ops::arith::SUBI,
        "mul" => ops::arith::MULI,
        "divs" => ops::arith::DIVSI,
        "divu" => ops::arith::DIVUI,
        "rems" => ops::arith::REMSI,
        "remu" => ops::arith::REMUI,
        "maxs" => ops::arith::MAXSI,
        "maxu" => ops::arith::MAXUI,
        "mins" => ops::arith::MINSI,
        "minu" => ops::arith::MINUI,
        "and" => ops::arith::ANDI,
        "or" => ops::arith::ORI,
        "xor" => ops::arith::XORI,
        "shl" => ops::arith::SHLI,
        "shrs" => ops::arith::SHRSI,
        "shru" => ops::arith::SHRUI,
        _ => return None,
    })
}
