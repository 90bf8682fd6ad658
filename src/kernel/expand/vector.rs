//! Expands `vector.type_cast`, which views one block of memory as numbers or as vectors of them.
//!
//! A buffer has one element type, so the view of vectors is removed, and each access to it becomes
//! a vector access to the memref of numbers:
//!
//! ```text
//! %rows = vector.type_cast %m : memref<4x3xf32> to memref<vector<4x3xf32>>
//! %all = memref.load %rows[]      =>      %all = vector.load %m[%c0, %c0] : memref<4x3xf32>
//! ```

use super::rewriter::{Expansion, Result, Rewriter};
use crate::mlir::{MemRef, NewOp, Printed, Type, TypeExt, TypeLike, TypeParts, Value, ops};

pub fn expand_type_cast<'c>(rewriter: &mut Rewriter<'_, 'c>) -> Expansion<'c> {
    let cast = rewriter.source;
    let source = cast.operand(0);
    if element(source).is_vector() {
        // A memref of vectors is retyped as one of numbers, but only if it is a `memref.alloca`.
        // `convert-vector-to-scf` makes such a temporary for each transfer.
        if source.defining_op().is_none_or(|op| op.name() != ops::memref::ALLOCA) {
            return Ok(None);
        }
        let numbers = rewriter.expect(memref_of_lanes(rewriter, source.ty()))?;
        if !access_as_numbers(rewriter, source, source)? {
            return Ok(None);
        }
        source.set_type(numbers);
    }
    let is_done =
        !element(cast.result()).is_vector() || access_as_numbers(rewriter, cast.result(), source)?;
    Ok(is_done.then(|| vec![source]))
}

fn element(memref: Value) -> Type {
    match memref.ty().parts() {
        TypeParts::MemRef { element, .. } => element,
        _ => memref.ty(),
    }
}

/// Returns the memref of a type's scalars: `memref<2x4xf32>` for `memref<2xvector<4xf32>>`.
fn memref_of_lanes<'c>(rewriter: &Rewriter<'_, 'c>, ty: Type<'c>) -> Option<Type<'c>> {
    let TypeParts::MemRef { element, space } = ty.parts() else { return None };
    let (lane, inner) = element.lanes()?;
    let outer = MemRef::read(rewriter.context, ty.memref_like(rewriter.word, None))?.sizes;
    let sizes = outer.into_iter().chain(inner.into_iter().map(Some));
    let sizes = sizes.map(|size| Some(format!("{}x", size?))).collect::<Option<String>>()?;
    Some(
        rewriter
            .context
            .parse_type(&format!("memref<{sizes}{}>", lane.text()))?
            .memref_like(lane, space),
    )
}

/// Rewrites each load and store of the memref `vectors` as a vector access to `numbers`. Returns
/// false, with nothing changed, if `vectors` has any other user but a cast.
fn access_as_numbers<'c>(
    rewriter: &mut Rewriter<'_, 'c>,
    vectors: Value<'c>,
    numbers: Value<'c>,
) -> Result<bool> {
    let mut accesses = vectors.uses();
    accesses.retain(|(user, _)| user.name() != ops::vector::TYPE_CAST);
    if !accesses
        .iter()
        .all(|(user, _)| matches!(user.name(), ops::memref::LOAD | ops::memref::STORE))
    {
        return Ok(false);
    }
    let (cast, (_, sizes)) = (rewriter.source, rewriter.expect(element(vectors).lanes())?);
    for (access, memref) in accesses {
        rewriter.begin(access);
        let mut operands = Vec::from_iter(access.operands());
        operands[memref] = numbers;
        operands.extend(vec![rewriter.constant(rewriter.index, 0); sizes.len()]);
        let types = Vec::from_iter(access.results().map(Value::ty));
        let name = if types.is_empty() { ops::vector::STORE } else { ops::vector::LOAD };
        let new = rewriter.insert(NewOp::new(name, &operands).results(&types));
        rewriter.replace(&Vec::from_iter(new.results()));
    }
    rewriter.begin(cast);
    Ok(true)
}
