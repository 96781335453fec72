//! `holdover account`

use super::{
    Context, Result,
    format::{self, Clock},
    output::{self, Columns},
};
use crate::{
    domain::text::{count, counted},
    protocol::status::{Account, GetAccounts},
};

pub fn run(context: &Context) -> Result {
    let mut client = context.connect()?;
    let business = client.call(GetAccounts)?;
    if context.json {
        return output::json(&business);
    }
    let clock = Clock::of(&client);
    let limit = business.daily_limit.map(|limit| format!("{} people", count(limit)));
    let reached = counted(business.reached_last_24h, "person", "people");
    output::lines(format::facts([
        ("Daily limit", limit.or(Some("none that Meta has told us of".into()))),
        ("Last 24 h", Some(format!("about {reached}, by the sends that Holdover saw"))),
    ]))?;
    if business.accounts.is_empty() {
        output::remark("No account is known yet. List yours in meta.waba_ids.");
    }
    output::lines(business.accounts.iter().flat_map(|account| describe(account, &clock)))
}

fn describe(account: &Account, clock: &Clock) -> Vec<String> {
    let good = account.standing.is_empty().then(|| "No warning or restriction is known.".to_owned());
    let numbers = account.numbers.iter().map(|number| {
        let quality = number.quality.as_deref().unwrap_or("unknown");
        [
            format!("Number {}", number.id),
            format::or_dash(number.display.as_ref()),
            format!("quality {quality}"),
        ]
    });
    let notices = account.alerts.iter().map(|(at, text)| format!("{}  {text}", clock.local(*at)));
    let lines =
        good.into_iter().chain(format::problems(&account.standing)).chain(Columns::new().align(numbers));
    format::titled(&format!("Account {}", account.waba_id), lines.chain(notices))
}
