//! Times on the command line.

use jiff::Timestamp;

use crate::domain::time::Time;
pub use crate::domain::when::When;

/// This machine's clock, which is the service's too.
pub fn now() -> Time {
    Timestamp::now().into()
}
