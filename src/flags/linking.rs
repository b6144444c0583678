//! The flags that are about a whole program, and no one file of it. Only the user's own count.

use std::path::{Path, PathBuf};

use super::words::{expand_response_files, takes_value};
use crate::Result;

#[derive(Clone, Debug, Default)]
pub struct Linking {
    /// `-l`.
    pub libraries: Vec<String>,
    /// `-L`.
    pub folders: Vec<PathBuf>,
    /// `-g`.
    pub debug: bool,
    /// Any `-O`.
    pub has_level: bool,
}

impl Linking {
    pub fn of(words: &[String]) -> Result<Linking> {
        let mut words = expand_response_files(words, Path::new(""))?.into_iter();
        let mut linking = Linking::default();
        while let Some(mut word) = words.next() {
            if takes_value(&word) {
                word.extend(words.next());
            }
            match word.split_at_checked(2) {
                Some(("-l", name)) => linking.libraries.push(name.into()),
                Some(("-L", folder)) => linking.folders.push(folder.into()),
                Some(("-g", "0" | "gdb0")) => linking.debug = false,
                Some(("-g", "" | "1" | "2" | "3")) => linking.debug = true,
                Some(("-g", form)) => {
                    linking.debug |= form.starts_with("gdb") || form.starts_with("dwarf")
                }
                Some(("-O", _)) => linking.has_level = true,
                _ => {}
            }
        }
        Ok(linking)
    }
}
