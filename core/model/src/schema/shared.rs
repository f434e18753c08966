//! Values that a report holds many times over, such as the leaf of one edit in each of its places.

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::fast::FixedState;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::Field;
use crate::json::Node;

/// How many of the values that were interned last are kept, to be shared with equal ones that follow.
const REMEMBERED: usize = 1 << 14;
/// From this many holders on, keeping a value's JSON costs less than writing it for each of them.
const MANY_HOLDERS: usize = 8;

type Interned = Option<Arc<dyn Any + Send + Sync>>;

/// By the hash of the value.
static INTERNED: [Mutex<Interned>; REMEMBERED] = [const { Mutex::new(None) }; REMEMBERED];

/// It behaves as the value itself, but its clones share their memory until one is changed. Hashing, comparing and
/// writing the clones takes no longer for a large value than for a small one, so they serve as its id.
#[derive(Clone, Default, derive_more::Debug)]
#[debug("{:?}", _0.value)]
#[debug(bound(T: std::fmt::Debug))]
pub struct Shared<T>(Arc<Inner<T>>);

#[derive(Clone, Default)]
struct Inner<T> {
    value: T,
    hash: OnceLock<u64>,
    json: OnceLock<Option<Box<RawValue>>>,
}

impl<T: Clone> Shared<T> {
    pub fn into_inner(self) -> T {
        Arc::unwrap_or_clone(self.0).value
    }
}

impl<T: Hash + Eq + Send + Sync + 'static> Shared<T> {
    /// A clone of an equal value that was interned lately, if there is one.
    pub fn interned(value: T) -> Self {
        let hash = FixedState::default().hash_one(&value);
        let mut slot = INTERNED[hash as usize % REMEMBERED].lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = slot.take().and_then(|earlier| earlier.downcast::<Inner<T>>().ok());
        let shared = earlier
            .filter(|earlier| earlier.value == value)
            .unwrap_or_else(|| Arc::new(Inner { value, hash: hash.into(), json: OnceLock::new() }));
        *slot = Some(shared.clone());
        Self(shared)
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(Inner { value, hash: OnceLock::new(), json: OnceLock::new() }))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        let inner = Arc::make_mut(&mut self.0);
        (inner.hash, inner.json) = Default::default();
        &mut inner.value
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(*self.0.hash.get_or_init(|| FixedState::default().hash_one(&self.0.value)));
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let has_many_holders = Arc::strong_count(&self.0) >= MANY_HOLDERS;
        match has_many_holders.then(|| self.0.json.get_or_init(|| to_raw_value(&**self).ok())) {
            Some(Some(json)) => json.serialize(serializer),
            _ => T::serialize(self, serializer),
        }
    }
}

impl<'de, T: Deserialize<'de> + Hash + Eq + Send + Sync + 'static> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::interned)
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
        let text = serde_json::to_string(&["a"; 2 * MANY_HOLDERS]).unwrap();
        let mut read: Vec<Shared<String>> = serde_json::from_str(&text).unwrap();
        assert!(Arc::ptr_eq(&read[0].0, &read[1].0));
        assert_eq!(serde_json::to_string(&read).unwrap(), text);

        read[0].push('!');
        let changed = vec![read[0].clone(); MANY_HOLDERS];
        assert_eq!(serde_json::to_string(&(&changed[0], &read[1])).unwrap(), r#"["a!","a"]"#);
        assert_eq!(
            FixedState::default().hash_one(&read[0]),
            FixedState::default().hash_one(Shared::from("a!".to_owned()))
        );
    }
}
