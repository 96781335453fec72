//! Keeping one-time passcodes out of the journal.

use super::state_access::StateReader;
use crate::{
    domain::{records::BusinessSend, rules::gateway_guard},
    whatsapp::passcode,
};

/// Removes the passcodes from sends that a backend or a file reports. When the state cannot be
/// read, each template's category counts as unknown.
pub fn drop_passcodes(state: &StateReader, sends: &mut [BusinessSend]) {
    let categories = state
        .read_stale(|db| sends.iter().map(|send| gateway_guard::category(db, send)).collect())
        .unwrap_or_else(|_| vec![None; sends.len()]);
    for (send, category) in sends.iter_mut().zip(categories) {
        passcode::scrub_registered(send, category);
    }
}
