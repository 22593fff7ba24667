//! The properties that no typed setting stands for: passed on, set aside with a notice, or refused.

use std::collections::BTreeMap;

use secrecy::SecretString;

use super::properties::stray_line;
use super::setting::{Layer, Setting};
use super::treatments::{Treatment, nearest, treatment};
use super::written::Written;
use crate::command::Exception;
use crate::delivery::security::{NativeFault, check_native_property};

/// A file with more unknown names than this is some other file.
const MAX_UNKNOWN_NAMES: usize = 100;

/// librdkafka's properties, each under one name.
pub fn translate_the_rest(written: &mut Written) -> Vec<(String, SecretString)> {
    let mut sent = BTreeMap::new();
    if let Some(suites) = super::security::cipher_suites(written) {
        sent.insert("ssl.cipher.suites", suites);
    }
    let rest = written.take_all();
    let mut ignored = BTreeMap::<_, Vec<_>>::new();
    let mut unknown = Vec::new();
    for (property, setting) in &rest {
        let Some(treatment) = treatment(property) else {
            unknown.push(setting);
            continue;
        };
        let is_empty = setting.text.is_empty();
        let outcome = match treatment {
            Treatment::Number(targets) => number(written, setting, targets, &rest, &mut sent),
            Treatment::Native => native(setting).map(|value| {
                written
                    .findings
                    .show(setting.row().becomes(property, &value));
                sent.insert(property, value);
            }),
            Treatment::Ignored(_)
                if property == "allow.auto.create.topics" && setting.layer == Layer::Property =>
            {
                Err(refusal(setting, "kput creates topics itself", "use -CTP"))
            }
            Treatment::Ignored(reason) => {
                ignored.entry(reason).or_default().push(setting);
                Ok(())
            }
            Treatment::Read => {
                let reason = "the other settings leave no use for that";
                ignored.entry(reason).or_default().push(setting);
                Ok(())
            }
            Treatment::Only(values, fix)
                if !is_empty
                    && !values
                        .iter()
                        .any(|it| it.eq_ignore_ascii_case(&setting.text)) =>
            {
                let rule = format!("kput works only as with {}", values[0]);
                Err(setting
                    .fault("has a value that kput cannot honour")
                    .rule(rule)
                    .fix(fix))
            }
            Treatment::Refused(reason, fix) if !is_empty => Err(refusal(setting, reason, fix)),
            Treatment::Only(..) | Treatment::Refused(..) => {
                written
                    .findings
                    .show(setting.row_because("as kput works anyway"));
                Ok(())
            }
        };
        written.findings.keep(outcome);
    }
    for (reason, settings) in ignored {
        written.ignore_all(&settings, reason);
    }
    for setting in unknown.into_iter().take(MAX_UNKNOWN_NAMES) {
        written.findings.fault(unknown_name(setting));
    }
    pair_backoffs(&mut sent);
    let owned = |(name, value): (&str, String)| (name.into(), value.into());
    sent.into_iter().map(owned).collect()
}

fn number(
    written: &mut Written,
    setting: &Setting,
    targets: &[(&'static str, i64, i64)],
    rest: &BTreeMap<String, Setting>,
    sent: &mut BTreeMap<&str, String>,
) -> Result<(), Exception> {
    // Where Java writes -1 for "off" or "the system's", librdkafka writes 0.
    let takes_minus_one = setting.name.ends_with(".bytes") || setting.name.contains(".idle.");
    let asked = setting.number(-i64::from(takes_minus_one)..=i64::MAX)?;
    for &(target, lowest, highest) in targets {
        if target != setting.name && rest.contains_key(target) {
            let row = setting.row_because(&format!("{target} is written too, and wins"));
            written.findings.show(row);
            continue;
        }
        let value = asked.clamp(lowest, highest);
        let row = match value == asked || asked == -1 {
            true => setting.row(),
            false => {
                let notice = format!("{target} is {value}, the nearest that librdkafka takes");
                written.findings.notice(notice);
                setting.row_because("the nearest that librdkafka takes")
            }
        };
        written.findings.show(row.becomes(target, value));
        sent.insert(target, value.to_string());
    }
    Ok(())
}

/// Java uses a lone `reconnect.backoff.ms` as a fixed pause, and lets the maximum cap it.
/// librdkafka refuses a maximum below it.
fn pair_backoffs(sent: &mut BTreeMap<&str, String>) {
    const BASE: &str = "reconnect.backoff.ms";
    const MAX: &str = "reconnect.backoff.max.ms";
    const LIBRDKAFKA_BASE: u32 = 100;
    let get = |name| sent.get(name).and_then(|value| value.parse::<u32>().ok());
    match (get(BASE), get(MAX)) {
        (Some(base), None) => sent.insert(MAX, base.to_string()),
        (base, Some(max)) if max < base.unwrap_or(LIBRDKAFKA_BASE) => {
            sent.insert(BASE, max.to_string())
        }
        _ => None,
    };
}

fn native(setting: &Setting) -> Result<String, Exception> {
    match check_native_property(&setting.name, &setting.text) {
        Ok(()) => Ok(setting.text.clone()),
        Err(_) => Err(setting
            .fault("has a value that librdkafka does not take")
            .fix("see its range in librdkafka's CONFIGURATION.md; write numbers as plain digits")),
    }
}

fn refusal(setting: &Setting, reason: &str, fix: &str) -> Exception {
    let fault = Exception::new(format!("{} cannot be set", setting.name));
    fault.at(&setting.span).rule(reason).fix(fix)
}

fn unknown_name(setting: &Setting) -> Exception {
    let name = &setting.name;
    if check_native_property(name, "") != Err(NativeFault::UnknownName) {
        let reason = "kput's promises rest on librdkafka's own value of it";
        return refusal(setting, reason, "remove it");
    }
    if setting.layer == Layer::File && setting.text.is_empty() {
        // It may be a password that stands on a line of its own.
        return stray_line(&setting.span);
    }
    let fix = match nearest(name) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None if ["username", "password"].contains(&name.as_str()) => {
            "if it belongs to sasl.jaas.config, end the line before it with a backslash".into()
        }
        None => "remove it, or turn its line into a comment with #".into(),
    };
    Exception::new(format!("unknown property {name}"))
        .at(&setting.span)
        .rule("a property is one of Java's producer, Confluent's serializers or librdkafka")
        .fix(fix)
}
