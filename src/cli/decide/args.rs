//! The options that the deciding commands share.

use crate::{cli::context::NoteArg, cli::parse, protocol::decide::Selection};

#[derive(Debug, clap::Args)]
#[group(id = "selection", required = true, multiple = true)]
pub struct SelectionArgs {
    /// Holds' ids, as `holdover held` lists them
    #[arg(value_name = "ID", value_parser = parse::not_blank)]
    ids: Vec<String>,
    /// The holds of this campaign
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
    /// Every open hold
    #[arg(long, conflicts_with_all = ["ids", "campaign"])]
    all: bool,
    /// The holds that match, such as "state:due country:IN"
    #[arg(long = "where", value_name = "FILTER", value_parser = parse::hold_filter)]
    filter: Option<String>,
}

impl SelectionArgs {
    pub fn limited_to(self, limit: Option<u64>) -> Selection {
        Selection { ids: self.ids, campaign: self.campaign, filter: self.filter.unwrap_or_default(), limit }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ConfirmArgs {
    /// Go ahead without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Show the preview and stop
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub note: NoteArg,
}
