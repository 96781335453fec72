//! Importing a shop's orders.

use serde::Serialize;

use crate::{
    files::OrderFile,
    protocol::{
        Fault,
        intake::{CHUNK, ImportOrders},
    },
    text::{count, counted},
};

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct OrderTotals {
    /// These include the ones already known. An order's line items count once.
    pub imported: u64,
    pub already_known: u64,
    pub cancelled: u64,
    pub rejected: u64,
}

impl OrderTotals {
    /// Counts a file's orders, and passes them to `send`, which returns how many were known already.
    pub fn add(
        &mut self,
        name: &str,
        file: &OrderFile,
        mut send: impl FnMut(ImportOrders) -> Result<u64, Fault>,
    ) -> Result<(), Fault> {
        let (cancelled, placed): (Vec<_>, Vec<_>) =
            file.orders.iter().cloned().partition(|order| order.cancelled);
        self.rejected += file.rejected.len() as u64;
        self.cancelled += cancelled.len() as u64;
        self.imported += placed.len() as u64;
        for orders in placed.chunks(CHUNK).chain(cancelled.chunks(CHUNK)) {
            self.already_known += send(ImportOrders { source: name.into(), orders: orders.to_vec() })?;
        }
        Ok(())
    }

    pub fn sentence(&self, is_dry_run: bool) -> String {
        let verb = if is_dry_run { "Would import" } else { "Imported" };
        let mut sentence = format!("{verb} {}", counted(self.imported, "order", "orders"));
        for (number, what) in [
            (self.already_known, "known before and now brought up to date"),
            (self.cancelled, "cancelled"),
            (self.rejected, "rejected"),
        ] {
            if number > 0 {
                sentence += &format!(", {} {what}", count(number));
            }
        }
        sentence + "."
    }
}
