//! Single rules, each shown by a short scripted case.

mod campaigns;
mod copies;
mod holds;
mod sending;
mod sending_hours;
