//! Taking builtin types apart and putting them together again.
//!
//! melior has a wrapper for each kind of type. The passes instead want to ask one question of any
//! type, such as what its lanes are, so [`TypeExt`] adds those methods to `Type` itself.

use melior::ir::attribute::AttributeLike;
use melior::ir::r#type::TupleType;
use melior::ir::{Attribute, Type, TypeLike};
use mlir_sys::*;

use super::{Context, text};

/// The parts of a type that may contain a memref, for a pass that rewrites memory spaces.
pub enum TypeParts<'c> {
    /// A ranked or unranked memref.
    MemRef {
        element: Type<'c>,
        space: Option<Attribute<'c>>,
    },
    Tuple(Vec<Type<'c>>),
    Function {
        inputs: Vec<Type<'c>>,
        results: Vec<Type<'c>>,
    },
    /// A type of the dialect of this name, whose parts show only in its text. A tensor is one too,
    /// with the name `builtin`.
    Dialect(&'c [u8]),
    Nothing,
}

/// The methods that this layer adds to melior's `Type`.
pub trait TypeExt<'c>: Sized {
    /// A number that identifies the type, since MLIR interns types. Comparing two types is a call
    /// into MLIR, so the hottest tables use this as their key.
    fn address(self) -> usize;
    fn parts(self) -> TypeParts<'c>;
    /// The rank-0 memref of this number, vector or complex type.
    fn memref_of(self) -> Self;
    /// The width of an integer or a float type. None for any other, including `index`.
    fn bit_width(self) -> Option<u32>;
    /// The lane type and sizes of a fixed vector. A complex number has two lanes.
    fn lanes(self) -> Option<(Self, Vec<i64>)>;
    /// The type of its lanes. Anything but a vector or a complex number is its own one lane.
    fn lane(self) -> Self;
    /// A vector of this one's shape with other lanes, or `lane` itself if this is no vector.
    fn with_lane(self, lane: Self) -> Self;
    /// The memref of this one's shape and layout, with another element and memory space.
    fn memref_like(self, element: Self, space: Option<Attribute<'c>>) -> Self;
}

impl<'c> TypeExt<'c> for Type<'c> {
    #[inline]
    fn address(self) -> usize {
        self.to_raw().ptr.addr()
    }

    fn memref_of(self) -> Self {
        melior::ir::r#type::MemRefType::new(self, &[], None, None).into()
    }

    fn bit_width(self) -> Option<u32> {
        // SAFETY: each getter matches the kind.
        unsafe {
            let integer = self.is_integer().then(|| mlirIntegerTypeGetWidth(self.to_raw()));
            integer.or_else(|| self.is_float().then(|| mlirFloatTypeGetWidth(self.to_raw())))
        }
    }

    fn lanes(self) -> Option<(Self, Vec<i64>)> {
        // SAFETY: each getter matches the kind.
        unsafe {
            if self.is_complex() {
                Some((Self::from_raw(mlirComplexTypeGetElementType(self.to_raw())), vec![2]))
            } else {
                (self.is_vector() && !mlirVectorTypeIsScalable(self.to_raw())).then(|| {
                    (Self::from_raw(mlirShapedTypeGetElementType(self.to_raw())), shape(self))
                })
            }
        }
    }

    fn lane(self) -> Self {
        self.lanes().map_or(self, |(lane, _)| lane)
    }

    fn with_lane(self, lane: Self) -> Self {
        if !self.is_vector() {
            return lane;
        }
        assert!(lane.is_index() || lane.bit_width().is_some(), "a vector's lane must be a number");
        let sizes = shape(self);
        // SAFETY: the sizes are a vector's, and outlive the call.
        unsafe {
            Self::from_raw(mlirVectorTypeGet(sizes.len() as _, sizes.as_ptr(), lane.to_raw()))
        }
    }

    fn parts(self) -> TypeParts<'c> {
        type Getter = unsafe extern "C" fn(MlirType, isize) -> MlirType;
        let raw = self.to_raw();
        // SAFETY: each getter matches the kind, and each index is in range.
        unsafe {
            let list =
                |count, get: Getter| (0..count).map(|i| Self::from_raw(get(raw, i))).collect();
            let memref = |space| TypeParts::MemRef {
                element: Self::from_raw(mlirShapedTypeGetElementType(raw)),
                space: Attribute::from_option_raw(space),
            };
            if self.is_mem_ref() {
                memref(mlirMemRefTypeGetMemorySpace(raw))
            } else if self.is_unranked_mem_ref() {
                memref(mlirUnrankedMemrefGetMemorySpace(raw))
            } else if self.is_tuple() {
                TypeParts::Tuple(list(mlirTupleTypeGetNumTypes(raw), mlirTupleTypeGetType))
            } else if self.is_function() {
                TypeParts::Function {
                    inputs: list(mlirFunctionTypeGetNumInputs(raw), mlirFunctionTypeGetInput),
                    results: list(mlirFunctionTypeGetNumResults(raw), mlirFunctionTypeGetResult),
                }
            } else {
                match text::bytes(mlirDialectGetNamespace(mlirTypeGetDialect(raw))) {
                    b"builtin" if !self.is_tensor() => TypeParts::Nothing,
                    dialect => TypeParts::Dialect(dialect),
                }
            }
        }
    }

    fn memref_like(self, element: Self, space: Option<Attribute<'c>>) -> Self {
        let null = MlirAttribute { ptr: std::ptr::null() };
        let (element, space) = (element.to_raw(), space.map_or(null, |space| space.to_raw()));
        // SAFETY: the layout is asked only of a ranked memref, and the shape outlives the call.
        unsafe {
            Self::from_raw(if self.is_mem_ref() {
                let (shape, layout) = (shape(self), mlirMemRefTypeGetLayout(self.to_raw()));
                mlirMemRefTypeGet(element, shape.len() as isize, shape.as_ptr(), layout, space)
            } else {
                mlirUnrankedMemRefTypeGet(element, space)
            })
        }
    }
}

/// The sizes of a ranked memref or a vector, as MLIR encodes them.
pub(super) fn shape(ty: Type) -> Vec<i64> {
    assert!(
        ty.is_mem_ref() || ty.is_vector(),
        "a type must be a vector or a ranked memref to have a shape"
    );
    // SAFETY: the type is ranked, and each index is in range.
    unsafe {
        (0..mlirShapedTypeGetRank(ty.to_raw()))
            .map(|index| mlirShapedTypeGetDimSize(ty.to_raw(), index as isize))
            .collect()
    }
}

impl<'c> Context<'c> {
    pub fn tuple_type(&self, members: &[Type<'c>]) -> Type<'c> {
        TupleType::new(self.melior(), members).into()
    }
}
