//! Compatible and composite types (C11 6.2.7), and the types of the arithmetic conversions (6.3.1).

use super::{FunctionType, Kind, Length, Precision, Rank, Type, Types};

impl Types {
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        a.qualifiers() == b.qualifiers() && self.compatible_unqualified(a, b)
    }

    /// Ignores the outermost qualifiers.
    pub fn compatible_unqualified(&self, a: Type, b: Type) -> bool {
        match (self.kind(a), self.kind(b)) {
            (a, b) if a == b => true,
            (Kind::Enum(id), Kind::Int(int)) | (Kind::Int(int), Kind::Enum(id)) => {
                self.enums[id].underlying == Some(int)
            }
            (Kind::Pointer(a), Kind::Pointer(b)) => self.compatible(a, b),
            (Kind::Array(_, Length::Fixed(a)), Kind::Array(_, Length::Fixed(b))) if a != b => false,
            (Kind::Array(a, _), Kind::Array(b, _)) => self.compatible(a, b),
            (Kind::Function(a), Kind::Function(b)) => {
                self.compatible_functions(&self.functions[a], &self.functions[b])
            }
            _ => false,
        }
    }

    fn compatible_functions(&self, a: &FunctionType, b: &FunctionType) -> bool {
        let same = |(&a, &b): (&Type, &Type)| {
            self.compatible_unqualified(a, b)
                || self.is_transparent_for(a, b)
                || self.is_transparent_for(b, a)
        };
        let survives_promotion = |function: &FunctionType| {
            function
                .params
                .iter()
                .all(|&param| self.compatible_unqualified(param, self.promoted_argument(param)))
        };
        self.compatible_unqualified(a.result, b.result)
            && match (a.prototyped, b.prototyped) {
                (true, true) => {
                    (a.variadic, a.params.len()) == (b.variadic, b.params.len())
                        && a.params.iter().zip(&b.params).all(same)
                }
                (true, false) => survives_promotion(a),
                (false, true) => survives_promotion(b),
                (false, false) => true,
            }
    }

    fn is_transparent_for(&self, union: Type, member: Type) -> bool {
        self.record(union).is_some_and(|id| {
            self.records[id].transparent
                && self.fields(id).iter().any(|field| self.compatible_unqualified(field.ty, member))
        })
    }

    /// What two compatible types say together. Where they say the same, `a`'s spelling stays.
    pub fn composite(&mut self, a: Type, b: Type) -> Type {
        let merged = match (self.kind(a), self.kind(b)) {
            (left, right) if left == right => return a,
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let pointee = self.composite(a, b);
                self.pointer_to(pointee)
            }
            (Kind::Array(a, first), Kind::Array(b, second)) => {
                let element = self.composite(a, b);
                let second_says_more =
                    first == Length::Unknown || matches!(second, Length::Fixed(_));
                self.array_of(element, if second_says_more { second } else { first })
            }
            (Kind::Function(a), Kind::Function(b)) => {
                let (a, b) = (&self.functions[a], &self.functions[b]);
                let fuller =
                    if a.prototyped || !b.prototyped && b.params.is_empty() { a } else { b };
                self.function_of(FunctionType {
                    regparm: a.regparm.or(b.regparm),
                    ..FunctionType::clone(fuller)
                })
            }
            _ => return a,
        };
        merged.qualified(a.qualifiers())
    }

    /// The integer promotions.
    pub fn promoted(&self, ty: Type) -> Type {
        match (self.kind(ty), self.int(ty)) {
            (_, Some(int)) if int.rank < Rank::Int => Type::INT,
            (Kind::Enum(_), Some(int)) => int.into(),
            _ => ty.unqualified(),
        }
    }

    /// The default argument promotions.
    pub fn promoted_argument(&self, ty: Type) -> Type {
        if self.kind(ty) == Kind::Float(Precision::Float) {
            Type::DOUBLE
        } else {
            self.promoted(ty)
        }
    }

    /// The usual arithmetic conversions, of two promoted types.
    pub fn common(&self, a: Type, b: Type) -> Type {
        match (self.kind(a), self.kind(b)) {
            (Kind::Int(left), Kind::Int(right)) => {
                let ((high, int), (low, other)) = if left.rank >= right.rank {
                    ((a, left), (b, right))
                } else {
                    ((b, right), (a, left))
                };
                if !int.signed || other.signed || self.bits(high) > self.bits(low) {
                    high
                } else if int.rank == other.rank {
                    low
                } else {
                    Type::integer(int.rank, false)
                }
            }
            (Kind::Float(left), Kind::Float(right)) if left < right => b,
            (Kind::Float(_), _) => a,
            _ => b,
        }
    }
}
