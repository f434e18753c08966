//! An OTLP/HTTP endpoint on loopback.

use std::collections::HashMap;
use std::io::Read;
use std::process::Command;
use std::sync::{Arc, Mutex};

use terragucci_pipeline::telemetry::{Span, decode_spans};
use tiny_http::{Request, Response, Server};

use crate::stage::process::locked;

const TOKEN_HEADER: &str = "x-terragucci-run";
const MAX_BODY: u64 = 64 << 20;

/// The spans of each running command, by the token that it was given.
type Inbox = Mutex<HashMap<String, Vec<Span>>>;

pub struct Receiver {
    endpoint: String,
    inbox: Arc<Inbox>,
}

impl Receiver {
    pub fn start() -> Option<Self> {
        let server = Server::http("127.0.0.1:0").ok()?;
        let endpoint = format!("http://{}/v1/traces", server.server_addr());
        let inbox = Arc::new(Inbox::default());
        let shared = Arc::clone(&inbox);
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let status = if receive(&mut request, &shared).is_some() { 200 } else { 400 };
                _ = request.respond(Response::empty(status));
            }
        });
        Some(Self { endpoint, inbox })
    }

    /// The binary waits for our answers before it exits, so its spans are all in by then.
    pub fn during<T>(&self, token: &str, command: &mut Command, run: impl FnOnce(&mut Command) -> T) -> (T, Vec<Span>) {
        command.env("OTEL_TRACES_EXPORTER", "otlp").env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &self.endpoint);
        command.env("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf");
        command.env("OTEL_EXPORTER_OTLP_TRACES_HEADERS", format!("{TOKEN_HEADER}={token}"));
        locked(&self.inbox).insert(token.into(), Vec::new());
        (run(command), locked(&self.inbox).remove(token).unwrap_or_default())
    }
}

fn receive(request: &mut Request, inbox: &Inbox) -> Option<()> {
    let token = request.headers().iter().find(|header| header.field.equiv(TOKEN_HEADER))?.value.to_string();
    if !locked(inbox).contains_key(&token) {
        return None;
    }
    let mut body = Vec::new();
    request.as_reader().take(MAX_BODY).read_to_end(&mut body).ok()?;
    let spans = decode_spans(&body)?;
    locked(inbox).get_mut(&token).map(|known| known.extend(spans))
}
