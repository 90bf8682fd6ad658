//! The builder's methods for variables and pointers, with or without `SPV_KHR_untyped_pointers`.
//!
//! Instruction selection always works with pointee types. Where the module's pointers are untyped,
//! a pointer type gets an id that is never declared and only remembers its pointee, and `declared`
//! returns the id that is written for it. A cast then costs nothing, and a variable or an access
//! chain names the type itself:
//!
//! ```text
//! typed     %p = OpBitcast %ptr_float %bytes
//!           %q = OpPtrAccessChain %ptr_float %p %i
//! untyped   %q = OpUntypedPtrAccessChainKHR %ptr %float %bytes %i
//! ```

use khronos::{BuiltIn, Decoration, StorageClass};

use super::builder::TypedBuilder;
use super::value::{Kind, Result, Typed, ids};
use crate::spirv::words::{Id, Opcode, Section};

impl TypedBuilder {
    /// Declares a pointer type, which is untyped if the module's pointers are. As in Khronos's
    /// translator, pointers to arrays, vectors and opaque handles stay typed, because its reader
    /// needs those pointees to name built-in functions.
    pub(super) fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Result<Id> {
        let is_kept = matches!(self.kind(pointee), Kind::Array(..) | Kind::Vector(..));
        if !self.has_untyped_pointers || is_kept || self.is_object(pointee) {
            return self.typed_pointer(class, pointee);
        }
        let declared = self.module.declare_type(Opcode::TypeUntypedPointerKHR, &[class as u32])?;
        let id = self.module.new_id();
        self.types.untyped.insert(id, declared);
        self.types.kinds.insert(id, Kind::Pointer(class, pointee));
        Ok(id)
    }

    /// Declares a pointer type that is typed in any module. It is for where the pointee has a
    /// meaning, as in a parameter that is passed by value.
    pub fn typed_pointer(&mut self, class: StorageClass, pointee: Id) -> Result<Id> {
        let operands = [class as u32, self.declared(pointee)];
        let id = self.module.declare_type(Opcode::TypePointer, &operands)?;
        self.types.kinds.insert(id, Kind::Pointer(class, pointee));
        Ok(id)
    }

    /// Returns a new variable and its instruction, which the caller must put in a section.
    pub fn variable(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<(Typed, Section)> {
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        let all = [self.declared(ty), id, class as u32, self.declared(content)];
        // Only an untyped variable names its content's type, as a fourth operand.
        let (opcode, count) =
            if all[0] == ty { (Opcode::Variable, 3) } else { (Opcode::UntypedVariableKHR, 4) };
        let mut code = Section::default();
        code.push_parts(opcode as u16, &[&all[..count], &ids(initializer.as_slice())])?;
        Ok((Typed { id, ty }, code))
    }

    /// Loads a built-in input, and declares its variable at the first use.
    pub fn built_in(&mut self, which: BuiltIn, ty: Id) -> Result<Typed> {
        if !self.built_ins.contains_key(&which) {
            let variable = self.global(StorageClass::Input, ty, None)?;
            self.decorate(variable.id, Decoration::BuiltIn, &[which as u32])?;
            self.built_ins.insert(which, variable);
        }
        self.load(self.built_ins[&which])
    }

    /// Declares a variable of the current function, and returns the pointer to it. The module's
    /// pointers must be typed.
    pub fn local(&mut self, content: Id) -> Result<Typed> {
        let class = StorageClass::Function;
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        self.locals.push(Opcode::Variable, &[ty, id, class as u32])?;
        Ok(Typed { id, ty })
    }

    /// Declares a variable of the module, and returns the pointer to it.
    pub fn global(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<Typed> {
        let (variable, code) = self.variable(class, content, initializer)?;
        self.module.globals.0.extend(code.0);
        Ok(variable)
    }

    /// Emits one of the four access chains, or its untyped counterpart. The result points at a
    /// `part`.
    pub fn chain(&mut self, opcode: Opcode, part: Id, base: Typed, path: &[Id]) -> Result<Typed> {
        use Opcode::*;
        let (class, whole) = self.pointer(base.ty)?;
        let ty = self.ty(Kind::Pointer(class, part))?;
        if self.declared(ty) == ty && self.declared(base.ty) == base.ty {
            return self.op(opcode, ty, &[&[base.id], path].concat());
        }
        let opcode = match opcode {
            AccessChain => UntypedAccessChainKHR,
            InBoundsAccessChain => UntypedInBoundsAccessChainKHR,
            PtrAccessChain => UntypedPtrAccessChainKHR,
            _ => UntypedInBoundsPtrAccessChainKHR,
        };
        // The extension's base type cannot be a pointer, so an integer of the same size stands in
        // for one. Its result must be untyped, so a typed result is cast from a pointer to bytes.
        let whole = if self.pointer(whole).is_ok() { self.size_type()? } else { whole };
        let untyped = match self.declared(ty) == ty {
            true => self.ty(Kind::Int(8)).and_then(|it| self.ty(Kind::Pointer(class, it)))?,
            false => ty,
        };
        let result = self.op(opcode, untyped, &[&[whole, base.id], path].concat())?;
        self.cast(result, ty)
    }
}
