//! The help: the keys of this screen, and the words that it uses.

use super::Pager;
use crate::tui::{
    keymap::Offer,
    ui::{Text, accent, muted, strong},
};

/// The glossary's words that the screens lean on most.
const WORDS: [(&str, &str); 12] = [
    ("capped", "Meta did not deliver a marketing message, because the person has had many (error 131049)."),
    ("hold", "A capped message, kept here until someone decides about it."),
    ("retry", "The same message again, a day later. A hold gets one at most, and only if it is approved."),
    (
        "utility message",
        "A different message, about the person's own order or account. Meta does not cap those.",
    ),
    ("can't retry", "Holdover will not retry this hold, for example because the person opted out."),
    ("by file", "Only your provider has the message, so its retry goes in a file that you upload there."),
    ("batch", "The holds that were approved together."),
    ("standing", "An approval that is given once, and covers a campaign's holds as they fall due."),
    ("paused", "A person has stopped the sending. U resumes all of it, and z one batch or campaign."),
    ("halted", "Meta gave an error that would repeat. Mend its cause, then press U."),
    ("stopped", "A batch waits for a person. One that stopped itself, after many errors, has braked."),
    ("recovered", "Capped at first, and then reached."),
];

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
    lines.push(strong("Words"));
    lines.extend(WORDS.map(|(word, meaning)| (accent(format!("  {word}")).padded(18) + " ").then(meaning)));
    Pager::help(lines)
}
