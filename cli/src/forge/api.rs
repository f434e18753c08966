//! JSON over HTTP, with the paging and the rate limits of the forges.

use std::time::Duration;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use terragucci_model::Error;
use terragucci_model::text::clipped;
use ureq::Agent;
use ureq::http::{HeaderMap, Method, Request};

use crate::{Result, console, http};

const MAX_TRIES: u32 = 5;
const MAX_PAGES: usize = 200;
/// In seconds. A rate limit that lifts later than this is reported as an error.
const LONGEST_WAIT: i64 = 120;

pub struct Api {
    agent: Agent,
    url: String,
    /// The variable that sets `url`, for hints.
    url_variable: &'static str,
    /// Kept only to take it out of the messages that the forge sends back.
    token: String,
    /// Sent with every request. One of them holds the token.
    headers: Vec<(&'static str, String)>,
}

/// A text as one segment of a path.
pub fn encoded(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string().replace("%2D", "-")
}

/// The error does not quote the response, which could repeat the token.
fn typed<T: DeserializeOwned>(method: &Method, path: &str, body: Value) -> Result<T> {
    serde_json::from_value(body).map_err(|_| {
        Error::input(format!("the forge's answer to {method} {path} is not in the form that its API documents"))
            .with_hint("check that `forge` in the config, or --forge, names the right forge")
    })
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Value,
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.header(name)?.parse().ok()
    }

    /// The seconds to wait, if it is a rate limit. GitHub gives some of those as 403.
    fn rate_limit(&self) -> Option<i64> {
        let is_spent = self.number("x-ratelimit-remaining").or(self.number("ratelimit-remaining")) == Some(0);
        let reset = self.number("x-ratelimit-reset").or(self.number("ratelimit-reset")).filter(|_| is_spent);
        let wait = self.number("retry-after").or(reset.map(|at| at - Timestamp::now().as_second()));
        let is_limit = self.status == 429 || self.message().is_some_and(|message| message.contains("rate limit"));
        match self.status {
            403 | 429 if is_limit => wait.or(Some(60)),
            403 => wait,
            _ => None,
        }
    }

    /// What the forge says went wrong.
    fn message(&self) -> Option<&str> {
        self.body["message"].as_str()
    }

    fn next_link(&self) -> Option<&str> {
        let next = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('<')?.1.split_once('>')?.0)
    }
}

impl Api {
    pub fn new(url: &str, url_variable: &'static str, token: &str, headers: Vec<(&'static str, String)>) -> Self {
        let agent = http::api_client(url, Duration::from_secs(60));
        Self { agent, url: url.trim_end_matches('/').into(), url_variable, token: token.into(), headers }
    }

    fn try_once(&self, method: &Method, path: &str, body: Option<&Value>) -> std::result::Result<Answer, ureq::Error> {
        let mut request =
            Request::builder().method(method).uri(format!("{}/{path}", self.url)).header("accept", "application/json");
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let mut response = match body {
            Some(body) => self.agent.run(request.header("content-type", "application/json").body(body.to_string())?),
            None => self.agent.run(request.body(())?),
        }?;
        let bytes = response.body_mut().with_config().limit(1 << 28).read_to_vec()?;
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }

    /// Tries again after a rate limit, an outage or a broken connection.
    fn ask(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        for tries in 1..MAX_TRIES {
            let answer = self.try_once(method, path, body);
            match answer.as_ref().ok().and_then(Answer::rate_limit) {
                Some(wait @ ..=LONGEST_WAIT) => {
                    console::warning(&format!("the forge limits the rate of requests; waiting {} s", wait.max(1)));
                    std::thread::sleep(Duration::from_secs(wait.max(1) as u64));
                }
                // A POST that failed may have worked, and a second would make a second comment.
                _ if method != Method::POST && !answer.as_ref().is_ok_and(|it| it.status < 500) => {
                    http::back_off(tries)
                }
                _ => return answer.map_err(|error| self.unreachable(&error)),
            }
        }
        self.try_once(method, path, body).map_err(|error| self.unreachable(&error))
    }

    fn unreachable(&self, error: &ureq::Error) -> Error {
        let host = self.url.rsplit(['@']).next().unwrap_or_default();
        Error::io(format!("the forge at {host} did not answer: {error}"))
            .with_hint(format!("check {}, and that the token is one line", self.url_variable))
    }

    fn checked(&self, method: &Method, path: &str, answer: Answer) -> Result<Answer> {
        let hint = match (answer.status, answer.rate_limit()) {
            (200..300, _) if !answer.body.is_null() => return Ok(answer),
            (_, Some(wait)) => format!("its rate limit is spent; run this again in {wait} s"),
            (401, _) => "set TG_TOKEN to a token that is valid".into(),
            (403 | 404, _) => {
                "check the pull request's number, and that the token may read it and comment on it".into()
            }
            (..=399, _) => format!("check {}, and the repository's name", self.url_variable),
            _ => "run this again".into(),
        };
        let message = answer.message().map(|message| message.replace(&self.token, "…"));
        let said = message.map(|message| format!(": {}", clipped(&message, 200))).unwrap_or_default();
        Err(Error::io(format!("the forge answered {method} {path} with {}{said}", answer.status)).with_hint(hint))
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let answer = self.ask(&Method::GET, path, None)?;
        typed(&Method::GET, path, self.checked(&Method::GET, path, answer)?.body)
    }

    pub fn send<T: DeserializeOwned>(&self, method: &Method, path: &str, body: &Value) -> Result<T> {
        let answer = self.ask(method, path, Some(body))?;
        typed(method, path, self.checked(method, path, answer)?.body)
    }

    /// `None` when the forge answers with one of these statuses.
    pub fn find<T: DeserializeOwned>(&self, path: &str, absent: &[u16]) -> Result<Option<T>> {
        let answer = self.ask(&Method::GET, path, None)?;
        if absent.contains(&answer.status) && answer.rate_limit().is_none() {
            return Ok(None);
        }
        typed(&Method::GET, path, self.checked(&Method::GET, path, answer)?.body)
    }

    /// Every page of a list.
    pub fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.first(path, usize::MAX)
    }

    /// The start of a list.
    pub fn first<T: DeserializeOwned>(&self, path: &str, count: usize) -> Result<Vec<T>> {
        // GitHub and GitLab read `per_page`, and Forgejo reads `limit`.
        let first = format!("{path}{}per_page=100&limit=50", if path.contains('?') { '&' } else { '?' });
        let mut items = Vec::new();
        let mut next = first.clone();
        for page in 2..MAX_PAGES {
            let answer = self.checked(&Method::GET, &next, self.ask(&Method::GET, &next, None)?)?;
            let Some(found) = answer.body.as_array() else { break };
            items.extend(found.iter().cloned());
            let has_more = answer.next_link().is_some()
                || answer.number("x-next-page").is_some()
                || answer.number("x-total-count").is_some_and(|total| total > items.len() as i64 && !found.is_empty());
            if !has_more || items.len() >= count {
                items.truncate(count);
                return typed(&Method::GET, path, Value::Array(items));
            }
            // A link to another host is not followed, because the request would carry the token there.
            let linked = answer.next_link().and_then(|link| link.strip_prefix(&self.url)?.strip_prefix('/'));
            next = linked.map_or_else(|| format!("{first}&page={page}"), String::from);
        }
        Err(Error::input(format!("the forge's answer to GET {path} is no list, or has more than {MAX_PAGES} pages")))
    }
}
