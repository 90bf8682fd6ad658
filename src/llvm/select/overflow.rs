//! The intrinsics on integers that saturate or tell of overflow, and all those on `i1`.

use super::Selector;
use crate::llvm::Result;
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::{Id, Opcode};

impl Selector<'_, '_> {
    /// The wrapped result, and whether it has wrapped.
    pub(super) fn with_overflow(&mut self, name: &str, a: Typed, b: Typed) -> Result<[Typed; 2]> {
        use Opcode::*;
        if self.out.dialect == Dialect::Shader && matches!(name, "uadd" | "usub") {
            let opcode = if name == "uadd" { IAddCarry } else { ISubBorrow };
            let ty = self.out.ty(Kind::Struct([a.ty; 2].into()))?;
            let pair = self.out.op(opcode, ty, &[a.id, b.id])?;
            let (result, carry) = (self.out.extract(pair, &[0])?, self.out.extract(pair, &[1])?);
            return Ok([result, self.out.test_number(INotEqual, carry, 0)?]);
        }
        let opcode = match &name[1..] {
            "add" => IAdd,
            "sub" => ISub,
            _ => IMul,
        };
        let result = self.out.binary(opcode, a, b)?;
        let has_wrapped = match name {
            "uadd" => self.out.test(ULessThan, &[result, a])?,
            "usub" => self.out.test(ULessThan, &[a, b])?,
            "sadd" | "ssub" => {
                let has_fallen = self.out.test(SLessThan, &[result, a])?;
                let should_fall = self.out.test_number(
                    if name == "sadd" { SLessThan } else { SGreaterThan },
                    b,
                    0,
                )?;
                self.out.test(LogicalNotEqual, &[has_fallen, should_fall])?
            }
            "umul" => self
                .math("u_mul_hi", &[a, b])
                .and_then(|high| self.out.test_number(INotEqual, high, 0))?,
            _ => {
                let signs = self.out.with_number(
                    ShiftRightArithmetic,
                    result,
                    (self.out.bits(a.ty) - 1).into(),
                )?;
                self.math("s_mul_hi", &[a, b])
                    .and_then(|high| self.out.test(INotEqual, &[high, signs]))?
            }
        };
        Ok([result, has_wrapped])
    }

    /// It has overflowed if shifting back gives another number.
    pub(super) fn saturating_shift(
        &mut self,
        is_signed: bool,
        value: Typed,
        count: Typed,
    ) -> Result<Typed> {
        use Opcode::*;
        let shifted = self.out.binary(ShiftLeftLogical, value, count)?;
        let back = self.out.binary(
            if is_signed { ShiftRightArithmetic } else { ShiftRightLogical },
            shifted,
            count,
        )?;
        let (fits, last) =
            (self.out.test(IEqual, &[back, value])?, u64::from(self.out.bits(value.ty) - 1));
        let limit = if is_signed {
            let signs = self.out.with_number(ShiftRightArithmetic, value, last)?;
            self.out.with_number(BitwiseXor, signs, (1 << last) - 1)?
        } else {
            self.out.number(value.ty, u64::MAX)?
        };
        self.out.select(fits, shifted, limit)
    }

    /// An intrinsic on `i1`, in which true is 1, or -1 where it has a sign.
    pub(super) fn on_bools(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        use Opcode::*;
        let (a, b) = (arguments[0], arguments[arguments.len().min(2) - 1]);
        let mut only = |a, b| {
            self.out.test(LogicalNot, &[b]).and_then(|it| self.out.binary(LogicalAnd, a, it))
        };
        let made = match name {
            "abs" | "ctpop" | "bitreverse" | "fshl" | "sshl.sat" | "ushl.sat" => Ok(a),
            "fshr" => Ok(b),
            "usub.sat" | "ssub.sat" => only(a, b),
            "usub.with.overflow" | "ssub.with.overflow" => {
                let members = [only(b, a)?, self.out.binary(LogicalNotEqual, a, b)?];
                self.out.build_struct(ty, &[members[1], members[0]])
            }
            "ctlz" | "cttz" => self.out.test(LogicalNot, &[a]),
            "umax" | "smin" | "uadd.sat" | "sadd.sat" => self.out.binary(LogicalOr, a, b),
            "umin" | "smax" => self.out.binary(LogicalAnd, a, b),
            "uadd.with.overflow" | "sadd.with.overflow" | "umul.with.overflow"
            | "smul.with.overflow" => {
                let both = self.out.binary(LogicalAnd, a, b)?;
                let members = match &name[..4] {
                    "umul" => [both, self.out.number(a.ty, 0)?],
                    "smul" => [both, both],
                    _ => [self.out.binary(LogicalNotEqual, a, b)?, both],
                };
                self.out.build_struct(ty, &members)
            }
            "scmp" | "ucmp" => {
                let truth = if name == "scmp" { u64::MAX } else { 1 };
                let words = [self.bool_as_word(a, truth)?, self.bool_as_word(b, truth)?];
                self.computation(name, ty, &words)
            }
            _ => return Ok(None),
        };
        made.map(Some)
    }
}
