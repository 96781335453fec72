//! Totals outlast the messages that they came from.

use super::*;

fn totals(shop: &Shop, campaign: &str) -> Summary {
    Summary { began_at: None, ..shop.report(campaign).summary }
}

fn past_sale() -> Shop {
    let mut shop = Shop::new();
    shop.send("sale", 1, Step::Read);
    let capped = [2, 3].map(|n| shop.send("sale", n, CAP));
    shop.wait(25 * HOUR);
    let retry = shop.send_again(&capped[0], 2, false);
    shop.status(&retry, 2, Step::Delivered);
    shop.reply(1, "Yes please", None);
    order(&mut shop, "a", 1, None, None);
    shop.wait(100 * DAY);
    shop
}

#[test]
fn a_report_is_the_same_after_retention_whenever_that_cuts() {
    let mut shop = past_sale();
    let (before, start) = (totals(&shop, "sale"), shop.now - 101 * DAY - HOUR);
    assert_eq!((before.counts.reached, before.replied, before.orders), (2, 1, 1));
    for hours in [1, 26, 80, 500, 501] {
        shop.retire(start + hours * HOUR);
        assert_eq!(totals(&shop, "sale"), before, "cut after {hours} h");
    }
    assert_eq!(crate::domain::person::Person::at(&shop.book, &phone(2)).unwrap().messages, []);
}

#[test]
fn someone_who_comes_back_to_a_campaign_is_not_counted_again_even_under_its_new_name() {
    let mut shop = past_sale();
    shop.retire(shop.now - DAY);
    let before = totals(&shop, "sale").counts;
    shop.send("sale", 1, Step::Read);
    shop.relocate("sale", "autumn", None);
    shop.send("sale", 2, CAP);
    let after = totals(&shop, "autumn");
    assert_eq!((after.counts, after.cost.cost, after.orders), (before, 2.5893, 1));
    assert_eq!(Overview::read(&shop.book, &shop.rates).campaigns.len(), 1);
    assert!(find(&shop.book, "sale").unwrap_err().contains("merged into \"autumn\""));
}

#[test]
fn a_test_phone_stays_one_reached_person_with_every_delivery_paid_for() {
    let mut shop = Shop::new();
    for n in 0..320 {
        shop.send("trial", 1, if n < 10 { Step::Read } else { Step::Failed(131056) });
        shop.wait(1);
    }
    let summary = totals(&shop, "trial");
    assert_eq!((summary.counts.sent, summary.counts.reached, summary.cost.cost), (1, 1, 8.631));
}
