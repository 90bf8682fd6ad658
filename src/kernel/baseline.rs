//! The capabilities and float modes that a module declares at every level of optimisation.
//!
//! What a module needs of a device is mostly deduced from its finished words. But optimising can
//! change those needs: it may drop the only op of a type, make a vector of a type that was only
//! loaded and stored, or find a dot product. The features that an application enables must not
//! depend on `-O`. So the optimiser surveys the module before it changes anything, and leaves the
//! result in attributes of the `gpu.module` for the selector to read.

use std::collections::BTreeSet;

use khronos::Capability;

use crate::mlir::{Attribute, AttributeExt, Context, Op};
use crate::spirv::Scalar;

const CAPABILITIES: &str = "spirvane.capabilities";

const FLOAT_WIDTHS: &str = "spirvane.float_widths";

/// What a module declares, whether or not its finished code uses it.
pub struct Baseline {
    pub capabilities: BTreeSet<Capability>,
    /// The widths of the floats that it computes with. Each gets its float execution modes.
    pub float_widths: BTreeSet<u32>,
}

impl Baseline {
    /// Returns the baseline that was left on a lowered `gpu.module`, or else an empty one.
    pub fn read(module: Op) -> Self {
        let numbers = |name| {
            let all = module.attribute(name).map(AttributeExt::elements).unwrap_or_default();
            all.into_iter().filter_map(|number| u32::try_from(number.to_integer()?).ok())
        };
        Self {
            capabilities: numbers(CAPABILITIES).filter_map(Capability::from_u32).collect(),
            float_widths: numbers(FLOAT_WIDTHS)
                .filter(|width| [16, 32, 64].contains(width))
                .collect(),
        }
    }

    /// Stores the baseline in attributes of `module`.
    pub fn write<'c>(self, context: &Context<'c>, module: Op<'c>) {
        let word = context.mlir_type(&Scalar::I32.into());
        let capabilities = self.capabilities.into_iter().map(|it| it as u32).collect();
        for (name, numbers) in [(CAPABILITIES, capabilities), (FLOAT_WIDTHS, self.float_widths)] {
            let numbers =
                Vec::from_iter(numbers.into_iter().map(|it| Attribute::integer(word, it.into())));
            if !numbers.is_empty() {
                module.set_attribute(name, context.array(&numbers));
            }
        }
    }
}
