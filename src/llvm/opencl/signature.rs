//! Tells a built-in function from a program's own overload of its name.
//!
//! A *signature* has a pattern for each form of the function, with spaces between. A pattern has a
//! letter for each parameter, so `"fff iii"` takes `clamp` on floats or on integers, and nothing else.
//!
//! | Letter | Parameter |
//! |---|---|
//! | `f`, `i` | Floats or integers, of one type wherever the letter is in the pattern. A scalar stands for a vector only in [`TAKE_SCALARS`] |
//! | `j` | An integer or a vector of them, of any type |
//! | `n` | An integer or a float, or a vector of either |
//! | `p` | A pointer to numbers or events |
//! | `q` | A pointer to integers |
//! | `o` | An image, sampler, event or the like, which older IR has as a pointer or an integer |
//! | `*` | Any number of further parameters |

use super::mangling::Parameter;
use crate::llvm::ir::{Function, Module, Type, TypeKind};
use crate::llvm::select::{Pointee, has_opencl_length};

/// The forms of a function, in the notation above.
pub type Signature = &'static str;

/// The signature that admits any parameters. It is for reserved names, which no program may
/// overload.
pub const ANY: Signature = "*";

/// The functions that accept a scalar where their other arguments are vectors. SPIR-V wants a
/// vector there.
pub const TAKE_SCALARS: [&str; 9] =
    ["clamp", "fmax", "fmin", "ldexp", "max", "min", "mix", "smoothstep", "step"];

/// Whether a declaration fits one of a signature's patterns. `spelled` has the parameters from its
/// mangled name, and is empty if that cannot be read.
pub fn admits(
    signature: Signature,
    module: &Module,
    function: Function,
    name: &str,
    spelled: &[Parameter],
) -> bool {
    if signature == ANY {
        return true;
    }
    let types = Vec::from_iter(function.parameters().map(|it| it.ty()));
    // A struct that is passed by value is a pointer in the IR, and must not be taken for one.
    let has_struct = (0..types.len()).any(|at| function.parameter_attributes(at).has("byval"));
    let agree = |a: Type, b: Type| {
        a == b || TAKE_SCALARS.contains(&name) && (a == b.lane() || a.lane() == b)
    };
    let matches = |pattern: &str| {
        let letters = pattern.trim_end_matches('*').as_bytes();
        let fits = |(at, (&letter, &ty)): (usize, (&u8, &Type))| {
            let mut alike = letters.iter().zip(&types).filter(|it| *it.0 == letter);
            has_kind(letter, ty, spelled.get(at).map(|it| (it, it.hint(module))))
                && (!b"fi".contains(&letter) || alike.all(|(_, &other)| agree(ty, other)))
        };
        (types.len() == letters.len() || pattern.ends_with('*') && types.len() > letters.len())
            && letters.iter().zip(&types).enumerate().all(fits)
    };
    !has_struct
        && signature.split(' ').any(matches)
        && types.first().is_none_or(|&it| has_lanes_for(name, it, function.result_type()))
}

/// Whether OpenCL C has the function for a first parameter with this many lanes. `cross`, for
/// example, takes only 3 or 4.
fn has_lanes_for(name: &str, first: Type, result: Type) -> bool {
    match (name.trim_start_matches("fast_"), first.lane().kind(), first.lanes()) {
        ("dot" | "dot_acc_sat", TypeKind::Int(bits), lanes) => {
            matches!((bits, lanes), (8, Some(4)) | (16, Some(2)))
        }
        ("dot" | "distance" | "length" | "normalize", _, lanes) => lanes <= Some(4),
        ("cross", _, lanes) => matches!(lanes, Some(3 | 4)),
        (_, _, lanes) => !name.starts_with("convert_") || lanes == result.lanes(),
    }
}

/// Whether one parameter fits its letter of a pattern.
fn has_kind(letter: u8, ty: Type, spelled: Option<(&Parameter, Option<Pointee>)>) -> bool {
    let is_integer = |ty: Type| matches!(ty.lane().kind(), TypeKind::Int(1 | 8 | 16 | 32 | 64));
    let is_float =
        |ty: Type| matches!(ty.lane().kind(), TypeKind::Float(_)) || ty.lane().is_bfloat();
    let has_lanes = has_opencl_length(ty);
    let is_pointer = ty.address_space().is_some();
    match (letter, spelled) {
        (b'f', _) => has_lanes && is_float(ty),
        (b'i' | b'j', _) => has_lanes && is_integer(ty),
        (b'n', _) => has_lanes && (is_integer(ty) || is_float(ty)),
        (b'p' | b'q', None) => is_pointer,
        (b'p', Some((_, hint))) => is_pointer && hint.is_some(),
        (b'q', Some((_, hint))) => {
            matches!(hint, Some(Pointee::Plain(it)) if is_pointer && is_integer(it))
        }
        (_, spelled) => ty.is_target() || spelled.is_none_or(|(it, _)| it.is_object()),
    }
}
