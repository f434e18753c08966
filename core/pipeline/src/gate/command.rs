//! The commands that a comment can give.

use super::{SHORT_ID, marker, marker_line};

const USAGE: &str = "The commands are `/terragucci plan`, `/terragucci approve ID`, and `/terragucci apply`, which also takes `wave-N` or a root. Each must be the whole comment.";

#[derive(Debug, PartialEq)]
pub enum Command {
    Plan {
        root: Option<String>,
    },
    /// Up to a wave, or only a root, whether or not that is due.
    Apply {
        last_wave: Option<u32>,
        root: Option<String>,
    },
    Approve {
        id: String,
        leaves_open: bool,
    },
}

impl Command {
    /// Whether a word can go into a job's arguments as it is.
    pub fn is_plain(word: &str) -> bool {
        !word.is_empty()
            && !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./@*".contains(c))
    }

    /// `None` for a comment that is not meant for us. An error is the reply, and quotes nothing of the comment.
    pub fn parse(body: &str) -> Option<Result<Self, &'static str>> {
        let words = Vec::from_iter(body.split_whitespace());
        let ["/terragucci", words @ ..] = &words[..] else { return None };
        let wave = |word: &str| word.strip_prefix("wave-")?.parse::<u32>().ok().filter(|wave| *wave > 0);
        let is_id = |word: &str| word.len() >= SHORT_ID && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(match words {
            _ if body.trim().lines().count() > 1 => Err(USAGE),
            ["plan"] => Ok(Self::Plan { root: None }),
            ["plan", root] if Self::is_plain(root) => Ok(Self::Plan { root: Some((*root).into()) }),
            ["apply"] => Ok(Self::Apply { last_wave: None, root: None }),
            ["apply", word] if wave(word).is_some() => Ok(Self::Apply { last_wave: wave(word), root: None }),
            ["apply", root] if Self::is_plain(root) => Ok(Self::Apply { last_wave: None, root: Some((*root).into()) }),
            ["approve", id, flag @ ..] if is_id(id) && matches!(flag, [] | ["--leave-open"]) => {
                Ok(Self::Approve { id: id.to_lowercase(), leaves_open: !flag.is_empty() })
            }
            ["approve", ..] => Err(
                "An approval needs the id that the request for it gives, as in `/terragucci approve 1a2b3c4d`. There is one once the apply waits.",
            ),
            _ => Err(USAGE),
        })
    }
}

/// Ends the reply to a comment, so that it is answered only once.
pub fn answer_marker(comment: u64) -> String {
    marker_line("answer", &comment)
}

pub fn answered_comment(reply: &str) -> Option<u64> {
    marker(reply, "answer")
}

#[cfg(test)]
mod tests {
    use super::Command;

    #[test]
    fn a_command_is_one_line_of_plain_words() {
        assert_eq!(
            Command::parse(" /terragucci  approve 1A2B3C4D\r\n"),
            Some(Ok(Command::Approve { id: "1a2b3c4d".into(), leaves_open: false }))
        );
        assert_eq!(
            Command::parse("/terragucci apply wave-2"),
            Some(Ok(Command::Apply { last_wave: Some(2), root: None }))
        );
        for other in ["try /terragucci plan", "> /terragucci apply", "/terraguccis plan", ""] {
            assert_eq!(Command::parse(other), None, "{other}");
        }
        for wrong in
            ["approve 1a2b", "approve", "plan $(id)", "apply --all", "apply a b", "plan\nprod", "destroy", "apply a;b"]
        {
            assert!(Command::parse(&format!("/terragucci {wrong}")).unwrap().is_err(), "{wrong}");
        }
    }
}
