//! What a module holds directly. Its order does not matter: a symbol is declared at its first use.

use rustc_hash::FxHashMap;

use super::sizes::is_size_function;
use super::{Blame, Others, Writer, Written, literals, required};
use crate::binary::notation::NULL_INITIALIZER;
use crate::mlir::{Attribute, AttributeExt, AttributeLike, Failure, Op, ops};
use crate::spirv::words::{Id, ModuleBuilder, Opcode, string_words};
use crate::spirv::{self, Scalar, grammar};

const VARIABLE: &str = ops::spirv::GLOBAL_VARIABLE;

/// The attributes of a variable or specialization constant that are no decorations.
const DEFINING_ATTRIBUTES: [&str; 8] = [
    "sym_name",
    "sym_visibility",
    "type",
    "initializer",
    "storage_class",
    "default_value",
    "constituents",
    "constituent",
];

#[derive(Clone, Copy)]
pub struct Symbol<'c> {
    op: Op<'c>,
    id: Option<Id>,
    /// Whether it is a variable whose contents are the only member of a Block.
    pub is_wrapped: bool,
}

impl<'c> Symbol<'c> {
    pub fn all_in(module: Op<'c>) -> FxHashMap<&'c [u8], Self> {
        let entry = |op| Some((name_of(op)?, Self { op, id: None, is_wrapped: false }));
        module.children().filter_map(entry).collect()
    }
}

fn name_of<'c>(op: Op<'c>) -> Option<&'c [u8]> {
    op.attribute("sym_name")?.to_name()
}

impl<'c> Writer<'_, 'c> {
    pub fn symbols(&mut self, module: Op<'c>, others: Others<'_, 'c>) -> Result<(), Failure> {
        let (mut sizes, mut plain) = (Vec::new(), Vec::new());
        for op in module.children() {
            match (self.imported_instruction(op).at(op)?, name_of(op)) {
                (Some(code), Some(name)) => _ = self.imported_instructions.insert(name, code),
                _ if is_size_function(op) => sizes.push(op),
                _ => plain.push(op),
            }
        }
        self.size_functions(&sizes)?;
        // Whether a variable's struct can be a Block depends on the others'.
        for &op in plain.iter().filter(|op| op.name() == VARIABLE) {
            op.type_attribute("type").map(|ty| self.type_id(ty)).transpose().at(op)?;
        }
        for op in plain {
            match op.name() {
                _ if others.declaration(self, op)? => {}
                ops::spirv::ARM_GRAPH => self.graph(op)?,
                _ if op.is_function() => self.function(op, others)?,
                ops::spirv::ENTRY_POINT | ops::spirv::ARM_GRAPH_ENTRY_POINT => {
                    self.entry_point(op).at(op)?
                }
                ops::spirv::EXECUTION_MODE => self.execution_mode(op).at(op)?,
                ops::spirv::CONSTANT
                | ops::spirv::EXT_CONSTANT_COMPOSITE_REPLICATE
                | ops::spirv::UNDEF => self.op(op, others)?,
                _ => _ = required(op, "sym_name").and_then(|name| self.symbol_id(name)).at(op)?,
            }
        }
        Ok(())
    }

    /// `name` is a string or a symbol reference.
    pub fn symbol_id(&mut self, name: Attribute<'c>) -> Written<Id> {
        Ok(self.symbol(name)?.0)
    }

    pub(super) fn symbol(&mut self, reference: Attribute<'c>) -> Written<(Id, Symbol<'c>)> {
        let name = reference.to_name().unwrap_or_default();
        let mut symbol =
            *self.symbols.get(name).ok_or_else(|| untyped!("{reference} is not in the module"))?;
        if let Some(id) = symbol.id {
            return Ok((id, symbol));
        }
        let id = match symbol.op.is_function() {
            true if is_size_function(symbol.op)
                || self.imported_instructions.contains_key(name) =>
            {
                return Err(untyped!("{reference} will be no function in the binary"));
            }
            true => self.out.module.new_id(),
            false => self.define(&mut symbol)?,
        };
        // Upstream gives a graph no name, and reads none.
        if symbol.op.name() != ops::spirv::ARM_GRAPH {
            self.out.module.name(id, name);
        }
        symbol.id = Some(id);
        self.symbols.insert(name, symbol);
        Ok((id, symbol))
    }

    fn define(&mut self, symbol: &mut Symbol<'c>) -> Written<Id> {
        let op = symbol.op;
        let own_type =
            op.type_attribute("type").or_else(|| Some(op.attribute("default_value")?.r#type()));
        let own_type =
            own_type.ok_or_else(|| untyped!("'{}' has no SPIR-V instruction", op.name()))?;
        let mut ty = self.type_id(own_type)?;
        let mut ids = |references: Vec<Attribute<'c>>| -> Written<Vec<Id>> {
            references.into_iter().map(|reference| Ok(self.symbol(reference)?.0)).collect()
        };
        let (opcode, operands) = match op.name() {
            VARIABLE => {
                let mut initializer = ids(Vec::from_iter(op.attribute("initializer")))?;
                if op.attribute(NULL_INITIALIZER).is_some() {
                    if !initializer.is_empty() {
                        return Err(untyped!("it has both an initializer and {NULL_INITIALIZER}"));
                    }
                    let content = self.element_type(own_type).and_then(|ty| self.type_id(ty))?;
                    initializer.push(self.out.module.constant(
                        Opcode::ConstantNull,
                        content,
                        &[],
                    )?);
                }
                let (class, wrapper) = self.variable_type(own_type)?;
                (ty, symbol.is_wrapped) = (wrapper.unwrap_or(ty), wrapper.is_some());
                self.line(op, |this| &mut this.out.module.globals)?;
                (Opcode::Variable, [vec![class], initializer].concat())
            }
            ops::spirv::SPEC_CONSTANT_COMPOSITE => {
                (Opcode::SpecConstantComposite, ids(required(op, "constituents")?.elements())?)
            }
            ops::spirv::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE => (
                Opcode::SpecConstantCompositeReplicateEXT,
                ids(vec![required(op, "constituent")?])?,
            ),
            _ => match (
                self.context.spirv_type(own_type)?,
                required(op, "default_value")?.to_bits().as_deref(),
            ) {
                (spirv::Type::Scalar(Scalar::Bool), Some([0])) => {
                    (Opcode::SpecConstantFalse, Vec::new())
                }
                (spirv::Type::Scalar(Scalar::Bool), _) => (Opcode::SpecConstantTrue, Vec::new()),
                (spirv::Type::Scalar(scalar), Some(&[bits])) => {
                    (Opcode::SpecConstant, ModuleBuilder::literal(scalar, bits).to_vec())
                }
                _ => return Err(untyped!("its default value must be a scalar")),
            },
        };
        let id = self.out.module.new_id();
        self.out.module.globals.push_parts(opcode as u16, &[&[ty, id], &operands])?;
        self.decorate(
            id,
            op.named_attributes(true).filter(|(name, _)| !DEFINING_ATTRIBUTES.contains(name)),
        )?;
        Ok(id)
    }

    fn callee(&mut self, op: Op<'c>) -> Written<Id> {
        let reference = required(op, "fn")?;
        let (id, symbol) = self.symbol(reference)?;
        symbol.op.is_function().then_some(id).ok_or_else(|| untyped!("{reference} is no function"))
    }

    fn entry_point(&mut self, op: Op<'c>) -> Written {
        let mut operands = vec![self.callee(op)?];
        operands.extend(string_words(required(op, "fn")?.to_name().unwrap_or_default())?);
        for reference in required(op, "interface")?.elements() {
            match self.symbol(reference)? {
                (id, symbol) if symbol.op.name() == VARIABLE => operands.push(id),
                _ => return Err(untyped!("{reference} is no global variable")),
            }
        }
        if op.attribute("execution_model").is_none() {
            return Ok(self
                .out
                .module
                .graph_entry_points
                .push(Opcode::GraphEntryPointARM, &operands)?);
        }
        operands.insert(0, self.enum_attribute(op, "execution_model", &grammar::EXECUTION_MODEL)?);
        Ok(self.out.module.entry_points.push(Opcode::EntryPoint, &operands)?)
    }

    fn execution_mode(&mut self, op: Op<'c>) -> Written {
        let head = [
            self.callee(op)?,
            self.enum_attribute(op, "execution_mode", &grammar::EXECUTION_MODE)?,
        ];
        let mut values = literals(required(op, "values")?)?;
        // The dialect gives numbers even to the modes that take ids.
        let takes_ids =
            grammar::EXECUTION_MODE.case(head[1]).is_some_and(|mode| mode.ends_with("Id"));
        for value in values.iter_mut().filter(|_| takes_ids) {
            *value = self.size_id(*value)?;
        }
        let opcode = if takes_ids { Opcode::ExecutionModeId } else { Opcode::ExecutionMode };
        Ok(self.out.module.execution_modes.push_parts(opcode as u16, &[&head, &values])?)
    }
}
