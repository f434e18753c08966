/// An object of a published document, which keeps the members that it does not know.
///
/// `field as "name"` gives a member another name in JSON. `= default` makes it optional, and leaves it out when it
/// has its default value; `or null` then tells a `null` from an absent member.
///
/// Reading is not derived: serde's derive would hold unknown members in a form that rounds numbers, and its code for
/// all these types is a quarter of the viewer's size.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident $(as $json:literal)?: $type:ty $(= $default:ident $(or $null:ident)?)?,)*
    }) => {
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
        #[cfg_attr(feature = "engine", derive(schemars::JsonSchema))]
        #[non_exhaustive]
        $(#[$meta])*
        pub struct $name {
            $(
                $(#[$field_meta])*
                $(#[serde(rename = $json)])?
                $(#[serde($default, skip_serializing_if = "crate::schema::record::is_default")])?
                pub $field: $type,
            )*
            #[serde(flatten)]
            #[cfg_attr(feature = "engine", schemars(skip))]
            pub(crate) unknown_members: $crate::schema::UnknownMembers,
        }

        impl $crate::schema::record::Record for $name {
            const MEMBERS: &[$crate::schema::record::Member] = &[$($crate::schema::record::Member {
                name: [$($json,)? stringify!($field)][0],
                is_required: [$(stringify!($default),)? ""][0].is_empty(),
            }),*];

            fn read<'de, A: serde::de::MapAccess<'de>>(&mut self, position: usize, map: &mut A) -> Result<(), A::Error> {
                let mut positions = 0..;
                $(if positions.next() == Some(position) {
                    self.$field = member_value!(map $($($null)?)?);
                })*
                Ok(())
            }

            fn unknown_members(&mut self) -> &mut $crate::schema::UnknownMembers {
                &mut self.unknown_members
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::schema::record::deserialize(deserializer)
            }
        }
    };
}

macro_rules! member_value {
    ($map:ident) => {
        $map.next_value()?
    };
    ($map:ident null) => {
        Some($map.next_value()?)
    };
}

/// A set of words that is closed when we write and open when we read. The first is the default.
macro_rules! words {
    ($(#[doc = $doc:literal])* pub enum $name:ident {
        $first:ident = $first_text:literal, $($variant:ident = $text:literal,)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name {
            #[default]
            #[doc = concat!("`", $first_text, "`")]
            $first,
            $(#[doc = concat!("`", $text, "`")] $variant,)*
            /// A word of a later version.
            Other(Box<str>),
        }

        impl $name {
            /// The word as documents spell it.
            pub fn as_str(&self) -> &str {
                match self {
                    Self::$first => $first_text,
                    $(Self::$variant => $text,)*
                    Self::Other(word) => word,
                }
            }
        }

        impl From<&str> for $name {
            fn from(word: &str) -> Self {
                match word {
                    $first_text => Self::$first,
                    $($text => Self::$variant,)*
                    other => Self::Other(other.into()),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(|word| word.as_str().into())
            }
        }

        #[cfg(feature = "engine")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let description = concat!($($doc),*).trim();
                schemars::json_schema!({ "description": description, "enum": [$first_text, $($text),*] })
            }
        }
    };
}
