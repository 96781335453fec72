//! The words and codes in which providers say what became of a message.

use std::str::FromStr;

use super::cell::{ascii_figures, key, snake_case, whole_number};
use crate::domain::{
    records::ReportedOutcome,
    types::error_codes::{CAPPED, OPTED_OUT, UNDELIVERABLE, from_twilio},
};

/// Phrases as [`key`] spells them. The first match wins, so what forbids a retry comes before the cap.
const WORDINGS: [(u32, &str); 12] = [
    (OPTED_OUT, "stopreceivingmarketing stoppedmarketing optedout unsubscribed"),
    (130_472, "partofanexperiment experimentgroup"),
    (
        CAPPED,
        "healthyecosystem ecosystemengagement higherqualitymessaging metachosenottodeliver frequencycap \
           perusermarketing",
    ),
    (UNDELIVERABLE, "undeliverable notonwhatsapp notawhatsapp notavalidwhatsapp incapableofreceiving"),
    (131_047, "reengagement morethan24hours outsidetheallowedwindow"),
    (131_048, "spamratelimit"),
    (131_056, "pairratelimit"),
    (130_429, "ratelimithit"),
    (131_042, "paymentissue paymentmethod"),
    (131_053, "mediauploaderror"),
    (132_015, "templateispaused templatepaused"),
    (132_001, "templatenamedoesnotexist templatedoesnotexist"),
];

/// Translations of Meta's "healthy ecosystem engagement" put its words in any order. These are Spanish,
/// Portuguese, French, Italian, German, Indonesian, Turkish, Arabic, Hindi and Russian.
const ECOSYSTEM: &str =
    "ecosystem ecosistema ecossistema okosystem ekosistem البيي البيئي منظومة इकससटम परसथतक экосистем";
const HEALTHY: &str = "healthy engagement saludable sano interaccion participacion saudavel engajamento sain coinvolgimento \
                       gesund sehat saglık saglik صحي تفاعل सवसथ здоров";

/// Finds Meta's code for a failure in the cells that describe it. A code outranks any wording.
pub fn failure_code<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<u32> {
    let mut by_wording = cells.clone().filter_map(code_for_wording);
    let mut by_number = cells.filter_map(code_in);
    by_number.next().or_else(|| by_wording.next())
}

fn code_for_wording(cell: &str) -> Option<u32> {
    let text = key(cell);
    let has_any = |phrases: &str| phrases.split_whitespace().any(|phrase| text.contains(phrase));
    let known = WORDINGS.iter().find(|(_, phrases)| has_any(phrases)).map(|&(code, _)| code);
    known.or_else(|| (has_any(ECOSYSTEM) && has_any(HEALTHY)).then_some(CAPPED))
}

/// Returns whether a cell, of a column that may hold anything, has the cap's code or its wording.
pub(super) fn tells_of_the_cap(cell: &str) -> bool {
    code_in(cell).or_else(|| code_for_wording(cell)) == Some(CAPPED)
}

fn code_in(cell: &str) -> Option<u32> {
    let plain = ascii_figures(cell);
    let text = whole_number(&plain);
    // A spreadsheet may have grouped the digits: `131.049`, `1,31,049`.
    let ungrouped = text.replace(['.', ',', ' ', '\''], "");
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).chain([&*ungrouped]);
    let numbers = words.filter_map(|word| word.parse().ok());
    // Shorter codes could be the provider's own.
    numbers.map(from_twilio).find(|code| (130_000..136_000).contains(code))
}

/// Returns whether a reason or code cell says that nothing went wrong.
pub(super) fn says_no_error(cell: &str) -> bool {
    matches!(key(cell).trim_start_matches('0'), "" | "ok" | "success" | "noerror" | "no" | "false")
}

pub(super) fn is_inbound(direction_or_status: &str) -> bool {
    matches!(
        key(direction_or_status).as_str(),
        "inbound" | "incoming" | "in" | "mo" | "received" | "receiving"
    )
}

pub(super) fn is_direction(cell: &str) -> bool {
    is_inbound(cell) || ["outbound", "outgoing"].iter().any(|word| key(cell).starts_with(word))
}

/// Reads a status cell. A failure that names no cause has no code.
pub(super) fn from_status(status: &str) -> Option<ReportedOutcome> {
    // An event's name may say what it is about first, as `message_api_failed` does.
    let word =
        key(status.strip_prefix("message_").and_then(|rest| rest.rsplit('_').next()).unwrap_or(status));
    match word.as_str() {
        "read" | "seen" | "opened" | "replied" | "clicked" | "leido" | "lido" | "lida" => {
            Some(ReportedOutcome::Read)
        }
        "delivered" | "delivrd" | "entregado" | "entregue" => Some(ReportedOutcome::Delivered),
        "sent" | "submitted" | "accepted" | "queued" | "enqueued" | "pending" | "sending" | "enviado"
        | "enviada" => Some(ReportedOutcome::Sent),
        "capped" => Some(ReportedOutcome::Failed(Some(CAPPED))),
        _ => [
            "fail",
            "undeliv",
            "notdelivered",
            "notsent",
            "reject",
            "dropped",
            "fallid",
            "falh",
            "erro",
            "echec",
            "gagal",
            "naoentregue",
            "noentregado",
        ]
        .iter()
        .any(|start| word.starts_with(start))
        .then_some(ReportedOutcome::Failed(None)),
    }
}

/// Returns the outcome that a file's name gives, and the word that gave it. AiSensy puts the outcome only
/// there, as in `Diwali FAILED AUDIENCE.csv`.
pub(super) fn from_file_name(path: &str) -> Option<(ReportedOutcome, String)> {
    let name = snake_case(path.rsplit('/').next()?);
    let words: Vec<&str> = name.split('_').collect();
    if words.iter().any(|word| matches!(*word, "not" | "non" | "no")) {
        return None;
    }
    let is_outcome = |word: &&str| matches!(*word, "failed" | "undelivered" | "delivered" | "read" | "sent");
    let before_audience = words.windows(2).find(|pair| is_outcome(&pair[0]) && pair[1] == "audience");
    let named: Vec<&str> = before_audience.unwrap_or(&words).iter().copied().filter(is_outcome).collect();
    let [word] = named[..] else { return None };
    Some((from_status(word)?, word.to_owned()))
}

/// The user's word for the rows that state no outcome: `capped`, `failed`, `sent`, `delivered`, `read` or a code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StatedOutcome(pub ReportedOutcome);

impl FromStr for StatedOutcome {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let failure = failure_code([text].into_iter()).map(|code| ReportedOutcome::Failed(Some(code)));
        let outcome = failure.or_else(|| from_status(text)).map(Self);
        outcome.ok_or_else(|| {
            "write capped, failed, sent, delivered, read, or an error code such as 131026".into()
        })
    }
}
