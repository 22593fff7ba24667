#!/bin/sh
# Sends a map's output with the adapter strings of a map-runner script.
# Set SERVER to a broker's host:port to send it for real.
# Arguments are added to each call: -ACKFILE - -OR shows what arrived.
set -eu
cd "$(dirname "$0")"
export SERVER="${SERVER:-embedded}"

# An output card: the file is one message. An unreachable broker is tried 3 more times.
kput -IF1 invoice.xml -OAKAFKA1R3:5B '-SRV %SERVER% -TP invoices -ACK all' "$@"

# A map rule, with the data on standard input and as a literal.
kput 'PUT("KAFKA","-SRV %SERVER% -TP archive -ACK 1 -LM 1 -RET 0 -KHM bytes -VHM bytes")' "$@" <invoice.xml
kput '=PUT("KAFKA","-SRV %SERVER% -TP audit","invoice 4711 sent")' "$@"
