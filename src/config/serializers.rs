//! The serializers of keys and values, with their subjects and schema files.

use super::Purpose;
use super::context::{Context, Scope};
use super::findings::Row;
use super::producer::SerializerClass;
use crate::command::{Command, Exception, Name, Span};
use crate::input::{Format, InputSettings};
use crate::message::serializer::{SerializerSettings, check_offline};
use crate::message::{HeaderRule, Rule, ValueRule};

/// The commands that describe one part of a message.
pub struct Part {
    pub serializer: Name,
    handling_mode: Name,
    subject: Name,
    file: Name,
}

pub const KEY: Part = Part {
    serializer: Name::KeySerializer,
    handling_mode: Name::KeyHandlingMode,
    subject: Name::KeySubject,
    file: Name::KeySchemaFile,
};

pub const VALUE: Part = Part {
    serializer: Name::ValueSerializer,
    handling_mode: Name::ValueHandlingMode,
    subject: Name::ValueSubject,
    file: Name::ValueSchemaFile,
};

pub fn value_is_bytes(scope: Scope, context: &Context) -> bool {
    VALUE
        .stated(scope, context)
        .is_some_and(|(it, _)| it == SerializerSettings::Bytes)
}

/// In a Java client's file, ByteArraySerializer says nothing about where records end. Taking it for
/// `-VS bytearray` would send a file of lines as one message, and ignoring it would cut up an image.
pub fn refuse_guessed_framing(scope: Scope, context: &mut Context) {
    let is_read = context.purpose != Purpose::Check || scope.has(Name::InputFile);
    if let Some(class) = VALUE.ruling_class(scope, context)
        && class.is_boilerplate
        && is_read
    {
        let fault =
            Exception::new("with this serializer, a message could be a line or a whole file")
                .at(&class.span)
                .fix("add -RECFM TEXT for lines, or -RECFM WHOLE");
        context.lacks(&[Name::RecordFormat], fault);
    }
}

/// Nor does it say that a row is to go as it stands and not as JSON, or EBCDIC and not its text.
pub fn refuse_guessed_bytes(
    scope: Scope,
    rule: &Rule,
    input: &InputSettings,
    context: &mut Context,
) {
    let is_recoded = !input.charset.is_utf8();
    let changes_value = match &rule.value {
        None => is_recoded || matches!(input.format, Format::Csv(_) | Format::Copybook(_)),
        Some(ValueRule::Expression(_)) => is_recoded,
        Some(ValueRule::Fields(_)) => false,
    };
    let changes_key = is_recoded && rule.key.is_some();
    for (part, matters) in [(KEY, changes_key), (VALUE, changes_value)] {
        if let Some(class) = part.ruling_class(scope, context).filter(|_| matters)
            && class.is_boilerplate
            && class.serializer == SerializerSettings::Bytes
        {
            let name = part.serializer;
            let fault = Exception::new("this serializer would send the input unconverted")
                .at(&class.span)
                .fix(format!("add {name} string for text or JSON, or {name} bytearray for the input's own bytes"));
            context.lacks(&[name], fault);
        }
    }
}

pub fn uses_schema(rule: &Rule) -> bool {
    let of_headers = rule.headers.iter().filter_map(|header| match header {
        HeaderRule::Named { serializer, .. } => Some(serializer),
        HeaderRule::Rest => None,
    });
    let mut all = of_headers.chain([&rule.key_serializer, &rule.value_serializer]);
    all.any(|serializer| serializer.schema().is_some())
}

impl Part {
    fn command<'a>(&self, scope: Scope<'a>) -> Option<&'a Command> {
        scope.first_of(&[self.serializer, self.handling_mode])
    }

    fn class<'a>(&self, context: &'a Context) -> Option<&'a SerializerClass> {
        match self.serializer {
            Name::KeySerializer => context.producer.key_serializer.as_ref(),
            _ => context.producer.value_serializer.as_ref(),
        }
    }

    /// A property beats a command, unless it is boilerplate.
    fn ruling_class<'a>(&self, scope: Scope, context: &'a Context) -> Option<&'a SerializerClass> {
        self.class(context)
            .filter(|it| !it.is_boilerplate || self.command(scope).is_none())
    }

    /// The serializer that is written, and where.
    fn stated(&self, scope: Scope, context: &Context) -> Option<(SerializerSettings, Span)> {
        if let Some(class) = self.ruling_class(scope, context) {
            return Some((class.serializer.clone(), class.span.clone()));
        }
        let command = self.command(scope)?;
        Some((
            SerializerSettings::from_name(command.choice()?)?,
            command.span.clone(),
        ))
    }

    /// Adds the row of a serializer that does not come from its command.
    pub fn show(&self, scope: Scope, chosen: &SerializerSettings, context: &mut Context) {
        let row = Row::new(self.serializer.entry().short, chosen.name());
        let row = match (self.ruling_class(scope, context), self.command(scope)) {
            (Some(class), Some(command)) => row.at(&class.span).because(format!(
                "overrides {} at {}",
                command.name,
                command.span.origin()
            )),
            (Some(class), None) => row.at(&class.span),
            (None, None) => row,
            (None, Some(_)) => return,
        };
        context.findings.show(row);
    }

    /// `is_sent` says whether messages have this part at all.
    pub fn resolve(
        &self,
        scope: Scope,
        unstated: &SerializerSettings,
        is_sent: bool,
        context: &mut Context,
    ) -> SerializerSettings {
        self.judge_rivals(scope, context);
        let stated = self.stated(scope, context);
        let has_schema = stated.as_ref().is_some_and(|(it, _)| it.schema().is_some());
        let fix = format!(
            "only avro and json_sr have a schema: add {} with one of them",
            self.serializer
        );
        for name in [self.subject, self.file] {
            context.effect(scope, name, has_schema, &[self.serializer], &fix);
        }
        let Some((mut serializer, place)) = stated.filter(|_| is_sent) else {
            return unstated.clone();
        };
        if has_schema {
            self.choose_schema(&mut serializer, &place, scope, context);
        }
        serializer
    }

    fn judge_rivals(&self, scope: Scope, context: &mut Context) {
        let Some(command) = self.command(scope) else {
            return;
        };
        let written = command
            .choice()
            .and_then(SerializerSettings::from_name)
            .unwrap_or_default();
        if let Some(mode) = scope.get(self.handling_mode)
            && written != SerializerSettings::Bytes
        {
            let problem = format!(
                "{} and {} name different serializers",
                command.name, mode.name
            );
            let clash = Exception::new(problem)
                .at(&command.span)
                .also(&mode.span, "this means bytearray");
            context.fault(clash.fix("remove one of them"));
        }
        if let Some(class) = self.class(context).filter(|it| it.serializer != written) {
            let verb = match class.is_boilerplate {
                true => "yields to",
                false => "overrides",
            };
            let notice = format!(
                "the serializer {} ({}) {verb} {} {}",
                class.serializer.name(),
                class.span.origin(),
                command.name,
                command.text()
            );
            context.findings.notice(notice);
        }
    }

    fn choose_schema(
        &self,
        serializer: &mut SerializerSettings,
        place: &Span,
        scope: Scope,
        context: &mut Context,
    ) {
        let (subject, file) = (scope.get(self.subject), scope.get(self.file));
        let name = serializer.name();
        let Some(choice) = serializer.schema_mut() else {
            return;
        };
        if let Some(subject) = subject {
            let parsed = subject.text().parse().map_err(|problem| {
                Exception::new(format!("{}: {problem}", subject.name))
                    .at(&subject.value_span)
                    .fix("write a subject, subject:version or id=N")
            });
            choice.subject = context.findings.keep(parsed).unwrap_or_default();
        }
        choice.file = file
            .and_then(|file| context.text_of(file))
            .map(|source| source.text().into());
        choice.register = file.is_some() && scope.has(Name::RegisterSchema);

        let has_registry = context.producer.names_registry;
        let works_offline = context.purpose == Purpose::Preview && file.is_some();
        if !has_registry && !works_offline {
            let mut fix = "add -SRU with the registry's URL".to_owned();
            if context.purpose == Purpose::Preview {
                fix += &format!(", or {} with a schema file", self.file);
            }
            let missing = Exception::new(format!("{name} needs a schema registry"))
                .at(place)
                .rule("each message starts with the id that the registry gives its schema");
            let sources = [
                Name::SchemaRegistryUrl,
                Name::AdditionalProperty,
                Name::AdditionalPropertiesFile,
            ];
            context.lacks(&sources, missing.fix(fix));
        }
        if let Err(error) = check_offline(serializer, has_registry || !works_offline) {
            let place = file.map_or(place, |file| &file.span);
            context.fault(super::binding::exception(&error).at(place));
        }
    }
}
