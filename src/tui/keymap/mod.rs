//! One table of keys drives dispatch, the footer, the help, the palette and `docs/keys.md`.

mod table;
#[cfg(test)]
mod tests;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub use table::{KeyAction, KeyScope};

/// What a session must have for a key to work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    Nothing,
    /// An operator, and a live link.
    Operator,
    /// The same, and a service that has caught up.
    CaughtUp,
    Files,
    OperatorAndFiles,
}

/// One row of the table of keys.
#[derive(Debug)]
pub struct Binding {
    pub scope: KeyScope,
    /// These are spelt as [`name`] spells them. The first is the one that the footer shows.
    pub keys: &'static [&'static str],
    pub action: KeyAction,
    pub needs: Needs,
    /// The footer shows this. An empty label keeps the key out of the footer.
    pub label: &'static str,
    pub help: &'static str,
}

impl Binding {
    pub fn key(&self) -> &'static str {
        self.keys[0]
    }
}

/// A binding, and why it cannot be used just now.
pub struct Offer {
    pub binding: &'static Binding,
    pub why_not: Option<String>,
}

/// Returns everything that works in a scope: its own keys, then those that it shares.
pub fn bindings(scope: KeyScope) -> impl Iterator<Item = &'static Binding> {
    let scopes = [scope].into_iter().chain(scope.inherits().iter().copied()).chain([KeyScope::Always]);
    scopes.flat_map(own_bindings)
}

/// Returns a scope's own keys.
pub fn own_bindings(scope: KeyScope) -> impl Iterator<Item = &'static Binding> {
    table::BINDINGS.iter().filter(move |binding| binding.scope == scope)
}

pub fn find(scope: KeyScope, key: KeyEvent) -> Option<&'static Binding> {
    let name = name(key)?;
    bindings(scope).find(|binding| binding.keys.contains(&name.as_str()))
}

/// Returns the key that followed an Esc. On a slow link the two arrive together, and read as Alt and that
/// key. A text field's own Alt keys are left alone.
pub fn after_escape(scope: KeyScope, key: KeyEvent) -> Option<KeyEvent> {
    let KeyCode::Char(c) = key.code else { return None };
    let edits = scope.takes_text() && "bfd".contains(c);
    (key.modifiers.contains(KeyModifiers::ALT) && !edits)
        .then(|| KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT))
}

fn name(key: KeyEvent) -> Option<String> {
    let plain = match key.code {
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(c) => &c.to_string(),
        KeyCode::F(number) => &format!("F{number}"),
        KeyCode::Enter => "Enter",
        KeyCode::Esc => "Esc",
        KeyCode::Tab => "Tab",
        KeyCode::BackTab => "Shift-Tab",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::Home => "Home",
        KeyCode::End => "End",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        _ => return None,
    };
    match key.modifiers - KeyModifiers::SHIFT {
        KeyModifiers::NONE => Some(plain.to_owned()),
        KeyModifiers::CONTROL => Some(format!("Ctrl-{plain}")),
        _ => None,
    }
}
