//! Changes a module. Each method borrows it mutably, so no handle outlives a change.

use std::ffi::CStr;
use std::ptr;

use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::transforms::pass_builder::*;

use super::{Function, Module, attribute_kind};

const OF_FUNCTION: u32 = llvm_sys::LLVMAttributeFunctionIndex;

/// When a function is inlined, and whether other modules still need it then.
#[derive(Clone, Copy)]
pub struct Inlining {
    pub round: u32,
    pub is_kept: bool,
}

impl Module {
    /// False if it has none.
    pub fn strip_debug_info(&mut self) -> bool {
        // SAFETY: the module is alive.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.raw) != 0 }
    }

    /// For a module that has no data layout. `layout` must be well formed.
    pub fn default_layout(&mut self, layout: &'static CStr) {
        // SAFETY: the module has a C string for its layout, and copies the new one.
        unsafe {
            if CStr::from_ptr(LLVMGetDataLayoutStr(self.raw)).is_empty() {
                LLVMSetDataLayout(self.raw, layout.as_ptr());
            }
        }
    }

    /// Has each use of an alias name what that stands for.
    pub fn resolve_aliases(&mut self) {
        // SAFETY: the list ends in null, and an alias has the type of its aliasee.
        unsafe {
            let mut alias = LLVMGetFirstGlobalAlias(self.raw);
            while !alias.is_null() {
                LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
                alias = LLVMGetNextGlobalAlias(alias);
            }
        }
    }

    /// Inlines every call to the chosen functions, whatever the source has asked for.
    pub fn inline(&mut self, is_chosen: impl Fn(usize) -> bool) {
        let [always, never, unoptimized] =
            ["alwaysinline", "noinline", "optnone"].map(attribute_kind);
        for (_, function) in self.functions().enumerate().filter(|&(at, _)| is_chosen(at)) {
            let calls = function.value().users().filter(|it| it.callee() == Some(function));
            // SAFETY: it is a function, and those are calls.
            unsafe {
                calls.for_each(|call| LLVMRemoveCallSiteEnumAttribute(call.0, OF_FUNCTION, never));
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, never);
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, unoptimized);
                let attribute = LLVMCreateEnumAttribute(self.context, always, 0);
                LLVMAddAttributeAtIndex(function.0, OF_FUNCTION, attribute);
            }
        }
        // SAFETY: the module is valid, and the pass needs no target machine.
        with_options(|options| unsafe {
            LLVMRunPasses(self.raw, c"always-inline".as_ptr(), ptr::null_mut(), options)
        });
    }

    /// The same, by a plan with an entry for each function. Each round removes what it leaves unused.
    pub fn inline_in_rounds(&mut self, plan: &[Option<Inlining>]) {
        let mut rounds = rustc_hash::FxHashMap::default();
        for (function, step) in
            self.functions().zip(plan).filter_map(|(it, step)| Some((it, (*step)?)))
        {
            rounds.insert(function.0, step.round);
            // SAFETY: it is a function.
            unsafe {
                LLVMRemoveEnumAttributeAtIndex(
                    function.0,
                    OF_FUNCTION,
                    attribute_kind("alwaysinline"),
                );
                if !step.is_kept {
                    LLVMSetLinkage(function.0, super::Linkage::LLVMInternalLinkage);
                }
            }
        }
        for round in 0..rounds.values().max().map_or(0, |last| last + 1) {
            let is_due =
                Vec::from_iter(self.functions().map(|it| rounds.get(&it.0) == Some(&round)));
            self.inline(|number| is_due[number]);
        }
    }

    /// Runs LLVM's function passes where they are needed. False if that is nowhere.
    pub fn simplify(&mut self, passes: &CStr, needs_them: impl Fn(Function) -> bool) -> bool {
        let chosen = Vec::from_iter(self.functions().filter(|&it| it.has_body() && needs_them(it)));
        for function in &chosen {
            // SAFETY: it is a valid function, and no function pass removes another.
            with_options(|options| unsafe {
                LLVMRemoveEnumAttributeAtIndex(function.0, OF_FUNCTION, attribute_kind("optnone"));
                LLVMRunPassesOnFunction(function.0, passes.as_ptr(), ptr::null_mut(), options)
            });
        }
        !chosen.is_empty()
    }
}

/// The only error is a pass that this LLVM lacks. What it would have removed is then refused by name.
fn with_options(run: impl FnOnce(LLVMPassBuilderOptionsRef) -> llvm_sys::error::LLVMErrorRef) {
    // SAFETY: the options and the error are ours to free.
    unsafe {
        let options = LLVMCreatePassBuilderOptions();
        let error = run(options);
        LLVMDisposePassBuilderOptions(options);
        if !error.is_null() {
            LLVMConsumeError(error);
        }
    }
}
