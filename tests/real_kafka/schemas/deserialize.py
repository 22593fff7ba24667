"""Prints what Confluent's deserializers make of each Base64 message, as one JSON line.

Arguments: the registry's URL, avro or json_sr, the topic, then the messages.
"""

import base64
import json
import sys

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext


def main() -> None:
    url, serializer, topic, *messages = sys.argv[1:]
    client = SchemaRegistryClient({"url": url})
    conf = {"subject.name.strategy.type": "TOPIC"}
    if serializer == "avro":
        deserialize = AvroDeserializer(client, conf=conf)
    else:
        deserialize = JSONDeserializer(None, schema_registry_client=client, conf=conf)
    context = SerializationContext(topic, MessageField.VALUE)
    for message in messages:
        print(json.dumps(deserialize(base64.b64decode(message), context), default=str))


main()
