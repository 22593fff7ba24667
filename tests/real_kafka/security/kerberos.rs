//! An MIT KDC on loopback, and loads that log in through it.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{Load, SITE};
use crate::rig::cluster::ClusterPlan;
use crate::rig::process::{Daemon, free_port, output_of};

const REALM: &str = "KPUT.TEST";
const COMMANDS: &str = "-SP SASL_SSL -TSL root.pem -SM GSSAPI -LCFL login.jaas -KCFL";

pub struct Realm {
    _kdc: Daemon,
}

fn client_configuration(port: u16) -> String {
    format!(
        "[libdefaults]\ndefault_realm = {REALM}\ndns_lookup_kdc = false\ndns_lookup_realm = false\n\
         dns_canonicalize_hostname = false\nrdns = false\nqualify_shortname = \"\"\n\
         udp_preference_limit = 1\n[realms]\n{REALM} = {{\nkdc = 127.0.0.1:{port}\n}}\n"
    )
}

fn tool(program: &str, folder: &Path) -> Command {
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let mut command = Command::new(program);
    command.current_dir(folder).env("PATH", path);
    command.env("KRB5_CONFIG", folder.join("krb5.conf"));
    command.env("KRB5_KDC_PROFILE", folder.join("kdc.conf"));
    command
}

impl Realm {
    /// Adds the listener KERBEROS to the plan.
    pub fn start(folder: &Path, plan: ClusterPlan) -> (Self, ClusterPlan) {
        let (port, place) = (free_port(), folder.display());
        let kdc = format!(
            "[realms]\n{REALM} = {{\nkdc_listen = 127.0.0.1:{port}\n\
             kdc_tcp_listen = 127.0.0.1:{port}\ndatabase_name = {place}/principals\n\
             key_stash_file = {place}/stash\n}}\n[logging]\nkdc = STDERR\n"
        );
        fs::write(folder.join("kdc.conf"), kdc).unwrap();
        fs::write(folder.join("krb5.conf"), client_configuration(port)).unwrap();
        output_of(tool("kdb5_util", folder).args(["create", "-s", "-P", "master"]));
        for query in [
            "addprinc -randkey kafka/127.0.0.1",
            "addprinc -randkey +requires_preauth alice",
            "addprinc -randkey bob",
            "ktadd -k broker.keytab kafka/127.0.0.1",
            // Each export makes new keys, which leaves the first keytab stale.
            "ktadd -k stale.keytab alice",
            "ktadd -k alice.keytab alice",
            "ktadd -k both.keytab bob",
            "ktadd -k both.keytab -norandkey alice",
        ] {
            output_of(tool("kadmin.local", folder).args(query.split(' ')));
        }
        let mut kdc = Daemon::start(tool("krb5kdc", folder).arg("-n"), &folder.join("kdc.log"));
        kdc.wait_for_log("commencing operation");

        let login = format!(
            "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true \
             keyTab=\"{place}/broker.keytab\" principal=\"kafka/127.0.0.1@{REALM}\";"
        );
        let plan = plan
            .java_option(&format!("-Djava.security.krb5.conf={place}/krb5.conf"))
            .listener("KERBEROS", "SASL_SSL")
            .setting("sasl.kerberos.service.name", "kafka")
            .setting("listener.name.kerberos.sasl.enabled.mechanisms", "GSSAPI")
            .setting("listener.name.kerberos.gssapi.sasl.jaas.config", login);
        (Self { _kdc: kdc }, plan)
    }
}

fn with_keytab(keytab: &str) -> Load {
    let options = format!(
        "useKeyTab=true storeKey=true keyTab=\"{keytab}\" principal=\"alice@{REALM}\" \
         serviceName=kafka"
    );
    Load::new().with_login("Krb5LoginModule", &options)
}

#[test]
fn a_keytab_logs_in_as_the_named_principal() {
    for keytab in ["alice.keytab", "both.keytab"] {
        with_keytab(keytab).arrives("KERBEROS", &format!("{COMMANDS} krb5.conf"));
    }
}

#[test]
fn a_ticket_cache_logs_in_once_kinit_has_filled_it() {
    let load = Load::new().with_login("Krb5LoginModule", "useTicketCache=true ticketCache=tickets");
    let commands = format!("{COMMANDS} krb5.conf");
    load.is_refused("KERBEROS", &commands)
        .says("Kerberos login");
    let mut kinit = tool("kinit", SITE.scratch.root());
    kinit.arg("-c").arg(load.folder.path("tickets"));
    output_of(kinit.args(["-k", "-t", "alice.keytab", "alice"]));
    load.arrives("KERBEROS", &commands);
}

#[test]
fn a_stale_keytab_is_refused() {
    let run = with_keytab("stale.keytab").is_refused("KERBEROS", &format!("{COMMANDS} krb5.conf"));
    run.says("Preauthentication failed");
}

#[test]
fn a_kdc_that_is_down_is_an_outage() {
    let load = with_keytab("alice.keytab");
    load.folder
        .write("down.conf", client_configuration(free_port()));
    let commands = format!("{COMMANDS} down.conf -AP max.block.ms=5000");
    load.transaction("KERBEROS", &commands).ends_with(16);
}
