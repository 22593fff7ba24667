//! A byte of choices, the card `a`, and the cards `b` and `c` that it may include.

#![no_main]

use kput::command::{Columns, Options, parse_arguments};
use kput::config::{Purpose, card_decoder};
use kput_fuzz::{judge, parts, pick, scratch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, input)) = input.split_first() else {
        return;
    };
    scratch::enter(&parts::<3>(input));
    let encoding = pick(choice / 3, &[None, Some("IBM037"), Some("UTF-8")]);
    let options = Options {
        columns: pick(
            choice,
            &[Columns::Detect, Columns::Numbered, Columns::Whole],
        ),
        card_decoder: encoding.map(|name| card_decoder(name).unwrap()),
    };
    judge(parse_arguments(["@a"], &options), Purpose::Check, 80);
});
