//! Global variables and specialization constants.
//!
//! In the dialect an initializer, and each part of a composite, must be a symbol. A plain
//! constant becomes a specialization constant with no `spec_id`, which nobody can change.

use super::{Read, Reader};
use crate::mlir::{Attribute, AttributeExt, NewOp};
use crate::spirv::words::{Id, Instruction, Opcode};
use crate::spirv::{self, StorageClass};

impl<'c> Reader<'_, 'c> {
    pub(super) fn globals(&mut self) -> Read {
        for &source in &self.index.globals {
            match source.opcode() {
                Opcode::Line | Opcode::NoLine => self.set_line(Some(source))?,
                Opcode::Variable => self.variable(source)?,
                _ if self.constant_symbol(source)?.is_some() => {}
                // It is put together at each use, which leaves nothing to decorate.
                _ => self.index.decorations(source.words[1]).first().map_or(Ok(()), |it| {
                    Err(it.instruction.fail("MLIR's spirv dialect has no op for a composite of anything but scalar constants"))
                })?,
            }
        }
        Ok(())
    }

    fn variable(&mut self, source: Instruction) -> Read {
        let ([type_id, id, _], mut rest) = source.leading()?;
        let spirv::Type::Pointer(_, class) = self.open_type(type_id, source)? else {
            return Err(source.fail("its type is no pointer"));
        };
        let mut attributes = vec![
            ("type", Attribute::of_type(self.ty(type_id, source)?)),
            ("sym_name", self.symbol(id, "var").0),
        ];
        if let Some(value) = rest.optional() {
            attributes.extend(
                self.initializer(id, class, value, source)?.map(|symbol| ("initializer", symbol)),
            );
        }
        rest.finish()?;
        let op = self.declare(
            NewOp::new("spirv.GlobalVariable", &[]).attributes(&attributes),
            source,
            self.cursor.line,
        );
        self.decorate(op, id)
    }

    /// None if it is left to the entry points to store.
    fn initializer(
        &mut self,
        variable: Id,
        class: StorageClass,
        value: Id,
        user: Instruction,
    ) -> Read<Option<Attribute<'c>>> {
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
        if symbol.is_none() {
            let is_per_invocation = matches!(class, StorageClass::Private | StorageClass::Output);
            if !is_per_invocation || self.index.capabilities.contains(&"Linkage") {
                return Err(
                    user.fail("MLIR's spirv dialect has no op for an initializer like this one")
                );
            }
            self.late_initializers.push((variable, value));
        }
        Ok(symbol)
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
            ("spirv.SpecConstant", vec![("default_value", self.scalar_value(source)?)])
        } else if is_replicated
            || matches!(source.opcode(), Opcode::SpecConstantComposite | Opcode::ConstantComposite)
        {
            let Some(symbols) = self.scalar_symbols(parts, source)? else {
                return Ok(None);
            };
            let ty = ("type", Attribute::of_type(self.ty(type_id, source)?));
            match symbols[..] {
                [only] if is_replicated => {
                    ("spirv.EXT.SpecConstantCompositeReplicate", vec![ty, ("constituent", only)])
                }
                _ => (
                    "spirv.SpecConstantComposite",
                    vec![ty, ("constituents", self.context.array(&symbols))],
                ),
            }
        } else {
            return Ok(None);
        };
        let (own_name, reference) = self.symbol(id, "spec_const");
        attributes.push(("sym_name", own_name));
        let op = self.declare(NewOp::new(name, &[]).attributes(&attributes), source, self.unknown);
        self.decorate(op, id)?;
        self.spec_constants.insert(id, reference);
        Ok(Some(reference))
    }

    /// None unless all are scalar constants.
    pub(super) fn scalar_symbols(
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
