//! Global variables and specialization constants.
//!
//! In the dialect an initializer, and each part of a composite, must be a symbol. A plain
//! constant becomes a specialization constant with no `spec_id`, which nobody can change.

use super::{Read, Reader};
use crate::binary::notation::NULL_INITIALIZER;
use crate::mlir::{Attribute, AttributeExt, NewOp, ops};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, StorageClass};

impl<'c> Reader<'_, 'c> {
    pub(super) fn globals(&mut self) -> Read {
        for &source in &self.index.globals {
            match source.opcode() {
                Opcode::Line | Opcode::NoLine => self.set_line(Some(source))?,
                Opcode::Variable => self.variable(source)?,
                _ => {
                    self.constant_symbol(source)?;
                    self.check_undecorated(source.words[1])?;
                }
            }
        }
        Ok(())
    }

    fn variable(&mut self, source: Instruction) -> Read {
        let ([type_id, id, _], mut rest) = source.leading()?;
        let spirv::Type::Pointer(_, class) = self.open_type(type_id, source)? else {
            return Err(source.fail("its type is no pointer"));
        };
        let attributes = [
            ("type", Attribute::of_type(self.ty(type_id, source)?)),
            ("sym_name", self.symbol(id, "var").0),
        ];
        let initializer = rest.optional().map(|value| self.initializer(id, class, value, source));
        let initializer = initializer.transpose()?.flatten();
        rest.finish()?;
        let op = self.declare(
            NewOp::new(ops::spirv::GLOBAL_VARIABLE, &[]).attributes(&attributes),
            source,
            self.cursor.line,
        );
        initializer.into_iter().for_each(|(name, value)| op.set_attribute(name, value));
        self.decorate(op, id)
    }

    /// The attribute that says it. None if it is left to the entry points to store.
    fn initializer(
        &mut self,
        variable: Id,
        class: StorageClass,
        value: Id,
        user: Instruction,
    ) -> Read<Option<(&'static str, Attribute<'c>)>> {
        let source = self.index.definition(value, user)?;
        let symbol = match source.opcode() {
            Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT => {
                None
            }
            Opcode::Undef => return Ok(None),
            // There, Vulkan allows no initializer but OpConstantNull.
            _ if class == StorageClass::Workgroup => None,
            _ => self.constant_symbol(source)?,
        };
        if let Some(symbol) = symbol {
            return Ok(Some(("initializer", symbol)));
        }
        let is_per_invocation = matches!(class, StorageClass::Private | StorageClass::Output);
        if is_per_invocation && !self.index.capabilities.contains(&"Linkage") {
            self.late_initializers.push((variable, value));
            return Ok(None);
        }
        match source.opcode() {
            Opcode::ConstantNull => Ok(Some((NULL_INITIALIZER, self.context.unit()))),
            _ => Err(user.fail("MLIR's spirv dialect has no op for an initializer like this one")),
        }
    }

    /// None for a constant that can have no symbol: MLIR's verifier crashes on a composite of composites.
    pub(super) fn constant_symbol(&mut self, source: Instruction) -> Read<Option<Attribute<'c>>> {
        let &[type_id, id, ref parts @ ..] = source.words else {
            return Ok(None);
        };
        if let Some(&known) = self.spec_constants.get(&id) {
            return Ok(Some(known));
        }
        let is_replicated = matches!(
            source.opcode(),
            Opcode::SpecConstantCompositeReplicateEXT | Opcode::ConstantCompositeReplicateEXT
        );
        let (name, mut attributes) = if self.is_scalar_constant(source) {
            (ops::spirv::SPEC_CONSTANT, vec![("default_value", self.scalar_value(source)?)])
        } else if is_replicated
            || matches!(source.opcode(), Opcode::SpecConstantComposite | Opcode::ConstantComposite)
        {
            if !is_replicated && self.is_specialized_array(type_id, source)? {
                return Ok(None);
            }
            let Some(symbols) = self.scalar_symbols(parts, source)? else {
                return Ok(None);
            };
            let ty = ("type", Attribute::of_type(self.ty(type_id, source)?));
            match symbols[..] {
                [only] if is_replicated => (
                    ops::spirv::EXT_SPEC_CONSTANT_COMPOSITE_REPLICATE,
                    vec![ty, ("constituent", only)],
                ),
                _ => (
                    ops::spirv::SPEC_CONSTANT_COMPOSITE,
                    vec![ty, ("constituents", self.context.array(&symbols))],
                ),
            }
        } else {
            return Ok(None);
        };
        let (own_name, reference) = self.symbol(id, "spec_const");
        attributes.push(("sym_name", own_name));
        let op = self.declare(NewOp::new(name, &[]).attributes(&attributes), source, self.unknown);
        self.spec_id(id)?.into_iter().for_each(|number| op.set_attribute("spec_id", number));
        self.check_undecorated(id)?;
        self.spec_constants.insert(id, reference);
        Ok(Some(reference))
    }

    /// None unless all are scalar constants.
    fn scalar_symbols(
        &mut self,
        ids: &[Id],
        user: Instruction,
    ) -> Read<Option<Vec<Attribute<'c>>>> {
        let sources: Vec<_> =
            ids.iter().map(|&id| self.index.definition(id, user)).collect::<Read<_>>()?;
        if !sources.iter().all(|&source| self.is_scalar_constant(source)) {
            return Ok(None);
        }
        sources.into_iter().map(|source| self.constant_symbol(source)).collect()
    }

    fn is_scalar_constant(&self, source: Instruction) -> bool {
        use Opcode::*;
        match source.opcode() {
            Constant | ConstantTrue | ConstantFalse | SpecConstant | SpecConstantTrue
            | SpecConstantFalse => true,
            ConstantNull => self
                .index
                .find(source.words[0])
                .is_some_and(|ty| matches!(ty.opcode(), TypeBool | TypeInt | TypeFloat)),
            _ => false,
        }
    }
}
