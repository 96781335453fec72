//! Small values that everything else is made of.

mod address;
mod category;
mod country;
pub mod error_codes;
mod former_numbers;
mod ids;
mod money;
mod quiet_hours;
mod rate;
pub mod rates;
mod time;
mod zone;

pub use address::{Address, Phone};
pub use category::Category;
pub use country::{Country, calling_codes};
pub use ids::{
    AttemptId, BatchId, BrandId, CampaignId, Handover, ImportId, Key, LanguageId, NameHash, NumberId,
    OperatorId, PersonKey, Position, TemplateId, WabaId, ZoneId,
};
pub use money::{Currency, Micros, Money};
pub use quiet_hours::QuietHours;
pub use rate::{Rate, Z_90, z_beyond};
pub use rates::Rates;
pub use time::{DAY, HOUR, MINUTE, Time, keep_earliest, keep_latest};
pub use zone::Zone;
