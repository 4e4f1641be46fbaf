package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand"
	"os"
	"sync"
	"time"
)

const (
	workers       = 32
	deniedAddress = "203.0.113.11" // a denied name would not get as far as a captured connection
)

// How many of a thousand connections are of each kind. The rest are "small".
var shares = []struct {
	kind  string
	count int
}{{"denied", 200}, {"client-reset", 40}, {"origin-reset", 40}, {"large", 8}, {"slow-reader", 4}, {"stall", 8}, {"bad-name", 8}}

func kindOf(serial int) string {
	place := serial * 379 % 1000 // spreads each kind over the run
	for _, share := range shares {
		if place -= share.count; place < 0 {
			return share.kind
		}
	}
	return "small"
}

func plan(kind string, to target, random *rand.Rand) transfer {
	size := 2 + random.Intn(4096)
	if kind == "large" || kind == "slow-reader" {
		size *= 512
	} else if kind == "client-reset" || kind == "origin-reset" {
		size *= 16
	}
	t := transfer{door: doors[random.Intn(len(doors))], to: to, payload: noise[random.Intn(len(noise)-size):][:size],
		asHTTP: random.Intn(4) == 0, originCut: size, clientCut: size}
	switch {
	case kind == "denied" && t.door == "capture":
		t.to.host = deniedAddress
	case kind == "denied":
		t.to.host = fmt.Sprintf("denied%d.test", random.Intn(4))
	case kind == "bad-name":
		t.to.host = fmt.Sprintf("%s%d.ok.test", os.Getenv("BAD_NAMES"), random.Intn(4))
	case kind == "client-reset":
		t.clientCut = size / 2
	case kind == "origin-reset":
		t.originCut = size / 2
	case kind == "slow-reader":
		t.pause = 10 * time.Millisecond
	}
	return t
}

// Half a handshake, held until the proxy gives it up or the other connections are done.
func stall(door string, done <-chan struct{}) error {
	conn, err := dialProxy()
	if err != nil {
		return err
	}
	defer conn.Close()
	io.WriteString(conn, map[string]string{"connect": "CONNECT web", "socks5": "\x05\x01\x00\x05", "http": "GET http://"}[door])
	select {
	case <-done:
		return nil
	case <-time.After(12 * time.Second):
		_, err = io.Copy(io.Discard, conn.in)
		return err
	}
}

func outcomeOf(err error) string {
	var status refusal
	switch {
	case err == nil:
		return "ok"
	case errors.As(err, &status), err == errWrongByte, err == errShort:
		return err.Error()
	case isTimeout(err):
		return "hung"
	}
	return "broken"
}

type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(kind, door string, err error) {
	t.Lock()
	defer t.Unlock()
	t.counts[kind+"/"+door+"/"+outcomeOf(err)]++
}

func mix(to target, connections int) {
	outcomes := tally{counts: map[string]int{}}
	random := rand.New(rand.NewSource(int64(connections)))
	slots := make(chan struct{}, workers)
	done := make(chan struct{})
	var all sync.WaitGroup
	for serial := 0; serial < connections; serial++ {
		kind := kindOf(serial)
		t := plan(kind, to, random)
		all.Add(1)
		slots <- struct{}{}
		go func() {
			defer all.Done()
			if kind == "stall" || kind == "bad-name" {
				<-slots // these only wait
			} else {
				defer func() { <-slots }()
			}
			if kind == "stall" {
				outcomes.add(kind, t.door, stall(t.door, done))
			} else {
				outcomes.add(kind, t.door, t.run())
			}
		}()
	}
	close(done)
	all.Wait()
	must(json.NewEncoder(os.Stdout).Encode(outcomes.counts))
}
