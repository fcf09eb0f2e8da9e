package rpc

import (
	"errors"
	"io/fs"
	"strings"
)

var (
	// ErrUnreachable means that no address gave an answer as the active server. The error wraps
	// each address's own failure, such as a *net.DNSError.
	ErrUnreachable = errors.New("unreachable")
	// ErrOutcomeUnknown comes with ErrUnreachable from CallOnce if the server may have acted.
	ErrOutcomeUnknown = errors.New("the request was sent, and may have taken effect")
	// ErrMalformed is a reply that breaks the protocol, as from a port that serves something else.
	ErrMalformed = errors.New("malformed Hadoop RPC reply")
	// ErrUnsupported is a server that demands a login or a protection which this client lacks.
	ErrUnsupported = errors.New("unsupported Hadoop security setting")
)

// RemoteError is an exception thrown by the server. With errors.Is it matches fs.ErrPermission,
// fs.ErrNotExist and fs.ErrExist where Java's class means the same.
type RemoteError struct {
	// Class is the full name of the Java class.
	Class string
	// Message is the exception's message, without the stack trace.
	Message string
}

// Exception returns the class's simple name, such as "SafeModeException" or "InvalidToken".
func (e *RemoteError) Exception() string { return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] }

func (e *RemoteError) Error() string { return e.Exception() + ": " + e.Message }

// Is implements the matching of errors.Is.
func (e *RemoteError) Is(target error) bool {
	switch e.Exception() {
	case "AccessControlException", "AuthorizationException", "InvalidToken", "SaslException":
		// A cluster with Kerberos refuses a simple login in these words.
		return target == fs.ErrPermission || target == ErrUnsupported && strings.Contains(e.Message, "authentication is not enabled")
	case "FileNotFoundException":
		return target == fs.ErrNotExist
	case "FileAlreadyExistsException":
		return target == fs.ErrExist
	}
	return false
}

// Exception returns the simple class name of the RemoteError in err's chain, or "".
func Exception(err error) string {
	if remote, ok := errors.AsType[*RemoteError](err); ok {
		return remote.Exception()
	}
	return ""
}

func newRemoteError(class, text string) *RemoteError {
	message, _, _ := strings.Cut(text, "\n\tat ")
	return &RemoteError{Class: class, Message: strings.TrimSpace(strings.TrimPrefix(message, class+": "))}
}
