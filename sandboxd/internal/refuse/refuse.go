// Package refuse builds the errors with which the daemon turns a request down.
//
//	return refuse.Invalid(refuse.Index("argv", i), "must not be empty")
//	return refuse.Below("problem", checkLimits(limits)) // limits.cpu_ms becomes problem.limits.cpu_ms
//
// The message of a refusal that has a field is "field: reason".
package refuse

import (
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// Request refuses a request in which no one field is at fault.
func Request(code api.ErrorCode, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Field refuses a request because of one field.
func Field(code api.ErrorCode, field, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// Invalid is Field with the code invalid_request.
func Invalid(field, format string, args ...any) *api.Error {
	return Field(api.CodeInvalidRequest, field, format, args...)
}

// TooLarge is Field with the code too_large.
func TooLarge(field, format string, args ...any) *api.Error {
	return Field(api.CodeTooLarge, field, format, args...)
}

// Reason returns a refusal's message without its field.
func Reason(refusal *api.Error) string {
	return strings.TrimPrefix(refusal.Message, refusal.Field+": ")
}

// Move returns a refusal with the same code and reason for another field. Nil stays nil.
func Move(field string, refusal *api.Error) *api.Error {
	if refusal == nil {
		return nil
	}
	return Field(refusal.Code, field, "%s", Reason(refusal))
}

// Below moves a refusal about a part of a request below the field that holds that part. Nil stays nil.
func Below(parent string, refusal *api.Error) *api.Error {
	if refusal == nil {
		return nil
	}
	return Move(Join(parent, refusal.Field), refusal)
}

// Join names a member of an object. Either name may be empty.
func Join(parent, member string) string {
	if parent == "" || member == "" {
		return parent + member
	}
	return parent + "." + member
}

// Index names an element of an array.
func Index(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }

// Key names an entry of a map. It quotes and cuts key, which the client chose.
func Key(field, key string) string { return fmt.Sprintf("%s[%.80q]", field, key) }
