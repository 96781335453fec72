//! JSON in its three arrangements, and telling kinds of file apart.

use super::*;

fn texts(bytes: impl AsRef<[u8]>) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct TextItem {
        text: String,
    }
    let items = JsonItems::open(source(bytes)).map(|item| item.unwrap().parse::<TextItem>());
    items.map(|line| line.map_or_else(|rejected| rejected.worded(FLAGS), |line| line.text)).collect()
}

#[test]
fn lines_arrays_and_indented_objects_give_the_same_items() {
    for file in [
        "{\"text\":\"é}\\\"\"}\n{\"text\":\"b\"}",
        "\u{feff}// two\r\n{\"text\":\"é}\\\"\"}\r\n \r\n\u{feff}{\"text\":\"b\"}\r\n",
        "[{\"text\":\"é}\\\"\"},{\"text\":\"b\"}]",
        "```json\n[\n  {\n    \"text\": \"é}\\\"\"\n  },\n  {\n    \"text\": \"b\"\n  },\n]\n```",
    ] {
        assert_eq!(texts(file), ["é}\"", "b"], "{file}");
        let marked = format!("\u{feff}{}", file.trim_start_matches('\u{feff}'));
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(texts(utf16), ["é}\"", "b"]);
    }
}

#[test]
fn a_broken_line_harms_no_other() {
    let found = texts("{\"text\":\"cut\n{\"text\":\"a\",\n{\"text\":\"b\"}\nhello\n{}\n{\"text\":\"c\"}");
    assert!(found[0].starts_with("line 1: not valid JSON") && found[1].starts_with("line 2: not valid JSON"));
    assert_eq!(
        found[2..],
        ["b", "line 4: \"hello\" is not a JSON object", "line 5: missing field `text`", "c"]
    );
}

#[test]
fn a_file_shows_its_kind() {
    let send = r#"{"message_id":"wamid.1","phone_number_id":"1","request":{"to":"+919000000101"}}"#;
    assert_eq!(sniff(&source(send)), FileKind::SendLog);
    assert_eq!(sniff(&source(format!("\u{feff}[\n{send}]"))), FileKind::SendLog);
    assert_eq!(sniff(&fixture("../webhooks/02_status_failed_131049.json")), FileKind::Webhooks);
    assert_eq!(sniff(&fixture("msg91.json")), FileKind::Table);
    assert_eq!(sniff(&source("[Diwali]\n\"request\",phone\n")), FileKind::Table);
}
