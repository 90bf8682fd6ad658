//! Affine maps and integer sets, read into plain Rust data.
//!
//! The kernel compiler expands `affine` ops into arithmetic, and needs their expressions as trees that
//! it can match on. Reading is bounded, because MLIR shares subexpressions and a tree does not.

use melior::ir::Attribute;
use melior::ir::attribute::AttributeLike;
use mlir_sys::*;

use super::{Context, Printed};

/// How deeply an expression may nest. A sum of many terms is as deep as it is long.
const MAX_DEPTH: usize = 1024;
/// How many terms a map may have, counting a shared one at each use.
const MAX_TERMS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq)]
pub enum AffineExpr {
    Constant(i64),
    /// The dimensions are numbered first and then the symbols, as an op's operands are.
    Input(usize),
    Binary(AffineOperator, Box<[AffineExpr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

pub struct AffineMap {
    pub input_count: usize,
    pub results: Vec<AffineExpr>,
}

/// Each expression must be zero if it is marked as an equality, and otherwise at least zero.
pub struct IntegerSet(pub Vec<(AffineExpr, bool)>);

impl AffineMap {
    /// None if `attribute` is no affine map, or is past the limits.
    pub fn read(attribute: Attribute) -> Option<Self> {
        // SAFETY: it is a map, and each index is in range.
        unsafe {
            let map =
                attribute.is_affine_map().then(|| mlirAffineMapAttrGetValue(attribute.to_raw()))?;
            let mut reader = Reader { dimensions: mlirAffineMapGetNumDims(map), terms: 0 };
            let results = (0..mlirAffineMapGetNumResults(map))
                .map(|index| reader.read(mlirAffineMapGetResult(map, index), 0));
            let input_count = mlirAffineMapGetNumInputs(map) as usize;
            Some(Self { input_count, results: results.collect::<Option<_>>()? })
        }
    }
}

impl IntegerSet {
    /// None if `attribute` is no integer set, or is past the limits.
    ///
    /// MLIR 19's C API cannot open one, so its constraints are parsed again as a map's results.
    pub fn read<'c>(context: &Context<'c>, attribute: Attribute<'c>) -> Option<Self> {
        let text = attribute.text();
        let (inputs, list) = text.strip_prefix("affine_set<")?.split_once(" : (")?;
        let list = list.strip_suffix(")>")?;
        let results = list.replace(" >= 0", "").replace(" == 0", "");
        let map = context.parse_attribute(&format!("affine_map<{inputs} -> ({results})>"))?;
        let equalities = list.split(',').map(|constraint| constraint.ends_with("== 0"));
        Some(Self(AffineMap::read(map)?.results.into_iter().zip(equalities).collect()))
    }
}

struct Reader {
    dimensions: isize,
    terms: usize,
}

impl Reader {
    /// # Safety
    /// `raw` must be alive.
    unsafe fn read(&mut self, raw: MlirAffineExpr, depth: usize) -> Option<AffineExpr> {
        self.terms += 1;
        if depth == MAX_DEPTH || self.terms > MAX_TERMS {
            return None;
        }
        // SAFETY: each getter is called only for its kind of expression.
        unsafe {
            let operator = if mlirAffineExprIsAConstant(raw) {
                return Some(AffineExpr::Constant(mlirAffineConstantExprGetValue(raw)));
            } else if mlirAffineExprIsADim(raw) {
                return Some(AffineExpr::Input(mlirAffineDimExprGetPosition(raw) as usize));
            } else if mlirAffineExprIsASymbol(raw) {
                let number = self.dimensions + mlirAffineSymbolExprGetPosition(raw);
                return Some(AffineExpr::Input(number as usize));
            } else if mlirAffineExprIsAAdd(raw) {
                AffineOperator::Add
            } else if mlirAffineExprIsAMul(raw) {
                AffineOperator::Mul
            } else if mlirAffineExprIsAMod(raw) {
                AffineOperator::Mod
            } else if mlirAffineExprIsAFloorDiv(raw) {
                AffineOperator::FloorDiv
            } else {
                AffineOperator::CeilDiv
            };
            let left = self.read(mlirAffineBinaryOpExprGetLHS(raw), depth + 1)?;
            let right = self.read(mlirAffineBinaryOpExprGetRHS(raw), depth + 1)?;
            Some(AffineExpr::Binary(operator, Box::new([left, right])))
        }
    }
}
