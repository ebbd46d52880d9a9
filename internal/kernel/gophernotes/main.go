//go:build gophernotes

// This file replaces the main.go of gophernotes when the kernel is built. What it uses without declaring is theirs.
package main

import (
	_ "embed"
	"encoding/json/v2"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/cosmos72/gomacro/imports"
	"github.com/go-zeromq/zmq4"

	"github.com/crlkit/lab/internal/kernel"
)

const (
	Version         = "0.7.5"
	ProtocolVersion = kernel.ProtocolVersion
)

//go:embed docs.json
var docs []byte

// serverLog reaches Jupyter's own log, where the standard one reaches the notebook.
var serverLog = log.New(os.Stderr, "crlkit kernel: ", 0)

func main() {
	if err := serve(os.Args[1:]); err != nil {
		serverLog.Fatal(err)
	}
}

func serve(args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("Jupyter starts this program, with a connection file")
	}
	file, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	var connection ConnectionInfo
	if err := json.Unmarshal(file, &connection); err != nil {
		return err
	}
	sockets, err := prepareSockets(connection)
	if err != nil {
		return err
	}
	display.Name = "display"
	delete(display.Proxies, "JSONer") // it does not match its interface
	imports.Packages["display"] = display
	k, err := kernel.New(kernel.Host{
		Docs:     docs,
		Rich:     rich,
		Complete: func(code string) string { status, _ := checkComplete(code, nil); return status },
	})
	if err != nil {
		return err
	}
	go echo(sockets.HBSocket.Socket)
	go watch(k)
	k.Serve(requests(sockets, sockets.ShellSocket), requests(sockets, sockets.ControlSocket))
	time.Sleep(20 * time.Millisecond) // the sockets send from queues of their own
	return nil
}

func rich(value any) (kernel.Object, bool) {
	if !(*Kernel).canAutoRender(nil, value, nil) {
		return nil, false
	}
	return Auto(value).Data, true
}

// echo answers heartbeats. Receiving fails whenever a front end leaves, which is no reason to stop.
func echo(socket zmq4.Socket) {
	for {
		if ping, err := socket.Recv(); err == nil {
			socket.Send(ping)
		}
	}
}

// watch passes interrupt signals on, and ends a kernel whose Jupyter has died.
func watch(k *kernel.Kernel) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt)
	parent, tick := os.Getppid(), time.Tick(time.Second)
	for {
		select {
		case <-signals:
			k.Interrupt()
		case <-tick:
			if os.Getenv("JPY_PARENT_PID") != "" && os.Getppid() != parent {
				os.Exit(1)
			}
		}
	}
}

// requests decodes the correctly signed messages on a socket.
func requests(sockets SocketGroup, socket Socket) <-chan kernel.Request {
	sockets.ShellSocket = socket // where a receipt replies
	queue := make(chan kernel.Request)
	report := func(err error) {
		if err != nil {
			serverLog.Print(err)
		}
	}
	receive := func() {
		defer func() {
			if cause := recover(); cause != nil {
				serverLog.Print("malformed message: ", cause)
			}
		}()
		wire, err := socket.Socket.Recv()
		if err != nil {
			return
		}
		message, identities, err := WireMsgToComposedMsg(wire.Frames, sockets.Key)
		if err != nil {
			report(err)
			return
		}
		receipt := &msgReceipt{message, identities, sockets}
		content, _ := message.Content.(kernel.Object)
		queue <- kernel.Request{
			Type:    message.Header.MsgType,
			Content: content,
			Reply:   func(kind string, content kernel.Object) { report(receipt.Reply(kind, content)) },
			Publish: func(kind string, content kernel.Object) { report(receipt.Publish(kind, content)) },
		}
	}
	go func() {
		for {
			receive()
		}
	}()
	return queue
}
