//! The syntax tree of one top-level declaration.
//!
//! Positions count tokens from the start of the declaration, so a tree can be shared between files.
//! Literals are decoded, parentheses and `__extension__` are gone, and what people write in long
//! runs (`else if`, labels, commas) is a list rather than a nest. No tree is deeper than
//! `limits::NESTING`.

use crate::names::Name;

/// A token, counted from the first of its top-level declaration. `TopLevel::pos` makes it an
/// `ir::Pos`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct At(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ident {
    pub name: Name,
    pub at: At,
}

#[derive(Debug)]
pub enum External {
    Declaration(Declaration),
    Function(FunctionDefinition),
    StaticAssert(StaticAssert),
    Asm(Asm),
    Broken(Broken),
}

/// The names in some text that has a syntax error, any of which it may have declared.
pub type Broken = Vec<Name>;

#[derive(Debug)]
pub struct FunctionDefinition {
    pub specifiers: Specifiers,
    /// It has a name, and its last derivation is a `Derived::Function`.
    pub declarator: Declarator,
    /// The declarations between `)` and `{` in an old-style definition.
    pub old_style: Vec<Declaration>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<InitDeclarator>,
}

#[derive(Debug)]
pub struct InitDeclarator {
    pub declarator: Declarator,
    pub initializer: Option<Initializer>,
}

#[derive(Debug)]
pub struct StaticAssert {
    pub at: At,
    pub condition: Expr,
    pub message: Option<String>,
}

#[derive(Debug)]
pub struct Specifiers {
    /// The first token of the declaration.
    pub at: At,
    pub storage: Option<Storage>,
    pub thread_local: bool,
    pub inline: bool,
    pub noreturn: bool,
    pub constexpr: bool,
    pub qualifiers: Qualifiers,
    pub ty: TypeSpecifier,
    /// Those that belong to a struct, union or enum defined here are in its own node.
    pub attributes: Vec<Attribute>,
    /// `_Alignas(T)` appears as `_Alignas(_Alignof(T))`.
    pub alignas: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_atomic: bool,
    /// x86's `__seg_fs` or `__seg_gs`.
    pub in_segment: bool,
}

#[derive(Debug)]
pub enum TypeSpecifier {
    /// None was written, which old C reads as `int`.
    Implicit,
    Basic(BasicType),
    Complex(BasicType),
    Typedef(Ident),
    Record(Box<Record>),
    Enum(Box<Enum>),
    /// `unqualified` is `__typeof_unqual__`.
    Typeof {
        operand: Box<TypeOrExpr>,
        unqualified: bool,
    },
    /// `_Atomic(T)`.
    Atomic(Box<TypeName>),
    /// `__auto_type`.
    Auto,
}

/// A valid combination of type keywords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BasicType {
    Void,
    Bool,
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    /// Also `__int128_t`.
    Int128,
    /// Also `__uint128_t`.
    UnsignedInt128,
    Float,
    Double,
    LongDouble,
    Float32,
    Float32x,
    Float64,
    Float64x,
    /// Also `__float128`.
    Float128,
    /// `__builtin_va_list`.
    VaList,
}

#[derive(Debug)]
pub struct Record {
    /// The keyword.
    pub at: At,
    pub is_union: bool,
    pub tag: Option<Ident>,
    /// `None` if there are no braces.
    pub members: Option<Vec<Member>>,
    /// From after the keyword and after the closing brace.
    pub attributes: Vec<Attribute>,
    /// The `#pragma pack` in force: no member is aligned to more bytes than this.
    pub pack: Option<u32>,
}

#[derive(Debug)]
pub enum Member {
    /// With no declarators, this may be an anonymous struct or union.
    Fields {
        specifiers: Specifiers,
        declarators: Vec<FieldDeclarator>,
    },
    StaticAssert(StaticAssert),
    Broken(Broken),
}

#[derive(Debug)]
pub struct FieldDeclarator {
    /// An unnamed bit-field has an abstract one. It holds the attributes written after the width
    /// too.
    pub declarator: Declarator,
    pub width: Option<Expr>,
}

#[derive(Debug)]
pub struct Enum {
    /// The keyword.
    pub at: At,
    pub tag: Option<Ident>,
    /// `None` if there are no braces.
    pub enumerators: Option<Vec<Enumerator>>,
    /// The type after the colon of C23's `enum e : short`.
    pub underlying: Option<Specifiers>,
    /// From after the keyword and after the closing brace.
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub struct Enumerator {
    pub name: Ident,
    pub value: Option<Expr>,
}

#[derive(Debug)]
pub struct Declarator {
    /// The name, or where it would be.
    pub at: At,
    pub name: Option<Name>,
    /// In the order in which they wrap the specifiers' type: `int *a[3]` is `[Pointer, Array]`.
    pub derived: Vec<Derived>,
    /// From anywhere in the declarator, after a `*` too.
    pub attributes: Vec<Attribute>,
    /// `asm("name")`: the linker's name, or a register.
    pub asm_label: Option<String>,
}

#[derive(Debug)]
pub enum Derived {
    Pointer(Qualifiers),
    /// `[]` and `[*]` have no length. Only a parameter has qualifiers here.
    Array {
        length: Option<Box<Expr>>,
        qualifiers: Qualifiers,
    },
    Function(Parameters),
}

#[derive(Debug)]
pub enum Parameters {
    /// A plain `(void)` is an empty list.
    Prototype { parameters: Vec<Parameter>, variadic: bool },
    /// `()`, or the names of an old-style definition.
    Names(Vec<Ident>),
}

#[derive(Debug)]
pub struct Parameter {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

#[derive(Debug)]
pub struct TypeName {
    pub specifiers: Specifiers,
    /// It has no name.
    pub declarator: Declarator,
}

#[derive(Debug)]
pub enum TypeOrExpr {
    Type(TypeName),
    Expr(Expr),
}

#[derive(Debug)]
pub struct Attribute {
    pub at: At,
    /// Without surrounding underscores: `__packed__` is `packed`.
    pub name: Name,
    /// A bare word, as in `mode(QI)` or `cleanup(f)`, is an `ExprKind::Name`.
    pub arguments: Vec<Expr>,
}

#[derive(Debug)]
pub enum Initializer {
    Expr(Expr),
    List(InitializerList),
}

#[derive(Debug)]
pub struct InitializerList {
    /// The opening brace.
    pub at: At,
    pub items: Vec<InitializerItem>,
}

#[derive(Debug)]
pub struct InitializerItem {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

#[derive(Debug)]
pub enum Designator {
    Member(Ident),
    Index(Expr),
    /// `[first ... last]`.
    Range(Expr, Expr),
}

#[derive(Debug)]
pub struct Block {
    /// The opening brace.
    pub at: At,
    /// The closing brace.
    pub end: At,
    /// Declared with `__label__`.
    pub local_labels: Vec<Ident>,
    pub items: Vec<Stmt>,
}

#[derive(Debug)]
pub struct Stmt {
    /// The first token.
    pub at: At,
    /// The last token.
    pub end: At,
    /// The count of a `#pragma GCC unroll` just before it.
    pub unroll: Option<u32>,
    pub kind: StmtKind,
}

#[derive(Debug)]
pub enum StmtKind {
    /// `;`, with or without attributes such as `fallthrough`.
    Empty,
    Expr(Expr),
    /// Only in a block or the first clause of a `for`.
    Declaration(Box<Declaration>),
    StaticAssert(Box<StaticAssert>),
    Block(Block),
    /// Before a declaration or a closing brace, the labels are on an `Empty`.
    Labeled {
        labels: Vec<Label>,
        statement: Box<Stmt>,
    },
    /// The `if` and each `else if` after it, then the last `else`.
    If {
        arms: Vec<(Expr, Stmt)>,
        otherwise: Option<Box<Stmt>>,
    },
    Switch {
        value: Expr,
        body: Box<Stmt>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        condition: Expr,
    },
    For(Box<For>),
    Goto(Ident),
    ComputedGoto(Expr),
    Continue,
    Break,
    Return(Option<Expr>),
    Asm(Box<Asm>),
    Broken(Broken),
}

#[derive(Debug)]
pub struct For {
    /// An `Empty`, an `Expr`, a `Declaration` or a `StaticAssert`.
    pub init: Stmt,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
}

#[derive(Debug)]
pub enum Label {
    Named(Ident),
    /// `case first:` or `case first ... last:`.
    Case {
        at: At,
        first: Expr,
        last: Option<Expr>,
    },
    Default(At),
}

#[derive(Debug)]
pub struct Asm {
    pub at: At,
    pub template: String,
    /// Written without a colon, so that `%` in the template is plain text.
    pub is_basic: bool,
    pub is_volatile: bool,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    /// Where an `asm goto` may jump.
    pub labels: Vec<Ident>,
}

#[derive(Debug)]
pub struct AsmOperand {
    /// `[name]`.
    pub name: Option<Name>,
    pub constraint: String,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Expr {
    /// The operator if there is one (`(` for a cast, `?`, `[`, the member's name), the callee's for
    /// a call, and otherwise the first token.
    pub at: At,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub enum ExprKind {
    /// Also `__func__`, and builtins that take only expressions, such as `__builtin_choose_expr`.
    Name(Name),
    Integer(IntegerLiteral),
    Float(FloatLiteral),
    Character(CharacterLiteral),
    /// Adjacent literals are joined.
    String(StringLiteral),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and the like.
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `then` is missing in `a ?: b`.
    Conditional {
        condition: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
    },
    /// At least two.
    Comma(Vec<Expr>),
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Index(Box<Expr>, Box<Expr>),
    Member {
        base: Box<Expr>,
        member: Name,
        arrow: bool,
    },
    Cast(Box<TypeName>, Box<Expr>),
    CompoundLiteral(Box<TypeName>, Box<InitializerList>),
    SizeOf(Box<TypeOrExpr>),
    /// `preferred` is GNU's `__alignof__`, which on i686 gives 8 for a `long long` where `_Alignof`
    /// gives 4.
    AlignOf {
        operand: Box<TypeOrExpr>,
        preferred: bool,
    },
    /// The first designator is a `Member`, and none is a `Range`.
    OffsetOf(Box<TypeName>, Vec<Designator>),
    VaArg(Box<Expr>, Box<TypeName>),
    ConvertVector(Box<Expr>, Box<TypeName>),
    TypesCompatible(Box<TypeName>, Box<TypeName>),
    /// `__builtin_has_attribute`.
    HasAttribute(Box<TypeOrExpr>, Box<Attribute>),
    Generic {
        control: Box<Expr>,
        associations: Vec<GenericAssociation>,
    },
    /// `({ ... })`.
    Statements(Box<Block>),
    /// `&&label`.
    LabelAddress(Name),
}

#[derive(Debug)]
pub struct GenericAssociation {
    /// `None` for `default`.
    pub ty: Option<TypeName>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Complement,
    Not,
    Address,
    Deref,
    PreIncrement,
    PreDecrement,
    PostIncrement,
    PostDecrement,
    /// `__real__` and `__imag__`.
    Real,
    Imag,
    /// The suffix of `2.0i`.
    Imaginary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    Shl,
    Shr,
    Lt,
    Gt,
    Le,
    Ge,
    Eq,
    Ne,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerLiteral {
    pub value: u64,
    pub is_decimal: bool,
    /// It has a `u`.
    pub is_unsigned: bool,
    /// How many `l`s it has.
    pub longs: u8,
}

#[derive(Clone, Debug)]
pub struct FloatLiteral {
    /// Without the suffix. Its value depends on the format that the target gives its type.
    pub digits: Box<str>,
    pub ty: BasicType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// No prefix, or `u8`.
    Narrow,
    /// `L`.
    Wide,
    /// `u`.
    Utf16,
    /// `U`.
    Utf32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CharacterLiteral {
    pub encoding: Encoding,
    /// A narrow one is the `int` that it stands for, with the sign of `char` and several characters
    /// allowed for.
    pub value: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StringLiteral {
    pub encoding: Encoding,
    /// The elements as they lie in memory, without the terminator.
    pub bytes: Box<[u8]>,
}
