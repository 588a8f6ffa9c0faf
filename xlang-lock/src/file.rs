//! Finds, reads and replaces lock files.

use crate::{Error, Lock};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// A crate's lock has this name, and is beside its manifest.
pub const FILE_NAME: &str = "xlang.lock";

/// Room for about a hundred thousand winners.
const MOST_BYTES: u64 = 16 << 20;

/// The path that `XLANG_LOCK` gives, if it is set. A folder stands for the lock in it.
///
/// Cargo runs rustc in each package's own folder, so a relative path is taken from `PWD`, where the
/// shell was.
pub fn application_lock() -> Result<Option<PathBuf>, Error> {
    let Some(given) = env::var_os("XLANG_LOCK").filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let path = PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(given);
    if !path.is_absolute() {
        return Err(error(&path, "XLANG_LOCK must be an absolute path where PWD is not set"));
    }
    Ok(Some(if path.is_dir() { path.join(FILE_NAME) } else { path }))
}

impl Lock {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Lock>, Error> {
        let mut bytes = Vec::new();
        match fs::File::open(path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(error(path, cause)),
            Ok(length) if length as u64 > MOST_BYTES => {
                return Err(error(path, "a lock can be at most 16 MiB"));
            }
            Ok(_) => {}
        }
        let text = String::from_utf8(bytes).map_err(|cause| {
            let valid = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
            let line = Some(valid.split(|&byte| byte == b'\n').count());
            Error { line, ..error(path, "this is not UTF-8, which TOML requires") }
        })?;
        text.parse().map(Some).map_err(|cause| Error { path: Some(path.to_owned()), ..cause })
    }

    /// Reads the lock at `path`, or starts one, and writes back what `edit` makes of it.
    ///
    /// A lock that cannot be read is never overwritten, and an unchanged one is not touched. The file
    /// is replaced whole, so an interrupt leaves the old or the new.
    pub fn update(path: &Path, edit: impl FnOnce(&mut Lock)) -> Result<(), Error> {
        let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        // Other writers take turns. Where folders cannot be locked, the last writer wins.
        let folder = path.parent().and_then(|folder| fs::File::open(folder).ok());
        let _turn = folder.inspect(|folder| drop(folder.lock()));
        let old = Lock::read(path)?;
        let mut new = old.clone().unwrap_or_default();
        edit(&mut new);
        if old.as_ref() == Some(&new) {
            return Ok(());
        }
        replace(path, &new.to_string()).map_err(|cause| error(path, cause))
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let unfinished = path.with_extension(format!("{}.unfinished", std::process::id()));
    let write = || {
        let mut file = fs::File::create(&unfinished)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&unfinished, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&unfinished)))
}

fn error(path: &Path, message: impl ToString) -> Error {
    Error { path: Some(path.to_owned()), line: None, message: message.to_string() }
}
