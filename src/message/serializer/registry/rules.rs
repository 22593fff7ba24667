//! The rules of a data contract, which Confluent's serializers run on each message.

use serde::Deserialize;

use crate::input::fields::BindError;

/// Migration rules are left out, since only readers run them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuleSet {
    domain_rules: Option<Vec<Rule>>,
    encoding_rules: Option<Vec<Rule>>,
}

#[derive(Deserialize)]
struct Rule {
    name: Option<String>,
    r#type: Option<String>,
    mode: Option<String>,
    disabled: Option<bool>,
}

impl RuleSet {
    /// Fails if a writer has to run one: a field that a rule encrypts would be sent in the clear.
    pub fn refuse(self) -> Result<(), BindError> {
        let is_for_writers =
            |rule: &Rule| rule.disabled != Some(true) && rule.mode.as_deref() != Some("READ");
        let all = [self.domain_rules, self.encoding_rules];
        let Some(rule) = all.into_iter().flatten().flatten().find(is_for_writers) else {
            return Ok(());
        };
        let [name, kind] = [rule.name, rule.r#type].map(Option::unwrap_or_default);
        Err(BindError::new(format!(
            "the registry's schema has the rule {name:?} of type {kind:?}, which kput cannot run"
        ))
        .fix(
            "choose a version without rules, or if the messages may go unencrypted and unchecked, \
             add -AP rule.executors._default_.disabled=true",
        ))
    }
}
