package events

import "fmt"

// Codes of final errors: nothing was stored.
const (
	Invalid        = "Invalid"
	TooLarge       = "TooLarge"
	NotFound       = "NotFound"
	IdReused       = "IdReused" //nolint:revive // Spelled as on the wire.
	TooOld         = "TooOld"
	StaleEpoch     = "StaleEpoch"
	StaleSession   = "StaleSession"
	DesignMismatch = "DesignMismatch"
	Forbidden      = "Forbidden"
	// Conflict refuses an atomic batch, one of whose events would have been left out.
	Conflict = "Conflict"
)

// Codes of retryable errors: a batch may have been stored, so it is sent again with the same id.
const (
	Unavailable = "Unavailable"
	Overloaded  = "Overloaded"
	Building    = "Building"
)

// Errorf returns an Error that is retryable if its code is.
func Errorf(code, format string, args ...any) *Error {
	retryable := code == Unavailable || code == Overloaded || code == Building
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Retryable: &retryable}
}

// Error makes a failure from the service a Go error.
func (x *Error) Error() string {
	return x.GetCode() + ": " + x.GetMessage()
}
