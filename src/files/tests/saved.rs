//! A file as people really save it gives the same rows as a clean one.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;

const CLEAN: &str = "Name,Phone,Status,Error Code,Failed At\n\
                     José Muñoz,919000000101,failed,131049,2026-11-08 11:00:00\n\
                     \"Rao, Renée\",919000000102,delivered,,\n";

fn assert_clean(how: &str, bytes: impl AsRef<[u8]>) {
    assert_eq!(read(source(bytes), &india()), read(source(CLEAN), &india()), "{how}");
}

fn separated(separator: &str) -> String {
    CLEAN.replace(',', separator).replace(&format!("Rao{separator}"), "Rao,")
}

#[test]
fn the_clean_file_is_read_rightly() {
    assert_eq!(
        outcomes(source(CLEAN)),
        ["+919000000101 131049 2026-11-08T05:30:00Z", "+919000000102 Delivered"]
    );
    assert_eq!(read(source(CLEAN), &india()).unwrap()[1].as_ref().unwrap().data["name"], "Rao, Renée");
}

#[test]
fn encodings_make_no_difference() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{CLEAN}");
    assert_clean("UTF-8 with a mark", &marked);
    for byte_order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_clean("UTF-16", utf16(&marked, byte_order));
        let unmarked = InputFile::new("report.csv", None, Cursor::new(utf16(CLEAN, byte_order)));
        assert!(unmarked.err().unwrap().worded(FLAGS).ends_with("no byte-order mark. Save it as UTF-8"));
    }
    assert_clean("Windows-1252", encoding_rs::WINDOWS_1252.encode(CLEAN).0);
    assert_clean("decomposed accents", CLEAN.replace('é', "e\u{301}"));
}

#[test]
fn only_a_code_page_is_named_in_the_notes() {
    let notes =
        |bytes: &[u8]| Import::open(source(bytes), &india(), None).unwrap().layout().lines(FLAGS).concat();
    let send_log = r#"{"message_id":"wamid.1","request":{},"data":{"name":"José Muñoz"}}"#;
    for text in [CLEAN, send_log] {
        assert!(notes(&encoding_rs::WINDOWS_1252.encode(text).0).contains("read as windows-1252"));
        assert!(!notes(text.as_bytes()).contains("UTF-8"));
    }
}

#[test]
fn an_encoding_is_recognised_by_an_accent_far_down_the_file() {
    let file =
        format!("name,phone,status\n{}José Muñoz,9000000102,read\n", "Asha,9000000101,read\n".repeat(30_000));
    let source = source(encoding_rs::WINDOWS_1252.encode(&file).0);
    let progress = source.progress();
    let last = read(source, &india()).unwrap().pop().unwrap().unwrap();
    assert_eq!(last.data["name"], "José Muñoz");
    assert_eq!(Some(progress.bytes_read()), progress.total);
}

#[test]
fn separators_line_ends_and_decoration_make_no_difference() {
    for separator in [";", "\t", "|", ", "] {
        assert_clean(separator, separated(separator));
    }
    let (header, rows) = CLEAN.split_once('\n').unwrap();
    for (how, text) in [
        ("sep line", format!("sep=;\r\n{}", separated(";"))),
        ("CRLF", CLEAN.replace('\n', "\r\n")),
        ("CR", CLEAN.replace('\n', "\r")),
        ("no last line end", CLEAN.trim_end().into()),
        ("header case", format!("{}\n{rows}", header.to_uppercase().replace(' ', "_"))),
        (
            "titles",
            format!("Diwali, 2026, all, of, it, so far\n# Exported\nPhone number,+919000000001\n\n{CLEAN}"),
        ),
        ("empty rows", CLEAN.replace('\n', "\n\n  \n,,,,\n")),
        ("trailing separators", CLEAN.replace('\n', ",\n")),
        ("totals", format!("{CLEAN}Total,1838000000203,,,\nGenerated on 8 Nov\n")),
        ("repeated header", CLEAN.replace("\"Rao", &format!("\u{feff}{header}\n\"Rao"))),
        ("code fence", format!("```csv\n{CLEAN}```\n")),
    ] {
        assert_clean(how, text);
    }
}

fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me").unwrap();
    for name in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        sheet.write_row(2, 1, ["Name", "Phone", "Status", "Error Code", "Failed At"]).unwrap();
        sheet.write_row(3, 1, ["José Muñoz", "", "failed"]).unwrap();
        sheet.write(3, 2, 919_000_000_101.0).unwrap().write(3, 4, 131_049).unwrap();
        let time = ExcelDateTime::parse_from_str("2026-11-08 11:00:00").unwrap();
        sheet.write_with_format(3, 5, time, &Format::new().set_num_format("d/m/yy h:mm")).unwrap();
        sheet.write_row(5, 1, ["Rao, Renée", "09000000102", "delivered"]).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_workbook_is_read_from_its_one_sheet_of_people() {
    assert_clean("xlsx", workbook(&["Report"]));
    let two = workbook(&["Monday", "Tuesday"]);
    assert!(refusal(&two).contains("\"Monday\", \"Tuesday\" with --sheet"));
    let options = ReadOptions { sheet: Some("tuesday".into()), ..india() };
    assert_eq!(read(source(&two), &options), read(source(CLEAN), &india()));
}

#[test]
fn a_damaged_workbook_gives_rows_or_an_error() {
    let whole = workbook(&["Report"]);
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100 {
        let mut bytes = whole.clone();
        bytes[random.usize(4..whole.len())] = random.u8(..);
        if let Err(error) = read(source(bytes), &india()) {
            assert!(error.worded(FLAGS).starts_with("report.csv: "));
        }
    }
    assert!(refusal(&whole[..whole.len() / 2]).contains("not a readable xlsx workbook"));
}

#[test]
fn a_shortened_number_is_refused_by_line_and_local_spellings_are_one_person() {
    for ending in ["\n", "\r\n", "\r"] {
        let file = "Report;;\n\nNAME;Mobile Number;Failure Reason\n\"two\nlines\";+91 98000 00001;131049\n\n\
                    Asha;09800000001;131049\nZoya;9.19877E+11;131049\nRao;Ravi;9800000002;131049";
        let rows = outcomes(source(file.replace('\n', ending)));
        assert_eq!(rows[..2], ["+919800000001 131049"; 2]);
        assert!(rows[2].starts_with("line 8: \"9.19877E+11\" was shortened by a spreadsheet"), "{rows:?}");
        assert!(rows[3].starts_with("line 9: the row has more cells than the header"), "{rows:?}");
    }
}

#[test]
fn what_is_not_a_table_is_refused_with_the_cure() {
    let stray_quote = "name,phone,status\n\"Asha,9000000101,read\nRavi,9000000102,read\n";
    for (bytes, cause) in [
        (b"".to_vec(), "empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1".to_vec(), "old .xls"),
        (b"<!DOCTYPE html><title>Sign in</title>".to_vec(), "web page"),
        (stray_quote.into(), "line 2: a quote"),
        (format!("{stray_quote}\"Zoya\",9000000103,read\n").into(), "line 2: a quote"),
        (format!("phone,status\n{}", "9".repeat(2 << 20)).into(), "line 2: the row is over the limit"),
        (b"Phone,Phone,Status\n9000000101,9000000102,read".to_vec(), "could hold the phone"),
    ] {
        assert!(refusal(&bytes).contains(cause), "{}", refusal(&bytes));
    }
}
