//! Reads a shop's export of its orders. Shopify and WooCommerce give each line item a row of its own.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{
    FileError, FileLayout, FileOption, InputFile, ReadOptions, Rejected, amount::WrittenAmount,
    explanation::Explanation, fields::ColumnField, people_table::PeopleTable, row::TableRow,
};
use crate::{
    domain::{
        records::Order,
        types::{Currency, Micros, Money},
    },
    files::error::quoted,
};

const FIELDS: [ColumnField; 6] = [
    ColumnField::OrderId,
    ColumnField::OrderedAt,
    ColumnField::Amount,
    ColumnField::Currency,
    ColumnField::OrderStatus,
    ColumnField::CancelledAt,
];
/// An order in one of these states brought no money.
const CALLED_OFF: [&str; 7] =
    ["cancelled", "canceled", "voided", "failed", "refunded", "trash", "checkout-draft"];

pub struct OrderFile {
    pub orders: Vec<Order>,
    pub rejected: Vec<Rejected>,
    /// These rows are among the orders, with no amount. Their buyers must still be left out of retries.
    pub unpriced: Vec<Rejected>,
    pub layout: FileLayout,
}

impl OrderFile {
    /// Amounts that name no currency are taken to be in `own_currency`.
    pub fn read(source: InputFile, options: &ReadOptions, own_currency: &str) -> Result<Self, FileError> {
        let mut table = PeopleTable::open(source, &FIELDS, options)?;
        for field in [ColumnField::OrderId, ColumnField::OrderedAt] {
            if table.mapping.first(field).is_none() {
                let cause = Explanation::new(format!("found no column for {}. Name it with ", field.name()));
                let cause = cause.option(FileOption::Columns).text(format!(" {}=COLUMN", field.name()));
                return Err(FileError::new(&table.table.name, cause));
            }
        }
        table.infer_date_order(&[ColumnField::OrderedAt])?;
        let mut by_id: IndexMap<String, Result<Order, Rejected>, FxBuildHasher> = IndexMap::default();
        let mut rejected = Vec::new();
        let mut unpriced = Vec::new();
        while let Some(row) = table.next_row()? {
            let id = table.cell(&row, ColumnField::OrderId).trim_start_matches('#');
            if id.is_empty() {
                rejected.push(Rejected { line: row.line, cause: "the row has no order id".into() });
                continue;
            }
            if let Err(cause) = read_total(&table, &row, own_currency) {
                unpriced.push(Rejected { line: row.line, cause });
            }
            // An order's first readable row speaks for it. Its other line items repeat that, or are blank.
            let order = || {
                read_order(&table, &row, id, own_currency).map_err(|cause| Rejected { line: row.line, cause })
            };
            let known = by_id.entry(id.to_owned()).or_insert_with(order);
            if known.is_err()
                && let Ok(order) = order()
            {
                *known = Ok(order);
            }
        }
        let orders = by_id
            .into_values()
            .filter_map(|order| order.map_err(|fault| rejected.push(fault)).ok())
            .collect();
        Ok(Self { orders, rejected, unpriced, layout: table.layout() })
    }
}

fn read_order(
    table: &PeopleTable,
    row: &TableRow,
    id: &str,
    own_currency: &str,
) -> Result<Order, Explanation> {
    let status = table.cell(row, ColumnField::OrderStatus).to_lowercase();
    let is_called_off = CALLED_OFF.contains(&status.trim_start_matches("wc-"));
    Ok(Order {
        id: id.to_owned(),
        who: Some(table.any_address(row)?),
        message_id: None,
        campaign: None,
        at: Some(table.time(row, ColumnField::OrderedAt)?.ok_or("the order has no time")?),
        total: read_total(table, row, own_currency).unwrap_or_default(),
        cancelled: is_called_off || !table.cell(row, ColumnField::CancelledAt).is_empty(),
    })
}

fn read_total(table: &PeopleTable, row: &TableRow, own_currency: &str) -> Result<Option<Money>, Explanation> {
    let cell = table.cell(row, ColumnField::Amount);
    if cell.is_empty() {
        return Ok(None);
    }
    let not_an_amount =
        || Explanation::from(format!("{} is not an amount; write it like 1200.50", quoted(cell)));
    let written = WrittenAmount::read(cell).ok_or_else(not_an_amount)?;
    let micros = Micros::of(written.number).ok_or_else(not_an_amount)?;
    // A `$` is not the sign of a rupee account, and nothing says whose dollar it is.
    let has_a_known_sign = ["INR", "EUR", "GBP", "BRL", "IDR"].contains(&own_currency);
    let assumed = Currency::parse(own_currency).filter(|_| !(written.has_vague_sign && has_a_known_sign));
    let currency = Currency::parse(table.cell(row, ColumnField::Currency)).or(written.currency).or(assumed);
    Ok(currency.map(|currency| Money { currency, micros }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(csv: &str) -> (Vec<String>, usize) {
        let file = OrderFile::read(crate::files::tests::source(csv), &ReadOptions::default(), "INR").unwrap();
        let gist = |order: &Order| format!("{} {} {}", order.id, order.total.unwrap(), order.cancelled);
        (file.orders.iter().map(gist).collect(), file.rejected.len())
    }

    #[test]
    fn shopifys_line_items_are_one_order() {
        let csv = "Name,Email,Financial Status,Currency,Subtotal,Total,Created at,Lineitem name,Billing Phone,Cancelled at,Phone,Id\n\
            #1001,a@example.com,paid,INR,1000,1200.50,2026-12-20 10:00:00 +0530,Tea,+919800000001,,,55001\n\
            #1001,a@example.com,,,,,2026-12-20 10:00:00 +0530,Pot,,,,\n\
            #1002,b@example.com,paid,USD,9,10,2026-12-20 11:00:00 +0530,Tea,,2026-12-21 09:00:00 +0530,+919800000002,55002\n\
            #1003,c@example.com,paid,INR,9,10,2026-12-20 11:00:00 +0530,Tea,,,,55003\n";
        assert_eq!(read(csv), (vec!["1001 ₹1,200.50 false".into(), "1002 $10.00 true".into()], 1));
    }

    #[test]
    fn woocommerces_repeated_totals_count_once() {
        let csv = "Order Number,Order Status,Order Date,Name,Phone (Billing),Order Total Amount,Item Name,Item Cost\n\
            71,Completed,2026-12-20 10:00,Meera,+919800000001,900,Tea,400\n\
            71,Completed,2026-12-20 10:00,Meera,+919800000001,900,Pot,500\n\
            72,Failed,2026-12-20 10:05,Meera,+919800000001,900,Tea,900\n";
        assert_eq!(read(csv), (vec!["71 ₹900.00 false".into(), "72 ₹900.00 true".into()], 0));
    }
}
