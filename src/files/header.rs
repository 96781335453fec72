//! Tells a table's header and data from the titles, totals and remarks that people put around them.

use super::{cell::key, phone::looks_like_address, row::TableRow};

/// The header is searched for in this many filled rows from the top.
pub(super) const SEARCH_ROWS: usize = 60;

/// Where a table begins among the filled rows at the top of a file. Better evidence compares greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TableStart {
    /// A list with no header, whose numbers are in `column`.
    Data {
        width: usize,
        row: usize,
        column: usize,
    },
    Header {
        width: usize,
        row: usize,
    },
}

impl TableStart {
    pub fn width(self) -> usize {
        match self {
            Self::Data { width, .. } | Self::Header { width, .. } => width,
        }
    }
}

/// Finds where the table starts. The header is the widest row above the data with a cell that
/// `is_key_header`.
pub(super) fn find(rows: &[TableRow], is_key_header: &dyn Fn(&str) -> bool) -> Option<TableStart> {
    let rows = &rows[..rows.len().min(SEARCH_ROWS)];
    let mut best: Option<TableStart> = None;
    for (index, row) in rows.iter().enumerate() {
        let width = row.filled().count();
        if row.filled().any(looks_like_address) {
            // Above the header, a narrower `Phone number, +91…` names the sender.
            if best.is_some_and(|best| best.width() > 1 || width == 1) {
                break;
            }
        } else if is_header(row, &rows[index + 1..], is_key_header)
            && best.is_none_or(|best| width > best.width())
        {
            best = Some(TableStart::Header { width, row: index });
        }
    }
    best.or_else(|| headerless(rows))
}

/// A data row may say `Mobile` too, but then the numbers below it are in another column.
fn is_header(row: &TableRow, below: &[TableRow], is_key_header: &dyn Fn(&str) -> bool) -> bool {
    let mut key_columns = (0..row.width()).filter(|column| is_key_header(row.get(*column))).peekable();
    let has_figures = |column: usize| below.iter().any(|row| row.get(column).chars().any(char::is_numeric));
    let repeats_below = |column: usize| below.iter().any(|other| other.get(column) == row.get(column));
    let is_data = row.filled().any(|cell| cell.contains('@') && cell.contains('.') && !cell.contains(' '));
    let has_numbers_elsewhere =
        || below.iter().any(|row| row.filled().any(|cell| cell.starts_with('+') && looks_like_address(cell)));
    key_columns.peek().is_some()
        && !is_data
        && key_columns
            .any(|column| has_figures(column) || !(repeats_below(column) || has_numbers_elsewhere()))
}

/// Finds the start of a list that has no header, and one column of phone numbers.
fn headerless(rows: &[TableRow]) -> Option<TableStart> {
    let first = rows.iter().position(|row| row.filled().any(looks_like_address))?;
    let width = rows[first].filled().count();
    let mut columns = rows[first].cells().enumerate().filter(|(_, cell)| looks_like_address(cell));
    let (column, _) = columns.next()?;
    // Under a header that we don't know, the digits could as well be order numbers.
    let has_header = rows[..first].iter().any(|row| row.filled().count() > 1);
    if has_header || columns.next().is_some() {
        return None;
    }
    // A mistyped first number is a row to reject, not a title to pass over.
    let is_figures = |row: &&TableRow| row.get(column).starts_with(|c: char| c == '+' || c.is_numeric());
    let row = first - rows[..first].iter().rev().take_while(is_figures).count();
    Some(TableStart::Data { width, row, column })
}

/// Returns whether a row is a total, a comment or a closing line. `phone` is its cell in the phone column.
pub(super) fn is_decoration(row: &TableRow, phone: &str) -> bool {
    const SUMS: [&str; 4] = ["total", "totals", "grandtotal", "subtotal"];
    const COUNTS: [&str; 5] = ["sum", "count", "totalrows", "totalrecords", "totalcount"];
    const CLOSINGS: [&str; 7] = ["total", "generated", "exported", "downloaded", "endof", "page", "report"];
    if phone.starts_with('+') {
        return false;
    }
    let first = row.filled().next().unwrap_or_default();
    let words = key(first);
    // A spreadsheet will add up phone numbers too, so these rows are totals whatever their phone cell holds.
    if SUMS.contains(&words.as_str()) {
        return true;
    }
    let label = words.trim_end_matches(|c: char| c.is_ascii_digit());
    let alone = || row.filled().nth(1).is_none();
    let is_rule = |cell: &str| cell.len() > 2 && cell.chars().all(|c| matches!(c, '-' | '=' | ':' | '+'));
    let seems_so = SUMS.contains(&label)
        || COUNTS.contains(&label)
        || first.starts_with("```")
        || (alone() && (first.starts_with("# ") || CLOSINGS.iter().any(|word| words.starts_with(word))))
        || row.filled().all(is_rule);
    seems_so && !looks_like_address(phone)
}
