//! Promises 2 and 7: only what an operator approved is sent, and only to the person it was meant for.

use super::{Case, OracleVerdict, consent, require};
use crate::{
    domain::records::ApprovedRow,
    simulation::{
        ledger::{InputMeaning, Route, spelling},
        oracle::TakenCall,
    },
};

pub(super) fn check(case: &Case) -> OracleVerdict {
    reaches_the_right_person(case)?;
    keeps_to_its_standing_limits(case)?;
    let (approved_at, row) = find_row(case).ok_or("2: nobody approved this message to this address")?;
    // The batch's id is the record that followed its preview.
    let shown_at = u64::from(u32::from_be_bytes(case.call.batch.0));
    for input in case.everything.iter().filter(|input| input.record >= shown_at) {
        match &input.meaning {
            InputMeaning::Withdrew(messages) if input.record > approved_at => {
                require(!messages.contains(&row.message), "2: its approval was taken back")?;
            }
            InputMeaning::TemplateChanged(name) if input.sender == Some(case.message.sender) => {
                require(
                    case.message.template["name"] != *name,
                    "2: the template changed after it was shown",
                )?;
            }
            InputMeaning::Preference { .. }
            | InputMeaning::Failed { code: 131050, .. }
            | InputMeaning::Wrote { .. }
                if input.record > approved_at =>
            {
                require(
                    !consent::had_asked_to_stop(case, input.record + 1),
                    "2: a stop had voided its approval",
                )?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn keeps_to_its_standing_limits(case: &Case) -> OracleVerdict {
    let terms = case.everything.iter().find_map(|input| match &input.meaning {
        InputMeaning::Approved(approved) if approved.batch == case.call.batch => Some(&approved.terms),
        _ => None,
    });
    let Some((standing, budget)) = terms.and_then(|terms| terms.standing.as_ref().zip(terms.budget)) else {
        return Ok(());
    };
    require(
        case.message.template["name"] == standing.template,
        "2: not the template that the approval stands for",
    )?;
    let has_failed = |call: &&TakenCall| {
        let mut about_it = case.everything.iter().filter(|input| input.is_about(&call.message));
        about_it.any(|input| matches!(input.meaning, InputMeaning::Failed { .. }))
    };
    let earlier = case
        .world
        .ledger
        .taken
        .iter()
        .filter(|call| call.batch == case.call.batch && call.record < case.call.record);
    let paid_for = earlier.filter(|call| !has_failed(call)).count() + 1;
    require(paid_for as f64 <= budget.micros.as_f64(), "2: delivered and in flight, they pass the budget")
}

fn reaches_the_right_person(case: &Case) -> OracleVerdict {
    let to = spelling(&case.message.to.to_string());
    let mut theirs = case.everything.iter().filter(|input| input.customer == Some(case.message.customer));
    require(theirs.clone().any(|input| input.names.contains(&to)), "7: sent to someone else's address")?;
    let has_left = theirs.any(|input| matches!(&input.meaning, InputMeaning::Left(old) if old.contains(&to)));
    require(!has_left, "7: sent to a number that the person had left")?;
    require(case.message.sender == case.call.original.sender, "2: sent from another number")
}

/// Returns the record of the call's approval, and the row that showed it.
fn find_row<'a>(case: &Case<'a>) -> Option<(u64, &'a ApprovedRow)> {
    let sent = case.is_resend().then(|| case.message.template["components"].to_string());
    let original = &case.call.original;
    let shows_it = |row: &&ApprovedRow| {
        let filed = case.world.ledger.filed_under(row.message);
        row.to == case.message.to
            && row.components == sent
            && filed.map_or(original.route == Route::SharedId, |it| it.id == original.id)
    };
    case.everything.iter().find_map(|input| match &input.meaning {
        InputMeaning::Approved(approved) if approved.batch == case.call.batch => {
            Some((input.record, approved.rows.iter().find(shows_it)?))
        }
        _ => None,
    })
}
