//! What Vulkan lacks or defines otherwise, as functions on the module builder.

pub mod glsl;
