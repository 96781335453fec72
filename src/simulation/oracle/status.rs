//! Promise 8: what `status` says of sending is what the dispatcher does.

use super::OracleVerdict;
use crate::domain::{
    db::Db,
    records::{Lane, Wait},
    rules::{
        clock_skew::ClockTime,
        outlook::{Outlook, ServiceConditions},
        planner::Plan,
        routes::Routes,
    },
    types::Time,
};

/// Compares a plan with what `status` and `batches` would say at that moment.
pub fn check_status(db: &Db, lanes: &[(Lane, Time)], time: ClockTime, plan: &Plan) -> OracleVerdict {
    let stopped_by = (!time.is_right()).then_some(Wait::Clock);
    let shown = ServiceConditions {
        now: time.now,
        stopped_by,
        routes: Routes::for_all(db),
        planned: plan.waits.clone(),
    };
    if shown.is_halted(db, lanes) && plan.intents.iter().any(|intent| !intent.resend) {
        return Err("promise 8: a retry leaves while the status says halted".into());
    }
    for batch in shown.of_batches(db, lanes) {
        let leaves = plan.intents.iter().any(|intent| intent.batch == batch.batch);
        let is_asking_meta =
            plan.waits.iter().any(|(lane, wait)| lane.batch == batch.batch && *wait == Wait::Queued);
        match batch.outlook {
            Outlook::Sending if !(plan.busy || is_asking_meta) => {
                return Err("promise 8: a due row does not leave, and no reason is stated".into());
            }
            Outlook::Sending => {}
            other if leaves => {
                return Err(format!("promise 8: a row leaves a batch that is shown as {other:?}"));
            }
            _ => {}
        }
    }
    Ok(())
}
