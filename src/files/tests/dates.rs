//! Dates, alone and as a column.

use super::*;

fn time(text: &str) -> Result<String, String> {
    read_time(text, &india().zone, None).map(|time| time.to_string()).map_err(|cause| cause.worded(FLAGS))
}

#[test]
fn the_usual_spellings_name_one_instant() {
    let spellings = "2026-11-18T12:00:00Z|2026-11-18 17:30|2026/11/18 17:30:00.250|2026-11-18T07:00:00-0500|\
                     2026-11-18 17:30:00 +05:30|2026-11-18 12:00:00 UTC|2026-11-18 17:30:00 IST|18/11/2026 17:30|\
                     11/18/26 5:30 PM|18.11.2026 17:30|Nov 18, 2026, 5:30\u{202f}pm|18 Nov 2026 17:30|\
                     18-Nov-26 05:30:00 p.m.|November 18th, 2026 at 5:30PM|Wed, 18 Nov 2026 12:00:00 GMT|\
                     Wed Nov 18 2026 17:30:00 GMT+0530 (India Standard Time)|18 de noviembre de 2026 17:30|\
                     1795003200|1795003200999|1795003200.0|46344.7291666667|46344,7291666667";
    for text in spellings.split('|') {
        assert_eq!(time(text).as_deref(), Ok("2026-11-18T12:00:00Z"), "{text}");
    }
    assert_eq!(time("Oct 1, 2026, 12:05 AM").unwrap(), "2026-09-30T18:35:00Z");
}

#[test]
fn an_unclear_hour_is_taken_as_late_as_it_can_be() {
    for text in ["2026-11-18", "20261118", "46344", "18 Nov 2026"] {
        assert_eq!(time(text).as_deref(), Ok("2026-11-18T18:29:59Z"), "{text}");
    }
    let repeated = read_time("2026-10-25 01:30", &TimeZone::get("Europe/London").unwrap(), None);
    assert_eq!(repeated.unwrap().to_string(), "2026-10-25T01:30:00Z");
}

#[test]
fn impossible_and_ambiguous_dates_are_refused() {
    for (text, cause) in [
        ("08/11/2026", "--date-order"),
        ("2026-11-18 07:00 EST", "--timezone"),
        ("31/02/2026", "not a date"),
        ("2026-11-18 25:00", "not a date"),
        ("17:30", "not a date"),
        ("1.795E+12", "not a date"),
        ("12", "not a date"),
    ] {
        assert!(time(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn one_clear_date_settles_the_order_of_a_column() {
    let file = |second: &str| format!("phone,Failed At\n9000000101,08/11/2026 11:00\n9000000102,{second}\n");
    assert_eq!(outcomes(source(file("13/11/2026 11:00")))[0], "+919000000101 Failed 2026-11-08T05:30:00Z");
    assert_eq!(outcomes(source(file("08/13/2026 11:00")))[0], "+919000000101 Failed 2026-08-11T05:30:00Z");
    assert!(
        refusal(file("09/11/2026")).contains("\"08/11/2026 11:00\" on line 2 could be day or month first")
    );
    assert!(refusal(file("13/11/2026\n9000000103,11/13/2026")).contains("on line 4 is month first"));
}

#[test]
fn a_header_can_name_the_zone() {
    for header in ["Failed At (UTC)", "failed_at_utc"] {
        let file = format!("phone,{header}\n9000000101,2026-11-08 11:00\n");
        assert_eq!(outcomes(source(file)), ["+919000000101 Failed 2026-11-08T11:00:00Z"]);
    }
}
