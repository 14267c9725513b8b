//! What code that has no `Server` at hand must know of the backend that it runs in. The client says nothing.

use std::sync::OnceLock;

/// The stack that is enough for a tree or an expression of the greatest depth that the parsers take. A debug build
/// takes up to 3 kB for each level.
pub const STACK_BYTES: usize = if cfg!(debug_assertions) { 3584 << 10 } else { 1536 << 10 };

#[derive(Clone, Copy)]
pub struct Host {
    /// Unwinds if a cancel is pending, or too much memory is in use.
    pub check_for_interrupts: fn(),
    /// Whether each character from U+0080 to U+00FF stands for one byte of the database's encoding.
    pub has_bytes_as_characters: bool,
}

static HOST: OnceLock<Host> = OnceLock::new();

/// A backend never changes its database, so only the first call counts.
pub fn install(host: Host) {
    HOST.get_or_init(|| host);
}

/// Lets a long loop be cancelled.
pub(crate) fn check_for_interrupts() {
    if let Some(host) = HOST.get() {
        (host.check_for_interrupts)();
    }
}

pub(crate) fn has_bytes_as_characters() -> bool {
    HOST.get().is_some_and(|host| host.has_bytes_as_characters)
}
