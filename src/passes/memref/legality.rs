//! The pass's one failure: a SPIR-V op in the input that the target does not allow.

use rustc_hash::FxHashSet;

use crate::mlir::{Attribute, AttributeExt, Context, Failure, Op, Type, TypeLike};
use crate::spirv::availability::{case_requirements, enum_operands, need, op_requirements};
use crate::spirv::{self, Requirement, Target, Version};

pub struct Legality<'s, 'c> {
    context: &'s Context<'c>,
    target: &'s Target,
    allowed_types: FxHashSet<Type<'c>>,
    allowed_cases: FxHashSet<Attribute<'c>>,
}

impl<'s, 'c> Legality<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &'s Target) -> Self {
        Self {
            context,
            target,
            allowed_types: FxHashSet::default(),
            allowed_cases: FxHashSet::default(),
        }
    }

    pub fn check(&mut self, op: Op<'c>) -> Result<(), Failure> {
        let name = op.name();
        if !name.starts_with("spirv.") {
            return Ok(());
        }
        self.check_parts(op, name).map_err(|cause| {
            op.fail(format_args!(
                "failed to legalize operation '{name}' that was explicitly marked illegal: {cause}"
            ))
        })
    }

    fn check_parts(&mut self, op: Op<'c>, name: &str) -> Result<(), String> {
        self.require(op_requirements(name))?;
        for case in enum_operands(name).iter().filter_map(|name| op.attribute(name)) {
            self.check_case(case)?;
        }
        let global = (name == "spirv.GlobalVariable").then(|| op.attribute("type")?.to_type());
        for ty in op.value_types().chain(global.flatten()) {
            self.check_type(ty)?;
        }
        self.require(handwritten_requirements(op, name))
    }

    fn check_case(&mut self, attribute: Attribute<'c>) -> Result<(), String> {
        if self.allowed_cases.insert(attribute) {
            let text = attribute.text();
            let text = text.trim_start_matches("#spirv.").trim_end_matches('>');
            let (family, cases) = text.split_once('<').unwrap_or_default();
            for case in cases.split('|') {
                self.require(case_requirements(family, case))?;
            }
        }
        Ok(())
    }

    fn check_type(&mut self, ty: Type<'c>) -> Result<(), String> {
        if !self.allowed_types.insert(ty) {
            return Ok(());
        }
        match self.context.spirv_type(ty) {
            Err(limit) => Err(format!("a type is refused because {limit}")),
            Ok(spirv::Type::Foreign(text)) => Err(format!("'{text}' is not a SPIR-V type")),
            Ok(ty) => self.require(&ty.requirements(None)),
        }
    }

    fn require(&self, needs: &[Requirement]) -> Result<(), String> {
        match self.target.lacks(needs) {
            Some(need) => Err(format!("it needs {need}, which spirv.target_env does not give")),
            None => Ok(()),
        }
    }
}

/// What the few ops that TableGen has no table for require.
fn handwritten_requirements(op: Op, name: &str) -> &'static [Requirement] {
    match name.trim_end_matches("AccSat") {
        "spirv.Select" if op.operand(0).ty().is_integer() && op.result().ty().is_vector() => {
            &[Requirement::MinVersion(Version(4))]
        }
        "spirv.SDot" | "spirv.UDot" | "spirv.SUDot" => {
            &[need!(Extension::SPV_KHR_integer_dot_product), need!(Capability::DotProduct)]
        }
        _ => &[],
    }
}
