//! `import --dry-run`, which needs no service.

use std::fs::{self, File};

use serde_json::json;

use crate::rig::{CommandOutput, holdover};

const REPORT: &str = "\u{feff}Diwali report;;\r\n\r\nNAME;Mobile Number;Failure Reason\r\n\
                      Asha;098000 00001;131049\r\nZoya;9.19877E+11;131049\r\n";

/// The file is both `report.csv` and standard input.
fn dry_run(content: &str, args: &[&str]) -> CommandOutput {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("report.csv");
    fs::write(&path, content).unwrap();
    let mut command = holdover(home.path());
    command.args(["import", "--dry-run", "--socket", "absent.sock", "--country", "IN"]).args(args);
    CommandOutput::of(command.stdin(File::open(path).unwrap()))
}

#[test]
fn a_dry_run_shows_the_mapping_and_each_rejected_line() {
    dry_run(REPORT, &["report.csv"])
        .ok()
        .says("= Mobile Number")
        .says("line 5: \"9.19877E+11\" was shortened by a spreadsheet")
        .says("Would import 1 row, 1 rejected.");
}

#[test]
fn json_gives_the_rows_of_standard_input_and_then_the_totals() {
    let rows = dry_run(REPORT, &["-", "--json"]).ok().rows();
    let asha = json!({"recipient": "+919800000001", "outcome": {"failed": 131049}, "data": {"name": "Asha"}});
    assert_eq!((&rows[0], &rows[1]["line"]), (&asha, &json!(5)));
    assert_eq!((&rows[2]["imported"], &rows[2]["rejected"]), (&json!(1), &json!(1)));
}

#[test]
fn a_file_that_gives_nothing_fails_and_says_why() {
    dry_run("phone,status\n", &["-"]).exits(1).says("no rows");
    dry_run("phone,status\n12,read\n", &["-"]).exits(2).says("every row was rejected");
    dry_run(REPORT, &["report.csv", "missing.csv"]).exits(2).says("missing.csv: cannot open");
    dry_run(REPORT, &["-", "--finished-at", "2999-01-01"]).exits(2).says("in the future");
    dry_run(r#"{"request":{}}"#, &["-", "--outcome", "capped"]).exits(2).says("only for reports");
}
