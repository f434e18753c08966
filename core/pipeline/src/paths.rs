//! Paths relative to the top of a repository, which is `.`. They are text, with `/` between segments.

/// `relative` as seen from `folder`, without `.` and with `..` only in front. An absolute path stays absolute.
pub fn resolved(folder: &str, relative: &str) -> String {
    let start = if relative.starts_with('/') { "" } else { folder };
    let mut segments = Vec::new();
    for segment in start.split('/').chain(relative.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    match segments.join("/") {
        path if relative.starts_with('/') || start.starts_with('/') => format!("/{path}"),
        path if path.is_empty() => ".".into(),
        path => path,
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(parent, _)| parent)
}

/// Whether a file or folder of this name belongs to some tool, and not to the code.
pub fn is_hidden_name(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

pub fn is_hidden(path: &str) -> bool {
    path != "." && path.split('/').any(is_hidden_name)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `path` is `folder`, or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    match folder {
        "." => !path.starts_with('/') && path.split('/').next() != Some(".."),
        _ => path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

/// The relative path that leads from `folder` to `path`.
pub fn relative(folder: &str, path: &str) -> String {
    let segments = |path| str::split(path, '/').filter(|segment| *segment != ".");
    let shared = segments(folder).zip(segments(path)).take_while(|(a, b)| a == b).count();
    let steps = Vec::from_iter(segments(folder).skip(shared).map(|_| "..").chain(segments(path).skip(shared)));
    if steps.is_empty() { ".".into() } else { steps.join("/") }
}

/// The path itself, then each folder above it up to the top.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (*path != ".").then(|| parent(path)))
}

#[cfg(test)]
mod tests {
    use super::resolved;

    #[test]
    fn resolves_without_the_file_system() {
        assert_eq!(resolved("envs/prod", "../../modules//net/."), "modules/net");
        assert_eq!(resolved("envs", ".."), ".");
        assert_eq!(resolved(".", "../../x"), "../../x");
        assert_eq!(resolved("envs", "/srv/../x"), "/x");
    }
}
