//! Generates ops on the numbers and vectors that are in scope, such as those that have been loaded.
//!
//! They are casts, comparisons, binary ops, and ops that move or reduce the lanes of a vector.

use super::{Body, Value, is_float, is_integer, lane};

impl Body<'_, '_> {
    /// Writes at most one op on a number or a vector that is in scope, after any constants that it
    /// needs.
    pub(super) fn arithmetic(&mut self) {
        let is_numeric = |value: &Value| is_integer(lane(&value.ty)) || is_float(lane(&value.ty));
        let Some(Value { name, ty, .. }) = self.find(is_numeric) else {
            return;
        };
        let (other, lane) = (self.value(&ty), lane(&ty));
        let with_lane = |new: &str| ty.replace(lane, new);
        let (result, op) = match self.dice.below(5) {
            0 => {
                let to = self.dice.word("i32 f32 i1 i4 i8 i16 i64 f16 bf16 f64 f8E5M2");
                let Some(casts) = casts(lane, to) else { return };
                let op =
                    format!("arith.{} {name} : {ty} to {}", self.dice.word(casts), with_lane(to));
                (with_lane(to), op)
            }
            1 => {
                let test = match is_float(lane) {
                    true => self.dice.pick(&["cmpf olt", "cmpf une"]),
                    false => self.dice.pick(&["cmpi slt", "cmpi uge", "cmpi eq"]),
                };
                (with_lane("i1"), format!("arith.{test}, {name}, {other} : {ty}"))
            }
            2 if lane == ty => {
                let vector = format!("vector<{}x{ty}>", self.dice.word("4 1 2 5"));
                (vector.clone(), format!("vector.broadcast {name} : {ty} to {vector}"))
            }
            // A vector of rank 1 has one `x` in its type, apart from that of `index`.
            2 if ty.replace("index", "").matches('x').count() == 1 => match self.dice.below(3) {
                0 => (lane.into(), format!("vector.reduction <add>, {name} : {ty} into {lane}")),
                1 => {
                    let at = self.value("index");
                    (lane.into(), format!("vector.extract {name}[{at}] : {lane} from {ty}"))
                }
                _ => {
                    let part = self.value(lane);
                    (ty.clone(), format!("vector.insert {part}, {name}[0] : {lane} into {ty}"))
                }
            },
            _ => {
                let op = self.dice.word(match is_float(lane) {
                    true => "addf mulf divf maximumf minnumf",
                    false => "addi muli divsi remui shli shrsi shrui andi xori maxsi minui",
                });
                (ty.clone(), format!("arith.{op} {name}, {other} : {ty}"))
            }
        };
        self.define(&result, op);
    }
}

/// Returns the names of the `arith` ops that convert between two scalar types, or `None` from
/// `index` to a float.
fn casts(from: &str, to: &str) -> Option<&'static str> {
    let bits = |ty: &str| ty.split(char::is_alphabetic).find_map(|part| part.parse::<u32>().ok());
    Some(match (is_float(from), is_float(to), bits(from).cmp(&bits(to))) {
        (_, false, _) if from == "index" => "index_cast index_castui",
        _ if from == "index" => return None,
        (_, _, std::cmp::Ordering::Equal) => "bitcast",
        (true, false, _) => "fptosi fptoui",
        (false, true, _) => "sitofp uitofp",
        (true, true, order) if order.is_lt() => "extf",
        (true, true, _) => "truncf",
        (false, false, order) if order.is_lt() => "extsi extui",
        (false, false, _) => "trunci",
    })
}
