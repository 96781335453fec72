//! End-to-end tests: the real binary, driven from outside, against the sandbox.

pub mod rig;

mod at_most_once;
mod bad_input;
mod brakes;
mod commands;
mod console;
mod demo;
mod disorder;
mod files;
mod gateway;
mod main_flow;
mod operations;
mod outbound;
mod providers;
mod reading;
mod reports;
mod resend;
mod sandbox;
mod storage;
mod unsure_commit;
