//! Values that a report holds many times over, such as the leaf of one edit in each of its places.

use std::any::Any;
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Field;
use crate::json::Node;

/// How many of the values that were read last are kept, to be shared with equal ones that follow.
const REMEMBERED: usize = 1 << 14;

thread_local! {
    /// By the hash of the value.
    static READ_LAST: RefCell<Vec<Option<Arc<dyn Any + Send + Sync>>>> = RefCell::new(vec![None; REMEMBERED]);
}

/// It behaves as the value itself, but its clones share their memory until one is changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Shared<T>(Arc<T>);

impl<T: Clone> Shared<T> {
    pub fn into_inner(self) -> T {
        Arc::unwrap_or_clone(self.0)
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl<'de, T: Deserialize<'de> + Hash + Eq + Send + Sync + 'static> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = T::deserialize(deserializer)?;
        let slot = foldhash::fast::FixedState::default().hash_one(&value) as usize % REMEMBERED;
        Ok(Self(READ_LAST.with_borrow_mut(|last| {
            let earlier = last[slot].take().and_then(|earlier| earlier.downcast::<T>().ok());
            let shared = earlier.filter(|earlier| **earlier == value).unwrap_or_else(|| Arc::new(value));
            last[slot] = Some(shared.clone());
            shared
        })))
    }
}

impl<T: Field> Field for Shared<T> {
    fn find_extensions(value: Node<'_>, found: &mut dyn FnMut(Node<'_>)) {
        T::find_extensions(value, found);
    }
}

#[cfg(feature = "json-schema")]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Shared<T> {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        T::schema_name().trim_end_matches("Fields").to_owned().into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        T::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_are_read_into_one_and_change_apart() {
        let mut read: Vec<Shared<String>> = serde_json::from_str(r#"["a", "a", "b"]"#).unwrap();
        assert!(Arc::ptr_eq(&read[0].0, &read[1].0));
        read[0].push('!');
        assert_eq!(serde_json::to_string(&read).unwrap(), r#"["a!","a","b"]"#);
    }
}
