package api

// ErrorCode is the stable, machine-readable part of an Error.
type ErrorCode string

// The error codes, each with its HTTP status.
const (
	CodeInvalidRequest   ErrorCode = "invalid_request"    // 400
	CodeForbidden        ErrorCode = "forbidden"          // 403
	CodeNotFound         ErrorCode = "not_found"          // 404; also an unknown file id in a request
	CodeMethodNotAllowed ErrorCode = "method_not_allowed" // 405
	CodeInUse            ErrorCode = "in_use"             // 409
	CodeTooLarge         ErrorCode = "too_large"          // 413
	CodeQueueFull        ErrorCode = "queue_full"         // 429
	CodeQuotaExceeded    ErrorCode = "quota_exceeded"     // 429; waiting does not help, freeing something does
	CodeInternal         ErrorCode = "internal_error"     // 500
	CodeUnavailable      ErrorCode = "unavailable"        // 503
	CodeDiskFull         ErrorCode = "disk_full"          // 507
)

// Error is the daemon's refusal of a request.
type Error struct {
	Code ErrorCode `json:"code"`
	// Message names the cause, and begins with Field if that is set.
	Message string `json:"message"`
	// Field is the path of the request field at fault, such as "limits.cpu_ms".
	Field string `json:"field,omitempty"`
	// RetryAfter, if set, is how long to wait before trying again. The Retry-After
	// header has the same in whole seconds.
	RetryAfter Duration `json:"retry_after_ms,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// ErrorReply is the body of every 4xx and 5xx response.
type ErrorReply struct {
	Error *Error `json:"error"`
}
