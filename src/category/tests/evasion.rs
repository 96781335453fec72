//! Promotion that tries not to be seen.

use super::*;

#[test]
fn disguises_are_undone() {
    assert_all(
        Marketing,
        shipped_and([
            "Big ѕаlе.",
            "Big ЅАLЕ.",
            "A cουpon is inside.",
            "Big dis\u{200B}co\u{AD}unt.",
            "Big \u{202E}dis\u{2060}count\u{202C}.",
            "Big s a l e.",
            "Big S.A.L.E.",
            "f r e e   s h i p p i n g",
            "b i g d i s c o u n t",
            "Big d1sc0unt.",
            "Big $ale.",
            "Big s@le.",
            "fr33 sh1pp1ng",
            "50% 0FF",
            "Big saIe.",
            "Big saaaale.",
            "Big dis*count*.",
            "Big _c_ou~pon~.",
            "Big cash-back.",
            "*50%* _off_",
            "50% 🔥 off",
            "５０％ ｏｆｆ",
            "Big 𝐬𝐚𝐥𝐞.",
            "Big ⓢⓐⓛⓔ.",
            "Big 🆂🅰🅻🅴.",
            "Big ꜱᴀʟᴇ.",
            "Big s̶a̶l̶e̶.",
            "Big dïscöunt.",
            "خـصـم ٥٠٪",
            "भारी छू\u{200D}ट",
        ]),
    );
    // Two words may form a third by accident.
    assert_all(Unclear, shipped_and(["Big dis count."]));
}

#[test]
fn a_harmless_phrase_covers_only_its_own_words() {
    assert_all(Utility, shipped_and(["Feel free to call our toll-free line.", "Discount: ₹50"]));
    assert_all(
        Marketing,
        [
            "Beware of scams, and get 50% off today.",
            "Beware, our mega sale ends tonight!",
            "You have been unsubscribed, but shop now if you like.",
            "Your order has shipped. Feel free to use this coupon.",
        ],
    );
}

#[test]
fn an_offer_that_was_used_is_a_record_and_one_still_to_use_is_not() {
    assert_all(
        Utility,
        [
            "The coupon was applied to your order HT-2291, which has shipped.",
            "Your Black Friday order HT-2291 has shipped.",
            "O desconto foi aplicado no seu pedido 5521, que foi enviado.",
        ],
    );
    assert_all(
        Marketing,
        [
            "A discount has been applied to your next order.",
            "Your payment was applied to invoice 5521, and here is a voucher.",
        ],
    );
    assert_none_passes([
        "Your order has shipped and a discount will be applied if you buy again.",
        "A coupon was applied to your account.",
        "Your free delivery has been activated.",
    ]);
}

#[test]
fn a_language_that_cannot_be_read_never_passes() {
    let foreign = [
        "Uw bestelling 5521 is verzonden en wordt morgen bezorgd.",
        "Order 5521 gaat vanmiddag weg.",
        "Booking 5521 bekreftet. Dato: 4 mai",
        "Siparişiniz 5521 kargoya verildi.",
        "Ваш заказ 5521 отправлен.",
        "您的订单5521已发货。",
        "तुमची ऑर्डर 5521 रवाना झाली आहे.",
        "آپ کا آرڈر 5521 بھیج دیا گیا ہے",
        "Order 5521 confirmed na po, darating bukas ang iyong padala.",
    ];
    assert_all(Unclear, foreign);
    assert_all(
        Unclear,
        shipped_and([
            "Osta kaksi tuotetta ja saat kolmannen kaupan päälle.",
            "OSTA KAKSI TUOTETTA JA SAAT KOLMANNEN KAUPAN PÄÄLLE",
            "Koop er nu twee en betaal er maar één.",
            "Nunua mbili upate moja bure.",
            "Второй товар за полцены.",
            "இரண்டு வாங்கினால் ஒன்று கூடுதலாக கிடைக்கும்.",
            "第二件半价快来选购",
            "Аsk about the neш one.",
            "ซื้อหนึ่งแถมหนึ่งวันนี้เท่านั้นรีบเลย",
        ]),
    );
    assert_all(
        Unclear,
        ["5521 скидка", "5521 korting", "5521 купите второй товар за полцены сегодня"]
            .map(|value| SHIPPED.replace("HT-2291", value)),
    );
}
