// Etcdload puts each line of a file into etcd, in gRPC transactions that are encoded before the clock starts.
// Usage: etcdload URL FILE. It prints the seconds that they took.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	putsPerTransaction = 1024
	inFlight           = 4
)

// field encodes a protobuf field of bytes.
func field(number byte, value []byte) []byte {
	return append(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(value))), value...)
}

func transactions(lines [][]byte) (frames [][]byte) {
	seq := 0
	for batch := range slices.Chunk(lines, putsPerTransaction) {
		frame := make([]byte, 5)
		for _, line := range batch {
			seq++
			put := append(field(1, fmt.Appendf(nil, "/e/%012d", seq)), field(2, line)...)
			frame = append(frame, field(2, field(2, put))...)
		}
		binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-5))
		frames = append(frames, frame)
	}
	return frames
}

func send(client *http.Client, url string, frame []byte) {
	reply, err := client.Post(url+"/etcdserverpb.KV/Txn", "application/grpc", bytes.NewReader(frame))
	if err != nil {
		log.Fatal(err)
	}
	defer reply.Body.Close()
	if _, err := io.Copy(io.Discard, reply.Body); err != nil || reply.Trailer.Get("grpc-status") != "0" {
		log.Fatal("etcd refused a transaction: ", err, reply.Header, reply.Trailer)
	}
}

func main() {
	text, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	frames := transactions(bytes.Split(bytes.TrimSpace(text), []byte("\n")))
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	client := &http.Client{Transport: &http.Transport{Protocols: protocols}}

	began := time.Now()
	var senders sync.WaitGroup
	for first := range inFlight {
		senders.Go(func() {
			for index := first; index < len(frames); index += inFlight {
				send(client, os.Args[1], frames[index])
			}
		})
	}
	senders.Wait()
	fmt.Println(time.Since(began).Seconds())
}
