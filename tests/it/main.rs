//! End-to-end tests: the real binary, driven from outside, against the sandbox.

pub mod rig;

mod console;
mod files;
mod reading;
mod reports;
mod sandbox;
