//! The bytes of a `dense_resource`.
