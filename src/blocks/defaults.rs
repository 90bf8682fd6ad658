//! Puts the default lengths of specialized arrays in place of their placeholders.
//!
//! If a specialization constant sets an array's length, its type has an arbitrary number there. The
//! layout rules must never compute with that number, so the reports and the layout passes give them
//! a copy of the type:
//!
//! ```text
//! as written     struct<(array<1000001 x f32, stride=4> [0], f32 [32])>
//! at defaults    struct<(array<8 x f32, stride=4> [0], f32 [32])>
//! ```

use rustc_hash::FxHashMap;

use crate::Error;
use crate::spirv::layout::LayoutError;
use crate::spirv::{Definitions, Type};

/// The specialized lengths of one module.
#[derive(Default)]
pub struct DefaultLengths {
    /// The default of each placeholder, or the reason that it has none.
    lengths: FxHashMap<u32, Result<u32, Error>>,
    /// The bodies of the named structs, at the default lengths.
    pub definitions: Definitions,
}

impl DefaultLengths {
    /// What to do about a length that must be known.
    pub const REMEDY: &str = "freeze the constants first, with `spirv-opt --freeze-spec-const --fold-spec-const-op-composite`";

    pub fn new(lengths: FxHashMap<u32, Result<u32, Error>>) -> Self {
        Self { lengths, definitions: Definitions::default() }
    }

    /// Whether the module has no specialized size.
    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    /// Whether `ty` is itself an array whose length is a placeholder.
    pub fn is_specialized(&self, ty: &Type) -> bool {
        self.length_of(ty).is_some()
    }

    fn length_of(&self, ty: &Type) -> Option<&Result<u32, Error>> {
        match ty {
            Type::Array { length: Some(length), .. } => self.lengths.get(length),
            _ => None,
        }
    }

    /// Fails if `ty` is a specialized array that has no default length.
    pub fn require(&self, ty: &Type) -> Result<(), Error> {
        match self.length_of(ty) {
            Some(Err(error)) => Err(error.clone().map_message(|cause| {
                format!("{cause}; give its constants other defaults, or the array a fixed length")
            })),
            _ => Ok(()),
        }
    }

    /// Returns the open form of `closed` at the default lengths, and defines the structs in it.
    pub fn open(&mut self, closed: &Type) -> Type {
        self.definitions.open(&self.substitute(closed))
    }

    /// Returns `ty` at the default lengths. A specialized array that has no default gets the length
    /// 1, so that a fault in the result is a fault at any length.
    pub fn substitute(&self, ty: &Type) -> Type {
        match (ty, self.length_of(ty)) {
            _ if self.is_empty() => ty.clone(),
            (Type::Array { element, stride, .. }, Some(length)) => {
                self.substitute(element).array(Some(*length.as_ref().unwrap_or(&1)), *stride)
            }
            _ => ty.map_parts(|part| self.substitute(part)),
        }
    }

    /// Converts an error in laying out `closed`, and says so if default lengths went into it.
    pub fn explain(&self, error: LayoutError, closed: &Type) -> Error {
        let error = Error::from(error);
        match closed.mentions(&|part| self.is_specialized(part)) {
            true => {
                error.map_message(|it| format!("{it} (with specialized lengths at their defaults)"))
            }
            false => error,
        }
    }
}
