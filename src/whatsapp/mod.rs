//! Meta's and the relays' wire formats, signatures, and the Graph client.

pub mod signature;
