//! Computes the types that the solver asks for, as MLIR types.
//!
//! The layout rules work on our own [`spirv::Type`], and the module has MLIR's types. Converting
//! between the two is slow, and a module asks the same questions many times, so the [`Retyper`]
//! caches every answer. Under Vulkan's rules, a variable and an access to it lead to these three:
//!
//! ```text
//! lay_out_symbol(ptr<struct<(i32, array<2 x f32>)>, StorageBuffer>)
//!   = A = ptr<struct<(i32 [0], array<2 x f32, stride=4> [4]), Block>, StorageBuffer>
//! pointer_to_part(A, [1])
//!   = B = ptr<array<2 x f32, stride=4>, StorageBuffer>
//! part(B, [])
//!   = array<2 x f32, stride=4>
//! ```
//!
//! A type that cannot be laid out is reported here, in upstream's words for the drop-in and in our
//! own for Vulkan's rules.
//!
//! A named struct can refer to itself, so types are held in *open* form: a named struct is only a
//! reference to its entry in [`Definitions`].

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::placeholders;
use crate::Error;
use crate::binary::default_sizes;
use crate::blocks::DefaultLengths;
use crate::mlir::{Context, Failure, Op, Type};
use crate::spirv::layout::{self, Decorator, Layout, RuleChoice, Rules, Wrapping};
use crate::spirv::{self, Definitions, StorageClassExt, TypeLimit};

/// The indices that lead from a composite to one of its parts. An index that is not a constant is
/// `None`, which only an array, a vector or a matrix allows.
pub type Path = SmallVec<[Option<u32>; 3]>;

/// Lays out types, and finds their parts, for one module.
pub struct Retyper<'s, 'c> {
    pub context: &'s Context<'c>,
    /// The bodies of the named structs.
    pub definitions: Definitions,
    /// The array lengths that the application can specialize, with their defaults.
    pub defaults: DefaultLengths,
    decorator: Decorator,
    /// The results of [`Self::read`].
    open: FxHashMap<Type<'c>, spirv::Type>,
    /// The results of [`Self::lay_out_value`].
    values: FxHashMap<Type<'c>, Type<'c>>,
    /// The results of [`Self::lay_out_symbol`].
    symbols: FxHashMap<Type<'c>, Type<'c>>,
    /// The results of [`Self::part_or_pointer`].
    parts: FxHashMap<(Type<'c>, Path, bool), Type<'c>>,
}

/// Reads a type that is to be laid out. If it has too many parts to read, and is also too large for
/// any buffer, the error says both.
pub fn read_for_layout<'c>(context: &Context<'c>, ty: Type<'c>) -> Result<spirv::Type, Error> {
    context.spirv_type(ty).map_err(|limit| match limit {
        TypeLimit::Parts => match layout::fit("least size", context.least_bytes(ty)) {
            Ok(_) => limit.into(),
            Err(fault) => over_limit!("{fault}, and {limit}"),
        },
        TypeLimit::Depth => limit.into(),
    })
}

/// Reports that the type of the symbol `op` cannot be laid out.
pub fn fail_on_symbol(op: Op, cause: Error) -> Failure {
    let name = op.symbol_name().unwrap_or_default();
    op.fail(cause.map_message(|cause| format!("cannot lay out @{name}: {cause}")))
}

/// Reports that the type of one of `op`'s values cannot be laid out.
pub fn fail_on_value(op: Op, cause: Error) -> Failure {
    op.fail(cause.map_message(|cause| format!("cannot lay out a type of '{}': {cause}", op.name())))
}

impl<'s, 'c> Retyper<'s, 'c> {
    pub fn new(context: &'s Context<'c>, module: Op<'c>, choice: RuleChoice) -> Self {
        Self {
            context,
            definitions: Definitions::default(),
            defaults: DefaultLengths::new(default_sizes(context, module)),
            decorator: Decorator::new(choice),
            open: FxHashMap::default(),
            values: FxHashMap::default(),
            symbols: FxHashMap::default(),
            parts: FxHashMap::default(),
        }
    }

    /// Whether the rules are Vulkan's, and not upstream's.
    pub fn is_for_vulkan(&self) -> bool {
        self.decorator.is_for_vulkan()
    }

    /// Returns the open form of `ty`. A type that exceeds the limits is `Foreign`, and has no
    /// parts.
    pub fn read(&mut self, ty: Type<'c>) -> spirv::Type {
        let open = || match self.context.spirv_type(ty) {
            Ok(closed) => {
                if !self.defaults.is_empty() {
                    self.defaults.open(&closed);
                }
                self.definitions.open(&closed)
            }
            Err(_) => spirv::Type::Foreign("".into()),
        };
        self.open.entry(ty).or_insert_with(open).clone()
    }

    /// Returns the MLIR type for `open`. It fails if the context has another struct of a name that
    /// the type needs.
    fn write(&mut self, open: spirv::Type) -> Result<Type<'c>, Error> {
        let closed = self.definitions.close(&open);
        let ty = self.context.try_mlir_type(&closed).ok_or_else(|| {
            unsupported!("a struct outside this module has a name that '{closed}' needs; rename it")
        })?;
        self.open.insert(ty, open);
        Ok(ty)
    }

    /// Whether `op` is a buffer variable that Vulkan would refuse because it is not a struct
    /// (VUID-StandaloneSpirv-Uniform-06807), or whose struct is empty and so cannot be a `Block` in
    /// MLIR.
    pub fn lacks_block(&mut self, op: Op<'c>) -> bool {
        match op.type_attribute("type").filter(|_| self.is_for_vulkan()).map(|ty| self.read(ty)) {
            Some(spirv::Type::Pointer(pointee, class)) => {
                Wrapping::of(&pointee, class, &self.definitions) == Wrapping::Missing
            }
            _ => false,
        }
    }

    /// Whether the open type `ty` is a struct that can be laid out, and has no runtime array.
    pub fn is_sized_struct(&self, ty: &spirv::Type) -> bool {
        let definitions =
            if self.defaults.is_empty() { &self.definitions } else { &self.defaults.definitions };
        Layout::of(&self.defaults.substitute(ty), Rules::Scalar, definitions).is_ok_and(|layout| {
            layout.size.is_some() && matches!(layout.ty, spirv::Type::Struct(_))
        })
    }

    /// Returns the new type of the variable or specialization constant `op`, whose type is `ty`.
    pub fn lay_out_symbol(&mut self, op: Op<'c>, ty: Type<'c>) -> Result<Type<'c>, Failure> {
        if let Some(&known) = self.symbols.get(&ty) {
            return Ok(known);
        }
        let new = if self.is_for_vulkan() {
            self.decorate(ty, Decorator::symbol).map_err(|cause| fail_on_symbol(op, cause))?
        } else {
            let name = op.symbol_name().unwrap_or_default();
            self.upstream_variable(&name, ty).map_err(|cause| {
                // Upstream's tests expect both of these errors.
                op.fail(cause.clone().map_message(|cause| format!("failed to decorate {cause}")));
                op.fail(
                    cause.map_message(|_| format!("failed to legalize operation '{}'", op.name())),
                )
            })?
        };
        self.symbols.insert(ty, new);
        Ok(new)
    }

    /// Returns the *standalone* type for a value of type `ty`, which is the type that the value
    /// gets if no variable's layout decides it. A failure is reported at `op`.
    pub fn lay_out_value(&mut self, op: Op<'c>, ty: Type<'c>) -> Result<Type<'c>, Failure> {
        if let Some(&known) = self.values.get(&ty) {
            return Ok(known);
        }
        let new = self.decorate(ty, Decorator::value).map_err(|cause| fail_on_value(op, cause))?;
        self.values.insert(ty, new);
        Ok(new)
    }

    /// Applies `lay_out`, a method of the decorator, to an MLIR type.
    fn decorate(
        &mut self,
        ty: Type<'c>,
        lay_out: fn(
            &mut Decorator,
            &spirv::Type,
            &mut Definitions,
        ) -> Result<spirv::Type, layout::LayoutError>,
    ) -> Result<Type<'c>, Error> {
        let old = self.read(ty);
        let closed = read_for_layout(self.context, ty)?;
        let new = if self.defaults.is_empty() {
            lay_out(&mut self.decorator, &old, &mut self.definitions)?
        } else {
            let defaults = &mut self.defaults;
            let new =
                lay_out(&mut self.decorator, &defaults.substitute(&old), &mut defaults.definitions)
                    .map_err(|error| defaults.explain(error, &closed))?;
            let new = defaults.definitions.close(&new);
            let restored = placeholders::restore(&new, &old, &self.definitions, defaults)?;
            self.definitions.open(&restored.ty)
        };
        if new == old { Ok(ty) } else { self.write(new) }
    }

    /// Lays out a variable's type as upstream does. The text of an error is to follow the words
    /// "failed to decorate".
    fn upstream_variable(&mut self, name: &str, ty: Type<'c>) -> Result<Type<'c>, Error> {
        let pointer = read_for_layout(self.context, ty)
            .map_err(|cause| cause.map_message(|cause| format!("the type of @{name}: {cause}")))?;
        if let spirv::Type::Pointer(pointee, class) = &pointer
            && let spirv::Type::Struct(body) = &**pointee
            && body.name.is_some()
            && body.lacks_offsets()
            && class.has_explicit_layout()
        {
            // Upstream's tests pin this text, spelling and all.
            return Err(unsupported!(
                "(unsuported pointee type: '{pointee}'): a named struct cannot be changed; \
                 give it offsets or remove its name"
            ));
        }
        self.decorate(ty, Decorator::symbol)
            .map_err(|cause| cause.map_message(|cause| format!("@{name}: {cause}")))
    }

    /// Returns the part at `path` of a composite, or of what a pointer points at.
    pub fn part(&mut self, whole: Type<'c>, path: &[Option<u32>]) -> Type<'c> {
        self.part_or_pointer(whole, path, false)
    }

    /// Returns the type of an access chain from `base` along `path`.
    pub fn pointer_to_part(&mut self, base: Type<'c>, path: &[Option<u32>]) -> Type<'c> {
        self.part_or_pointer(base, path, true)
    }

    /// Returns the part of `whole` at `path`, or with `as_pointer`, a pointer to that part.
    fn part_or_pointer(
        &mut self,
        whole: Type<'c>,
        path: &[Option<u32>],
        as_pointer: bool,
    ) -> Type<'c> {
        let (mut part, class) = match self.read(whole) {
            spirv::Type::Pointer(pointee, class) => (spirv::Type::clone(&pointee), Some(class)),
            other => (other, None),
        };
        // All the elements of an array have one type, so they share an entry of the cache.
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

    /// If `ty` is the address of a variable that holds a pointer, returns the type of that pointer,
    /// through any number of such variables. Otherwise returns `ty`.
    pub fn stored_pointer(&mut self, ty: Type<'c>) -> Type<'c> {
        match self.read(ty) {
            spirv::Type::Pointer(pointee, class)
                if !class.is_buffer() && matches!(*pointee, spirv::Type::Pointer(..)) =>
            {
                let pointee = self.part(ty, &[]);
                self.stored_pointer(pointee)
            }
            _ => ty,
        }
    }

    /// Returns the type `variable`, with `new` in place of its [`Self::stored_pointer`].
    pub fn with_stored_pointer(&mut self, variable: Type<'c>, new: Type<'c>) -> Type<'c> {
        match self.read(variable) {
            spirv::Type::Pointer(_, class) if self.stored_pointer(variable) != variable => {
                let pointee = self.part(variable, &[]);
                let pointee = self.with_stored_pointer(pointee, new);
                let pointer = self.read(pointee).pointer(class);
                self.write(pointer).expect("a pointer needs no name")
            }
            _ => new,
        }
    }
}
