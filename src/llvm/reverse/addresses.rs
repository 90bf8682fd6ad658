//! Translates access chains, in functions and in constants alike.
//!
//! A chain becomes a `getelementptr`. A chain or a cast on a built-in variable becomes nothing,
//! because the load at its end will be a call.
//!
//! ```text
//! OpInBoundsAccessChain %ptr %s %one      getelementptr inbounds %struct.S, ptr %s, i32 0, i32 1
//! ```

// The opcodes, which are all imported, include one named `String`.
use std::string::String;

use super::definitions::Definitions;
use super::fault::{Result, invalid, unsupported, unsupported_operands};
use super::text::list;
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

/// Returns an access chain's opcode in its form for typed pointers, or `None` for any other opcode.
fn typed(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        AccessChain | UntypedAccessChainKHR => AccessChain,
        InBoundsAccessChain | UntypedInBoundsAccessChainKHR => InBoundsAccessChain,
        PtrAccessChain | UntypedPtrAccessChainKHR => PtrAccessChain,
        InBoundsPtrAccessChain | UntypedInBoundsPtrAccessChainKHR => InBoundsPtrAccessChain,
        _ => return None,
    })
}

/// Returns whether an opcode is an access chain of any form.
pub fn is_chain(opcode: Opcode) -> bool {
    typed(opcode).is_some()
}

/// Returns the base and the indices of an access chain. An untyped chain names the type that it
/// indexes, which becomes the base's pointee.
pub fn chain_operands(
    definitions: &Definitions,
    opcode: Opcode,
    words: &[u32],
) -> Result<Vec<Value>> {
    match words {
        &[whole, base, ref indices @ ..] if typed(opcode) != Some(opcode) => {
            let base = definitions.value(base)?.pointing_at(&definitions.ty(whole)?);
            Ok([vec![base], definitions.values_of(indices)?].concat())
        }
        _ => definitions.values_of(words),
    }
}

/// A `getelementptr`, in parts, because a constant expression puts its operands in parentheses and
/// an instruction does not.
pub struct Address {
    pub keyword: &'static str,
    pub operands: String,
    /// A pointer to the part that it reaches.
    pub ty: Type,
    /// The struct and the number of that part, if it is a struct's member.
    pub member: Option<(Id, u32)>,
}

impl Address {
    /// Translates an access chain that has the result type `ty` and these [`chain_operands`].
    pub fn new(opcode: Opcode, ty: &Type, operands: &[Value]) -> Result<Self> {
        let opcode = typed(opcode).unwrap_or(opcode);
        let [base, indices @ ..] = operands else { return Err(unsupported_operands()) };
        let pointee = base.ty.pointee().ok_or_else(unsupported_operands)?;
        let mut indices = indices.to_vec();
        // `getelementptr` always starts by stepping over whole pointees.
        if matches!(opcode, AccessChain | InBoundsAccessChain) {
            indices.insert(0, Value::i32(0));
        }
        // LLVM wants the index of a struct's member to be an `i32`.
        let (mut whole, mut member) = (pointee, None);
        for index in indices.iter_mut().skip(1) {
            let number = index.as_integer().unwrap_or(0) as u32;
            member = None;
            if let Type::Struct(body) = whole {
                (*index, member) = (Value::i32(number), Some((body.id, number)));
            }
            whole =
                whole.part(number).ok_or_else(|| invalid("it takes a part of what has none"))?;
        }
        let keyword = match opcode {
            AccessChain | PtrAccessChain => "getelementptr",
            _ => "getelementptr inbounds",
        };
        let operands = format!("{pointee}, {}", list([base].into_iter().chain(&indices)));
        Ok(Self { keyword, operands, ty: ty.pointing_at(whole), member })
    }
}

/// Records `id` as another pointer into a built-in variable, if the instruction derives it from
/// one, and returns whether it does. `words` are the operands after the result.
///
/// Such a variable has no address in LLVM IR, so only the lane that is pointed at is tracked.
pub fn follow_input(
    definitions: &mut Definitions,
    opcode: Opcode,
    [ty, id]: [Id; 2],
    words: &[u32],
) -> Result<bool> {
    // An untyped chain names the type that it steps over before its base.
    let (opcode, words, whole) = match (opcode, words) {
        (UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR, [whole, rest @ ..]) => {
            (AccessChain, rest, Some(*whole))
        }
        (UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR, [whole, rest @ ..]) => {
            (PtrAccessChain, rest, Some(*whole))
        }
        _ => (opcode, words, None),
    };
    let Some(mut input) = words
        .first()
        .filter(|_| opcode != Load)
        .and_then(|base| definitions.inputs.get(base))
        .cloned()
    else {
        return Ok(false);
    };
    let mut result = definitions.ty(ty)?;
    if let Some(whole) = whole {
        result = result.pointing_at(&definitions.ty(whole)?);
    }
    // An `OpPtrAccessChain` steps over whole pointees, of `step` bits each. The distance must be a
    // whole number of the variable's lanes.
    let step = result.pointee().map_or(0, |pointee| pointee.bits() * pointee.lanes().1);
    let lane_bits = input.content.bits().max(1);
    match (opcode, &words[1..], &input.lane) {
        (Bitcast | PtrCastToGeneric | GenericCastToPtr | CopyObject, [], _) => {}
        (AccessChain | InBoundsAccessChain, &[index], None) => {
            input.lane = Some(definitions.value(index)?)
        }
        (PtrAccessChain | InBoundsPtrAccessChain, &[zero, index], None)
            if definitions.value(zero)?.as_integer() == Some(0) =>
        {
            input.lane = Some(definitions.value(index)?)
        }
        (PtrAccessChain | InBoundsPtrAccessChain, &[count], None) => {
            let bits = definitions
                .value(count)?
                .as_integer()
                .and_then(|count| u32::try_from(count).ok()?.checked_mul(step));
            let bits =
                bits.filter(|bits| bits % lane_bits == 0).ok_or_else(unsupported_operands)?;
            input.lane = Some(Value::i32(bits / lane_bits));
        }
        // The first operand of these is never a pointer. That of a variable is a storage class,
        // whose number may happen to equal the id of a built-in variable.
        (Variable | UntypedVariableKHR | ExtInst | FunctionCall, ..) => return Ok(false),
        _ => return Err(unsupported("a built-in variable can only be loaded from")),
    }
    definitions.inputs.insert(id, input);
    Ok(true)
}
