//! Finding out what can be done here: the help, and the searchable palette.

use ratatui::layout::Rect;

use super::{Pager, WIDTH};
use crate::tui::{
    context::{Cx, Navigation},
    keymap::{KeyAction, KeyScope, Offer},
    session::ConsoleSession,
    ui::{self, Canvas, Column, ListCursor, Text, TextInput, Typed, accent, muted, strong, warn},
    view::View,
};

/// Lists every key of this screen, with the reason for each that does not work now.
pub fn help(offers: &[Offer]) -> Pager {
    let mut lines = Vec::new();
    for group in offers.chunk_by(|a, b| a.binding.scope == b.binding.scope) {
        lines.push(strong(group[0].binding.scope.heading()));
        for Offer { binding, why_not } in group {
            let keys = accent(format!("  {}", binding.keys.join(" "))).padded(14) + " ";
            lines.push(keys.then(match why_not {
                None => Text::from(binding.help),
                Some(why) => muted(format!("{}. Not now: {why}", binding.help)),
            }));
        }
        lines.push(Text::default());
    }
    lines.push(muted(
        "A hold is a marketing message that Meta dropped at its per-person cap (error 131049). \
         Each gets at most one retry, a day later, and only if a person approves it.",
    ));
    Pager::new("Help", lines)
}

/// A command palette: it searches the commands of this screen, and runs one.
pub struct Palette {
    offers: Vec<Offer>,
    search: TextInput,
    cursor: ListCursor,
}

impl Palette {
    pub fn new(mut offers: Vec<Offer>) -> Self {
        offers.retain(|Offer { binding, .. }| {
            !matches!(binding.scope, KeyScope::Moving | KeyScope::Always)
                && binding.action != KeyAction::Palette
        });
        Self { offers, search: TextInput::default(), cursor: ListCursor::default() }
    }

    /// Returns the commands that match the search, best first.
    fn found(&self) -> Vec<&Offer> {
        let search = self.search.text().to_lowercase();
        let mut found: Vec<_> = self.offers.iter().filter(|offer| rank(offer, &search).is_some()).collect();
        found.sort_by_key(|offer| rank(offer, &search));
        found
    }
}

/// Ranks a command, lowest first, or returns `None` if it lacks a word of the search. Its own key
/// ranks best. Otherwise, the sooner it has the first word, the better.
fn rank(offer: &Offer, search: &str) -> Option<usize> {
    if search.trim() == offer.binding.key() {
        return Some(0);
    }
    let help = offer.binding.help.to_lowercase();
    let help = help.trim_start_matches("go to ");
    let places: Vec<usize> = search.split_whitespace().map(|word| help.find(word)).collect::<Option<_>>()?;
    Some(1 + places.first().copied().unwrap_or(0))
}

impl View for Palette {
    fn scope(&self) -> KeyScope {
        KeyScope::Palette
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.found().get(self.cursor.index)) {
            (KeyAction::Back, _) => cx.close(),
            (KeyAction::Open, Some(offer)) => {
                cx.close();
                cx.navigations.push(Navigation::Run(offer.binding));
            }
            _ => {
                self.cursor.act(action, self.found().len());
            }
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        if self.search.typed(typed) {
            self.cursor = ListCursor::default();
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, _: &ConsoleSession) {
        const COLUMNS: [Column; 2] = [Column::new("COMMAND", 20).up_to(70), Column::new("KEY", 9)];
        let found = self.found();
        let (top, rest) = ui::split_top(canvas.popup(area, strong("Commands"), WIDTH + 4, 15), 2);
        let (prompt, field) = ui::split_left(ui::row(top, 0), 2);
        canvas.put(prompt, &accent(":"));
        self.search.draw(canvas, field, true);
        let (list, note) = ui::split_bottom(rest, 1);
        let Some(chosen) = found.get(self.cursor.index) else {
            return canvas.put(list, &muted("No command on this screen has those words."));
        };
        canvas.table(list, &COLUMNS, &self.cursor, found.len(), |index| {
            let Offer { binding, why_not } = found[index];
            [if why_not.is_some() { muted(binding.help) } else { binding.help.into() }, accent(binding.key())]
                .into()
        });
        canvas.put(note, &warn(chosen.why_not.as_deref().unwrap_or_default()));
    }
}
