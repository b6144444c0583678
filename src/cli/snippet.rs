//! `kjit run -e`: makes a program of some statements.

use kjit_frontend::Input;

use crate::compile::Recipe;
use crate::{ErrorKind, Module, Result};

const NAME: &str = "<command line>";
const PRELUDE: &str = include_str!("snippet.h");

/// Compiles the code so that it prints its final value, or failing that, as plain statements: only the compiler can
/// tell whether the last statement is an expression, and of a type that can be shown.
pub fn load(code: &str, mut recipe: Recipe, mut load: impl FnMut(&Recipe) -> Result<Module>) -> Result<Module> {
    // The files become part of the snippet, so that it sees their types and statics.
    let mut head = String::new();
    for input in std::mem::take(&mut recipe.inputs) {
        match input {
            Input::Path(path) => head += &format!("#include \"{}\"\n", path.display()),
            Input::Text { name, text } => head += &format!("#line 1 \"{name}\"\n{}\n", String::from_utf8_lossy(&text)),
        }
    }
    if head.is_empty() && recipe.database.is_none() {
        head += "#define KJIT_STANDARD_HEADERS\n";
    } else {
        head = format!("#define main kjit_replaced_main\n{head}#undef main\n");
    }
    let mut attempt = |before: &str, after: &str| {
        let main =
            format!("int main(int argc, char **argv) {{ {before}\n#line 1 \"{NAME}\"\n{code}\n{after} return 0; }}\n");
        recipe.inputs = vec![Input::Text { name: "<snippet>".into(), text: [&head, PRELUDE, &main].concat().into() }];
        load(&recipe)
    };
    if !ends_by_printing(code) {
        let end = if code.trim_end().ends_with(';') { "" } else { ";" };
        match attempt("__auto_type kjit_value = ({", &format!("{end} }}); kjit_show(kjit_value);")) {
            Err(error) if error.kind() == ErrorKind::Compile => {}
            outcome => return outcome,
        }
    }
    attempt("{", "; }").map_err(|mut error| {
        if let Some(location) = error.first_mut().location.as_mut().filter(|location| location.file == NAME) {
            location.text = code.lines().nth((location.line as usize).saturating_sub(1)).map(String::from);
        }
        error
    })
}

/// Whether the last statement calls `printf` or the like, whose count of bytes nobody wants to see.
fn ends_by_printing(code: &str) -> bool {
    let code = code.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    let (mut start, mut quote, mut escaped) = (0, None, false);
    for (at, character) in code.char_indices() {
        match (quote, character) {
            _ if escaped => escaped = false,
            (_, '\\') => escaped = true,
            (None, '"' | '\'') => quote = Some(character),
            (None, ';' | '}') => start = at + 1,
            _ => quote = quote.filter(|&opening| opening != character),
        }
    }
    let callee = code[start..].split('(').next().unwrap_or_default().trim();
    let printers = ["printf", "fprintf", "printk", "puts", "fputs", "putchar", "putc", "fputc", "fwrite", "fflush"];
    printers.contains(&callee) || callee.starts_with("pr_")
}
