//! Gives ids to the symbols of a module, and declares its variables and specialization constants.
//!
//! The dialect lets a symbol be used before it is defined, while SPIR-V needs most definitions
//! first. So the order of the module is ignored, and a symbol is declared at its first use. A
//! function may be referred to ahead of its definition, and so only has its id reserved here.

use rustc_hash::FxHashMap;

use super::attributes::required;
use super::decorations::{decorate, linkage};
use super::error::WriteResult;
use super::lines::Lines;
use super::types::Types;
use crate::binary::notation::{
    INSTRUCTION_PREFIX, NULL_INITIALIZER, SIZE, WORKGROUP_SIZE, named_instruction,
};
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Context, Op, SYMBOL_NAME, ops};
use crate::spirv::grammar::Code;
use crate::spirv::module::TypedBuilder;
use crate::spirv::words::{Id, ModuleBuilder, Opcode};
use crate::spirv::{self, Scalar};

/// The attributes of a variable or a specialization constant that are not decorations.
const DEFINING_ATTRIBUTES: [&str; 8] = [
    SYMBOL_NAME,
    "sym_visibility",
    "type",
    "initializer",
    "storage_class",
    "default_value",
    "constituents",
    "constituent",
];

/// A symbol of the module.
#[derive(Clone, Copy)]
pub struct Symbol<'c> {
    pub op: Op<'c>,
    /// Its id, once it has been used.
    id: Option<Id>,
    /// Whether it is a variable whose contents are the only member of a `Block` that we added.
    pub is_wrapped: bool,
}

/// The symbols of a module, by name.
pub struct Symbols<'c> {
    symbols: FxHashMap<&'c [u8], Symbol<'c>>,
    /// The instruction that each function stands for, if its calls are instructions.
    imported_instructions: FxHashMap<&'c [u8], Code<'static>>,
}

impl<'c> Symbols<'c> {
    pub fn new(module: Op<'c>) -> Self {
        let entry = |op| Some((name_of(op)?, Symbol { op, id: None, is_wrapped: false }));
        let symbols = module.children().filter_map(entry).collect();
        Self { symbols, imported_instructions: FxHashMap::default() }
    }

    /// Records `op` if it is a function that imports an instruction, and returns whether it is.
    pub fn import_instruction(&mut self, context: &Context<'c>, op: Op<'c>) -> WriteResult<bool> {
        if !op.is_function() || op.blocks().next().is_some() {
            return Ok(false);
        }
        let linked = op.attribute("linkage_attributes").and_then(|it| linkage(context, it));
        let Some(name) =
            linked.and_then(|(name, _)| name.strip_prefix(INSTRUCTION_PREFIX.as_bytes()))
        else {
            return Ok(false);
        };
        let code = named_instruction(name)
            .ok_or_else(|| invalid!("{} is no instruction to import", name.escape_ascii()))?;
        self.imported_instructions.extend(name_of(op).map(|symbol| (symbol, code)));
        Ok(true)
    }

    /// Returns the instruction that a call to `callee` stands for, if it stands for one.
    pub fn imported_instruction(&self, callee: Attribute<'c>) -> Option<Code<'static>> {
        self.imported_instructions.get(callee.to_name()?).copied()
    }

    /// Returns the id and the symbol for a name or a symbol reference, and declares the symbol if
    /// this is its first use.
    pub fn get(
        &mut self,
        out: &mut TypedBuilder,
        types: &mut Types<'_, 'c>,
        lines: &mut Lines<'_, 'c>,
        reference: Attribute<'c>,
    ) -> WriteResult<(Id, Symbol<'c>)> {
        let name = reference.to_name().unwrap_or_default();
        let mut symbol =
            *self.symbols.get(name).ok_or_else(|| invalid!("{reference} is not in the module"))?;
        if let Some(id) = symbol.id {
            return Ok((id, symbol));
        }
        let id = match symbol.op.is_function() {
            true if is_size_function(symbol.op)
                || self.imported_instructions.contains_key(name) =>
            {
                return Err(unsupported!("{reference} will be no function in the binary"));
            }
            true => out.module.new_id(),
            false => self.define(out, types, lines, &mut symbol)?,
        };
        // Upstream gives a graph no name, and reads none.
        if symbol.op.name() != ops::spirv::ARM_GRAPH {
            out.module.name(id, name);
        }
        symbol.id = Some(id);
        self.symbols.insert(name, symbol);
        Ok((id, symbol))
    }

    /// Writes the instruction that defines a variable or a specialization constant, and returns its
    /// id.
    fn define(
        &mut self,
        out: &mut TypedBuilder,
        types: &mut Types<'_, 'c>,
        lines: &mut Lines<'_, 'c>,
        symbol: &mut Symbol<'c>,
    ) -> WriteResult<Id> {
        let op = symbol.op;
        let own_type =
            op.type_attribute("type").or_else(|| Some(op.attribute("default_value")?.r#type()));
        let own_type =
            own_type.ok_or_else(|| unsupported!("'{}' has no SPIR-V instruction", op.name()))?;
        let mut ty = types.id(out, own_type)?;
        let mut ids = |references: Vec<Attribute<'c>>| -> WriteResult<Vec<Id>> {
            references
                .into_iter()
                .map(|reference| Ok(self.get(out, types, lines, reference)?.0))
                .collect()
        };
        let (opcode, operands) = match op.name() {
            ops::spirv::GLOBAL_VARIABLE => {
                let mut initializer = ids(Vec::from_iter(op.attribute("initializer")))?;
                if op.attribute(NULL_INITIALIZER).is_some() {
                    if !initializer.is_empty() {
                        return Err(invalid!("it has both an initializer and {NULL_INITIALIZER}"));
                    }
                    let content = types.element_type(own_type).and_then(|ty| types.id(out, ty))?;
                    initializer.push(out.module.constant(Opcode::ConstantNull, content, &[])?);
                }
                let (class, wrapper) = types.add_variable(out, own_type)?;
                (ty, symbol.is_wrapped) = (wrapper.unwrap_or(ty), wrapper.is_some());
                lines.mark(out, op, |out| &mut out.module.globals)?;
                (Opcode::Variable, [vec![class as u32], initializer].concat())
            }
            ops::spirv::SPEC_CONSTANT_COMPOSITE => {
                (Opcode::SpecConstantComposite, ids(required(op, "constituents")?.elements())?)
            }
            ops::spirv::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE => (
                Opcode::SpecConstantCompositeReplicateEXT,
                ids(vec![required(op, "constituent")?])?,
            ),
            _ => match (
                types.context.spirv_type(own_type)?,
                required(op, "default_value")?.to_bits().as_deref(),
            ) {
                (spirv::Type::Scalar(Scalar::Bool), Some([0])) => {
                    (Opcode::SpecConstantFalse, Vec::new())
                }
                (spirv::Type::Scalar(Scalar::Bool), _) => (Opcode::SpecConstantTrue, Vec::new()),
                (spirv::Type::Scalar(scalar), Some(&[bits])) => {
                    (Opcode::SpecConstant, ModuleBuilder::literal(scalar, bits).to_vec())
                }
                _ => return Err(unsupported!("its default value must be a scalar")),
            },
        };
        let id = out.module.new_id();
        out.module.globals.push_parts(opcode as u16, &[&[ty, id], &operands])?;
        decorate(
            types.context,
            &mut out.module,
            id,
            op.named_attributes(true).filter(|(name, _)| !DEFINING_ATTRIBUTES.contains(name)),
        )?;
        Ok(id)
    }
}

/// Whether `op` is a function that computes a specialized size, and so is written as constants.
pub fn is_size_function(op: Op) -> bool {
    op.has_discardable_attributes()
        && op.is_function()
        && [SIZE, WORKGROUP_SIZE].iter().any(|mark| op.attribute(mark).is_some())
}

fn name_of<'c>(op: Op<'c>) -> Option<&'c [u8]> {
    op.attribute(SYMBOL_NAME)?.to_name()
}
