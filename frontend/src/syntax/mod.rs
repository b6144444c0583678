//! From preprocessed tokens to syntax trees. This is the only user of lang-c.
//!
//! 1. `tokens` matches the brackets, and `split` finds the top-level declarations and the names
//!    that each declares.
//! 2. `unit` parses those that the user wrote or that define a symbol, then those that they name,
//!    and so on. The rest stay indexed, to be parsed if someone asks.
//! 3. `parser` takes a declaration apart at its brackets, and gives lang-c each statement,
//!    expression and declarator as a *shape* (see `shapes`). It reads GNU's additions, which lang-c
//!    rejects or misreads, from the tokens.
//!
//! So lang-c decides three things: how the operators of one level of an expression group, which
//! statement an `else` or a body belongs to, and how a declarator nests. Everything else is read
//! here: brackets, specifiers, typedef names, members, initialisers, literals and extensions.

mod cache;
mod declaration;
mod declarator;
mod expression;
mod extensions;
mod parser;
mod recovery;
mod shapes;
mod sources;
mod specifiers;
mod split;
mod statement;
mod tokens;
mod tree;
mod unit;

pub(crate) use cache::Cache;
pub use sources::Vocabulary;
pub use tree::Tree;
pub use unit::{TopLevel, TranslationUnit};

use crate::error::Result;
