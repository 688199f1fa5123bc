package container

// #include "init.h"
import "C"

import (
	"bytes"
	"encoding/binary"
	"net"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// This compiles only while the two agree.
var _ [C.SBW_MAX_COMMANDS]struct{} = [api.MaxWorkspaceCommands]struct{}{}

const initReady = C.SBW_READY

// event is a struct sbw_event.
type event struct{ Kind, Value int32 }

const (
	eventStarted     = C.SBW_STARTED
	eventRefused     = C.SBW_REFUSED
	eventEnded       = C.SBW_ENDED
	eventMounted     = C.SBW_MOUNTED
	eventNoDirectory = C.SBW_NO_DIRECTORY
	eventNoExec      = C.SBW_NO_EXEC
)

const kindCommand, kindFirst, kindCopy = C.SBW_COMMAND, C.SBW_FIRST, C.SBW_COPY

func receiveEvent(events *net.UnixConn) (event, error) {
	var e event
	data := make([]byte, C.sizeof_struct_sbw_event)
	n, files, _, err := wire.Receive(events, data, 0)
	helper.CloseAll(files...)
	if err == nil {
		_, err = binary.Decode(data[:n], binary.NativeEndian, &e)
	}
	return e, err
}

// order is what init needs to start a command.
type order struct {
	id                      uint64
	kind, uid, capabilities uint32
	setID, terminal         bool
	filter                  []byte
	dir                     string
	argv, env               []string
	stdio                   [3]*os.File
	events                  *os.File
	// cgroups is the result of limits.Group.CommandEntry.
	cgroups []*os.File
}

func (o order) send(control *net.UnixConn) error {
	text := bytes.NewBuffer(slices.Clone(o.filter))
	for _, s := range slices.Concat([]string{o.dir}, o.argv, o.env) {
		// Init counts the strings by their ends.
		if strings.ContainsRune(s, 0) {
			return refuse(api.CodeInvalidRequest, "an argument, variable or directory holds a NUL byte")
		}
		text.WriteString(s + "\x00")
	}
	request := C.struct_sbw_request{
		id: C.uint64_t(o.id), kind: C.uint32_t(o.kind), uid: C.uint32_t(o.uid), capabilities: C.uint32_t(o.capabilities),
		filter_bytes: C.uint32_t(len(o.filter)), text_bytes: C.uint32_t(text.Len()),
		arguments: C.uint32_t(len(o.argv)), variables: C.uint32_t(len(o.env)),
	}
	if o.setID {
		request.set_id = 1
	}
	if o.terminal {
		request.terminal = 1
	}
	file, err := boxapi.MemoryFile(text.Bytes()) // It can be larger than a socket's message.
	if err != nil {
		return err
	}
	defer helper.CloseAll(file)
	_, err = wire.Send(control, requestBytes(&request), o.stdio[0], o.stdio[1], o.stdio[2], file, o.events, o.cgroups[0], o.cgroups[1])
	return err
}

func sendSignal(control *net.UnixConn, id uint64, signal unix.Signal) error {
	_, err := wire.Send(control, requestBytes(&C.struct_sbw_request{id: C.uint64_t(id), signal: C.uint32_t(signal)}))
	return err
}

func requestBytes(r *C.struct_sbw_request) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(r)), C.sizeof_struct_sbw_request)
}
