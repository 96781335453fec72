//! Possible stops, a file's "no consent", and an operator's word on them.

use crate::rig::{
    Rig,
    bodies::{ASHA, RAVI, preference, reply},
};

#[test]
fn a_possible_stop_voids_the_approval_and_waits_for_an_operator() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    rig.run(&["pause"]).ok();
    rig.approve(&["--all"]).ok();
    rig.post(&reply(ASHA, "who gave you my number"));
    rig.post(&reply(RAVI, "This is spam"));
    assert_eq!(rig.expect("wamid.A", "blocked")["reason"], "possible_stop");
    assert_eq!(
        rig.expect("wamid.B", "blocked")["explanation"],
        "they may be asking to stop: \"This is spam\""
    );
    rig.run(&["resume"]).ok();
    rig.run(&["person", ASHA]).ok().says("who gave you my number").says("may have asked to stop");
    let audience = rig.file("audience.csv", format!("phone\n+{ASHA}\n"));
    rig.run(&["preflight", &audience]).ok().says("possible_stop");

    rig.run(&["consent", "allow", &format!("+{ASHA}"), "--note", "rang her"]).ok().says("Allowed 1 person");
    rig.run(&["consent", "stop", &format!("+{RAVI}")]).ok().says("Opted out 1 person");
    rig.expect("wamid.A", "held");
    assert_eq!(rig.hold("wamid.B")["reason"], "opted_out");
    rig.run(&["audit"]).ok().says("rang her");
    rig.approve(&["--all"]).ok();
    assert_eq!(rig.settled_recipients(), [ASHA]);
    rig.verify();
}

#[test]
fn no_consent_blocks_until_allowed_but_a_stop_at_meta_cannot_be_allowed() {
    let rig = Rig::start();
    rig.cap("wamid.A", ASHA);
    rig.cap("wamid.B", RAVI);
    rig.run(&["preflight", &rig.file("crm.csv", format!("phone,Opted In\n+{ASHA},no\n"))]).ok();
    rig.post(&preference(RAVI, "stop", 1.0));
    assert_eq!(rig.expect("wamid.A", "blocked")["reason"], "no_consent");
    rig.expect("wamid.B", "blocked");

    let [asha, ravi] = [ASHA, RAVI].map(|phone| format!("+{phone}"));
    rig.run(&["consent", "allow", &asha, &ravi, "--note", "both"]).exits(1).says("only they can resume");
    rig.expect("wamid.A", "blocked");
    rig.run(&["consent", "allow", &asha, "--note", "she opted in at the shop"]).ok();
    rig.expect("wamid.A", "held");
}
