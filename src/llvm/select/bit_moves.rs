//! The intrinsics that move the bits of an integer: reversal, byte swaps and funnel shifts.

use super::Selector;
use crate::llvm::ir::Linkage;
use crate::llvm::{BYTE_SWAP, Result};
use crate::spirv::module::{Dialect, Kind, Typed};
use crate::spirv::words::Opcode;

impl Selector<'_, '_> {
    /// By swapping ever larger neighbours.
    pub(super) fn reverse_bits(&mut self, mut value: Typed) -> Result<Typed> {
        let widths = std::iter::successors(Some(1_u32), |width| Some(width * 2));
        let bits = self.out.bits(value.ty);
        for width in widths.take_while(|&width| width < bits) {
            let lower_halves = u64::MAX / ((1 << width) + 1);
            let low = self.out.with_number(Opcode::BitwiseAnd, value, lower_halves)?;
            let raised = self.out.with_number(Opcode::ShiftLeftLogical, low, width.into())?;
            let high = self.out.with_number(Opcode::ShiftRightLogical, value, width.into())?;
            let lowered = self.out.with_number(Opcode::BitwiseAnd, high, lower_halves)?;
            value = self.out.binary(Opcode::BitwiseOr, raised, lowered)?;
        }
        Ok(value)
    }

    /// It is a function of its own, by whose name a reader may know it for `llvm.bswap` again.
    pub(super) fn call_byte_swap(&mut self, value: Typed) -> Result<Typed> {
        use Opcode::*;
        let ty = value.ty;
        if !self.byte_swaps.contains_key(&ty) {
            let id = self.out.module.new_id();
            let lanes = Some(self.out.lanes(ty).1).filter(|&lanes| lanes > 1);
            let lanes = lanes.map(|lanes| format!("v{lanes}")).unwrap_or_default();
            let name = format!("{BYTE_SWAP}{lanes}i{}", self.out.bits(ty));
            self.name(id, name.as_bytes());
            // Khronos's reader drops the body, and then needs the linkage of a declaration.
            self.link(id, name.as_bytes(), Linkage::LLVMExternalLinkage, true)?;
            let caller = std::mem::take(&mut self.out.code);
            let signature = self.out.ty(Kind::Other(TypeFunction, [ty, ty].into()))?;
            self.out.statement(Function, &[ty, id, 0, signature])?;
            let (parameter, label) =
                (self.out.op(FunctionParameter, ty, &[])?, self.out.module.new_id());
            self.out.statement(Label, &[label])?;
            let swapped = self.swap_bytes(parameter)?;
            self.out.statement(ReturnValue, &[swapped.id])?;
            self.out.statement(FunctionEnd, &[])?;
            self.body.helpers.0.extend(std::mem::replace(&mut self.out.code, caller).0);
            self.byte_swaps.insert(ty, id);
        }
        self.out.op(FunctionCall, ty, &[self.byte_swaps[&ty], value.id])
    }

    pub fn swap_bytes(&mut self, value: Typed) -> Result<Typed> {
        let (last, mut parts) = (u64::from(self.out.bits(value.ty)) - 8, Vec::new());
        for from in (0..=last).step_by(8) {
            let to = last - from;
            let shift =
                if to > from { Opcode::ShiftLeftLogical } else { Opcode::ShiftRightLogical };
            parts.push((self.out.with_number(shift, value, to.abs_diff(from))?, to));
        }
        // The shifts have cleared all around the outer two.
        for (part, to) in parts.iter_mut().filter(|(_, to)| (8..last).contains(to)) {
            *part = self.out.with_number(Opcode::BitwiseAnd, *part, 0xff << *to)?;
        }
        let merge = |all, &(part, _): &_| self.join_disjoint(all, part);
        parts[1..].iter().try_fold(parts[0].0, merge)
    }

    /// The far half moves in two steps, as one shift by the whole width is undefined.
    pub(super) fn funnel(
        &mut self,
        is_left: bool,
        high: Typed,
        low: Typed,
        amount: Typed,
    ) -> Result<Typed> {
        let (mut near, mut far) =
            ((Opcode::ShiftLeftLogical, high), (Opcode::ShiftRightLogical, low));
        if !is_left {
            std::mem::swap(&mut near, &mut far);
        }
        let last = u64::from(self.out.bits(high.ty) - 1);
        let amount = self.out.with_number(Opcode::BitwiseAnd, amount, last)?;
        let rest = self.out.with_number(Opcode::BitwiseXor, amount, last)?;
        let kept = self.out.binary(near.0, near.1, amount)?;
        let started = self.out.with_number(far.0, far.1, 1)?;
        let entered = self.out.binary(far.0, started, rest)?;
        self.join_disjoint(kept, entered)
    }

    /// NVIDIA's Vulkan driver miscompiles an `or` that swaps the bytes of 16 bits, but not a sum.
    fn join_disjoint(&mut self, a: Typed, b: Typed) -> Result<Typed> {
        let is_at_risk = self.out.dialect == Dialect::Shader && self.out.bits(a.ty) == 16;
        self.out.binary(if is_at_risk { Opcode::IAdd } else { Opcode::BitwiseOr }, a, b)
    }
}
