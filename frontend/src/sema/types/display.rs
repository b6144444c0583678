//! Spells a type as C does.

use super::{Int, Kind, Length, Precision, Rank, Type, Types};
use crate::names::{Name, Names};

impl Types {
    /// With its typedef names.
    pub fn spell(&self, ty: Type, names: &Names) -> String {
        self.spell_around(ty, String::new(), names)
    }

    /// An arithmetic type without its typedef name or qualifiers; an enum as its underlying type.
    pub fn spell_plain(&self, ty: Type, names: &Names) -> String {
        match (self.int(ty), self.kind(ty)) {
            (Some(int), _) => spell_int(int),
            (_, Kind::Float(precision)) => spell_float(precision).to_owned(),
            _ => self.spell(ty.unqualified(), names),
        }
    }

    /// The declaration that gives `declarator` the type.
    fn spell_around(&self, ty: Type, declarator: String, names: &Names) -> String {
        let qualifiers = [
            (ty.is_const(), "const "),
            (ty.is_volatile(), "volatile "),
            (ty.is_atomic(), "_Atomic "),
        ];
        let qualifiers: String =
            qualifiers.iter().filter(|(present, _)| *present).map(|(_, word)| *word).collect();
        let tagged = |keyword: &str, tag: Option<Name>| {
            format!("{keyword} {}", tag.map_or("<anonymous>", |tag| names.text(tag)))
        };
        let grouped = || {
            if declarator.starts_with('*') { format!("({declarator})") } else { declarator.clone() }
        };
        let data = self.data[ty.index()];
        let specifier = match (data.typedef, data.kind) {
            (Some(name), _) => names.text(name).to_owned(),
            (_, Kind::Void) => "void".to_owned(),
            (_, Kind::Int(int)) => spell_int(int),
            (_, Kind::Float(precision)) => spell_float(precision).to_owned(),
            (_, Kind::Complex(part)) => format!("_Complex {}", self.spell(part, names)),
            (_, Kind::Vector(lane, count)) => {
                format!("__vector({count}) {}", self.spell(lane, names))
            }
            (_, Kind::Enum(id)) => tagged("enum", self.enums[id].tag),
            (_, Kind::Record(id)) => tagged(
                if self.records[id].is_union { "union" } else { "struct" },
                self.records[id].tag,
            ),
            (_, Kind::Pointer(pointee)) => {
                return self.spell_around(
                    pointee,
                    format!("*{qualifiers}{declarator}").trim_end().to_owned(),
                    names,
                );
            }
            (_, Kind::Array(element, length)) => {
                let length = match length {
                    Length::Unknown => String::new(),
                    Length::Fixed(count) => count.to_string(),
                    Length::Variable(_) => "*".to_owned(),
                };
                return self.spell_around(
                    element.qualified(ty.qualifiers()),
                    format!("{}[{length}]", grouped()),
                    names,
                );
            }
            (_, Kind::Function(id)) => {
                let function = &self.functions[id];
                let mut params: Vec<String> =
                    function.params.iter().map(|&param| self.spell(param, names)).collect();
                if function.variadic {
                    params.push("...".to_owned());
                } else if params.is_empty() && function.prototyped {
                    params.push("void".to_owned());
                }
                return self.spell_around(
                    function.result,
                    format!("{}({})", grouped(), params.join(", ")),
                    names,
                );
            }
        };
        let space = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{qualifiers}{specifier}{space}{declarator}")
    }
}

fn spell_int(int: Int) -> String {
    let word = match int.rank {
        Rank::Bool => return "_Bool".to_owned(),
        Rank::PlainChar => return "char".to_owned(),
        Rank::Char if int.signed => "signed char",
        Rank::Char => "char",
        Rank::Short => "short",
        Rank::Int => "int",
        Rank::Long => "long",
        Rank::LongLong => "long long",
        Rank::Int128 => "__int128",
    };
    if int.signed { word.to_owned() } else { format!("unsigned {word}") }
}

fn spell_float(precision: Precision) -> &'static str {
    match precision {
        Precision::Float => "float",
        Precision::Float32 => "_Float32",
        Precision::Float32x => "_Float32x",
        Precision::Float64 => "_Float64",
        Precision::Float64x => "_Float64x",
        Precision::Float128 => "_Float128",
        Precision::Double => "double",
        Precision::LongDouble => "long double",
    }
}
