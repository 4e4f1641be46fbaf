package main

import (
	"encoding/binary"
	"io"
	"math"
	"sync/atomic"
)

const (
	roundTrips = 50
	// Round trips count only after the flood has done this much, so that the two do overlap.
	floodBytes       = 64 << 20
	floodConnections = 500
)

func endlessTunnel(to target) *peer {
	conn, err := open("connect", to)
	must(err)
	must(binary.Write(conn, binary.BigEndian, order{Length: math.MaxInt64, Cut: math.MaxInt64}))
	return conn
}

func pour(conn *peer) {
	for {
		_, err := conn.Write(noise)
		must(err)
	}
}

func drain(conn *peer, total *int64) {
	for piece := make([]byte, 1<<20); ; {
		count, err := conn.in.Read(piece)
		must(err)
		atomic.AddInt64(total, int64(count))
	}
}

func knock(to target, total *int64) {
	for {
		if _, err := open("connect", to); err != refusal(403) {
			must(err)
		}
		atomic.AddInt64(total, 1)
	}
}

// The flood never lets up, so a starved tunnel runs into its deadline.
func flood(to target) {
	var bytes, connections int64
	quiet := endlessTunnel(to)
	go pour(endlessTunnel(to)) // this one never reads
	for i := 0; i < 4; i++ {
		busy := endlessTunnel(to)
		go pour(busy)
		go drain(busy, &bytes)
		go knock(target{"denied.test", to.port}, &connections)
	}
	for trips := 0; trips < roundTrips; {
		_, err := quiet.Write([]byte{0})
		must(err)
		_, err = io.ReadFull(quiet.in, make([]byte, 1))
		must(err)
		if atomic.LoadInt64(&bytes) > floodBytes && atomic.LoadInt64(&connections) > floodConnections {
			trips++
		}
	}
}
