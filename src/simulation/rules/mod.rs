//! Single rules, each shown by a short scripted case.

mod archive;
mod campaigns;
mod clock;
mod consent;
mod content;
mod copies;
mod holds;
mod people;
mod sending;
mod sending_hours;
