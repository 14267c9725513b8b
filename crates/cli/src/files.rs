//! Reads and writes the files that users commit.

use std::io::{Error, Read, Result, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const MOST_BYTES: u64 = 64 << 20;

/// A byte order mark, as Windows writes it, tells the encoding.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        _ if bytes.len() as u64 > MOST_BYTES => Err(Error::other(format!("it is over {MOST_BYTES} bytes"))),
        (_, _, true) => Err(Error::other("it is not saved as UTF-8")),
        (text, ..) => Ok(text.into_owned()),
    }
}

/// A link is followed. The file need not exist.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

/// In one step, so that no failure leaves half a file.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let path = real_path(path)?;
    let permissions = path.metadata().map_or(PermissionsExt::from_mode(0o644), |file| file.permissions());
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
