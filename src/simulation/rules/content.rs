//! What a retry may carry: links that still work, and no promotion under a utility template.

use serde_json::{Value, json};

use crate::{
    domain::{
        records::{ApprovalKind, ApprovedRow, Fact, HoldState, Refusal},
        types::{DAY, HOUR, error_codes},
    },
    simulation::{
        harness::{ASHA, Harness, who},
        wire,
    },
};

fn with_a_cap_of(change: impl FnOnce(&mut Value, &Harness)) -> Harness {
    let mut harness = Harness::new();
    let mut item = wire::registration("A", &who(ASHA)[0], "diwali");
    change(&mut item["request"]["template"], &harness);
    harness.machine.register(&item);
    harness.status("A", ASHA, Err(error_codes::CAPPED));
    harness
}

fn with_a_link_that_lasts(seconds: i64) -> Harness {
    with_a_cap_of(|template, harness| {
        let link = format!(
            "https://media.example/tea.jpg?Expires={}&Signature=abc",
            harness.machine.now.seconds() + seconds
        );
        template["components"] =
            json!([{ "type": "header", "parameters": [{ "type": "image", "image": { "link": link } }] }]);
    })
}

/// Returns why an approval of the one hold is refused, if it is.
fn refusal(harness: &mut Harness, judged_utility: bool) -> Option<Refusal> {
    let row = harness.machine.row(&harness.hold("A"), &ApprovalKind::Retry).unwrap();
    let approved = harness.machine.approval(ApprovalKind::Retry, vec![ApprovedRow { judged_utility, ..row }]);
    harness.machine.fact(Fact::Approved(approved)).into_skipped().pop().map(|(_, why)| why)
}

#[test]
fn a_link_that_runs_out_before_the_retry_is_due_is_refused() {
    assert_eq!(refusal(&mut with_a_link_that_lasts(DAY), false), Some(Refusal::LinkExpired));
}

#[test]
fn a_link_that_runs_out_after_the_approval_keeps_the_retry() {
    let mut harness = with_a_link_that_lasts(DAY + HOUR);
    assert_eq!(refusal(&mut harness, false), None);
    harness.wait(DAY + 2 * HOUR);
    assert_eq!(harness.send().len(), 0);
    assert_eq!((harness.hold("A").state, harness.hold("A").retry_spent), (HoldState::Held, false));
}

#[test]
fn a_retry_under_a_utility_template_needs_the_category_check() {
    let mut harness = with_a_cap_of(|template, _| template["name"] = wire::UTILITY.into());
    assert_eq!(refusal(&mut harness, false), Some(Refusal::Unclear));
    assert_eq!(refusal(&mut harness, true), None);
}

#[test]
fn only_the_accounts_own_fault_leaves_the_resend_open() {
    for (code, is_open) in [(131042, true), (131053, false)] {
        let mut harness = Harness::with_a_due_hold();
        harness.approve(ApprovalKind::Retry);
        harness.send();
        harness.status(&format!("to-{ASHA}"), ASHA, Err(code));
        assert_eq!(harness.machine.row(&harness.hold("A"), &wire::resend()).is_ok(), is_open, "{code}");
    }
}
