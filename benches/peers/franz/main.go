// Loads a file of key|value lines in one transaction, with franz-go tuned for throughput.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const blockSize = 1 << 20

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func main() {
	servers := flag.String("servers", "", "host:port, ...")
	topic := flag.String("topic", "", "the topic")
	id := flag.String("transaction", "", "the transactional id")
	codecName := flag.String("codec", "none", "none, gzip, snappy, lz4 or zstd")
	batch := flag.Int("batch", 1_000_000, "bytes in a batch")
	flag.Parse()
	codec, known := codecs[*codecName]
	if !known {
		log.Fatalf("unknown codec %q", *codecName)
	}

	debug.SetGCPercent(400)
	client, err := kgo.NewClient(
		kgo.SeedBrokers(strings.Split(*servers, ",")...),
		kgo.DefaultProduceTopic(*topic),
		kgo.TransactionalID(*id),
		kgo.TransactionTimeout(15*time.Minute),
		kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytes(int32(*batch)),
		kgo.ProducerLinger(5*time.Millisecond),
		kgo.MaxBufferedRecords(100_000),
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := load(context.Background(), client, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func load(ctx context.Context, client *kgo.Client, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := client.BeginTransaction(); err != nil {
		return err
	}

	var failures atomic.Int64
	count := func(_ *kgo.Record, err error) {
		if err != nil {
			failures.Add(1)
		}
	}
	err = eachBlock(file, func(block []byte) {
		// One allocation serves all records of a block.
		records := make([]kgo.Record, bytes.Count(block, []byte{'\n'}))
		for i := range records {
			end := bytes.IndexByte(block, '\n')
			records[i].Key, records[i].Value, _ = bytes.Cut(block[:end], []byte{'|'})
			block = block[end+1:]
			client.Produce(ctx, &records[i], count)
		}
	})
	if err := errors.Join(err, client.Flush(ctx)); err != nil {
		return err
	}
	if failed := failures.Load(); failed > 0 {
		return fmt.Errorf("%d records were not delivered", failed)
	}
	return client.EndTransaction(ctx, kgo.TryCommit)
}

// eachBlock passes on whole lines in fresh buffers, which the client keeps until it has sent them.
func eachBlock(input io.Reader, visit func([]byte)) error {
	var rest []byte
	for {
		block := make([]byte, len(rest)+blockSize)
		kept := copy(block, rest)
		read, err := io.ReadFull(input, block[kept:])
		block = block[:kept+read]
		end := bytes.LastIndexByte(block, '\n') + 1
		visit(block[:end])
		rest = block[end:]
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
