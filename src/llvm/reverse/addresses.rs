//! Access chains, and the pointees that untyped pointers leave out.

use super::types::{Type, list};
use super::{Read, Translator, Value};
use crate::spirv::words::Opcode::{self, *};

/// The typed form of an access chain.
fn typed(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        AccessChain | UntypedAccessChainKHR => AccessChain,
        InBoundsAccessChain | UntypedInBoundsAccessChainKHR => InBoundsAccessChain,
        PtrAccessChain | UntypedPtrAccessChainKHR => PtrAccessChain,
        InBoundsPtrAccessChain | UntypedInBoundsPtrAccessChainKHR => InBoundsPtrAccessChain,
        _ => return None,
    })
}

pub fn is_chain(opcode: Opcode) -> bool {
    typed(opcode).is_some()
}

impl Value {
    /// The same address. Anything but a pointer stays as it is.
    pub fn pointing_at(&self, pointee: &Type) -> Self {
        Self { ty: self.ty.pointing_at(pointee), ..self.clone() }
    }
}

impl Translator<'_> {
    /// The typed form of a chain, and its operands, with the pointee that an untyped one names.
    pub(super) fn chain_operands(
        &mut self,
        opcode: Opcode,
        words: &[u32],
    ) -> Read<(Opcode, Vec<Value>)> {
        match (typed(opcode), words) {
            (Some(plain), &[whole, base, ref indices @ ..]) if plain != opcode => {
                let base = self.value(base)?.pointing_at(&self.ty(whole)?);
                Ok((plain, [vec![base], self.values_of(indices)?].concat()))
            }
            _ => Ok((opcode, self.values_of(words)?)),
        }
    }

    /// The keyword and the operands of a `getelementptr`, and `ty` with the pointee that that reaches.
    pub(super) fn address_of(
        &mut self,
        opcode: Opcode,
        ty: Type,
        words: &[u32],
    ) -> Read<(&'static str, std::string::String, Type)> {
        let (opcode, operands) = self.chain_operands(opcode, words)?;
        let [base, indices @ ..] = &operands[..] else { return Err(self.unsupported()) };
        let pointee = base.ty.pointee().ok_or_else(|| self.unsupported())?;
        let mut indices = indices.to_vec();
        if matches!(opcode, AccessChain | InBoundsAccessChain) {
            indices.insert(0, Value::word(0));
        }
        // A struct's index must have 32 bits.
        let mut whole = pointee;
        for index in indices.iter_mut().skip(1) {
            let number = index.known().unwrap_or(0) as u32;
            if let Type::Struct(_) = whole {
                *index = Value::word(number);
            }
            whole =
                whole.part(number).ok_or_else(|| self.fail("it takes a part of what has none"))?;
        }
        let keyword = if matches!(opcode, AccessChain | PtrAccessChain) {
            "getelementptr"
        } else {
            "getelementptr inbounds"
        };
        Ok((
            keyword,
            format!("{pointee}, {}", list([base].into_iter().chain(&indices))),
            ty.pointing_at(whole),
        ))
    }

    pub(super) fn chain(&mut self, opcode: Opcode, ty: Type, words: &[u32]) -> Read<Value> {
        let (_, operands) = self.chain_operands(opcode, words)?;
        let whole = operands.first().and_then(|it| it.ty.pointee());
        // LLVM cannot index into a cooperative matrix.
        if whole.is_some_and(Type::is_cooperative)
            && matches!(opcode, AccessChain | UntypedAccessChainKHR)
        {
            return self.spirv_call(opcode, ty, operands);
        }
        let (keyword, text, ty) = self.address_of(opcode, ty, words)?;
        let made = self.result().emit(ty, format_args!("{keyword} {text}"));
        Ok(match (whole, operands.last().and_then(Value::known)) {
            (Some(Type::Struct(body)), Some(member)) => {
                self.annotate_member(made, body.id, member as u32)
            }
            _ => made,
        })
    }
}
