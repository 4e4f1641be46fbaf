package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

type target struct {
	host string
	port int
}

func (to target) String() string {
	return fmt.Sprintf("%s:%d", to.host, to.port)
}

type peer struct {
	*net.TCPConn
	in *bufio.Reader
}

// A refusal is an HTTP status, or the SOCKS reply that stands for one.
type refusal int

func (status refusal) Error() string {
	return fmt.Sprint(int(status))
}

const patience = time.Minute // until a wait counts as a hang

var doors = []string{"connect", "socks5", "http", "capture"}

func dial(address string) (*peer, error) {
	conn, err := net.DialTimeout("tcp4", address, patience)
	if err != nil {
		return nil, err
	}
	conn.SetDeadline(time.Now().Add(patience))
	return &peer{conn.(*net.TCPConn), bufio.NewReader(conn)}, nil
}

func dialProxy() (*peer, error) {
	return dial(strings.TrimPrefix(os.Getenv("http_proxy"), "http://"))
}

func readResponse(from *peer) (*http.Response, error) {
	response, err := http.ReadResponse(from.in, nil)
	if err == nil && response.StatusCode != http.StatusOK {
		err = refusal(response.StatusCode)
	}
	return response, err
}

func askSocks(proxy *peer, to target) error {
	request := append([]byte{5, 1, 0, 5, 1, 0, 3, byte(len(to.host))}, to.host...)
	proxy.Write(append(request, byte(to.port>>8), byte(to.port)))
	var replies [12]byte
	if _, err := io.ReadFull(proxy.in, replies[:]); err != nil || replies[3] == 0 {
		return err
	}
	return map[byte]refusal{1: 503, 2: 403, 4: 502, 5: 502, 6: 504}[replies[3]]
}

func open(door string, to target) (*peer, error) {
	if door == "capture" {
		return dial(to.String())
	}
	proxy, err := dialProxy()
	if err != nil {
		return nil, err
	}
	if door == "socks5" {
		err = askSocks(proxy, to)
	} else if door == "connect" {
		fmt.Fprintf(proxy, "CONNECT %s HTTP/1.1\r\n\r\n", to)
		_, err = readResponse(proxy)
	}
	if err != nil {
		proxy.Close()
	}
	return proxy, err
}

func isTimeout(err error) bool {
	var failure net.Error
	return errors.As(err, &failure) && failure.Timeout()
}
