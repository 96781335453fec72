//! Single rules, each shown by a short scripted case.

mod holds;
mod sending;
