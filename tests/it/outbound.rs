//! What the service posts to the business's backend: copies of webhooks, and how each hold ended.

use serde_json::{Value, json};

use crate::rig::{
    APP_SECRET, Rig,
    bodies::{ASHA, CAPPED, RAVI, ZOYA, reply},
    http, until, until_eq,
};

const CALLBACK_SECRET: &str = "example-callback";

fn forwarding_to(sinks: &[&str]) -> Rig {
    let mut rig = Rig::stopped();
    let urls: Vec<_> = sinks.iter().map(|name| rig.meta.sink_url(name)).collect();
    rig.configure(&format!("webhook.forward_to = {urls:?}"));
    rig.serve();
    rig
}

/// The result is sorted, and without the repeats that a kill may cause.
fn copies(rig: &Rig, sink: &str) -> Vec<String> {
    let checked = rig.meta.sink(sink).into_iter().map(|post| {
        assert_eq!(post.headers["x-hub-signature-256"], http::sign(APP_SECRET, post.body.as_bytes()));
        post.body
    });
    checked.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn a_dead_target_delays_no_other_and_catches_up_across_a_kill() {
    let mut rig = forwarding_to(&["dead", "alive"]);
    rig.meta.set_sink_down("dead", true);
    let mut bodies: Vec<_> = (0..20).map(|n| format!("{:#}", reply(ASHA, &format!("नमस्ते {n}")))).collect();
    bodies.push("signed, but not JSON".into());
    bodies.sort();
    for body in &bodies {
        rig.post_bytes(body.as_str()).ok();
    }
    until_eq("the live target's copies", bodies.clone(), || copies(&rig, "alive"));
    until("the lag to be shown", || {
        rig.status()["forwarding"].as_array().unwrap().iter().any(|target| {
            target["behind"].as_u64() > Some(0)
                && target["last_error"].as_str().is_some_and(|why| why.contains("503"))
        })
    });

    rig.kill();
    rig.meta.set_sink_down("dead", false);
    rig.serve();
    until_eq("the other's copies", bodies, || copies(&rig, "dead"));
}

#[test]
fn only_webhooks_are_forwarded_and_a_clean_restart_repeats_none() {
    let mut rig = forwarding_to(&["copy"]);
    rig.cap("A", ASHA);
    until_eq("the first copy", 1, || rig.meta.sink("copy").len());
    until_eq("its answer", 0, || rig.status()["forwarding"][0]["behind"].take());
    assert_eq!(rig.terminate(), Some(0));
    rig.serve();
    rig.post(&reply(ASHA, "last"));
    until("the last copy", || rig.meta.sink("copy").iter().any(|post| post.body.contains("last")));
    assert_eq!(rig.meta.sink("copy").len(), 2);
}

#[test]
fn the_backend_hears_how_each_hold_ended_even_after_its_own_outage() {
    let mut rig = Rig::stopped();
    rig.configure(&format!(
        "callback = {{ url = '{}', secret = '{CALLBACK_SECRET}' }}",
        rig.meta.sink_url("ends")
    ));
    rig.serve();
    rig.meta.set_sink_down("ends", true);
    rig.meta.post_statuses();
    rig.meta.script(json!({"answer": "fail", "code": CAPPED, "to": RAVI}));
    for (id, phone) in [("A", ASHA), ("B", RAVI), ("C", ZOYA), ("still_open", "919800000004")] {
        rig.cap(id, phone);
    }
    rig.approve(&["A", "B"]).ok();
    rig.run(&["dismiss", "C", "--yes"]).ok();
    rig.expect("A", "recovered");
    rig.expect("B", "capped_again");
    rig.kill();
    rig.meta.set_sink_down("ends", false);
    rig.serve();

    let heard = || {
        let calls = rig.meta.sink("ends").into_iter().map(|post| {
            assert_eq!(
                post.headers["x-holdover-signature-256"],
                http::sign(CALLBACK_SECRET, post.body.as_bytes())
            );
            let call: Value = serde_json::from_str(&post.body).unwrap();
            (call["message_id"].as_str().unwrap().to_owned(), json!([call["state"], call["reached"]]))
        });
        Value::Object(calls.collect())
    };
    let wanted = json!({"A": ["recovered", true], "B": ["capped_again", false], "C": ["dismissed", false]});
    until_eq("the endings", wanted, heard);
}
