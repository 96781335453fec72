//! End-to-end tests: the real binary, driven from outside, against the sandbox.
//!
//! `layers` is the exception: it reads the source code.

pub mod rig;

mod at_most_once;
mod bad_input;
mod brakes;
mod commands;
mod consent;
mod console;
mod demo;
mod disorder;
mod files;
mod gateway;
mod imports;
mod incidents;
mod layers;
mod main_flow;
mod operations;
mod outbound;
mod planning;
mod providers;
mod reading;
mod reports;
mod resend;
mod sandbox;
mod sending_through;
mod storage;
mod unsure_commit;
