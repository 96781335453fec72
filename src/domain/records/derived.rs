//! For a field that the rules work out from the others: `#[serde(default, with = "derived")]`.
//!
//! The state keeps its value. The snapshot has `null` in its place, and it is worked out again on loading.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::IgnoredAny};

pub fn serialize<T: Serialize, S: Serializer>(value: &T, out: S) -> Result<S::Ok, S::Error> {
    if out.is_human_readable() { out.serialize_none() } else { value.serialize(out) }
}

pub fn deserialize<'de, T, D>(input: D) -> Result<T, D::Error>
where
    T: Deserialize<'de> + Default,
    D: Deserializer<'de>,
{
    if !input.is_human_readable() {
        return T::deserialize(input);
    }
    Option::<IgnoredAny>::deserialize(input)?;
    Ok(T::default())
}
