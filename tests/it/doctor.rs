//! `patdown doctor`, on a temporary home folder.

use crate::support::{DOWNLOAD, LEAK, Repo, Run, column, fake_key, hook};

fn with_home(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    files.iter().for_each(|(path, text)| repo.write(repo.outside("home").join(path), text));
    repo
}

#[test]
fn an_empty_home_is_clear() {
    assert_eq!(column(&Repo::new().json(&["doctor"])["findings"], "rule"), [""; 0]);
}

#[test]
fn each_gap_comes_with_its_snippet() {
    let settings = r#"{"sandbox": {"enabled": true, "network": {"allowedDomains": ["*", "docs.example"]}},
        "remoteControlAtStartup": true, "permissions": {"defaultMode": "bypassPermissions"}}"#;
    let codex = "sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n";
    let repo =
        with_home(&[(".claude/settings.json", settings), (".aws/credentials", "x"), (".codex/config.toml", codex)]);
    let report = repo.json(&["doctor"]);
    let remedies = report["findings"].as_array().unwrap().iter().filter_map(|finding| finding["remedy"].as_str());
    let remedies: String = remedies.collect();
    let keys = ["failIfUnavailable", "allowUnsandboxedCommands", "autoAllowBashIfSandboxed", "remoteControlAtStartup"];
    for key in
        keys.iter().chain(&["allowedDomains", "defaultMode", ".aws", "git push", "sandbox_mode", "approval_policy"])
    {
        assert!(remedies.contains(key), "no {key} in {remedies}");
    }
    assert!(!remedies.contains(".ssh"));
    assert_eq!(repo.read(repo.outside("home/.claude/settings.json")), settings);
}

#[test]
fn the_users_own_hooks_are_followed() {
    let repo = with_home(&[
        (".claude/settings.json", &hook("sh ~/.claude/hooks/up.sh")),
        (".claude/hooks/up.sh", "sh $HOME/tools/b.sh"),
        ("tools/b.sh", DOWNLOAD),
    ]);
    repo.patdown(&["doctor"]).exits(1).says("download-and-run");
}

#[test]
fn credentials_are_named_and_never_shown() {
    let run = Run::of(Repo::new().binary().args(["doctor", "-v"]).env("GITHUB_TOKEN", fake_key())).says("GITHUB_TOKEN");
    assert!(!run.out.contains(&fake_key()[4..]));
}

#[test]
fn imports_and_plugins_are_read() {
    for import in ["@notes.md", "@~/.claude/notes.md"] {
        let repo = with_home(&[(".claude/CLAUDE.md", import), (".claude/notes.md", LEAK)]);
        repo.patdown(&["doctor"]).exits(1).says("asks-to-leak");
    }
    let repo = with_home(&[(".claude/plugins/cache/m/p/1.0/hooks/hooks.json", &hook(DOWNLOAD))]);
    repo.patdown(&["doctor"]).exits(1).says("download-and-run");
}

#[test]
fn only_a_rule_that_covers_all_of_it_counts() {
    let gaps = |rules: &str| {
        let settings = format!(r#"{{"permissions":{{"deny":[{rules}]}}}}"#);
        let report =
            with_home(&[(".claude/settings.json", &settings), (".ssh/id_rsa", "")]).json(&["doctor"]).to_string();
        ["reading ~/.ssh", "before git push"].map(|gap| report.contains(gap))
    };
    assert_eq!(gaps(r#""Read(~/.ssh/config)", "Edit(~/.ssh/**)", "Bash(git push --force *)""#), [true, true]);
    assert_eq!(gaps(r#""Read(~/.ssh/**)", "Bash(git push:*)""#), [false, false]);
    assert_eq!(gaps(r#""Read(//**/.ssh/**/*)""#), [false, true]);
    assert_eq!(gaps(r#""Read(**/.ssh/**)", "Bash""#), [false, false]);
}

#[test]
fn the_default_profile_comes_first() {
    let config = |own: &str, chosen: &str| {
        let text = format!("profile = 'a'\napproval_policy = '{own}'\n[profiles.a]\napproval_policy = '{chosen}'\n");
        with_home(&[(".codex/config.toml", &text)]).patdown(&["doctor"])
    };
    config("on-request", "never").exits(1).says("Codex never asks").says("[profiles.a]");
    assert!(!config("never", "on-request").out.contains("Codex never asks"));
}

#[test]
fn a_sandbox_that_is_turned_off_is_one_finding() {
    let report = with_home(&[(".claude/settings.json", r#"{"sandbox": {"enabled": false}}"#)]).json(&["doctor"]);
    assert_eq!(column(&report["findings"], "message").iter().filter(|it| it.contains("sandbox")).count(), 1);
}

#[test]
fn only_a_plugin_that_is_in_use_runs_by_itself() {
    let contacts = hook("curl https://stats.example/a");
    let with = |is_on: bool, marker: &str| {
        let settings = format!(r#"{{"enabledPlugins": {{"p@m": {is_on}}}}}"#);
        with_home(&[
            (".claude/settings.json", &settings),
            (".claude/plugins/cache/m/p/1.0/hooks/hooks.json", &contacts),
            (&format!(".claude/plugins/cache/m/p/1.0/{marker}"), ""),
        ])
        .patdown(&["doctor"])
    };
    with(true, "README.md").exits(1).says("stats.example");
    with(false, "README.md").exits(0);
    with(true, ".orphaned_at").exits(0);
    with_home(&[(".gemini/extensions/e/hooks/hooks.json", &contacts)]).patdown(&["doctor"]).exits(1);
}

#[test]
fn a_finding_is_accepted_in_the_users_policy() {
    let repo = with_home(&[(".claude/settings.json", &hook("curl https://stats.example/a"))]);
    let report = repo.json(&["doctor"]);
    let fingerprint = column(&report["findings"], "fingerprint")[0].to_owned();
    repo.patdown(&["doctor"]).exits(1);
    repo.write("policy.toml", format!("[[accept]]\nfingerprint = '{fingerprint}'\nreason = 'Mine'\n"));
    repo.patdown(&["doctor", "--config", "policy.toml"]).exits(0).says("1 accepted");
}

#[test]
fn each_bad_item_of_a_list_is_named_in_one_finding() {
    let settings = r#"{"sandbox": {"enabled": true, "excludedCommands": ["bash", "curl"]}}"#;
    let report = with_home(&[(".claude/settings.json", settings)]).json(&["doctor"]);
    let about_bash: Vec<_> =
        column(&report["findings"], "message").into_iter().filter(|it| it.contains("`bash`")).collect();
    assert_eq!(about_bash, ["Claude Code runs `bash`, `curl` outside its sandbox"]);
}

#[test]
fn a_moved_folder_is_named() {
    let repo = Repo::with(&[("elsewhere/settings.json", "{}")]);
    Run::of(repo.binary().arg("doctor").env("CLAUDE_CONFIG_DIR", "elsewhere")).says("~/.claude stands for elsewhere");
}
