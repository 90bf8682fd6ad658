//! Checks that a target supports the SPIR-V ops that are already in the input.
//!
//! Upstream's conversions mark a SPIR-V op illegal if `spirv.target_env` lacks its version,
//! capabilities or extensions, and fail even if the op was there before they ran. The memref pass
//! makes the same check, so that it accepts the same modules.

use rustc_hash::FxHashSet;

use crate::Error;
use crate::mlir::{Attribute, Context, Op, Printed, Type, TypeExt, TypeLike, ops};
use crate::spirv::availability::{case_requirements, enum_operands, need, op_requirements};
use crate::spirv::{self, Requirement, Target, Version};

/// Checks ops against one target. It looks at each distinct type and enum attribute only once.
pub struct TargetCheck<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    seen_types: FxHashSet<Type<'c>>,
    seen_cases: FxHashSet<Attribute<'c>>,
}

impl<'s, 'c> TargetCheck<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &'s Target) -> Self {
        Self { context, target, seen_types: FxHashSet::default(), seen_cases: FxHashSet::default() }
    }

    /// Fails if the target lacks anything that `op`, its enum attributes or its types require.
    /// `op` must be of the `spirv` dialect.
    pub fn check(&mut self, op: Op<'c>) -> Result<(), Error> {
        let name = op.name();
        self.require(op_requirements(name))?;
        for case in enum_operands(name).iter().filter_map(|name| op.attribute(name)) {
            self.check_case(case)?;
        }
        let global = (name == ops::spirv::GLOBAL_VARIABLE).then(|| op.type_attribute("type"));
        for ty in op.value_types().chain(global.flatten()) {
            self.check_type(ty)?;
        }
        self.require(&operand_requirements(op, name))
    }

    /// Checks an attribute such as `#spirv.memory_access<Volatile|Aligned>`. The C API has it only
    /// as text.
    fn check_case(&mut self, attribute: Attribute<'c>) -> Result<(), Error> {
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

    fn check_type(&mut self, ty: Type<'c>) -> Result<(), Error> {
        if !self.seen_types.insert(ty) {
            return Ok(());
        }
        match self.context.spirv_type(ty) {
            Err(limit) => Err(over_limit!("a type is refused because {limit}")),
            Ok(spirv::Type::Foreign(text)) => Err(invalid!("'{text}' is not a SPIR-V type")),
            Ok(ty) => self.require(&ty.requirements(None)),
        }
    }

    fn require(&self, needs: &[Requirement]) -> Result<(), Error> {
        self.target.lacks(needs).map_or(Ok(()), |need| {
            Err(unsupported!("it needs {need}, which spirv.target_env does not give"))
        })
    }
}

/// Whether `op` selects between vectors by one scalar condition, which `OpSelect` allows only from
/// SPIR-V 1.4.
pub fn selects_whole_vector(op: Op) -> bool {
    matches!(op.name(), ops::arith::SELECT | ops::spirv::SELECT)
        && op.result().ty().is_vector()
        && !op.operand(0).ty().is_vector()
}

/// Returns the requirements that depend on an op's operands, which the tables generated from
/// TableGen cannot express.
fn operand_requirements(op: Op, name: &str) -> Vec<Requirement> {
    match name {
        ops::spirv::SELECT if selects_whole_vector(op) => vec![Requirement::MinVersion(Version(4))],
        ops::spirv::S_DOT
        | ops::spirv::U_DOT
        | ops::spirv::SU_DOT
        | ops::spirv::S_DOT_ACC_SAT
        | ops::spirv::U_DOT_ACC_SAT
        | ops::spirv::SU_DOT_ACC_SAT => {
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
