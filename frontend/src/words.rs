//! The names that have the same number in every session: punctuators, keywords and a few more.

use crate::names::{Name, Names};

macro_rules! words {
    ($($word:ident $text:literal)*) => {
        #[allow(dead_code, non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($word),* }
        $(#[allow(dead_code, reason = "some are only tested for as part of a range")]
        pub const $word: Name = Name(Number::$word as u32);)*
        pub const TEXTS: &[&str] = &[$($text),*];
    };
}

words! {
    // Punctuators.
    END ""  L_PAREN "("  R_PAREN ")"  L_BRACKET "["  R_BRACKET "]"  L_BRACE "{"  R_BRACE "}"
    COMMA ","  SEMICOLON ";"  COLON ":"  QUESTION "?"  DOT "."  ARROW "->"  ELLIPSIS "..."
    PLUS_PLUS "++"  MINUS_MINUS "--"  TILDE "~"  BANG "!"  STAR "*"  SLASH "/"  PERCENT "%"
    PLUS "+"  MINUS "-"  SHL "<<"  SHR ">>"  LT "<"  GT ">"  LE "<="  GE ">="  EQ "=="  NE "!="
    AMP "&"  CARET "^"  PIPE "|"  AMP_AMP "&&"  PIPE_PIPE "||"  ASSIGN "="  STAR_ASSIGN "*="
    SLASH_ASSIGN "/="  PERCENT_ASSIGN "%="  PLUS_ASSIGN "+="  MINUS_ASSIGN "-="  SHL_ASSIGN "<<="
    SHR_ASSIGN ">>="  AMP_ASSIGN "&="  CARET_ASSIGN "^="  PIPE_ASSIGN "|="  HASH "#"  HASH_HASH "##"
    // Type specifiers, from `VOID` to `ENUM`.
    VOID "void"  CHAR "char"  SHORT "short"  INT "int"  LONG "long"  FLOAT "float"  DOUBLE "double"
    SIGNED "signed"  UNSIGNED "unsigned"  BOOL "_Bool"  COMPLEX "_Complex"  INT128 "__int128"
    INT128_T "__int128_t"  UINT128_T "__uint128_t"  FLOAT32 "_Float32"  FLOAT64 "_Float64"
    FLOAT128 "_Float128"  FLOAT32X "_Float32x"  FLOAT64X "_Float64x"  GNU_FLOAT128 "__float128"
    VA_LIST "__builtin_va_list"  AUTO_TYPE "__auto_type"  TYPEOF "__typeof__"
    TYPEOF_UNQUAL "__typeof_unqual__"  STRUCT "struct"  UNION "union"  ENUM "enum"
    // Qualifiers, from `CONST` to `SEG_GS`.
    CONST "const"  VOLATILE "volatile"  RESTRICT "__restrict"  ATOMIC "_Atomic"  SEG_FS "__seg_fs"
    SEG_GS "__seg_gs"
    // The other specifiers, up to `ATTRIBUTE`.
    TYPEDEF "typedef"  EXTERN "extern"  STATIC "static"  AUTO "auto"  REGISTER "register"
    THREAD_LOCAL "_Thread_local"  INLINE "__inline__"  NORETURN "_Noreturn"
    CONSTEXPR "__constexpr__"  ALIGNAS "_Alignas"  ATTRIBUTE "__attribute__"
    // The other keywords, up to `IMAG`.
    IF "if"  ELSE "else"  SWITCH "switch"  CASE "case"  DEFAULT "default"  WHILE "while"  DO "do"
    FOR "for"  GOTO "goto"  CONTINUE "continue"  BREAK "break"  RETURN "return"  ASM "__asm__"
    LABEL "__label__"  STATIC_ASSERT "_Static_assert"  EXTENSION "__extension__"  SIZEOF "sizeof"
    ALIGNOF "_Alignof"  GNU_ALIGNOF "__alignof__"  GENERIC "_Generic"  OFFSETOF "__builtin_offsetof"
    VA_ARG "__builtin_va_arg"  CONVERT_VECTOR "__builtin_convertvector"
    TYPES_COMPATIBLE "__builtin_types_compatible_p"  HAS_ATTRIBUTE "__builtin_has_attribute"
    REAL "__real__"  IMAG "__imag__"
    // Other spellings of keywords, from `PLAIN_ASM` to `THREAD`.
    PLAIN_ASM "asm"  PLAIN_TYPEOF "typeof"  PLAIN_INLINE "inline"  PLAIN_RESTRICT "restrict"
    SHORT_ASM "__asm"  SHORT_TYPEOF "__typeof"  SHORT_TYPEOF_UNQUAL "__typeof_unqual"
    SHORT_INLINE "__inline"  SHORT_ATTRIBUTE "__attribute"  SHORT_ALIGNOF "__alignof"
    SHORT_CONST "__const"  SHORT_VOLATILE "__volatile"  SHORT_SIGNED "__signed"
    SHORT_COMPLEX "__complex"  SHORT_REAL "__real"  SHORT_IMAG "__imag"
    LONG_RESTRICT "__restrict__"  LONG_CONST "__const__"  LONG_VOLATILE "__volatile__"
    LONG_SIGNED "__signed__"  LONG_COMPLEX "__complex__"  THREAD "__thread"
    // The preprocessor's words.
    DEFINED "defined"  VA_ARGS "__VA_ARGS__"  VA_OPT "__VA_OPT__"  ZERO "0"  ONE "1"
    // Attributes that keep a declaration that nothing names, from `USED` to `LONG_ALIAS`.
    USED "used"  LONG_USED "__used__"  SECTION "section"  LONG_SECTION "__section__"
    CONSTRUCTOR "constructor"  LONG_CONSTRUCTOR "__constructor__"  DESTRUCTOR "destructor"
    LONG_DESTRUCTOR "__destructor__"  ALIAS "alias"  LONG_ALIAS "__alias__"
    // Other attributes that pruning looks for.
    GNU_INLINE "gnu_inline"  LONG_GNU_INLINE "__gnu_inline__"  WEAKREF "weakref"
}

impl Name {
    #[inline]
    pub(crate) fn is_between(self, first: Name, last: Name) -> bool {
        (first.0..=last.0).contains(&self.0)
    }

    pub(crate) fn is_keyword(self) -> bool {
        self.is_between(VOID, IMAG)
    }

    /// A keyword in any of its spellings.
    pub(crate) fn is_reserved(self) -> bool {
        self.is_between(VOID, THREAD)
    }

    pub(crate) fn is_specifier(self) -> bool {
        self.is_between(VOID, ATTRIBUTE)
    }

    pub(crate) fn is_type_specifier(self) -> bool {
        self.is_between(VOID, ENUM)
    }

    pub(crate) fn is_qualifier(self) -> bool {
        self.is_between(CONST, SEG_GS)
    }

    pub(crate) fn is_opening(self) -> bool {
        matches!(self, L_PAREN | L_BRACKET | L_BRACE)
    }

    pub(crate) fn is_closing(self) -> bool {
        matches!(self, R_PAREN | R_BRACKET | R_BRACE)
    }

    /// The one spelling of a keyword that the parser knows. Strict ISO C leaves `asm` and `typeof`
    /// to the user, and C89 `restrict`.
    #[inline]
    pub(crate) fn canonical(self, gnu: bool, c99: bool) -> Name {
        if !self.is_between(PLAIN_ASM, THREAD) {
            return self;
        }
        match self {
            PLAIN_ASM if gnu => ASM,
            PLAIN_TYPEOF if gnu => TYPEOF,
            PLAIN_INLINE if gnu || c99 => INLINE,
            PLAIN_RESTRICT if c99 => RESTRICT,
            SHORT_ASM => ASM,
            SHORT_TYPEOF => TYPEOF,
            SHORT_TYPEOF_UNQUAL => TYPEOF_UNQUAL,
            SHORT_INLINE => INLINE,
            SHORT_ATTRIBUTE => ATTRIBUTE,
            SHORT_ALIGNOF => GNU_ALIGNOF,
            SHORT_CONST | LONG_CONST => CONST,
            SHORT_VOLATILE | LONG_VOLATILE => VOLATILE,
            SHORT_SIGNED | LONG_SIGNED => SIGNED,
            SHORT_COMPLEX | LONG_COMPLEX => COMPLEX,
            SHORT_REAL => REAL,
            SHORT_IMAG => IMAG,
            LONG_RESTRICT => RESTRICT,
            THREAD => THREAD_LOCAL,
            _ => self,
        }
    }
}

impl Default for Names {
    fn default() -> Names {
        Names::starting_with(TEXTS)
    }
}

#[test]
fn each_fixed_word_has_its_own_number() {
    assert_eq!(Names::default().len(), TEXTS.len());
}
