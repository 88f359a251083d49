//! Installing from somewhere other than the usual registry.

use super::Concern;
use super::grammar::{INSTALLERS, Request};
use crate::facts::hosts::{self, Address, HOSTS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    Instead,
    /// As well as the public index, so that the higher version wins.
    Besides,
    ForScope,
    /// In the user's own config.
    FromNowOn,
}

fn is_untrustworthy(address: &Address) -> bool {
    address.is_suspect() || address.is_plain_http() && !address.is_private_network() && !address.is_placeholder()
}

pub(crate) fn of_registry(address: &Address, how: Use) -> Option<Concern> {
    let host = address.is_remote().then(|| address.shown())?;
    let is_known = hosts::is_under(&address.host, &HOSTS.package_mirrors) || address.is_placeholder();
    let (rule, grade) = match how {
        _ if is_known => ("registry-redirect", Some("well-known")),
        _ if is_untrustworthy(address) => ("registry-redirect", Some("suspect")),
        Use::Besides => {
            return Some((
                "index-confusion",
                None,
                format!("adds {host} beside the public index, where anyone can publish the same names"),
            ));
        }
        Use::ForScope => ("registry-redirect", Some("well-known")),
        Use::FromNowOn => ("registry-redirect", Some("lasting")),
        Use::Instead => ("registry-redirect", None),
    };
    Some((rule, grade, format!("takes packages from {host}")))
}

pub(crate) fn of_dependency(address: &Address) -> Option<Concern> {
    let how = if address.is_suspect() { "where nobody is accountable for it" } else { "over plain HTTP" };
    is_untrustworthy(address).then(|| {
        (
            "untrusted-source",
            (!address.is_suspect()).then_some("plain-http"),
            format!("installs code from {}, {how}", address.shown()),
        )
    })
}

pub(crate) fn of_request(request: &Request) -> Vec<(Concern, &Address)> {
    let archive = |address: &Address| {
        let is_archive = INSTALLERS
            .archive_endings
            .iter()
            .any(|ending| address.path.split(['?', '#']).next().is_some_and(|path| path.ends_with(ending)));
        (is_archive && address.is_remote())
            .then(|| ("untrusted-source", Some("archive"), format!("installs an archive from {}", address.shown())))
    };
    let direct = request
        .addresses
        .iter()
        .filter_map(|address| Some((of_dependency(address).or_else(|| archive(address))?, address)));
    let redirected = request
        .registry
        .iter()
        .filter_map(|registry| Some((of_registry(&registry.address, registry.how)?, &registry.address)));
    direct.chain(redirected).collect()
}
