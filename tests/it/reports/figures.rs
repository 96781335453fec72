//! The report's figures, its page, and the cohorts behind them.

use super::*;
use crate::rig::until_eq;

fn cohort(rig: &Rig, campaign: &str, name: &str) -> Vec<String> {
    let csv = rig.run(&["export", "--campaign", campaign, "--cohort", name]).ok().stdout;
    let mut phones: Vec<_> =
        column(&csv, "phone").iter().map(|it| it.replace(|c: char| !c.is_ascii_digit(), "")).collect();
    phones.sort();
    phones
}

#[test]
fn the_diwali_example_works_out() {
    let rig = Rig::with("policy.first_slice_wait_seconds = 0");
    rig.meta.play("diwali");
    let first_try = json!({"sent": 12000, "delivered": 9900, "capped": 1400, "undeliverable": 700});
    assert_has(&rig.report("diwali"), first_try.clone().with(json!({"reached": 9900, "held": 1400})));

    rig.meta.post_statuses();
    rig.approve(&["--campaign", "diwali"]).ok();
    until_eq("every retry to end", 0, || rig.report("diwali")["held"].take());
    let after = json!({"recovered": 900, "reached": 10800, "resent": 0, "cost": 9321.48, "currency": "INR"});
    assert_has(&rig.report("diwali"), first_try.with(after));
    rig.run(&["report", "--campaign", "diwali"])
        .says("Reached 10,800 of 12,000 people (90%)")
        .says("₹9,321.48");
    let sizes =
        ["capped", "recovered", "undeliverable", "unreached"].map(|it| cohort(&rig, "diwali", it).len());
    assert_eq!(sizes, [1400, 900, 700, 1200]);
}

#[test]
fn each_cohort_has_its_people() {
    let rig = Rig::start();
    let [capped, dead, stopped] = [1, 2, 3].map(bodies::phone);
    for (campaign, age) in [("june", 400.0), ("july", 200.0)] {
        sent(&rig, campaign, ZOYA, "delivered", age);
    }
    for (phone, ending) in [
        (ASHA, "read"),
        (RAVI, "read"),
        (ZOYA, "delivered"),
        (&capped, "131049"),
        (&dead, "131026"),
        (&stopped, "131049"),
    ] {
        sent(&rig, "sale", phone, ending, 2.0);
    }
    rig.post(&bodies::reply(ASHA, "Is it in stock?"));
    rig.post(&bodies::preference(&stopped, "stop", 1.0));

    let wanted: [(&str, &[&str]); 10] = [
        ("capped", &[&capped, &stopped]),
        ("unreached", &[&capped, &dead]),
        ("recovered", &[]),
        ("undeliverable", &[&dead]),
        ("opted_out", &[&stopped]),
        ("engaged", &[ASHA, RAVI]),
        ("read_no_reply", &[RAVI]),
        ("replied", &[ASHA]),
        ("window_open", &[ASHA]),
        ("never_reads", &[ZOYA]),
    ];
    for (name, people) in wanted {
        assert_eq!(cohort(&rig, "sale", name), people, "{name}");
    }
    rig.run(&["export", "--campaign", "sael", "--cohort", "capped"]).exits(1).says("no campaign named");
}

#[test]
fn a_split_and_a_merge_move_people_and_orders_and_count_each_once() {
    let mut rig = Rig::start();
    sent(&rig, "sale", ASHA, "read", 50.0);
    sent(&rig, "sale", RAVI, "131049", 50.0);
    sent(&rig, "sale", RAVI, "delivered", 2.0);
    sent(&rig, "sale", ZOYA, "delivered", 2.0);
    gateway(&rig, "/orders", &json!({"order_id": "HT-1", "phone": ZOYA, "campaign": "sale"})).ok();
    let whole = json!({"sent": 3, "reached": 3, "capped": 0, "orders": 1, "cost": 2.5893});
    assert_has(&rig.report("sale"), whole.clone());

    let since = bodies::rfc3339(bodies::hours_ago(10.0));
    rig.run(&["campaign", "split", "sale", "encore", "--since", &since]).ok();
    let both = rig.rows(&["report", "--campaign", "sale", "--campaign", "encore"]);
    assert_has(&both[0], json!({"sent": 2, "reached": 1, "capped": 1, "orders": 0}));
    assert_has(&both[1], json!({"sent": 2, "reached": 2, "capped": 0, "orders": 1}));

    rig.run(&["campaign", "merge", "encore", "sale"]).ok();
    rig.kill_and_restart();
    let all = rig.rows(&["campaign", "list"]);
    assert_eq!(all.len(), 1);
    assert_has(&all[0], whole);
    rig.run(&["report", "--campaign", "encore"]).exits(1).says("merged into \"sale\"");
}

#[test]
fn a_list_of_failures_has_no_percentages_until_its_audience_is_given() {
    let rig = Rig::start();
    let file =
        rig.file("failed.csv", format!("phone,status,error\n+{ASHA},failed,131049\n+{RAVI},failed,131026\n"));
    rig.run(&["import", &file, "--campaign", "sale"]).ok();
    let text =
        rig.run(&["report", "--campaign", "sale", "--by", "country,hour"]).says("--audience-size").stdout;
    assert!(!text.contains('%') && !rig.run(&["report"]).ok().stdout.contains('%'), "{text}");

    rig.run(&["campaign", "set", "sale", "--audience-size", "200"]).ok();
    assert_has(&rig.report("sale")["percent"], json!({"capped_of_sent": 0.5, "reached_of_sent": null}));
}

#[test]
fn statuses_with_no_send_and_campaigns_with_no_status_are_both_listed() {
    let rig = Rig::start();
    rig.run(&["report"]).ok().says("No campaigns yet");
    rig.statuses(&[bodies::failure("wamid.A", ASHA, CAPPED, 1.0)]);
    rig.run(&["campaign", "set", "holi", "--note", "Colours range"]).ok();
    let listed: Vec<_> =
        rig.rows(&["report"]).iter().map(|it| json!([it["campaign"], it["capped"]])).collect();
    assert_eq!(listed, [json!(["holi", 0]), json!(["(unregistered)", 1])]);
    rig.run(&["report", "--campaign", "holi"]).ok().says("Nothing sent yet").says("Colours range");
}

#[test]
fn a_market_with_no_rate_is_unpriced_until_the_rates_file_has_it() {
    let mut rig = Rig::with("pricing.currency = 'JPY'");
    sent(&rig, "sale", "5511987654321", "delivered", 1.0);
    assert_has(&rig.report("sale"), json!({"cost_text": "unpriced", "unpriced": 1}));
    rig.kill();
    let rates = rig.file(
        "rates.csv",
        "from,currency,market,marketing,utility,authentication\n2020-01-01,JPY,BR,5.25,,\n",
    );
    rig.configure(&format!("pricing.rates_file = {rates:?}"));
    rig.serve();
    assert_has(&rig.report("sale"), json!({"cost": 5.25, "cost_text": "JPY 5.25", "unpriced": 0}));
}

#[test]
fn the_page_stands_alone_with_no_phone_number_and_no_markup_of_a_strangers() {
    let rig = Rig::start();
    let name = "<img src=x>\"&";
    sent(&rig, name, ASHA, "131049", 1.0);
    rig.run(&["campaign", "set", name, "--note", &format!("</p><script>test to +{RAVI}")]).ok();
    rig.run(&["report", "--campaign", name, "--html", "one.html"]).ok();
    for page in [
        std::fs::read_to_string(rig.dir().join("one.html")).unwrap(),
        rig.run(&["report", "--html"]).ok().stdout,
    ] {
        assert!(page.contains("&lt;img src=x&gt;&quot;&amp;"), "{page}");
        assert_eq!(
            ["<img", "<script", "<link", "url(", "://"].into_iter().find(|it| page.contains(it)),
            None
        );
        assert!(page.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() < 7), "{page}");
    }
}
