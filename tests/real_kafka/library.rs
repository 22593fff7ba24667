//! Messages from memory, through the library.

use kput::command;
use kput::config::{self, Purpose};
use kput::job::{Message, Producer, ReturnCode};

use crate::rig::client::{block_on, fresh_name};
use crate::rig::cluster::Cluster;

async fn connect(id: &str) -> Producer {
    let servers = Cluster::shared().servers();
    let script = command::parse(&format!("-SRV {servers} -ACK all -RET max -EI -TID {id}"));
    let job = config::validate(script, Purpose::Connect).unwrap();
    Producer::connect(&job).await.unwrap()
}

fn message<'a>(topic: &'a str, value: &'a [u8]) -> Message<'a> {
    Message {
        topic,
        value: Some(value),
        ..Message::default()
    }
}

#[test]
fn only_committed_transactions_are_visible() {
    let topic = Cluster::shared().new_topic(3);
    let (filler, oversize) = (vec![b'x'; 1000], vec![b'x'; 2_000_000]);
    block_on(async {
        let mut producer = connect(&fresh_name("memory")).await;
        for ending in ["abort", "drop", "refusal"] {
            let mut transaction = producer.begin();
            for _ in 0..2000 {
                transaction
                    .send(message(&topic.name, &filler))
                    .await
                    .unwrap();
            }
            match ending {
                "abort" => transaction.abort().await.unwrap(),
                "drop" => drop(transaction),
                _ => {
                    let _ = transaction.send(message(&topic.name, &oversize)).await;
                    assert_eq!(
                        transaction.commit().await.unwrap_err().code(),
                        ReturnCode::BadData
                    );
                }
            }
        }
        for value in [Some(&b""[..]), None] {
            let mut transaction = producer.begin();
            let headers = [("h", Some(&b"1"[..])), ("h", None)];
            let message = Message {
                topic: &topic.name,
                partition: Some(2),
                key: Some(b"k"),
                value,
                headers: &headers,
                timestamp: Some(1000),
            };
            transaction.send(message).await.unwrap();
            let partitions = transaction.commit().await.unwrap();
            assert_eq!((partitions[0].partition, partitions[0].records), (2, 1));
        }
    });
    let records = topic.committed();
    let values: Vec<_> = records.iter().map(|record| record.value.clone()).collect();
    assert_eq!(values, [Some(Vec::new()), None]);
    assert_eq!(records[0].timestamp, Some(1000));
    assert_eq!(
        records[0].headers,
        [
            ("h".to_owned(), Some(b"1".to_vec())),
            ("h".to_owned(), None)
        ]
    );
}

#[test]
fn a_fenced_producer_stays_fenced() {
    let (topic, id) = (Cluster::shared().new_topic(1), fresh_name("memory"));
    block_on(async {
        let mut first = connect(&id).await;
        let mut second = connect(&id).await;
        for _ in 0..2 {
            let mut transaction = first.begin();
            transaction
                .send(message(&topic.name, b"first"))
                .await
                .unwrap();
            assert_eq!(
                transaction.commit().await.unwrap_err().code(),
                ReturnCode::Configuration
            );
        }
        let mut transaction = second.begin();
        transaction
            .send(message(&topic.name, b"second"))
            .await
            .unwrap();
        transaction.commit().await.unwrap();
    });
    assert_eq!(topic.committed().len(), 1);
}
