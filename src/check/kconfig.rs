//! Which of a kernel tree's files no configuration of one architecture can build.
//!
//! The Makefiles say which options a file needs, and the Kconfig files whether each can be on. Both
//! are read as text, and whatever is not understood counts as possible, so no file is left out that
//! could be built.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Folders of programs for the host.
const NOT_KERNEL_CODE: [&str; 3] = ["tools", "scripts", "usr"];

/// On some architectures the user chooses these, but the target already has.
const ONLY_IN_64_BITS: [&str; 3] = ["64BIT", "PPC64", "ARCH_RV64I"];

/// Expressions that must all hold.
type Conditions = Vec<Rc<str>>;

#[derive(Default)]
struct Symbol {
    /// Each way for it to be on: a prompt, a default, or another option's `select`.
    ways: Vec<Conditions>,
    /// It is `def_bool y` with no condition, as `ARM` is on ARM.
    is_certain: bool,
}

pub struct Tree {
    root: PathBuf,
    architecture: String,
    symbols: FxHashMap<String, Symbol>,
    possible: RefCell<FxHashMap<String, bool>>,
}

impl Tree {
    /// The top of the kernel's source that holds this real path.
    pub fn root_of(file: &Path) -> Option<&Path> {
        file.ancestors()
            .find(|folder| folder.join("arch/Kconfig").is_file() && folder.join("Kbuild").is_file())
    }

    /// `architecture` is a folder of `arch/`.
    pub fn read(root: &Path, architecture: &str, is_64_bit: bool) -> Tree {
        let (symbols, possible) = Default::default();
        let mut tree =
            Tree { root: root.into(), architecture: architecture.into(), symbols, possible };
        tree.read_kconfig("Kconfig", &mut Vec::new());
        if !is_64_bit {
            ONLY_IN_64_BITS.iter().for_each(|name| drop(tree.symbols.remove(*name)));
        }
        tree
    }

    pub fn can_build(&self, file: &Path) -> bool {
        let Ok(file) = file.strip_prefix(&self.root) else { return true };
        let is_foreign =
            file.starts_with("arch") && !file.starts_with(format!("arch/{}", self.architecture));
        !is_foreign
            && !NOT_KERNEL_CODE.iter().any(|folder| file.starts_with(folder))
            && self.is_reached(&file.with_extension("o"), 0)
    }

    /// Follows `x.o` or `folder/` up the Makefiles:
    ///
    /// ```text
    /// dm-vdo-y += x.o    obj-$(CONFIG_DM_VDO) += dm-vdo.o    obj-$(CONFIG_MD) += md/
    /// ```
    fn is_reached(&self, item: &Path, depth: usize) -> bool {
        let mut lists = Vec::new();
        for folder in item.ancestors().skip(1).filter(|_| depth < 32) {
            let read = |name| std::fs::read(self.root.join(folder).join(name));
            let text = read("Kbuild").or_else(|_| read("Makefile")).unwrap_or_default();
            for line in String::from_utf8_lossy(&text).replace("\\\n", " ").lines() {
                let Some((list, members)) = line.split_once('=') else { continue };
                if members.split_whitespace().any(|member| folder.join(member) == item) {
                    lists.push((
                        folder,
                        list.trim_end_matches([' ', '\t', ':', '+']).trim().to_owned(),
                    ));
                }
            }
        }
        let is_built = |(folder, list): &(&Path, String)| {
            let (owner, option) = match list.split_once("-$(CONFIG_") {
                Some((owner, rest)) => (owner, rest.strip_suffix(')').filter(|name| is_name(name))),
                None => (list.rsplit_once('-').map_or("obj", |(owner, _)| owner), None),
            };
            let composite = folder.join(format!("{owner}.o"));
            let next = if ["obj", "lib"].contains(&owner) || composite == item {
                *folder
            } else {
                &composite
            };
            option.is_none_or(|name| self.is_possible(name)) && self.is_reached(next, depth + 1)
        };
        match item.parent() {
            Some(folder) if lists.is_empty() => self.is_reached(folder, depth + 1),
            Some(_) => lists.iter().any(is_built),
            None => true,
        }
    }

    fn is_possible(&self, name: &str) -> bool {
        if let Some(&known) = self.possible.borrow().get(name) {
            return known;
        }
        // On a circle, the option counts as possible.
        self.possible.borrow_mut().insert(name.into(), true);
        let can_hold =
            |condition: &Rc<str>| self.either(&mut tokens(condition).peekable()).can_be_on;
        let mut ways = self.symbols.get(name).into_iter().flat_map(|symbol| &symbol.ways);
        let is_possible = ways.any(|way| way.iter().all(can_hold));
        self.possible.borrow_mut().insert(name.into(), is_possible);
        is_possible
    }

    fn either<'a>(
        &self,
        tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    ) -> Values {
        let (mut any, mut all) = (Values::OFF, Values::OFF.not());
        loop {
            all = all.and(self.operand(tokens));
            match tokens.next() {
                Some("&&") => {}
                Some("||") => (any, all) = (any.or(all), Values::OFF.not()),
                None | Some(")") => return any.or(all),
                Some(_) => return Values::UNKNOWN,
            }
        }
    }

    fn operand<'a>(
        &self,
        tokens: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    ) -> Values {
        match tokens.next() {
            Some("!") => self.operand(tokens).not(),
            Some("(") => self.either(tokens),
            Some(_) if tokens.next_if(|next| next.ends_with(['=', '<', '>'])).is_some() => {
                tokens.next();
                Values::UNKNOWN
            }
            Some("y") => Values::OFF.not(),
            Some(name) if is_name(name) && name != "m" => Values {
                can_be_on: self.is_possible(name),
                can_be_off: !self.symbols.get(name).is_some_and(|symbol| symbol.is_certain),
            },
            _ => Values::UNKNOWN,
        }
    }

    /// `around` has the conditions of each enclosing `if`, `menu` and `choice`.
    fn read_kconfig(&mut self, name: &str, around: &mut Vec<Conditions>) {
        let path = self.root.join(name.replace("$(SRCARCH)", &self.architecture));
        let text =
            String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).replace("\\\n", " ");
        let mut lines = statements(&text).peekable();
        let is_property = |(word, _): &(&str, &str)| {
            !["config", "menuconfig", "menu", "choice", "comment", "if", "source"].contains(word)
                && !word.starts_with("end")
        };
        while let Some((word, rest)) = lines.next() {
            let properties: Vec<_> = std::iter::from_fn(|| lines.next_if(is_property)).collect();
            let needs = properties.iter().filter(|(word, _)| *word == "depends");
            // `depends on A if B` is no plain condition.
            let needs = needs.filter_map(|(_, rest)| {
                rest.strip_prefix("on").filter(|it| split_at_if(it).is_none())
            });
            let needs: Conditions = needs.map(Rc::from).collect();
            match word {
                "source" if around.len() < 256 => {
                    around.push(Vec::new());
                    self.read_kconfig(rest.trim_matches('"'), around);
                    around.pop();
                }
                "if" => around.push(vec![rest.into()]),
                "menu" | "choice" => around.push(needs),
                "endif" | "endmenu" | "endchoice" => drop(around.pop()),
                "config" | "menuconfig" => {
                    self.define(rest, [around.concat(), needs].concat(), &properties)
                }
                _ => {}
            }
        }
    }

    fn define(&mut self, name: &str, needs: Conditions, properties: &[(&str, &str)]) {
        for &(word, rest) in properties {
            let (value, condition) = split_at_if(rest).unwrap_or((rest, "y"));
            let with = |value: &str| [&needs[..], &[value.into(), condition.into()]].concat();
            let (subject, way) = match word {
                "bool" | "tristate" | "prompt" if !rest.is_empty() => (name, needs.clone()),
                "default" | "def_bool" | "def_tristate" => (name, with(value)),
                "select" | "imply" => (value.trim(), with(name)),
                _ => continue,
            };
            self.symbols.entry(subject.into()).or_default().ways.push(way);
        }
        let is_plain = |&(word, rest): &(&str, &str)| {
            word == "select"
                || ["def_bool", "default"].contains(&word) && rest == "y"
                || (word, rest) == ("bool", "")
        };
        if needs.is_empty()
            && properties.iter().all(is_plain)
            && properties.iter().any(|it| it.1 == "y")
        {
            self.symbols.entry(name.into()).or_default().is_certain = true;
        }
    }
}

/// What an expression can be, over all configurations.
#[derive(Clone, Copy)]
struct Values {
    can_be_on: bool,
    can_be_off: bool,
}

impl Values {
    const OFF: Values = Values { can_be_on: false, can_be_off: true };
    const UNKNOWN: Values = Values { can_be_on: true, can_be_off: true };

    fn not(self) -> Values {
        Values { can_be_on: self.can_be_off, can_be_off: self.can_be_on }
    }

    fn and(self, other: Values) -> Values {
        Values {
            can_be_on: self.can_be_on && other.can_be_on,
            can_be_off: self.can_be_off || other.can_be_off,
        }
    }

    fn or(self, other: Values) -> Values {
        self.not().and(other.not()).not()
    }
}

fn split_at_if(text: &str) -> Option<(&str, &str)> {
    let is_keyword = |&(at, _): &(usize, &str)| {
        text[..at].ends_with([' ', '\t', ')']) && text[at + 2..].starts_with([' ', '\t', '(', '!'])
    };
    text.match_indices("if").find(is_keyword).map(|(at, _)| (&text[..at], &text[at + 2..]))
}

fn is_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A `$(...)` makes the whole of an expression unknown.
fn tokens(expression: &str) -> impl Iterator<Item = &str> {
    let mut rest = if expression.contains(['$', '"']) { "?" } else { expression };
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let pair = ["&&", "||", "!=", "<=", ">="].iter().any(|it| rest.starts_with(it));
        let word =
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let token;
        (token, rest) =
            rest.split_at(if pair { 2 } else { word.max(rest.chars().next()?.len_utf8()) });
        Some(token)
    })
}

/// Each line's first word and the rest, without comments and help. Help ends at the first line that
/// is indented less than its own first.
fn statements(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let indent = |line: &str| {
        let blanks = line.bytes().take_while(u8::is_ascii_whitespace);
        blanks.fold(0, |column, blank| if blank == b'\t' { (column | 7) + 1 } else { column + 1 })
    };
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).peekable();
    std::iter::from_fn(move || {
        let line = lines.next()?.split('#').next().unwrap_or_default().trim();
        if line == "help" || line == "---help---" {
            let depth: usize = lines.peek().map_or(1, |first| indent(first).max(1));
            while lines.next_if(|line| indent(line) >= depth).is_some() {}
        }
        let (word, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        Some((word, rest.trim()))
    })
    .filter(|(word, _)| !word.is_empty())
}
