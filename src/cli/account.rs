//! `holdover account`

use super::{
    Context, Result,
    format::{self, FactList, LocalClock},
    output,
};
use crate::{
    domain::records::FIRST_BRAND,
    protocol::status::{AccountRow, GetAccounts},
    text::{count, counted},
};

pub fn run(context: &Context) -> Result {
    let mut client = context.connect()?;
    let business = client.call(GetAccounts)?;
    if context.json {
        return output::json(&business);
    }
    let clock = LocalClock::of(&client);
    let limit = business.daily_limit.map(|limit| format!("{} people", count(limit)));
    let reached = counted(business.reached_last_24h, "person", "people");
    let mut facts = FactList::default();
    facts.add("Daily limit", limit.as_deref().unwrap_or("none that Meta has told us of"));
    facts.add("Last 24 h", format!("about {reached}, by the sends that Holdover saw"));
    output::lines(facts.lines())?;
    if business.accounts.is_empty() {
        output::remark("No account is known yet. List yours in meta.waba_ids.");
    }
    output::lines(business.accounts.iter().flat_map(|account| describe(account, &clock)))
}

fn describe(account: &AccountRow, clock: &LocalClock) -> Vec<String> {
    let mut lines = format::problems(&account.standing);
    if lines.is_empty() {
        lines.push("No warning or restriction is known.".into());
    }
    let numbers = account.numbers.iter().map(|number| {
        let quality = number.quality.as_deref().unwrap_or("unknown");
        [
            format!("Number {}", number.id),
            format::or_dash(number.display.as_ref()),
            format!("quality {quality}"),
        ]
    });
    lines.extend(format::table(numbers));
    for (at, text) in &account.alerts {
        lines.push(format!("{}  {text}", clock.local(*at)));
    }
    lines.extend(account.daily_limit.map(|limit| format!("Its daily limit is {} people.", count(limit))));
    let brand =
        if account.account == FIRST_BRAND { String::new() } else { format!(" ({})", account.account) };
    format::titled(&format!("Account {}{brand}", account.waba_id), lines)
}
