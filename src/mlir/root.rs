//! The op that a run is on, before the run has changed anything.
//!
//! The host hands over valid IR, but a pass may make it invalid for a while, and nothing records
//! whether it has. Work on [several threads](super::parallel) is safe only on valid IR. So a run
//! starts with a [`Root`], which can be read but yields no handle. Getting a handle uses the root
//! up, and holding one therefore proves that the IR is still as the host left it.

use std::rc::Rc;

use super::{Context, Failure, Op};
use crate::Error;
use crate::spirv::Target;

/// The op that a run is on. Nothing in it has been changed yet.
pub struct Root<'c>(pub(super) Op<'c>);

impl<'c> Root<'c> {
    /// Returns the handle through which the IR can be read and changed.
    pub fn into_op(self) -> Op<'c> {
        self.0
    }

    pub fn name(&self) -> &'c str {
        self.0.name()
    }

    pub fn location(&self) -> super::Location<'c> {
        self.0.location()
    }

    /// As [`Op::fail`].
    pub fn fail(&self, error: Error) -> Failure {
        self.0.fail(error)
    }

    /// As [`Context::declared_target`].
    pub fn declared_target(&self, context: &Context<'c>) -> Option<Rc<Target>> {
        context.declared_target(self.0)
    }
}
