//! GitHub's and GitLab's APIs on loopback, as their documentation has them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use crate::stage::Repo;
use crate::support::*;

/// When a stand-in says that a comment was posted or edited.
const NOTE_TIME: &str = "2026-01-02T00:00:00Z";
/// A list that nothing has set is empty if its path ends in one of these.
const LISTS: [&str; 9] =
    ["pulls", "merge_requests", "issues", "comments", "notes", "commits", "reviews", "statuses", "versions"];

/// A forge's API by path. It gives short lists one item to a page, and the first two requests for a list meet a rate limit
/// and an outage.
#[derive(Clone, Default)]
pub struct StandIn(Arc<Mutex<Api>>);

#[derive(Default)]
struct Api {
    is_gitlab: bool,
    url: String,
    by_path: BTreeMap<String, Value>,
    troubles: Vec<(u16, &'static str, &'static str)>,
    calls: usize,
}

type Answer = (u16, Option<(&'static str, String)>, Value);

/// With its author, as either forge names one.
pub fn by(name: &str, mut item: Value) -> Value {
    item["user"] = json!({"login": name});
    item["author"] = json!({"username": name, "id": name.as_bytes()[0]});
    item
}

impl Api {
    fn answer(&mut self, request: &mut Request) -> Answer {
        let token = if self.is_gitlab {
            "private-token: canary-token-of-bot"
        } else {
            "authorization: token canary-token-of-bot"
        };
        let has = |wanted: &str| request.headers().iter().any(|header| header.to_string().to_lowercase() == wanted);
        assert!(has(token) && (self.is_gitlab || has("x-github-api-version: 2022-11-28")));
        self.calls += 1;
        let address = request.url().replace("/repos/acme/infra", "").replace("/projects/7", "");
        let path = address[1..].split('?').next().unwrap();
        let sent: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        match request.method().as_str() {
            "GET" => self.read(path, request.url()),
            "POST" => self.add(path, sent),
            _ => self.edit(path, sent),
        }
    }

    fn read(&mut self, path: &str, url: &str) -> Answer {
        let is_list = LISTS.contains(&path.rsplit('/').next().unwrap());
        let mut items = match self.by_path.get(path).cloned().or(is_list.then(|| json!([]))) {
            Some(Value::Array(items)) => items,
            Some(item) => return (200, None, item),
            None => return (if path == "user" { 403 } else { 404 }, None, json!({"message": "no"})),
        };
        if let Some((status, name, value)) = self.troubles.pop() {
            return (status, Some((name, value.into())), json!([]));
        }
        let parameter =
            |name: &str| url.rsplit_once(name).map(|(_, rest)| rest.split('&').next().unwrap().replace("%2F", "/"));
        items
            .retain(|item| !url.contains("state=open") || !matches!(item["state"].as_str(), Some("closed" | "merged")));
        if let Some(name) = parameter("?name=") {
            items = items.into_iter().rfind(|status| status["name"] == name).into_iter().collect();
        }
        let page = parameter("&page=").map_or(1, |page| page.parse().unwrap());
        let size = if items.len() <= 10 { 1 } else { parameter("per_page=").map_or(30, |size| size.parse().unwrap()) };
        let link = format!("<{}{url}&page={}>; rel=\"next\"", self.url, page + 1);
        let next = if self.is_gitlab { ("x-next-page", (page + 1).to_string()) } else { ("link", link) };
        (200, (page * size < items.len()).then_some(next), json!(items.chunks(size).nth(page - 1).unwrap_or_default()))
    }

    fn add(&mut self, path: &str, sent: Value) -> Answer {
        let commit = path.strip_prefix("statuses/").filter(|_| self.is_gitlab);
        let path = commit.map_or(path.into(), |commit| format!("repository/commits/{commit}/statuses"));
        let (bot, id) = (if self.is_gitlab { "bot" } else { "github-actions[bot]" }, 1000 + self.calls);
        let items = self.by_path.entry(path).or_insert(json!([])).as_array_mut().unwrap();
        if commit.is_some()
            && items.iter().rfind(|it| it["name"] == sent["name"]).is_some_and(|it| it["status"] == sent["state"])
        {
            return (400, None, json!({"message": "Cannot transition status"}));
        }
        let mut item = by(
            bot,
            json!({"id": id, "number": id, "iid": id, "status": sent["state"], "created_at": NOTE_TIME, "updated_at": NOTE_TIME}),
        );
        item.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
        items.push(item.clone());
        (201, None, item)
    }

    fn edit(&mut self, path: &str, sent: Value) -> Answer {
        let (folder, id) = path.rsplit_once('/').unwrap();
        let lists = self.by_path.iter_mut().filter(|(own, _)| own.rsplit('/').next() == folder.rsplit('/').next());
        let item = lists
            .flat_map(|(_, items)| items.as_array_mut().unwrap())
            .find(|it| it["id"] == id.parse::<u64>().unwrap())
            .unwrap();
        item.as_object_mut().unwrap().extend(sent.as_object().unwrap().clone());
        item["updated_at"] = json!(NOTE_TIME);
        if sent["state_event"] == "close" {
            item["state"] = json!("closed");
        }
        (200, None, item.clone())
    }
}

impl StandIn {
    pub fn start(repo: &mut Repo, is_gitlab: bool) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let facts = if is_gitlab {
            [("CI_PROJECT_PATH", "acme/infra"), ("CI_API_V4_URL", &url), ("CI_PROJECT_ID", "7"), ("CI_JOB_URL", &url)]
        } else {
            [
                ("GITHUB_REPOSITORY", "acme/infra"),
                ("GITHUB_API_URL", &url),
                ("GITHUB_SERVER_URL", &url),
                ("GITHUB_RUN_ID", "5"),
            ]
        };
        repo.variables.extend(
            facts
                .map(|(name, value)| (name, value.into()))
                .into_iter()
                .chain([("TG_TOKEN", "CANARY-token-of-bot".into())]),
        );
        let troubles = vec![(502, "server", "down"), (if is_gitlab { 429 } else { 403 }, "retry-after", "1")];
        let forge = Self(Arc::new(Mutex::new(Api { is_gitlab, url, troubles, ..Api::default() })));
        let own = forge.clone();
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let (status, header, body) = own.0.lock().unwrap().answer(&mut request);
                let (name, value) = header.unwrap_or(("server", "stand-in".into()));
                let response = Response::from_string(body.to_string()).with_status_code(status);
                request.respond(response.with_header(Header::from_bytes(name, value).unwrap())).unwrap();
            }
        });
        forge
    }

    pub fn set(&self, path: &str, value: Value) {
        self.0.lock().unwrap().by_path.insert(path.into(), value);
    }

    pub fn get(&self, path: &str) -> Vec<Value> {
        self.0.lock().unwrap().by_path.get(path).map(list).unwrap_or_default().to_vec()
    }

    pub fn calls(&self) -> usize {
        self.0.lock().unwrap().calls
    }

    /// GitHub's pull request 1, by `eve`, without comments.
    pub fn open_request(&self, head: &str) {
        self.set(
            "pulls/1",
            by("eve", json!({"head": {"sha": head}, "state": "open", "html_url": "https://example.com/pull/1"})),
        );
        self.set("issues/1/comments", json!([]));
    }
}
