package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand"
	"net"
	"syscall"
	"time"
)

// Each connection sends its own stretch of this, so bytes of another one are noticed.
var noise = func() []byte {
	made := make([]byte, 8<<20)
	rand.New(rand.NewSource(1)).Read(made)
	return made
}()

var (
	errWrongByte = errors.New("wrong byte")
	errShort     = errors.New("ended early")
)

// A transfer sends bytes to the origin and checks what comes back.
type transfer struct {
	door      string
	to        target
	payload   []byte
	asHTTP    bool
	originCut int // the origin resets after this many bytes
	clientCut int // and the client after this many
	pause     time.Duration
}

func (t transfer) send(conn *peer) error {
	var head bytes.Buffer
	if t.door == "http" || t.asHTTP {
		prefix := map[string]string{"http": "http://" + t.to.String()}[t.door]
		fmt.Fprintf(&head, "POST %s/%d HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n", prefix, t.originCut, t.to, len(t.payload))
	} else {
		binary.Write(&head, binary.BigEndian, order{Length: int64(len(t.payload)), Cut: int64(t.originCut)})
	}
	_, err := (&net.Buffers{head.Bytes(), t.payload}).WriteTo(conn.TCPConn)
	return err
}

func (t transfer) check(echoed io.Reader) error {
	piece := make([]byte, 1+len(t.payload)/32+2048)
	for got := 0; got <= t.clientCut; time.Sleep(t.pause) {
		count, err := echoed.Read(piece)
		if !bytes.HasPrefix(t.payload[got:], piece[:count]) {
			return errWrongByte
		}
		got += count
		if err == io.EOF && got < len(t.payload) {
			return errShort
		} else if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t transfer) run() error {
	conn, err := open(t.door, t.to)
	if err != nil {
		return err
	}
	if t.clientCut < len(t.payload) {
		conn.SetLinger(0)
	}
	sent := make(chan error)
	go func() { sent <- t.send(conn) }()
	err = t.receive(conn)
	conn.Close()
	// A reset is reported once. If the write got it, the read saw a plain end.
	if failure := <-sent; err == errShort && errors.Is(failure, syscall.ECONNRESET) {
		return failure
	}
	return err
}

func (t transfer) receive(conn *peer) error {
	if t.door != "http" && !t.asHTTP {
		return t.check(conn.in)
	}
	response, err := readResponse(conn)
	if err != nil {
		return err
	}
	return t.check(response.Body)
}
