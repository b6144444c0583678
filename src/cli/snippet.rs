//! `kjit run -e`: makes a program of some statements.

use kjit_frontend::{CKind, Input};

use super::show;
use crate::compile::{Plan, Recipe, Timings};
use crate::load::Supply;
use crate::{Call, Callback, Diagnostic, Error, ErrorKind, Module, Ptr, Result};

const NAME: &str = "<command line>";
const PRELUDE: &str = include_str!("snippet.h");
const STANDARD: &str = "#define KJIT_STANDARD_HEADERS";
const KERNEL: &str = "#define KJIT_STANDARD_HEADERS\n#define KJIT_KERNEL_HEADERS";

/// Without a file or a kernel tree, the snippet gets the built-in headers.
pub fn add_default_input(recipe: &mut Recipe) {
    if recipe.inputs.is_empty() {
        let text = if recipe.database.is_none() { STANDARD } else { "" };
        recipe.inputs.push(Input::Text { name: NAME.into(), text: text.into() });
    }
}

/// What the prelude needs from the command.
pub fn supplies() -> Vec<(String, Supply)> {
    let show_object = |call: &Call| {
        let declared = call.runtime().types.unit(0).linked("kjit_type").map(|ty| ty.kind());
        let Some(CKind::Pointer(ty)) = declared else { return Ok(()) };
        let value = call.pointer_to(call.arg::<Ptr>(0)?.address(), &ty);
        let text = match (call.arg::<u64>(1)?, ty.kind()) {
            (size @ 1.., CKind::Pointer(element)) => {
                let count = size / element.size().unwrap_or(1).max(1);
                show::array(call, call.get(value, "")?, &element, count, false)?
            }
            _ => show::object(call, value, "", &ty)?,
        };
        call.runtime().console.write_output(format!("{text}\n").as_bytes());
        Ok::<(), Error>(())
    };
    vec![("kjit_show_object".into(), Supply::Function(Callback::shared(show_object)))]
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
        Input::Text { text, .. } if text == STANDARD.as_bytes() => {
            headers_for(code, &mut plan).into()
        }
        Input::Text { name, text } => {
            format!("#line 1 \"{name}\"\n{}", String::from_utf8_lossy(text))
        }
    };
    let code = code.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    let (before, last) = code.split_at(last_statement(code));
    if !is_printing(last) {
        plan.units[0].input = program(&file, &format!("{before} kjit_show({last}\n)"));
        match load(&plan) {
            Err(error) if error.kind() == ErrorKind::Compile => {}
            outcome => return outcome,
        }
    }
    plan.units[0].input = program(&file, code);
    load(&plan)
}

fn program(file: &str, code: &str) -> Input {
    let text = format!(
        "#define main kjit_replaced_main\n{file}\n#undef main\n#line 1 \"<snippet>\"\n{PRELUDE}\
         int main(int argc, char **argv) {{ {{\n#line 1 \"{NAME}\"\n{code}\n#line 1\n\
         ; }} return 0; }}\n"
    );
    Input::Text { name: "<snippet>".into(), text: text.into() }
}

/// The kernel's headers would make the snippet kernel code, so it gets them only if it needs them:
/// `div_u64(9, 2)` does, and neither `sqrt(2)` nor an undeclared `getpid()` does.
fn headers_for(code: &str, plan: &mut Plan) -> &'static str {
    let given = plan.units[0].options.clone();
    // The system's headers take several times as long to read, and do not mix with built-in ones.
    let mut quick = given.clone();
    if !code.contains("include") && given.forced_includes.is_empty() {
        quick.c_library_dirs.clear();
    }
    let tries = [(STANDARD, &quick, true), (KERNEL, &quick, true), (STANDARD, &given, false)];
    let chosen = tries.into_iter().find(|&(headers, options, needs_declarations)| {
        let unit = &mut plan.units[0];
        (unit.input, unit.options) = (program(headers, code), options.clone());
        unit.options.no_warnings = !needs_declarations;
        unit.options.warning_flags = vec!["-Werror=implicit-function-declaration".into()];
        plan.lower(&mut Timings::default()).is_ok()
    });
    let (headers, options, _) = chosen.unwrap_or((KERNEL, &given, false));
    plan.units[0].options = options.clone();
    headers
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

/// Where the last statement starts: after a `;`, a block or a directive that is in no bracket.
fn last_statement(code: &str) -> usize {
    // For each open bracket, whether its end also ends a statement, or opens a block.
    let (mut start, mut at, mut open, mut after_cast) = (0, 0, Vec::new(), false);
    while let Some(character) = code[at..].chars().next() {
        let (before, rest) = (code[..at].trim_end(), &code[at..]);
        let through = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        at += match character {
            '/' if rest.starts_with("/*") => through("*/"),
            '/' if rest.starts_with("//") => through("\n"),
            '#' => through("\n"),
            '"' | '\'' => literal_length(rest),
            _ => character.len_utf8(),
        };
        let follows_name = before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
        match character {
            // `for (...) {` opens a block, but `(int[]){` a compound literal.
            '(' => open.push(follows_name && !before.ends_with("sizeof")),
            ')' => after_cast = open.pop() == Some(false),
            '{' => open.push(!(before.ends_with(')') && after_cast)),
            '}' if open.pop() != Some(true) => {}
            '}' | ';' | '#' if open.is_empty() => start = at,
            _ => {}
        }
    }
    start
}

/// Of the string or character at the start of the text.
fn literal_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while bytes.get(at).is_some_and(|&byte| byte != bytes[0]) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

/// Whether the statement calls `printf` or the like, whose count of bytes nobody wants to see.
fn is_printing(statement: &str) -> bool {
    let callee = statement.split('(').next().unwrap_or_default().trim();
    let printers = "printf fprintf printk puts fputs putchar putc fputc fwrite fflush";
    printers.split(' ').any(|printer| printer == callee) || callee.starts_with("pr_")
}
