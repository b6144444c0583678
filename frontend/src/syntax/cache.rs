//! Shares the trees of headers' declarations between the files of a session.
//!
//! A tree's positions are relative, so it depends only on what is in its `Key`.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::parser::{Parser, Span};
use super::shapes::Shapes;
use super::split::Need;
use super::tree::Tree;
use crate::ast::External;
use crate::error::Diagnostic;
use crate::preprocess::Passages;

const SHARDS: usize = 32;

/// What a token costs in a key and a tree, and what a hash costs in a table.
const BYTES_PER_TOKEN: usize = 80;
const BYTES_PER_HASH: usize = 32;

#[derive(Clone)]
pub struct Declared {
    pub ast: Arc<Tree>,
    pub needs: Arc<[Need]>,
    pub errors: Vec<Diagnostic>,
}

/// The options that literals and layouts depend on, then each token's name and whether that is a
/// typedef.
type Key = Vec<u32>;

/// By the hash of the key. A tree is kept only from its second sighting, since `__COUNTER__` makes
/// many unique.
type Shard = FxHashMap<u64, Option<Arc<(Key, Declared)>>>;

#[derive(Default)]
pub struct Cache {
    pub(super) passages: Passages,
    pub(super) shapes: Shapes,
    shards: [Mutex<Shard>; SHARDS],
    bytes: AtomicUsize,
}

impl Cache {
    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed) + self.passages.bytes() + self.shapes.bytes()
    }

    fn shard(&self, hash: u64) -> MutexGuard<'_, Shard> {
        self.shards[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `Parser::parse_top_level` gives.
    pub(super) fn parse(&self, parser: &mut Parser, span: Span) -> Declared {
        if parser.tokens.has_pragma(&span) {
            return parser.parse_top_level(span);
        }
        // Only hashes are looked up, so a hit must still compare the whole key.
        let key = key(parser, span.clone());
        let hash = FxBuildHasher.hash_one(&key);
        let known = self.shard(hash).get(&hash).cloned();
        if let Some(Some(known)) = &known
            && known.0 == key
        {
            return known.1.clone();
        }
        let declared = parser.parse_top_level(span);
        if matches!(**declared.ast, External::Broken(_)) {
            return declared;
        }
        let bytes = if known.is_some() { key.len() * BYTES_PER_TOKEN } else { BYTES_PER_HASH };
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
        self.shard(hash).insert(hash, known.map(|_| Arc::new((key, declared.clone()))));
        declared
    }
}

fn key(parser: &Parser, span: Span) -> Key {
    let options = parser.map.options();
    let mut key = Vec::with_capacity(span.len() + 4);
    key.extend([options.target.index(), options.unsigned_char.into(), options.short_wchar.into()]);
    key.push(parser.tokens.pack(span.start).unwrap_or(0));
    key.extend(parser.tokens.list[span].iter().map(|token| {
        let is_typedef =
            token.is_identifier() && parser.index.is_typedef_before(token.name(), parser.entry);
        token.number() << 1 | u32::from(is_typedef)
    }));
    key
}
