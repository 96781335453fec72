//! Judging an audience, for the command and for the gateway alike.

use crate::{
    domain::{fact::Fact, preflight::Run},
    protocol::{
        Fault,
        audience::{Preflight, PreflightPage},
    },
    service::core::{Core, now},
};

/// Judges the next part of `run`. For threads outside the runtime.
pub fn judge(
    core: &Core,
    run: &mut Option<Run>,
    call: &Preflight,
    stores_consent: bool,
) -> Result<PreflightPage, Fault> {
    let (rates, now) = (&core.settings().rates, now());
    let run = match run {
        _ if call.first => run.insert(core.read_current(|book| Run::new(book, rates))?),
        Some(run) => run,
        None => return Err(Fault::Invalid("this preflight's first part never came; run it again".into())),
    };
    let judged = core.read_current(|book| run.judge(book, &call.rules, &call.rows, now))?;
    if stores_consent && !judged.consent.is_empty() {
        let stored = core.runtime.block_on(core.append(&Fact::Consent { people: judged.consent }));
        stored.map_err(|why| {
            Fault::Refused(format!("cannot store the rows' consent: {why}; see `holdover status`"))
        })?;
    }
    Ok(PreflightPage { advice: judged.advice, summary: run.summary(rates, now) })
}
