//! Pointers, with or without `SPV_KHR_untyped_pointers`.
//!
//! The code that selects instructions always works with pointees. Where the module's pointers are
//! untyped, such a type has an id that is never declared, and [`TypedBuilder::declared`] gives the one
//! that is written for it. A cast then costs nothing, and a variable or a chain names its type.
//!
//! ```text
//! %p = OpBitcast %ptr_float %bytes
//! %q = OpPtrAccessChain %ptr_float %p %i        %q = OpUntypedPtrAccessChainKHR %ptr %float %bytes %i
//! ```

use khronos::StorageClass;

use super::{Kind, Result, Typed, TypedBuilder, ids};
use crate::spirv::words::{Id, Opcode, Section};

impl TypedBuilder {
    pub fn declared(&self, ty: Id) -> Id {
        self.untyped.get(&ty).copied().unwrap_or(ty)
    }

    /// Khronos's translator keeps the pointees that its reader needs for the names of built-in functions.
    pub(super) fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Result<Id> {
        let is_kept = matches!(self.kind(pointee), Kind::Array(..) | Kind::Vector(..));
        if !self.has_untyped_pointers || is_kept || self.is_object(pointee) {
            return self.typed_pointer(class, pointee);
        }
        let declared = self.module.declare_type(Opcode::TypeUntypedPointerKHR, &[class as u32])?;
        let id = self.module.new_id();
        self.untyped.insert(id, declared);
        self.kinds.insert(id, Kind::Pointer(class, pointee));
        Ok(id)
    }

    /// For where the pointee has a meaning, as it has for a parameter that is passed by value.
    pub fn typed_pointer(&mut self, class: StorageClass, pointee: Id) -> Result<Id> {
        let operands = [class as u32, self.declared(pointee)];
        let id = self.module.declare_type(Opcode::TypePointer, &operands)?;
        self.kinds.insert(id, Kind::Pointer(class, pointee));
        Ok(id)
    }

    /// A new variable, and its instruction.
    pub fn variable(
        &mut self,
        class: StorageClass,
        content: Id,
        initializer: Option<Typed>,
    ) -> Result<(Typed, Section)> {
        let (ty, id) = (self.ty(Kind::Pointer(class, content))?, self.module.new_id());
        let all = [self.declared(ty), id, class as u32, self.declared(content)];
        let (opcode, count) =
            if all[0] == ty { (Opcode::Variable, 3) } else { (Opcode::UntypedVariableKHR, 4) };
        let mut code = Section::default();
        code.push_parts(opcode as u16, &[&all[..count], &ids(initializer.as_slice())])?;
        Ok((Typed { id, ty }, code))
    }

    /// One of the four access chains, which leads to a `part`.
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
        // The extension wants a base type that is no pointer, and an untyped result.
        let whole = if self.pointer(whole).is_ok() { self.size_type()? } else { whole };
        let untyped = match self.declared(ty) == ty {
            true => self.ty(Kind::Int(8)).and_then(|it| self.ty(Kind::Pointer(class, it)))?,
            false => ty,
        };
        let made = self.op(opcode, untyped, &[&[whole, base.id], path].concat())?;
        self.cast(made, ty)
    }
}
