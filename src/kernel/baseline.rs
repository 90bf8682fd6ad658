use std::collections::BTreeSet;

use khronos::Capability;

use crate::mlir::{Attribute, AttributeExt, Context, Op};
use crate::spirv::Scalar;

const CAPABILITIES: &str = "spirvane.capabilities";

const FLOAT_WIDTHS: &str = "spirvane.float_widths";

pub struct Baseline {
    pub capabilities: BTreeSet<Capability>,
    /// Of the floats that it computes with.
    pub float_widths: BTreeSet<u32>,
}

impl Baseline {
    /// Those that have been left on a lowered `gpu.module`.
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
