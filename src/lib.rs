//! kjit
