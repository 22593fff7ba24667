//! GSSAPI: the principal, and where its tickets come from.

use std::sync::Arc;

use super::keytab;
use super::login::{Options, take_option};
use crate::command::Exception;
use crate::config::producer::setting::Setting;
use crate::config::producer::written::Written;
use crate::delivery::security::{Kerberos, Sasl, Tickets, UnnamedFile};

/// Options of Java's module that say what kput does anyway, or that steer only Java.
const JAVA_OPTIONS: [&str; 8] = [
    "useTicketCache",
    "storeKey",
    "doNotPrompt",
    "renewTGT",
    "refreshKrb5Config",
    "isInitiator",
    "client",
    "debug",
];

pub fn resolve(written: &mut Written, asker: &Setting, options: &mut Options) -> Option<Sasl> {
    if !cfg!(feature = "kerberos") {
        let fault = Exception::new("this build of kput has no Kerberos (GSSAPI)").at(&asker.span);
        written
            .findings
            .fault(fault.fix("build it with: cargo build --release --features kerberos"));
    }
    let service = written.take_filled("sasl.kerberos.service.name");
    let principal = written.take_filled("sasl.kerberos.principal");
    let keytab = written.take_filled("sasl.kerberos.keytab");
    let configuration = written.take_filled("java.security.krb5.conf");
    if let Some(file) = &configuration {
        written.read_file(file);
    }
    for option in options.extract_if(.., |it| JAVA_OPTIONS.contains(&it.name.as_str())) {
        let reason = "kput uses the keytab if there is one, and otherwise the ticket cache";
        written.findings.show(option.row_because(reason));
    }
    let [switch, cache] = ["useKeyTab", "ticketCache"].map(|name| take_option(options, name));
    for option in switch.iter().chain(&cache) {
        written.findings.show(option.row());
    }
    let uses_keytab = switch
        .as_ref()
        .and_then(|it| written.findings.keep(it.flag()));
    let tickets = match (keytab, switch) {
        (Some(keytab), _) if uses_keytab != Some(false) => {
            let bytes = written.read_file(&keytab)?;
            written
                .findings
                .keep(from_keytab(&keytab, &bytes, principal.as_ref()))?
        }
        (None, Some(switch)) if uses_keytab == Some(true) => {
            let fault = switch.fault("is true, but no keytab is named");
            written
                .findings
                .fault(fault.fix("add keyTab=\"PATH\" to the JAAS entry"));
            return None;
        }
        (unused, _) => {
            if unused.is_some() {
                written
                    .findings
                    .notice("the keytab is not used, since useKeyTab is false");
            }
            Tickets::Cache(cache.map(|it| it.text))
        }
    };
    Some(Sasl::Kerberos(Kerberos {
        service: service.map_or("kafka".into(), |it| it.text),
        principal: principal.map(|it| it.text),
        tickets,
        configuration: configuration.map(|it| it.path()),
    }))
}

fn from_keytab(
    file: &Setting,
    bytes: &[u8],
    principal: Option<&Setting>,
) -> Result<Tickets, Exception> {
    let entries = keytab::entries(bytes)
        .filter(|all| !all.is_empty())
        .ok_or_else(|| {
            let fault = file.fault("names a file that is not a keytab, or is damaged");
            fault.fix("check it with klist -k, and transfer it as binary, not as text")
        })?;
    let Some(principal) = principal else {
        return Ok(Tickets::Keytab(file.path()));
    };
    let Some(own) = entries.iter().find(|it| it.is_for(&principal.text)) else {
        let fault = principal.fault(format!("{} has no key in the keytab", principal.text));
        return Err(fault.fix("list the keytab's principals with klist -k, and name one of them"));
    };
    if entries
        .first()
        .is_some_and(|first| first.principal == own.principal)
    {
        return Ok(Tickets::Keytab(file.path()));
    }
    let extract = UnnamedFile::new(&keytab::extract(&entries, &own.principal));
    extract
        .map(|it| Tickets::Extract(Arc::new(it)))
        .map_err(|cause| {
            let fault = file.fault(format!("needs a temporary file, which failed: {cause}"));
            fault.fix("set TMPDIR to a writable folder, or use a keytab with only this principal")
        })
}
