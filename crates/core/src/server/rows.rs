//! A query's result as text, read into structs by column name.
//!
//! A cell is what the type's output function prints. Lists of numbers may be arrays or vectors,
//! and anything else that is nested is JSON.

use serde::de::value::{Error as ReadError, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};

use crate::error::{Error, Result};

pub struct Rows {
    columns: Vec<String>,
    text: String,
    /// Where each cell ends in `text`, and whether it is NULL.
    cells: Vec<(usize, bool)>,
}

impl Rows {
    pub fn new(columns: Vec<String>) -> Rows {
        Rows { columns, text: String::new(), cells: Vec::new() }
    }

    /// Makes room for so much text at once, where growing would take up to twice as much.
    pub fn reserve(&mut self, bytes: usize) {
        self.text.reserve_exact(bytes);
    }

    /// Cells come row by row.
    pub fn push(&mut self, cell: Option<&str>) {
        self.text.push_str(cell.unwrap_or_default());
        self.cells.push((self.text.len(), cell.is_none()));
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn first_value(&self) -> Option<&str> {
        self.cells.first().filter(|(_, is_null)| !is_null).map(|(end, _)| &self.text[..*end])
    }

    pub fn read<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T>> {
        let mut start = 0;
        self.cells.chunks(self.columns.len().max(1)).map(move |row| {
            let cells = row.iter().map(|&(end, is_null)| {
                let text = &self.text[std::mem::replace(&mut start, end)..end];
                Cell((!is_null).then_some(text))
            });
            T::deserialize(MapDeserializer::new(self.columns.iter().map(String::as_str).zip(cells)))
                .map_err(|error: ReadError| Error::UnreadableRow(error.to_string()))
        })
    }
}

struct Cell<'a>(Option<&'a str>);

type Read<T> = std::result::Result<T, ReadError>;

impl<'a> Cell<'a> {
    fn text(&self) -> Read<&'a str> {
        self.0.ok_or_else(|| ReadError::custom("a value is NULL"))
    }

    fn json<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        serde_json::Deserializer::from_str(self.text()?).deserialize_any(visitor).map_err(ReadError::custom)
    }
}

impl<'a> IntoDeserializer<'a, ReadError> for Cell<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
            visitor.visit_i64(self.text()?.parse().map_err(ReadError::custom)?)
        }
    )*};
}

impl<'a> Deserializer<'a> for Cell<'a> {
    type Error = ReadError;

    integers!(deserialize_u16 deserialize_u32 deserialize_u64 deserialize_i16 deserialize_i32 deserialize_i64);

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_i128(self.text()?.parse().map_err(ReadError::custom)?)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_bool(self.text()? == "t")
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Read<V::Value> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    /// A NULL list is an empty one.
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        let text = self.0.unwrap_or_default();
        if text.starts_with('[') {
            return self.json(visitor);
        }
        let items = text.split(['{', '}', ',', ' ']).filter(|item| !item.is_empty());
        visitor.visit_seq(SeqDeserializer::new(items.map(|item| Cell(Some(item)))))
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_borrowed_str(self.text()?)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Read<V::Value> {
        self.json(visitor)
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 u8 u128 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct map struct identifier
    }
}
