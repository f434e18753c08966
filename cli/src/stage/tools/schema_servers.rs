//! Keeping a large provider running for `show`, which asks it for nothing but its schema.
//!
//! Otherwise each `show` starts the provider anew, which is half of its time. The binary finds a running one through
//! `TF_REATTACH_PROVIDERS`. A plan never uses these: it configures its provider, so it needs its own.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use terragucci_pipeline::code::{LOCK_FILE, locked_providers};

use super::download::platform;
use super::plugin_cache;
use crate::environment::variable;
use crate::stage::process::locked;

const VARIABLE: &str = "TF_REATTACH_PROVIDERS";
/// A smaller provider starts at once.
const MIN_BYTES: u64 = 100 << 20;
/// Each takes some 500 MB for as long as the run plans.
const MAX_SERVERS: usize = 2;
/// A provider refuses to start without this constant of the plugin protocol.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// Ends the provider when our end of its standard input closes, which also happens if we are killed.
const KEEPER: &str = r#""$0" </dev/null & exec >&-; trap '' INT TERM HUP; read -r _; kill -9 $!; wait"#;

pub struct SchemaServers {
    /// For their sockets. Only its owner can enter it.
    folder: PathBuf,
    /// By a provider's address and version. `None` for one that did not start.
    running: Mutex<BTreeMap<String, Option<Server>>>,
}

struct Server {
    keeper: Child,
    attachment: Value,
}

/// How the binary reaches running providers, by their addresses and versions.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attachments(BTreeMap<String, Value>);

fn locked_in(code: &Path) -> impl Iterator<Item = String> {
    let providers = fs::read(code.join(LOCK_FILE)).ok().and_then(locked_providers);
    providers.into_iter().flatten().map(|provider| provider.folder)
}

impl SchemaServers {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, running: Mutex::default() }
    }

    /// Starts the large providers in the lock file in `code`, from the data folder or else from the shared cache.
    pub fn start(&self, code: &Path, data: Option<&Path>) -> Attachments {
        let installed = data.map(|data| data.join("providers")).or_else(plugin_cache::folder);
        let mut running = locked(&self.running);
        for provider in locked_in(code).filter(|_| variable(VARIABLE).is_none()) {
            let program = installed.as_ref().and_then(|top| large_program(&top.join(&provider).join(platform())));
            if let Some(program) = program.filter(|_| running.len() < MAX_SERVERS) {
                running.entry(provider).or_insert_with(|| Server::start(&program, &self.folder));
            }
        }
        let attachment =
            |(name, server): (&String, &Option<Server>)| Some((name.clone(), server.as_ref()?.attachment.clone()));
        Attachments(running.iter().filter_map(attachment).collect())
    }
}

impl Attachments {
    /// Lets a `show` of the root in `code` use the running providers of exactly its versions. False if there is none.
    pub fn give(&self, show: &mut Command, code: &Path) -> bool {
        let by_address = |provider: String| Some((provider.rsplit_once('/')?.0.to_owned(), self.0.get(&provider)?));
        let own = BTreeMap::from_iter(locked_in(code).filter_map(by_address));
        if !own.is_empty() {
            // Reading a schema is mostly allocation, and without a provider of its own the command has memory to spare.
            show.env(VARIABLE, json!(own).to_string()).env("GOGC", variable("GOGC").as_deref().unwrap_or("400"));
        }
        !own.is_empty()
    }
}

fn large_program(folder: &Path) -> Option<PathBuf> {
    let is_program = |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with("terraform-provider-");
    let path = fs::read_dir(folder).ok()?.flatten().find(is_program)?.path();
    (fs::metadata(&path).ok()?.len() >= MIN_BYTES).then_some(path)
}

impl Server {
    fn start(program: &Path, folder: &Path) -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        // It gets none of the job's credentials.
        command
            .args(["-c", KEEPER])
            .arg(program)
            .env_clear()
            .env("PLUGIN_UNIX_SOCKET_DIR", folder)
            .env("TMPDIR", folder);
        command.envs([("TF_PLUGIN_MAGIC_COOKIE", COOKIE), ("PLUGIN_PROTOCOL_VERSIONS", "5,6"), ("TF_LOG_SDK", "off")]);
        let keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut server = Self { keeper, attachment: Value::Null };
        let mut handshake = String::new();
        BufReader::new(server.keeper.stdout.as_mut()?).read_line(&mut handshake).ok()?;
        let [_, version, "unix", socket, "grpc", ..] = Vec::from_iter(handshake.trim().split('|'))[..] else {
            return None;
        };
        // `Test` keeps the binary from ending the provider when it is done.
        server.attachment = json!({
            "Protocol": "grpc", "ProtocolVersion": version.parse::<u32>().ok()?, "Pid": server.keeper.id(), "Test": true,
            "Addr": {"Network": "unix", "String": socket},
        });
        Some(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        _ = self.keeper.wait();
    }
}
