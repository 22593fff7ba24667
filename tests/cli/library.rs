//! The library, as a program would use it after reading its page.

use kput::command::{self, Options};
use kput::config::{self, Job, Purpose};
use kput::job::{self, Control, Message, Producer, ReturnCode};

use crate::support::Folder;

const TRANSACTION: &str = "-SRV embedded -ACK all -RET max -EI -TID tx";

fn job_of(arguments: &[&str], purpose: Purpose) -> Job {
    let script = command::parse_arguments(arguments, &Options::default());
    config::validate(script, purpose).unwrap()
}

#[tokio::test]
async fn a_failed_load_is_an_error_with_its_code_and_fix() {
    let folder = Folder::new();
    let path = folder.write("it's -TP x", "1\nx\n").path("it's -TP x");
    let arguments = [
        TRANSACTION,
        "-TP t -VS int32",
        "-IF",
        path.to_str().unwrap(),
    ];
    let job = job_of(&arguments, Purpose::Load);
    let load = tokio::spawn(async move { job::load(&job, &Control::new()).await });
    let failure = load.await.unwrap().into_result().unwrap_err();
    assert_eq!(failure.code(), ReturnCode::BadData);
    assert!(failure.problem().contains("it's -TP x, record 2"));
    assert!(failure.fix_text().unwrap().contains("-MAXREJ"));
}

#[tokio::test]
async fn a_load_without_a_checkpoint_is_not_done() {
    let job = job_of(&[TRANSACTION], Purpose::Status);
    let status = job::status(&job).await.unwrap();
    assert!(!status.is_done("monday") && !status.is_incomplete());
}

#[tokio::test]
async fn a_producer_outlives_a_message_that_is_refused() {
    let job = job_of(&[TRANSACTION], Purpose::Connect);
    let mut producer = Producer::connect(&job).await.unwrap();
    let sound = Message {
        topic: "t",
        value: Some(b"v"),
        ..Message::default()
    };
    let faulty = [
        Message { topic: "", ..sound },
        Message {
            topic: "a b",
            ..sound
        },
        Message {
            topic: "a\0b",
            ..sound
        },
        Message {
            partition: Some(u32::MAX),
            ..sound
        },
        Message {
            timestamp: Some(0),
            ..sound
        },
    ];
    for message in faulty {
        let mut transaction = producer.begin();
        let _ = transaction.send(message).await;
        let failure = transaction.commit().await.unwrap_err();
        assert_eq!(failure.code(), ReturnCode::BadData, "{failure}");
    }
    assert_eq!(producer.begin().commit().await.unwrap(), []);
    let mut transaction = producer.begin();
    transaction.send(sound).await.unwrap();
    assert_eq!(transaction.commit().await.unwrap()[0].records, 1);
}
