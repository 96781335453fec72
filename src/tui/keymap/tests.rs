use std::{collections::BTreeSet, env, fmt::Write, fs};

use super::{table::BINDINGS, *};

fn scopes() -> Vec<KeyScope> {
    let mut scopes: Vec<_> = BINDINGS.iter().map(|binding| binding.scope).collect();
    scopes.dedup();
    scopes
}

#[test]
fn no_key_means_two_things_at_once() {
    for scope in scopes().into_iter().filter(|scope| *scope != KeyScope::Always) {
        let mut seen = BTreeSet::new();
        for key in bindings(scope).flat_map(|binding| binding.keys) {
            assert!(seen.insert(key), "{key} is bound twice in {scope:?}");
        }
    }
}

#[test]
fn every_key_in_the_table_can_be_pressed() {
    use KeyCode::*;
    let codes = [Enter, Esc, Tab, BackTab, Up, Down, Left, Right, Home, End, PageUp, PageDown, F(1)];
    let codes = codes.into_iter().chain((' '..='~').map(Char));
    let keys =
        codes.flat_map(|code| [KeyModifiers::NONE, KeyModifiers::CONTROL].map(|m| KeyEvent::new(code, m)));
    let names: BTreeSet<String> = keys.filter_map(name).collect();
    for key in BINDINGS.iter().flat_map(|binding| binding.keys) {
        assert!(names.contains(*key), "no key press is called {key}");
    }
}

#[test]
fn letters_are_text_wherever_text_is_typed() {
    for scope in scopes().into_iter().filter(|scope| scope.takes_text()) {
        assert!((' '..='~').all(|c| find(scope, KeyCode::Char(c).into()).is_none()), "{scope:?}");
    }
}

#[test]
fn the_keys_page_is_the_table() {
    let mut page = String::from(
        "# Keys\n\n\
         Generated from `src/tui/keymap/table.rs` by `UPDATE_DOCS=1 cargo test --lib keymap`.\n\
         In the console, `?` lists the keys that work where you are, and `:` searches them.\n\
         Text fields take a shell's editing keys, with `Ctrl-_` to undo and `Ctrl-r` to redo.\n",
    );
    for scope in scopes() {
        write!(page, "\n## {}\n\n| Keys | Does | Needs |\n|---|---|---|\n", scope.heading()).unwrap();
        for binding in BINDINGS.iter().filter(|binding| binding.scope == scope) {
            let needs = match binding.needs {
                Needs::Nothing => "",
                Needs::Operator | Needs::CaughtUp => "operator",
                Needs::Files => "file access",
                Needs::OperatorAndFiles => "operator, file access",
            };
            writeln!(page, "| `{}` | {} | {needs} |", binding.keys.join("` `"), binding.help).unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    let written = fs::read_to_string(path).unwrap_or_default();
    assert!(written == page, "docs/keys.md is out of date; run `UPDATE_DOCS=1 cargo test --lib keymap`");
}
