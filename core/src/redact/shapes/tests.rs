use super::*;
use crate::config::RedactConfig;

/// The text with `«»` around each secret.
fn marked(text: &str) -> String {
    let mut found = Vec::new();
    Rules::new(&RedactConfig::default()).unwrap().find(text, &mut found, 0, &|_, _| false);
    let is_hidden = |at: usize| found.iter().any(|found| found.span.contains(&at));
    let mut out = String::new();
    for (at, c) in text.char_indices() {
        out.extend((is_hidden(at) && (at == 0 || !is_hidden(at - 1))).then_some('«'));
        out.push(c);
        out.extend((is_hidden(at) && !is_hidden(at + c.len_utf8())).then_some('»'));
    }
    out
}

#[track_caller]
fn assert_marks(texts: &[&str]) {
    let wrong: Vec<_> = texts
        .iter()
        .map(|text| (marked(&text.replace(['«', '»'], "")), text))
        .filter(|(is, ought)| is != **ought)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_pattern_compiles() {
    for (row, shape) in SHAPES.iter().enumerate() {
        if let Finder::Pattern(pattern, _) = shape.finder {
            assert!(compiled(row, pattern).captures_len() > 1, "{pattern}");
        }
    }
}

#[test]
fn every_prefix_starts_a_token() {
    let tokens = SHAPES.iter().filter(|shape| matches!(shape.finder, Finder::Token(_)));
    for prefix in tokens.flat_map(|shape| shape.clues.split('|')) {
        assert_marks(&[
            &format!("a «{prefix}0a1b2c3d4e5f6g7h8i9j0k1l2m3n»."),
            &format!("\"«{prefix}Zx81-kPq0_Lm3vQ9aB7cD5eF2gH»\""),
        ]);
    }
}

#[test]
fn finds_tokens_by_their_form() {
    assert_marks(&[
        "«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.c2lnbmF0dXJl» end",
        "«abc8Q~0a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5pQR»",
        "«0a1b2c3d4e5f6g.atlasv1.0a1b2c3d4e5f6g7h8i9j0k1l2m3n0a1b2c3d4e5f6g7h8i9j»",
        "https://api.telegram.org/bot123456789:«AA0a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p»/send",
        "admin:«$2y$10$0a1b2c3d4e5f6g7h8i9j0k1l2m3n»",
        r"-----BEGIN PRIVATE KEY-----«\nMIIE\n»-----END PRIVATE KEY-----",
        "-----BEGIN RSA PRIVATE KEY-----\n«MIIE»\n-----END RSA PRIVATE KEY-----\nrest",
    ]);
}

#[test]
fn finds_secrets_in_urls_and_headers() {
    assert_marks(&[
        "postgres://app:«pw»@db/app?sslmode=require",
        "postgres://u:«ab/cd»@h/db root:«pw»@tcp(h:3306)/db https://«t0kenvalue»@example.com",
        "https://example.com/blob?sv=1&sig=«abc%3D»",
        "https://f.azurewebsites.net/api/run?code=«a1b2c3d4e5»&name=x",
        "https://hooks.slack.com/services/«T0/B0/abc»",
        "https://discord.com/api/webhooks/«12/abc»",
        "https://chat.example.com/hooks/«a1b2c3d4e5f6»",
        "https://events.pagerduty.com/integration/«0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f/enqueue»",
        "curl -H 'Authorization: Bearer «abcd»' -H \"X-Api-Key: «efgh»\" -H 'Accept: text/plain' example.com",
        "Bearer «a1b2c3d4e5»",
    ]);
}

#[test]
fn finds_secrets_in_commands() {
    assert_marks(&[
        "login --user app --password '«pw»' --token --quiet",
        "redis-server --requirepass «abcd» --port 6379",
        "curl -sS \\\n  -u admin:«abcd» https://example.com",
        "mysql -uroot -p«abcd» -P3306 db; mysqldump -p'«a b»' db",
        "docker login -u me -p «abcd» r.example.com",
        "sshpass -p «abcd» ssh host",
        "redis-cli -h db -a «abcd» ping",
        "sqlcmd -U sa -P «abcd»",
        "ldapsearch -x -w «abcd»",
        "htpasswd -bc file admin «abcd»",
        "echo 'root:«abcd»' | chpasswd",
        "echo «abcd» | docker login --password-stdin",
        "aws configure set aws_secret_access_key «abcd»",
        "npm config set //r.example.com/:_authToken «abcd» && consul agent -encrypt=«efgh» && smbclient //h/s -U bob%«ijkl»",
        "mysqladmin -u root password «abcd»",
        "openssl pkcs12 -export -passout pass:«abcd»",
        "kubectl create secret generic db «--from-literal=a=b --from-literal=c=d» -n app",
        "aws ssm put-parameter --type SecureString --value «abcd»",
        "rabbitmqctl add_user admin «0a1b2c3d4e5f6g7h8i9j»",
        "export DB_PASS=\"${DB_PASS:-«abcd»}\"",
        r#"curl -d "{\"password\":\"«abcd»\"}""#,
        "runcmd:\n  - [mysql, -uroot, -p«abcd»]",
        "ConvertTo-SecureString \"«abcd»\" -AsPlainText",
        "args:\n  - --password\n  - «abcd»\n  - --port\n  - 80",
        r#"["mysql","«-pabcd»","db","--token","«efgh»"]"#,
    ]);
}

#[test]
fn finds_secrets_in_files() {
    assert_marks(&[
        r#"cat <<EOF {"password": "«a\"b»",} 'token' => '«c»'"#,
        "Server=db;Password=«a,b»;Timeout=3",
        r#"[{"name":"DB_PASSWORD","value":"«pw»"},{"name":"HOST","value":"db"}]"#,
        r#"{"auths":{"r.example.com":{"auth":"«dXNlcjpwYXNz»"}}}"#,
        "[default]\naws_access_key_id = AKIAEXAMPLE\naws_secret_access_key = «abcd»\r\n",
        "DB_PASSWORD=«a&b;c»\nurl=x?token=«abcd»&page=2\n",
        "define('DB_PASSWORD', '«abcd»'); $cfg['token'] = '«efgh»'; db.createUser({user:\"a\",pwd:\"«ijkl»\"})",
        "api_keys = [\"«abcd»\"]\npassword = \"\"\"\n«efgh»\"\"\"\nENV API_TOKEN «ijkl»\n",
        "CREATE LOGIN a WITH PASSWORD = N'«abcd»'; SET PASSWORD FOR a@b = '«efgh»';",
        "jdbc:oracle:thin:scott/«abcd»@db data:,DB_PASSWORD%3D«efgh»%0A",
        "<AdministratorPassword><Value>«abcd»</Value></AdministratorPassword>",
        "port 6379\nrequirepass «abcd»\n",
        "machine example.com login me password «abcd»",
        "CREATE USER app WITH PASSWORD '«a''b»'; ALTER USER b IDENTIFIED BY '«abcd»';",
        "<server><username>ci</username><password>«a b»</password></server>",
        "<property><name>db.password</name><value>«abcd»</value></property>",
        r#"<add key="DbPassword" value="«abcd»" /><entry key="token">«efgh»</entry><a password="«ijkl»"/>"#,
    ]);
}

#[test]
fn finds_secrets_in_yaml() {
    assert_marks(&[
        "password: «abcd»",
        "password: «a b c»",
        "env:\n- value: «abcd»\n  name: DB_PASSWORD\n- value: db\n  name: HOST\n",
        "write_files:\n- path: /etc/app/password\n  content: «abcd»\n- path: /etc/motd\n  content: hello\n",
        "db: {user: app, password: «abcd»}",
        "- name: DB_PASSWORD\n  value: «a»\n- name: HOST\n  value: b\ntoken: |\n  «c»\n  «d»\nrest: e",
        "export API_TOKEN='«a b»'\nuser: app\ndb:\n  password: \"«x y»\"\n",
        "credentials:\n  user: app\n  type: BASIC\n  other: «abcd»\nrest: e",
        "apiVersion: v1\ndata:\n  url: «YQ==»\nkind: Secret\n---\napiVersion: v1\nkind: ConfigMap\ndata:\n  url: b\n",
        "\"kind\": \"Secret\"\n\"metadata\":\n  \"name\": \"db\"\n\"stringData\":\n  \"host\": \"«db»\"\n",
    ]);
}

#[test]
fn leaves_references_and_settings_alone() {
    assert_marks(&[
        "git@example.com:a/b.git ssh://git@example.com a@example.com",
        "TOKEN=$(cat file)\nPASSWORD=$OTHER\nsecret_name=db\npassword: ${var}\n",
        r#"{"secret_arn":"a","secrets":[{"name":"DB","valueFrom":"x"}],"token":"arn:aws:ssm:x"}"#,
        "https://example.com:8443?email=a@example.com https://example.com:8443/a@b",
        "password = (sensitive value)\n  ~ manage_password = true -> false\npassword = var.password\n",
        "mysql -u root -p db && mkdir -p /srv && psql --no-password orders",
        "curl -u \"$USER:$PASSWORD\" -H \"Authorization: Bearer $TOKEN\" https://example.com/webhooks/github?code=200",
        "npm_config_cache_directory_for_builds sk-learn-pipeline-20240101120000000000001 task-0a1b2c3d4e5f6g7h8i9j0k1l2m3n",
        "Users identified by email address",
        "permissions:\n  id-token: write\ntoken = os.environ[\"TOKEN\"]\npassword: Optional[str]\nPASSWORD=`cat /run/pw`\n",
        "Secret: holds the key of the database",
        "env:\n- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password\n",
        "auth:\n  database: orders\n  existingSecret: orders-db\nsecret:\n  secretName: tls\n  defaultMode: 420\n",
        "<authorization>NONE</authorization> Basic authentication uses the password 'policy",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl me@example.com",
    ]);
}
