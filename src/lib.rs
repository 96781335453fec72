//! Holdover holds the WhatsApp marketing messages that Meta drops with error 131049,
//! and sends each at most once more, when a person approves.
//!
//! The product's interface is its command line and its HTTP routes. This library exposes only
//! the program's entry point; `docs/architecture.md` describes the modules.

mod category;
mod cli;
mod client;
mod config;
mod domain;
mod files;
mod protocol;
mod providers;
mod sandbox;
mod service;
#[cfg(test)]
mod simulation;
mod store;
mod text;
mod tui;
mod whatsapp;
mod wording;

pub use cli::run;
