//! Structs and arrays that are loaded from, or stored to, a buffer that has been laid out.
//!
//! A load takes the new type, and so does whatever is extracted from it. Any
//! other user gets a copy in the old type, made member by member, and a store
//! gets a copy in the new one.

use rustc_hash::FxHashMap;

use super::pointers::Pointers;
use super::retyper::Retyper;
use crate::mlir::{Context, Failure, NewOp, Op, Type, Value};
use crate::passes::emitter::Emitter;
use crate::spirv;

/// How many members one copy may move. An instruction has at most this many words.
const MAX_COPIED_MEMBERS: u64 = 65_532;

/// An operand, by its op and number.
type Use<'c> = (Op<'c>, usize);

/// A change of layout.
struct Conversion {
    from: spirv::Type,
    to: spirv::Type,
}

#[derive(Default)]
pub struct Plan<'c> {
    new_types: FxHashMap<Value<'c>, Type<'c>>,
    /// The ops whose result needs a copy in its old type, and the operands that take it.
    results: Vec<(Op<'c>, Conversion, Vec<Use<'c>>)>,
    /// The stores whose value needs a copy.
    stores: Vec<(Op<'c>, Conversion)>,
    /// The `CopyMemory` ops whose two sides no longer agree.
    copies: Vec<(Op<'c>, Conversion)>,
}

impl<'c> Plan<'c> {
    pub fn new(pointers: &Pointers<'c>, retyper: &mut Retyper<'_, 'c>) -> Result<Self, Failure> {
        let context = retyper.context;
        let mut plan = Self::default();
        let pointee =
            |op: Op<'c>, number| match read(context, op, pointers.new_type(op.operand(number)))? {
                spirv::Type::Pointer(pointee, _) => Ok(spirv::Type::clone(&pointee)),
                _ => Err(op.fail("expected a pointer")),
            };

        let named = |name| pointers.accesses.iter().copied().filter(move |op| op.name() == name);
        for load in named("spirv.Load") {
            plan.follow(load, pointers, retyper)?;
        }
        for store in named("spirv.Store") {
            let value = store.operand(1);
            let from = plan.new_types.get(&value).copied().unwrap_or(value.ty());
            let conversion =
                Conversion::new(store, read(context, store, from)?, pointee(store, 0)?)?;
            plan.stores.extend(conversion.map(|conversion| (store, conversion)));
        }
        for copy in named("spirv.CopyMemory") {
            let conversion = Conversion::new(copy, pointee(copy, 1)?, pointee(copy, 0)?)?;
            plan.copies.extend(conversion.map(|conversion| (copy, conversion)));
        }
        Ok(plan)
    }

    /// Retypes `load` and what is extracted from it, and notes their other users.
    fn follow(
        &mut self,
        load: Op<'c>,
        pointers: &Pointers<'c>,
        retyper: &mut Retyper<'_, 'c>,
    ) -> Result<(), Failure> {
        let context = retyper.context;
        let mut pending = vec![load];
        while let Some(op) = pending.pop() {
            let (value, old) = (op.result(), op.result().ty());
            if !read(context, op, old)?.is_aggregate() {
                continue;
            }
            let new = retyper.retype(old).map_err(|cause| op.fail(cause))?;
            if new == old {
                continue;
            }
            self.new_types.insert(value, new);
            let mut others = Vec::new();
            for (user, number) in value.uses() {
                match user.name() {
                    "spirv.CompositeExtract" => pending.push(user),
                    "spirv.Store" if pointers.new_type(user.operand(0)) != user.operand(0).ty() => {
                    }
                    _ => others.push((user, number)),
                }
            }
            if let Some(&(user, _)) = others.first() {
                let back = Conversion::new(user, read(context, op, new)?, read(context, op, old)?)?;
                self.results.extend(back.map(|back| (op, back, others)));
            }
        }
        Ok(())
    }

    pub fn apply(self, context: &Context<'c>) {
        for (value, ty) in self.new_types {
            value.set_type(ty);
        }
        // Beside the definition, as a user may be in a block that can hold nothing else.
        for (op, Conversion { from, to }, users) in self.results {
            let emit = Emitter::new(context, op.next().expect("a block ends in a terminator"));
            let copy = convert(context, &emit, op.result(), &from, &to);
            users.into_iter().for_each(|(user, number)| user.set_operand(number, copy));
        }
        for (store, Conversion { from, to }) in self.stores {
            store.set_operand(
                1,
                convert(context, &Emitter::new(context, store), store.operand(1), &from, &to),
            );
        }
        for (copy, conversion) in self.copies {
            split_copy(context, copy, &conversion);
            copy.erase();
        }
    }
}

fn read<'c>(context: &Context<'c>, op: Op<'c>, ty: Type<'c>) -> Result<spirv::Type, Failure> {
    (context.spirv_type(ty))
        .map_err(|limit| op.fail(format_args!("a type is refused because {limit}")))
}

impl Conversion {
    /// None if the two agree. Fails at `op` if the copy would be too large.
    fn new(op: Op, from: spirv::Type, to: spirv::Type) -> Result<Option<Self>, Failure> {
        if copied_members(&from, &to) > MAX_COPIED_MEMBERS {
            return Err(op.fail(format_args!(
                "'{}' op moves a value between two layouts, which would copy more than the limit of \
                 {MAX_COPIED_MEMBERS} members; move its parts in a loop",
                op.name()
            )));
        }
        Ok((from != to).then_some(Self { from, to }))
    }
}

fn copied_members(from: &spirv::Type, to: &spirv::Type) -> u64 {
    let with_parts = |from, to| copied_members(from, to).saturating_add(1);
    match (from, to) {
        _ if from == to => 0,
        (spirv::Type::Struct(from), spirv::Type::Struct(to)) => {
            let pairs = from.members.iter().zip(&to.members);
            pairs.map(|(from, to)| with_parts(&from.ty, &to.ty)).fold(0, u64::saturating_add)
        }
        (
            spirv::Type::Array { element: from, length: Some(length), .. },
            spirv::Type::Array { element: to, .. },
        ) => with_parts(from, to).saturating_mul((*length).into()),
        _ => u64::MAX,
    }
}

/// Copies `value` member by member.
fn convert<'c>(
    context: &Context<'c>,
    emit: &Emitter<'c>,
    value: Value<'c>,
    from: &spirv::Type,
    to: &spirv::Type,
) -> Value<'c> {
    let count = match from {
        _ if from == to => return value,
        spirv::Type::Struct(body) => body.members.len(),
        spirv::Type::Array { length, .. } => length.unwrap_or(0) as usize,
        _ => 0,
    };
    let members = (0..count).filter_map(|number| {
        let (from, to) = (from.part(Some(number))?, to.part(Some(number))?);
        let member = emit.extract(context, value, number, context.mlir_type(&from));
        Some(convert(context, emit, member, &from, &to))
    });
    emit.op("spirv.CompositeConstruct", &Vec::from_iter(members), context.mlir_type(to))
}

/// Puts a load, a conversion and a store before `copy`.
fn split_copy<'c>(context: &Context<'c>, copy: Op<'c>, Conversion { from, to }: &Conversion) {
    let hints = |prefix: &str| {
        let given = |name| Some((name, copy.attribute(&format!("{prefix}{name}"))?));
        Vec::from_iter(["memory_access", "alignment"].into_iter().filter_map(given))
    };
    // A lone memory operand stands for both sides.
    let read = hints(if copy.attribute("source_memory_access").is_some() { "source_" } else { "" });
    let (emit, source) = (Emitter::new(context, copy), [copy.operand(1)]);
    let load = NewOp::new("spirv.Load", &source).attributes(&read).result(context.mlir_type(from));
    let value = convert(context, &emit, emit.insert(load).result(), from, to);
    emit.insert(NewOp::new("spirv.Store", &[copy.operand(0), value]).attributes(&hints("")));
}
