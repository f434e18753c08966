//! JSON over HTTP, with the paging and the rate limits of the three forges.

use std::time::Duration;

use serde_json::Value;
use terragucci_model::Error;
use terragucci_model::text::clipped;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use crate::{Result, console, facts, http};

const MAX_TRIES: u32 = 5;
const MAX_PAGES: usize = 200;
/// A limit that lifts later than this is an error, and not a wait.
const LONGEST_WAIT: i64 = 120;

pub struct Api {
    agent: Agent,
    url: String,
    /// The name and the value of the header that holds the token.
    token: (&'static str, String),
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
        let wait = self.number("retry-after").or(reset.map(|at| at - facts::clock() / 1000));
        let says_so = self.body["message"].as_str().is_some_and(|message| message.contains("rate limit"));
        wait.or((self.status == 429 || says_so).then_some(60)).filter(|_| matches!(self.status, 403 | 429))
    }

    fn next_link(&self) -> Option<&str> {
        let next = self.header("link")?.split(',').find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('<')?.1.split_once('>')?.0)
    }
}

impl Api {
    pub fn new(url: &str, token: (&'static str, String)) -> Self {
        Self { agent: http::api_client(Duration::from_secs(60)), url: url.trim_end_matches('/').into(), token }
    }

    fn try_once(&self, method: &str, path: &str, body: Option<&Value>) -> std::result::Result<Answer, ureq::Error> {
        let request = Request::builder().method(method).uri(format!("{}/{path}", self.url));
        let request = request.header(self.token.0, &self.token.1).header("accept", "application/json");
        let mut response = match body {
            Some(body) => self.agent.run(request.header("content-type", "application/json").body(body.to_string())?),
            None => self.agent.run(request.body(())?),
        }?;
        let bytes = response.body_mut().with_config().limit(1 << 28).read_to_vec()?;
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Answer { status: response.status().as_u16(), headers: response.headers().clone(), body })
    }

    fn ask(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Answer> {
        for tries in 1..MAX_TRIES {
            let answer = self.try_once(method, path, body);
            match answer.as_ref().ok().and_then(Answer::rate_limit) {
                Some(wait @ ..=LONGEST_WAIT) => {
                    console::warning(&format!("the forge limits the rate of requests; waiting {} s", wait.max(1)));
                    std::thread::sleep(Duration::from_secs(wait.max(1) as u64));
                }
                // A POST that failed may have worked, and a second would make a second comment.
                _ if method != "POST" && !answer.as_ref().is_ok_and(|it| it.status < 500) => http::back_off(tries),
                _ => return answer.map_err(|error| self.unreachable(&error)),
            }
        }
        self.try_once(method, path, body).map_err(|error| self.unreachable(&error))
    }

    fn unreachable(&self, error: &ureq::Error) -> Error {
        let host = self.url.rsplit(['@']).next().unwrap_or_default();
        Error::io(format!("the forge at {host} did not answer: {error}"))
            .with_hint("check GITHUB_API_URL or CI_API_V4_URL, and that the token is one line")
    }

    fn checked(&self, method: &str, path: &str, answer: Answer) -> Result<Answer> {
        let hint = match (answer.status, answer.rate_limit()) {
            (200..300, _) if !answer.body.is_null() => return Ok(answer),
            (_, Some(wait)) => format!("its rate limit is spent; run this again in {wait} s"),
            (401, _) => "set TG_TOKEN to a token that is valid".into(),
            (403 | 404, _) => {
                "check the pull request's number, and that the token may read it and comment on it".into()
            }
            (..=399, _) => "check GITHUB_API_URL or CI_API_V4_URL, and the repository's name".into(),
            _ => "run this again".into(),
        };
        let said = answer.body["message"].as_str().map(|message| format!(": {}", clipped(message, 200)));
        let secret = self.token.1.rsplit(' ').next().unwrap_or_default();
        let said = said.unwrap_or_default().replace(secret, "…");
        Err(Error::io(format!("the forge answered {method} {path} with {}{said}", answer.status)).with_hint(hint))
    }

    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        Ok(self.checked(method, path, self.ask(method, path, body)?)?.body)
    }

    /// `None` when the forge answers with one of these statuses.
    pub fn find(&self, path: &str, absent: &[u16]) -> Result<Option<Value>> {
        let answer = self.ask("GET", path, None)?;
        if absent.contains(&answer.status) && answer.rate_limit().is_none() {
            return Ok(None);
        }
        Ok(Some(self.checked("GET", path, answer)?.body))
    }

    /// Every page of a list.
    pub fn list(&self, path: &str) -> Result<Vec<Value>> {
        let first = format!("{path}{}per_page=100&limit=50", if path.contains('?') { '&' } else { '?' });
        let (mut items, mut next) = (Vec::new(), first.clone());
        for page in 2..MAX_PAGES {
            let answer = self.checked("GET", &next, self.ask("GET", &next, None)?)?;
            let Some(found) = answer.body.as_array() else { break };
            items.extend(found.iter().cloned());
            let has_more = answer.next_link().is_some()
                || answer.number("x-next-page").is_some()
                || answer.number("x-total-count").is_some_and(|total| total > items.len() as i64 && !found.is_empty());
            if !has_more {
                return Ok(items);
            }
            // The token goes to no other place than the API, whatever a link says.
            let linked = answer.next_link().and_then(|link| link.strip_prefix(&self.url)?.strip_prefix('/'));
            next = linked.map_or_else(|| format!("{first}&page={page}"), String::from);
        }
        Err(Error::io(format!("the forge's answer to GET {path} is no list, or has more than {MAX_PAGES} pages")))
    }
}
