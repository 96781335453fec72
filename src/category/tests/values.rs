//! What is filled into a template.

use super::*;

#[test]
fn names_references_and_addresses_do_not_spoil_a_pass() {
    let names = [
        "Meera",
        "Joy",
        "Win",
        "Sale",
        "Happy Singh",
        "Gift Okafor",
        "Hosni Mubarak",
        "Dona Maria",
        "Ganga Prasad",
        "Précious",
        "maria de los angeles",
        "JOSÉ DA SILVA",
        "Nguyễn Thị Minh Khai",
        "Jan van der Berg",
        "मीरा शर्मा",
        "محمد عبد الله مبارك",
        "முருகன் செல்வம்",
        "Наталья Сергеевна Иванова",
        "王小明",
        "やまだ たろう",
        "김민준",
        "สมชาย ใจดี",
        "דוד כהן",
        "Asha 🌸",
    ];
    assert_all(Utility, names.map(|name| SHIPPED.replace("Meera", name)));
    let businesses = ["Bright Future Academy", "Glow Beauty Spa", "Royal Family Restaurant"];
    assert_all(Utility, businesses.map(|name| format!("Hi {name}! Your order 5521 has shipped.\n📍 {name}")));
    let references = [
        "#100234",
        "OD4051-77/B",
        "403-1234567-7654321",
        "XKQJTB",
        "१२३४५",
        "SALE-20931",
        "a1b2c3d4",
        "OFF/2026/118",
    ];
    assert_all(Utility, references.map(|reference| SHIPPED.replace("HT-2291", reference)));
    let addresses = [
        "14 Free School Street, New Market, Kolkata 700016",
        "Flat 4B, Diwali Apartments, Gandhi Nagar, Pune",
        "flat 12 shanti kunj opp hanuman mandir andheri east",
        "Rua das Flores 120, Jardim Paulista, São Paulo",
        "Prinsengracht 263, 1016 GV Amsterdam",
        "ул. Тверская, д. 7, кв. 12, Москва",
        "上海市静安区南京西路88号",
        "12, அண்ணா சாலை, தேனாம்பேட்டை, சென்னை",
        "मकान 12, गली 4, लक्ष्मी नगर, दिल्ली",
    ];
    assert_all(Utility, addresses.map(|address| format!("Your order 5521 was delivered to {address}.")));
}

#[test]
fn what_was_bought_does_not_spoil_a_pass() {
    let goods = [
        "Summer Dress",
        "Deep Tissue Massage",
        "Family Pizza Meal",
        "Wedding Photo Album",
        "organic green tea",
    ];
    for template in ["Hi Meera, your order for {{1}} has shipped.", "Booking 5521 is confirmed.\nItem: {{1}}"]
    {
        assert_all(Utility, goods.map(|item| template.replace("{{1}}", item)));
    }
}

#[test]
fn filling_in_a_template_seldom_changes_its_verdict() {
    let values = ["Meera Nair", "HT-2291", "14 March", "₹1,299.00", "10:30 am", "Indiranagar"];
    let mut passed = 0;
    let mut lost = Vec::new();
    for example in [EXAMPLES, TRADES].into_iter().flat_map(examples::parse) {
        if judge(&example.message).verdict == Utility {
            let fill = |text: String, (at, value): (usize, &&str)| {
                text.replace(&format!("{{{{{}}}}}", at + 1), value)
            };
            let filled = values.iter().enumerate().fold(example.message.body.clone(), fill);
            passed += 1;
            if judge(&MessageText { body: filled.clone(), ..example.message }).verdict != Utility {
                lost.push(filled);
            }
        }
    }
    assert!(lost.len() * 50 < passed, "{} of {passed}: {lost:#?}", lost.len());
}

#[test]
fn an_offer_inside_a_value_counts() {
    let values = ["HT-2291. Use code FESTIVE15 for 15% off", "HT-2291 (get 20% off today)", "SAVE20"];
    assert_all(Marketing, values.map(|value| SHIPPED.replace("HT-2291", value)));
    // These read like the name of what was ordered.
    assert_none_passes(
        ["1 cupom de desconto", "1 पर भारी छूट"].map(|value| SHIPPED.replace("HT-2291", value)),
    );
    assert_all(
        Marketing,
        ["Meera, big sale today", "Free Shipping", "Mega Sale", "SAVE20"]
            .map(|name| SHIPPED.replace("Meera", name)),
    );
    assert_all(Marketing, shipped_and(["{{ get 50% off }}"]));
}
