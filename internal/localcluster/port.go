package localcluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

var givenPorts sync.Map

// FreePort returns a loopback port that is free now and that this process has
// not been given before. It is below the range the kernel assigns from, so no
// outgoing connection takes it before, or between two runs of, its server.
func FreePort() (int, error) {
	var err error
	for range 200 {
		port := 20000 + rand.IntN(12000)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free port on 127.0.0.1: %w", err)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
