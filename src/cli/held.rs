//! `holdover held`

use serde_json::json;

use super::{
    Context, Result,
    format::{self, Clock},
    output::{self, Columns},
    parse,
};
use crate::{
    domain::{state::State, text::counted, time::Time},
    protocol::{
        client::Client,
        holds::{GetHold, HoldDetail, HoldRow, ListHolds, Start},
    },
};

const PAGE: usize = 1000;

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
        return output::lines(describe(&detail, &Clock::of(&client)));
    }
    // The row's fields stand at the top, as they do in a listing.
    let mut object = json!(detail.row);
    let rest = json!(detail);
    for (key, value) in rest.as_object().into_iter().flatten().filter(|(key, _)| *key != "row") {
        object[key] = value.clone();
    }
    output::json(&object)
}

fn list(args: Args, client: &mut Client, json: bool) -> Result {
    let clock = Clock::of(client);
    let filter = [args.state, args.filter].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let mut request = ListHolds { campaign: args.campaign, filter, limit: PAGE, ..ListHolds::default() };
    let (mut columns, mut listed) = (Columns::new(), 0);
    loop {
        let page = client.call(request.clone())?;
        if json {
            output::json_lines(&page.rows)?;
        } else if !page.rows.is_empty() {
            let heading = (listed == 0).then(heading);
            output::lines(
                columns.align(heading.into_iter().chain(page.rows.iter().map(|row| cells(row, &clock)))),
            )?;
        }
        listed += page.rows.len() as u64;
        let Some(next) = page.next else { break };
        request.start = Start::After(next);
    }
    match listed {
        _ if json => {}
        0 if request.filter.is_empty() && request.campaign.is_none() => {
            output::remark("No open holds. `--state any` adds the closed ones.")
        }
        0 => output::remark(
            "No holds match. `holdover report` lists the campaigns; closed holds need --state.",
        ),
        _ => output::remark(counted(listed, "hold", "holds")),
    }
    Ok(())
}

pub fn heading() -> [String; 6] {
    ["RECIPIENT", "CAMPAIGN", "STATE", "REASON", "RETRY", "ID"].map(String::from)
}

pub fn cells(row: &HoldRow, clock: &Clock) -> [String; 6] {
    let retry = next_attempt(row).map(|at| if at <= clock.now { "due".into() } else { clock.distance(at) });
    [
        format::person(row.recipient.as_ref()),
        row.campaign.clone(),
        row.state.to_string(),
        format::or_dash(row.reason.as_ref()),
        format::or_dash(retry),
        row.id.clone(),
    ]
}

fn next_attempt(row: &HoldRow) -> Option<Time> {
    match row.state {
        State::Held => Some(row.retry_at),
        State::Approved => row.leaves_at,
        _ => None,
    }
}

fn describe(detail: &HoldDetail, clock: &Clock) -> Vec<String> {
    let row = &detail.row;
    let allowed = |refusal: &Option<String>| {
        Some(refusal.as_ref().map_or("possible".into(), |why| format!("no: {why}")))
    };
    let facts = format::facts([
        ("Hold", Some(row.id.clone())),
        ("Recipient", Some(format::person(row.recipient.as_ref()))),
        ("Campaign", Some(row.campaign.clone())),
        ("Template", row.template.clone()),
        ("State", Some(format!("{}: {}", row.state, row.explanation))),
        ("Capped", Some(clock.both(row.capped_at))),
        (
            if row.state == State::Approved { "Leaves" } else { "Due" },
            next_attempt(row).map(|at| clock.both(at)),
        ),
        ("Offer ends", Some(clock.both(row.expires_at))),
        ("Approved by", row.approved_by.clone()),
        ("Batch", row.batch.map(|batch| batch.to_string())),
        ("Their reply", row.reply.clone()),
        ("Reply until", row.window_until.map(|at| clock.both(at))),
        ("Retry", allowed(&detail.cannot_retry)),
        ("Re-send", allowed(&detail.cannot_resend)),
    ]);
    let message = format::titled("Message", detail.message.iter().flat_map(format::message));
    [facts, message, format::titled("Notes", detail.notes.clone()), clock.timeline(&detail.timeline)].concat()
}
