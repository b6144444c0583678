//! Reads a template as the assembler would: comments, labels, sections and instructions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statement<'a> {
    Label(&'a str),
    /// An instruction, or a directive such as `.byte` that stands for one.
    Instruction {
        mnemonic: &'a str,
        operands: &'a str,
    },
}

#[derive(Default)]
pub struct Listing<'a> {
    pub main: Vec<Statement<'a>>,
    /// Code in another section, which the main code may jump to.
    pub aside: Vec<Statement<'a>>,
    sections: Vec<&'a str>,
}

/// Sections that describe the code, or hold a faster equivalent of it. Any other may patch it at
/// boot.
const HARMLESS_SECTIONS: &[&str] = &[
    ".alt.smp.init",
    ".altinstr",
    ".discard",
    ".parainstructions",
    ".pv_table",
    ".rodata",
    ".smp_locks",
    ".text.fixup",
    "__bug_table",
    "__ex_table",
    "__jump_table",
    "runtime_",
];
/// x86 tests a CPU feature here until the test is patched out.
const ASIDE: &str = ".altinstr_aux";
/// What x86 may patch in at boot.
const REPLACEMENT: &str = ".altinstr_replacement";
/// A call to whatever hypervisor there is. With none, the boot patches in the last replacement.
const PARAVIRTUAL: Statement =
    Statement::Instruction { mnemonic: "call", operands: "*%[paravirt_opptr]" };
const LAYOUT_DIRECTIVES: &[&str] =
    &[".align", ".arch", ".arch_extension", ".balign", ".p2align", ".skip", ".syntax"];

impl<'a> Listing<'a> {
    /// `comment` starts a comment that runs to the end of the line.
    pub fn read(template: &'a str, comment: char) -> Option<Listing<'a>> {
        let mut listing = Listing::default();
        let (mut open, mut replacement): (Vec<&str>, Option<Vec<_>>) = Default::default();
        for mut text in pieces(template, comment) {
            let section = open.last().copied();
            let mut statements = Vec::new();
            while let Some((label, rest)) =
                text.split_once(':').filter(|(label, _)| is_label(label))
            {
                statements.push(Statement::Label(label));
                text = rest.trim_start();
            }
            let (mnemonic, operands) = first_word(text);
            match mnemonic {
                ".pushsection" | ".section" => {
                    let name = operands.split(',').next()?.trim().trim_matches('"');
                    HARMLESS_SECTIONS.iter().find(|harmless| name.starts_with(**harmless))?;
                    open.push(name);
                    replacement = if name == REPLACEMENT { Some(Vec::new()) } else { replacement };
                    listing.sections.push(name);
                }
                ".popsection" | ".previous" => _ = open.pop()?,
                // ARM's headers assert with these that each operand got the register that it asked
                // for.
                ".ifnc" | ".err" | ".endif" if template.contains(".err") => {}
                _ if mnemonic.is_empty() || LAYOUT_DIRECTIVES.contains(&mnemonic) => {}
                _ => statements.push(Statement::Instruction { mnemonic, operands }),
            }
            match section {
                None => listing.main.extend(statements),
                Some(ASIDE) => listing.aside.extend(statements),
                Some(REPLACEMENT) => replacement.as_mut()?.extend(statements),
                Some(_) => {}
            }
        }
        if listing.main.contains(&PARAVIRTUAL) {
            listing.main = replacement?;
        }
        Some(listing)
    }

    pub fn has_entry_in(&self, section: &str) -> bool {
        self.sections.contains(&section)
    }

    /// The kind and the variable of a constant that x86 patches into its code at boot.
    pub fn runtime_constant(&self) -> Option<(&'a str, &'a str)> {
        self.sections.iter().find_map(|name| name.strip_prefix("runtime_")?.split_once('_'))
    }
}

fn pieces(template: &str, comment: char) -> impl Iterator<Item = &str> {
    let mut parts = template.split("/*");
    let outside_comments =
        parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once("*/")?.1)));
    let lines =
        outside_comments.flat_map(str::lines).filter_map(move |line| line.split(comment).next());
    lines.flat_map(|line| line.split(';')).map(str::trim)
}

/// `%=` is a number that the compiler makes up.
fn is_label(text: &str) -> bool {
    !text.is_empty()
        && text
            .trim_end_matches("%=")
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.')
}

pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// Splits at the commas that no bracket encloses.
pub fn operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        c == ',' && depth == 0
    };
    text.split(is_separator).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

pub fn number(text: &str) -> Option<i64> {
    let text = text.trim();
    if let Some((left, right)) = text.split_once('*') {
        return number(left)?.checked_mul(number(right)?);
    }
    if let Some(rest) = text.strip_prefix('-') {
        return number(rest.strip_prefix(['-', '~']).is_none().then_some(rest)?)
            .map(i64::wrapping_neg);
    }
    let (complement, digits) = text.strip_prefix('~').map_or((0, text), |rest| (-1, rest));
    let (radix, digits) = match digits.strip_prefix("0x") {
        Some(hex) => (16, hex),
        None => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| value as i64 ^ complement)
}
