//! Each provider's layout, and the ways that a user corrects or completes one.

use super::*;

fn consents(source: InputFile) -> Vec<String> {
    let entries = Audience::open(source, &ReadOptions::default(), false).unwrap().map(Result::unwrap);
    let line = |entry: AudienceEntry| match entry.person.recipient {
        Some(recipient) => format!("{recipient} {:?}", entry.person.consent),
        None => format!("line {}: {}", entry.cells.line, entry.problem.unwrap().worded(FLAGS)),
    };
    entries.map(line).collect()
}

#[test]
fn aisensy_reports_take_their_outcome_from_the_reason_or_the_file_name() {
    assert_eq!(
        outcomes(fixture("aisensy Diwali FAILED AUDIENCE.csv")),
        ["+919000000101 131049", "+919000000102 131026", "+919000000103 Failed"]
    );
    let mut report =
        DeliveryReport::open(fixture("aisensy Diwali READ AUDIENCE.csv"), &india(), None).unwrap();
    assert!(report.layout().lines(FLAGS).concat().contains("read as Asia/Kolkata"));
    assert_eq!(brief(rows_of(&mut report).unwrap()), ["+919000000101 Read 2026-11-08T08:00:00Z"]);
}

#[test]
fn contact_lists_give_consent_and_join_split_numbers() {
    let both = ["+919000000101 Some(true)", "+919000000102 Some(false)"];
    assert_eq!(consents(fixture("aisensy-contacts.csv")), both);
    assert_eq!(consents(fixture("interakt-contacts.csv")), both);
    assert_eq!(
        consents(fixture("wati-contacts.csv")),
        ["+919000000101 Some(true)", "+5511987650001 Some(false)"]
    );
}

#[test]
fn one_no_outweighs_a_yes_and_an_unclear_answer_is_not_consent() {
    let file = "phone,Opted In,Unsubscribed\n+919000000101,yes,2026-01-05\n+919000000102,,no\n+919000000103,maybe,\n";
    let unclear = "line 4: in \"Opted In\", \"maybe\" is neither yes nor no";
    assert_eq!(consents(source(file)), ["+919000000101 Some(false)", "+919000000102 None", unclear]);
}

#[test]
fn purchase_dates_are_read_only_when_wanted() {
    let file = "phone,Last Order Date\n+919000000101,01/02/2026\n";
    assert_eq!(consents(source(file)), ["+919000000101 None"]);
    assert!(Audience::open(source(file), &india(), true).is_err());
    let options = ReadOptions { date_order: Some(DateOrder::DayFirst), ..india() };
    let entry = Audience::open(source(file), &options, true).unwrap().next().unwrap().unwrap();
    assert_eq!(entry.person.last_purchase.unwrap().to_string(), "2026-02-01T18:29:59Z");
}

#[test]
fn wati_failures_are_caps_by_code_or_wording_and_need_a_phone() {
    assert_eq!(
        outcomes(fixture("wati-failures.jsonl")),
        ["+919000000101 131049 2026-11-08T05:30:00Z", "+919000000102 131049 2026-11-08T05:30:00Z"]
    );
    assert!(refusal(r#"{"statusString":"Failed","failedCode":"131049"}"#).contains("no phone column"));
}

#[test]
fn twilio_logs_skip_replies_and_sms() {
    let mut report = DeliveryReport::open(fixture("twilio.csv"), &india(), None).unwrap();
    let rows: Vec<_> = rows_of(&mut report).unwrap();
    assert_eq!(rows[0].as_ref().unwrap().message_id.as_deref(), Some("SM1"));
    assert_eq!(brief(rows), ["+919000000101 131049", "+919000000102 Read", "+919000000103 131026"]);
    assert_eq!(report.skipped(), 2);
}

#[test]
fn gupshup_callbacks_are_read_in_both_forms() {
    let expected =
        ["+919000000101 Delivered 2026-11-08T05:30:00Z", "+919000000102 131049 2026-11-08T05:30:00Z"];
    assert_eq!(outcomes(fixture("gupshup-v2.jsonl")), expected);
    assert_eq!(outcomes(fixture("gupshup-enterprise.csv")), expected);
}

#[test]
fn msg91_logs_keep_the_template_and_other_fields() {
    let rows = read(fixture("msg91.json"), &india()).unwrap();
    let first = rows[0].clone().unwrap();
    assert_eq!((first.template.as_deref(), &*first.data["campaign_name"]), (Some("diwali_offer"), "diwali"));
    assert_eq!(brief(rows), ["+919000000101 131049", "+919000000102 Delivered 2026-11-08T05:31:00Z"]);
}

#[test]
fn kaleyra_reports_take_their_outcome_from_the_time_columns() {
    let expected = [
        "+919000000101 131049 2026-11-08T05:30:00Z",
        "+919000000102 Delivered 2026-11-08T05:31:00Z",
        "+919000000103 Sent 2026-11-08T05:30:00Z",
    ];
    assert_eq!(outcomes(fixture("kaleyra.csv")), expected);
}

#[test]
fn wolkvox_reports_give_the_reason_as_text() {
    assert_eq!(
        outcomes(fixture("wolkvox.csv")),
        ["+573001234567 131049 2026-11-08T05:30:00Z", "+573001234568 Read 2026-11-08T06:00:00Z"]
    );
}

#[test]
fn a_delivery_outranks_a_failure_and_a_code_outranks_a_wording() {
    let file = "phone,status,code,reason,delivered\n9000000101,failed,131049,,yes\n\
                9000000102,failed,131050.0,healthy ecosystem,no\n9000000103,failed,,order 91310490,\n\
                9000000104,Active,,,\n";
    let rows = outcomes(source(file));
    assert_eq!(rows[..3], ["+919000000101 Delivered", "+919000000102 131050", "+919000000103 Failed"]);
    assert!(rows[3].starts_with("line 5: the status \"Active\""), "{rows:?}");
}

#[test]
fn a_code_survives_a_spreadsheets_number_format() {
    for code in
        ["131,049", "1,31,049", "131.049", "131\u{a0}049", "63.049", "131049,00", "(#131049) Not sent"]
    {
        assert_eq!(
            outcomes(source(format!("phone;code\n9000000101;{code}"))),
            ["+919000000101 131049"],
            "{code}"
        );
    }
}

#[test]
fn an_id_is_kept_only_if_it_names_one_message() {
    let ids = |first: &str, second: &str| {
        let file = format!("phone,status,Message ID\n9000000101,read,{first}\n9000000102,failed,{second}\n");
        let rows = read(source(file), &india()).unwrap();
        rows.into_iter().filter_map(|row| row.unwrap().message_id).collect::<Vec<_>>()
    };
    assert_eq!(ids("wamid.A", "4500000000000000001"), ["wamid.A", "4500000000000000001"]);
    assert!(ids("broadcast-7", "broadcast-7").is_empty());
    assert!(ids("1", "4.5E+18").is_empty());
}

#[test]
fn the_user_can_name_columns_and_state_the_outcome() {
    let file = "Kunde,Ziel,Status\nAsha,9000000101,Gold\n";
    assert!(refusal(file).contains("among \"Kunde\", \"Ziel\", \"Status\". Name it with --map phone=COLUMN"));
    let options = ReadOptions {
        columns: ["phone=ziel", "status="].map(|text| text.parse().unwrap()).into(),
        ..india()
    };
    assert!(read(source(file), &options).unwrap_err().worded(FLAGS).contains("--outcome"));
    let mut report = DeliveryReport::open(source(file), &options, "capped".parse().ok()).unwrap();
    assert_eq!(report.layout().columns, [("phone", "Ziel".to_owned())]);
    assert_eq!(brief(rows_of(&mut report).unwrap()), ["+919000000101 131049"]);
}

#[test]
fn a_cell_that_looks_like_a_flag_is_not_taken_for_an_option() {
    let file = "phone,status\n9000000101,--map\n";
    let rejected = read(source(file), &india()).unwrap().remove(0).unwrap_err();
    let form = OptionWording { verb: "Set", name: |_| "[Columns]" };
    let message = rejected.worded(form);
    assert!(message.contains("the status \"--map\"") && message.ends_with("[Columns] status=COLUMN"));
}

#[test]
fn a_phone_list_needs_no_header() {
    for file in [
        "9000000101\n+91 90000 00102",
        "Do not contact\n9000000101\n9000000102\n",
        "Customer Mobile No.\r9000000101\r9000000102",
        "नाम,मोबाइल नंबर\nआशा,9000000101\nरवि,9000000102",
        "Rao, Asha;9000000101\nRavi;9000000102\n",
    ] {
        let PhoneList { people, rejected, .. } = PhoneList::read(source(file), &india()).unwrap();
        let people: Vec<_> = people.iter().map(ToString::to_string).collect();
        assert_eq!((people.join(" "), rejected), ("+919000000101 +919000000102".into(), vec![]), "{file}");
    }
    let PhoneList { people, rejected, .. } =
        PhoneList::read(source("90001\n9000000102\n"), &india()).unwrap();
    assert_eq!((people.len(), rejected[0].line), (1, 1));
}

#[test]
fn values_in_a_code_page_come_with_a_note() {
    let file = encoding_rs::WINDOWS_1252.encode("Phone,Name\n9000000101,José Muñoz\n").0;
    let values = Values::read(source(file), &india()).unwrap();
    assert!(values.notes[0].worded(FLAGS).contains("read as windows-1252"));
}

#[test]
fn someone_with_conflicting_values_gets_none() {
    let file = "Phone,Order ID\n9000000101,A1\n9000000102,B1\n+919000000101,A1\n09000000102,B2\n";
    let values = Values::read(source(file), &india()).unwrap();
    let kept: Vec<_> =
        values.by_person.iter().map(|(who, cells)| format!("{who} {}", cells["order_id"])).collect();
    assert_eq!(kept, ["+919000000101 A1"]);
    assert_eq!(
        values.rejected[0].worded(FLAGS),
        "line 5: this person has other values on line 3. Keep one row"
    );
}
