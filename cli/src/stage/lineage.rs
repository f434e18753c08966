//! A config that was moved or renamed is still the same config: its old rules judge the move, and its record goes on.

use terragucci_core::Config;
use terragucci_pipeline::paths::{ancestors, file_name, parent, resolved};
use terragucci_pipeline::settings::CONFIG_NAMES;

use super::Base;

/// For a config that `base` does not have: the text of the one that governed its roots there, and `base` as seen from
/// that one's folder. `own` is its path from the top.
///
/// That is a config which is gone now, else the nearest one above.
pub fn forerunner(base: &Base, own: Option<&str>) -> Option<(Base, Vec<u8>)> {
    let files = base.all_files().ok()?;
    let own = resolved(base.prefix(), own.unwrap_or(CONFIG_NAMES[0]));
    let from_top = base.seen_from(".");
    let read = |path: &String| Some((path.clone(), from_top.file(path).ok()??));
    let head = Base::new("HEAD".into(), base.top()).seen_from(".");
    let is_usual = |path: &str| CONFIG_NAMES.contains(&file_name(path));
    let is_beside =
        |path: &str| parent(path) == parent(&own) && [".yml", ".yaml", ".json"].iter().any(|end| path.ends_with(end));
    let is_gone = |path: &&String| {
        (is_usual(path) || is_beside(path) || file_name(path) == file_name(&own)) && head.has_entry(path) == Ok(false)
    };
    let is_config = |(path, text): &(String, Vec<u8>)| is_usual(path) || Config::parse(text.clone()).is_ok();
    let mut gone: Vec<_> = files.iter().filter(is_gone).filter_map(read).filter(is_config).collect();
    // Of several that move at once, each keeps the end of its path.
    let shared_end = |path: &str| path.rsplit('/').zip(own.rsplit('/')).take_while(|(a, b)| a == b).count();
    gone.sort_by_key(|(path, _)| shared_end(path));
    let above = || {
        let mut paths =
            ancestors(base.prefix()).skip(1).flat_map(|folder| CONFIG_NAMES.map(|name| resolved(folder, name)));
        paths.find(|path| files.contains(path)).as_ref().and_then(read)
    };
    let (path, text) = gone.pop().or_else(above)?;
    let is_same_top = !is_usual(&path) && is_beside(&path);
    Some((if is_same_top { base.clone() } else { base.seen_from(parent(&path)) }, text))
}

/// How much of a config's place a commit has: nothing, the folder, or the config itself.
fn presence(commit: &Base, key: &str) -> u8 {
    let (commit, place) = (commit.seen_from("."), key.split('@').next().unwrap_or(key));
    let has = |path: &str| commit.has_entry(path) == Ok(true);
    if CONFIG_NAMES.iter().any(|name| has(&resolved(place, name))) { 2 } else { u8::from(place == "." || has(place)) }
}

/// Whether `other`, which last applied at `then`, is the ledger's key of the same config at another place: since then
/// one has gone and the other has come.
pub fn is_same_config(own: &str, other: &str, then: &Base) -> bool {
    let scope = |key: &str| key.split_once('@').map(|(_, scope)| scope.to_owned());
    let head = Base::new("HEAD".into(), then.top());
    scope(own) == scope(other)
        && then.commit().is_ok()
        && presence(&head, other) < presence(then, other)
        && presence(then, own) < presence(&head, own)
}
