//! No two modules of a crate import each other in a circle.
//!
//! The modules that share a parent are compared, each with all that lies below it. A name counts
//! where it is defined, not where it is re-exported. A module and its own parts may use each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// From the crate's root: `["sema", "types", "Type"]`.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// Every path that the module spells, as written.
    paths: Vec<Name>,
    /// What each name that a `use` binds stands for.
    imports: BTreeMap<String, Name>,
}

#[derive(Default)]
struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(sources: &Path) -> Crate {
        let mut found = Crate::default();
        for entry in walkdir::WalkDir::new(sources) {
            let file = entry.unwrap().into_path();
            if file.extension().is_some_and(|end| end == "rs") && !file.ends_with("main.rs") {
                let relative = file.strip_prefix(sources).unwrap().with_extension("");
                let parts = relative.iter().map(|part| part.to_str().unwrap().to_owned());
                let name = parts.filter(|part| part != "mod" && part != "lib").collect();
                found.add(name, &std::fs::read_to_string(file).unwrap());
            }
        }
        found
    }

    fn add(&mut self, name: Name, text: &str) {
        self.scan(&name, text.parse().unwrap(), &[], false);
    }

    /// `prefix` is the path before these braces, in `use a::{b, c}`.
    fn scan(&mut self, name: &Name, tokens: TokenStream, prefix: &[String], in_use: bool) {
        self.0.entry(name.clone()).or_default();
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let is = |index: usize, text: &str| match tokens.get(index) {
            Some(TokenTree::Ident(word)) => word == text,
            Some(TokenTree::Punct(mark)) => text.chars().eq([mark.as_char()]),
            _ => false,
        };
        let (mut path, mut is_import) = (prefix.to_vec(), in_use);
        for (index, token) in tokens.iter().enumerate() {
            let before = |distance, text| is(index.wrapping_sub(distance), text);
            let continues = before(1, ":") && before(2, ":");
            match token {
                TokenTree::Ident(word) if word == "use" => is_import = true,
                TokenTree::Punct(mark) if mark.as_char() == ';' => is_import = false,
                TokenTree::Ident(word) => {
                    let is_alias = is_import && before(1, "as");
                    if !is_alias && word != "as" {
                        path.truncate(if continues { path.len() } else { prefix.len() });
                        path.push(word.to_string());
                    }
                    let module = self.0.get_mut(name).unwrap();
                    let is_whole = !(is(index + 1, ":") && is(index + 2, ":"));
                    if path.len() > 1 && (is_whole || is(index + 3, "*") || is(index + 3, "<")) {
                        module.paths.push(path.clone());
                    }
                    if is_import && is_whole && !is(index + 1, "as") {
                        module.imports.insert(word.to_string(), path.clone());
                    }
                }
                TokenTree::Group(group) if continues && is_import => {
                    self.scan(name, group.stream(), &path, true)
                }
                TokenTree::Group(group) => {
                    let mut inner = name.clone();
                    if before(2, "mod") && group.delimiter() == Delimiter::Brace {
                        inner.push(tokens[index - 1].to_string());
                    }
                    self.scan(&inner, group.stream(), &[], false);
                }
                _ => {}
            }
        }
    }

    /// The module that defines what `path` names in `from`, unless that is in another crate.
    fn resolve(&self, from: &Name, path: &[String], depth: u32) -> Option<Name> {
        let mut at = from.clone();
        for (index, word) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(word)].concat();
            match (word.as_str(), self.0[&at].imports.get(word)) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => at = child,
                (_, Some(import)) if depth < 8 => {
                    return self.resolve(&at, &[import, &path[index + 1..]].concat(), depth + 1);
                }
                _ => return (index > 0).then_some(at),
            }
        }
        Some(at)
    }

    /// Each import that lies on a circle, with one of its causes.
    fn circles(&self) -> Vec<String> {
        let mut edges = BTreeMap::<(Name, Name), String>::new();
        for (from, module) in self.0.iter().filter(|(name, _)| !is_test(name)) {
            for path in &module.paths {
                let Some(to) = self.resolve(from, path, 0) else { continue };
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    let cause = format!("{} uses {}", from.join("::"), path.join("::"));
                    edges.entry((from[..=fork].to_vec(), to[..=fork].to_vec())).or_insert(cause);
                }
            }
        }
        let reaches = |start: &Name, goal: &Name| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(name) = pending.pop() {
                let next = edges.keys().filter(|(from, _)| from == name).map(|(_, to)| to);
                pending.extend(next.filter(|&to| seen.insert(to)));
            }
            seen.contains(goal)
        };
        let on_circle = edges.iter().filter(|((from, to), _)| reaches(to, from));
        on_circle
            .map(|((from, to), cause)| format!("{} -> {}: {cause}", from.join("::"), to.join("::")))
            .collect()
    }
}

fn is_test(name: &Name) -> bool {
    name.last().is_some_and(|last| last.ends_with("tests"))
}

#[test]
fn no_modules_import_each_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = root.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let crates: Vec<_> =
        folders.chain([root.into()]).filter(|folder| folder.join("src/lib.rs").exists()).collect();
    assert!(crates.len() >= 5, "{crates:?}");
    let mut report = String::new();
    for folder in crates {
        for circle in Crate::read(&folder.join("src")).circles() {
            report += &format!("{}/src: {circle}\n", folder.strip_prefix(root).unwrap().display());
        }
    }
    assert!(report.is_empty(), "these imports lie on circles:\n{report}");
}

/// The crates of kjit that one is built from, itself among them.
fn built_from(folder: &str) -> BTreeSet<String> {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join("Cargo.toml");
    let manifest = std::fs::read_to_string(manifest).unwrap();
    let shipped = manifest.split("[dev-dependencies]").next().unwrap();
    let used =
        shipped.lines().filter_map(|line| line.strip_prefix("kjit-")?.split(['.', ' ']).next());
    used.flat_map(built_from).chain([folder.into()]).collect()
}

#[test]
fn no_verdict_can_depend_on_the_optimiser() {
    assert!(built_from("optimizer").contains("midend"));
    for folder in ["frontend", "kernel-policy"] {
        assert_eq!(built_from(folder), [folder, "midend"].map(String::from).into());
    }
    // The root package has every crate, so there the paths are read.
    let root = Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let checker = root.0.iter().filter(|(name, _)| name.first().is_some_and(|top| top == "check"));
    let paths: Vec<_> = checker.flat_map(|(_, module)| &module.paths).collect();
    assert!(paths.iter().any(|path| path[0] == "kjit_kernel_policy"));
    for path in paths {
        let leads_there = ["kjit_optimizer", "kjit_jit"].contains(&&*path[0])
            || path[0] == "crate" && ["compile", "load"].contains(&&*path[1]);
        assert!(!leads_there, "`check` uses {}", path.join("::"));
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let imports_in_circles = |second: &str| {
        let mut sample = Crate::default();
        let first = "pub struct A; fn f(_: crate::b::B) {} mod part { use super::A; }";
        sample.add(
            Name::new(),
            &format!("pub use a::A as Z; mod a {{ {first} }} mod b {{ {second} }}"),
        );
        sample.circles().len()
    };
    for circle in [
        "use crate::a::A;",
        "use super::{a::{self}, b};",
        "use crate::a::*;",
        "fn f() { vec![crate::Z::new()]; }",
        "mod part { fn f() { super::super::a::f::<u8>() } }",
    ] {
        assert_eq!(imports_in_circles(circle), 2, "{circle}");
    }
    assert_eq!(imports_in_circles("use other::a::A; const TEXT: &str = \"crate::a::A\";"), 0);
}
