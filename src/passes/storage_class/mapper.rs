//! Rebuilds types and attributes, replacing each memref's memory space with its storage class.
//!
//! A memref can hide at any depth: in a function's signature, in a tuple, in an array attribute, or
//! in another dialect's type. Memrefs, tuples, functions, arrays and dictionaries are taken apart
//! and rebuilt. The C API cannot take a dialect's types and attributes apart, so those, and tensors,
//! are printed, edited as text and parsed again:
//!
//! ```text
//! !async.value<memref<f32, 3>>   =>   !async.value<memref<f32, #spirv.storage_class<Workgroup>>>
//! ```
//!
//! MLIR interns types and attributes, so each distinct one is rebuilt once.

use rustc_hash::FxHashMap;

use super::numbering::ClientApi;
use crate::mlir::{
    Attribute, AttributeExt, AttributeParts, Context, Printed, Type, TypeExt, TypeParts,
};
use crate::spirv::grammar::STORAGE_CLASS;
use crate::spirv::scan::{item_length, string_length};
use crate::spirv::{MAX_TYPE_DEPTH, TypeLimit};

/// The result of mapping a type.
#[derive(Clone, Copy)]
pub struct Mapped<'c> {
    pub new: Type<'c>,
    /// A memory space inside the type that has no storage class, and so was left as it was.
    pub unmapped: Option<Attribute<'c>>,
}

/// Maps types and attributes for one client API, Vulkan or OpenCL, and caches the results.
pub struct Mapper<'s, 'c> {
    context: &'s Context<'c>,
    api: ClientApi,
    types: FxHashMap<Type<'c>, Mapped<'c>>,
    attributes: FxHashMap<Attribute<'c>, Attribute<'c>>,
    /// The class of each memory space, or `None` if it has none. The key `None` is the default
    /// space.
    spaces: FxHashMap<Option<Attribute<'c>>, Option<Attribute<'c>>>,
    /// How many types and attributes enclose the one that is being mapped.
    depth: usize,
    /// The limit that a type or attribute exceeded. Nothing is mapped after that.
    pub exceeded_limit: Option<TypeLimit>,
    /// Whether any memory space had no class.
    pub has_unmapped_space: bool,
}

impl<'s, 'c> Mapper<'s, 'c> {
    pub fn new(context: &'s Context<'c>, api: ClientApi) -> Self {
        Self {
            context,
            api,
            types: FxHashMap::default(),
            attributes: FxHashMap::default(),
            spaces: FxHashMap::default(),
            depth: 0,
            exceeded_limit: None,
            has_unmapped_space: false,
        }
    }

    pub fn map_type(&mut self, ty: Type<'c>) -> Mapped<'c> {
        if let Some(&known) = self.types.get(&ty) {
            return known;
        }
        let mut unmapped = None;
        let new = self.nested(|this| this.rebuild_type(ty, &mut unmapped));
        let mapped = Mapped { new: new.unwrap_or(ty), unmapped };
        self.types.insert(ty, mapped);
        mapped
    }

    pub fn map_attribute(&mut self, attribute: Attribute<'c>) -> Attribute<'c> {
        if let Some(&known) = self.attributes.get(&attribute) {
            return known;
        }
        let new = self.nested(|this| this.rebuild_attribute(attribute));
        let new = new.unwrap_or(attribute);
        self.attributes.insert(attribute, new);
        new
    }

    /// Runs `rebuild` one level deeper, unless a limit has been exceeded.
    fn nested<T>(&mut self, rebuild: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.exceeded_limit =
            self.exceeded_limit.or((self.depth == MAX_TYPE_DEPTH).then_some(TypeLimit::Depth));
        if self.exceeded_limit.is_some() {
            return None;
        }
        self.depth += 1;
        let rebuilt = rebuild(self);
        self.depth -= 1;
        rebuilt
    }

    /// Returns `ty` with its parts mapped, or `None` if it has no parts that can be.
    fn rebuild_type(
        &mut self,
        ty: Type<'c>,
        unmapped: &mut Option<Attribute<'c>>,
    ) -> Option<Type<'c>> {
        let context = self.context;
        let mut map_all = |this: &mut Self, types: Vec<_>| {
            Vec::from_iter(types.into_iter().map(|ty| this.map_part(ty, unmapped)))
        };
        match ty.parts() {
            TypeParts::MemRef { element, space } => {
                let class = self.map_space(space);
                *unmapped = space.filter(|_| class.is_none());
                Some(ty.memref_like(self.map_part(element, unmapped), class.or(space)))
            }
            TypeParts::Tuple(members) => Some(context.tuple_type(&map_all(self, members))),
            TypeParts::Function { inputs, results } => {
                Some(context.function_type(&map_all(self, inputs), &map_all(self, results)))
            }
            // A SPIR-V type holds no memref, and its text can be very long.
            TypeParts::Dialect(name) if name != b"spirv" => {
                context.parse_type(&self.map_text(ty.try_text(), unmapped)?)
            }
            _ => None,
        }
    }

    /// Maps a part of a type, and keeps the first space without a class in `unmapped`.
    fn map_part(&mut self, ty: Type<'c>, unmapped: &mut Option<Attribute<'c>>) -> Type<'c> {
        let mapped = self.map_type(ty);
        *unmapped = unmapped.or(mapped.unmapped);
        mapped.new
    }

    /// Returns the storage class attribute for `space`, or `None` if it has no class.
    fn map_space(&mut self, space: Option<Attribute<'c>>) -> Option<Attribute<'c>> {
        let class = *self.spaces.entry(space).or_insert_with(|| {
            let number = match space {
                None => 0,
                Some(space) if self.context.storage_class(space).is_some() => return Some(space),
                Some(space) => space.to_integer()?,
            };
            let class = self.api.class(number)?;
            Some(self.context.enum_case("storage_class", STORAGE_CLASS.case(class as u32)?))
        });
        self.has_unmapped_space |= class.is_none();
        class
    }

    /// Returns `attribute` with its parts mapped, or `None` if it has no parts that can be.
    fn rebuild_attribute(&mut self, attribute: Attribute<'c>) -> Option<Attribute<'c>> {
        let context = self.context;
        match attribute.parts() {
            AttributeParts::Type(ty) => Some(Attribute::of_type(self.map_type(ty).new)),
            AttributeParts::Array(mut elements) => {
                for element in &mut elements {
                    *element = self.map_attribute(*element);
                }
                Some(context.array(&elements))
            }
            AttributeParts::Dictionary(mut entries) => {
                for (_, value) in &mut entries {
                    *value = self.map_attribute(*value);
                }
                Some(context.dictionary(&entries))
            }
            // These two dialects hold no memref, and LLVM's debug information can be very long.
            AttributeParts::Dialect(name) if name != b"spirv" && name != b"llvm" => {
                // Only a type is reported for an unmapped space, so the space is not kept here.
                context.parse_attribute(&self.map_text(attribute.try_text(), &mut None)?)
            }
            _ => None,
        }
    }

    /// Returns `text`, or records the limit that kept it from being printed.
    fn text_or_record_limit(&mut self, text: Result<String, TypeLimit>) -> Option<String> {
        text.map_err(|limit| self.exceeded_limit = Some(limit)).ok()
    }

    /// Maps the memrefs in the text of a dialect's type or attribute. Returns `None` if it has
    /// none, or if a limit is exceeded.
    fn map_text(
        &mut self,
        text: Result<String, TypeLimit>,
        unmapped: &mut Option<Attribute<'c>>,
    ) -> Option<String> {
        let text = self.text_or_record_limit(text)?;
        let (mut mapped, mut rest) = (String::new(), &text[..]);
        while let Some((start, end)) = find_memref(rest) {
            // A dialect may use the word for something of its own, which then stays as it is.
            let (memref, _) = self.context.quietly(|| self.context.parse_type(&rest[start..end]));
            let Some(memref) = memref else {
                mapped += &rest[..end];
                rest = &rest[end..];
                continue;
            };
            mapped += &rest[..start];
            let new = self.map_part(memref, unmapped).try_text();
            mapped += &self.text_or_record_limit(new)?;
            rest = &rest[end..];
        }
        (!mapped.is_empty()).then(|| mapped + rest)
    }
}

/// Returns the start and end of the first `memref<...>` that is not in a string literal.
fn find_memref(text: &str) -> Option<(usize, usize)> {
    const OPENING: &str = "memref<";
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"._$!#".contains(&byte);
    let (bytes, mut start) = (text.as_bytes(), 0);
    // No space separates a shape from its element type, as in `4x?xmemref<` or `[4]xmemref<`.
    let starts_word = |at: usize| {
        let is_shape = |byte: &u8| byte.is_ascii_digit() || b"x?*[]".contains(byte);
        let shape = bytes[..at].iter().rev().take_while(|byte| is_shape(byte)).count();
        match (&bytes[..at - shape], &bytes[at - shape..at]) {
            (_, [.., b'[']) => true,
            ([.., before], _) if in_name(*before) => false,
            (_, shape) => matches!(shape, [] | [.., b'0'..=b'9' | b'?' | b'*' | b']', b'x']),
        }
    };
    while !(bytes.get(start..)?.starts_with(OPENING.as_bytes()) && starts_word(start)) {
        start += match bytes.get(start)? {
            b'"' => string_length(&text[start..])?,
            _ => 1,
        };
    }
    // `item_length` also stops at a comma and at a `//` comment, which the text of an unregistered
    // dialect keeps. Any other byte that it stops at closes the memref.
    let mut end = start + OPENING.len();
    loop {
        end += item_length(&text[end..])? + 1;
        if !matches!(bytes[end - 1], b',' | b'/') {
            return Some((start, end));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn memrefs_are_found_outside_strings_and_other_names() {
        let find =
            |text: &'static str| super::find_memref(text).map(|(start, end)| &text[start..end]);
        assert_eq!(
            find("!a.b<\"memref<é\", memref<2xf32, affine_map<(d0) -> (d0)>, 3>, i8>"),
            Some("memref<2xf32, affine_map<(d0) -> (d0)>, 3>")
        );
        assert_eq!(find("!a.b<4xmemref<f32>>"), Some("memref<f32>"));
        assert_eq!(find("!a.b<memref<f32 // c\n>>"), Some("memref<f32 // c\n>"));
        assert_eq!(find("!a.b<[4]x?xmemref<f32>>"), Some("memref<f32>"));
        assert_eq!(find("!a.b<c[memref<f32>]>"), Some("memref<f32>"));
        assert_eq!(find("!a.memref<f32>"), None);
        assert_eq!(find("!a.v2xmemref<f32>"), None);
    }
}
