//! What the SPIR-V ops of a module require of a target.

use rustc_hash::FxHashSet;

use crate::mlir::{Attribute, AttributeExt, Context, Op, Printed, Type, TypeExt, TypeLike, ops};
use crate::spirv::availability::{case_requirements, enum_operands, need, op_requirements};
use crate::spirv::{self, Requirement, Target, Version};

pub struct Requirements<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    seen_types: FxHashSet<Type<'c>>,
    seen_cases: FxHashSet<Attribute<'c>>,
    /// All that the ops so far require, each once.
    pub found: Vec<Requirement>,
}

impl<'s, 'c> Requirements<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &'s Target) -> Self {
        Self {
            context,
            target,
            seen_types: FxHashSet::default(),
            seen_cases: FxHashSet::default(),
            found: Vec::new(),
        }
    }

    /// Adds what `op` requires, if it is a SPIR-V op. Fails with the cause if the target lacks any of it.
    pub fn add(&mut self, op: Op<'c>) -> Result<(), String> {
        let name = op.name();
        if !name.starts_with("spirv.") {
            return Ok(());
        }
        self.require(op_requirements(name))?;
        for case in enum_operands(name).iter().filter_map(|name| op.attribute(name)) {
            self.add_case(case)?;
        }
        let global = (name == ops::spirv::GLOBAL_VARIABLE).then(|| op.attribute("type")?.to_type());
        for ty in op.value_types().chain(global.flatten()) {
            self.add_type(ty)?;
        }
        self.require(&handwritten_requirements(op, name))
    }

    fn add_case(&mut self, attribute: Attribute<'c>) -> Result<(), String> {
        if self.seen_cases.insert(attribute) {
            let text = attribute.text();
            let text = text.trim_start_matches("#spirv.").trim_end_matches('>');
            let (family, cases) = text.split_once('<').unwrap_or_default();
            for case in cases.split('|') {
                self.require(case_requirements(family, case))?;
            }
        }
        Ok(())
    }

    fn add_type(&mut self, ty: Type<'c>) -> Result<(), String> {
        if !self.seen_types.insert(ty) {
            return Ok(());
        }
        match self.context.spirv_type(ty) {
            Err(limit) => Err(format!("a type is refused because {limit}")),
            Ok(spirv::Type::Foreign(text)) => Err(format!("'{text}' is not a SPIR-V type")),
            Ok(ty) => self.require(&ty.requirements(None)),
        }
    }

    pub fn require(&mut self, needs: &[Requirement]) -> Result<(), String> {
        for need in needs {
            if !self.found.contains(need) {
                self.found.push(*need);
            }
        }
        match self.target.lacks(needs) {
            Some(need) => Err(format!("it needs {need}, which spirv.target_env does not give")),
            None => Ok(()),
        }
    }
}

/// Whether it is a select of vectors by one condition, which SPIR-V has only from 1.4.
pub fn selects_whole_vector(op: Op) -> bool {
    matches!(op.name(), ops::arith::SELECT | ops::spirv::SELECT)
        && op.result().ty().is_vector()
        && !op.operand(0).ty().is_vector()
}

/// What the few ops that TableGen has no table for require.
fn handwritten_requirements(op: Op, name: &str) -> Vec<Requirement> {
    match name.trim_end_matches("AccSat") {
        ops::spirv::SELECT if selects_whole_vector(op) => vec![Requirement::MinVersion(Version(4))],
        ops::spirv::S_DOT | ops::spirv::U_DOT | ops::spirv::SU_DOT => {
            let input = match op.operand(0).ty().lanes() {
                None => need!(Capability::DotProductInput4x8BitPacked),
                Some((lane, sizes)) if lane.bit_width() == Some(8) && sizes == [4] => {
                    need!(Capability::DotProductInput4x8Bit)
                }
                Some(_) => need!(Capability::DotProductInputAll),
            };
            vec![
                need!(Extension::SPV_KHR_integer_dot_product),
                need!(Capability::DotProduct),
                input,
            ]
        }
        _ => Vec::new(),
    }
}
