//! The intrinsics that are pure functions of their arguments.
//!
//! Nothing here sees LLVM's IR: it takes an intrinsic's name and SPIR-V values. So the same code
//! serves a plain call, one lane of a split vector, the carrier of an odd integer, and each step
//! of a reduction. An intrinsic becomes a library function where that has exactly LangRef's
//! meaning, and otherwise a few instructions.
//!
//! ```text
//! llvm.sqrt(%x)                       OpExtInst sqrt %x
//! llvm.smax(%a, %b)                   OpSelect (OpSGreaterThan %a %b) %a %b
//! ```

mod bit_moves;
mod float_classes;
mod overflow;
mod reductions;
mod target_intrinsics;

use khronos::Decoration;

pub use self::bit_moves::swap_bytes;
use self::bit_moves::{bit_reversal, call_byte_swap, funnel_shift};
use self::float_classes::{is_in_class, minimum_or_maximum};
use self::overflow::{intrinsic_on_bools, saturating_shift, three_way_comparison, with_overflow};
use self::reductions::{combine_terms, reduction_terms};
use self::target_intrinsics::target_intrinsic;
use super::conversions::{address_bits, demote};
use super::flavour::Flavour;
use super::helpers::Helpers;
use super::intrinsic_names::unknown_intrinsic;
use super::locals::Locals;
use crate::Error;
use crate::llvm::Result;
use crate::spirv::module::{Convention, Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The intrinsics that have the same name in the library.
const LIBRARY: &str = "acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma \
    ldexp log log10 log2 pow rint round sin sinh sqrt tan tanh trunc";

/// The intrinsics that have another name in the library, with that name and with how many of the
/// intrinsic's arguments it takes. Any further argument is a flag such as `is_zero_poison`.
const RENAMED: [(&str, &str, usize); 14] = [
    ("abs", "s_abs", 1),
    ("ctlz", "clz", 1),
    ("cttz", "ctz", 1),
    ("fmuladd", "mad", 3),
    ("maxnum", "fmax", 2),
    ("minnum", "fmin", 2),
    ("maximumnum", "fmax", 2),
    ("minimumnum", "fmin", 2),
    ("nearbyint", "rint", 1),
    ("roundeven", "rint", 1),
    ("sadd.sat", "s_add_sat", 2),
    ("ssub.sat", "s_sub_sat", 2),
    ("uadd.sat", "u_add_sat", 2),
    ("usub.sat", "u_sub_sat", 2),
];

/// Returns how many of an intrinsic's arguments [`Math`] takes. `None` means all of them.
pub fn argument_count(name: &str) -> Option<usize> {
    RENAMED.iter().find(|it| it.0 == name).map(|it| it.2)
}

/// Emits intrinsics into the function that is being selected.
pub struct Math<'a, 'm> {
    pub out: &'a mut TypedBuilder,
    pub flavour: &'a mut dyn Flavour<'m>,
    /// It holds the variables through which library functions return a second result.
    pub locals: &'a mut Locals<'m>,
    pub helpers: &'a mut Helpers,
}

impl Math<'_, '_> {
    /// Emits the intrinsic that has this stem and returns a `ty`.
    pub fn computation(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Typed> {
        self.known_computation(name, ty, arguments)?.ok_or_else(|| unknown_intrinsic(name))
    }

    /// Emits an intrinsic as [`Self::computation`] does, but returns `None` for an unknown name.
    pub fn known_computation(
        &mut self,
        name: &str,
        ty: Id,
        arguments: &[Typed],
    ) -> Result<Option<Typed>> {
        if let Some(name) = name.strip_prefix("spv.") {
            return target_intrinsic(self.out, self.flavour, name, ty, arguments).map(Some);
        }
        if let Some((operation, (&vector, start))) =
            name.strip_prefix("vector.reduce.").zip(arguments.split_last())
        {
            let terms = reduction_terms(self.out, start, vector)?;
            return self.reduce(operation, terms).map(Some);
        }
        let is_on_bools =
            arguments.first().is_some_and(|it| self.out.lane_kind(it.ty) == Kind::Bool);
        if let ("scmp" | "ucmp", &[a, b]) = (name, arguments) {
            return three_way_comparison(self.out, name == "scmp", ty, a, b).map(Some);
        }
        if is_on_bools {
            return intrinsic_on_bools(self.out, name, ty, arguments);
        }
        if let Some((_, renamed, _)) = RENAMED.iter().find(|it| it.0 == name) {
            return self.library(renamed, arguments).map(Some);
        }
        match self.on_integers(name, ty, arguments)? {
            None => self.on_floats(name, ty, arguments),
            emitted => Ok(emitted),
        }
    }

    /// Combines the terms as `llvm.vector.reduce.OPERATION` does. A start value is the first term.
    pub fn reduce(&mut self, operation: &str, mut terms: Vec<Typed>) -> Result<Typed> {
        let mut combine =
            |a: Typed, b| match combine_terms(self.out, self.flavour, operation, a, b)? {
                Some(combined) => Ok(combined),
                // The reductions `fmaximum` and `fminimum` use `maximum` and `minimum`.
                None => self.computation(operation.trim_start_matches('f'), a.ty, &[a, b]),
            };
        // A float sum or product must be taken in order. The others go in pairs.
        if matches!(operation, "fadd" | "fmul") {
            return terms[1..].iter().try_fold(terms[0], |sum, &term| combine(sum, term));
        }
        while terms.len() > 1 {
            let pairs = terms.chunks(2).map(|pair| match *pair {
                [a, b] => combine(a, b),
                _ => Ok(pair[0]),
            });
            terms = pairs.collect::<Result<_>>()?;
        }
        Ok(terms[0])
    }

    fn library(&mut self, name: &str, arguments: &[Typed]) -> Result<Typed> {
        self.flavour.math_like(self.out, name, arguments)
    }

    /// Emits an intrinsic on integers or pointers, or returns `None` if it is not one.
    fn on_integers(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Option<Typed>> {
        use Opcode::*;
        let out = &mut *self.out;
        let is_shader = out.convention == Convention::Shader;
        let mut choose = |opcode, a, b| {
            let is_first = out.test(opcode, &[a, b])?;
            out.select(is_first, a, b)
        };
        let emitted = match (name, arguments) {
            ("smax", &[a, b]) => choose(SGreaterThan, a, b),
            ("smin", &[a, b]) => choose(SLessThan, a, b),
            ("umax", &[a, b]) => choose(UGreaterThan, a, b),
            ("umin", &[a, b]) => choose(ULessThan, a, b),
            // Adding an offset to the pointer keeps its provenance, which converting the masked
            // integer back to a pointer would lose.
            ("ptrmask", &[pointer, mask]) => {
                let (address, byte) = (address_bits(out, pointer)?, out.ty(Kind::Int(8))?);
                let mask = out.resize(mask, out.pointer_bits, true)?;
                let masked = out.binary(BitwiseAnd, address, mask)?;
                let step = out.binary(ISub, masked, address)?;
                let bytes = out.point_at(pointer, byte)?;
                out.chain(PtrAccessChain, byte, bytes, &[step.id])
            }
            ("sshl.sat" | "ushl.sat", &[value, count]) => {
                saturating_shift(out, name == "sshl.sat", value, count)
            }
            ("bitreverse", &[value]) if !is_shader && out.permits("SPV_KHR_bit_instructions") => {
                out.op(BitReverse, ty, &[value.id])
            }
            ("bitreverse", &[value]) => bit_reversal(out, self.helpers, value),
            ("ctpop", &[value]) => out.op(BitCount, ty, &[value.id]),
            ("bswap", &[value]) if is_shader => swap_bytes(out, value),
            ("bswap", &[value]) => call_byte_swap(out, self.helpers, value),
            ("fshl" | "fshr", &[high, low, amount]) => {
                funnel_shift(out, name == "fshl", high, low, amount)
            }
            (_, &[a, b]) if name.ends_with(".with.overflow") => {
                let operation = name.trim_end_matches(".with.overflow");
                let members = with_overflow(out, self.flavour, operation, a, b)?;
                out.build_struct(ty, &members)
            }
            _ => return Ok(None),
        };
        emitted.map(Some)
    }

    /// Emits an intrinsic on floats, or returns `None` if it is not one.
    fn on_floats(&mut self, name: &str, ty: Id, arguments: &[Typed]) -> Result<Option<Typed>> {
        use Opcode::*;
        let emitted = match (name, arguments) {
            ("maximum" | "minimum", _) if self.out.convention == Convention::Shader => {
                self.library(name, arguments)
            }
            ("maximum" | "minimum", &[a, b]) => {
                minimum_or_maximum(self.out, self.flavour, name == "maximum", a, b)
            }
            // A double near 1 has finite powers whose exponents do not fit in 32 bits.
            ("powi", &[_, exponent])
                if self.out.bits(exponent.ty) > 32 && self.out.bits(ty) > 32 =>
            {
                Err(unsupported!("llvm.powi of a double takes an exponent of at most 32 bits"))
            }
            ("powi" | "ldexp", &[base, exponent]) => {
                let exponent = self.narrow_exponent(exponent)?;
                let exponent = self.out.splat(exponent, ty)?;
                self.library(if name == "powi" { "pown" } else { name }, &[base, exponent])
            }
            _ if LIBRARY.split(' ').any(|known| known == name) => self.library(name, arguments),
            ("lround" | "llround" | "lrint" | "llrint", _) => {
                let whole = self.library(name.trim_start_matches('l'), arguments)?;
                self.out.op(ConvertFToS, ty, &[whole.id])
            }
            ("canonicalize", &[value]) => {
                self.out.float(ty, 1.0).and_then(|one| self.out.binary(FMul, value, one))
            }
            ("fptosi.sat" | "fptoui.sat", &[value]) if self.out.bits(ty) > 1 => {
                let opcode = if name == "fptosi.sat" { ConvertFToS } else { ConvertFToU };
                let integer = self.out.op(opcode, ty, &[value.id])?;
                self.out
                    .decorate(integer.id, Decoration::SaturatedConversion, &[])
                    .map(|()| integer)
            }
            // The library returns the second result through a pointer.
            ("frexp" | "modf" | "sincos", &[value]) => {
                let second = self.out.part_type(ty, &[1])?;
                if name == "frexp" && self.out.bits(second) != 32 {
                    return Err(Error::of_width(self.out.bits(second), "an exponent has 32"));
                }
                let place = self.locals.variable(self.out, second, None)?;
                let first = self.library(name, &[value, place])?;
                let second = self.out.op(Load, second, &[place.id])?;
                self.out.op(CompositeConstruct, ty, &[first.id, second.id])
            }
            ("sincospi", &[value]) => {
                let members = [self.library("sinpi", &[value])?, self.library("cospi", &[value])?];
                self.out.build_struct(ty, &members)
            }
            ("convert.from.fp16" | "convert.to.fp16", &[value])
                if self.out.lanes(value.ty).1 != self.out.lanes(ty).1 =>
            {
                Err(invalid!("llvm.{name} converts only one number"))
            }
            ("convert.from.fp16", &[bits]) => {
                let half = self.out.ty(Kind::Float(16))?;
                self.out.cast(bits, half).and_then(|it| demote(self.out, it, ty))
            }
            ("convert.to.fp16", &[value]) => {
                let half = self.out.ty(Kind::Float(16))?;
                demote(self.out, value, half).and_then(|it| self.out.cast(it, ty))
            }
            ("is.fpclass", &[value, mask]) => {
                is_in_class(self.out, value, self.out.known(mask).unwrap_or(0), ty)
            }
            _ => return Ok(None),
        };
        emitted.map(Some)
    }

    /// Converts an exponent to the 32 bits that the library takes. A wider one is clamped, as the
    /// result has overflowed or vanished by then. It keeps its parity, which decides a power's sign.
    fn narrow_exponent(&mut self, mut exponent: Typed) -> Result<Typed> {
        if self.out.bits(exponent.ty) > 32 {
            let parity = self.out.with_number(Opcode::BitwiseAnd, exponent, 1)?;
            for (name, limit) in [("smax", i32::MIN), ("smin", i32::MAX - 1)] {
                let limit = self.out.number(exponent.ty, i64::from(limit) as u64)?;
                exponent = self.computation(name, exponent.ty, &[exponent, limit])?;
            }
            exponent = self.out.binary(Opcode::BitwiseOr, exponent, parity)?;
        }
        self.out.resize(exponent, 32, true)
    }
}
