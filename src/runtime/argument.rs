//! Converts between the arrays that callers have and the types that a program declares.
//!
//! An array is passed as it is if its bytes are already right. Otherwise the callee gets a
//! converted copy, and what it writes there is copied back:
//!
//! ```text
//! float32[4] for memref<4xf32>       the array itself
//! int64[4]   for memref<4xindex>     a copy in 32 bits, if each number fits
//! float64    for f16                 the nearest f16
//! float64[4] for memref<4xf32>       an error
//! ```

use super::array::{Array, shape_text};
use super::device::Device;
use super::dtype::Dtype;
use super::error::{ErrorKind, Result};
use crate::program::code::{Parameter, Shaped};
use crate::program::element::{Element, Lane};

/// The arguments of one call.
pub struct Arguments<'a> {
    /// What the callee is given, in the types that it declares.
    pub passed: Vec<Array>,
    /// Each array that was copied, its copy, and the [`Array::version`] of the copy before the
    /// call.
    copies: Vec<(&'a Array, Array, u64)>,
}

impl<'a> Arguments<'a> {
    /// Checks and converts the `given` arrays. A parameter of `None` takes any array as it is.
    /// `callee` is the name for errors.
    pub fn new<'p>(
        device: &Device,
        callee: &str,
        parameters: impl ExactSizeIterator<Item = Option<&'p Parameter>>,
        given: &[&'a Array],
    ) -> Result<Self> {
        if parameters.len() != given.len() {
            let (count, texts) = (
                parameters.len(),
                parameters.map(|it| it.map_or("?".into(), |it| type_text(&it.ty))),
            );
            let list = if count > 0 {
                format!(" ({})", Vec::from_iter(texts).join(", "))
            } else {
                String::new()
            };
            let (plural, given) = (if count == 1 { "" } else { "s" }, given.len());
            return Err(ErrorKind::Input.because(format_args!(
                "{callee} takes {count} argument{plural}{list}, and was given {given}"
            )));
        }
        let mut arguments = Self { passed: Vec::new(), copies: Vec::new() };
        for (number, (parameter, &array)) in parameters.zip(given).enumerate() {
            let passed = match parameter {
                _ if !array.memory.device.is_same_as(device) => {
                    Err(ErrorKind::Input.because("is on another device"))
                }
                Some(parameter) => arguments.pass(array, parameter),
                None => Ok(array.clone()),
            };
            arguments.passed.push(
                passed
                    .map_err(|error| error.about(format_args!("argument {number} of {callee}")))?,
            );
        }
        Ok(arguments)
    }

    /// Returns the array that the callee gets for one parameter.
    fn pass(&mut self, array: &'a Array, Parameter { ty, is_value }: &Parameter) -> Result<Array> {
        let (given, wanted) = (array.element, ty.element);
        let mismatch = || {
            let hint = Dtype::standing_for(wanted).filter(|it| it.0.element() != wanted);
            let hint = hint.map_or(String::new(), |(dtype, _)| format!(", as {dtype}"));
            let given = shape_text(array.sizes.iter().map(Some), given);
            ErrorKind::Input
                .because(format_args!("must be {}{hint}, and is {given}", type_text(ty)))
        };
        // Dimensions past the parameter's rank hold the lanes of a vector element.
        let (sizes, lane_sizes) =
            array.sizes.split_at_checked(ty.sizes.len()).ok_or_else(mismatch)?;
        let has_lanes = match Dtype::standing_for(wanted).ok_or_else(mismatch)? {
            (_, Some(lanes)) => given.lanes() == 1 && lane_sizes.iter().product::<i64>() == lanes,
            (_, None) => given.grouping == wanted.grouping && lane_sizes.is_empty(),
        };
        let has_sizes =
            ty.sizes.iter().zip(sizes).all(|(claim, size)| claim.is_none_or(|it| it == *size));
        if !(has_sizes && has_lanes && stands_for(given.lane, wanted.lane, *is_value)) {
            return Err(mismatch());
        }

        let same = Array { element: wanted, ..array.clone() };
        let has_same_bits = given.lane.bits() == wanted.lane.bits()
            && given.bits() == wanted.bits()
            && (given.lane == wanted.lane || !is_value);
        if has_same_bits && lane_sizes.is_empty() && same.has_type(ty) {
            return Ok(same);
        }
        // An array that is passed twice has one copy, so that the two arguments still alias.
        if let Some((_, copy, _)) = self
            .copies
            .iter()
            .find(|it| std::ptr::eq(it.0, array) && it.1.element == wanted && it.1.has_type(ty))
        {
            return Ok(copy.clone());
        }
        let convert = |bits| {
            convert(given.lane, bits, wanted.lane, *is_value).ok_or_else(|| {
                ErrorKind::Input.because(format_args!(
                    "has {}, which does not fit in {}",
                    given.lane.to_integer(bits),
                    wanted.lane
                ))
            })
        };
        let lanes = array.lanes()?.into_iter().map(convert).collect::<Result<Vec<_>>>()?;
        let copy = Array::allocate(&array.memory.device, ty, sizes.into())?;
        copy.set_lanes(lanes)?;
        self.copies.push((array, copy.clone(), copy.version()));
        Ok(copy)
    }

    /// Updates each array whose copy the callee may have written. Call it after the callee has
    /// returned.
    pub fn copy_back(self) -> Result<()> {
        let written =
            self.copies.into_iter().filter(|(_, copy, version)| copy.version() != *version);
        written.into_iter().try_for_each(|(array, copy, _)| widen(&copy, array))
    }
}

fn type_text(ty: &Shaped) -> String {
    shape_text(ty.sizes.iter().copied(), ty.element)
}

/// Returns whether lanes of the type `given` may be passed for those of `wanted`. A single number
/// is converted freely, as in a call of a Python function, but an array must have the right type.
fn stands_for(given: Lane, wanted: Lane, is_value: bool) -> bool {
    let usual = Dtype::standing_for(wanted.into()).map(|it| it.0.element().lane);
    match (given, wanted) {
        _ if usual == Some(given) => true,
        (_, Lane::OtherFloat(_)) => false,
        _ if is_value => given.is_integer() || wanted.is_common_float(),
        (Lane::F32 | Lane::Unsigned(16), Lane::BF16) | (Lane::Int(32), Lane::Index) => true,
        _ => {
            given.is_integer()
                && wanted.is_integer()
                && usual.is_some_and(|it| it.bits() == given.bits())
        }
    }
}

/// Converts one lane, or returns `None` if it does not fit. In an array, an integer that is given
/// for a float holds that float's bits.
fn convert(given: Lane, bits: u64, wanted: Lane, is_value: bool) -> Option<u64> {
    if given.is_common_float() {
        return Some(if given == wanted { bits } else { wanted.round(given.to_float(bits)) });
    }
    let (number, width) = (given.to_integer(bits), wanted.bits());
    let range = match wanted {
        _ if is_value && wanted.is_common_float() => return Some(wanted.round_integer(number)),
        Lane::Index => i32::MIN.into()..1 << 31,
        // An integer fits if it does as either a signed or an unsigned number.
        _ => -1 << (width - 1)..1 << width,
    };
    range.contains(&number).then(|| wanted.wrap(number as u64))
}

/// Copies one array into another, whose lanes can hold every value of the first's.
fn widen(from: &Array, to: &Array) -> Result<()> {
    let (old, new) = (from.element.lane, to.element.lane);
    to.set_lanes(from.lanes()?.into_iter().map(|bits| match new {
        _ if old == new => bits,
        _ if new.is_common_float() => new.round(old.to_float(bits)),
        Lane::Unsigned(_) => bits,
        _ => new.wrap(old.to_integer(bits) as u64),
    }))
}

/// Returns a program's result as an array of a [`Dtype`], which is a widened copy if its element
/// type is not one. A view that reaches outside its memory is a fault.
pub fn for_caller(array: Array) -> Result<Array> {
    let too_wide = || {
        ErrorKind::Unsupported
            .because(format_args!("no array can hold a result of {}", array.element))
    };
    let (dtype, lanes) = Dtype::standing_for(array.element).ok_or_else(too_wide)?;
    array.extent()?;
    if dtype.element() == array.element {
        return Ok(array);
    }
    let sizes = array.sizes.iter().copied().chain(lanes).collect();
    let wide = Array::new(&array.memory.device, dtype.element(), sizes)?;
    widen(&array, &wide).map(|()| wide)
}

impl Array {
    /// Returns a `float32` copy of an array of `bfloat16`, which NumPy lacks. Any other array is
    /// returned as it is.
    pub fn without_bfloat16(&self) -> Result<Self> {
        if self.element.lane != Lane::BF16 {
            return Ok(self.clone());
        }
        let wide = Self::new(&self.memory.device, Element::from(Lane::F32), self.sizes.clone())?;
        widen(self, &wide).map(|()| wide)
    }
}
