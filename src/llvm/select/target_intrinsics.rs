//! The `llvm.spv.` intrinsics that every flavour has.

use khronos::{GroupOperation, PackedVectorFormat, Scope};

use super::Selector;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode, Opcode::*};

/// OpenCL's library has them by the same names.
const LIBRARY: [&str; 9] = [
    "cross",
    "degrees",
    "distance",
    "length",
    "normalize",
    "radians",
    "rsqrt",
    "smoothstep",
    "step",
];

impl Selector<'_, '_> {
    pub(super) fn target_intrinsic(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Typed> {
        match (name, arguments) {
            ("any" | "all", &[value]) => {
                let truths = match self.out.lane_kind(value.ty) {
                    Kind::Bool => value,
                    Kind::Float(_) => self.out.test_number(FOrdNotEqual, value, 0)?,
                    _ => self.out.test_number(INotEqual, value, 0)?,
                };
                let opcode = if name == "any" { Any } else { All };
                if truths.ty == ty { Ok(truths) } else { self.out.op(opcode, ty, &[truths.id]) }
            }
            ("isinf", _) => self.out.test(IsInf, arguments),
            ("isnan", _) => self.out.test(IsNan, arguments),
            ("fdot", &[a, b]) if a.ty == ty => self.out.binary(FMul, a, b),
            ("sdot" | "udot", &[a, b]) if a.ty == ty => self.out.binary(IMul, a, b),
            ("fdot", _) => self.out.op(Dot, ty, &ids(arguments)),
            ("sdot", &[a, b]) => self.integer_dot(SDot, a, b),
            ("udot", &[a, b]) => self.integer_dot(UDot, a, b),
            // The name's `i8packed` has been taken for a type.
            ("dot4add", &[sum, a, b]) => self.packed_dot(SDot, sum, [a, b]),
            ("dot4add.u8packed", &[sum, a, b]) => self.packed_dot(UDot, sum, [a, b]),
            ("lerp", _) => self.flavour.math(self.out, "mix", ty, arguments),
            _ if LIBRARY.contains(&name) => self.flavour.math(self.out, name, ty, arguments),
            _ => match name.strip_prefix("wave.") {
                Some(name) => self.wave(name, ty, arguments),
                None => Err(untyped!(
                    "spirvane has no SPIR-V for the intrinsic llvm.spv.{name} on this target"
                )),
            },
        }
    }

    fn has_dot_product(&self) -> bool {
        self.out.permits("SPV_KHR_integer_dot_product")
    }

    fn integer_dot(&mut self, opcode: Opcode, a: Typed, b: Typed) -> Result<Typed> {
        let (lane, lanes) = self.out.lanes(a.ty);
        if self.has_dot_product() {
            return self.out.op(opcode, lane, &[a.id, b.id]);
        }
        let products = self.out.binary(IMul, a, b)?;
        (1..lanes).try_fold(self.out.extract(products, &[0])?, |sum, at| {
            self.out.extract(products, &[at]).and_then(|it| self.out.binary(IAdd, sum, it))
        })
    }

    fn packed_dot(&mut self, opcode: Opcode, mut sum: Typed, [a, b]: [Typed; 2]) -> Result<Typed> {
        let (is_native, out) = (self.has_dot_product(), &mut *self.out);
        if is_native {
            let product = out.op(
                opcode,
                sum.ty,
                &[a.id, b.id, PackedVectorFormat::PackedVectorFormat4x8Bit as u32],
            )?;
            return out.binary(IAdd, product, sum);
        }
        let extend = if opcode == SDot { ShiftRightArithmetic } else { ShiftRightLogical };
        for shift in [24, 16, 8, 0] {
            let mut byte = |word| {
                out.with_number(ShiftLeftLogical, word, shift)
                    .and_then(|it| out.with_number(extend, it, 24))
            };
            let (a, b) = (byte(a)?, byte(b)?);
            sum = out.binary(IMul, a, b).and_then(|it| out.binary(IAdd, sum, it))?;
        }
        Ok(sum)
    }

    fn wave(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        let by_type = |for_floats, for_integers| {
            if self.out.is_float(ty) { for_floats } else { for_integers }
        };
        let opcode = match name {
            "active.countbits" => GroupNonUniformBallotBitCount,
            "all" => GroupNonUniformAll,
            "any" => GroupNonUniformAny,
            "ballot" => GroupNonUniformBallot,
            "is.first.lane" => GroupNonUniformElect,
            "readlane" => GroupNonUniformShuffle,
            "reduce.max" => by_type(GroupNonUniformFMax, GroupNonUniformSMax),
            "reduce.min" => by_type(GroupNonUniformFMin, GroupNonUniformSMin),
            "reduce.sum" => by_type(GroupNonUniformFAdd, GroupNonUniformIAdd),
            "reduce.umax" => by_type(GroupNonUniformFMax, GroupNonUniformUMax),
            "reduce.umin" => by_type(GroupNonUniformFMin, GroupNonUniformUMin),
            _ => {
                return Err(untyped!(
                    "spirvane has no SPIR-V for the intrinsic llvm.spv.wave.{name} on this target"
                ));
            }
        };
        let (scope, reduce) =
            (self.out.word(Scope::Subgroup as u32)?.id, GroupOperation::Reduce as u32);
        let operands = if opcode == GroupNonUniformBallotBitCount {
            let mask = self.out.ty(Kind::Vector(ty, 4))?;
            vec![scope, reduce, self.wave("ballot", mask, arguments)?.id]
        } else {
            [scope]
                .into_iter()
                .chain(name.starts_with("reduce.").then_some(reduce))
                .chain(ids(arguments))
                .collect()
        };
        self.out.op(opcode, ty, &operands)
    }
}
