// The soak's traffic: both of its ends, and a parent proxy that dies.
//
//	traffic origin PORT
//	traffic parent PORT CONNECTIONS      is killed amid traffic, after that many
//	traffic mix HOST PORT CONNECTIONS    prints how often each kind of connection had each outcome
//	traffic flood HOST PORT              ends once a quiet tunnel has made progress beside a flood
//
// Names that cannot be looked up start with $BAD_NAMES.
package main

import (
	"log"
	"os"
	"strconv"
)

func number(text string) int {
	value, err := strconv.Atoi(text)
	must(err)
	return value
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	switch words := os.Args[1:]; words[0] {
	case "origin":
		serve(words[1], echo)
	case "parent":
		serve(words[1], dyingParent(number(words[2])))
	case "mix":
		mix(target{words[1], number(words[2])}, number(words[3]))
	case "flood":
		flood(target{words[1], number(words[2])})
	default:
		log.Fatal("unknown role")
	}
}
