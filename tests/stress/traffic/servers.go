package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
)

// An order opens a tunnel that is not HTTP. The origin echoes Length bytes, or resets after Cut.
type order struct {
	Zero        byte
	Length, Cut int64
}

func serve(port string, handle func(*peer)) {
	listener, err := net.Listen("tcp", ":"+port)
	must(err)
	for {
		conn, err := listener.Accept()
		must(err)
		go func() {
			defer conn.Close()
			handle(&peer{conn.(*net.TCPConn), bufio.NewReader(conn)})
		}()
	}
}

func readOrder(client *peer) (wanted order, err error) {
	if first, _ := client.in.Peek(1); len(first) == 0 || first[0] == 0 {
		err = binary.Read(client.in, binary.BigEndian, &wanted)
		return wanted, err
	}
	request, err := http.ReadRequest(client.in)
	if err == nil {
		wanted = order{Length: request.ContentLength, Cut: int64(number(request.URL.Path[1:]))}
		fmt.Fprintf(client, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\nConnection: close\r\n\r\n", wanted.Length)
	}
	return wanted, err
}

// The origin closes first, so that TIME_WAIT uses up none of the proxy's ports.
func echo(client *peer) {
	if wanted, err := readOrder(client); err == nil {
		io.CopyN(client, client.in, wanted.Cut)
		if wanted.Cut < wanted.Length {
			client.SetLinger(0)
		}
	}
}

func dyingParent(connections int) func(*peer) {
	var served int64
	return func(client *peer) {
		if atomic.AddInt64(&served, 1) > int64(connections) {
			syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		// It plays the origin too. A request in absolute form needs nothing more.
		if method, _ := client.in.Peek(4); string(method) == "CONN" {
			http.ReadRequest(client.in)
			io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		}
		echo(client)
	}
}
