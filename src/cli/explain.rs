//! `holdover explain`

use std::io::{self, IsTerminal, Read};

use serde_json::json;

use super::{Context, Error, Result, format, output};
use crate::{domain::types::error_codes, files::failure_code, wording::error_advice};

/// This is more than any error's JSON.
const LONGEST_TEXT: u64 = 1 << 20;

const ABOUT_THE_CAP: [&str; 8] = [
    "Meta limits the marketing messages that one person gets from all businesses together, by how much they \
     read and how full their inbox is. It publishes neither the number nor the period.",
    "The title, the message and the details (\"healthy ecosystem engagement\") are one error, not three.",
    "Your number is not banned, your template is not rejected, and nothing was charged for the message.",
    "Wait at least 24 h before trying again, and the limit can last longer. Retrying sooner can block delivery \
     to that person for up to another day; other people are not affected.",
    "US numbers get this code for every marketing template, and waiting does not clear it.",
    "Meta says that the cap does not apply in the EEA, the UK, Japan or South Korea.",
    "What helps: fewer and better-aimed sends (`holdover preflight`), and messages that invite a reply, since \
     marketing inside the 24 h after a reply does not count towards the cap.",
    "Utility templates are not capped, but a promotion has no utility version: passing one off can cost the \
     whole account its utility sending.",
];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The code, or the error's text as you got it; without it, standard input is read
    #[arg(value_name = "CODE")]
    error: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let text =
        if args.error.is_empty() || args.error == ["-"] { read_stdin()? } else { args.error.join(" ") };
    let code = code_of(&text).ok_or_else(|| {
        Error::failed(
            "no WhatsApp error was found in that text. Pass its code, such as `holdover explain 131049`.",
        )
    })?;
    let meaning = error_codes::meaning(code);
    let details: &[&str] = if code == error_codes::CAPPED { &ABOUT_THE_CAP } else { &[] };
    let known = error_codes::known(code).is_some();
    if context.json {
        output::json(&json!({
            "code": code,
            "known": known,
            "meaning": meaning.title,
            "remedy": error_advice(code),
            "details": details,
        }))?;
    } else {
        let remedy = format!("What to do: {}", error_advice(code));
        let mut lines = vec![error_codes::describe(code)];
        for paragraph in details.iter().chain([&remedy.as_str()]) {
            lines.push(String::new());
            lines.extend(format::wrap(paragraph, format::width()));
        }
        output::lines(lines)?;
    }
    if known { Ok(()) } else { Err(Error::Reported) }
}

fn read_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        return Err(Error::usage("name a code or paste an error, such as `holdover explain 131049`."));
    }
    let mut bytes = Vec::new();
    let read = io::stdin().take(LONGEST_TEXT).read_to_end(&mut bytes);
    read.map_err(|error| Error::usage(format!("cannot read standard input: {error}")))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Finds the error code in a pasted text. A short number counts only alone, or where Graph puts its
/// codes, because a text is full of other numbers.
fn code_of(text: &str) -> Option<u32> {
    if let Ok(code) = text.trim().trim_matches(['#', '(', ')']).parse() {
        return Some(error_codes::from_twilio(code));
    }
    for mark in ["(#", "\"code\":", "code:", "code="] {
        for rest in text.split(mark).skip(1) {
            let code = leading_number(rest.trim_start_matches([' ', '"'])).map(error_codes::from_twilio);
            if code.and_then(error_codes::known).is_some() {
                return code;
            }
        }
    }
    failure_code([text].into_iter())
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_found_in_whatever_was_pasted() {
        for (text, code) in [
            ("#131049", Some(131049)),
            ("63049", Some(131049)),
            ("This message was not delivered to maintain healthy ecosystem engagement.", Some(131049)),
            ("(#100) Invalid parameter", Some(100)),
            (r#"{"error":{"message":"Session has expired","code": 190,"error_subcode":463}}"#, Some(190)),
            ("2 messages: Message undeliverable", Some(131026)),
            ("it failed 3 times", None),
        ] {
            assert_eq!(code_of(text), code, "{text}");
        }
    }
}
