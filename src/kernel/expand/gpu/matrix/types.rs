//! Reads `!gpu.mma_matrix` types, and tells whether the target has cooperative matrices for them.
//!
//! MLIR's C API has no accessors for this type, so it is read from its text. A target may list the
//! shapes and element types that it can multiply, and then each matrix must fit one of those
//! entries.

use khronos::Capability::CooperativeMatrixKHR;

use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Op, Printed, TARGET, Type, TypeExt, TypeParts};
use crate::spirv::syntax::Syntax;
use crate::spirv::{Scalar, Signedness};

/// The most elements that a matrix may have, since each invocation may have to hold them all.
pub const MAX_ELEMENTS: u32 = 1 << 16;

/// How a module's matrices are represented.
#[derive(Clone, Copy, PartialEq)]
pub enum Representation {
    /// As the types of `SPV_KHR_cooperative_matrix`.
    Cooperative,
    /// As an array in each invocation.
    Plain,
}

/// A matrix's place in `A * B + C`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    A,
    B,
    C,
}

/// The parameters of a `!gpu.mma_matrix` type.
#[derive(Clone, Copy)]
pub struct Matrix {
    pub rows: u32,
    pub columns: u32,
    pub element: Scalar,
    pub role: Role,
}

pub fn is_matrix(ty: Type) -> bool {
    matches!(ty.parts(), TypeParts::Dialect(b"gpu"))
        && Syntax::parse(&ty.text()).head == "!gpu.mma_matrix"
}

impl Matrix {
    /// Reads a type such as `!gpu.mma_matrix<16x8xf16, "AOp">`. Returns None if it has no elements
    /// or more than [`MAX_ELEMENTS`], or if its text is not of that form.
    pub fn read(ty: Type) -> Option<Self> {
        let syntax = Syntax::parse(&ty.text());
        let [shape, role] = &syntax.items[..] else { return None };
        let [rows, columns, element] = Vec::from_iter(shape.head.split('x'))[..] else {
            return None;
        };
        let (rows, columns) = (rows.parse::<u32>().ok()?, columns.parse().ok()?);
        rows.checked_mul(columns).filter(|count| (1..=MAX_ELEMENTS).contains(count))?;
        let role = match &*role.head {
            "\"AOp\"" => Role::A,
            "\"BOp\"" => Role::B,
            _ => Role::C,
        };
        Some(Self { rows, columns, element: element.parse().ok()?, role })
    }

    pub fn count(self) -> u32 {
        self.rows * self.columns
    }

    /// Returns the element type without its signedness, as `arith` takes it.
    pub fn signless(self) -> Scalar {
        match self.element {
            Scalar::Int(bits, _) => Scalar::Int(bits, Signedness::Signless),
            float => float,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self.element, Scalar::Int(_, sign) if sign != Signedness::Unsigned)
    }

    pub fn cooperative_type<'c>(self, rewriter: &Rewriter<'_, 'c>) -> Type<'c> {
        let Self { rows, columns, .. } = self;
        let (element, role) = (self.signless(), ["A", "B", "Acc"][self.role as usize]);
        let text = format!("!spirv.coopmatrix<{rows}x{columns}x{element}, Subgroup, Matrix{role}>");
        rewriter
            .context
            .parse_type(&text)
            .expect("the dialect has a matrix of each of gpu's elements")
    }

    /// Returns whether a `#spirv.coop_matrix_props_khr` has this shape and element in this role. It
    /// must also be for subgroups, and must not saturate.
    fn fits(self, properties: &Syntax) -> bool {
        let field = |key| properties.field(key).map_or("", |field| &field.head);
        let (sizes, types): (_, &[_]) = match self.role {
            Role::A => (["m_size", "k_size"], &["a_type"]),
            Role::B => (["k_size", "n_size"], &["b_type"]),
            Role::C => (["m_size", "n_size"], &["c_type", "result_type"]),
        };
        let is_element = |listed: Scalar| match (listed, self.element) {
            (Scalar::Int(32, _), Scalar::I32) => true,
            _ => listed == self.element || listed == self.signless(),
        };
        sizes.map(|key| field(key).parse().ok()) == [Some(self.rows), Some(self.columns)]
            && types.iter().all(|key| field(key).parse().is_ok_and(is_element))
            && field("acc_sat") != "true"
            && properties.field("scope").is_none_or(|scope| scope.keyword() == "Subgroup")
    }
}

/// Returns whether one of the target's cooperative products fits all of `matrices`. A target that
/// lists none is taken to have every shape.
pub fn has_cooperative<'c>(
    rewriter: &Rewriter<'_, 'c>,
    module: Op<'c>,
    matrices: &[Matrix],
) -> bool {
    let target = module.ancestors().find_map(|op| op.attribute(TARGET));
    let target = target.map(|target| rewriter.context.syntax(target)).unwrap_or_default();
    let listed = target.items.iter().find_map(|it| it.field("cooperative_matrix_properties_khr"));
    let suits = |properties| matrices.iter().all(|matrix| matrix.fits(properties));
    rewriter.target.has(CooperativeMatrixKHR)
        && matrices.iter().all(|matrix| rewriter.target.allows_value(&matrix.signless().into()))
        && listed.is_none_or(|listed| listed.items.iter().any(suits))
}
