//! A table of named structs, so that recursive types can be taken apart and compared.
//!
//! MLIR prints a type in *closed* form: a named struct is spelled out wherever it is not inside
//! itself. A part cut from such a type may refer to a struct that it no longer contains. In the
//! *open* form every named struct is a reference into [`Definitions`], so each part stands alone.
//!
//! ```text
//! closed   struct<node, (i32, ptr<struct<node>, Generic>)>
//! open     struct<node>     with node = (i32, ptr<struct<node>, Generic>) in the table
//! ```

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::types::{MAX_TYPE_DEPTH, MAX_TYPE_PARTS, Type, TypeLimit};

/// The body of each named struct, in open form.
#[derive(Default)]
pub struct Definitions(FxHashMap<Rc<str>, Type>);

impl Definitions {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Adds or replaces the struct called `name`. `body` must have that name, and open members.
    pub fn define(&mut self, name: Rc<str>, body: Type) {
        self.0.insert(name, body);
    }

    /// Returns the struct that `ty` refers to, or `ty` itself if it is not a known reference.
    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        match ty {
            Type::StructRef(name) => self.0.get(name).unwrap_or(ty),
            _ => ty,
        }
    }

    /// Iterates over `ty` and all that it holds by value, at any depth. Pointers are not followed,
    /// and a named member's type is visited only once.
    pub fn contents<'a>(&'a self, ty: &'a Type) -> impl Iterator<Item = &'a Type> {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        std::iter::from_fn(move || {
            let ty = self.resolve(pending.pop()?);
            let is_new = |part: &&'a Type| part.name().is_none_or(|name| seen.insert(name));
            match ty {
                Type::Array { element, .. } => pending.extend(Some(&**element).filter(is_new)),
                Type::Struct(body) => {
                    pending
                        .extend(body.members.iter().rev().map(|member| &member.ty).filter(is_new));
                }
                _ => {}
            }
            Some(ty)
        })
    }

    /// Returns the open form of `ty`, and adds the named structs in it to the table.
    pub fn open(&mut self, ty: &Type) -> Type {
        if !ty.mentions(&|part| part.name().is_some()) {
            return ty.clone();
        }
        self.open_parts(ty)
    }

    fn open_parts(&mut self, ty: &Type) -> Type {
        let (Type::Struct(_), Some(name)) = (ty, ty.name()) else {
            return ty.map_parts(|part| self.open_parts(part));
        };
        if !self.has(name) {
            let body = ty.map_parts(|part| self.open_parts(part));
            self.define(name.clone(), body);
        }
        Type::StructRef(name.clone())
    }

    /// Checks that the closed form of `ty` would be within the limits, without building it. That
    /// form can be exponentially larger than the open one.
    pub fn measure(&self, ty: &Type) -> Result<(), TypeLimit> {
        self.measure_within(ty, &mut FxHashSet::default(), 0, &mut 0)
    }

    fn measure_within<'a>(
        &'a self,
        ty: &'a Type,
        enclosing: &mut FxHashSet<&'a str>,
        depth: usize,
        parts: &mut usize,
    ) -> Result<(), TypeLimit> {
        *parts += 1;
        if *parts > MAX_TYPE_PARTS {
            return Err(TypeLimit::Parts);
        }
        if depth == MAX_TYPE_DEPTH {
            return Err(TypeLimit::Depth);
        }
        match self.resolve(ty) {
            Type::Pointer(part, _) | Type::Array { element: part, .. } => {
                self.measure_within(part, enclosing, depth + 1, parts)
            }
            Type::Struct(body) if body.name.as_ref().is_none_or(|name| enclosing.insert(name)) => {
                for member in &body.members {
                    self.measure_within(&member.ty, enclosing, depth + 1, parts)?;
                }
                body.name.iter().for_each(|name| _ = enclosing.remove(&**name));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Returns the closed form of `ty`. Check an untrusted type with [`Self::measure`] first.
    pub fn close(&self, ty: &Type) -> Type {
        if self.0.is_empty() { ty.clone() } else { self.close_within(ty, &mut Vec::new()) }
    }

    fn close_within(&self, ty: &Type, enclosing: &mut Vec<Rc<str>>) -> Type {
        match ty {
            Type::StructRef(name) if !enclosing.contains(name) => {
                enclosing.push(name.clone());
                let closed = self.resolve(ty).map_parts(|part| self.close_within(part, enclosing));
                enclosing.pop();
                closed
            }
            _ => ty.map_parts(|part| self.close_within(part, enclosing)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_recursive_type_stands_alone() {
        let parse = |text: &str| Type::parse(&text.replace('!', "!spirv."));
        let whole = parse("!struct<a, (!ptr<!struct<b, (!ptr<!struct<a>, Generic>)>, Generic>)>");
        let mut definitions = Definitions::default();
        let open = definitions.open(&whole);
        assert_eq!(open, Type::StructRef("a".into()));
        assert_eq!(definitions.close(&open), whole);
        assert_eq!(
            definitions.close(&Type::StructRef("b".into())),
            parse("!struct<b, (!ptr<!struct<a, (!ptr<!struct<b>, Generic>)>, Generic>)>")
        );
    }
}
