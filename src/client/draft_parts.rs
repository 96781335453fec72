//! The buttons and the header's sample of a draft, as a person gives them.

use std::{fs::File, io::Read, path::Path};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::{domain::records::Button, protocol::templates::HeaderSample};

/// Each ending that a sample may have, with its kind, its media type and the most megabytes that it may be.
const SAMPLES: [(&str, &str, &str, u64); 5] = [
    ("jpg", "image", "image/jpeg", 5),
    ("jpeg", "image", "image/jpeg", 5),
    ("png", "image", "image/png", 5),
    ("mp4", "video", "video/mp4", 16),
    ("pdf", "document", "application/pdf", 16),
];

/// Reads `Track order | https://…`, `Call us | +91…`, or a quick reply's label alone.
pub fn read_button(text: &str) -> Button {
    let (label, target) = text.split_once('|').unwrap_or((text, ""));
    let button = |kind: &str| Button { kind: kind.into(), label: label.trim().into(), ..Button::default() };
    match target.trim() {
        "" => button("QUICK_REPLY"),
        phone if phone.starts_with(|c: char| c == '+' || c.is_ascii_digit()) => {
            Button { phone: Some(phone.into()), ..button("PHONE_NUMBER") }
        }
        url => Button { url: Some(url.into()), ..button("URL") },
    }
}

/// Writes a button as [`read_button`] reads it.
pub fn write_button(button: &Button) -> String {
    match (&button.url, &button.phone) {
        (Some(url), _) => format!("{} | {url}", button.label),
        (_, Some(phone)) => format!("{} | +{}", button.label, phone.trim_start_matches('+')),
        (None, None) => button.label.clone(),
    }
}

pub fn read_sample(path: &Path) -> Result<HeaderSample, String> {
    let name = path.display();
    let ending = path.extension().unwrap_or_default();
    let Some(&(_, kind, media_type, megabytes)) =
        SAMPLES.iter().find(|(known, ..)| ending.eq_ignore_ascii_case(known))
    else {
        return Err(format!("{name} cannot be a header's sample. Use a .jpg, .png, .mp4 or .pdf file"));
    };
    let most = megabytes << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.is_empty() || bytes.len() as u64 > most {
        return Err(format!("{name} is empty, or over {megabytes} MB. Use another file"));
    }
    Ok(HeaderSample {
        kind: kind.into(),
        media_type: media_type.into(),
        base64: BASE64_STANDARD.encode(bytes),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_button_reads_back_as_it_was_written() {
        for (text, kind) in [
            ("Track | https://example.com/{{1}}", "URL"),
            ("Call | +919000000101", "PHONE_NUMBER"),
            ("Yes", "QUICK_REPLY"),
        ] {
            let button = read_button(text);
            assert_eq!((button.kind.as_str(), write_button(&button).as_str()), (kind, text));
        }
    }
}
