//! The `promise-guard` program: the scan from outside, for servers that cannot load the extension.

#![deny(unsafe_code)]
#![warn(clippy::undocumented_unsafe_blocks)]

pub mod arguments;
pub mod connection;
mod encoding;
#[allow(unsafe_code)]
mod libpq;
pub mod report;
pub mod scan;
