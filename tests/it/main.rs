//! End-to-end tests: the real binary, driven from outside, against the sandbox.

pub mod rig;

mod commands;
mod console;
mod files;
mod operations;
mod reading;
mod reports;
mod sandbox;
