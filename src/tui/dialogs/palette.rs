//! The command palette: it searches every command, of this screen and of the others.

use ratatui::layout::Rect;

use super::WIDTH;
use crate::tui::{
    context::{Cx, Navigation},
    keymap::{self, KeyAction, KeyScope, Offer},
    places::Place,
    session::ConsoleSession,
    ui::{self, Canvas, Column, ListCursor, Text, TextInput, Typed, accent, muted, strong, warn},
    view::{Tab, View},
};

/// A screen that has commands of its own, and the way to it.
struct Destination {
    name: &'static str,
    scopes: &'static [KeyScope],
    tab: Tab,
    place: Option<Place>,
}

static DESTINATIONS: [Destination; 9] = [
    Destination {
        name: "Home",
        scopes: &[KeyScope::HeldCampaigns, KeyScope::Deciding],
        tab: Tab::Home,
        place: None,
    },
    Destination {
        name: "People",
        scopes: &[KeyScope::People, KeyScope::Linked],
        tab: Tab::Held,
        place: Some(Place::People(None)),
    },
    Destination {
        name: "Batches",
        scopes: &[KeyScope::Batches],
        tab: Tab::Held,
        place: Some(Place::Batches(None)),
    },
    Destination {
        name: "Imports",
        scopes: &[KeyScope::Imports],
        tab: Tab::Held,
        place: Some(Place::Imports),
    },
    Destination {
        name: "Campaigns",
        scopes: &[KeyScope::Campaigns, KeyScope::Managing],
        tab: Tab::Campaigns,
        place: None,
    },
    Destination { name: "Feed", scopes: &[KeyScope::Feed], tab: Tab::Feed, place: None },
    Destination { name: "Templates", scopes: &[KeyScope::Templates], tab: Tab::Templates, place: None },
    Destination { name: "Account", scopes: &[KeyScope::Account], tab: Tab::Account, place: None },
    Destination { name: "Audit", scopes: &[KeyScope::Audit], tab: Tab::Audit, place: None },
];

struct Command {
    offer: Offer,
    /// This is `None` for a command of the screen that is showing.
    elsewhere: Option<&'static Destination>,
}

impl Command {
    /// Ranks it, lowest first, or returns `None` if it lacks a word of the search. A key that works here
    /// ranks best. Otherwise, the sooner it has the first word, the better.
    fn rank(&self, search: &str) -> Option<usize> {
        if self.elsewhere.is_none() && search.trim() == self.offer.binding.key() {
            return Some(0);
        }
        let help = format!("{} {}", self.offer.binding.help, self.offer.binding.label).to_lowercase();
        let help = help.trim_start_matches("go to ");
        let search = search.to_lowercase();
        let places: Vec<usize> =
            search.split_whitespace().map(|word| help.find(word)).collect::<Option<_>>()?;
        Some(1 + places.first().copied().unwrap_or(0))
    }

    fn run(&self, cx: &mut Cx) {
        let Offer { binding, why_not } = &self.offer;
        let Some(elsewhere) = self.elsewhere else { return cx.navigations.push(Navigation::Run(binding)) };
        if let Some(why) = why_not {
            return cx.refuse(why);
        }
        cx.navigations.push(Navigation::Restart(elsewhere.tab));
        cx.navigations.extend(elsewhere.place.clone().map(Navigation::Visit));
        // A command that acts on a row must not act on one that nobody has picked.
        let needs_no_row = matches!(
            (binding.scope, binding.action),
            (KeyScope::Deciding, KeyAction::Import)
                | (_, KeyAction::Imports | KeyAction::Batches | KeyAction::Reload | KeyAction::Refresh)
        );
        if needs_no_row {
            cx.navigations.push(Navigation::Run(binding));
        } else {
            cx.say(format!("{}: pick a row here, then press {}.", binding.help, binding.key()));
        }
    }
}

pub struct Palette {
    commands: Vec<Command>,
    search: TextInput,
    cursor: ListCursor,
}

impl Palette {
    /// Lists the `offers` of the screen that is showing, and then what the other screens add.
    pub fn new(offers: Vec<Offer>, session: &ConsoleSession) -> Self {
        let is_a_command = |offer: &Offer| {
            !matches!(offer.binding.scope, KeyScope::Moving | KeyScope::Always)
                && !matches!(offer.binding.action, KeyAction::Palette | KeyAction::Back)
        };
        let mut commands: Vec<_> =
            offers.into_iter().filter(is_a_command).map(|offer| Command { offer, elsewhere: None }).collect();
        for elsewhere in &DESTINATIONS {
            for binding in elsewhere.scopes.iter().copied().flat_map(keymap::own_bindings) {
                let offer = Offer { binding, why_not: session.lacks(binding.needs) };
                let is_listed = commands.iter().any(|listed| listed.offer.binding.help == binding.help);
                if is_a_command(&offer) && !is_listed {
                    commands.push(Command { offer, elsewhere: Some(elsewhere) });
                }
            }
        }
        Self { commands, search: TextInput::default(), cursor: ListCursor::default() }
    }

    /// Returns the commands that match the search, best first.
    fn found(&self) -> Vec<&Command> {
        let search = self.search.text();
        let mut found: Vec<_> =
            self.commands.iter().filter(|command| command.rank(&search).is_some()).collect();
        found.sort_by_key(|command| command.rank(&search));
        found
    }
}

impl View for Palette {
    fn scope(&self) -> KeyScope {
        KeyScope::Palette
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.found().get(self.cursor.index)) {
            (KeyAction::Back, _) => cx.close(),
            (KeyAction::Open, Some(command)) => {
                cx.close();
                command.run(cx);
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
        const COLUMNS: [Column; 3] =
            [Column::new("COMMAND", 20).up_to(76), Column::new("KEY", 5), Column::new("ON", 9).optional(1)];
        let found = self.found();
        let (top, rest) = ui::split_top(canvas.popup(area, strong("Commands"), WIDTH + 24, 15), 2);
        let (prompt, field) = ui::split_left(ui::row(top, 0), 2);
        canvas.put(prompt, &accent(":"));
        self.search.draw(canvas, field, true);
        let (list, note) = ui::split_bottom(rest, 1);
        let Some(chosen) = found.get(self.cursor.index) else {
            return canvas.put(list, &muted("No command has those words."));
        };
        canvas.table(list, &COLUMNS, &self.cursor, found.len(), |index| {
            let Command { offer: Offer { binding, why_not }, elsewhere } = found[index];
            let help: Text = if why_not.is_some() { muted(binding.help) } else { binding.help.into() };
            [help, accent(binding.key()), muted(elsewhere.map_or("", |elsewhere| elsewhere.name))].into()
        });
        canvas.put(note, &warn(chosen.offer.why_not.as_deref().unwrap_or_default()));
    }
}
