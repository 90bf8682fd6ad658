//! Operands, as LLVM's text has them.
//!
//! A [`Value`] is a type and the text that stands for it: a name such as `%x`, or a constant such
//! as `<i32 1, i32 2>`. It is displayed with its type, which is what most instructions want.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::fault::{Result, over_limit, unsupported_operands};
use super::text::list;
use super::types::Type;
use crate::spirv::{MAX_TYPE_DEPTH, MAX_TYPE_PARTS, TypeLimit};

/// The text of a constant is limited as if each of its parts took this many bytes.
const BYTES_IN_A_PART: usize = 16;

/// A constant, a global, a parameter or the result of an instruction.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    /// Its spelling, without the type.
    pub text: Rc<str>,
    /// The parts of a constant composite, which folding takes apart again.
    pub parts: Option<Rc<[Value]>>,
}

impl Value {
    pub fn new(ty: Type, text: impl ToString) -> Self {
        Self { ty, text: text.to_string().into(), parts: None }
    }

    /// Returns the `i32` constant that has these bits.
    pub fn i32(bits: u32) -> Self {
        Self::new(Type::Int(32), bits as i32)
    }

    /// Returns a composite of constants. A cooperative matrix has one part, for all its elements.
    pub fn composite(ty: &Type, parts: &[Self]) -> Result<Self> {
        check_limits(parts)?;
        let text = match (ty, list(parts)) {
            (Type::Vector(..), parts) => format!("<{parts}>"),
            (Type::Array(..), parts) => format!("[{parts}]"),
            (Type::Struct(body), parts) if body.is_packed => format!("<{{ {parts} }}>"),
            (Type::Struct(_), parts) => format!("{{ {parts} }}"),
            _ if ty.is_cooperative() => "poison".into(),
            _ => return Err(unsupported_operands()),
        };
        Ok(Self { parts: Some(parts.into()), ..Self::new(ty.clone(), text) })
    }

    /// Returns the number, sign-extended, if this is a constant integer.
    pub fn as_integer(&self) -> Option<i64> {
        self.text.parse().ok().filter(|_| matches!(self.ty, Type::Int(_)))
    }

    /// Returns whether this is a constant cooperative matrix, which only a call can make.
    pub fn is_matrix_constant(&self) -> bool {
        self.ty.is_cooperative() && self.parts.is_some()
    }

    /// Returns the same address with another pointee. Anything but a pointer stays as it is.
    pub fn pointing_at(&self, pointee: &Type) -> Self {
        Self { ty: self.ty.pointing_at(pointee), ..self.clone() }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// The constants of a type.
impl Type {
    pub fn zero(&self) -> Value {
        Value::new(
            self.clone(),
            if matches!(self, Self::Int(2..)) { "0" } else { "zeroinitializer" },
        )
    }

    /// Returns the constant that has this integer in every lane.
    pub fn number(&self, number: i64) -> Value {
        match self {
            Self::Vector(lane, _) => {
                Value::new(self.clone(), format_args!("splat ({lane} {number})"))
            }
            _ => Value::new(self.clone(), number),
        }
    }

    pub fn poison(&self) -> Value {
        Value::new(self.clone(), "poison")
    }
}

/// Checks that a constant made of these parts is neither too long nor too deep. The text of a
/// constant repeats that of its parts, so a small binary could otherwise ask for any amount.
pub fn check_limits(parts: &[Value]) -> Result {
    // The depth is the greatest number of brackets that are open at once.
    let depth = |part: &Value| {
        let open = part.text.bytes().scan(0_usize, |open, byte| {
            *open += usize::from(b"([{<".contains(&byte));
            *open = open.saturating_sub(b")]}>".contains(&byte).into());
            Some(*open)
        });
        open.max().unwrap_or(0)
    };
    if parts.iter().map(|part| part.text.len()).sum::<usize>() > MAX_TYPE_PARTS * BYTES_IN_A_PART {
        return Err(over_limit(TypeLimit::Parts));
    }
    if parts.iter().any(|part| depth(part) > MAX_TYPE_DEPTH) {
        return Err(over_limit(TypeLimit::Depth));
    }
    Ok(())
}
