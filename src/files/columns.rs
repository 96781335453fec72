//! Which column holds what. Providers' headers drift, so they are matched by alias and can be overridden.

use std::str::FromStr;

use strum::{IntoStaticStr, VariantArray};

use super::{
    cell::{key, snake_case},
    error::quoted,
    explanation::{Explanation, FileOption},
};

/// What a column can hold. Its name in snake case is the one that a [`ColumnChoice`] uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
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

/// A header that only resembles a field's name ranks after every alias.
const LOOSE_MATCH: usize = 100;
/// A header such as `Contact`, which may or may not be a phone, ranks last.
const VAGUE_MATCH: usize = 200;

impl ColumnField {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the field's headers as [`key`] spells them, separated by spaces, with the most telling first.
    fn aliases(self) -> &'static str {
        match self {
            Self::Phone => {
                "to recipient recipientid destination destaddr payloaddestination fullphonenumber \
                 whatsappnumber waid customernumber usernumber mobilenumber phonenumber mobile phone \
                 msisdn telephone contactnumber tonumber recipientnumber destinationnumber receiver \
                 sentto bsuid"
            }
            Self::CountryCode => "countrycode dialcode diallingcode dialingcode callingcode isdcode isd ddi",
            Self::Status => {
                "deliverystatus messagestatus statusstring status result outcome payloadtype eventtype \
                 estado"
            }
            Self::Code => {
                "errorcode failedcode failurecode errcode metaerrorcode errorscode payloadpayloadcode \
                 code"
            }
            Self::Reason => {
                "failurereason reasonforfailure failedreason faileddetail failuredetail errormessage \
                 errorreason errortitle errordetails errordescription errorstitle channelstatusmessage \
                 payloadpayloadreason error errors cause reason"
            }
            Self::MessageId => {
                "wamid whatsappmessageid messageid msgid messagesid sid whatsappid payloadgsid externalid \
                 payloadid"
            }
            Self::Template => "templatename template",
            Self::Direction => "direction messagedirection",
            Self::SentAt => {
                "sentat senttime sentdate datesent senton sent requestedat submittedat createdat \
                 datecreated datetime date"
            }
            Self::DeliveredAt => "deliveredat deliverytime deliveredtime deliveredon deliverydate delivered",
            Self::ReadAt => "readat seenat readtime readon readdate read seen",
            Self::FailedAt => "failedat failedtime failuretime failedon faileddate cappedat failed",
            Self::UpdatedAt => {
                "statustime statusat eventts eventtime lastupdate lastupdated updatedat dateupdated \
                 timestamp"
            }
            Self::Consent => {
                "optedin optin optinstatus allowcampaign allowbroadcast whatsappopted whatsappoptin \
                 whatsappoptedin whatsappconsent marketingconsent marketingoptin acceptsmarketing \
                 acceptswhatsappmarketing consent subscribed"
            }
            Self::OptedOut => "optedout optout unsubscribed donotcontact dnd dnc blocked",
            Self::LastPurchase => {
                "lastpurchase lastpurchaseat lastpurchasedate lastpurchased lastpurchasedat lastorderat \
                 lastorderdate lastordered lastorderedat lastorder"
            }
        }
    }

    /// Returns how well a header names this field, if at all. Lower is better.
    pub fn rank(self, header: &str) -> Option<usize> {
        // `Sent At (UTC)` and `created_at_utc` are times like any other.
        let name = key(header.split(['(', '[', '（']).next().unwrap_or(header));
        let name = name.strip_suffix("utc").unwrap_or(&name);
        let exact = self.aliases().split_whitespace().position(|alias| alias == name);
        exact.or_else(|| match self {
            Self::Phone => loose_phone_rank(header),
            Self::Consent | Self::OptedOut => {
                (loose_consent_field(name) == Some(self)).then_some(LOOSE_MATCH)
            }
            _ => None,
        })
    }
}

/// Recognises headers such as `Marketing Opt-Out` or `Consent Given`, but not another channel's, nor a date
/// or a source.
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

/// Ranks a header such as `Customer Mobile No.`, which has only words for a phone and words that add nothing.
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
    let is_country_code = any("code") && !any("with");
    if !is_known || is_country_code {
        None
    } else if any(PHONE) {
        Some(LOOSE_MATCH)
    } else if any(VAGUE) {
        Some(VAGUE_MATCH)
    } else {
        None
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
        let Some(&field) = ColumnField::VARIANTS.iter().find(|field| key(field.name()) == key(name)) else {
            let names: Vec<_> = ColumnField::VARIANTS.iter().map(|field| field.name()).collect();
            let names = names.join(", ");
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

/// Returns the user's choice for a field. A later choice replaces an earlier one.
fn choice_for(field: ColumnField, choices: &[ColumnChoice]) -> Option<&ColumnChoice> {
    choices.iter().rfind(|choice| choice.field == field)
}

/// Returns whether a cell could be the header of the phone column.
pub(super) fn names_phone(cell: &str, choices: &[ColumnChoice]) -> bool {
    match choice_for(ColumnField::Phone, choices) {
        Some(choice) => choice.names(cell),
        None => ColumnField::Phone.rank(cell).is_some(),
    }
}

/// One column that a field is read from.
#[derive(Clone, Copy)]
pub(super) struct MappedColumn {
    pub field: ColumnField,
    pub column: usize,
}

/// The columns of each field, with the best one first.
pub(super) struct ColumnMapping(Vec<MappedColumn>);

impl ColumnMapping {
    /// Finds the columns of `fields`. It fails unless one of them is the phone's.
    pub fn new(
        headers: &[String],
        fields: &[ColumnField],
        choices: &[ColumnChoice],
    ) -> Result<Self, Explanation> {
        let mut mapping = Self(Vec::new());
        for &field in fields {
            let columns = match choice_for(field, choices) {
                Some(choice) if choice.column.is_empty() => continue,
                Some(choice) => vec![chosen_column(choice, headers)?],
                None => matching_columns(field, headers, choices)?,
            };
            for column in columns {
                mapping.0.push(MappedColumn { field, column });
            }
        }
        if mapping.first(ColumnField::Phone).is_none() {
            let cause = format!("found no phone column among {}. Name it with ", listed(headers));
            return Err(Explanation::new(cause).option(FileOption::Columns).text(" phone=COLUMN"));
        }
        Ok(mapping)
    }

    pub fn columns(&self) -> &[MappedColumn] {
        &self.0
    }

    pub fn all(&self, field: ColumnField) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |mapped| mapped.field == field).map(|mapped| mapped.column)
    }

    pub fn first(&self, field: ColumnField) -> Option<usize> {
        self.all(field).next()
    }

    pub fn has_any(&self, fields: &[ColumnField]) -> bool {
        self.0.iter().any(|mapped| fields.contains(&mapped.field))
    }

    pub fn remove(&mut self, field: ColumnField) {
        self.0.retain(|mapped| mapped.field != field);
    }
}

fn chosen_column(choice: &ColumnChoice, headers: &[String]) -> Result<usize, String> {
    let column = headers.iter().position(|header| choice.names(header));
    column.ok_or_else(|| format!("no column is named {}. It has {}", quoted(&choice.column), listed(headers)))
}

/// Returns the columns whose headers name `field`, leaving out those that the user chose for another.
fn matching_columns(
    field: ColumnField,
    headers: &[String],
    choices: &[ColumnChoice],
) -> Result<Vec<usize>, Explanation> {
    let rank = |column: usize| field.rank(&headers[column]);
    let is_chosen = |column: usize| choices.iter().any(|choice| choice.names(&headers[column]));
    let mut columns: Vec<usize> =
        (0..headers.len()).filter(|&column| !is_chosen(column) && rank(column).is_some()).collect();
    columns.sort_by_key(|&column| rank(column));
    let wanted = match (field, &columns[..]) {
        (ColumnField::Reason | ColumnField::Consent | ColumnField::OptedOut, _) => columns.len(),
        // Interakt fills either the full number, or the number and its country code.
        (ColumnField::Phone, &[best, ..]) if key(&headers[best]) == "fullphonenumber" => 2,
        (ColumnField::Phone, &[best, next, ..]) if rank(best) == rank(next) => {
            let both = format!("both {} and {}", quoted(&headers[best]), quoted(&headers[next]));
            let cause = format!("{both} could hold the phone. Pick one with ");
            return Err(Explanation::new(cause).option(FileOption::Columns).text(" phone=COLUMN"));
        }
        _ => 1,
    };
    columns.truncate(wanted);
    Ok(columns)
}

fn listed(headers: &[String]) -> String {
    let shown: Vec<String> = headers.iter().take(40).map(|header| quoted(header)).collect();
    shown.join(", ")
}
