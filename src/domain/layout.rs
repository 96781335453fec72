//! Writes down the shape of every stored type, so that a test can tell when one changes.
//!
//! It is a deserializer that makes up values and notes what it is asked for. Each pass picks enum
//! variants at random, and enough passes reach them all.

use std::{cell::RefCell, collections::BTreeSet};

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, EnumAccess, IntoDeserializer, VariantAccess, Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
};

use super::{book::Table, tables};

const PASSES: usize = 1500;

pub struct Layout {
    lines: RefCell<BTreeSet<String>>,
    random: RefCell<fastrand::Rng>,
}

/// A line for each field and variant, with its position and its type.
pub fn of_all_tables() -> String {
    let layout = Layout { lines: RefCell::default(), random: RefCell::new(fastrand::Rng::with_seed(1)) };
    tables::trace(&layout);
    layout.lines.into_inner().into_iter().map(|line| line + "\n").collect()
}

impl Layout {
    pub fn add<T: Table>(&self, name: &str) {
        let tracer = |part| Tracer { layout: self, path: format!("table {} {name} {part}", T::TAG as char) };
        for _ in 0..PASSES {
            let traced = T::Key::deserialize(tracer("key")).and(T::Value::deserialize(tracer("value")));
            traced.unwrap_or_else(|error| panic!("{name} refuses a made-up value: {error}"));
        }
    }
}

struct Tracer<'a> {
    layout: &'a Layout,
    path: String,
}

impl<'a> Tracer<'a> {
    fn note(&self, what: &str) {
        self.layout.lines.borrow_mut().insert(format!("{}: {what}", self.path));
    }

    fn at(&self, path: String) -> Self {
        Self { layout: self.layout, path }
    }

    fn items<'de, V: Visitor<'de>>(&self, paths: Vec<String>, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(paths.into_iter().map(|path| self.at(path))))
    }

    fn fields<'de, V: Visitor<'de>>(
        &self,
        owner: &str,
        names: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.items(
            names.iter().enumerate().map(|(i, name)| format!("{owner}.{i:02} {name}")).collect(),
            visitor,
        )
    }
}

impl<'de> IntoDeserializer<'de> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! plain {
    ($($method:ident $visit:ident($($value:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.note(stringify!($method).trim_start_matches("deserialize_"));
            visitor.$visit($($value)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    // "UTC" is also a time zone, and so suits every type that is stored as text.
    plain! {
        deserialize_bool visit_bool(true); deserialize_unit visit_unit(); deserialize_char visit_char('a');
        deserialize_u8 visit_u8(1); deserialize_u16 visit_u16(1); deserialize_u32 visit_u32(1);
        deserialize_u64 visit_u64(1); deserialize_i8 visit_i8(1); deserialize_i16 visit_i16(1);
        deserialize_i32 visit_i32(1); deserialize_i64 visit_i64(1); deserialize_f32 visit_f32(1.0);
        deserialize_f64 visit_f64(1.0); deserialize_str visit_str("UTC"); deserialize_string visit_str("UTC");
        deserialize_bytes visit_bytes(b""); deserialize_byte_buf visit_bytes(b"");
    }

    serde::forward_to_deserialize_any!(identifier ignored_any unit_struct);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(serde::de::Error::custom(format!("{} cannot be stored by position", self.path)))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self.at(format!("{}?", self.path)))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.items(vec![format!("{}[]", self.path)], visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let part = |name| self.at(format!("{}{{{name}}}", self.path));
        visitor.visit_map(MapDeserializer::new([(part("key"), part("value"))].into_iter()))
    }

    /// A tuple of over three is an array, whose items are all alike.
    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        let path =
            |i| if length > 3 { format!("{}[{length}]", self.path) } else { format!("{}.{i}", self.path) };
        self.items((0..length).map(path).collect(), visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &str, visitor: V) -> Result<V::Value, Error> {
        self.note(name);
        visitor.visit_newtype_struct(self.at(name.into()))
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note(name);
        self.items((0..length).map(|i| format!("{name}.{i}")).collect(), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note(name);
        self.fields(name, fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &str,
        variants: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.note(name);
        let index = self.layout.random.borrow_mut().usize(..variants.len());
        visitor.visit_enum(Variant(index as u32, self.at(format!("{name}::{index:02} {}", variants[index]))))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Variant<'a>(u32, Tracer<'a>);

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Error;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Tracer<'a>), Error> {
        Ok((seed.deserialize(self.0.into_deserializer())?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        self.note("unit");
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Error> {
        self.items((0..length).map(|i| format!("{}.{i}", self.path)).collect(), visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.fields(&self.path, fields, visitor)
    }
}
