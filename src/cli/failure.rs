//! Why a command failed, which decides how the message is printed and what the exit status is.

pub enum Failure {
    /// The input has errors. These lines are ready to print; there are none if MLIR has printed
    /// them.
    Diagnostics(String),
    /// The command line is wrong.
    Usage(String),
    /// A file or a device could not be used.
    System(anyhow::Error),
}

impl From<spirvane::Error> for Failure {
    fn from(error: spirvane::Error) -> Self {
        Self::Diagnostics(error.to_string())
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::System(error)
    }
}
