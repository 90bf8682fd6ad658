//! Constants and global variables, and each value as an operand.

use khronos::{Decoration, LinkageType, StorageClass};

use super::Selector;
use super::odd_instructions::odd_width;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Linkage, Value, ValueKind};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, string_words};

const LINK_ONCE: &str = "SPV_KHR_linkonce_odr";

/// Whether it is a constant in private memory, of which each function that uses it has its own copy.
pub fn is_private_table(global: Global) -> bool {
    global.value().ty().address_space() == Some(0)
        && global.is_constant()
        && global.initializer().is_some()
}

impl<'m> Selector<'_, 'm> {
    /// With whatever pointee it has been made with.
    pub fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        if let Some(lane) = self.current_lane(value)? {
            return Ok(lane);
        }
        if let Some(&known) = self.body.values.get(&value) {
            return Ok(known);
        }
        match value.kind() {
            ValueKind::Global(global) => self.use_global(global),
            ValueKind::Expression(expression) => {
                let lane = self.lane.take();
                let made = self.nested(|this| this.instruction(expression));
                self.lane = lane;
                Ok(made?.expect("a constant expression has a value"))
            }
            _ => self.type_of(value).and_then(|ty| self.operand_as(value, ty)),
        }
    }

    pub fn operand_as(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        if let Some(lane) = self.current_lane(value)? {
            return self.out.cast(lane, ty);
        }
        match value.kind() {
            ValueKind::Local if !self.body.values.contains_key(&value) => {
                if self.input_at(value).is_some() {
                    return Err(untyped!("a built-in variable can only be loaded from"));
                }
                // Blocks come after their dominators, so both it and its user are unreachable.
                self.out.constant(Opcode::Undef, ty, &[])
            }
            ValueKind::Local | ValueKind::Global(_) | ValueKind::Expression(_) => {
                self.operand(value).and_then(|made| self.out.cast(made, ty))
            }
            _ => self.constant(value, ty),
        }
    }

    fn constant(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        let (kind, odd) = (value.kind(), odd_width(value));
        if let Some(bits) = odd.filter(|_| value.ty().lanes().is_none()) {
            return self.carried_number(value.wide_bits().unwrap_or(0), bits);
        }
        let made = match kind {
            ValueKind::Number(bits) if self.out.is_object(ty) => {
                return self.flavour.object_from_number(self.out, bits);
            }
            ValueKind::Number(bits) => return self.out.number(ty, bits),
            ValueKind::Null => return self.out.constant(Opcode::ConstantNull, ty, &[]),
            ValueKind::Undefined
                if (self.is_frozen || odd.is_some()) && !self.out.is_object(ty) =>
            {
                return self.out.constant(Opcode::ConstantNull, ty, &[]);
            }
            ValueKind::Undefined => return self.out.constant(Opcode::Undef, ty, &[]),
            _ if !self.is_frozen && self.constants.contains_key(&(value, ty)) => {
                self.constants[&(value, ty)]
            }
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
                return Err(untyped!("SPIR-V cannot take the address of @{}", function.name()));
            }
            ValueKind::Local | ValueKind::Other => {
                return Err(untyped!("SPIR-V has no such constant of type {}", value.ty()));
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
            return Err(untyped!("a built-in variable can only be loaded from"));
        }
        if is_private_table(global) && !self.out.is_outside_functions {
            let content = self.pointee_of(global.value())?;
            let table =
                global.initializer().map(|it| self.initial_value(it, content)).transpose()?;
            let (variable, code) = self.out.variable(StorageClass::Function, content, table)?;
            self.body.tables.push(code);
            self.out.decorate(variable.id, Decoration::Alignment, &[self.alignment_of(global)])?;
            return Ok(*self.body.values.entry(global.value()).or_insert(variable));
        }
        let variable = self.global(global)?;
        self.in_class_of(global.value(), variable)
    }

    fn alignment_of(&self, global: Global<'m>) -> u32 {
        Some(global.alignment())
            .filter(|&it| it > 0)
            .unwrap_or_else(|| self.module.alignment_of(global.content_type()))
    }

    pub(super) fn global(&mut self, global: Global<'m>) -> Result<Typed> {
        if let Some(&known) = self.globals.get(&global) {
            return known.ok_or_else(|| {
                untyped!("in SPIR-V, no initializer can lead back to its variable")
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
        let class = match self.flavour.storage_class(value.ty().address_space().unwrap_or(0))? {
            // No variable is generic, but a pointer to a global one can be.
            StorageClass::Generic => StorageClass::CrossWorkgroup,
            StorageClass::Function if !self.flavour.has_private_globals() => {
                return Err(Error::of_instruction(format_args!(
                    "Global variable cannot have Function storage class. Consider setting a proper address \
                     space.\nOriginal LLVM value:\n{value}"
                )));
            }
            class => class,
        };
        let content = self.pointee_of(value)?;
        // A common variable is one that starts as zero, and that other modules may have too.
        let is_common = global.linkage() == Linkage::LLVMCommonLinkage;
        let initializer =
            match global.initializer().filter(|_| !is_common).map(|it| (it, it.kind())) {
                Some((_, ValueKind::Undefined)) => self.undefined_initializer(global, content)?,
                Some((initial, _)) => Some(self.initial_value(initial, content)?),
                None => None,
            };
        let Typed { id, ty } = self.out.global(class, content, initializer)?;
        self.addressed.insert(id);
        self.name(id, value.name());
        if global.is_constant() {
            self.out.decorate(id, Decoration::Constant, &[])?;
        }
        if global.alignment() > 0 || self.is_kept_as_bytes(global.content_type())? {
            self.out.decorate(id, Decoration::Alignment, &[self.alignment_of(global)])?;
        }
        self.decorate_as_given(id, global.metadata(c"spirv.Decorations"))?;
        self.link(id, value.name(), global.linkage(), global.initializer().is_some())?;
        Ok(Typed { id, ty })
    }

    fn initial_value(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        if self.is_kept_as_bytes(value.ty())? {
            self.initial_bytes(value, ty)
        } else {
            self.constant(value, ty)
        }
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
            Linkage::LLVMLinkOnceODRLinkage if self.out.permits(LINK_ONCE) => {
                self.out.need_extension(LINK_ONCE);
                LinkageType::LinkOnceODR
            }
            _ if is_defined => LinkageType::Export,
            _ => LinkageType::Import,
        };
        let arguments = [string_words(name)?, vec![kind as u32]].concat();
        self.out.decorate(id, Decoration::LinkageAttributes, &arguments)
    }
}
