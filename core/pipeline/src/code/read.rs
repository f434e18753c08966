//! From the files of a folder to a [`Module`].

use hcl_edit::Span;
use hcl_edit::structure::{Block, Body};
use terragucci_core::decode_text;
use terragucci_model::Result;

use super::file_uses::{config_file_uses, file_uses};
use super::syntax::{label, literal, members, names_in, names_in_body, parse, text_of, texts, value};
use super::writes::file_writes;
use super::{Arguments, Backend, ESTATE_FILE, HOSTED_READ, LOCK_FILE, Module, Requirement, Source, arguments, is_code};
use crate::paths::resolved;

impl Module {
    /// `files` are those of `folder` that [`is_module_file`](super::is_module_file) wants, by name.
    pub fn read(folder: &str, mut files: Vec<(String, Result<Vec<u8>>)>) -> Self {
        let mut module = Self::default();
        let names: Vec<_> = files.iter().map(|(name, _)| name.clone()).collect();
        let is_shadowed =
            |name: &str| name.rsplit_once(".tf").is_some_and(|(a, b)| names.contains(&format!("{a}.tofu{b}")));
        files.retain(|(name, _)| !is_shadowed(name));
        files.sort_by_key(|(name, _)| (is_override(name), name.clone()));
        for (name, bytes) in files {
            module.has_lock_file |= name == LOCK_FILE;
            module.has_tofu_files |= name.ends_with(".tofu") || name.ends_with(".tofu.json");
            let looks_like_root = is_code(&name) && bytes.as_deref().is_ok_and(looks_like_root);
            let line_ends = bytes.as_deref().map(line_ends).unwrap_or_default();
            match bytes.and_then(|bytes| parse(&name, bytes)) {
                Ok(body) if is_code(&name) => {
                    module.add_file(&body, name.contains(".tofu"));
                    module.add_lines(&name, &body, &line_ends);
                }
                Ok(body) if name == ESTATE_FILE => {
                    module.add_live(body.get_blocks("live").next().map_or(&body, |live| &live.body))
                }

                Err(error) if is_code(&name) => {
                    module.is_root |= looks_like_root;
                    module.faults.push(format!("{}: {}", resolved(folder, &name), error.message()));
                }
                _ => {}
            }
        }
        module.providers_in_use.remove("terraform");
        module
    }

    /// A Terragrunt config, as far as it has locals and reads files.
    pub(crate) fn of_config(body: Body) -> Self {
        let locals = body.get_blocks("locals").flat_map(|block| arguments(&block.body)).collect();
        Self { locals, file_uses: config_file_uses(body), ..Self::default() }
    }

    fn add_file(&mut self, file: &Body, is_tofu: bool) {
        for block in file.blocks() {
            self.file_uses.extend(file_uses(block));
            let name = label(block, 0);
            let body = &block.body;
            match block.ident.as_str() {
                "terraform" => self.add_terraform(body, is_tofu),
                "provider" => {
                    self.is_root = true;
                    self.providers_in_use.insert(name.into());
                    if body.has_attribute("token") || body.has_blocks("app_auth") {
                        self.signed_in_providers.insert(name.into());
                    }
                }
                "resource" | "data" | "ephemeral" => self.add_resource(block),
                "check" => {
                    for data in body.get_blocks("data") {
                        self.add_resource(data);
                    }
                }
                "module" => self.add_call(name, body),
                "output" => self.refer(format!("output.{name}"), names_in_body(body)),
                "locals" => {
                    self.locals.extend(arguments(body));
                    for local in body.attributes() {
                        self.refer(format!("local.{}", *local.key), names_in(&local.value));
                    }
                }
                "variable" => self.add_variable(name, body),
                _ => {}
            }
            if block.has_ident("provider") {
                self.refer(format!("provider.{name}"), names_in_body(body));
            }
        }
    }

    /// An override does not move a block. One that was read from JSON has no place.
    fn add_lines(&mut self, name: &str, file: &Body, line_ends: &[usize]) {
        for (block, span) in file.get_blocks("resource").filter_map(|block| Some((block, block.span()?))) {
            let line = line_ends.partition_point(|end| *end < span.start) + 1;
            self.lines.entry(format!("{}.{}", label(block, 0), label(block, 1))).or_insert((name.into(), line));
        }
    }

    fn add_variable(&mut self, name: &str, body: &Body) {
        let is_set = |flag| text_of(body, flag).is_some_and(|flag| flag == "true");
        if is_set("sensitive") || is_set("ephemeral") {
            self.secret_variables.insert(name.into());
        }
        self.needs_variables_early |= is_set("const");
        let variable = self.variables.entry(name.into()).or_default();
        if let Some(nullable) = text_of(body, "nullable") {
            variable.refuses_null = nullable == "false";
        }
        if let Some(kind) = value(body, "type") {
            variable.kind = Some(literal(kind).map_or_else(|| Source::new(kind), Source::of_text));
        }
        if let Some(default) = value(body, "default") {
            variable.default = Some(Source::new(default));
            self.variable_texts.extend(texts(default).into_iter().map(|text| (name.into(), text)));
        }
    }

    fn refer(&mut self, from: String, names: impl IntoIterator<Item = String>) {
        self.references.entry(from).or_default().extend(names);
    }

    fn add_terraform(&mut self, body: &Body, is_tofu: bool) {
        self.has_terraform_block = true;
        self.required_versions.extend(text_of(body, "required_version").map(|version| (version, is_tofu)));
        self.needs_variables_early |=
            names_in_body(body).iter().any(|name| name.starts_with("var.") || name.starts_with("local."));
        self.encrypts_state |= body.has_blocks("encryption") || body.has_attribute("encryption");
        for block in body.blocks() {
            let kind = match block.ident.as_str() {
                "backend" => label(block, 0),
                "cloud" => "remote",
                "live" => {
                    self.add_live(&block.body);
                    continue;
                }
                "required_providers" => {
                    let entries =
                        block.body.attributes().map(|entry| (entry.key.to_string(), requirement(&entry.value)));
                    self.required_providers.extend(entries);
                    continue;
                }
                _ => continue,
            };
            self.is_root = true;
            self.backend = Some(Backend { kind: kind.into(), block: block.clone() });
        }
    }

    fn add_live(&mut self, body: &Body) {
        self.is_root = true;
        self.is_live = true;
        self.estate = text_of(body, "estate").or(self.estate.take());
    }

    fn add_resource(&mut self, block: &Block) {
        let mode = block.ident.as_str();
        let kind = label(block, 0);
        let name = label(block, 1);
        let body = &block.body;
        let address = if mode == "resource" { format!("{kind}.{name}") } else { format!("{mode}.{kind}.{name}") };
        let chosen = value(body, "provider").map(|provider| literal(provider).unwrap_or_else(|| provider.to_string()));
        let provider =
            chosen.as_deref().map_or(kind.split('_').next(), |chosen| chosen.trim().split(['.', '[']).next());
        self.providers_in_use.extend(provider.map(String::from));
        self.file_writes.extend(file_writes(block));
        let prevents =
            |lifecycle: &Block| text_of(&lifecycle.body, "prevent_destroy").is_some_and(|flag| flag == "true");
        if body.get_blocks("lifecycle").any(prevents) {
            self.protected.insert(address.clone());
        }
        let commands = body.get_blocks("provisioner").chain(body.get_blocks("connection"));
        self.provisioners
            .extend(commands.map(|block| format!("{address} {}", Body::builder().block(block.clone()).build())));
        if (mode, kind) == ("data", "terraform_estate_outputs") {
            self.estate_reads.insert(name.into(), text_of(body, "estate"));
        }
        if (mode, kind) == ("data", "terraform_remote_state") {
            self.remote_states.entry(name.into()).or_default().extend(arguments(body));
        }
        if (mode, kind) == ("data", "tfe_outputs") {
            let given = |name| value(body, name).map_or("unknown".into(), ToString::to_string);
            let config = format!(
                "{{\norganization = ({}\n)\nworkspaces = {{ name = ({}\n) }}\n}}",
                given("organization"),
                given("workspace")
            );
            let mut read = Arguments::from_iter(arguments(body).filter(|(name, _)| name != "workspace"));
            read.extend(
                [("backend", "\"remote\"".into()), ("config", config)]
                    .map(|(name, text)| (name.into(), Source::of_text(text))),
            );
            self.remote_states.insert(format!("{HOSTED_READ}{name}"), read);
        }
        self.refer(address, names_in_body(body));
    }

    fn add_call(&mut self, name: &str, body: &Body) {
        let call = self.calls.entry(name.into()).or_default();
        call.source = text_of(body, "source").or(call.source.take());
        call.version = text_of(body, "version").or(call.version.take());
        call.arguments.extend(arguments(body));
        self.needs_variables_early |= call.source.is_none();
        for argument in body.attributes() {
            let from = match argument.key.as_str() {
                "count" | "for_each" | "depends_on" => format!("module.{name}"),
                key => format!("module.{name}.{key}"),
            };
            self.refer(from, names_in(&argument.value));
        }
    }
}

fn line_ends(file: &[u8]) -> Vec<usize> {
    decode_text(file.into()).unwrap_or_default().match_indices('\n').map(|(at, _)| at).collect()
}

fn requirement(entry: &hcl_edit::expr::Expression) -> Requirement {
    let member = |wanted: &str| members(entry).find(|(key, _)| key == wanted).and_then(|(_, value)| literal(value));
    Requirement { source: member("source"), version: member("version").or_else(|| literal(entry)) }
}

fn is_override(name: &str) -> bool {
    name.split('.').next().is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

/// A guess for a file that does not parse. A syntax error must fail its root, and not hide that it is one.
fn looks_like_root(bytes: &[u8]) -> bool {
    ["backend \"", "provider \"", "cloud {", "\"backend\"", "\"provider\""]
        .iter()
        .any(|sign| memchr::memmem::find(bytes, sign.as_bytes()).is_some())
}
