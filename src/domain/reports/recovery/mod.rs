//! What the account's earlier retries say of the next ones.

mod chance;
mod history;

pub use chance::{ChanceModel, Forecast, Influence, Signal};
pub use history::{Advice, ENOUGH, HOURS_IN_BLOCK, RecoveryBy, RetryGroup, RetryHistory};
