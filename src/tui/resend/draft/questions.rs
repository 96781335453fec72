//! The questions that the template editor asks: whether to submit, discard or leave a draft.

use super::DraftStep;
use crate::{
    client::draft_parts,
    domain::{records::Draft, types::Category},
    protocol::{
        Fault,
        templates::{SaveDraft, SubmitTemplate},
    },
    tui::{
        context::Cx,
        dialogs::{Form, FormProgress, parse_path},
        keymap::Needs,
        resend::{TrialFill, review::ReviewStep},
        ui::{muted, strong},
    },
};

impl DraftStep {
    /// Asks before the draft goes to Meta for review.
    pub(super) fn submit(&self, draft: Draft, trial: TrialFill) -> Form {
        let intro = strong(&draft.name)
            + format!(" goes to Meta for review as {}. Nobody is messaged yet.", self.category);
        let call = SubmitTemplate {
            waba_id: self.context.about.waba_id.clone(),
            draft,
            category: self.category,
            examples: trial.values,
            accept_unclear: self.values.reason(&self.fields),
            sample: None,
        };
        let sample = self.fields.text(self.template.sample);
        let context = self.context.clone();
        Form::new("Submit to Meta?", "Submit", move |_, cx| {
            if call.draft.media.is_some()
                && let Some(why) = cx.session.lacks(Needs::Files)
            {
                return Err(why);
            }
            let context = context.clone();
            let mut call = call.clone();
            let sample = call.draft.media.as_ref().map(|_| parse_path(&sample)).transpose()?;
            let draft = call.draft.clone();
            let is_utility = call.category == Category::Utility;
            let keep = SaveDraft { campaign: context.about.campaign.clone(), draft: Some(draft.clone()) };
            let submitted = cx.work(move |service| {
                call.sample =
                    sample.as_deref().map(draft_parts::read_sample).transpose().map_err(Fault::Invalid)?;
                // The draft is how the review is found again after a dropped link.
                if is_utility {
                    service.call(keep)?;
                }
                service.call(call)
            });
            Ok(FormProgress::after(submitted, move |row, cx| {
                close_form_and_editor(cx);
                if is_utility {
                    cx.open(ReviewStep::new(context.clone(), draft.clone(), row));
                } else {
                    cx.say(format!("Submitted {}. The Templates screen follows it.", draft.name));
                }
            }))
        })
        .saying(intro)
        .saying(muted("Meta sees the preview's values as examples, and may give it another category."))
    }

    /// Asks before the draft is thrown away.
    pub(super) fn discard(&self) -> Form {
        let call = self
            .is_utility()
            .then(|| SaveDraft { campaign: self.context.about.campaign.clone(), draft: None });
        Form::new("Discard the draft?", "Discard", move |_, cx| {
            let call = call.clone();
            let discarded = cx.work(|service| call.map_or(Ok(()), |call| service.call(call)));
            Ok(FormProgress::after(discarded, |(), cx| close_form_and_editor(cx)))
        })
        .saying("Its text is lost. A template that was already submitted stays at Meta.")
    }
}

/// Asks before leaving with changes that cannot be saved.
pub(super) fn leave_unsaved() -> Form {
    Form::new("Leave the draft?", "Leave", |_, cx| {
        close_form_and_editor(cx);
        Ok(FormProgress::Done)
    })
    .saying("Your latest changes are not saved, and will be lost.")
}

fn close_form_and_editor(cx: &mut Cx) {
    cx.close();
    cx.close();
}
