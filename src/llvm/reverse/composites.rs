//! Builds vectors, arrays and structs, and takes them apart.
//!
//! SPIR-V has one instruction for all three. LLVM has `extractvalue` and `insertvalue` for arrays
//! and structs, and other instructions for vectors, so a path that ends in a lane takes two steps:
//!
//! ```text
//! OpCompositeExtract %float %s 1 2      %v = extractvalue %struct.S %s, 1
//!                                       %x = extractelement <4 x float> %v, i32 2
//! ```

use super::body::Body;
use super::fault::{Result, invalid, unsupported};
use super::text::list;
use super::types::Type;
use super::value::Value;

/// Splits a path of indices where it enters a vector. Returns the type that the indices into arrays
/// and structs reach, those indices, and the lane if the path ends in one.
fn split_path<'p>(whole: &Type, path: &'p [u32]) -> Result<(Type, &'p [u32], Option<u32>)> {
    let mut ty = whole;
    for (depth, &index) in path.iter().enumerate() {
        if matches!(ty, Type::Vector(..)) && depth + 1 == path.len() {
            return Ok((ty.clone(), &path[..depth], Some(index)));
        }
        ty = ty.part(index).ok_or_else(|| invalid("it takes a part of what has none"))?;
    }
    Ok((ty.clone(), path, None))
}

/// Translates `OpCompositeExtract`.
pub fn extract(body: &mut Body, mut whole: Value, path: &[u32]) -> Result<Value> {
    let (ty, path, lane) = split_path(&whole.ty, path)?;
    if !path.is_empty() {
        whole = body.result().emit(ty, format_args!("extractvalue {whole}, {}", list(path)));
    }
    Ok(lane.map_or(whole.clone(), |index| body.result().lane(&whole, index)))
}

/// Translates `OpCompositeInsert`.
pub fn insert(body: &mut Body, whole: Value, mut part: Value, path: &[u32]) -> Result<Value> {
    let (_, path, lane) = split_path(&whole.ty, path)?;
    if let Some(index) = lane {
        let vector = extract(body, whole.clone(), path)?;
        part = body.result().with_lane(&vector, &part, index);
    }
    Ok(match path {
        [] => part,
        _ => body
            .result()
            .emit(whole.ty.clone(), format_args!("insertvalue {whole}, {part}, {}", list(path))),
    })
}

/// Translates `OpCompositeConstruct`. The parts of a vector may be shorter vectors.
pub fn construct(body: &mut Body, ty: Type, parts: &[Value]) -> Result<Value> {
    let has_vectors =
        matches!(ty, Type::Vector(..)) && parts.iter().any(|part| part.ty.lanes().1 > 1);
    // Only a local value starts with `%`, so these parts are all constants.
    if !has_vectors && parts.iter().all(|part| !part.text.starts_with('%')) {
        return Value::composite(&ty, parts);
    }
    // Upstream's tests expect structs and arrays to be built in memory.
    if let Type::Struct(_) | Type::Array(..) = ty {
        let place = body.temporary(&ty);
        for (part, index) in parts.iter().zip(0..) {
            let member = format!("getelementptr inbounds {ty}, {place}, i32 0, i32 {index}");
            let member = body.named("member").emit(place.ty.clone(), member);
            body.statement(format_args!("store {part}, {member}"));
        }
        return Ok(body.result().emit(ty.clone(), format_args!("load {ty}, {place}")));
    }
    let (mut whole, mut index) = (ty.poison(), 0);
    for part in parts {
        for lane in 0..if has_vectors { part.ty.lanes().1 } else { 1 } {
            let part = if has_vectors && part.ty.lanes().1 > 1 {
                body.lane(part, lane)
            } else {
                part.clone()
            };
            whole = insert(body, whole, part, &[index])?;
            index += 1;
        }
    }
    Ok(whole)
}

/// Translates `OpCopyLogical`. The two types have the same members, and so the same bytes, so the
/// value is stored as one and loaded as the other.
pub fn copy_logical(body: &mut Body, ty: Type, value: &Value, pointer_bytes: u32) -> Result<Value> {
    if ty.layout(pointer_bytes) != value.ty.layout(pointer_bytes) {
        return Err(unsupported("only one of its two types is packed"));
    }
    let place = body.spill(value);
    Ok(body.result().emit(ty.clone(), format_args!("load {ty}, {place}")))
}

/// Translates `OpVectorShuffle`. LLVM wants two vectors of one length, so the shorter is padded.
///
/// The lanes of the second vector are renumbered for the padding of the first. That sum saturates,
/// so that the index of an undefined lane, `u32::MAX`, stays as it is.
pub fn shuffle(body: &mut Body, first: Value, second: Value, lanes: &[u32]) -> Value {
    let (own, count) = (first.ty.lanes().1, first.ty.lanes().1.max(second.ty.lanes().1));
    let lanes = Vec::from_iter(
        lanes.iter().map(|&lane| if lane < own { lane } else { lane.saturating_add(count - own) }),
    );
    let [first, second] = [first, second].map(|vector| body.resize(vector, count));
    body.result().shuffle(&first, &second, &lanes)
}
