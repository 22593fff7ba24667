//! `-SRV` and `bootstrap.servers`.

use std::net::Ipv6Addr;

use super::setting::{Given, Setting};
use super::written::Written;
use crate::command::{Exception, Name};
use crate::config::job::Purpose;
use crate::delivery::Cluster;

const PROPERTY: &str = "bootstrap.servers";

pub fn resolve(written: &mut Written, purpose: Purpose) -> Cluster {
    let is_missing = !written.may_have(PROPERTY);
    let given = written.read(PROPERTY, cluster);
    match (&given, purpose) {
        (Given::Yes(Cluster::Servers(all), _), _) => {
            written.show(Name::Server, &given, all.join(","), "");
        }
        (Given::Yes(Cluster::Embedded, setting), _) => {
            let row = setting.row_because("a rehearsal in this process; nothing is kept");
            written.findings.show(row);
        }
        (_, Purpose::Preview) => {}
        (_, Purpose::Check) if is_missing => {
            written.findings.notice("-SRV is missing; a load needs it");
        }
        _ if is_missing => written.findings.fault(
            Exception::new("-SRV is missing")
                .rule("-SRV is required, unless -APF gives bootstrap.servers")
                .fix("add -SRV host:port, or -SRV embedded for a rehearsal"),
        ),
        _ => {}
    }
    given.value().unwrap_or(Cluster::Servers(Vec::new()))
}

fn cluster(setting: &Setting) -> Result<Cluster, Exception> {
    if setting.text.eq_ignore_ascii_case("embedded") {
        return Ok(Cluster::Embedded);
    }
    let entries = setting.text.split(',').map(str::trim);
    let entries = entries.filter(|entry| !entry.is_empty());
    let servers: Result<Vec<_>, _> = entries.map(server).collect();
    let problem = match servers {
        Ok(servers) if !servers.is_empty() => return Ok(Cluster::Servers(servers)),
        Ok(_) => "names no server",
        Err(problem) => problem,
    };
    Err(setting
        .fault(problem)
        .rule("a server is host:port, with a port from 1 to 65535")
        .fix("write it as in broker1:9092,broker2:9092 or [::1]:9092"))
}

fn server(entry: &str) -> Result<String, &'static str> {
    if entry.eq_ignore_ascii_case("embedded") {
        return Err("lists `embedded` beside others, but it is never a fallback");
    }
    // Java skips a listener's name before the host.
    let address = entry.split_once("://").map_or(entry, |(_, rest)| rest);
    let parts = address.rsplit_once(':').filter(|_| !address.ends_with(']'));
    let (host, port) = parts.ok_or("has a server without a port")?;
    let port = port.parse::<u16>().ok().filter(|&port| port > 0);
    let port = port.ok_or("has a server whose port is not a number from 1 to 65535")?;
    let bare = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let bare = bare.unwrap_or(host);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let without_zone = bare.split('%').next().unwrap_or(bare);
    if without_zone.parse::<Ipv6Addr>().is_ok() {
        Ok(format!("[{bare}]:{port}"))
    } else if (1..=253).contains(&host.len()) && host.chars().all(is_in_name) {
        Ok(format!("{host}:{port}"))
    } else {
        Err("has a server whose host is not a name or an address")
    }
}
