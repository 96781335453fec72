//! Importing a shop's orders.

use super::{CountryField, FIELD_NAMES, Form, FormProgress, Pager, open_input};
use crate::{
    client::orders::OrderTotals,
    files::{OrderFile, ReadOptions},
    tui::{
        session::ConsoleSession,
        ui::{Fields, Text, ok, warn},
    },
};

/// How many rejected rows are listed.
const REJECTED_SHOWN: usize = 10;

pub fn import_orders(session: &ConsoleSession) -> Form {
    let mut fields = Fields::default();
    let path = fields.add_input_path("File", "", "The shop's export, such as Shopify's or WooCommerce's.");
    let country = CountryField::add(&mut fields, session);
    Form::new("Import orders", "Import", move |fields, cx| {
        let path = fields.text(path);
        let reading = ReadOptions {
            country: country.read(fields, cx)?,
            zone: cx.session.zone().clone(),
            ..ReadOptions::default()
        };
        let currency = cx.session.welcome.currency.clone();
        let imported = cx.work(move |service| {
            let source = open_input(&path)?;
            let name = source.name().to_owned();
            let file = OrderFile::read(source, &reading, &currency)?;
            let mut totals = OrderTotals::default();
            totals.add(&name, &file, |orders| Ok(service.call(orders)?.already_known))?;
            let mut lines: Vec<Text> = vec![ok(totals.sentence(false))];
            lines.extend(
                file.rejected
                    .iter()
                    .chain(&file.unpriced)
                    .take(REJECTED_SHOWN)
                    .map(|row| warn(row.worded(FIELD_NAMES))),
            );
            Ok(lines)
        });
        Ok(FormProgress::after(imported, |lines, cx| {
            cx.close();
            cx.open(Pager::new("Orders", lines));
        }))
    })
    .saying("Buyers are left out of retries, and reports count what they spent. An order counts once.")
    .with_fields(fields)
}
