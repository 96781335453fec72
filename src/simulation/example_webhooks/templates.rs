//! The examples of changes to templates.

use crate::{
    domain::{
        records::{ApprovalKind, HoldState, Quality, Wait},
        rules::send_checks,
        types::Category,
    },
    simulation::{
        harness::{ASHA, Harness},
        wire,
    },
};

#[test]
fn a_notice_a_change_of_category_and_an_edit_each_void_a_resend() {
    for (number, now, refused) in
        [(31, Category::Utility, true), (32, Category::Marketing, true), (36, Category::Utility, false)]
    {
        let mut harness = Harness::with_a_due_hold();
        harness.approve(wire::resend());
        harness.hear(&[number]);
        let template = harness.template(wire::UTILITY);
        assert_eq!(
            (
                template.category,
                template.status.to_string().as_str(),
                send_checks::utility_refusal(&template).is_some()
            ),
            (now, "APPROVED", refused),
            "{number}"
        );
        assert_eq!((harness.send().len(), harness.state("A")), (0, (HoldState::Held, None)), "{number}");
    }
    let edited = Harness::having_heard(&[36]).template(wire::UTILITY);
    assert!(edited.content.body.ends_with("Add a tin of chai today and save 10%."));
}

#[test]
fn a_template_approved_as_marketing_is_no_use_under_either_spelling_of_its_language() {
    assert!(
        send_checks::utility_refusal(&Harness::having_heard(&[33]).template("plan_renewal_note"))
            .unwrap()
            .contains("MARKETING")
    );
}

#[test]
fn retries_of_a_paused_template_wait_unspent_and_red_quality_is_known() {
    let mut harness = Harness::with_a_due_hold();
    harness.approve(ApprovalKind::Retry);
    harness.hear(&[35, 34]);
    assert_eq!((harness.send().len(), harness.waits_for()), (0, Some(Wait::TemplateUnavailable)));
    assert_eq!(harness.template(wire::OFFER).quality, Some(Quality::Red));
    harness.machine.webhook(&wire::template_event(
        "message_template_status_update",
        wire::OFFER,
        harness.machine.now,
        serde_json::json!({ "event": "REINSTATED" }),
    ));
    assert_eq!(harness.send()[0].to.to_string(), ASHA);
}
