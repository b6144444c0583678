//! `kjit run -e`: makes a program of some statements.

use kjit_frontend::Input;

use crate::compile::{Plan, Recipe};
use crate::{Diagnostic, Error, ErrorKind, Module, Result};

const NAME: &str = "<command line>";
const PRELUDE: &str = include_str!("snippet.h");

/// Without a file or a kernel tree, the snippet gets the built-in headers.
pub fn add_default_input(recipe: &mut Recipe) {
    if recipe.inputs.is_empty() {
        let text = if recipe.database.is_none() { "#define KJIT_BUILT_IN_HEADERS" } else { "" };
        recipe.inputs.push(Input::Text { name: NAME.into(), text: text.into() });
    }
}

/// Appends the code to the plan's first file, whose types and statics it then sees.
///
/// It is compiled so that it prints its final value, or failing that, as plain statements: only the
/// compiler can tell whether the last statement is an expression, and of a type that can be shown.
pub fn load(
    code: &str,
    mut plan: Plan,
    mut load: impl FnMut(&Plan) -> Result<Module>,
) -> Result<Module> {
    let file = match &plan.units[0].input {
        Input::Path(path) => format!("#include \"{}\"", path.display()),
        Input::Text { name, text } => {
            format!("#line 1 \"{name}\"\n{}", String::from_utf8_lossy(text))
        }
    };
    let mut attempt = |before: &str, after: &str| {
        let text = format!(
            "#define main kjit_replaced_main\n{file}\n#undef main\n#line 1 \"<snippet>\"\n{PRELUDE}\
             int main(int argc, char **argv) {{ {before}\n#line 1 \"{NAME}\"\n{code}\n#line 1\n{after} return 0; }}\n"
        );
        plan.units[0].input = Input::Text { name: "<snippet>".into(), text: text.into() };
        load(&plan)
    };
    if !ends_by_printing(code) {
        let end = if code.trim_end().ends_with(';') { "" } else { ";" };
        match attempt("__auto_type kjit_value = ({", &format!("{end} }}); kjit_show(kjit_value);"))
        {
            Err(error) if error.kind() == ErrorKind::Compile => {}
            outcome => return outcome,
        }
    }
    attempt("{", "; }")
}

/// Gives an error in the code its source line, which no file has.
pub fn quote(code: &str, mut error: Error) -> Error {
    fn fill(code: &str, diagnostic: &mut Diagnostic) {
        if let Some(location) =
            diagnostic.location.as_mut().filter(|location| location.file == NAME)
        {
            location.text =
                code.lines().nth((location.line as usize).saturating_sub(1)).map(String::from);
        }
        diagnostic.notes.iter_mut().for_each(|note| fill(code, note));
    }
    fill(code, error.first_mut());
    error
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
    let printers = [
        "printf", "fprintf", "printk", "puts", "fputs", "putchar", "putc", "fputc", "fwrite",
        "fflush",
    ];
    printers.contains(&callee) || callee.starts_with("pr_")
}
