//! JSON whose objects keep their order. The host and its libraries take the first of a `deps.json` for the program.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Members = Vec<(String, Json)>;

#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged)]
pub(super) enum Json {
    #[serde(deserialize_with = "read_members", serialize_with = "write_members")]
    Object(Members),
    Other(serde_json::Value),
}

impl Json {
    /// None if there is no object of that name.
    pub fn members_of(&mut self, name: &str) -> &mut [(String, Self)] {
        match self.member(name) {
            Some(Self::Object(members)) => members,
            _ => &mut [],
        }
    }

    /// Does nothing if there is no member of that name.
    pub fn replace(&mut self, name: &str, value: Self) {
        if let Some(member) = self.member(name) {
            *member = value;
        }
    }

    /// Removes members from the object of that name, and the object if that leaves none. Returns whether any went.
    pub fn remove_from(&mut self, name: &str, goes: impl Fn(&str) -> bool) -> bool {
        let Some(Self::Object(members)) = self.member(name) else { return false };
        let has_lost = members.extract_if(.., |(key, _)| goes(key)).count() > 0;
        if let (true, Self::Object(own)) = (members.is_empty(), self) {
            own.retain(|(key, _)| key != name);
        }
        has_lost
    }

    fn member(&mut self, name: &str) -> Option<&mut Self> {
        let Self::Object(members) = self else { return None };
        members.iter_mut().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

fn write_members<S: Serializer>(members: &Members, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
}

fn read_members<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Members, D::Error> {
    struct InOrder;

    impl<'de> Visitor<'de> for InOrder {
        type Value = Members;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Members, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    deserializer.deserialize_map(InOrder)
}
