//! What a configured kernel says of its own build: its compiler, and the helpers that it defines.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Family;
use crate::objects::is_helper;

/// What starts a line of assembly that defines or exports a name.
const DEFINERS: &[&str] =
    &["ENTRY", "WEAK", "LEAF", "_GLOBAL", "SYM_FUNC_", "EXPORT_SYMBOL", ".globl", ".global"];

#[derive(Debug, Default)]
pub struct Tree {
    /// With its major version.
    pub compiler: Option<(Family, u32)>,
    /// `None` if the tree has neither its sources nor a list of what it exports.
    pub helpers: Option<BTreeSet<String>>,
}

impl Tree {
    /// `build` holds `include/generated`, and `arch` is the architecture's folder of sources.
    pub fn read(build: &Path, arch: Option<&Path>) -> Option<Tree> {
        let config = text_of(&build.join("include/generated/autoconf.h"))?;
        let value = |name: &str| {
            let (_, rest) = config.split_once(&format!("#define {name} "))?;
            rest.split_whitespace().next()
        };
        let version = |(family, name)| {
            let version: u32 = value(name)?.parse().ok()?;
            (version > 0).then_some((family, version / 10_000))
        };
        let names = [(Family::Clang, "CONFIG_CLANG_VERSION"), (Family::Gcc, "CONFIG_GCC_VERSION")];
        let helpers = arch.and_then(|arch| in_sources(arch, &|name| value(name).is_some()));
        Some(Tree {
            compiler: names.into_iter().find_map(version),
            helpers: helpers.or_else(|| exported(build)),
        })
    }
}

fn text_of(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
    Some(
        String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()),
    )
}

/// A package of headers has no sources, but lists all that a module can link to.
fn exported(build: &Path) -> Option<BTreeSet<String>> {
    let list = text_of(&build.join("Module.symvers")).filter(|list| list.contains("\tvmlinux"))?;
    let names = list.lines().filter_map(|line| line.split('\t').nth(1));
    Some(names.filter(|name| is_helper(name)).map(String::from).collect())
}

fn in_sources(arch: &Path, is_set: &dyn Fn(&str) -> bool) -> Option<BTreeSet<String>> {
    let shared = arch.parent()?.with_file_name("lib");
    shared.join("string.c").exists().then_some(())?;
    // Only the files that may hold one are read, since kbuild starts a check for each source.
    type Filter = fn(&str, &str) -> bool;
    let folders: [(_, Filter); 3] = [
        (shared, |stem, _| stem == "clz_ctz" || is_helper(&format!("__{stem}"))),
        (arch.join("lib"), |_, _| true),
        (arch.join("kernel"), |_, end| end == "S"),
    ];
    let mut helpers = BTreeSet::new();
    for (folder, may_define) in folders {
        let makefile = text_of(&folder.join("Makefile")).unwrap_or_default().replace("\\\n", " ");
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some((stem, end @ ("c" | "S"))) = name.rsplit_once('.') else { continue };
            if may_define(stem, end) && !is_left_out(&makefile, stem, is_set) {
                let text = text_of(&entry.path()).unwrap_or_default();
                helpers.extend(defined_in(&text, end == "c").map(String::from));
            }
        }
    }
    Some(helpers)
}

/// Whether every line that lists the object is for an option that is off, as in
/// `lib-$(CONFIG_X) += name.o`. Any other condition is taken to hold.
fn is_left_out(makefile: &str, stem: &str, is_set: &dyn Fn(&str) -> bool) -> bool {
    let lists = |line: &&str| line.split_whitespace().any(|it| it.strip_suffix(".o") == Some(stem));
    let is_off = |line: &str| {
        let option = line.split('=').next().and_then(|list| list.split_once("-$("));
        let option = option.and_then(|(_, rest)| rest.split(')').next());
        option.is_some_and(|option| option.starts_with("CONFIG_") && !is_set(option))
    };
    let mut lines = makefile.lines().filter(lists).peekable();
    lines.peek().is_some() && lines.all(is_off)
}

fn defined_in(text: &str, is_c: bool) -> impl Iterator<Item = &str> {
    let defines = move |line: &&str| {
        let heads_function = line.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !line.starts_with("static")
            && !line.trim_end().ends_with(';');
        DEFINERS.iter().any(|word| line.trim_start().starts_with(word)) || is_c && heads_function
    };
    let lines = text.lines().filter(|line| line.contains("__")).filter(defines);
    let words = lines.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'));
    words.filter(|word| is_helper(word))
}
