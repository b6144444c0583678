//! The C library's functions as gcc knows them: for `__builtin_strlen` and its like, and for calls
//! of undeclared names.

use kjit_midend::ir::Pos;

use super::Use;
use crate::names::Name;
use crate::sema::tree::{ExprId, Global, GlobalId};
use crate::sema::types::{FunctionType, Qualifiers, Type};
use crate::sema::{Result, Sema};
use crate::syntax::ast;

/// The result and then the parameters, a letter each: `v`oid, `i`nt, `l`ong, `L`ong long, si`z`e_t,
/// `f`loat, `d`ouble, `p`ointer, `s`tring, v`a`_list. `P` and `S` point to `const`, `!` is a `void`
/// that never returns, and `.` is `...`.
fn prototype(name: &str) -> Option<&'static str> {
    Some(match name {
        "abort" => "!",
        "exit" | "_exit" | "_Exit" => "!i",
        "malloc" | "alloca" => "pz",
        "calloc" | "aligned_alloc" => "pzz",
        "realloc" => "ppz",
        "free" => "vp",
        "abs" | "putchar" | "ffs" | "tolower" | "toupper" => "ii",
        "isalnum" | "isalpha" | "isdigit" | "islower" | "isprint" | "isspace" | "isupper"
        | "isxdigit" => "ii",
        "labs" => "ll",
        "llabs" => "LL",
        "memcpy" | "memmove" | "mempcpy" => "ppPz",
        "memset" => "ppiz",
        "memcmp" | "bcmp" => "iPPz",
        "memchr" => "pPiz",
        "bzero" => "vpz",
        "bcopy" => "vPpz",
        "__clear_cache" => "vpp",
        "strlen" => "zS",
        "strnlen" => "zSz",
        "strcpy" | "stpcpy" | "strcat" => "ssS",
        "strncpy" | "stpncpy" | "strncat" => "ssSz",
        "strcmp" | "strcasecmp" => "iSS",
        "strncmp" | "strncasecmp" => "iSSz",
        "strchr" | "strrchr" => "sSi",
        "strstr" | "strpbrk" => "sSS",
        "strspn" | "strcspn" => "zSS",
        "strdup" => "sS",
        "strndup" => "sSz",
        "puts" => "iS",
        "printf" => "iS.",
        "fprintf" => "ipS.",
        "sprintf" => "isS.",
        "snprintf" => "iszS.",
        "vprintf" => "iSa",
        "vsprintf" => "isSa",
        "vsnprintf" => "iszSa",
        "fabs" | "sqrt" | "cbrt" | "floor" | "ceil" | "trunc" | "round" | "rint" | "nearbyint" => {
            "dd"
        }
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "exp" | "exp2" | "log" | "log2"
        | "log10" => "dd",
        "pow" | "fmod" | "atan2" | "fmin" | "fmax" | "hypot" | "copysign" => "ddd",
        "ldexp" => "ddi",
        "fabsf" | "sqrtf" | "floorf" | "ceilf" | "truncf" | "roundf" | "sinf" | "cosf" | "expf"
        | "logf" => "ff",
        "powf" | "fmodf" | "fminf" | "fmaxf" | "copysignf" => "fff",
        _ => return None,
    })
}

impl Sema {
    pub(in crate::sema) fn library_declaration(&mut self, name: Name, pos: Pos) -> Option<Global> {
        let letters = prototype(self.text(name))?;
        let mut global = Global::new(Some(name), self.library_type(letters)?, pos);
        global.attributes.noreturn = letters.starts_with('!');
        Some(global)
    }

    fn library_type(&mut self, letters: &str) -> Option<Type> {
        let variadic = letters.ends_with('.');
        let mut types =
            letters.trim_end_matches('.').chars().map(|letter| self.lettered_type(letter));
        let (result, params) = (types.next()?, types.collect());
        Some(self.types.function_of(FunctionType {
            result,
            params,
            variadic,
            prototyped: true,
            regparm: None,
        }))
    }

    fn lettered_type(&mut self, letter: char) -> Type {
        let qualifiers = Qualifiers::new(letter.is_ascii_uppercase(), false);
        match letter {
            'i' => Type::INT,
            'l' => Type::LONG,
            'L' => Type::LONG_LONG,
            'z' => self.types.size_type(),
            'f' => Type::FLOAT,
            'd' => Type::DOUBLE,
            'p' | 'P' => self.types.pointer_to(Type::VOID.qualified(qualifiers)),
            's' | 'S' => self.types.pointer_to(self.char_type().qualified(qualifiers)),
            'a' => {
                let list = self.va_list_type();
                self.decayed(list)
            }
            _ => Type::VOID,
        }
    }

    /// The function behind a builtin. It is apart from any declaration in the file, which may be an
    /// inline wrapper.
    pub(in crate::sema) fn library_function(&mut self, name: &str, pos: Pos) -> Option<GlobalId> {
        let name = self.unit.names().intern(name);
        if let Some(&global) = self.library.get(&name) {
            return Some(global);
        }
        let global = self.library_declaration(name, pos)?;
        let global = self.tree.globals.push(global);
        self.library.insert(name, global);
        Some(global)
    }

    /// `int printf();` must still be called as a variadic function.
    pub(in crate::sema) fn with_library_prototype(&mut self, name: Name, ty: Type) -> Type {
        let is_bare = self
            .types
            .function(ty)
            .is_some_and(|function| !function.prototyped && function.params.is_empty());
        let letters = is_bare
            .then(|| prototype(self.text(name)))
            .flatten()
            .filter(|letters| letters.ends_with('.'));
        letters
            .and_then(|letters| self.library_type(letters))
            .filter(|&known| self.types.compatible(known, ty))
            .unwrap_or(ty)
    }

    /// Whether a call of a library function, without the `__builtin_`, is treated as if it had it.
    pub(super) fn is_open_coded(&mut self, call: Use, declared: Option<GlobalId>) -> bool {
        let is_listed = match call.name {
            "alloca" => return true,
            "abs" | "labs" | "llabs" | "fabs" | "fabsf" | "copysign" | "copysignf" => true,
            // Other calls stay calls, which a test can mock.
            "memcpy" | "memset" => call.arguments.last().is_some_and(is_plainly_constant),
            "strlen" => {
                matches!(call.arguments, [ast::Expr { kind: ast::ExprKind::String(_), .. }])
            }
            _ => false,
        };
        if !is_listed || self.options.freestanding {
            return false;
        }
        let known = prototype(call.name).and_then(|letters| self.library_type(letters));
        declared.map(|id| &self.tree.globals[id]).zip(known).is_none_or(|(declared, known)| {
            declared.label.is_none() && self.types.compatible(declared.ty, known)
        })
    }

    pub(super) fn library_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let Some(function) = self.library_function(call.name, call.pos) else { return Ok(None) };
        let arguments = call
            .arguments
            .iter()
            .map(|argument| self.value(argument))
            .collect::<Result<Vec<_>>>()?;
        let string = |index: usize| self.constant_string(*arguments.get(index)?);
        let folded = match (call.name, arguments.len()) {
            ("strlen", 1) => string(0).map(|bytes| (self.types.size_type(), bytes.len() as u128)),
            ("strcmp", 2) => {
                string(0).zip(string(1)).map(|(a, b)| (Type::INT, a.cmp(b) as i8 as u128))
            }
            _ => None,
        };
        match folded {
            Some((ty, bits)) => Ok(Some(self.constant(ty, bits, call.pos))),
            None => self.call_global(function, arguments, call.pos).map(Some),
        }
    }
}

fn is_plainly_constant(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ast::ExprKind::Integer(_) | ast::ExprKind::SizeOf(_))
}
