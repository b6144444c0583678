//! What gcc knows without a declaration: `va_list`, and the C library's functions, for
//! `__builtin_strlen` and its like and for calls of undeclared names.

use kjit_midend::ir::Pos;
use kjit_midend::target::VaList;

use super::Typed;
use crate::names::Name;
use crate::sema::tree::{Global, GlobalId};
use crate::sema::types::{
    DeclaredField, FunctionType, Kind, Length, Packing, Qualifiers, Rank, Type,
};

/// The result and then the parameters, a letter each: `v`oid, `i`nt, `l`ong, `L`ong long, si`z`e_t,
/// `f`loat, `d`ouble, long `D`ouble, `p`ointer, `s`tring, v`a`_list. `P` and `S` point to `const`,
/// `!` is a `void`
/// that never returns, and `.` is `...`.
pub fn prototype(name: &str) -> Option<&'static str> {
    Some(match name {
        "abort" => "!",
        "exit" | "_exit" | "_Exit" => "!i",
        "longjmp" => "!pi",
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
        "__builtin_object_size" => "zP",
        "__kjit_return_address" => "pi",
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
        "fabsl" | "sqrtl" | "floorl" | "ceill" | "truncl" | "roundl" | "expl" | "logl" => "DD",
        "powl" | "fmodl" | "fminl" | "fmaxl" | "copysignl" => "DDD",
        "fabsf" | "sqrtf" | "floorf" | "ceilf" | "truncf" | "roundf" | "sinf" | "cosf" | "expf"
        | "logf" => "ff",
        "powf" | "fmodf" | "fminf" | "fmaxf" | "copysignf" => "fff",
        _ => return None,
    })
}

impl Typed {
    pub fn library_declaration(&mut self, name: Name, pos: Pos) -> Option<Global> {
        let letters = prototype(self.text(name))?;
        let mut global = Global::new(Some(name), self.library_type(letters)?, pos);
        global.attributes.noreturn = letters.starts_with('!');
        Some(global)
    }

    pub fn library_type(&mut self, letters: &str) -> Option<Type> {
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
            'D' => Type::LONG_DOUBLE,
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
    pub fn library_function(&mut self, name: &str, pos: Pos) -> Option<GlobalId> {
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
    pub fn with_library_prototype(&mut self, name: Name, ty: Type) -> Type {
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

    pub fn char_type(&self) -> Type {
        Type::integer(Rank::PlainChar, !self.options.unsigned_char)
    }

    pub fn void_pointer(&mut self) -> Type {
        self.types.pointer_to(Type::VOID)
    }

    pub fn va_list_type(&mut self) -> Type {
        if let Some(ty) = self.va_list {
            return ty;
        }
        let pointer = self.void_pointer();
        let ty = match self.types.target.va_list {
            VaList::CharPointer => self.types.pointer_to(self.char_type()),
            VaList::VoidPointer => pointer,
            VaList::Record { tag, members, is_array } => {
                let integer = |bytes: u8| self.types.integer_of_size(bytes.into(), false);
                let member = |&(name, bytes): &(_, Option<u8>)| {
                    (name, bytes.and_then(integer).unwrap_or(pointer))
                };
                let record = self.builtin_struct(tag, &Vec::from_iter(members.iter().map(member)));
                if is_array { self.types.array_of(record, Length::Fixed(1)) } else { record }
            }
        };
        *self.va_list.insert(ty)
    }

    fn builtin_struct(&mut self, tag: &str, members: &[(&str, Type)]) -> Type {
        let names = self.unit.names();
        let field = |&(name, ty)| DeclaredField {
            name: Some(names.intern(name)),
            ty,
            width: None,
            aligned: None,
            packed: false,
        };
        let fields: Vec<DeclaredField> = members.iter().map(field).collect();
        let id = self.types.new_record(Some(names.intern(tag)), false);
        let layout =
            self.types.lay_out(&fields, false, Packing::default()).expect("a few words fit");
        self.types.define_record(id, layout).expect("the members have different names");
        self.types.intern(Kind::Record(id))
    }
}
