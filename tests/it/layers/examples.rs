//! Each kind of violation, added to a small crate in memory, to show that the rules catch it.

use super::{rules, source::SourceTree};

/// A crate that breaks no rule.
const SOUND: &[(&str, &str)] = &[
    ("src/lib.rs", "mod category; mod cli; mod client; mod domain; mod service; mod store; mod tui;"),
    ("src/category.rs", ""),
    ("src/cli.rs", "use crate::{client::commit, service::Running};"),
    ("src/client.rs", "use crate::protocol::decide::Commit;"),
    (
        "src/domain/mod.rs",
        "//! 1. [`types`]: ids.\n//! 2. [`records`]: data.\npub mod records; pub mod types;",
    ),
    ("src/domain/types.rs", "pub struct Time;"),
    ("src/domain/records/mod.rs", "mod hold; mod person; pub use self::{hold::Hold, person::*};"),
    ("src/domain/records/hold.rs", "use crate::domain::types::Time; pub struct Hold;"),
    ("src/domain/records/person.rs", "use super::Hold; pub struct Person;"),
    (
        "src/service/mod.rs",
        "//! 1. All: `clock`, `running`.\nmod clock; mod running; pub use running::Running;",
    ),
    ("src/service/clock.rs", "use std::time::SystemTime;"),
    ("src/service/running.rs", "use super::clock; pub struct Running;"),
    ("src/simulation.rs", "use crate::domain::records::Hold;"),
    ("src/store/mod.rs", "pub mod format1; use sled::Db; use format1::Upgrader;"),
    ("src/store/format1.rs", "use crate::domain::types::Time; pub struct Upgrader;"),
    ("src/tui.rs", "use ratatui::Frame;"),
];

/// Returns the violations once `code` is added to one file.
fn violations_with(changed: &str, code: &str) -> Vec<String> {
    rules::violations(&SourceTree::read(&|wanted| {
        let (path, text) = SOUND.iter().find(|(path, _)| *path == wanted)?;
        Some(if *path == changed { format!("{text}\n{code}") } else { (*text).to_owned() })
    }))
}

#[track_caller]
fn assert_caught(file: &str, code: &str, path: &str, rule: &str) {
    let violations = violations_with(file, code);
    let names_all = |line: &String| line.contains(&format!("{file} uses {path},")) && line.contains(rule);
    assert!(violations.iter().any(names_all), "{code} gave {violations:#?}");
}

#[test]
fn comments_strings_and_test_code_break_no_rule() {
    let code = r#"
        /// See [`crate::cli::run`].
        const WHERE: &str = "crate::cli::run"; // std::fs::read
        #[cfg(test)] use crate::{cli::run, store::Db};
        #[cfg(test)] mod has_no_file;
        #[cfg(test)] mod tests { use std::fs; }
    "#;
    assert_eq!(violations_with("src/domain/types.rs", code), [""; 0]);
}

#[test]
fn a_module_may_use_only_those_in_its_line_however_the_path_is_written() {
    for code in [
        "use crate::store::Db;",
        "use crate::{text, store::{Db as Other}};",
        "use super::super::store::Db;",
        "use crate::store as disk; fn f() { disk::Db; }",
        "fn f() { println!(\"{}\", crate::store::Db); }",
        "fn f() { Vec::<crate::store::Db>::new(); }",
        "fn f(db: crate::store::Db) {}",
        "#[cfg(test)] fn test_only() {} use crate::store::Db;",
    ] {
        assert_caught("src/domain/types.rs", code, "crate::store::Db", "domain may use only");
    }
    assert_caught("src/tui.rs", "use crate::service::*;", "crate::service", "tui may use only");
    assert_caught("src/simulation.rs", "use crate::category;", "crate::category", "simulation may use only");
}

#[test]
fn workflows_go_through_a_client_that_knows_no_terminal() {
    let commit = "crate::protocol::decide::Commit";
    assert_caught("src/tui.rs", "use crate::protocol::decide::Commit;", commit, "through client");
    assert_caught(
        "src/cli.rs",
        "use crate::protocol::decide; fn f() { decide::Commit {}; }",
        commit,
        "through client",
    );
    assert_caught("src/client.rs", "use ratatui::Frame;", "ratatui::Frame", "no terminal crate");
}

#[test]
fn a_layer_may_not_use_a_later_one() {
    let hold = "crate::domain::records::Hold";
    assert_caught("src/domain/types.rs", "use super::records::Hold;", hold, "types comes before records");
    let running = "crate::service::Running";
    assert_caught("src/service/clock.rs", "use super::Running;", running, "clock comes before running");
}

#[test]
fn a_cycle_is_found_through_re_exports() {
    let cycle = "src/domain/records/hold.rs uses crate::domain::records::Person, \
                 and src/domain/records/person.rs uses crate::domain::records::Hold, \
                 but the files of crate::domain may form no cycle";
    assert_eq!(violations_with("src/domain/records/hold.rs", "use super::Person;"), [cycle]);
    assert_caught("src/service/clock.rs", "use super::Running;", "crate::service::Running", "no cycle");
}

#[test]
fn the_pure_modules_do_no_io_and_read_no_clock() {
    for (code, path) in [
        ("use tokio::spawn;", "tokio::spawn"),
        ("fn f() { reqwest::get(); }", "reqwest::get"),
        ("use sled;", "sled"),
        ("use std::{fmt, fs};", "std::fs"),
        ("use std::net::TcpStream;", "std::net::TcpStream"),
        ("use std::time; fn f() { time::Instant::now(); }", "std::time::Instant::now"),
        ("use jiff::Timestamp; fn f() { Timestamp::now(); }", "jiff::Timestamp::now"),
    ] {
        assert_caught("src/domain/types.rs", code, path, "no I/O");
        assert_caught("src/category.rs", code, path, "no I/O");
    }
    assert_caught("src/service/clock.rs", "use sled::Db;", "sled::Db", "only store may use sled");
}

#[test]
fn the_reader_of_format_1_stands_alone() {
    let upgrader = "crate::store::format1::Upgrader";
    assert_caught(
        "src/service/clock.rs",
        &format!("use {upgrader};"),
        upgrader,
        "only store may use format1",
    );
    for path in ["crate::domain::records::Hold", "crate::store::Snapshot"] {
        assert_caught("src/store/format1.rs", &format!("use {path};"), path, "but domain::types");
    }
}
