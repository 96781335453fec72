//! Which column holds what. Providers' headers drift, so they are matched by alias and can be overridden.

use std::str::FromStr;

use super::{
    cell::{key, snake_case},
    error::quoted,
    explanation::{Explanation, FileOption},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnField {
    Phone,
    CountryCode,
    Status,
    Code,
    Reason,
    MessageId,
    Template,
    Direction,
    SentAt,
    DeliveredAt,
    ReadAt,
    FailedAt,
    UpdatedAt,
    Consent,
    OptedOut,
    LastPurchase,
}

/// Each field's name in a [`ColumnChoice`], and its headers as [`key`] spells them, the most telling first.
const FIELDS: [(ColumnField, &str, &str); 16] = [
    (
        ColumnField::Phone,
        "phone",
        "to recipient recipientid destination destaddr payloaddestination fullphonenumber whatsappnumber waid \
         customernumber usernumber mobilenumber phonenumber mobile phone msisdn telephone contactnumber \
         tonumber recipientnumber destinationnumber receiver sentto bsuid",
    ),
    (
        ColumnField::CountryCode,
        "country_code",
        "countrycode dialcode diallingcode dialingcode callingcode isdcode isd ddi",
    ),
    (
        ColumnField::Status,
        "status",
        "deliverystatus messagestatus statusstring status result outcome payloadtype eventtype estado",
    ),
    (
        ColumnField::Code,
        "code",
        "errorcode failedcode failurecode errcode metaerrorcode errorscode payloadpayloadcode code",
    ),
    (
        ColumnField::Reason,
        "reason",
        "failurereason reasonforfailure failedreason faileddetail failuredetail errormessage errorreason errortitle \
         errordetails errordescription errorstitle channelstatusmessage payloadpayloadreason error errors cause reason",
    ),
    (
        ColumnField::MessageId,
        "message_id",
        "wamid whatsappmessageid messageid msgid messagesid sid whatsappid payloadgsid externalid payloadid",
    ),
    (ColumnField::Template, "template", "templatename template"),
    (ColumnField::Direction, "direction", "direction messagedirection"),
    (
        ColumnField::SentAt,
        "sent_at",
        "sentat senttime sentdate datesent senton sent requestedat submittedat createdat datecreated datetime date",
    ),
    (
        ColumnField::DeliveredAt,
        "delivered_at",
        "deliveredat deliverytime deliveredtime deliveredon deliverydate delivered",
    ),
    (ColumnField::ReadAt, "read_at", "readat seenat readtime readon readdate read seen"),
    (
        ColumnField::FailedAt,
        "failed_at",
        "failedat failedtime failuretime failedon faileddate cappedat failed",
    ),
    (
        ColumnField::UpdatedAt,
        "updated_at",
        "statustime statusat eventts eventtime lastupdate lastupdated updatedat dateupdated timestamp",
    ),
    (
        ColumnField::Consent,
        "consent",
        "optedin optin optinstatus allowcampaign allowbroadcast whatsappopted whatsappoptin whatsappoptedin \
         whatsappconsent marketingconsent marketingoptin acceptsmarketing acceptswhatsappmarketing consent subscribed",
    ),
    (ColumnField::OptedOut, "opted_out", "optedout optout unsubscribed donotcontact dnd dnc blocked"),
    (
        ColumnField::LastPurchase,
        "last_purchase",
        "lastpurchase lastpurchaseat lastpurchasedate lastpurchased lastpurchasedat lastorderat lastorderdate \
         lastordered lastorderedat lastorder",
    ),
];

impl ColumnField {
    fn entry(self) -> (&'static str, &'static str) {
        FIELDS.iter().find(|entry| entry.0 == self).map_or(("", ""), |entry| (entry.1, entry.2))
    }

    pub fn name(self) -> &'static str {
        self.entry().0
    }

    /// How well a header names this field. Lower is better.
    pub fn rank(self, header: &str) -> Option<usize> {
        // `Sent At (UTC)` and `created_at_utc` are times like any other.
        let name = key(header.split(['(', '[', '（']).next().unwrap_or(header));
        let name = name.strip_suffix("utc").unwrap_or(&name);
        let exact = self.entry().1.split_whitespace().position(|alias| alias == name);
        exact.or_else(|| match self {
            Self::Phone => loose_phone_rank(header),
            Self::Consent | Self::OptedOut => (loose_consent_field(name) == Some(self)).then_some(100),
            _ => None,
        })
    }
}

/// Headers such as `Marketing Opt-Out` or `Consent Given`, but not another channel's, nor a date or a source.
fn loose_consent_field(name: &str) -> Option<ColumnField> {
    let has = |parts: &str| parts.split(' ').any(|part| name.contains(part));
    if has("sms mail call push cookie date time source method reason link url")
        || name.ends_with("at")
        || name.ends_with("on")
    {
        None
    } else if has("optout optedout unsubscrib donotdisturb donotmessage") {
        Some(ColumnField::OptedOut)
    } else {
        has("optin optedin consent").then_some(ColumnField::Consent)
    }
}

/// Headers such as `Customer Mobile No.`, made only of words for a phone and words that add nothing.
/// The words are as [`key`] spells them, which leaves Hindi without its vowel signs.
fn loose_phone_rank(header: &str) -> Option<usize> {
    const PHONE: &str = "whatsapp wa mobile mobiles mob cell cellphone celular movil handy hp phone phones ph tel \
                         telephone telefono telefone telefon telefonnummer mobileno phoneno मबइल फन";
    const VAGUE: &str = "number numbers numero nomor contact contacts";
    const FILLER: &str =
        "no num nr de customer client user recipient primary full e164 with country code नबर";
    let words: Vec<String> = snake_case(header).split('_').map(key).collect();
    let among = |list: &str, word: &String| list.split_whitespace().any(|known| known == word);
    let any = |list| words.iter().any(|word| among(list, word));
    let is_known = words.iter().all(|word| [PHONE, VAGUE, FILLER].iter().any(|list| among(list, word)));
    match (is_known && (!any("code") || any("with")), any(PHONE), any(VAGUE)) {
        (true, true, _) => Some(100),
        (true, false, true) => Some(200),
        _ => None,
    }
}

/// The user's own choice of column: `phone=Contact`, or `status=` for none.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnChoice {
    field: ColumnField,
    column: String,
}

impl FromStr for ColumnChoice {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, column) = text.split_once('=').ok_or("write it as FIELD=COLUMN, such as phone=Contact")?;
        let Some(&(field, ..)) = FIELDS.iter().find(|entry| key(entry.1) == key(name)) else {
            let names = FIELDS.map(|entry| entry.1).join(", ");
            return Err(format!("{} is not a field. The fields are {names}", quoted(name)));
        };
        Ok(Self { field, column: column.trim().to_owned() })
    }
}

impl ColumnChoice {
    fn names(&self, header: &str) -> bool {
        !self.column.is_empty() && snake_case(header) == snake_case(&self.column)
    }
}

/// Whether a cell could head the phone column.
pub(super) fn names_phone(cell: &str, choices: &[ColumnChoice]) -> bool {
    match choices.iter().rfind(|choice| choice.field == ColumnField::Phone) {
        Some(choice) => choice.names(cell),
        None => ColumnField::Phone.rank(cell).is_some(),
    }
}

/// The columns of each field, the best first.
pub(super) struct ColumnMapping(pub Vec<(ColumnField, usize)>);

impl ColumnMapping {
    pub fn new(
        headers: &[String],
        fields: &[ColumnField],
        choices: &[ColumnChoice],
    ) -> Result<Self, Explanation> {
        let listed = || headers.iter().take(40).map(|header| quoted(header)).collect::<Vec<_>>().join(", ");
        let choice_for = |field| choices.iter().rfind(|choice| choice.field == field);
        let is_chosen = |header: &str| choices.iter().any(|choice| choice.names(header));
        let mut pairs = Vec::new();
        for &field in fields {
            match choice_for(field) {
                Some(choice) if choice.column.is_empty() => {}
                Some(choice) => {
                    let missing =
                        || format!("no column is named {}. It has {}", quoted(&choice.column), listed());
                    pairs.push((
                        field,
                        headers.iter().position(|header| choice.names(header)).ok_or_else(missing)?,
                    ));
                }
                None => {
                    let free = headers.iter().enumerate().filter(|(_, header)| !is_chosen(header));
                    let mut ranked: Vec<_> =
                        free.filter_map(|(at, header)| Some((field.rank(header)?, at))).collect();
                    ranked.sort_unstable();
                    let wanted = match (field, &ranked[..]) {
                        (ColumnField::Reason | ColumnField::Consent | ColumnField::OptedOut, _) => {
                            ranked.len()
                        }
                        // Interakt fills either the full number, or the number and its country code.
                        (ColumnField::Phone, [(_, best), ..])
                            if key(&headers[*best]) == "fullphonenumber" =>
                        {
                            2
                        }
                        (ColumnField::Phone, [(first, a), (second, b), ..]) if first == second => {
                            let (a, b) = (quoted(&headers[*a]), quoted(&headers[*b]));
                            let cause = format!("both {a} and {b} could hold the phone. Pick one with ");
                            return Err(Explanation::new(cause)
                                .option(FileOption::Columns)
                                .text(" phone=COLUMN"));
                        }
                        _ => 1,
                    };
                    pairs.extend(ranked.into_iter().take(wanted).map(|(_, column)| (field, column)));
                }
            }
        }
        let mapping = Self(pairs);
        match mapping.first(ColumnField::Phone) {
            Some(_) => Ok(mapping),
            None => Err(Explanation::new(format!("found no phone column among {}. Name it with ", listed()))
                .option(FileOption::Columns)
                .text(" phone=COLUMN")),
        }
    }

    pub fn all(&self, field: ColumnField) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |pair| pair.0 == field).map(|pair| pair.1)
    }

    pub fn first(&self, field: ColumnField) -> Option<usize> {
        self.all(field).next()
    }
}
