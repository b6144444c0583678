//! Tokens to syntax trees.

pub mod ast;
