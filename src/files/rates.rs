//! The user's own table of prices.

use super::{
    cell::key, date::WrittenTime, error::FileError, header::is_decoration, input::InputFile, table::RawTable,
    workbook::is_workbook,
};
use crate::domain::types::rates::{COLUMNS, RateRow};

/// Reads a table of prices. The columns may come in any order, among others. Rows that start with `#` are
/// remarks.
pub fn read_rates(source: InputFile) -> Result<Vec<RateRow>, FileError> {
    // A workbook leaves out the empty cells at a row's end.
    let may_be_short = is_workbook(source.head());
    let mut table = RawTable::open(source, None, &|header| key(header) == "market")?;
    let name = table.name.clone();
    let refuse = |why: String| FileError::new(&name, why);
    let mut places = [0; COLUMNS.len()];
    for (place, column) in places.iter_mut().zip(COLUMNS) {
        let found: Vec<usize> =
            (0..table.headers.len()).filter(|&at| key(&table.headers[at]) == column).collect();
        let [only] = found[..] else {
            let columns = COLUMNS.join(", ");
            return Err(refuse(format!("it needs one column named {column}. The columns are {columns}")));
        };
        *place = only;
    }
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        if row.get(0).starts_with('#') || is_decoration(&row, "") {
            continue;
        }
        // A price with a decimal comma shifts the cells after it into the wrong columns.
        if row.width() > table.header_width || (row.width() < table.headers.len() && !may_be_short) {
            let cure = "Give every column a cell, and write prices with a point";
            return Err(refuse(format!(
                "line {} has {} cells, unlike the header. {cure}",
                row.line,
                row.width()
            )));
        }
        let mut cells = places.map(|place| row.get(place).to_owned());
        let [from, ..] = &mut cells;
        // A spreadsheet rewrites dates in its own form. Rates start on the first of a month, which settles
        // the order of day and month. Any other date is left for the rules to refuse.
        if let Some(date) = WrittenTime::read(from).and_then(|written| written.first_of_month()) {
            *from = date.to_string();
        }
        rows.push(RateRow { line: row.line, cells });
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::{Category, Country, Rates};
    use crate::files::tests::FLAGS;

    fn marketing_price(bytes: &[u8]) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let rows = InputFile::open(file.path()).and_then(read_rates).map_err(|error| error.worded(FLAGS))?;
        let brazil = Country::parse("BR").unwrap();
        let at = "2027-02-01T00:00:00Z".parse().unwrap();
        Ok(Rates::new("INR", Some(&rows))?.price(brazil, Category::Marketing, at).unwrap().to_string())
    }

    #[test]
    fn rates_are_read_as_spreadsheets_save_them() {
        let plain = format!("# ours, from the invoice\n{}\n2027-01-01,INR,BR,5.25,,\n", COLUMNS.join(","));
        let wide: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let european = "Rates 2027;;;;;;;\r\nMarket;Note;From;Currency;Utility;Marketing;Authentication;\r\n\
                        BR;new;2027-01-01;INR;0,65;5,25;;\r\n;;;;;;;\r\n";
        for file in [plain.as_bytes(), &wide, european.as_bytes()] {
            assert_eq!(marketing_price(file).as_deref(), Ok("5.25"));
        }
    }

    #[test]
    fn a_start_is_read_as_spreadsheets_write_dates() {
        let file = |from: &str| {
            format!("{}\n2027-01-01,INR,BR,4,,\n{from},INR,BR,5.25,,\nTotal,,,9.25,,\n", COLUMNS.join(","))
        };
        for from in ["01/02/2027", "2/1/2027", "01.02.2027", "2027/02/01", "1 Feb 2027", "46419"] {
            assert_eq!(marketing_price(file(from).as_bytes()).as_deref(), Ok("5.25"), "{from}");
        }
        for from in ["02/03/2027", "2027-01-02", "2 Jan 2027"] {
            assert!(marketing_price(file(from).as_bytes()).is_err(), "{from}");
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        let header = COLUMNS.join(",");
        for (file, why) in [
            (format!("{header}\n2027-01-01,INR,BR,5,25,,\n"), "line 2 has 7 cells"),
            (format!("{header}\n2027-01-01,INR,BR,#N/A,,\n"), "is not a price"),
            (format!("{header}\n2027-01-01,INR,BR,\"1,250\",,\n"), "\"1,250\" is not a price"),
            (format!("{header}\n2027-01-01,INR,BR,5,25\n"), "line 2 has 5 cells"),
            (format!("{header},utility\n2027-01-01,INR,BR,5,,,\n"), "one column named utility"),
        ] {
            assert!(marketing_price(file.as_bytes()).unwrap_err().contains(why), "{file}");
        }
    }
}
