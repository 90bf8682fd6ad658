//! Constants and global variables, and each value as an operand.

use khronos::{Decoration, LinkageType, StorageClass};

use super::Selector;
use super::odd_instructions::odd_width;
use crate::llvm::ir::{Global, Linkage, Value, ValueKind};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, string_words};

impl<'m> Selector<'_, 'm> {
    /// With whatever pointee it has been made with.
    pub fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        if let Some(&known) = self.body.values.get(&value) {
            return Ok(known);
        }
        match value.kind() {
            ValueKind::Global(global) => self.use_global(global),
            ValueKind::Expression(expression) => {
                let made = self.nested(|this| this.instruction(expression))?;
                Ok(made.expect("a constant expression has a value"))
            }
            _ => self.type_of(value).and_then(|ty| self.operand_as(value, ty)),
        }
    }

    pub fn operand_as(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        match value.kind() {
            ValueKind::Local if !self.body.values.contains_key(&value) => {
                if self.input_at(value).is_some() {
                    return Err(refusal!("a built-in variable can only be loaded from"));
                }
                // Blocks come after their dominators, so both it and its user are unreachable.
                self.out.constant(Opcode::Undef, ty, &[])
            }
            ValueKind::Local | ValueKind::Global(_) | ValueKind::Expression(_) => {
                self.operand(value).and_then(|made| self.out.cast(made, ty))
            }
            _ => match odd_width(value) {
                Some(bits) => self.odd_constant(value, bits),
                None => self.constant(value, ty),
            },
        }
    }

    fn constant(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        let made = match value.kind() {
            ValueKind::Number(bits) if self.out.is_object(ty) => {
                return self.flavour.object_from_number(self.out, bits);
            }
            ValueKind::Number(bits) => return self.out.number(ty, bits),
            ValueKind::Null => return self.out.constant(Opcode::ConstantNull, ty, &[]),
            ValueKind::Undefined => return self.out.constant(Opcode::Undef, ty, &[]),
            _ if self.constants.contains_key(&(value, ty)) => self.constants[&(value, ty)],
            ValueKind::Aggregate => self.nested(|this| this.composite(value, ty))?,
            ValueKind::Global(_) | ValueKind::Expression(_) => {
                let outer = std::mem::replace(&mut self.out.is_outside_functions, true);
                let made = self.operand_as(value, ty);
                self.out.is_outside_functions = outer;
                made.inspect(|made| _ = self.addressed.insert(made.id))?
            }
            // Clang calls a block by its name, and never through the address in its literal.
            ValueKind::Function(function) if function.name().contains("_block_invoke") => {
                return self.out.constant(Opcode::ConstantNull, ty, &[]);
            }
            ValueKind::Function(function) => {
                return Err(refusal!("SPIR-V cannot take the address of @{}", function.name()));
            }
            ValueKind::Local | ValueKind::Other => {
                return Err(refusal!("SPIR-V has no such constant of type {}", value.ty()));
            }
        };
        self.constants.insert((value, ty), made);
        Ok(made)
    }

    /// Only a specialization constant may have an address in it.
    fn composite(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        let mut parts = Vec::new();
        while let Some(part) = value.element(parts.len() as u32) {
            parts.push(self.constant(part, self.out.part_type(ty, &[parts.len() as u32])?)?.id);
        }
        let has_address = parts.iter().any(|part| self.addressed.contains(part));
        let opcode =
            if has_address { Opcode::SpecConstantComposite } else { Opcode::ConstantComposite };
        let made = self.out.constant(opcode, ty, &parts)?;
        if has_address {
            self.addressed.insert(made.id);
        }
        Ok(made)
    }

    fn use_global(&mut self, global: Global<'m>) -> Result<Typed> {
        if self.flavour.is_input(global) {
            return Err(refusal!("a built-in variable can only be loaded from"));
        }
        self.global(global)
    }

    pub(super) fn global(&mut self, global: Global<'m>) -> Result<Typed> {
        if let Some(&known) = self.globals.get(&global) {
            return known.ok_or_else(|| {
                refusal!("in SPIR-V, no initializer can lead back to its variable")
            });
        }
        self.globals.insert(global, None);
        let variable = if self.flavour.is_input(global) {
            let ty = self.ty(global.content_type())?;
            self.flavour.input(self.out, global, ty)?
        } else {
            self.nested(|this| this.new_global(global))?
        };
        self.globals.insert(global, Some(variable));
        Ok(variable)
    }

    fn new_global(&mut self, global: Global<'m>) -> Result<Typed> {
        let value = global.value();
        let class = self.flavour.storage_class(value.ty().address_space().unwrap_or(0))?;
        if matches!(class, StorageClass::Function | StorageClass::Generic) {
            return Err(refusal!(
                "a global cannot be in {class:?} storage; use address space 1, 2 or 3"
            ));
        }
        let content = self.pointee_of(value)?;
        // A common variable is one that starts as zero, and that other modules may have too.
        let is_common = global.linkage() == Linkage::LLVMCommonLinkage;
        let initializer =
            match global.initializer().filter(|_| !is_common).map(|it| (it, it.kind())) {
                Some((_, ValueKind::Undefined)) => self.undefined_initializer(global, content)?,
                Some((initial, _)) => Some(self.constant(initial, content)?),
                None => None,
            };
        let Typed { id, ty } = self.out.global(class, content, initializer)?;
        self.addressed.insert(id);
        self.name(id, value.name());
        if global.is_constant() {
            self.out.decorate(id, Decoration::Constant, &[])?;
        }
        if global.alignment() > 0 {
            self.out.decorate(id, Decoration::Alignment, &[global.alignment()])?;
        }
        self.link(id, value.name(), global.linkage(), global.initializer().is_some())?;
        Ok(Typed { id, ty })
    }

    /// A constant needs one, which cannot itself be `OpUndef`.
    fn undefined_initializer(&mut self, global: Global<'m>, content: Id) -> Result<Option<Typed>> {
        if !global.is_constant() {
            return Ok(None);
        }
        let Kind::Struct(members) = self.out.kind(content) else {
            return self.out.constant(Opcode::ConstantNull, content, &[]).map(Some);
        };
        let parts = members.iter().map(|&ty| Ok(self.out.constant(Opcode::Undef, ty, &[])?.id));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        self.out.constant(Opcode::ConstantComposite, content, &parts).map(Some)
    }

    pub fn link(&mut self, id: Id, name: &[u8], linkage: Linkage, is_defined: bool) -> Result {
        let kind = match linkage {
            Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage => return Ok(()),
            _ if is_defined => LinkageType::Export,
            _ => LinkageType::Import,
        };
        let arguments = [string_words(name)?, vec![kind as u32]].concat();
        self.out.decorate(id, Decoration::LinkageAttributes, &arguments)
    }
}
