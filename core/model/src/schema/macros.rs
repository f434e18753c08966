/// An object of a published document, which keeps the members that it does not know.
///
/// `field as "name"` gives a member another name in JSON. `= default` makes it optional, and leaves it out when it
/// has its default value; `or null` then tells a `null` from an absent member. `in extensions` marks a member
/// that upstream's format lacks, and that is therefore not interpreted in a report that upstream wrote.
///
/// Reading is not derived, because serde's derive would hold unknown members in a form that rounds numbers.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$field_meta:meta])* pub $field:ident $(as $json:literal)?: $type:ty $(= $default:ident $(or $null:ident)? $(in $extension:ident)?)?,)*
    }) => {
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
        #[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema))]
        $(#[$meta])*
        pub struct $name {
            $(
                $(#[$field_meta])*
                $(#[serde(rename = $json)])?
                $(#[serde($default, skip_serializing_if = "crate::schema::record::is_default")])?
                pub $field: $type,
            )*
            #[serde(flatten)]
            #[cfg_attr(feature = "json-schema", schemars(skip))]
            pub unknown_members: $crate::schema::UnknownMembers,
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
                    $crate::schema::Field::free_spare_room(&mut self.$field);
                })*
                Ok(())
            }

            fn unknown_members(&mut self) -> &mut $crate::schema::UnknownMembers {
                &mut self.unknown_members
            }
        }

        impl $crate::schema::Field for $name {
            fn find_extensions(value: $crate::json::Node<'_>, found: &mut dyn FnMut($crate::json::Node<'_>)) {
                for (key, member) in value.members() {
                    $(if key.is_text([$($json,)? stringify!($field)][0]) {
                        if is_extension!($($($extension)?)?) {
                            found(key);
                        } else {
                            <$type>::find_extensions(member, found);
                        }
                    })*
                }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::schema::record::deserialize(deserializer)
            }
        }
    };
}

macro_rules! is_extension {
    () => {
        false
    };
    (extensions) => {
        true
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

/// An enum that is stored as a word. A word that this version does not know is kept as `Other`. The first is the default.
macro_rules! open_enum {
    ($(#[doc = $doc:literal])* pub enum $name:ident {
        $first:ident = $first_text:literal, $($variant:ident = $text:literal,)*
    }) => {
        $(#[doc = $doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

        impl $crate::schema::Field for $name {}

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

        #[cfg(feature = "json-schema")]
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

/// An enum that a report stores as an English phrase. Reading parses the phrase back, so that no code has to look at
/// the words; one that this version does not know is kept as `Other`. The phrase of a variant after `;` is followed
/// by that variant's text.
macro_rules! stored_phrases {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($plain:ident = $phrase:literal,)*
        $(; $($with_text:ident = $start:literal,)*)?
    }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "json-schema", derive(schemars::JsonSchema), schemars(with = "String", inline, description = ""))]
        pub enum $name {
            $($plain,)*
            $($($with_text(String),)*)?
            Other(String),
        }

        impl $name {
            /// The variant's name and its text, which say the same as the phrase without depending on its words.
            pub fn parts(&self) -> (&'static str, &str) {
                match self {
                    $(Self::$plain => (stringify!($plain), ""),)*
                    $($(Self::$with_text(text) => (stringify!($with_text), text),)*)?
                    Self::Other(text) => ("Other", text),
                }
            }

            /// The part that came from an input.
            pub fn text_mut(&mut self) -> Option<&mut String> {
                match self {
                    $($(Self::$with_text(text) => Some(text),)*)?
                    Self::Other(text) => Some(text),
                    _ => None,
                }
            }
        }

        impl From<&str> for $name {
            fn from(phrase: &str) -> Self {
                $(if phrase == $phrase {
                    return Self::$plain;
                })*
                $($(if let Some(text) = phrase.strip_prefix($start) {
                    return Self::$with_text(text.into());
                })*)?
                Self::Other(phrase.into())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $(Self::$plain => f.write_str($phrase),)*
                    $($(Self::$with_text(text) => write!(f, "{}{text}", $start),)*)?
                    Self::Other(text) => f.write_str(text),
                }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer).map(|phrase| phrase.as_str().into())
            }
        }

        impl $crate::schema::Field for $name {}
    };
}
