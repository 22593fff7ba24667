"""The programs that people write today to load typed records, each in one transaction."""

import argparse
import csv
import json
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from confluent_kafka import Producer

Messages = Iterator[tuple[str, bytes | None]]

CARD_RECORD_LENGTH = 350
OVERPUNCH = {
    mark: (sign, str(digit))
    for sign, marks in (("", "{ABCDEFGHI"), ("-", "}JKLMNOPQR"))
    for digit, mark in enumerate(marks)
}


def avro_messages(rows: Iterator[dict[str, Any]], options: argparse.Namespace) -> Messages:
    # Imported here so that the copybook loader does not pay for them.
    from confluent_kafka.schema_registry import SchemaRegistryClient
    from confluent_kafka.schema_registry.avro import AvroSerializer
    from confluent_kafka.serialization import MessageField, SerializationContext

    registry = SchemaRegistryClient({"url": options.registry})
    serialize = AvroSerializer(
        registry,
        registry.get_latest_version(options.subject).schema,
        conf={
            "auto.register.schemas": False,
            "subject.name.strategy": lambda _context, _name: options.subject,
        },
    )
    context = SerializationContext(options.topic, MessageField.VALUE)
    for row in rows:
        row["id"] = int(row["id"])
        row["amount"] = Decimal(row["amount"])
        row["booked"] = datetime.fromisoformat(row["booked"])
        yield row["account"], serialize(row, context)


def csv_rows(path: str) -> Iterator[dict[str, Any]]:
    with open(path, encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)


def json_rows(path: str) -> Iterator[dict[str, Any]]:
    decode = json.JSONDecoder(parse_float=Decimal).decode
    with open(path, encoding="utf-8") as file:
        yield from map(decode, file)


def card_messages(path: str) -> Messages:
    """Slices the records of assets/card.cpy by hand."""
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with open(path, "rb") as file:
        while record := file.read(CARD_RECORD_LENGTH):
            text = record.decode("cp037")
            sign, last_digit = OVERPUNCH[text[142]]
            fields = {
                "TRAN_ID": text[0:16].rstrip(),
                "TRAN_TYPE": text[16:18].rstrip(),
                "TRAN_CATEGORY": int(text[18:22]),
                "TRAN_SOURCE": text[22:32].rstrip(),
                "TRAN_TEXT": text[32:132].rstrip(),
                "TRAN_AMOUNT": int(sign + text[132:142] + last_digit) / 100,
                "MERCHANT_ID": int(text[143:152]),
                "MERCHANT_NAME": text[152:202].rstrip(),
                "MERCHANT_CITY": text[202:252].rstrip(),
                "MERCHANT_ZIP": text[252:262].rstrip(),
                "CARD_NUMBER": text[262:278].rstrip(),
                "ENTERED_AT": text[278:304].rstrip(),
                "POSTED_AT": text[304:330].rstrip(),
            }
            yield text[262:278], encode(fields).encode()


def load(messages: Messages, options: argparse.Namespace) -> None:
    producer = Producer(
        {
            "bootstrap.servers": options.servers,
            "transactional.id": options.transaction,
            "transaction.timeout.ms": 900_000,
            "compression.type": options.codec,
            "partitioner": "murmur2_random",
            "linger.ms": 50,
            # A failed delivery fails the commit, so no record needs a report of its own.
            "delivery.report.only.error": True,
        }
    )
    producer.init_transactions()
    producer.begin_transaction()
    topic = options.topic
    for key, value in messages:
        while True:
            try:
                producer.produce(topic, value, key)
                break
            except BufferError:
                producer.poll(0.005)
    producer.commit_transaction()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=["csv", "json", "card"])
    parser.add_argument("path")
    for name in ("servers", "topic", "transaction", "codec"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--registry")
    parser.add_argument("--subject")
    options = parser.parse_args()
    if options.format == "card":
        load(card_messages(options.path), options)
    else:
        rows = csv_rows if options.format == "csv" else json_rows
        load(avro_messages(rows(options.path), options), options)


if __name__ == "__main__":
    main()
