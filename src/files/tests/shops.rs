//! Layouts that no list of headers names, which must read by their words and their contents.

use super::*;
use crate::domain::records::Said;

/// Returns each row of an audience as its phone, with `!` where it has no consent, or as `invalid`.
fn audience(file: &str, options: &ReadOptions) -> Vec<String> {
    let entries = Audience::open(source(file), options, false).unwrap().map(Result::unwrap);
    let line = |entry: AudienceEntry| {
        let mark = if entry.person.consent == Some(false) { "!" } else { "" };
        entry.person.recipient.map_or("invalid".into(), |recipient| format!("{recipient}{mark}"))
    };
    entries.map(line).collect()
}

fn words(file: &str) -> Vec<String> {
    let items = DeliveryReport::open(source(file), &india(), None).unwrap().map(Result::unwrap);
    let words = items.filter_map(|item| if let ReportItem::Word(word) = item { Some(word) } else { None });
    let text = |said| match said {
        Said::Message(text) | Said::Answer(text) => text,
        Said::NoConsent => "(no consent)".into(),
    };
    words.map(|word| format!("{} {}", word.who, text(word.said))).collect()
}

fn notes(file: &str) -> String {
    Audience::open(source(file), &india(), false).unwrap().layout().lines(FLAGS).concat()
}

#[test]
fn a_column_whose_numbers_all_carry_their_code_has_no_local_ones() {
    let column = "Phone\n919000000101\n919000000102\n919000000103\n971501234567\n6591234567\n";
    assert_eq!(audience(column, &india())[4], "+6591234567");
    assert_eq!(audience(column, &ReadOptions::default())[4], "+6591234567");
    let mostly = format!("{column}919000000104\n9000000105\n");
    assert_eq!(audience(&mostly, &india())[4..], ["invalid", "+919000000104", "+919000000105"]);
    assert_eq!(audience("Phone\n9000000101\n9000000102\n9665012345\n", &india())[2], "+919665012345");
}

#[test]
fn a_row_is_read_in_its_own_country_and_falls_back_to_its_second_phone() {
    let orders = "Name,Billing Phone,Billing Country,Shipping Phone,Shipping Country,Phone\n\
                  #1001,050 123 4501,United Arab Emirates,,,\n\
                  #1002,9000000101,IN,9000000109,IN,12\n\
                  #1003,,IN,9000000109,IN,\n\
                  #1004,9000000103,Atlantis,,,\n";
    assert_eq!(audience(orders, &india()), ["+971501234501", "+919000000101", "invalid", "invalid"]);
}

#[test]
fn contact_lists_of_shops_and_address_books_need_no_flags() {
    for file in [
        "Name,Phone 1 - Label,Phone 1 - Value\nNobody,Mobile,\nAsha,Mobile,+91 90000 00101 ::: +91 90000 00109\n",
        "Record ID,Phone Number,Mobile Phone Number,Country/Region\n1,,,\n2,,090000 00101,India\n",
        "id\tplatform\tphone_number\nl:1\tig\t\nl:2\tig\tp:+919000000101\n",
        "Order,Country Code (Billing),Phone (Billing),Phone (Shipping)\n1,IN,,\n2,IN,9000000101,\n",
        "Kunde,Art,Ziel\nNiemand,Mobile,\nAsha,Mobile,+919000000101\n",
    ] {
        assert_eq!(audience(file, &ReadOptions::default()), ["invalid", "+919000000101"], "{file}");
    }
}

#[test]
fn the_older_numbering_plans_are_read_and_match_the_newer() {
    let read = |text| read_address(text, None).unwrap();
    for (old, new) in [
        ("23770000001", "237670000001"),
        ("+22548000001", "+2250748000001"),
        ("+22997000001", "+2290197000001"),
    ] {
        assert!(read(old).same_as(&read(new)) && read(old) != read(new), "{old}");
    }
}

#[test]
fn dated_opt_outs_block_flags_and_tags_count_and_a_later_opt_in_lifts_a_dated_one() {
    let file = "phone,optin_time,optout_time,is_blocked,Tags\n\
                9000000101,,2026-09-14 18:05,,\n9000000102,2026-10-01,2026-09-14,no,\n9000000103,2026-10-01,,yes,\n\
                9000000104,,,,\"vip, Unsubscribed\"\n";
    assert_eq!(
        audience(file, &india()),
        ["+919000000101!", "+919000000102", "+919000000103!", "+919000000104!"]
    );
}

#[test]
fn unused_columns_are_listed_with_a_warning_for_any_that_looks_like_consent() {
    let notes = notes("Phone,City,Accepts SMS Marketing\n9000000101,Pune,no\n");
    assert!(
        notes.contains("Not used: \"City\", \"Accepts SMS Marketing\"") && notes.contains("Warning"),
        "{notes}"
    );
}

#[test]
fn a_help_desks_log_gives_outcomes_and_replies_from_nested_keys() {
    let message = |kind: u8, content: &str, status: &str, error: &str| {
        let conversation = serde_json::json!({ "status": "open", "meta": { "sender": { "phone_number": "+919000000101" } } });
        let attributes = serde_json::json!({ "external_error": error });
        serde_json::json!({ "message_type": kind, "content": content, "status": status, "content_attributes": attributes, "conversation": conversation }).to_string() + "\n"
    };
    let log = message(1, "Sale", "failed", "131049: not delivered") + &message(0, "stop", "sent", "");
    assert_eq!(
        (outcomes(source(&log)), words(&log)),
        (vec!["+919000000101 131049".into()], vec!["+919000000101 stop".into()])
    );
}

#[test]
fn a_chatbots_log_with_two_statuses_and_both_directions_is_read() {
    let log = "id,body,flow,status,bsp_status,errors,sender_phone,receiver_phone\n\
               1,Sale,outbound,sent,error,\"{\"\"code\"\":131049}\",919000000111,919000000101\n\
               2,STOP,inbound,received,delivered,,919000000102,919000000111\n";
    assert_eq!(
        (outcomes(source(log)), words(log)),
        (vec!["+919000000101 131049".into()], vec!["+919000000102 STOP".into()])
    );
}

#[test]
fn the_cap_is_found_in_any_unused_column_and_in_other_languages_but_not_in_a_postcode() {
    for wording in [
        "No se entregó para mantener una interacción saludable del ecosistema",
        "Non distribué afin de maintenir un écosystème sain",
        "Tidak terkirim untuk menjaga ekosistem yang sehat",
        "لم يتم تسليم هذه الرسالة للحفاظ على تفاعل صحي في النظام البيئي",
        "स्वस्थ इकोसिस्टम बनाए रखने के लिए यह संदेश नहीं भेजा गया",
        "(#131049)",
    ] {
        assert_eq!(
            outcomes(source(format!("Phone,Status,Notes\n9000000101,failed,{wording}\n"))),
            ["+919000000101 131049"],
            "{wording}"
        );
    }
    assert_eq!(
        outcomes(source("Phone,Status,PIN Code\n9000000101,failed,131049\n")),
        ["+919000000101 Failed"]
    );
}

#[test]
fn rows_with_one_fault_are_told_of_once() {
    let rows = read(source("phone,status\n12,read\n13,read\n9000000101,odd\n14,read\n"), &india()).unwrap();
    let faults: Vec<Rejected> = rows.into_iter().filter_map(Result::err).collect();
    let lines = Rejected::grouped(&faults, FLAGS);
    assert!(lines.len() == 2 && lines[0].ends_with("Lines 3, 5 are like it."), "{lines:?}");
}

#[test]
fn a_no_counts_in_whatever_words_a_shop_keeps_it() {
    let noes = [
        ("can_we_contact_you_on_whatsapp?", "no"),
        ("whatsapp_updates", "no"),
        ("Opted", "false"),
        ("Unsub", "1"),
        ("No marketing", "yes"),
        ("Contact Status", "STOPPED"),
        ("Tags", "vip; Do not message"),
        ("Last Message", "STOP"),
        ("Notes", "asked to stop"),
    ];
    for (header, cell) in noes {
        assert_eq!(
            audience(&format!("Phone,{header}\n9000000101,{cell}\n"), &india()),
            ["+919000000101!"],
            "{header}"
        );
    }
    for (header, cell) in
        [("Campaign Status", "stopped"), ("WhatsApp message sent", "no"), ("Notes", "near the bus stop")]
    {
        assert_eq!(
            audience(&format!("Phone,{header}\n9000000101,{cell}\n"), &india()),
            ["+919000000101"],
            "{header}"
        );
    }
}

#[test]
fn a_later_no_counts_in_a_persons_earlier_rows() {
    let file = "Phone,Opted In\n9000000101,yes\n9000000102,yes\n+919000000101,no\n";
    let mut audience = Audience::open(source(file), &india(), false).unwrap();
    audience.read_ahead(source(file)).unwrap();
    let consent: Vec<_> = audience.map(|entry| entry.unwrap().person.consent).collect();
    assert_eq!(consent, [Some(false), Some(true), Some(false)]);
}

#[test]
fn a_chat_export_and_a_list_of_replies_or_opt_outs_give_their_stops() {
    let chat = "Phone,Text,Owner,Status\n9000000101,Sale,true,FAILED\n9000000101,STOP,false,SENT\n";
    assert_eq!(words(chat), ["+919000000101 STOP"]);
    assert_eq!(
        words("Phone,Message,Received At\n9000000101,STOP,2026-11-18 10:00\n"),
        ["+919000000101 STOP"]
    );
    assert_eq!(
        words("Phone,Unsubscribed At\n9000000101,2026-11-18\n9000000102,\n"),
        ["+919000000101 (no consent)"]
    );
}

#[test]
fn a_gift_sent_abroad_invents_no_number_and_whatsapp_outranks_a_landline() {
    assert_eq!(
        audience("Phone,Country\n9876500012,Germany\n01512 3456789,Germany\n", &india()),
        ["invalid", "+4915123456789"]
    );
    let contact = "Phone Number,Mobile Phone Number,WhatsApp Phone Number\n\
                   +918023456780,+919000000105,+919000000115\n+918023456781,+919000000106,\n";
    assert_eq!(audience(contact, &india()), ["+919000000115", "+919000000106"]);
}

#[test]
fn a_time_of_day_in_a_column_of_its_own_joins_its_date() {
    let sent_at = |file| read(source(file), &india()).unwrap().remove(0).unwrap().sent_at;
    let whole = sent_at("Phone,Status,Created\n9000000101,sent,2026-11-18 17:30\n");
    assert!(whole.is_some());
    assert_eq!(sent_at("Phone,Status,Date,Time\n9000000101,sent,18/11/2026,5:30 PM\n"), whole);
}

#[test]
fn a_log_that_sends_one_person_two_texts_is_warned_of() {
    let log = "To,Body,Status\n9000000101,Sale,failed\n9000000101,Your order has shipped,delivered\n";
    let notes = DeliveryReport::open(source(log), &india(), None).unwrap().layout().lines(FLAGS).concat();
    assert!(notes.contains("line 3 sends a person a second, different text"), "{notes}");
}
