//! Which files are linked together, so that a helper which one defines is not missing in another.

use std::path::{Path, PathBuf};

use kjit_frontend::{MacroOption, Options};
use kjit_midend::ir::{Linkage, Module};

/// kbuild defines one of these for a vDSO, a decompressor and the like, which link by themselves.
const APART: [&str; 4] = ["__DISABLE_EXPORTS", "BUILD_VDSO", "BUILD_VDSO32", "_SETUP"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Link {
    /// The kernel's image, or whatever files with no kbuild flags make up.
    #[default]
    Main,
    Module(String),
    Apart(PathBuf),
}

impl Link {
    pub fn of_source(file: &Path, options: &Options) -> Link {
        let value_of = |name: &str| {
            options.macros.iter().find_map(|option| match option {
                MacroOption::Define(text) => {
                    let (defined, value) = text.split_once('=').unwrap_or((text, ""));
                    (defined == name).then_some(value)
                }
                _ => None,
            })
        };
        if APART.into_iter().any(|name| value_of(name).is_some()) {
            Link::Apart(file.with_file_name(""))
        } else if value_of("MODULE").is_some() {
            Link::Module(value_of("KBUILD_MODNAME").unwrap_or_default().into())
        } else {
            Link::Main
        }
    }

    pub fn of_object(file: &Path) -> Link {
        let is_linked = file.extension().is_some_and(|extension| extension == "ko");
        if is_linked { Link::Apart(file.into()) } else { Link::Main }
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub symbol: String,
    pub link: Link,
    pub is_exported: bool,
}

impl Definition {
    pub fn reaches(&self, link: &Link) -> bool {
        self.link == *link || self.is_exported && matches!(link, Link::Module(_))
    }
}

/// The helpers that a file defines for others.
pub fn definitions(module: &Module, link: &Link) -> Vec<Definition> {
    // `EXPORT_SYMBOL(x)` keeps `x` alive through a variable that is named after it.
    let is_exported = |name: &str| {
        let marks = [format!("addressable_{name}"), format!("__ksymtab_{name}")];
        module.symbols.values().any(|other| marks.iter().any(|mark| other.name.contains(mark)))
    };
    let defined = module.symbols.iter().filter(|&(symbol, data)| {
        data.linkage != Linkage::Internal && may_be_helper(&data.name) && module.is_defined(symbol)
    });
    let definition = |name: &str| Definition {
        symbol: name.into(),
        link: link.clone(),
        is_exported: is_exported(name),
    };
    defined.map(|(_, data)| definition(&data.name)).collect()
}

/// libgcc's names end in the number of their operands, and libatomic's in a size.
fn may_be_helper(name: &str) -> bool {
    let families = ["__aeabi_", "__gnu_", "__fix", "__float", "__sync_", "__atomic_"];
    families.iter().any(|start| name.starts_with(start))
        || name.starts_with("__") && name.ends_with(['2', '3', '4']) && !name[2..].contains('_')
}
