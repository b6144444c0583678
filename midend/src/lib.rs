//! The IR, the target descriptions, analyses and transforms.
//!
//! Internal to kjit: no stable API.
