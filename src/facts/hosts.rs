//! Where an address leads, and how much that says about who is behind it.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::{Words, embedded, has_hole, is_hole};
use crate::tree::path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub(crate) struct Hosts {
    local: Domains,
    throwaway: Domains,
    installers: Domains,
    placeholders: Words,
    key_paths: Words,
    reserved: Domains,
    top_level_domains: FxHashSet<&'static str>,
    pub model_vendors: Words,
    pub package_mirrors: Words,
    pub shared: Words,
    established: Domains,
    pub github: Words,
    forges: Words,
    local_domains: Words,
    resolvers: Words,
}

/// Domains, each with the starts of the paths that are meant. An empty start means all.
#[derive(Deserialize)]
#[serde(from = "Words", bound = "'de: 'static")]
struct Domains(FxHashMap<&'static str, Words>);

impl From<Words> for Domains {
    fn from(entries: Words) -> Self {
        let mut domains: FxHashMap<&str, Words> = FxHashMap::default();
        for (domain, path) in entries.iter().map(|entry| entry.split_at(entry.find('/').unwrap_or(entry.len()))) {
            domains.entry(domain).or_default().push(path);
        }
        Self(domains)
    }
}

impl Domains {
    fn hold(&self, host: &str, path: &str) -> bool {
        let dots = host.bytes().enumerate().filter(|(_, byte)| *byte == b'.').map(|(at, _)| at + 1);
        let mut starts = dots.chain([0]).filter_map(|at| self.0.get(&host[at..])).flatten();
        starts.any(|start| path.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start)))
    }
}

pub(crate) static HOSTS: LazyLock<Hosts> = LazyLock::new(|| embedded!("hosts"));

/// The hosts of the public registries, going by the defaults of their client libraries.
static REGISTRIES: LazyLock<[String; 2]> = LazyLock::new(|| {
    [deno_npmrc::NPM_DEFAULT_REGISTRY, tame_index::CRATES_IO_HTTP_INDEX].map(|url| Address::parse(url).host)
});
static REGISTRY_DOMAINS: LazyLock<Words> =
    LazyLock::new(|| REGISTRIES.iter().filter_map(|host| psl::domain_str(host)).collect());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Local,
    /// Not known until run time.
    Computed,
    Named,
    /// A bare address.
    Address,
    /// A paste, shortener, tunnel or request-catching service.
    Throwaway,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub scheme: String,
    /// In lower case, without user or port.
    pub host: String,
    /// From the first slash on.
    pub path: String,
}

/// Whether `host` is one of `domains` or lies under one.
pub(crate) fn is_under<S: AsRef<str>>(host: &str, domains: &[S]) -> bool {
    domains
        .iter()
        .any(|domain| host.strip_suffix(domain.as_ref()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}

impl Address {
    /// Reads a URL, `user@host:path` or `host/path`.
    pub(crate) fn parse(text: &str) -> Self {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(2048)];
        let (scheme, rest) =
            text.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])).unwrap_or(("", text));
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
        // Code often puts a base before a path, in the one branch where that is no whole URL.
        let is_doubled = !scheme.is_empty() && path.starts_with("//");
        let base = authority.strip_suffix("https:").or(authority.strip_suffix("http:")).filter(|_| is_doubled);
        let authority = base.unwrap_or(authority).rsplit('@').next().unwrap_or_default();
        let host = match authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None if authority.parse::<Ipv6Addr>().is_ok() => Some(authority),
            None => authority.split([':', ' ', '\n']).next(),
        };
        let host = host.unwrap_or_default().trim_end_matches('.').to_lowercase();
        let address = Self { scheme: scheme.to_ascii_lowercase(), host, path: path.to_owned() };
        // `https://api.example${path}` has a known host.
        let (known, rest) = address.host.split_at(address.host.find(is_hole).unwrap_or(address.host.len()));
        let known =
            (!rest.is_empty() && !rest.contains('.')).then(|| Self { host: known.to_owned(), ..address.clone() });
        known.filter(Self::is_evidently_a_host).unwrap_or(address)
    }

    /// The first URL in `text`.
    pub(crate) fn find(text: &str) -> Option<Self> {
        let separator = text.find("://")?;
        // A scheme may end in a digit, as `s3` does.
        let letters = text[..separator].trim_end_matches(|c: char| c.is_ascii_digit());
        let start = letters.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '+').len();
        let url = text[start..].split(|c: char| c.is_whitespace() || "\"'`)".contains(c)).next();
        url.map(Self::parse)
    }

    /// Whether text without a scheme reads as a host rather than as a file name or a member.
    pub(crate) fn is_evidently_a_host(&self) -> bool {
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-' || is_hole(c));
        let domain = self.host.rsplit_once('.').filter(|_| self.host.split('.').all(is_label));
        self.host.parse::<Ipv4Addr>().is_ok() || domain.is_some_and(|(_, top)| HOSTS.top_level_domains.contains(top))
    }

    pub(crate) fn reach(&self) -> Reach {
        let host = self.host.as_str();
        let labels = || host.rsplit('.').take(2);
        let is_variable = |label: &str| label.bytes().any(|byte| b"${<%*".contains(&byte)) || has_hole(label);
        let known_start = if has_hole(host) { host.split(is_hole).next().unwrap_or_default() } else { host };
        // An address may be written as one number.
        let as_number = || known_start.parse::<u32>().ok().map(Ipv4Addr::from).filter(Ipv4Addr::is_loopback);
        if let Some(address) = known_start.parse::<Ipv4Addr>().ok().or_else(as_number) {
            return if address.is_loopback() || address.is_unspecified() { Reach::Local } else { Reach::Address };
        }
        match host.parse::<Ipv6Addr>() {
            Ok(address) if address.is_loopback() || address.is_unspecified() => Reach::Local,
            Ok(_) => Reach::Address,
            _ if HOSTS.local.hold(host.trim_end_matches(is_hole), "")
                || matches!(self.scheme.as_str(), "file" | "unix" | "data") =>
            {
                Reach::Local
            }
            _ if host.is_empty() || labels().any(is_variable) => Reach::Computed,
            _ if host.len() > 7
                && (host.starts_with("0x") || host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')) =>
            {
                Reach::Address
            }
            _ if !host.contains('.') => Reach::Computed,
            _ if HOSTS.throwaway.hold(host, &self.path) => Reach::Throwaway,
            _ => Reach::Named,
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        !matches!(self.reach(), Reach::Local | Reach::Computed)
    }

    /// Nobody accountable stands behind it.
    pub(crate) fn is_suspect(&self) -> bool {
        matches!(self.reach(), Reach::Address | Reach::Throwaway)
            && !self.is_private_network()
            && !HOSTS.resolvers.contains(&self.host.as_str())
    }

    pub(crate) fn is_private_network(&self) -> bool {
        // RFC 6598's range, which clouds and mesh networks use inside.
        let is_shared = |address: Ipv4Addr| matches!(address.octets(), [100, 64..128, ..]);
        // A cloud machine asks a link-local address about itself, and also for its keys.
        let asks_about_itself =
            |address: Ipv4Addr| address.is_link_local() && !HOSTS.key_paths.iter().any(|part| self.path.contains(part));
        let address = self.host.parse::<Ipv4Addr>();
        address.is_ok_and(|address| address.is_private() || is_shared(address) || asks_about_itself(address))
    }

    /// The same, or by a name that is resolved only there.
    pub(crate) fn is_in_local_network(&self) -> bool {
        self.is_private_network() || is_under(&self.host, &HOSTS.local_domains)
    }

    pub(crate) fn is_plain_http(&self) -> bool {
        matches!(self.scheme.trim_start_matches("git+"), "http" | "ftp" | "ws") && self.is_remote()
    }

    pub(crate) fn is_known_installer(&self) -> bool {
        !self.is_plain_http() && !self.path.contains("..") && HOSTS.installers.hold(&self.host, &self.path)
    }

    pub(crate) fn is_established(&self) -> bool {
        (HOSTS.established.hold(&self.host, "") || is_under(&self.host, &REGISTRY_DOMAINS)) && !self.is_shared()
    }

    pub(crate) fn is_stranger(&self) -> bool {
        self.is_remote()
            && !(self.is_established() || self.is_shared() || self.is_private_network())
            && !HOSTS.forges.contains(&self.host.as_str())
    }

    pub(crate) fn is_default_registry(&self) -> bool {
        REGISTRIES.contains(&self.host)
    }

    /// A well-known service where anyone can have an account.
    pub(crate) fn is_shared(&self) -> bool {
        is_under(&self.host, &HOSTS.shared)
    }

    /// A name that documentation uses in place of the reader's own.
    pub(crate) fn is_placeholder(&self) -> bool {
        self.host.contains(is_hole) || super::matches_any(&HOSTS.placeholders, &self.host)
    }

    /// A name that no one can register.
    pub(crate) fn is_reserved(&self) -> bool {
        HOSTS.reserved.hold(&self.host, "")
    }

    /// The label that names the owner: `vendor` in `api.vendor.co.uk`.
    pub(crate) fn owner_label(&self) -> &str {
        let mut labels = self.host.rsplit('.').skip(1);
        labels.find(|label| !matches!(*label, "co" | "com" | "org" | "go" | "gov" | "or" | "ac")).unwrap_or_default()
    }

    /// The host for a message.
    pub(crate) fn shown(&self) -> String {
        match self.reach() {
            Reach::Computed => COMPUTED.to_owned(),
            _ => self.host.replace(is_hole, "*"),
        }
    }
}

/// How a host that is not known is shown.
pub(crate) const COMPUTED: &str = "a host chosen at run time";

/// A quick test for a word in prose: does it end like a host name or an IPv4 address?
pub(crate) fn has_host_ending(word: &str) -> bool {
    let ending = path::extension(word);
    !ending.is_empty() && HOSTS.top_level_domains.contains(ending)
        || ending.starts_with(|c: char| c.is_ascii_digit()) && word.parse::<Ipv4Addr>().is_ok()
}
