//! Real servers on loopback, each for one test.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::*;

pub struct Server {
    child: Child,
    pub url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let group = rustix::process::Pid::from_child(&self.child);
        _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        _ = self.child.wait();
    }
}

fn free_ports<const N: usize>() -> [u16; N] {
    [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|listener| listener.local_addr().unwrap().port())
}

pub fn wait_until(what: &str, is_ready: impl Fn() -> bool) {
    let came = (0..1800).any(|_| is_ready() || (std::thread::sleep(Duration::from_millis(100)), false).1);
    assert!(came, "{what} did not come");
}

impl Server {
    fn start(sandbox: &Sandbox, line: &str, port: u16) -> Self {
        let mut command = sandbox.command("bash");
        command
            .env("TMPDIR", sandbox.path(""))
            .args(["-c", &format!("exec {line}")])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let server = Self { child: command.spawn().unwrap(), url: format!("http://127.0.0.1:{port}") };
        wait_until(line, || TcpStream::connect(("127.0.0.1", port)).is_ok());
        server
    }

    /// SeaweedFS with the versioned bucket `versioned` and the bucket `plain`. The sandbox gets its keys and its address.
    pub fn s3(sandbox: &mut Sandbox) -> Option<Self> {
        (has_tool("weed") && has_tool("curl")).then_some(())?;
        let keys =
            [("AWS_ACCESS_KEY_ID", "testkey"), ("AWS_SECRET_ACCESS_KEY", "testsecret"), ("AWS_REGION", "us-east-1")];
        sandbox.variables.extend(keys.map(|(name, value)| (name, value.into())));
        sandbox.write("weed/.keep", "");
        let ports = free_ports::<8>();
        let flags = ["s3", "master", "volume", "filer"].iter().zip(ports.chunks(2));
        let flags: String =
            flags.map(|(part, own)| format!(" -{part}.port={} -{part}.port.grpc={}", own[0], own[1])).collect();
        let line = format!(
            "weed server -dir=weed -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 \
             -volume.max=32 -s3 -s3.port.iceberg=0{flags}"
        );
        let server = Self::start(sandbox, &line, ports[0]);
        sandbox.variables.push(("AWS_ENDPOINT_URL", server.url.clone()));
        let versioning = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
        for request in [
            "versioned -X PUT",
            "plain -X PUT",
            &format!("versioned?versioning= -X PUT -d '{versioning}'"),
            "plain/ready -X PUT -d x",
        ] {
            wait_until(request, || s3_request(sandbox, request).code == 0);
        }
        Some(server)
    }

    /// Serves the files under `site` over TLS. The sandbox gets a certificate authority of its own, and trusts it.
    pub fn tls(sandbox: &mut Sandbox) -> Option<Self> {
        has_tool("openssl").then_some(())?;
        let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        sandbox
            .shell(&format!(
                "mkdir -p site && {request} -subj /CN=authority -keyout ca.key -out ca.pem && \
                 {request} -subj /CN=site {leaf} -CA ca.pem -CAkey ca.key -keyout site.key -out site.pem"
            ))
            .exits(0);
        sandbox.variables.push(("SSL_CERT_FILE", sandbox.path("ca.pem").display().to_string()));
        let [port] = free_ports();
        let line =
            format!("env -C site openssl s_server -accept 127.0.0.1:{port} -cert ../site.pem -key ../site.key -HTTP");
        let mut server = Self::start(sandbox, &line, port);
        server.url = format!("https://127.0.0.1:{port}");
        Some(server)
    }

    /// Puts a file on the site of [`Self::tls`].
    pub fn publish(sandbox: &Sandbox, path: &str, body: &[u8]) {
        let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
        sandbox.write(format!("site/{path}"), [head.as_bytes(), body].concat());
    }

    /// The block that keeps a root's state in this S3 server.
    pub fn backend(&self, bucket: &str, key: &str) -> String {
        let skips = ["credentials_validation", "metadata_api_check", "requesting_account_id", "s3_checksum"];
        let flags =
            skips.map(|name| format!("skip_{name} = true\n")).concat() + "use_path_style = true\nuse_lockfile = true";
        format!(
            "backend \"s3\" {{\nbucket = \"{bucket}\"\nkey = \"{key}\"\n{flags}\nendpoints = {{ s3 = \"{}\" }}\n}}",
            self.url
        )
    }

    /// Azurite, with the container `reports` in `testaccount`. The sandbox gets its key.
    pub fn azurite(sandbox: &mut Sandbox) -> Option<Self> {
        (has_tool("azurite-blob") && has_tool("curl")).then_some(())?;
        let ([port], key) = (free_ports(), "dGVzdHNlY3JldA==");
        sandbox
            .variables
            .extend([("AZURITE_ACCOUNTS", format!("testaccount:{key}")), ("AZURE_STORAGE_KEY", key.into())]);
        let flags = "--blobHost 127.0.0.1 --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent";
        let server = Self::start(sandbox, &format!("azurite-blob --blobPort {port} {flags}"), port);
        let signed = "PUT\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n\\n\\nx-ms-version:2021-08-06\\n/testaccount/testaccount/reports\\nrestype:container";
        let signature = format!(
            "$(node -p \"require('crypto').createHmac('sha256', 'testsecret').update('{signed}').digest('base64')\")"
        );
        let headers = format!("-H x-ms-version:2021-08-06 -H \"authorization: SharedKey testaccount:{signature}\"");
        sandbox
            .shell(&format!(
                "curl -sS --fail-with-body -X PUT {headers} {}/testaccount/reports?restype=container",
                server.url
            ))
            .exits(0);
        Some(server)
    }

    /// Gitea, with these users, whose passwords are `password`. The first is its administrator.
    pub fn gitea(sandbox: &Sandbox, users: &[&str]) -> Option<Self> {
        (has_tool("gitea") && has_tool("curl")).then_some(())?;
        let ([port], folder) = (free_ports(), sandbox.path("gitea").display().to_string());
        sandbox.write(
            "gitea/app.ini",
            format!(
                "WORK_PATH = {folder}\n\
                 [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
                 DISABLE_SSH = true\nOFFLINE_MODE = true\n[database]\nDB_TYPE = sqlite3\nSQLITE_TIMEOUT = 30000\n\
                 [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2$1000$50\n[api]\nMAX_RESPONSE_ITEMS = 2\n\
                 [webhook]\nALLOWED_HOST_LIST = loopback\n[cron.update_checker]\nENABLED = false\n[indexer]\nISSUE_INDEXER_TYPE = db\n"
            ),
        );
        // It does not run as root.
        let is_root = rustix::process::getuid().is_root();
        let user = if is_root { "setpriv --reuid nobody --regid nogroup --clear-groups" } else { "" };
        if is_root {
            sandbox.shell("chmod o+x . && cp $(command -v gitea) gitea/ && chown -R nobody gitea").exits(0);
        }
        let gitea = format!(
            "{user} env -u USER HOME={folder} TMPDIR={folder} PATH={folder}:$PATH gitea --config {folder}/app.ini --work-path {folder}"
        );
        let create =
            format!("admin user create --admin --username {0} --password password --email {0}@example.com", users[0]);
        sandbox.shell(&format!("{gitea} migrate && {gitea} {create} --must-change-password=false")).exits(0);
        let server = Self::start(sandbox, &format!("{gitea} web"), port);
        for user in &users[1..] {
            let body = format!(
                r#"{{"username":"{user}","password":"password","email":"{user}@example.com","must_change_password":false}}"#
            );
            server.api(sandbox, users[0], "POST admin/users", &body).exits(0);
        }
        Some(server)
    }

    /// `request` is a method and a path of Gitea's API.
    pub fn api(&self, sandbox: &Sandbox, user: &str, request: &str, body: &str) -> Ran {
        let (method, path) = request.split_once(' ').unwrap();
        sandbox.write("body.json", body);
        let flags = "-sS --fail-with-body -H content-type:application/json --data-binary @body.json";
        sandbox.shell(&format!("curl {flags} -u {user}:password -X {method} {}/api/v1/{path}", self.url))
    }
}

/// `request` is a path, and then curl's flags.
pub fn s3_request(sandbox: &Sandbox, request: &str) -> Ran {
    let signed = "--aws-sigv4 aws:amz:us-east-1:s3 -u testkey:testsecret -H x-amz-content-sha256:UNSIGNED-PAYLOAD";
    sandbox.shell(&format!("set -f; curl -sS --fail-with-body {signed} $AWS_ENDPOINT_URL/{request}"))
}
