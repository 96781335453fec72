//! Asking for what a standing approval needs, before its preview.

use super::{
    Confirm, DecisionTarget, Form, FormProgress, confirm::Proposal, retry_options::RetryAnswers,
    settings::end_of_offer,
};
use crate::{
    client::time_input::When,
    protocol::{
        decide::{HoldAction, Selection},
        holds::HeldCampaign,
        intake::SetCampaign,
    },
    tui::{session::ConsoleSession, ui::Fields},
};

pub fn standing_approval(held: &HeldCampaign, session: &ConsoleSession) -> Form {
    let campaign = held.campaign.clone();
    let mut fields = Fields::default();
    let budget = fields.add_line(
        "Budget",
        "",
        &format!("The most that it may spend, in {}.", session.welcome.currency),
    );
    let lacks_end = held.offer_ends_at.is_none_or(|end| end <= session.now());
    let ends = lacks_end.then(|| {
        let hint = "Such as 2026-11-10, 2026-11-10 18:30 or 6pm. It is saved as the campaign's end, whatever you decide next.";
        fields.add_line("Offer ends", "", hint)
    });
    let template = fields.add_line(
        "Template",
        held.template.as_deref().unwrap_or_default(),
        "Only the holds of this template are covered.",
    );
    Form::new(format!("A standing approval for {campaign}"), "Preview", move |fields, cx| {
        let budget = fields.parse(budget)?.ok_or("Budget: type the most that it may spend")?;
        let template = fields.parse(template)?.ok_or("Template: type its name")?;
        let answers = RetryAnswers::standing(budget, template);
        let selection = Selection { campaign: Some(campaign.clone()), ..Selection::default() };
        let proposal = Proposal {
            target: DecisionTarget { selection, name: campaign.clone() },
            decision: HoldAction::Retry { not_before: None },
            caution: None,
            options: answers.options(&cx.session)?,
            answers,
        };
        let mut set_end = None;
        if let Some(ends) = ends {
            let when: When = fields.parse(ends)?.ok_or("Offer ends: type a date or a time")?;
            let expires_at = Some(end_of_offer(when, &cx.session)?);
            set_end = Some(SetCampaign { campaign: campaign.clone(), expires_at, ..SetCampaign::default() });
        }
        let saved = cx.work(move |service| set_end.map_or(Ok(()), |call| service.call(call)));
        Ok(FormProgress::after(saved, move |(), cx| {
            cx.close();
            cx.open(Confirm::of(proposal.clone()));
        }))
    })
    .saying("Decide once: each hold gets its one retry when it falls due, with every check, until the offer or the budget ends.")
    .with_fields(fields)
}
