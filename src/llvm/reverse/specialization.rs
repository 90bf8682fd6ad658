//! Implements `--spec-const`, which gives specialization constants their values, and
//! `--spec-const-info`, which lists them.
//!
//! An entry such as `3:i32:2` sets the constant whose `SpecId` is 3. It is checked against the
//! constants that the binary declares. Upstream's tests check the text of each message.

use khronos::Decoration;
use rustc_hash::FxHashMap;

use super::text::nearest_half;
use crate::Error;
use crate::spirv::words::{Binary, Opcode};

/// The bits that constants are to have, by their `SpecId`s.
pub type Specialization = FxHashMap<u32, u64>;

/// The types that the option can name.
const TYPES: [&str; 8] = ["i1", "i8", "i16", "i32", "i64", "f16", "f32", "f64"];

/// Returns each scalar constant's `SpecId`, and its type as the option spells it.
fn constants(binary: &Binary) -> Vec<(u32, &'static str)> {
    let (mut numbers, mut types, mut all) =
        (FxHashMap::default(), FxHashMap::default(), Vec::new());
    for instruction in binary.instructions(binary.extent()) {
        use Opcode::*;
        match (instruction.opcode(), instruction.words) {
            (Decorate, &[id, kind, number]) if kind == Decoration::SpecId as u32 => {
                _ = numbers.insert(id, number)
            }
            (TypeBool, &[id]) => _ = types.insert(id, "i1".into()),
            (TypeInt, &[id, bits, _]) => _ = types.insert(id, format!("i{bits}")),
            (TypeFloat, &[id, bits, ..]) => _ = types.insert(id, format!("f{bits}")),
            (SpecConstant | SpecConstantTrue | SpecConstantFalse, [ty, id, ..]) => {
                let ty = TYPES.into_iter().find(|name| types.get(ty).is_some_and(|it| it == name));
                all.extend(numbers.get(id).copied().zip(ty));
            }
            _ => {}
        }
    }
    all
}

/// Returns the width of one of the [`TYPES`].
fn bits_of(ty: &str) -> u32 {
    ty[1..].parse().expect("each type ends in its width")
}

/// Returns the text of `--spec-const-info`.
pub fn describe(binary: &Binary) -> String {
    let all = constants(binary);
    let line = |(id, ty): &(u32, &str)| {
        format!("Spec const id = {id}, size in bytes = {}, type = {ty}\n", bits_of(ty).div_ceil(8))
    };
    format!("Number of scalar specialization constants in the module = {}\n", all.len())
        + &String::from_iter(all.iter().map(line))
}

/// Parses the text of `--spec-const`, whose entries are separated by spaces.
pub fn parse(text: &str, binary: &Binary) -> Result<Specialization, Error> {
    // The option is rarely given, and finding the constants takes a pass over the binary.
    if text.trim().is_empty() {
        return Ok(Specialization::default());
    }
    let declared = FxHashMap::from_iter(constants(binary));
    let entry = |entry: &str| {
        let [id, ty, value] = Vec::from_iter(entry.split(':'))[..] else {
            return Err(invalid!(
                "Invalid format of -spec-const option: \"{entry}\". Expected format: -spec-const \
                 \"<id1:type1:value1 id2:type2:value2 ...>\""
            ));
        };
        let bad_field = |part, cause| {
            invalid!("Invalid {part} for '-spec-const' option! In \"{entry}\": {cause}")
        };
        let id: u32 = id
            .parse()
            .map_err(|_| bad_field("id", format!("\"{id}\" must be a 32-bit unsigned integer")))?;
        let own = declared.get(&id).ok_or_else(|| {
            invalid!("CL_INVALID_SPEC_ID. \"{entry}\": There is no specialization constant with id = {id} in the SPIR-V module.")
        })?;
        if !TYPES.contains(&ty) {
            return Err(bad_field(
                "type",
                format!("\"{ty}\" - is not allowed type. Allowed types are: {}", TYPES.join(", ")),
            ));
        }
        let [size, own_size] = [ty, own].map(|it| bits_of(it).div_ceil(8));
        let kind = if ty.starts_with('i') { "integer" } else { "floating point" };
        let bits = number(value, ty).ok_or_else(|| {
            bad_field(
                "value",
                format!("can't convert \"{value}\" to {}-bit {kind} number", bits_of(ty)),
            )
        })?;
        if size != own_size {
            return Err(invalid!(
                "CL_INVALID_VALUE. In \"{entry}\": Size of type {ty} ({size} bytes) does not match the size of the \
                 specialization constant in the module ({own_size} bytes)"
            ));
        }
        Ok((id, bits))
    };
    text.split_whitespace().map(entry).collect()
}

/// Returns the bits of a number of the type `ty`, unless the text is no number or does not fit. In
/// hexadecimal, a float is given by its bits.
fn number(text: &str, ty: &str) -> Option<u64> {
    let bits = bits_of(ty);
    if ty.starts_with('i') {
        let number = text
            .strip_prefix("0x")
            .map_or_else(|| text.parse(), |it| i128::from_str_radix(it, 16))
            .ok()?;
        // The number may be in either the signed or the unsigned range of the type.
        return (-1 << (bits - 1)..1 << bits)
            .contains(&number)
            .then_some(number as u64 & u64::MAX >> (64 - bits));
    }
    if let Some(digits) = text.strip_prefix("0x") {
        // This checks that it fits in `bits` bits, without a shift by 64.
        return u64::from_str_radix(digits, 16).ok().filter(|it| it >> (bits - 1) <= 1);
    }
    let (wide, single) = (text.parse::<f64>().ok()?, text.parse::<f32>().ok()?);
    let half = nearest_half(wide);
    let (rounded, is_finite) = match bits {
        16 => (half.to_bits().into(), half.is_finite()),
        32 => (single.to_bits().into(), single.is_finite()),
        _ => (wide.to_bits(), wide.is_finite()),
    };
    // Only a word such as `inf` may give what is not finite.
    (is_finite || !text.contains(|it: char| it.is_ascii_digit())).then_some(rounded)
}
