//! No input panics a reader, and what we write reads back.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::*;
use crate::domain::types::Address;

const PIECES: &str = "phone~status~Failed At~country code~Opted In~,~,~;~\t~\n~\n~\r~\"~'~=~+~-~@~ ~:~/~.~{~}~[~]~\\~\
                      {\"phone\":~sep=~0~00~1~91~12~2026~9000000101~E+11~131049~failed~Nov~pm~T~Z~é~९~\u{feff}~\0~#~Total";

fn text(most: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES.split('~').collect::<Vec<_>>()), 0..most).prop_map(|pieces| pieces.concat())
}

fn file() -> impl Strategy<Value = Vec<u8>> {
    let headed = text(60).prop_map(|rows| format!("phone,status,Failed At\n{rows}").into_bytes());
    prop_oneof![vec(any::<u8>(), 0..200), text(60).prop_map(String::into_bytes), headed]
}

fn written(style: Style, rows: &[(String, Address)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = CsvWriter::new(&mut bytes, style, ["name", "phone"]).unwrap();
    for (name, phone) in rows {
        writer.row([Cell::Text(name), Cell::Address(phone)]).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

#[test]
fn each_style_keeps_phones_and_names_as_text() {
    let rows = [("=1+1 आशा\x1b".to_owned(), "+919000000101".parse().unwrap())];
    let text = |style| String::from_utf8(written(style, &rows)).unwrap();
    assert_eq!(
        text(Style::Spreadsheet),
        "\u{feff}name,phone\r\n'=1+1 आशा\x1b,\"=\"\"+919000000101\"\"\"\r\n"
    );
    assert_eq!(text(Style::Plain), "name,phone\n'=1+1 आशा\x1b,+919000000101\n");
    assert_eq!(text(Style::Terminal), "name,phone\n'=1+1 आशा\\u001b,+919000000101\n");
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(131_049), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_bytes_give_rows_or_an_error_that_is_safe_to_print(bytes in file()) {
        prop_assume!(InputFile::new("report.csv", None, Cursor::new(bytes.clone())).is_ok());
        let mut messages: Vec<String> = [
            read(source(&bytes), &india()).map(brief),
            Audience::open(source(&bytes), &india(), false).and_then(|rows| rows.filter_map(|row| row.map(|row| Some(row.problem?.worded(FLAGS))).transpose()).collect()),
            Values::read(source(&bytes), &india()).map(|values| values.rejected.iter().map(|rejected| rejected.worded(FLAGS)).collect()),
        ]
        .into_iter()
        .flat_map(|result| result.unwrap_or_else(|error| vec![error.worded(FLAGS)]))
        .collect();
        let items = JsonItems::open(source(&bytes)).flatten();
        messages.extend(items.filter_map(|item| Some(item.parse::<serde_json::Value>().err()?.worded(FLAGS))));
        prop_assert!(!messages.concat().contains(char::is_control), "{messages:?}");
    }

    #[test]
    fn any_cell_is_refused_or_reads_back_as_itself(cell in text(9), country in select(vec!["", "IN", "US", "AR", "IT"])) {
        if let Ok(address) = read_address(&cell, country.parse().ok()) {
            prop_assert_eq!(read_address(&address.to_string(), None), Ok(address));
        }
        if let Ok(time) = read_time(&cell, &india().zone, Some(DateOrder::DayFirst)) {
            prop_assert_eq!(read_time(&time.to_string(), &TimeZone::UTC, None), Ok(time));
        }
    }

    #[test]
    fn what_is_written_reads_back_and_runs_nothing(
        people in vec((prop_oneof![text(6), ".{0,8}"], 919_000_000_000u64..919_999_999_999), 1..5),
        style in select(vec![Style::Spreadsheet, Style::Plain]),
    ) {
        let rows: Vec<(String, Address)> =
            people.iter().map(|(name, phone)| (cell::trim(name).to_owned(), phone.to_string().parse().unwrap())).collect();
        let bytes = written(style, &rows);
        let entries = Audience::open(source(&bytes), &ReadOptions::default(), false).unwrap().map(Result::unwrap);
        let back: Vec<_> = entries.map(|entry| (entry.cells.get(0).to_owned(), entry.person.recipient.unwrap())).collect();
        prop_assert_eq!(&back, &rows);
        for (record, (_, phone)) in csv::Reader::from_reader(&bytes[..]).records().map(Result::unwrap).zip(&people) {
            let has_only_figures = record[0].chars().skip(1).all(|c| c.is_ascii_digit() || "\"+-. ()".contains(c));
            prop_assert!(!record[0].starts_with(['=', '+', '-', '@', '\t', '\r']) || has_only_figures);
            prop_assert_eq!(record[1].replace(|c: char| !c.is_ascii_digit(), ""), phone.to_string());
        }
    }
}
