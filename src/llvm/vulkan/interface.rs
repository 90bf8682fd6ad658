//! Checks the variables that an entry point uses against Vulkan's rules for its interface.
//!
//! Whether an input, an output or a block of push constants is valid depends on the stage and on
//! what else the entry point uses. So [`super::globals`] only records each variable here, and
//! [`super::entry_points`] has them checked once all the code is written. The rules are those of
//! the chapter "Shader Interfaces" in Vulkan's specification.
//!
//! For example, each location has four components of 32 bits, and no two inputs may share one:
//!
//! ```text
//! <2 x float>          Location 0                 takes components 0 and 1 of location 0
//! float                Location 0, Component 2    takes component 2 of location 0
//! [2 x <4 x float>]    Location 1                 takes all of locations 1 and 2
//! float                Location 2                 refused: it overlaps the array
//! ```

use std::ops::Range;

use khronos::{BuiltIn, Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::built_ins;
use super::stages::Stage;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::Global;
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::words::Id;

/// The module's global variables, other than resources, by their ids.
#[derive(Default)]
pub struct Interface<'m>(FxHashMap<Id, Variable<'m>>);

/// What the checks need to know about a global variable.
pub struct Variable<'m> {
    /// The source's variable, or None for a built-in that an intrinsic reads.
    pub global: Option<Global<'m>>,
    pub class: StorageClass,
    /// The type of its content.
    pub ty: Id,
    /// Each is a decoration's number, followed by its operands.
    pub decorations: Vec<Vec<u32>>,
}

/// The locations and components that an input or an output occupies.
struct LocationRange {
    /// Its storage class and its `Index` for dual-source blending. Each pair has its own locations.
    side: (u32, u32),
    locations: Range<u64>,
    components: Range<u64>,
}

/// Returns the built-in that a list of decorations names, if there is one.
pub fn built_in_among(decorations: &[Vec<u32>]) -> Option<BuiltIn> {
    let words = decorations.iter().find(|it| it[0] == Decoration::BuiltIn as u32)?;
    BuiltIn::from_u32(words[1])
}

/// Returns whether a decoration says how a value is interpolated.
pub fn is_interpolation(decoration: u32) -> bool {
    use Decoration::*;
    matches!(Decoration::from_u32(decoration), Some(Flat | NoPerspective | Sample | Centroid))
}

impl Variable<'_> {
    fn built_in(&self) -> Option<BuiltIn> {
        built_in_among(&self.decorations)
    }

    /// Returns the first operand of a decoration, or zero if it takes no operand. Returns None if
    /// the variable does not have the decoration.
    fn decoration(&self, decoration: Decoration) -> Option<u32> {
        let words = self.decorations.iter().find(|it| it[0] == decoration as u32)?;
        Some(words.get(1).copied().unwrap_or(0))
    }

    /// Adds the variable's name to an error.
    fn blame(&self, cause: Error) -> Error {
        self.global.into_iter().fold(cause, Error::in_global)
    }

    /// Refuses the decorations that Vulkan does not allow on such a variable.
    fn check_decorations(&self, stage: Stage) -> Result {
        use Decoration::*;
        use StorageClass::{Input, Output};
        for words in &self.decorations {
            let Some(decoration) = Decoration::from_u32(words[0]) else { continue };
            let is_input_or_output = matches!(self.class, Input | Output);
            let is_allowed = match decoration {
                // VUID-StandaloneSpirv-Flat-04670
                _ if is_interpolation(words[0]) => is_input_or_output,
                // VUID-StandaloneSpirv-Invariant-04677
                BuiltIn | Invariant => is_input_or_output,
                // VUID-StandaloneSpirv-Location-04915
                Location | Component => is_input_or_output && self.built_in().is_none(),
                Index => (stage, self.class) == (Stage::Pixel, Output),
                // VUID-StandaloneSpirv-PerVertexKHR-06777
                PerVertexKHR => (stage, self.class) == (Stage::Pixel, Input),
                // VUID-StandaloneSpirv-DescriptorSet-06491 and InputAttachmentIndex-06678
                DescriptorSet | Binding | InputAttachmentIndex => false,
                _ => true,
            };
            if !is_allowed {
                return Err(invalid!(
                    "Vulkan does not allow {decoration:?} on this variable; take that out of its !spirv.Decorations"
                ));
            }
        }
        Ok(())
    }

    /// Checks an input or an output that is not a built-in, and returns what it occupies.
    fn location_range(&self, out: &TypedBuilder, stage: Stage) -> Result<LocationRange> {
        // VUID-StandaloneSpirv-None-04644
        if stage == Stage::Compute {
            return Err(invalid!(
                "a compute shader has no outputs, and only built-in inputs; use a buffer"
            ));
        }
        // VUID-StandaloneSpirv-Location-04917
        let first = u64::from(self.decoration(Decoration::Location).ok_or_else(|| {
            invalid!("an input or an output needs a Location or a BuiltIn; add one to its !spirv.Decorations")
        })?);
        // VUID-StandaloneSpirv-Input-07290 and OpTypeFloat-10370
        if has_scalar(out, self.ty, &|it| !matches!(it, Kind::Int(16..) | Kind::Float(_))) {
            return Err(invalid!(
                "an input or an output is made of numbers of 16, 32 or 64 bits; use an i32 for a bool or a byte in it"
            ));
        }
        let is_per_vertex = self.decoration(Decoration::PerVertexKHR).is_some();
        // `element` decides the components, and `whole` the number of locations. The array of a
        // PerVertexKHR input has an element for each vertex, and they all share their locations.
        let (element, whole) = match (out.kind(self.ty), is_per_vertex) {
            (Kind::Array(element, _), true) => (element, element),
            // VUID-StandaloneSpirv-Input-06778
            (_, true) => return Err(invalid!("an input with PerVertexKHR must be an array")),
            (Kind::Array(element, _), false) => (element, self.ty),
            _ => (self.ty, self.ty),
        };
        // A component has 32 bits. A struct or a nested array fills its locations.
        let unit = u64::from(out.bits(element).div_ceil(32));
        let count = match out.kind(element) {
            Kind::Array(..) | Kind::Struct(_) => u64::MAX,
            _ => unit * u64::from(out.lanes(element).1),
        };
        let components = match self.decoration(Decoration::Component).map(u64::from) {
            None => 0..count.min(4),
            Some(start) if start.saturating_add(count) <= 4 && start.is_multiple_of(unit) => {
                start..start + count
            }
            // VUID-StandaloneSpirv-Component-04920 to 04923, 07703 and 10583
            Some(start) => {
                return Err(invalid!(
                    "it does not fit at component {start}; give it a location of its own"
                ));
            }
        };
        let side = (self.class as u32, self.decoration(Decoration::Index).unwrap_or(0));
        Ok(LocationRange {
            side,
            locations: first..first.saturating_add(locations(out, whole)),
            components,
        })
    }
}

impl<'m> Interface<'m> {
    pub fn insert(&mut self, id: Id, variable: Variable<'m>) {
        self.0.insert(id, variable);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether one of the `used` variables is this built-in.
    pub fn has_built_in(&self, used: &[Id], built_in: BuiltIn) -> bool {
        used.iter().filter_map(|it| self.0.get(it)).any(|it| it.built_in() == Some(built_in))
    }

    /// Checks the variables that one entry point uses, each alone and all together.
    pub fn check(&self, out: &TypedBuilder, stage: Stage, used: &[Id]) -> Result {
        let mut ranges = Vec::new();
        let (mut seen, mut has_push_constants) = (FxHashSet::default(), false);
        for variable in used.iter().filter_map(|it| self.0.get(it)) {
            let checked = variable.check_decorations(stage).and_then(|()| {
                match (variable.class, variable.built_in()) {
                    // VUID-StandaloneSpirv-OpEntryPoint-09658 and 09659
                    (class, Some(it)) if !seen.insert((class, it)) => {
                        Err(invalid!("another variable is the built-in {it:?} too; use only one"))
                    }
                    (class, Some(it)) => built_ins::check(out, it, stage, class, variable.ty),
                    (StorageClass::Input | StorageClass::Output, None) => {
                        variable.location_range(out, stage).map(|it| ranges.push(it))
                    }
                    // VUID-StandaloneSpirv-OpEntryPoint-06674
                    (StorageClass::PushConstant, _) if has_push_constants => Err(invalid!(
                        "an entry point can use only one variable of push constants; make them one struct"
                    )),
                    _ => Ok(()),
                }
            });
            checked.map_err(|cause| variable.blame(cause))?;
            has_push_constants |= variable.class == StorageClass::PushConstant;
        }
        check_overlaps(ranges)
    }

    /// Decorates as `Flat` the inputs of a pixel shader that have an integer or a double, because
    /// those cannot be interpolated (VUID-StandaloneSpirv-Flat-04744).
    pub fn flatten_inputs(&mut self, out: &mut TypedBuilder, used: &[Id]) -> Result {
        for id in used {
            if let Some(variable) = self.0.get_mut(id)
                && variable.class == StorageClass::Input
                && variable.decoration(Decoration::Flat).is_none()
                && has_scalar(out, variable.ty, &|it| matches!(it, Kind::Int(_) | Kind::Float(64)))
            {
                out.decorate(*id, Decoration::Flat, &[])?;
                variable.decorations.push(vec![Decoration::Flat as u32]);
            }
        }
        Ok(())
    }
}

/// Refuses variables that share a component (VUID-StandaloneSpirv-OpEntryPoint-08721 and 08722).
/// Clang makes such variables, because it counts one location for each, however many it needs.
fn check_overlaps(mut ranges: Vec<LocationRange>) -> Result {
    ranges.sort_by_key(|it| (it.side, it.locations.start));
    for (at, LocationRange { side, locations, components }) in ranges.iter().enumerate() {
        let later = ranges[at + 1..].iter();
        let mut sharing =
            later.take_while(|it| it.side == *side && it.locations.start < locations.end);
        let overlaps = |it: &&LocationRange| {
            it.components.start < components.end && components.start < it.components.end
        };
        let Some(other) = sharing.find(overlaps) else { continue };
        let (first, next) = (locations.start, other.locations.start);
        let cause = match first == next {
            true => format!("two variables are at location {first}"),
            false => format!(
                "the variable at location {first} needs {} locations, but another is at {next}",
                locations.end - first
            ),
        };
        return Err(invalid!("{cause}; give each a [[vk::location]], or split it into vectors"));
    }
    Ok(())
}

/// Returns whether `is_wanted` picks any scalar in a type.
fn has_scalar(out: &TypedBuilder, ty: Id, is_wanted: &dyn Fn(Kind) -> bool) -> bool {
    match out.kind(ty) {
        Kind::Array(element, _) => has_scalar(out, element, is_wanted),
        Kind::Struct(members) => members.iter().any(|&it| has_scalar(out, it, is_wanted)),
        _ => is_wanted(out.lane_kind(ty)),
    }
}

/// Returns how many locations a type takes. Each holds 128 bits of one scalar or vector.
fn locations(out: &TypedBuilder, ty: Id) -> u64 {
    match out.kind(ty) {
        Kind::Array(element, length) => locations(out, element).saturating_mul(length),
        Kind::Struct(members) => {
            members.iter().fold(0, |all, &it| all.saturating_add(locations(out, it)))
        }
        _ => (out.bits(ty) * out.lanes(ty).1).div_ceil(128).into(),
    }
}
