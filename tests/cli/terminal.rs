//! The process as a shell, a scheduler or a terminal meets it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::delivery::mock;
use crate::support::{Folder, Run, checkout};

const ESCAPE: char = '\u{1b}';
const LOAD: &str = "-SRV embedded -TP t";

/// A pseudo-terminal that shows a run's standard output and standard error.
struct Terminal {
    child: Child,
    screen: File,
    shown: Vec<u8>,
}

impl Terminal {
    fn start(mut command: Command, columns: u16) -> Self {
        let screen =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::grantpt(&screen).unwrap();
        pty::unlockpt(&screen).unwrap();
        let name = pty::ptsname(&screen, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let line = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let size = Winsize {
            ws_row: 24,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        tcsetwinsize(&line, size).unwrap();
        command
            .env("TERM", "xterm")
            .stdout(line.try_clone().unwrap())
            .stderr(line);
        Self {
            child: command.spawn().unwrap(),
            screen: screen.into(),
            shown: Vec::new(),
        }
    }

    fn wait_for(&mut self, text: &str) {
        let mut piece = [0; 1024];
        while !String::from_utf8_lossy(&self.shown).contains(text) {
            let length = self.screen.read(&mut piece).unwrap();
            assert!(length > 0);
            self.shown.extend(&piece[..length]);
        }
    }

    fn finish(mut self, code: i32) -> String {
        drop(self.child.stdin.take());
        // Linux reports the closing of the other side as an error.
        let _ = self.screen.read_to_end(&mut self.shown);
        let shown = String::from_utf8_lossy(&self.shown).into_owned();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{shown}");
        shown
    }
}

fn closed_pipe() -> Stdio {
    io::pipe().unwrap().1.into()
}

fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

#[test]
fn no_arguments_print_a_short_usage_and_are_no_success() {
    let run = Folder::new().kput(&[]).ends_with(12).says("kput help");
    assert!(run.stderr.lines().count() < 20);
}

#[test]
fn version_and_help_go_to_standard_output() {
    let folder = Folder::new();
    let version = folder.kput(&["--version"]).ends_with(0).stdout;
    assert_eq!(version, concat!("kput ", env!("CARGO_PKG_VERSION"), "\n"));
    let help = |arguments: &[&str]| folder.kput(arguments).ends_with(0).stdout;
    assert_eq!(help(&["--help"]), help(&["help"]));
    assert_eq!(help(&["-TID", "--help"]), help(&["help", "-TID"]));
    assert_eq!(help(&["-SRV", "b:1", "-TP", "--help"]), help(&["help"]));
    assert_eq!(help(&["reset", "--help"]), help(&["help", "reset"]));
    assert!(help(&["help", "--columns"]).contains("73 to 80"));
}

#[test]
fn an_option_that_does_not_fit_is_an_exception() {
    let cases: [(&[&str], &str); 8] = [
        (&["--json", LOAD], "-RPT -"),
        (&["check", "--jsno"], "write --json"),
        (&["check", "--topic", "t"], "write -TP"),
        (&["check", "--columns"], "needs a value"),
        (&["check", "--columns=73"], "72 or 80"),
        (&["check", "--card-encoding", "klingon"], "IBM037"),
        (&["layout", "--json", "--avro", "a.cpy"], "contradicts"),
        (&["layout"], "one copybook"),
    ];
    for (arguments, advice) in cases {
        Folder::new().kput(arguments).ends_with(12).says(advice);
    }
}

#[test]
fn a_value_may_look_like_an_option_unless_it_is_one() {
    let folder = Folder::new();
    for key in ["--dashes", "-h"] {
        let run = folder.kput_with_input(&["preview", "-KEY", key], "a\n");
        assert_eq!(run.ends_with(0).lines()[0]["key"], key);
    }
    folder
        .kput(&["check", "-TP", "--json"])
        .ends_with(12)
        .says("value");
}

#[test]
fn a_file_name_that_is_not_utf_8_is_refused_with_a_way_to_give_it() {
    let folder = Folder::new();
    let name = OsStr::from_bytes(b"caf\xe9.txt");
    fs::write(folder.path("").join(name), "a\n").unwrap();
    let preview = run(folder.command(&["preview", "-IF DD:IN"]).env("DD_IN", name)).ends_with(0);
    assert_eq!(preview.lines()[0]["value"], "a");
    run(folder.command(&["preview", "-IF"]).arg(name))
        .ends_with(12)
        .says("DD:NAME");
}

#[test]
fn control_characters_reach_no_output() {
    let text = "a\u{1b}]0;title\u{7}\u{9b}b";
    let cases: [&[&str]; 5] = [
        &["check", "-LBL", text],
        &["check", "-SENC", text],
        &[LOAD, "-IF", text, "-LBL", text],
        &["layout", text],
        &["help", text],
    ];
    for arguments in cases {
        let run = run(Folder::new().command(arguments).env("RUST_LOG", "debug"));
        let output = run.stdout + &run.stderr;
        assert!(output.contains("title"), "{output}");
        assert!(!output.contains([ESCAPE, '\u{7}', '\u{9b}']), "{output:?}");
    }
}

#[test]
fn a_closed_output_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("lines", "line\n".repeat(50_000));
    for arguments in [
        &["help"][..],
        &["check", "-TP t"],
        &["preview", "-IF lines"],
    ] {
        let run = run(folder.command(arguments).stdout(closed_pipe())).ends_with(0);
        assert_eq!(run.stderr, "");
    }
    run(folder.command(&[LOAD, "-IF lines"]).stdout(closed_pipe())).ends_with(0);
}

#[test]
fn a_closed_standard_error_changes_no_return_code() {
    let folder = Folder::new();
    folder.write("lines", "line\n");
    for (rest, code) in [("-IF lines", 0), ("-IF gone", 8), ("-SEP ;", 12)] {
        for filter in ["debug", "a=b=c"] {
            let mut command = folder.command(&[LOAD, rest]);
            run(command.env("RUST_LOG", filter).stderr(closed_pipe())).ends_with(code);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_behind_standard_output_is_a_failure() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    run(Folder::new().command(&["help"]).stdout(full))
        .ends_with(16)
        .says("standard output");
}

#[test]
fn the_trace_file_is_private_and_names_the_job_in_each_line() {
    let folder = Folder::new();
    folder
        .write("lines", "secret record\n")
        .write("m4kafka.mtr", "old\n");
    folder
        .kput(&[
            "-SRV",
            &mock().bootstrap_servers(),
            "-TP t -IF lines -LBL Nightly -TV",
        ])
        .ends_with(0);
    let trace = folder.read("m4kafka.mtr");
    assert!(
        trace.lines().count() > 1 && trace.lines().all(|it| it.contains("[Nightly]")),
        "{trace}"
    );
    assert!(!trace.contains("secret record"));
    let mode = folder
        .path("m4kafka.mtr")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);

    folder.kput(&[LOAD, "-IF gone -TE+"]).ends_with(8);
    let longer = folder.read("m4kafka.mtr");
    let added = longer.strip_prefix(&trace).unwrap();
    assert!(
        added.contains("gone") && added.lines().all(|it| it.contains("ERROR")),
        "{added}"
    );
}

#[test]
fn only_a_load_starts_its_trace_anew_and_never_the_log_behind_standard_error() {
    let folder = Folder::new();
    folder.write("lines", "a\n").write("job.log", "earlier\n");
    folder
        .kput(&["preview", "-IF lines -T job.log"])
        .ends_with(0);
    folder.kput(&[LOAD, "-IF lines -T job.log"]).ends_with(0);
    let log = File::options()
        .append(true)
        .open(folder.path("job.log"))
        .unwrap();
    run(folder
        .command(&[LOAD, "-IF lines -T /dev/stderr"])
        .stderr(log))
    .ends_with(0);
    let log = folder.read("job.log");
    assert!(log.starts_with("earlier\n"), "{log}");
    assert_eq!(
        log.matches("kput::report: Kafka Producer:").count(),
        3,
        "{log}"
    );
}

#[test]
fn configuration_exceptions_reach_the_trace_file_without_secrets() {
    let folder = Folder::new();
    for count in 1..=2 {
        folder
            .kput(&[LOAD, "-CT rar -TSP hunter2 -TE errors"])
            .ends_with(12);
        let trace = folder.read("errors");
        assert_eq!(trace.matches("return code 12").count(), count, "{trace}");
        assert!(
            trace.contains("-CT rar") && !trace.contains("hunter2"),
            "{trace}"
        );
    }
}

#[test]
fn data_that_slips_into_the_place_of_the_trace_file_is_left_alone() {
    let folder = Folder::new();
    folder.write("data.txt", "precious\n");
    for commands in [LOAD, "-TP t", "preview"] {
        folder
            .kput(&[commands, "-TV", "data.txt"])
            .ends_with(12)
            .says("write -IF");
        assert_eq!(folder.read("data.txt"), "precious\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_trace_file_is_mentioned_and_fails_no_load() {
    let run = Folder::new()
        .kput_with_input(&[LOAD, "-T /dev/full"], "a\n")
        .ends_with(0);
    assert_eq!(run.stderr.matches("trace file is incomplete").count(), 1);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let folder = Folder::new();
    let shown = |no_color: &str| {
        let mut command = folder.command(&["check", "-SEP ;"]);
        command.env("NO_COLOR", no_color);
        Terminal::start(command, 80).finish(12)
    };
    assert!(shown("").contains(ESCAPE));
    assert!(!shown("1").contains(ESCAPE));
    assert!(!folder.kput(&["check", "-SEP ;"]).stderr.contains(ESCAPE));
}

#[test]
fn check_fits_a_narrow_terminal() {
    let folder = Folder::new();
    let shown = Terminal::start(folder.command(&["check", "-TP t"]), 44).finish(0);
    assert!(shown.contains("acks=all"));
    assert!(
        shown.lines().all(|line| line.chars().count() <= 44),
        "{shown}"
    );
}

#[test]
fn layout_fits_any_terminal_and_leaves_nothing_out() {
    let copybook = checkout("samples/accounts/account.cpy");
    for (columns, balance) in [
        (40, "05 ACCT-BALANCE offset 41, length 6, packed S9(9)V99"),
        (80, "05 ACCT-BALANCE 41 6 packed S9(9)V99"),
    ] {
        let folder = Folder::new();
        let command = folder.command(&["layout", copybook.to_str().unwrap()]);
        let shown = Terminal::start(command, columns).finish(0);
        let words = shown.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            shown.lines().all(|line| line.len() <= columns.into())
                && words.contains(balance)
                && words.contains("88 ACCT-OPEN = 'O'; 88 ACCT-CLOSED = 'C' 05 ACCT-OPENED"),
            "{shown}"
        );
    }
}

#[test]
fn reports_and_exceptions_break_between_words_on_a_terminal() {
    let folder = Folder::new();
    for (rest, code) in [("-IF gone", 8), ("-LID a", 12)] {
        let mut command = folder.command(&[LOAD, rest]);
        command.env("NO_COLOR", "1");
        let shown = Terminal::start(command, 40).finish(code);
        assert!(
            shown.contains("fix:") && shown.lines().all(|line| line.len() <= 40),
            "{shown}"
        );
    }
}

#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    let folder = Folder::new();
    let mut command = folder.command(&[LOAD]);
    command.stdin(Stdio::piped());
    let mut terminal = Terminal::start(command, 80);
    terminal
        .child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(b"a\nb\nc\n")
        .unwrap();
    terminal.wait_for("3 records");
    assert!(terminal.finish(0).contains("\u{1b}[2K"), "the bar is wiped");
}

#[test]
fn a_load_says_that_it_waits_for_a_silent_cluster() {
    let (folder, silent) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let server = silent.local_addr().unwrap().to_string();
    let mut terminal = Terminal::start(folder.command(&["-TP t -SRV", &server]), 40);
    terminal.wait_for("waiting for the cluster");
    kill_process(Pid::from_child(&terminal.child), Signal::INT).unwrap();
    terminal.finish(16);
}

#[test]
fn a_signal_wipes_the_progress_of_a_preview() {
    let folder = Folder::new();
    let mut command = folder.command(&["preview"]);
    command.stdin(Stdio::piped());
    let mut terminal = Terminal::start(command, 80);
    let _open_input = terminal.child.stdin.take();
    terminal.wait_for("0 records");
    kill_process(Pid::from_child(&terminal.child), Signal::INT).unwrap();
    let shown = terminal.finish(16);
    assert!(
        shown.ends_with("\u{1b}[2Kkput: stopped by SIGINT\r\n"),
        "{shown:?}"
    );
}

/// Starts a load from a pipe, and signals it once its first record has been delivered.
fn signalled(command: &mut Command, signal: Signal) -> Child {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(b"first\n").unwrap();
    let mut receipt = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut receipt)
        .unwrap();
    assert!(receipt.contains("kafka_offset"));
    kill_process(Pid::from_child(&child), signal).unwrap();
    child
}

#[test]
fn a_signal_ends_a_load_with_a_report() {
    let folder = Folder::new();
    for signal in [Signal::INT, Signal::TERM] {
        let mut child = signalled(&mut folder.command(&[LOAD, "-ACKFILE -"]), signal);
        let _open_input = child.stdin.take();
        Run::from(child.wait_with_output().unwrap())
            .ends_with(20)
            .says("signal");
    }
}

#[test]
fn a_signal_that_ends_the_writer_too_is_not_taken_for_the_end_of_the_input() {
    let folder = Folder::new();
    for _ in 0..10 {
        let mut child = signalled(&mut folder.command(&[LOAD, "-ACKFILE -"]), Signal::TERM);
        let _ = child.stdin.take().unwrap().write_all(b"half a rec");
        Run::from(child.wait_with_output().unwrap())
            .ends_with(20)
            .says("stands in Kafka: 1 record");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_ends_a_load_unless_it_is_ignored() {
    let under = |disposition: &str| {
        let mut command = Command::new("perl");
        command.args(["-e", "$SIG{HUP} = shift; exec @ARGV", disposition]);
        command.args([env!("CARGO_BIN_EXE_kput"), LOAD, "-ACKFILE -"]);
        signalled(
            command.stdout(Stdio::piped()).stderr(Stdio::piped()),
            Signal::HUP,
        )
    };
    let mut caught = under("DEFAULT");
    let _open_input = caught.stdin.take();
    Run::from(caught.wait_with_output().unwrap()).ends_with(20);
    Run::from(under("IGNORE").wait_with_output().unwrap()).ends_with(0);
}
