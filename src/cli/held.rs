//! `holdover held`

use serde_json::json;

use super::{
    Context, Result,
    format::{self, FactList, LocalClock, PagedTable},
    output, parse,
};
use crate::{
    client::holds,
    protocol::{
        client::Client,
        holds::{GetHold, HoldDetail, HoldRow, ListHolds, Start},
    },
    text::counted,
};

const PAGE: usize = 1000;
/// The headings of [`cells`].
pub const HEADING: [&str; 6] = ["RECIPIENT", "CAMPAIGN", "STATE", "REASON", "RETRY", "ID"];

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Show this one hold in full
    #[arg(conflicts_with_all = ["campaign", "state", "filter"])]
    id: Option<String>,
    /// Only this campaign
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
    /// Only this state, or `due`, `open`, `closed` or `any`
    #[arg(long, value_parser = state_filter)]
    state: Option<String>,
    /// Only holds that match, such as "country:IN !reason:opted_out"
    #[arg(long = "where", value_name = "FILTER", value_parser = parse::hold_filter)]
    filter: Option<String>,
}

fn state_filter(state: &str) -> std::result::Result<String, String> {
    parse::hold_filter(&format!("state:\"{state}\""))
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let Some(id) = args.id else { return list(args, &mut client, context.json) };
    let detail = client.call(GetHold { id })?;
    if !context.json {
        return output::lines(describe(&detail, &LocalClock::of(&client)));
    }
    // The row's fields stand at the top, as they do in a listing.
    output::json(&output::merge(json!(detail.row), json!(detail), "row"))
}

fn list(args: Args, client: &mut Client, json: bool) -> Result {
    let clock = LocalClock::of(client);
    let filter = [args.state, args.filter].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut request = ListHolds { campaign: args.campaign, filter, limit: PAGE, ..ListHolds::default() };
    let mut table = PagedTable::new(HEADING);
    let mut listed = 0;
    loop {
        let page = client.call(request.clone())?;
        if json {
            output::json_lines(&page.rows)?;
        } else {
            output::lines(table.page(page.rows.iter().map(|row| cells(row, &clock))))?;
        }
        listed += page.rows.len() as u64;
        let Some(next) = page.next else { break };
        request.start = Start::After(next);
    }
    if json {
        return Ok(());
    }
    if listed > 0 {
        output::remark(counted(listed, "hold", "holds"));
    } else if request.filter.is_empty() && request.campaign.is_none() {
        output::remark("No open holds. `--state any` adds the closed ones.");
    } else {
        output::remark("No holds match. `holdover report` lists the campaigns; closed holds need --state.");
    }
    Ok(())
}

/// Returns a hold's row in a listing.
pub fn cells(row: &HoldRow, clock: &LocalClock) -> [String; 6] {
    let retry = match holds::next_send(row) {
        Some(next) if next.at <= clock.now => "due".into(),
        Some(next) => clock.distance(next.at),
        None => "-".into(),
    };
    [
        format::person(row.recipient.as_ref()),
        row.campaign.clone(),
        holds::state(row).into(),
        if holds::is_by_file(row) { row.explanation.clone() } else { format::or_dash(row.reason.as_ref()) },
        retry,
        row.id.clone(),
    ]
}

fn describe(detail: &HoldDetail, clock: &LocalClock) -> Vec<String> {
    let row = &detail.row;
    let mut facts = FactList::default();
    facts.add("Hold", &row.id);
    facts.add("Recipient", format::person(row.recipient.as_ref()));
    facts.add("Campaign", &row.campaign);
    facts.add_optional("Template", row.template.as_ref());
    facts.add_optional("From", holds::sender(row));
    facts.add("State", format!("{}: {}", holds::state(row), row.explanation));
    facts.add_optional("Chance", detail.chance.as_ref());
    facts.add("Capped", clock.time_and_distance(row.capped_at));
    if let Some(next) = holds::next_send(row) {
        facts.add(next.label, clock.time_and_distance(next.at));
    }
    facts.add("Offer ends", clock.time_and_distance(row.expires_at));
    facts.add_optional("Approved by", row.approved_by.as_ref());
    facts.add_optional("Batch", row.batch);
    facts.add_optional("Their reply", row.reply.as_ref());
    facts.add_optional("Reply until", row.window_until.map(|at| clock.time_and_distance(at)));
    facts.add("Retry", possibility(detail.cannot_retry.as_deref()));
    facts.add("Re-send", possibility(detail.cannot_resend.as_deref()));

    let mut lines = facts.lines();
    if let Some(message) = &detail.message {
        lines.extend(format::titled("Message", format::message(message)));
    }
    lines.extend(format::titled("Notes", detail.notes.clone()));
    lines.extend(clock.timeline(&detail.timeline));
    lines
}

fn possibility(why_not: Option<&str>) -> String {
    why_not.map_or_else(|| "possible".into(), |why| format!("no: {why}"))
}
