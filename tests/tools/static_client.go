// Fetches a URL with Go's own resolver and no proxy, from a statically linked program.
package main

import (
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	response, err := (&http.Client{Transport: &http.Transport{}}).Get(os.Args[1])
	if err == nil {
		_, err = io.Copy(os.Stdout, response.Body)
	}
	if err != nil {
		log.Fatal(err)
	}
}
