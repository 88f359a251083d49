//! From a subject, which the audited repository wrote, to a question that is safe to send.
//!
//! Names pass an allow-list, so none can alter a request's path. Equal names are spelt alike, to be asked once.

use super::facts::{Facts, Service};
use super::{Answer, Concern, Environment, Registry, Status, Subject};
use crate::install::{Ecosystem, names};

/// npm's limit, which is the most generous.
const LONGEST_NAME: usize = 214;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Package {
        registry: Registry,
        name: String,
    },
    GitHub {
        owner: String,
        repo: Option<String>,
    },
    /// A registrable domain. Subdomains are dropped because they can carry data.
    Domain(String),
}

impl Question {
    /// The question to ask, or the answer where there is nothing to ask.
    pub(super) fn about(subject: &Subject, facts: &Facts, environment: &Environment) -> Result<Self, Answer> {
        if environment.is_private(subject) {
            return Err(Answer::new(Status::Unchecked, "private in the user's configuration"));
        }
        match subject {
            Subject::Package { registry, name, .. } => package(*registry, name),
            Subject::GitHub { owner, repo } => github(owner, repo.as_deref()),
            Subject::Host(name) => host(name, facts),
        }
    }

    pub(super) fn service(&self) -> Service {
        match self {
            Self::Package { registry: Registry::Npm, .. } => Service::Npm,
            Self::Package { registry: Registry::PyPi, .. } => Service::PyPi,
            Self::Package { registry: Registry::Cargo, .. } => Service::Cargo,
            Self::Package { registry: Registry::RubyGems, .. } => Service::RubyGems,
            Self::Package { registry: Registry::Packagist, .. } => Service::Packagist,
            Self::Package { registry: Registry::NuGet, .. } => Service::NuGet,
            Self::GitHub { .. } => Service::GitHub,
            Self::Domain(_) => Service::Rdap,
        }
    }
}

/// Whether `text` can stand in a URL's path as one segment, unescaped.
pub(super) fn is_segment(text: &str) -> bool {
    text.len() <= LONGEST_NAME
        && text.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn package(registry: Registry, name: &str) -> Result<Question, Answer> {
    let is_pair = |text: &str| text.split_once('/').is_some_and(|(left, right)| is_segment(left) && is_segment(right));
    let valid = match registry {
        Registry::Npm => name.strip_prefix('@').map_or(is_segment(name) && !name.starts_with(['.', '_']), is_pair),
        Registry::Packagist => is_pair(name),
        Registry::Cargo => is_segment(name) && !name.contains('.'),
        Registry::PyPi | Registry::RubyGems | Registry::NuGet => is_segment(name),
    };
    if !valid {
        return Err(Answer::new(Status::Unchecked, "not a valid package name"));
    }
    let name = match registry {
        // NuGet itself ignores case, but advisories spell its names as they were published.
        Registry::Npm | Registry::RubyGems | Registry::NuGet => name.to_owned(),
        Registry::Cargo | Registry::Packagist => name.to_ascii_lowercase(),
        Registry::PyPi => names::normalized(Ecosystem::PyPi, name),
    };
    Ok(Question::Package { registry, name })
}

fn github(owner: &str, repo: Option<&str>) -> Result<Question, Answer> {
    let repo = repo.map(|repo| repo.strip_suffix(".git").unwrap_or(repo));
    if !is_segment(owner) || owner.contains('.') || !repo.is_none_or(is_segment) {
        return Err(Answer::new(Status::Unchecked, "not a valid GitHub name"));
    }
    Ok(Question::GitHub { owner: owner.to_ascii_lowercase(), repo: repo.map(str::to_ascii_lowercase) })
}

fn host(name: &str, facts: &Facts) -> Result<Question, Answer> {
    let not_public = || Answer::new(Status::Unchecked, "not a public domain name");
    let Ok(url::Host::Domain(host)) = url::Host::parse(name.trim_end_matches('.')) else { return Err(not_public()) };
    let domain = registrable_domain(&host).filter(|domain| is_segment(domain)).ok_or_else(not_public)?;
    let Some(tenant) = host.strip_suffix(domain).and_then(|labels| labels.strip_suffix('.')) else {
        return Ok(Question::Domain(domain.to_owned()));
    };
    if domain == "github.io" {
        return github(tenant.rsplit('.').next().unwrap_or(tenant), None);
    }
    let listed = |domains: &[String]| domains.iter().any(|listed| listed == domain);
    let has_private_suffix = psl::suffix(host.as_bytes()).is_some_and(|it| it.typ() == Some(psl::Type::Private));
    if listed(&facts.domains.hosting) || (has_private_suffix && !listed(&facts.domains.provider_run)) {
        let detail = format!("a subdomain of {domain}, whose owner cannot be verified without contacting it");
        return Err(Answer { status: Status::Unchecked, concern: Some(Concern::Unverifiable), detail });
    }
    Ok(Question::Domain(domain.to_owned()))
}

/// The domain under the ICANN part of the public suffix list: the one that a registry has a record of.
fn registrable_domain(host: &str) -> Option<&str> {
    let mut ancestors = std::iter::successors(Some(host), |name| Some(name.split_once('.')?.1));
    ancestors.find(|name| {
        name.split_once('.').is_some_and(|(_, parent)| {
            psl::suffix(parent.as_bytes())
                .is_some_and(|suffix| suffix.typ() == Some(psl::Type::Icann) && suffix.as_bytes() == parent.as_bytes())
        })
    })
}
