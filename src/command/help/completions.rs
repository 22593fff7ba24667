//! Completion scripts. They offer names, the words of closed sets, and files.

use super::outline::SECTIONS;
use crate::command::exception::Exception;
use crate::command::table::Kind;
use crate::command::usage::{Subcommand, Switch};

/// The completion script for `bash`, `zsh` or `fish`.
pub fn completions(shell: &str) -> Result<String, Exception> {
    match shell {
        "bash" => Ok(bash()),
        "zsh" => Ok(zsh()),
        "fish" => Ok(fish()),
        _ => Err(
            Exception::new(format!("there are no completions for {shell}")).fix(format!(
                "choose one of {}",
                Switch::COMPLETIONS.choices.join(", ")
            )),
        ),
    }
}

/// A command or an option.
struct Completion {
    names: Vec<&'static str>,
    help: &'static str,
    next: Next,
}

/// What can be offered after a name.
enum Next {
    Name,
    File,
    Words(&'static [&'static str]),
}

fn all() -> impl Iterator<Item = Completion> {
    let sections = SECTIONS.iter().filter(|section| section.remark.is_none());
    let commands = sections.flat_map(|section| section.names()).map(|name| {
        let entry = name.entry();
        let mut names = vec![entry.short, entry.long];
        names.dedup();
        let next = match entry.kind {
            Kind::Flag | Kind::Trace => Next::Name,
            Kind::Path => Next::File,
            Kind::Choice(words) => Next::Words(words),
            Kind::Acknowledgements => Next::Words(&["0", "1", "all"]),
            Kind::Servers => Next::Words(&["embedded"]),
            _ => Next::Words(&[]),
        };
        Completion {
            names,
            help: entry.help,
            next,
        }
    });
    commands.chain(Switch::ALL.iter().map(|option| Completion {
        names: vec![option.name],
        help: option.help,
        next: match option.choices {
            [] => Next::Name,
            words => Next::Words(words),
        },
    }))
}

/// The arms of a shell `case` on the previous word, in upper case.
fn case_arms(files: &str, words: impl Fn(String) -> String) -> String {
    let arm = |each: Completion| {
        let action = match each.next {
            Next::Name => return None,
            Next::File => format!("{files}; "),
            Next::Words([]) => String::new(),
            Next::Words(choices) => format!("{}; ", words(choices.join(" "))),
        };
        Some(format!(
            "        {}) {action}return ;;\n",
            each.names.join("|").to_uppercase()
        ))
    };
    all().filter_map(arm).collect()
}

fn bash() -> String {
    let arms = case_arms("_kput_files", |words| format!("_kput_words '{words}'"));
    let names = all()
        .flat_map(|each| each.names)
        .collect::<Vec<_>>()
        .join(" ");
    let subcommands = Subcommand::ALL.map(Subcommand::name).join(" ");
    format!(
        r#"# shellcheck shell=bash
_kput_words() {{
    local word
    for word in $1; do
        if [[ ${{word^^}} == "${{current^^}}"* ]]; then COMPREPLY+=("$word"); fi
    done
}}

_kput_files() {{
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -P "$1" -f -- "${{current#"$1"}}")
}}

_kput() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
    COMPREPLY=()
    if [[ ${{COMP_WORDS[1]}} == help && $previous != --completions ]]; then previous=; fi
    case ${{previous^^}} in
        @) _kput_files "${{2%%[!@]*}}"; return ;;
        LAYOUT) _kput_files; return ;;
{arms}    esac
    if [[ $current == @* ]]; then
        _kput_files @
    elif [[ $COMP_CWORD == 1 && $current != -* ]]; then
        _kput_words '{subcommands}'
    else
        _kput_words '{names}'
    fi
}}

complete -F _kput kput
"#
    )
}

fn zsh() -> String {
    let arms = case_arms("_files", |words| {
        format!("compadd -M \"$any_case\" -- {words}")
    });
    let describe =
        |name: &str, help: &str| format!("        '{name}:{}'\n", help.replace('\'', r"'\''"));
    let names = all().flat_map(|each| {
        each.names
            .into_iter()
            .map(move |name| describe(name, each.help))
    });
    let names: String = names.collect();
    let subcommands = Subcommand::ALL
        .map(|each| describe(each.name(), each.help()))
        .concat();
    format!(
        r#"#compdef kput

_kput() {{
    local any_case='m:{{a-zA-Z}}={{A-Za-z}}' previous=${{words[CURRENT-1]}}
    local -a subcommands names
    subcommands=(
{subcommands}    )
    names=(
{names}    )
    if [[ ${{words[2]}} == help && $previous != --completions ]]; then previous=; fi
    case ${{(U)previous}} in
        LAYOUT) _files; return ;;
{arms}    esac
    if compset -P '@'; then
        _files
    elif [[ $CURRENT == 2 && $PREFIX != -* ]]; then
        _describe subcommand subcommands
    else
        _describe command names -M "$any_case"
    fi
}}

if [[ ${{funcstack[1]}} == _kput ]]; then _kput "$@"; else compdef _kput kput; fi
"#
    )
}

fn fish() -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"\'"));
    let mut script = String::from(
        "complete -c kput -f\n\
         complete -c kput -n '__fish_seen_subcommand_from layout' -F\n\
         complete -c kput -n 'string match -q -- \"@*\" (commandline -ct)' \
         -a '@(__fish_complete_path (string sub -s 2 -- (commandline -ct)))'\n",
    );
    for each in Subcommand::ALL {
        script += &format!(
            "complete -c kput -n __fish_is_first_arg -a {} -d {}\n",
            each.name(),
            quote(each.help())
        );
    }
    for each in all() {
        let name = |name: &&str| match name.strip_prefix("--") {
            Some(long) => format!(" -l {long}"),
            None => format!(" -o {}", &name[1..]),
        };
        let names: String = each.names.iter().map(name).collect();
        let next = match each.next {
            Next::Name => String::new(),
            Next::File => " -r -F".to_owned(),
            Next::Words(words) => format!(" -x -a {}", quote(&words.join(" "))),
        };
        script += &format!("complete -c kput{names}{next} -d {}\n", quote(each.help));
    }
    script
}
