//! A byte that says what the file `a` is, that file, and the file `b` that it may name.

#![no_main]

use kput::command::parse;
use kput::config::Purpose;
use kput_fuzz::{judge, parts, pick, scratch};

const COMMANDS: &[&str] = &[
    "-SP SSL -TSL a",
    // Without a store password, the digest of a JKS store does not stop a mutation.
    "-SP SSL -KSL a -KP changeit",
    "-SP SSL -KSL a -KSP changeit -TSL a -TSP changeit",
    "-APF a",
    "-SP SASL_SSL -LCFL a",
    "-SP SASL_SSL -SM GSSAPI -AP sasl.kerberos.keytab=a -AP sasl.kerberos.principal=loader",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, input)) = input.split_first() else {
        return;
    };
    scratch::enter(&parts::<2>(input));
    judge(parse(pick(choice, COMMANDS)), Purpose::Check, 80);
});
