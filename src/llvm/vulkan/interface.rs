//! Vulkan's rules for the variables that an entry point uses: its inputs, outputs and push constants.

use std::ops::Range;

use khronos::{BuiltIn, Decoration, StorageClass};
use rustc_hash::FxHashSet;

use super::stages::Stage;
use super::variables::built_in_among;
use super::{Shader, built_ins};
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::Global;
use crate::spirv::module::{Kind, TypedBuilder};
use crate::spirv::words::Id;

/// One of the module's, other than a resource.
pub struct Variable<'m> {
    /// None if an intrinsic reads it.
    pub global: Option<Global<'m>>,
    pub class: StorageClass,
    /// Of its content.
    pub ty: Id,
    /// Each as its number and its operands.
    pub decorations: Vec<Vec<u32>>,
}

/// Where an input or an output is.
struct Place {
    /// Its storage class, and which of the two sources of blending it is.
    side: (u32, u32),
    locations: Range<u64>,
    components: Range<u64>,
}

pub fn is_interpolation(decoration: u32) -> bool {
    use Decoration::*;
    matches!(Decoration::from_u32(decoration), Some(Flat | NoPerspective | Sample | Centroid))
}

impl Variable<'_> {
    pub fn built_in(&self) -> Option<BuiltIn> {
        built_in_among(&self.decorations)
    }

    /// The decoration's operand, or zero if it takes none.
    fn given(&self, decoration: Decoration) -> Option<u32> {
        let words = self.decorations.iter().find(|it| it[0] == decoration as u32)?;
        Some(words.get(1).copied().unwrap_or(0))
    }

    fn blame(&self, cause: Error) -> Error {
        self.global.into_iter().fold(cause, Error::in_global)
    }

    /// VUID-StandaloneSpirv-Flat-04670, PerVertexKHR-06777 and Invariant-04677, among others.
    fn check_decorations(&self, stage: Stage) -> Result {
        use {
            Decoration::*,
            StorageClass::{Input, Output},
        };
        for words in &self.decorations {
            let Some(decoration) = Decoration::from_u32(words[0]) else { continue };
            let is_at_edge = matches!(self.class, Input | Output);
            let is_allowed = match decoration {
                _ if is_interpolation(words[0]) => is_at_edge,
                BuiltIn | Invariant => is_at_edge,
                // VUID-StandaloneSpirv-Location-04915
                Location | Component => is_at_edge && self.built_in().is_none(),
                Index => (stage, self.class) == (Stage::Pixel, Output),
                PerVertexKHR => (stage, self.class) == (Stage::Pixel, Input),
                // VUID-StandaloneSpirv-DescriptorSet-06491 and InputAttachmentIndex-06678
                DescriptorSet | Binding | InputAttachmentIndex => false,
                _ => true,
            };
            if !is_allowed {
                return Err(untyped!(
                    "Vulkan does not allow {decoration:?} on this variable; take that out of its !spirv.Decorations"
                ));
            }
        }
        Ok(())
    }

    /// For an input or an output that is no built-in.
    fn place(&self, out: &TypedBuilder, stage: Stage) -> Result<Place> {
        // VUID-StandaloneSpirv-None-04644
        if stage == Stage::Compute {
            return Err(untyped!(
                "a compute shader has no outputs, and only built-in inputs; use a buffer"
            ));
        }
        // VUID-StandaloneSpirv-Location-04917
        let first = u64::from(self.given(Decoration::Location).ok_or_else(|| {
            untyped!("an input or an output needs a Location or a BuiltIn; add one to its !spirv.Decorations")
        })?);
        // VUID-StandaloneSpirv-Input-07290 and OpTypeFloat-10370
        if has_number(out, self.ty, &|it| !matches!(it, Kind::Int(16..) | Kind::Float(_))) {
            return Err(untyped!(
                "an input or an output is made of numbers of 16, 32 or 64 bits; use an i32 for a bool or a byte in it"
            ));
        }
        let is_per_vertex = self.given(Decoration::PerVertexKHR).is_some();
        let (element, whole) = match (out.kind(self.ty), is_per_vertex) {
            (Kind::Array(element, _), true) => (element, element),
            // VUID-StandaloneSpirv-Input-06778
            (_, true) => return Err(untyped!("an input with PerVertexKHR must be an array")),
            (Kind::Array(element, _), false) => (element, self.ty),
            _ => (self.ty, self.ty),
        };
        let unit = u64::from(out.bits(element).div_ceil(32));
        let count = match out.kind(element) {
            Kind::Array(..) | Kind::Struct(_) => u64::MAX,
            _ => unit * u64::from(out.lanes(element).1),
        };
        let components = match self.given(Decoration::Component).map(u64::from) {
            None => 0..count.min(4),
            Some(start) if start.saturating_add(count) <= 4 && start.is_multiple_of(unit) => {
                start..start + count
            }
            // VUID-StandaloneSpirv-Component-04920 to 04923, 07703 and 10583
            Some(start) => {
                return Err(untyped!(
                    "it does not fit at component {start}; give it a location of its own"
                ));
            }
        };
        let side = (self.class as u32, self.given(Decoration::Index).unwrap_or(0));
        Ok(Place {
            side,
            locations: first..first.saturating_add(locations(out, whole)),
            components,
        })
    }
}

impl Shader<'_, '_> {
    /// Takes the ids of all the variables that an entry point uses.
    pub(super) fn check_interface(&self, stage: Stage, reached: &[Id]) -> Result {
        let (out, mut places) = (&*self.select.out, Vec::new());
        let (mut seen, mut has_push_constants) = (FxHashSet::default(), false);
        for variable in reached.iter().filter_map(|it| self.interface.get(it)) {
            let checked = variable.check_decorations(stage).and_then(|()| {
                match (variable.class, variable.built_in()) {
                    // VUID-StandaloneSpirv-OpEntryPoint-09658 and 09659
                    (class, Some(it)) if !seen.insert((class, it)) => {
                        Err(untyped!("another variable is the built-in {it:?} too; use only one"))
                    }
                    (class, Some(it)) => built_ins::check(out, it, stage, class, variable.ty),
                    (StorageClass::Input | StorageClass::Output, None) => {
                        variable.place(out, stage).map(|it| places.push(it))
                    }
                    // VUID-StandaloneSpirv-OpEntryPoint-06674
                    (StorageClass::PushConstant, _) if has_push_constants => Err(untyped!(
                        "an entry point can use only one variable of push constants; make them one struct"
                    )),
                    _ => Ok(()),
                }
            });
            checked.map_err(|cause| variable.blame(cause))?;
            has_push_constants |= variable.class == StorageClass::PushConstant;
        }
        check_overlaps(places)
    }

    /// Only floats of up to 32 bits are interpolated (VUID-StandaloneSpirv-Flat-04744).
    pub(super) fn flatten_inputs(&mut self, reached: &[Id]) -> Result {
        let out = &mut *self.select.out;
        for id in reached {
            if let Some(variable) = self.interface.get_mut(id)
                && variable.class == StorageClass::Input
                && variable.given(Decoration::Flat).is_none()
                && has_number(out, variable.ty, &|it| matches!(it, Kind::Int(_) | Kind::Float(64)))
            {
                out.decorate(*id, Decoration::Flat, &[])?;
                variable.decorations.push(vec![Decoration::Flat as u32]);
            }
        }
        Ok(())
    }
}

/// Clang counts one location for an input or an output, however many it needs
/// (VUID-StandaloneSpirv-OpEntryPoint-08721 and 08722).
fn check_overlaps(mut places: Vec<Place>) -> Result {
    places.sort_by_key(|it| (it.side, it.locations.start));
    for (at, Place { side, locations, components }) in places.iter().enumerate() {
        let later = places[at + 1..].iter();
        let mut near =
            later.take_while(|it| it.side == *side && it.locations.start < locations.end);
        let meets = |it: &&Place| {
            it.components.start < components.end && components.start < it.components.end
        };
        let Some(other) = near.find(meets) else { continue };
        let (first, next) = (locations.start, other.locations.start);
        let cause = match first == next {
            true => format!("two variables are at location {first}"),
            false => format!(
                "the variable at location {first} needs {} locations, but another is at {next}",
                locations.end - first
            ),
        };
        return Err(untyped!("{cause}; give each a [[vk::location]], or split it into vectors"));
    }
    Ok(())
}

fn has_number(out: &TypedBuilder, ty: Id, is_wanted: &dyn Fn(Kind) -> bool) -> bool {
    match out.kind(ty) {
        Kind::Array(element, _) => has_number(out, element, is_wanted),
        Kind::Struct(members) => members.iter().any(|&it| has_number(out, it, is_wanted)),
        _ => is_wanted(out.lane_kind(ty)),
    }
}

fn locations(out: &TypedBuilder, ty: Id) -> u64 {
    match out.kind(ty) {
        Kind::Array(element, length) => locations(out, element).saturating_mul(length),
        Kind::Struct(members) => {
            members.iter().fold(0, |all, &it| all.saturating_add(locations(out, it)))
        }
        _ => (out.bits(ty) * out.lanes(ty).1).div_ceil(128).into(),
    }
}
