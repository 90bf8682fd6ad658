//! Vectors, arrays and structs, taken apart and put together.

use super::types::{Type, list};
use super::{Read, Translator, Value};

impl Translator<'_> {
    /// LLVM reaches into arrays and structs with one instruction, and into vectors with another.
    /// Gives the type that the first reaches, and the path for each.
    fn split_path<'p>(
        &self,
        whole: &Type,
        path: &'p [u32],
    ) -> Read<(Type, &'p [u32], Option<u32>)> {
        let mut ty = whole;
        for (depth, &index) in path.iter().enumerate() {
            if matches!(ty, Type::Vector(..)) && depth + 1 == path.len() {
                return Ok((ty.clone(), &path[..depth], Some(index)));
            }
            ty = ty.part(index).ok_or_else(|| self.fail("it takes a part of what has none"))?;
        }
        Ok((ty.clone(), path, None))
    }

    pub(super) fn lane(&mut self, vector: &Value, index: u32) -> Value {
        self.emit(vector.ty.lanes().0.clone(), format_args!("extractelement {vector}, i32 {index}"))
    }

    pub(super) fn with_lane(&mut self, vector: &Value, lane: &Value, index: u32) -> Value {
        self.emit(vector.ty.clone(), format_args!("insertelement {vector}, {lane}, i32 {index}"))
    }

    pub(super) fn extract(&mut self, mut whole: Value, path: &[u32]) -> Read<Value> {
        let (ty, path, lane) = self.split_path(&whole.ty, path)?;
        if !path.is_empty() {
            whole = self.result().emit(ty, format_args!("extractvalue {whole}, {}", list(path)));
        }
        Ok(lane.map_or(whole.clone(), |index| self.result().lane(&whole, index)))
    }

    pub(super) fn insert(&mut self, whole: Value, mut part: Value, path: &[u32]) -> Read<Value> {
        let (_, path, lane) = self.split_path(&whole.ty, path)?;
        if let Some(index) = lane {
            let vector = self.extract(whole.clone(), path)?;
            part = self.result().with_lane(&vector, &part, index);
        }
        Ok(match path {
            [] => part,
            _ => self.result().emit(
                whole.ty.clone(),
                format_args!("insertvalue {whole}, {part}, {}", list(path)),
            ),
        })
    }

    pub(super) fn construct(&mut self, ty: Type, parts: &[Value]) -> Read<Value> {
        let has_vectors =
            matches!(ty, Type::Vector(..)) && parts.iter().any(|part| part.ty.lanes().1 > 1);
        if !has_vectors && parts.iter().all(|part| !part.text.starts_with('%')) {
            return self.composite(&ty, parts);
        }
        // Upstream's tests pin the way through memory.
        if let Type::Struct(_) | Type::Array(..) = ty {
            let place = self.temporary(&ty);
            for (part, index) in parts.iter().zip(0..) {
                let member = format!("getelementptr inbounds {ty}, {place}, i32 0, i32 {index}");
                let member = self.named("member").emit(place.ty.clone(), member);
                self.statement(format_args!("store {part}, {member}"));
            }
            return Ok(self.result().emit(ty.clone(), format_args!("load {ty}, {place}")));
        }
        let (mut whole, mut index) = (ty.poison(), 0);
        for part in parts {
            for lane in 0..if has_vectors { part.ty.lanes().1 } else { 1 } {
                let part = if has_vectors && part.ty.lanes().1 > 1 {
                    self.lane(part, lane)
                } else {
                    part.clone()
                };
                whole = self.insert(whole, part, &[index])?;
                index += 1;
            }
        }
        Ok(whole)
    }

    /// `OpCopyLogical`. The two types have the same members, and so the same bytes.
    pub(super) fn copy_logical(&mut self, ty: Type, value: &Value) -> Read<Value> {
        let pointer_bytes = self.pointer_bits / 8;
        if ty.layout(pointer_bytes) != value.ty.layout(pointer_bytes) {
            return Err(self.fail("only one of its two types is packed"));
        }
        let place = self.temporary(&value.ty);
        self.statement(format_args!("store {value}, {place}"));
        Ok(self.result().emit(ty.clone(), format_args!("load {ty}, {place}")))
    }

    pub(super) fn splat(&mut self, value: Value, lanes: u32) -> Value {
        let first = self.with_lane(&value.ty.clone().repeated(lanes).poison(), &value, 0);
        self.shuffle(&first, &first.ty.poison(), &vec![0; lanes as usize])
    }

    /// The two have one type. A lane of all ones is poison.
    pub(super) fn shuffle(&mut self, first: &Value, second: &Value, lanes: &[u32]) -> Value {
        let mask = lanes
            .iter()
            .map(|&lane| if lane == u32::MAX { Type::Int(32).poison() } else { Value::word(lane) });
        let ty = first.ty.lanes().0.clone().repeated(lanes.len() as u32);
        self.emit(
            ty,
            format_args!(
                "shufflevector {first}, {second}, <{} x i32> <{}>",
                lanes.len(),
                list(mask)
            ),
        )
    }

    /// The first `count` lanes, and poison for those that it lacks.
    pub(super) fn resize(&mut self, vector: Value, count: u32) -> Value {
        let own = vector.ty.lanes().1;
        let lanes = Vec::from_iter((0..count).map(|lane| if lane < own { lane } else { u32::MAX }));
        if own == count { vector } else { self.shuffle(&vector, &vector.ty.poison(), &lanes) }
    }

    /// The two may differ in length.
    pub(super) fn shuffle_any(&mut self, first: Value, second: Value, lanes: &[u32]) -> Value {
        let (own, count) = (first.ty.lanes().1, first.ty.lanes().1.max(second.ty.lanes().1));
        let lanes = Vec::from_iter(
            lanes
                .iter()
                .map(|&lane| if lane < own { lane } else { lane.saturating_add(count - own) }),
        );
        let [first, second] = [first, second].map(|vector| self.resize(vector, count));
        self.result().shuffle(&first, &second, &lanes)
    }
}
