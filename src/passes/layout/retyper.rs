//! The new type of a variable or value, and the parts of types.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mlir::{Context, Failure, Op, Type};
use crate::spirv::StorageClassExt;
use crate::spirv::layout::{self, Decorator, RuleChoice, Wrapping};
use crate::spirv::{self, Definitions, TypeLimit};

/// The indices that lead to a part. Only a struct needs to know its index.
pub type Path = SmallVec<[Option<u32>; 3]>;

pub struct Retyper<'s, 'c> {
    pub context: &'s Context<'c>,
    pub definitions: Definitions,
    decorator: Decorator,
    open: FxHashMap<Type<'c>, spirv::Type>,
    values: FxHashMap<Type<'c>, Type<'c>>,
    symbols: FxHashMap<Type<'c>, Type<'c>>,
    parts: FxHashMap<(Type<'c>, Path, bool), Type<'c>>,
}

/// Reads a type that is to be laid out. One that is too large to read may be too large for any buffer.
pub fn read_for_layout<'c>(context: &Context<'c>, ty: Type<'c>) -> Result<spirv::Type, String> {
    context.spirv_type(ty).map_err(|limit| match limit {
        TypeLimit::Parts => match layout::fit("least size", context.least_bytes(ty)) {
            Ok(_) => limit.to_string(),
            Err(fault) => format!("{fault}, and {limit}"),
        },
        TypeLimit::Depth => limit.to_string(),
    })
}

impl<'s, 'c> Retyper<'s, 'c> {
    pub fn new(context: &'s Context<'c>, choice: RuleChoice) -> Self {
        Self {
            context,
            definitions: Definitions::default(),
            decorator: Decorator::new(choice),
            open: FxHashMap::default(),
            values: FxHashMap::default(),
            symbols: FxHashMap::default(),
            parts: FxHashMap::default(),
        }
    }

    pub fn is_for_vulkan(&self) -> bool {
        self.decorator.is_for_vulkan()
    }

    /// The open form of `ty`. One past the limits is `Foreign`, and has no parts.
    pub fn read(&mut self, ty: Type<'c>) -> spirv::Type {
        let open = || match self.context.spirv_type(ty) {
            Ok(closed) => self.definitions.open(&closed),
            Err(_) => spirv::Type::Foreign("".into()),
        };
        self.open.entry(ty).or_insert_with(open).clone()
    }

    fn write(&mut self, open: spirv::Type) -> Result<Type<'c>, String> {
        let closed = self.definitions.close(&open);
        let ty = self.context.try_mlir_type(&closed).ok_or_else(|| {
            format!("a struct outside this module has a name that '{closed}' needs; rename it")
        })?;
        self.open.insert(ty, open);
        Ok(ty)
    }

    /// Whether `op` is a buffer variable that Vulkan would refuse for not being a struct.
    pub fn lacks_block(&mut self, op: Op<'c>) -> bool {
        match op.type_attribute("type").filter(|_| self.is_for_vulkan()).map(|ty| self.read(ty)) {
            Some(spirv::Type::Pointer(pointee, class)) => {
                Wrapping::of(&pointee, class, &self.definitions) == Wrapping::Missing
            }
            _ => false,
        }
    }

    /// For the variable or specialization constant `op`, of type `ty`.
    pub fn symbol(&mut self, op: Op<'c>, ty: Type<'c>) -> Result<Type<'c>, Failure> {
        if let Some(&known) = self.symbols.get(&ty) {
            return Ok(known);
        }
        let name = op.string("sym_name").unwrap_or_default();
        let new = if self.is_for_vulkan() {
            (self.decorate(ty, Decorator::symbol))
                .map_err(|cause| op.fail(format_args!("cannot lay out @{name}: {cause}")))?
        } else {
            self.upstream_variable(&name, ty).map_err(|cause| {
                op.fail(format_args!("failed to decorate {cause}"));
                op.fail(format_args!("failed to legalize operation '{}'", op.name()))
            })?
        };
        self.symbols.insert(ty, new);
        Ok(new)
    }

    /// For a value of `op` whose type follows from no variable's.
    pub fn value(&mut self, op: Op<'c>, ty: Type<'c>) -> Result<Type<'c>, Failure> {
        if let Some(&known) = self.values.get(&ty) {
            return Ok(known);
        }
        let new = self.decorate(ty, Decorator::value).map_err(|cause| {
            op.fail(format_args!("cannot lay out a type of '{}': {cause}", op.name()))
        })?;
        self.values.insert(ty, new);
        Ok(new)
    }

    fn decorate(
        &mut self,
        ty: Type<'c>,
        how: fn(
            &mut Decorator,
            &spirv::Type,
            &mut Definitions,
        ) -> Result<spirv::Type, layout::LayoutError>,
    ) -> Result<Type<'c>, String> {
        let old = self.read(ty);
        read_for_layout(self.context, ty)?;
        let new = how(&mut self.decorator, &old, &mut self.definitions);
        let new = new.map_err(|error| error.to_string())?;
        if new == old { Ok(ty) } else { self.write(new) }
    }

    /// Its errors follow the words "failed to decorate".
    fn upstream_variable(&mut self, name: &str, ty: Type<'c>) -> Result<Type<'c>, String> {
        let pointer = read_for_layout(self.context, ty)
            .map_err(|cause| format!("the type of @{name}: {cause}"))?;
        if let spirv::Type::Pointer(pointee, class) = &pointer
            && matches!(&**pointee, spirv::Type::Struct(body) if body.name.is_some() && body.lacks_offsets())
            && class.has_explicit_layout()
        {
            // Upstream's tests pin this text, spelling and all.
            return Err(format!(
                "(unsuported pointee type: '{pointee}'): a named struct cannot be changed; \
                 give it offsets or remove its name"
            ));
        }
        self.decorate(ty, Decorator::symbol).map_err(|cause| format!("@{name}: {cause}"))
    }

    /// The part at `path` of an aggregate, or of what a pointer points at.
    pub fn part(&mut self, whole: Type<'c>, path: &[Option<u32>]) -> Type<'c> {
        self.select(whole, path, false)
    }

    /// The type of an access chain.
    pub fn pointer_to_part(&mut self, base: Type<'c>, path: &[Option<u32>]) -> Type<'c> {
        self.select(base, path, true)
    }

    fn select(&mut self, whole: Type<'c>, path: &[Option<u32>], as_pointer: bool) -> Type<'c> {
        let (mut part, class) = match self.read(whole) {
            spirv::Type::Pointer(pointee, class) => (spirv::Type::clone(&pointee), Some(class)),
            other => (other, None),
        };
        // All of an array's elements share one entry.
        let mut key = (whole, Path::new(), as_pointer);
        for &index in path {
            let outer = self.definitions.resolve(&part);
            key.1.push(index.filter(|_| matches!(outer, spirv::Type::Struct(_))));
            part = outer
                .part(index.map(|index| index as usize))
                .expect("a verified index is in range");
        }
        if let Some(&known) = self.parts.get(&key) {
            return known;
        }
        let part = class.filter(|_| as_pointer).map_or(part.clone(), |class| part.pointer(class));
        let part = self.write(part).expect("the parts of a type have their names already");
        self.parts.insert(key, part);
        part
    }

    /// For a variable that holds a pointer, the type of that pointer, at any depth; else `ty`.
    pub fn held(&mut self, ty: Type<'c>) -> Type<'c> {
        match self.read(ty) {
            spirv::Type::Pointer(pointee, class)
                if !class.is_buffer() && matches!(*pointee, spirv::Type::Pointer(..)) =>
            {
                let pointee = self.part(ty, &[]);
                self.held(pointee)
            }
            _ => ty,
        }
    }

    /// `holder`, with `new` in place of what [`Self::held`] gives for it.
    pub fn holding(&mut self, holder: Type<'c>, new: Type<'c>) -> Type<'c> {
        match self.read(holder) {
            spirv::Type::Pointer(_, class) if self.held(holder) != holder => {
                let pointee = self.part(holder, &[]);
                let pointee = self.holding(pointee, new);
                let pointer = self.read(pointee).pointer(class);
                self.write(pointer).expect("a pointer needs no name")
            }
            _ => new,
        }
    }
}
