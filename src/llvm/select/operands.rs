//! Turns any LLVM value into a SPIR-V operand.
//!
//! A parameter or an instruction has been selected already, and is looked up. A constant or a
//! global is declared at its first use. A constant expression is selected like an instruction: in
//! place within a function, and as an `OpSpecConstantOp` within an initializer.
//!
//! ```text
//! @a = global [2 x i32] ...           %a = OpVariable ...
//! @p = global ptr getelementptr       %e = OpSpecConstantOp InBoundsPtrAccessChain %a 0 1
//!      inbounds (... @a, 0, 1)        %p = OpVariable ... %e
//! ```
//!
//! While one lane of a [split](super::lanes) vector is selected, every vector operand and type
//! reads as that lane's. So the code for scalars serves there unchanged.

use khronos::Decoration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::conversions::cast_to_space_of;
use super::flavour::Flavour;
use super::globals::{
    alignment_of, class_of_global, decorate_global, input_at, is_private_table,
    undefined_initializer,
};
use super::helpers::Helpers;
use super::initial_bytes::initial_bytes;
use super::legality::{check_lane_count, odd_width, unsupported_width};
use super::locals::Locals;
use super::math::Math;
use super::odd_integers::{Integer, odd_constant};
use super::types::Types;
use crate::llvm::Result;
use crate::llvm::ir::{Global, Instruction, Linkage, Module, Type, TypeKind, Value, ValueKind};
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Selects an instruction, and returns its value if it has one.
pub type Select<'m> = fn(&mut Operands<'_, 'm>, Instruction<'m>) -> Result<Option<Typed>>;

/// The constants and global variables that the module has declared.
#[derive(Default)]
pub struct Constants<'m> {
    /// Each global's variable. It is `None` while the initializer is being translated.
    globals: FxHashMap<Global<'m>, Option<Typed>>,
    /// A cache of the constant aggregates and addresses, by their value and SPIR-V type.
    composites: FxHashMap<(Value<'m>, Id), Typed>,
    /// The variables, and the constants that contain an address.
    addressed: FxHashSet<Id>,
}

impl<'m> Constants<'m> {
    /// Returns each global that has been declared, with its id.
    pub fn variables(&self) -> impl Iterator<Item = (Value<'m>, Id)> {
        self.globals
            .iter()
            .filter_map(|(global, variable)| Some((global.value(), variable.as_ref()?.id)))
    }
}

/// What selecting an instruction needs: its operands and types, and the builder to emit with. The
/// functions that take one call it `cx`.
pub struct Operands<'a, 'm> {
    pub module: &'m Module,
    pub out: &'a mut TypedBuilder,
    pub flavour: &'a mut dyn Flavour<'m>,
    pub types: &'a mut Types<'m>,
    pub constants: &'a mut Constants<'m>,
    pub locals: &'a mut Locals<'m>,
    /// The instructions that a `freeze` depends on.
    pub frozen: &'a FxHashSet<Instruction<'m>>,
    /// Whether the instruction that is being selected is one of those.
    pub is_frozen: bool,
    /// The lane that is being selected, while an instruction is split.
    pub lane: Option<u32>,
    /// The function that selects a constant expression. It is passed in because it is in a later
    /// layer, which this file may not import.
    pub select_expression: Select<'m>,
}

impl<'m> Operands<'_, 'm> {
    /// Returns the SPIR-V type for `ty`. Any pointer in it is to bytes.
    pub fn ty(&mut self, ty: Type<'m>) -> Result<Id> {
        self.types.ty(self.out, self.flavour, ty)
    }

    /// Returns the type of a value, or of the current lane of it.
    pub fn type_of(&mut self, value: Value<'m>) -> Result<Id> {
        self.types.type_of(self.out, self.flavour, value, self.lane.is_some())
    }

    /// Returns the type that a pointer is guessed to point at.
    pub fn pointee_of(&mut self, pointer: Value<'m>) -> Result<Id> {
        self.types.pointee_of(self.out, self.flavour, pointer)
    }

    /// See [`Types::is_kept_as_bytes`].
    pub fn is_kept_as_bytes(&mut self, ty: Type<'m>) -> Result<bool> {
        self.types.is_kept_as_bytes(self.out, ty)
    }

    /// Returns the LLVM type of a value, or of the current lane of it.
    fn scalar_type(&self, value: Value<'m>) -> Type<'m> {
        if self.lane.is_some() { value.ty().lane() } else { value.ty() }
    }

    /// Borrows what is needed to emit intrinsics.
    pub fn math<'a>(&'a mut self, helpers: &'a mut Helpers) -> Math<'a, 'm> {
        Math { out: self.out, flavour: self.flavour, locals: self.locals, helpers }
    }

    /// Runs `select` with [`Self::is_frozen`] set as it is for this instruction.
    pub fn within<T>(
        &mut self,
        instruction: Instruction<'m>,
        select: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.is_frozen, self.frozen.contains(&instruction));
        let selected = select(self);
        self.is_frozen = outer;
        selected
    }

    /// Returns a value as an operand. A pointer has whatever pointee it was emitted with.
    pub fn operand(&mut self, value: Value<'m>) -> Result<Typed> {
        if let Some(lane) = self.current_lane(value)? {
            return Ok(lane);
        }
        if let Some(&known) = self.locals.values.get(&value) {
            return Ok(known);
        }
        match value.kind() {
            ValueKind::Global(global) => self.use_global(global),
            ValueKind::Expression(expression) => {
                let lane = self.lane.take();
                let emitted = self.within(expression, |this| {
                    this.nested(|this| (this.select_expression)(this, expression))
                });
                self.lane = lane;
                Ok(emitted?.expect("a constant expression has a value"))
            }
            _ => self.type_of(value).and_then(|ty| self.operand_as(value, ty)),
        }
    }

    /// Returns a value as an operand of the type `ty`, with a cast if it has another pointee.
    pub fn operand_as(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        if let Some(lane) = self.current_lane(value)? {
            return self.out.cast(lane, ty);
        }
        match value.kind() {
            ValueKind::Local if !self.locals.values.contains_key(&value) => {
                if input_at(self.flavour, value).is_some() {
                    return Err(unsupported!("a built-in variable can only be loaded from"));
                }
                // Blocks are selected after their dominators, so only unreachable code gets here.
                self.out.constant(Opcode::Undef, ty, &[])
            }
            ValueKind::Local | ValueKind::Global(_) | ValueKind::Expression(_) => {
                self.operand(value).and_then(|emitted| self.out.cast(emitted, ty))
            }
            _ => self.constant(value, ty),
        }
    }

    /// Returns a pointer as an operand that points at `pointee`, with a cast if it has another
    /// pointee.
    pub fn cast_pointer(&mut self, pointer: Value<'m>, pointee: Id) -> Result<Typed> {
        let space = self.scalar_type(pointer).address_space();
        let space =
            space.ok_or_else(|| invalid!("it needs a pointer where it is given a vector"))?;
        let ty = self.out.ty(Kind::Pointer(self.flavour.storage_class(space)?, pointee))?;
        self.operand_as(pointer, ty)
    }

    /// Returns an operand as an [`Integer`]. It fails unless the operand is an integer of at most
    /// 128 bits, and the error then names `odd`, the odd width that the instruction involves.
    pub fn integer(&mut self, value: Value<'m>, odd: u32) -> Result<Integer> {
        let TypeKind::Int(bits @ ..=128) = self.scalar_type(value).kind() else {
            return Err(unsupported_width(odd));
        };
        let known = self.lane.and_then(|at| value.element(at)).unwrap_or(value).wide_bits();
        Ok(Integer { value: self.operand(value)?, bits, known })
    }

    /// Returns each lane of a vector. Any other value is its own single lane.
    pub fn lanes_of(&mut self, value: Value<'m>) -> Result<Vec<Typed>> {
        let Some(count) = value.ty().lanes() else { return Ok(vec![self.operand(value)?]) };
        check_lane_count(count)?;
        (0..count).map(|at| self.lane_of(value, at)).collect()
    }

    /// Returns one lane of a vector.
    pub fn lane_of(&mut self, vector: Value<'m>, at: u32) -> Result<Typed> {
        match vector.element(at) {
            Some(constant) => self.operand(constant),
            None => self.operand(vector).and_then(|whole| self.out.extract(whole, &[at])),
        }
    }

    /// Returns the lane of `vector` that is being selected. It returns `None` if no instruction is
    /// being split, or if the value is not a vector.
    fn current_lane(&mut self, vector: Value<'m>) -> Result<Option<Typed>> {
        let Some(at) = self.lane.take_if(|_| vector.ty().lanes().is_some()) else {
            return Ok(None);
        };
        let emitted = self.lane_of(vector, at);
        self.lane = Some(at);
        emitted.map(Some)
    }

    /// Translates a part of a constant, within the limit on nesting.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.types.descend()?;
        let translated = work(self);
        self.types.ascend();
        translated
    }

    /// Declares a constant of the type `ty`, outside any function.
    fn constant(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        let (kind, odd) = (value.kind(), odd_width(value));
        if let Some(bits) = odd.filter(|_| value.ty().lanes().is_none()) {
            return odd_constant(self.out, value.wide_bits().unwrap_or(0), bits);
        }
        let emitted = match kind {
            ValueKind::Number(bits) if self.out.is_object(ty) => {
                return self.flavour.object_from_number(self.out, bits);
            }
            ValueKind::Number(bits) => return self.out.number(ty, bits),
            ValueKind::Null => return self.out.constant(Opcode::ConstantNull, ty, &[]),
            // Zero stands in for `undef` where a frozen value must have the same bits at each use,
            // and where an odd integer's spare bits must be zero.
            ValueKind::Undefined
                if (self.is_frozen || odd.is_some()) && !self.out.is_object(ty) =>
            {
                return self.out.constant(Opcode::ConstantNull, ty, &[]);
            }
            ValueKind::Undefined => return self.out.constant(Opcode::Undef, ty, &[]),
            // A frozen use skips the cache, whose entry may have an `OpUndef` in it.
            _ if !self.is_frozen && self.constants.composites.contains_key(&(value, ty)) => {
                self.constants.composites[&(value, ty)]
            }
            ValueKind::Aggregate => self.nested(|this| this.composite(value, ty))?,
            ValueKind::Global(_) | ValueKind::Expression(_) => {
                let outer = std::mem::replace(&mut self.out.is_outside_functions, true);
                let emitted = self.operand_as(value, ty);
                self.out.is_outside_functions = outer;
                emitted.inspect(|emitted| _ = self.constants.addressed.insert(emitted.id))?
            }
            // Clang calls a block by its name, and never through the address in its literal.
            ValueKind::Function(function) if function.name().contains("_block_invoke") => {
                return self.out.constant(Opcode::ConstantNull, ty, &[]);
            }
            ValueKind::Function(function) => {
                return Err(unsupported!("SPIR-V cannot take the address of @{}", function.name()));
            }
            ValueKind::Local | ValueKind::Other => {
                return Err(unsupported!("SPIR-V has no such constant of type {}", value.ty()));
            }
        };
        self.constants.composites.insert((value, ty), emitted);
        Ok(emitted)
    }

    /// Declares an aggregate. One that contains an address must be a specialization constant.
    fn composite(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        let mut parts = Vec::new();
        while let Some(part) = value.element(parts.len() as u32) {
            parts.push(self.constant(part, self.out.part_type(ty, &[parts.len() as u32])?)?.id);
        }
        let has_address = parts.iter().any(|part| self.constants.addressed.contains(part));
        let opcode =
            if has_address { Opcode::SpecConstantComposite } else { Opcode::ConstantComposite };
        let emitted = self.out.constant(opcode, ty, &parts)?;
        if has_address {
            self.constants.addressed.insert(emitted.id);
        }
        Ok(emitted)
    }

    /// Returns a pointer to a global, or to the function's own copy of a private table.
    fn use_global(&mut self, global: Global<'m>) -> Result<Typed> {
        if self.flavour.is_input(global) {
            return Err(unsupported!("a built-in variable can only be loaded from"));
        }
        if is_private_table(global) && !self.out.is_outside_functions {
            let content = self.pointee_of(global.value())?;
            let table = global.initializer().map(|it| self.initializer(it, content)).transpose()?;
            let variable = self.locals.table(self.out, content, table)?;
            self.out.decorate(
                variable.id,
                Decoration::Alignment,
                &[alignment_of(self.module, global)],
            )?;
            return Ok(*self.locals.values.entry(global.value()).or_insert(variable));
        }
        let variable = self.global(global)?;
        cast_to_space_of(self.out, self.flavour, global.value(), variable)
    }

    /// Returns a global's variable, which is declared at its first use.
    pub fn global(&mut self, global: Global<'m>) -> Result<Typed> {
        if let Some(&known) = self.constants.globals.get(&global) {
            return known.ok_or_else(|| {
                unsupported!("in SPIR-V, no initializer can lead back to its variable")
            });
        }
        self.constants.globals.insert(global, None);
        let variable = if self.flavour.is_input(global) {
            let ty = self.ty(global.content_type())?;
            self.flavour.input(self.out, global, ty)?
        } else {
            self.nested(|this| this.new_global(global))?
        };
        self.constants.globals.insert(global, Some(variable));
        Ok(variable)
    }

    fn new_global(&mut self, global: Global<'m>) -> Result<Typed> {
        let class = class_of_global(self.flavour, global)?;
        let content = self.pointee_of(global.value())?;
        // A common variable starts as zero, and other modules may define it too.
        let is_common = global.linkage() == Linkage::LLVMCommonLinkage;
        let initializer = match global.initializer().filter(|_| !is_common) {
            Some(value) if matches!(value.kind(), ValueKind::Undefined) => {
                undefined_initializer(self.out, global, content)?
            }
            Some(value) => Some(self.initializer(value, content)?),
            None => None,
        };
        let variable = self.out.global(class, content, initializer)?;
        self.constants.addressed.insert(variable.id);
        // An array of bytes would otherwise lose the alignment of the type that it stands for.
        let is_aligned = global.alignment() > 0 || self.is_kept_as_bytes(global.content_type())?;
        let alignment = is_aligned.then(|| alignment_of(self.module, global));
        decorate_global(self.out, global, variable.id, alignment)?;
        Ok(variable)
    }

    /// Declares the initial value of a variable that holds a `ty`.
    fn initializer(&mut self, value: Value<'m>, ty: Id) -> Result<Typed> {
        if self.is_kept_as_bytes(value.ty())? {
            initial_bytes(self.out, self.flavour, self.types, self.module, value, ty)
        } else {
            self.constant(value, ty)
        }
    }
}
