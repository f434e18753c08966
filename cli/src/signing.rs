//! Signing with a person's SSH key.

use std::io::{Seek, Write};
use std::process::Stdio;

use terragucci_model::Error;
use terragucci_pipeline::gate::{self, SEAL_NAMESPACE};

use crate::environment::variable;
use crate::{Result, child, console, facts};

pub struct Key {
    name: String,
    /// A private key, or the public half of one that an agent holds.
    text: String,
}

/// The key in the file that is `given`, or else the one that git has as `user.signingkey`.
pub fn key(given: Option<String>) -> Result<Key> {
    let name = given.or_else(|| facts::git(&["config", "--get", "user.signingkey"])).ok_or_else(|| {
        Error::usage("this must be signed, and there is no key")
            .with_hint("give --sign KEY_FILE, or set git's user.signingkey")
    })?;
    if let Some(text) = name.strip_prefix("key::").or(name.starts_with("ssh-ed25519 ").then_some(&name)) {
        return Ok(Key { text: text.into(), name: "user.signingkey".into() });
    }
    let path =
        name.strip_prefix("~/").zip(variable("HOME")).map_or(name.clone(), |(rest, home)| format!("{home}/{rest}"));
    let read = |path: &str| std::fs::read_to_string(path).map_err(|error| console::io_error(path, &error));
    // Beside a public key there is often its private half, which needs no agent.
    let private = path.strip_suffix(".pub").and_then(|path| read(path).ok());
    Ok(Key { text: private.map_or_else(|| read(&path), Ok)?, name })
}

/// An armored signature. `ssh-keygen` makes those that need a passphrase, an agent or a security key.
pub fn sign(key: &Key, text: &str) -> Result<String> {
    if let Some(signature) = gate::sign(&key.text, text) {
        return Ok(signature);
    }
    let signed = || {
        let mut key_file = tempfile::NamedTempFile::new()?;
        let mut input = tempfile::tempfile()?;
        key_file.write_all(key.text.as_bytes())?;
        input.write_all(text.as_bytes()).and_then(|()| input.rewind())?;
        let mut command = child::command("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", SEAL_NAMESPACE, "-f"]).arg(key_file.path());
        command.stdin(input).stderr(Stdio::inherit()).output()
    };
    let ran = signed().ok().filter(|ran| ran.status.success()).ok_or_else(|| {
        Error::io("ssh-keygen could not sign with it")
            .about(&key.name)
            .with_hint("give an SSH private key, or load it into your agent")
    })?;
    Ok(String::from_utf8_lossy(&ran.stdout).into_owned())
}
