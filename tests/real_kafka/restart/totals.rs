//! A wrong or missing control total leaves nothing in Kafka.

use super::*;

/// As floats, the amounts add up to 0.6000000000000001.
const SOUND: &str = "kind,n,amount,sum\nH,3,,\nD,,0.10,\nD,,0.20,\nD,,0.30,\nT,,,0.6\n";
const CARD: &str = "-IF in.csv -FMT csv -OMIT $kind=H,T -VAL $amount";
const CHECKS: &str = "-CHECK count=$n -CHECK sum($amount)=$sum";
const AMOUNTS: &str = "0.10\n0.20\n0.30\n";

#[test]
fn totals_in_a_header_and_a_trailer_are_judged_before_anything_stands() {
    for commands in ["", "-LID day", "-LID day -CI 1"] {
        let job = Job::new(&format!("{CARD} {CHECKS} {commands}"));
        for (input, complaint) in [
            (SOUND.replace("D,,0.20,\n", ""), "count=$n does not match"),
            (SOUND.replace("0.30", "0.31"), "give 0.61, and 0.6 is"),
            (SOUND.replace("T,,,0.6\n", ""), "is missing"),
            (SOUND.to_owned() + "T,,,0.6\n", "is repeated"),
        ] {
            job.folder.write("in.csv", input);
            job.run("").ends_with(8).says(complaint);
        }
        assert_eq!(job.values(), "");
        job.folder.write("in.csv", SOUND);
        job.run("").ends_with(0);
        assert_eq!(job.values(), AMOUNTS);
    }
}

#[test]
fn without_a_transaction_a_wrong_total_is_found_in_a_first_pass() {
    let (cluster, folder) = (Cluster::shared(), Folder::new());
    let topic = cluster.new_topic(1);
    folder.write("in.csv", SOUND);
    let commands = format!("-SRV {} -TP {} {CARD}", cluster.servers(), topic.name);
    folder.kput(&[&commands, "-CHECK count=4"]).ends_with(8);
    assert_eq!(topic.end_offsets(), [0]);
    folder.kput(&[&commands, "-CHECK count+2=5"]).ends_with(0);
    assert_eq!(values_in(&topic), AMOUNTS);
}

#[test]
fn a_pipe_that_ends_early_is_aborted_by_its_total() {
    let job = Job::new("-CHECK count=10");
    let commands = ["@job.card", "-SRV", Cluster::shared().servers()];
    let run = job.folder.kput_with_input(&commands, numbers(0..9));
    run.ends_with(8).says("the records give 9");
    assert_eq!(job.values(), "");
}

#[test]
fn a_resumed_load_is_judged_whole_with_its_rejects() {
    let totals = "-CHECK count=4 -CHECK sum($amount)=0.6";
    let job = Job::new(&format!(
        "{CARD} {totals} -LID day -CI 2 -MAXREJ 1 -REJ bad"
    ));
    let input = SOUND.replace("H,3,,\n", "H,3,,\nD,,none,\n");
    job.folder.write("in.csv", &input);
    job.crash_at_commit(2, Verdict::Pass);

    job.folder.write("in.csv", input.replace("0.30", "0.40"));
    job.is_refused("", 8).says("does not match");
    job.folder.write("in.csv", input);
    job.run("").ends_with(4);

    assert_eq!(job.values(), AMOUNTS);
}
