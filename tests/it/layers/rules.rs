//! The rules of the layers.

use std::collections::{BTreeMap, BTreeSet};

use super::source::{SourceFile, SourceTree, is_within};

/// Each top-level module, with the others that it may use. It may use only those above it here.
#[rustfmt::skip]
const MAY_USE: &[(&str, &[&str])] = &[
    ("text", &[]),
    ("domain", &["text"]),
    ("category", &["text"]),
    ("wording", &["text", "domain"]),
    ("store", &["domain"]),
    ("whatsapp", &["text", "domain"]),
    ("providers", &["text", "domain", "store", "whatsapp"]),
    ("files", &["text", "domain"]),
    ("config", &["text", "domain", "whatsapp", "providers"]),
    ("protocol", &["text", "domain", "category", "wording"]),
    ("client", &["text", "domain", "wording", "files", "protocol"]),
    ("service", &["text", "domain", "category", "wording", "store", "whatsapp", "providers", "files", "config", "protocol"]),
    ("tui", &["text", "domain", "category", "wording", "files", "protocol", "client"]),
    ("sandbox", &["text", "domain", "whatsapp"]),
    ("cli", &["text", "domain", "category", "wording", "whatsapp", "providers", "files", "config", "protocol", "client", "service", "tui", "sandbox"]),
    ("simulation", &["domain", "whatsapp", "sandbox"]),
];

/// These modules list their parts in order, in the numbered lines of their own opening comment.
const ORDERED: [&str; 2] = ["crate::domain", "crate::service"];

/// The commands and the console commit and import through `client`, so that they cannot drift apart.
pub const WORKFLOW_REQUESTS: [&str; 4] = [
    "crate::protocol::decide::Commit",
    "crate::protocol::intake::ImportReport",
    "crate::protocol::intake::ImportSends",
    "crate::protocol::intake::ImportWebhooks",
];

const TERMINAL_CRATES: [&str; 5] = ["ratatui", "crossterm", "tui_textarea", "indicatif", "clap"];

const IO_AND_CLOCKS: [&str; 9] = [
    "tokio",
    "reqwest",
    "sled",
    "std::fs",
    "std::net",
    "std::time::Instant",
    "std::time::SystemTime",
    "std::time::UNIX_EPOCH",
    "std::thread::sleep",
];

const FORMAT_1: &str = "crate::store::format1";

/// Returns a line for each broken rule, which names the file, the path and the rule.
pub fn violations(source: &SourceTree) -> Vec<String> {
    let mut violations = Vec::new();
    for file in source.files() {
        for path in file.paths() {
            let checks = [check_top_level, check_order, check_libraries, check_workflows, check_format_1];
            for check in checks {
                if let Err(rule) = check(source, file, &path) {
                    violations.push(format!("{} uses {path}, but {rule}", file.path));
                }
            }
        }
    }
    for module in ORDERED {
        if let Some(cycle) = find_cycle(source, module) {
            violations.push(format!("{cycle}, but the files of {module} may form no cycle"));
        }
    }
    violations
}

/// The error is the rule that is broken.
type Checked = Result<(), String>;

fn check_top_level(_: &SourceTree, file: &SourceFile, path: &str) -> Checked {
    let (Some(user), Some(used)) = (child_of("crate", &file.module), child_of("crate", path)) else {
        return Ok(());
    };
    let Some((_, allowed)) = MAY_USE.iter().find(|(module, _)| *module == user) else {
        return Err(format!("{user} has no line in MAY_USE"));
    };
    if used != user && !allowed.contains(&used) {
        return Err(format!("{user} may use only {allowed:?}"));
    }
    Ok(())
}

fn check_order(source: &SourceTree, file: &SourceFile, path: &str) -> Checked {
    let Some(parent) = ORDERED.into_iter().find(|parent| is_within(&file.module, parent)) else {
        return Ok(());
    };
    let Some(definer) = source.definer(path) else { return Ok(()) };
    let (Some(user), Some(used)) = (child_of(parent, &file.module), child_of(parent, &definer.module)) else {
        return Ok(());
    };
    let header = source.file(parent);
    let order = listed_parts(&header.text);
    let place = |part: &str| {
        let place = order.iter().position(|listed| *listed == part);
        place.ok_or_else(|| format!("{part} is not in the list at the top of {}", header.path))
    };
    if place(used)? > place(user)? {
        return Err(format!("{user} comes before {used} in the list at the top of {}", header.path));
    }
    Ok(())
}

/// Returns the names in backticks on the numbered lines of a file's opening comment.
fn listed_parts(text: &str) -> Vec<&str> {
    let comment = text.lines().filter_map(|line| line.strip_prefix("//! "));
    let numbered = comment.filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
    numbered.flat_map(|line| line.split('`').skip(1).step_by(2)).collect()
}

fn check_libraries(_: &SourceTree, file: &SourceFile, path: &str) -> Checked {
    let is_any_of = |prefixes: &[&str]| prefixes.iter().any(|prefix| is_within(path, prefix));
    let reads_a_clock = is_within(path, "jiff") && path.ends_with("::now");
    match child_of("crate", &file.module) {
        Some(pure @ ("domain" | "category")) if is_any_of(&IO_AND_CLOCKS) || reads_a_clock => {
            Err(format!("{pure} may do no I/O and read no clock"))
        }
        Some("client") if is_any_of(&TERMINAL_CRATES) => Err("client may use no terminal crate".into()),
        Some("store") => Ok(()),
        _ if is_within(path, "sled") => Err("only store may use sled".into()),
        _ => Ok(()),
    }
}

fn check_workflows(_: &SourceTree, file: &SourceFile, path: &str) -> Checked {
    let is_interface = matches!(child_of("crate", &file.module), Some("cli" | "tui"));
    if is_interface && WORKFLOW_REQUESTS.iter().any(|request| is_within(path, request)) {
        return Err("cli and tui must make that request through client".into());
    }
    Ok(())
}

/// The reader of format 1 is frozen, so it must not change when the records do.
fn check_format_1(source: &SourceTree, file: &SourceFile, path: &str) -> Checked {
    let Some(definer) = source.definer(path) else { return Ok(()) };
    let is_format_1 = is_within(&definer.module, FORMAT_1);
    if is_format_1 && !is_within(&file.module, "crate::store") {
        return Err("only store may use format1".into());
    }
    if is_within(&file.module, FORMAT_1) && !is_format_1 && !is_within(path, "crate::domain::types") {
        return Err("format1 may use nothing of the crate but domain::types".into());
    }
    Ok(())
}

/// Returns the child of `parent` that a path is in: `db` for `crate::domain` and `crate::domain::db::Db`.
fn child_of<'a>(parent: &str, path: &'a str) -> Option<&'a str> {
    path.strip_prefix(parent)?.strip_prefix("::")?.split("::").next()
}

/// For each file, the other files that it uses, each with one path that does so.
type ImportGraph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, String>>;

/// Describes an import cycle among the files inside a module, if there is one.
fn find_cycle(source: &SourceTree, module: &str) -> Option<String> {
    let mut graph = ImportGraph::new();
    for file in source.files().filter(|file| is_within(&file.module, module)) {
        let used = graph.entry(&file.path).or_default();
        for path in file.paths() {
            if let Some(definer) = source.definer(&path)
                && definer.path != file.path
                && is_within(&definer.module, module)
            {
                used.insert(&definer.path, path);
            }
        }
    }
    let mut cleared = BTreeSet::new();
    let cycle = graph.keys().find_map(|file| cycle_from(&graph, file, &mut Vec::new(), &mut cleared))?;
    let steps = cycle.windows(2).map(|pair| format!("{} uses {}", pair[0], graph[pair[0]][pair[1]]));
    Some(steps.collect::<Vec<_>>().join(", and "))
}

/// A depth-first search. Returns the files of a cycle, with the first one again at the end.
fn cycle_from<'a>(
    graph: &ImportGraph<'a>,
    file: &'a str,
    trail: &mut Vec<&'a str>,
    cleared: &mut BTreeSet<&'a str>,
) -> Option<Vec<&'a str>> {
    if let Some(start) = trail.iter().position(|earlier| *earlier == file) {
        return Some([&trail[start..], &[file]].concat());
    }
    if cleared.contains(file) {
        return None;
    }
    trail.push(file);
    for used in graph[file].keys() {
        if let Some(cycle) = cycle_from(graph, used, trail, cleared) {
            return Some(cycle);
        }
    }
    trail.pop();
    cleared.insert(file);
    None
}
