use serde_json::json;

use super::*;

/// Lists `ada` and others at the base, each with a key of its own name.
fn sealed(keys: &[(&str, &str, &str)]) -> Option<Repo> {
    let repo = Repo::governed("gate: always\napproval: sealed", &["ssh-keygen"])?;
    let mut signers = String::from("\u{feff}# who may approve\r\n");
    for (name, kind, options) in keys {
        repo.shell(&format!("ssh-keygen -q -N '' -t {kind} -f {name}")).exits(0);
        signers += &format!("{name} {options} {}\r\n", repo.read(&format!("{name}.pub")).trim());
    }
    repo.put(".chant/allowed_signers", &signers);
    repo.commit();
    repo.change("app", &data("a", "1"));
    repo.wave(3);
    Some(repo)
}

fn signed_text(line: &Value) -> String {
    ["op", "gate", "environment", "planDigest", "resolvedBy", "timestamp"]
        .map(|name| line[name].as_str().unwrap_or_default())
        .join("\n")
}

#[test]
fn seals_of_each_algorithm_pass_between_us_and_ssh_keygen() {
    let keys = [
        ("ada", "ed25519", "namespaces=\"git,chant-*\""),
        ("bo", "rsa -b 2048", ""),
        ("cy", "ecdsa -b 256", ""),
        ("di", "ecdsa -b 521", ""),
    ];
    let Some(repo) = sealed(&keys) else { return };
    for (round, (name, ..)) in keys.iter().enumerate() {
        repo.run(&format!("git config user.signingkey '~/{name}.pub'")).exits(0);
        repo.run(&format!("terragucci approve --actor {name} --request {}", repo.request(""))).exits(0);
        let line = repo.ledger("tf-apply").pop().unwrap();
        repo.write("signature", line["seal"]["signature"].as_str().unwrap());
        repo.write("text", signed_text(&line));
        let verify = format!(
            "echo {name} $(cat {name}.pub) > one; ssh-keygen -Y verify -f one -I {name} -n chant-gate -s signature < text"
        );
        assert_has(&repo.shell(&verify).exits(0).stdout, line["seal"]["key"].as_str().unwrap());
        repo.wave(0);

        repo.change("app", &data("a", &format!("1{round}")));
        let digest = repo.wave(3)["waves"][0]["set_digest"].clone();
        let by = format!(" {} ", name.to_uppercase());
        let mut line = json!({"version": 1, "op": "tf-apply", "gate": "wave-1", "timestamp": now(), "planDigest": digest, "resolvedBy": by});
        repo.write("text", signed_text(&line));
        let signature = repo.shell(&format!("ssh-keygen -Y sign -n chant-gate -f {name} < text")).exits(0).stdout;
        line["seal"] = json!({"signer": name, "key": "SHA256:x", "signature": signature});
        repo.add_to_ledger("tf-apply", &line);
        repo.wave(0);
        repo.change("app", &data("a", &format!("2{round}")));
        repo.wave(3);
    }
    let request = repo.request("");
    let ask = "printf '#!/bin/sh\\necho passphrase' > ask; chmod +x ask; ssh-keygen -q -p -N passphrase -f ada";
    repo.shell(ask).exits(0);
    let approve = format!("terragucci approve --actor ada --sign ~/ada --request {request}");
    repo.run(&format!("SSH_ASKPASS=~/ask SSH_ASKPASS_REQUIRE=force {approve}")).exits(0);
    repo.wave(0);
}

#[test]
fn no_unlisted_signer_and_no_tampered_line_counts() {
    let keys = [("ada", "ed25519", ""), ("git", "ed25519", "namespaces=\"git\""), ("ca", "ed25519", "cert-authority")];
    let Some(repo) = sealed(&keys) else { return };
    // The change lists its own signer, and asks for a weaker mode.
    repo.run("ssh-keygen -q -N '' -t ed25519 -f ~/eve; echo eve $(cat ~/eve.pub) >> .chant/allowed_signers").exits(0);
    repo.put("terragucci.yml", "gate: always\napproval: ledger");
    repo.commit();
    let request = repo.request("--sign ~/ada");
    for (name, key) in [("git", "git"), ("ca", "ca"), ("ada", "eve"), ("eve", "eve")] {
        repo.run(&format!("terragucci approve --actor {name} --sign ~/{key} --request {request}")).exits(0);
    }
    let ran = repo.apply_as("APPLY --wave 1 --approval ledger", 3).1;
    assert_eq!(ran.stderr.matches("does not list that name with its key").count(), 4, "{}", ran.stderr);

    repo.edit_ledger("sed -i '2,$d' _gates/tf-apply.jsonl");
    repo.approve("--sign ~/ada");
    let sound = repo.ledger("tf-apply").pop().unwrap();
    let edited = |names: &[&str], value: Value| {
        let mut line = sound.clone();
        for name in names.iter() {
            line[name] = value.clone();
        }
        line
    };
    let tampered = [
        edited(&["timestamp"], json!("2099-01-01T00:00:00.777Z")),
        edited(&["note"], json!("a reason")),
        edited(&["exactDigest"], json!("jcs1-sha256:00")),
        edited(&["exactDigest", "repository", "secondSignature"], Value::Null),
        edited(&["seal"], Value::Null),
    ];
    repo.edit_ledger("sed -i '$d' _gates/tf-apply.jsonl");
    for line in tampered.iter() {
        repo.add_to_ledger("tf-apply", line);
    }
    let ran = repo.apply_as("APPLY --wave 1", 3).1;
    assert_eq!(ran.stderr.matches("does not count: it is not").count(), 5, "{}", ran.stderr);

    repo.add_to_ledger("tf-apply", &sound);
    repo.shell("cp -R origin.git copy.git").exits(0);
    let elsewhere =
        repo.run("git remote set-url origin ../copy.git; terragucci stage tf-apply --wave 1 --out ../out").exits(3);
    assert_has(&elsewhere.stderr, "it is for another repository");
    repo.run("git remote set-url origin ../origin.git").exits(0);
    repo.wave(0);
}

#[test]
fn a_workspace_file_that_cannot_be_read_stops_the_apply() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(3);
    repo.approve("");
    let damages = [
        (r#"echo '{"identity": {"gates": ["tf-apply",]}}' > chant.workspace.json"#, "not valid JSON at line 1"),
        ("ln -sf nowhere chant.workspace.json", "no such file"),
    ];
    for (damage, cause) in damages {
        repo.run(damage).exits(0);
        repo.commit();
        repo.commit();
        let ran = repo.run("terragucci stage tf-apply --wave 1 --out ../out").exits(2);
        for part in ["chant.workspace.json cannot be read", cause, "hint: mend that file, or set `approval`"] {
            assert_has(&ran.stderr, part);
        }
        assert_has(&repo.run("terragucci approve --actor ada").exits(2).stderr, "chant.workspace.json cannot be read");
        assert_eq!(repo.states(), "");
    }

    // Once it is mended, it requires the seal that the approval lacks.
    repo.run(r#"rm chant.workspace.json; echo '{"identity": {"gates": ["tf-apply"]}}' > chant.workspace.json"#)
        .exits(0);
    repo.commit();
    assert_has(&repo.apply_as("APPLY --wave 1 --base HEAD", 3).1.stderr, "it is not signed");
}
