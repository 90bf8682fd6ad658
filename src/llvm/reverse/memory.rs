//! Translates loads, stores and copies, with the Memory Operands that say how they are aligned and
//! whether they are volatile. A copy becomes `llvm.memcpy`.

use khronos::MemoryAccess;

use super::body::Body;
use super::calls::Caller;
use super::fault::{Result, unsupported};
use super::preamble::Preamble;
use super::types::Type;
use super::value::Value;

/// One set of Memory Operands.
#[derive(Clone, Copy, Default)]
struct Access {
    is_volatile: bool,
    is_nontemporal: bool,
    alignment: Option<u32>,
}

impl Access {
    /// Decodes a set from the start of `words`, and removes it. Returns `None` if they are empty.
    fn take(words: &mut &[u32]) -> Option<Self> {
        let flags = MemoryAccess::from_bits_truncate(*words.split_off_first()?);
        Some(Self {
            is_volatile: flags.contains(MemoryAccess::VOLATILE),
            is_nontemporal: flags.contains(MemoryAccess::NONTEMPORAL),
            alignment: flags
                .contains(MemoryAccess::ALIGNED)
                .then(|| words.split_off_first().copied())
                .flatten(),
        })
    }

    /// Returns what follows the keyword of a load or a store, and what ends the instruction.
    fn text(mut words: &[u32]) -> (&'static str, String) {
        let Self { is_volatile, is_nontemporal, alignment } =
            Self::take(&mut words).unwrap_or_default();
        let mut ending = alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default();
        if is_nontemporal {
            ending += ", !nontemporal !{i32 1}";
        }
        (if is_volatile { "volatile " } else { "" }, ending)
    }
}

/// Emits a load with the Memory Operands in `access`.
pub fn load(body: &mut Body, ty: Type, pointer: &Value, access: &[u32]) -> Value {
    let (volatile, ending) = Access::text(access);
    body.result().emit(ty.clone(), format_args!("load {volatile}{ty}, {pointer}{ending}"))
}

/// Emits a store with the Memory Operands in `access`.
pub fn store(body: &mut Body, pointer: &Value, value: &Value, access: &[u32]) {
    let (volatile, ending) = Access::text(access);
    body.statement(format_args!("store {volatile}{value}, {pointer}{ending}"));
}

/// Returns the size in bytes of what a pointer points at.
pub fn pointee_size(preamble: &Preamble, pointer: &Type) -> Result<i64> {
    let layout = pointer.pointee().and_then(|pointee| pointee.layout(preamble.pointer_bytes()));
    let (size, _) =
        layout.ok_or_else(|| unsupported("its pointee has no size that fits in 32 bits"))?;
    Ok(size.into())
}

/// Emits a copy of `size` bytes. `words` has the Memory Operands of the target, then of the source.
pub fn copy(caller: &mut Caller, [target, source]: [Value; 2], size: Value, mut words: &[u32]) {
    let write = Access::take(&mut words).unwrap_or_default();
    // A single set of operands applies to both pointers.
    let read = Access::take(&mut words).unwrap_or(write);
    let name =
        format!("llvm.memcpy.{}.{}.{}", target.ty.suffix(), source.ty.suffix(), size.ty.suffix());
    let aligned = |pointer: Value, access: Access| match access.alignment {
        Some(bytes) => Value::new(pointer.ty, format_args!("align {bytes} {}", pointer.text)),
        None => pointer,
    };
    let is_volatile = Value::new(Type::Int(1), write.is_volatile || read.is_volatile);
    caller.intrinsic(
        &name,
        Type::Void,
        &[aligned(target, write), aligned(source, read), size, is_volatile],
    );
}
