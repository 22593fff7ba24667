//! A byte of choices, arguments divided by NUL, and the files `a` and `b` that they may name.

#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use kput::command::{Options, parse_arguments};
use kput::config::Purpose::{Check, Connect, Load, Preview, Reset, Status};
use kput_fuzz::{judge, parts, pick, scratch};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, input)) = input.split_first() else {
        return;
    };
    let [arguments, a, b] = parts(input);
    scratch::enter(&[a, b]);
    let arguments = arguments.split(|&byte| byte == 0).map(OsStr::from_bytes);
    let script = parse_arguments(arguments, &Options::default());
    let purpose = pick(choice, &[Load, Check, Preview, Status, Reset, Connect]);
    judge(script, purpose, usize::from(choice));
});
