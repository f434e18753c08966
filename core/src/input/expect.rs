//! Reading the `--expect` file, which lists the roots that a report must have.

use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::{Error, ErrorKind};

use super::{decode_text, json_error, root_path};

/// The names under which a CI matrix commonly holds a root's path.
const MATRIX_KEYS: [&str; 10] =
    ["root", "roots", "path", "dir", "directory", "working-directory", "unit", "host", "certname", "include"];

/// The root paths in an `--expect` file: one on each line (`#` starts a comment line), or a JSON list or CI matrix.
pub fn expected_roots(bytes: Vec<u8>) -> Result<Vec<String>, Error> {
    let text = decode_text(bytes)?;
    let mut roots = Vec::new();
    if text.trim_start().starts_with(['[', '{']) {
        let index = Index::new(&text).map_err(|fault| json_error(&text, fault).with_hint(HINT))?;
        collect(index.root(&text), &mut roots)?;
    } else {
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        roots.extend(lines.map(root_path));
    }
    Ok(roots)
}

const HINT: &str = "list one root on each line, or give a JSON list of paths, or of objects with a `root`";

fn collect(node: Node<'_>, roots: &mut Vec<String>) -> Result<(), Error> {
    if node.kind() == Kind::Array {
        return node.items().try_for_each(|item| collect(item, roots));
    }
    if let Some(path) = node.as_str() {
        roots.push(root_path(&path));
        return Ok(());
    }
    let inner = MATRIX_KEYS.iter().find_map(|key| node.get(key));
    collect(
        inner.ok_or_else(|| Error::new(ErrorKind::Input, "an entry of this list names no root").with_hint(HINT))?,
        roots,
    )
}
