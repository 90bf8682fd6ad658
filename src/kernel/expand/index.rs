//! The `index` dialect, which is `arith` under other names.

use super::arith::{self, Rounding};
use super::{Expansion, Rewriter};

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
            let cast = if name == "casts" { "arith.index_cast" } else { "arith.index_castui" };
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
        "add" => "arith.addi",
        "sub" => "arith.subi",
        "mul" => "arith.muli",
        "divs" => "arith.divsi",
        "divu" => "arith.divui",
        "rems" => "arith.remsi",
        "remu" => "arith.remui",
        "maxs" => "arith.maxsi",
        "maxu" => "arith.maxui",
        "mins" => "arith.minsi",
        "minu" => "arith.minui",
        "and" => "arith.andi",
        "or" => "arith.ori",
        "xor" => "arith.xori",
        "shl" => "arith.shli",
        "shrs" => "arith.shrsi",
        "shru" => "arith.shrui",
        _ => return None,
    })
}
