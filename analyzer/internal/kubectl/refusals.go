package kubectl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// refusalError is kubectl's or the API server's own message.
type refusalError string

func (r refusalError) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusalError(fmt.Sprintf(format, args...)) }

// serverError is a refusal that each command words in its own way.
type serverError struct{ reason, message string }

func (e *serverError) Error() string { return "Error from server (" + e.reason + "): " + e.message }

func alreadyExists(o *object) error {
	return &serverError{"AlreadyExists", fmt.Sprintf("%s %q already exists", o.kind.plural(), o.name)}
}

// invalidError is a failed validation.
type invalidError struct {
	object  *object
	reasons []string
}

func (e *invalidError) Error() string {
	text := e.reasons[0]
	if len(e.reasons) > 1 {
		text = "\n* " + strings.Join(e.reasons, "\n* ")
	}
	return fmt.Sprintf("The %s %q is invalid: %s", e.object.kind.name, e.object.name, text)
}

func invalid(o *object, reasons ...string) error { return &invalidError{o, reasons} }

func invalidFields(o *object, errs field.ErrorList) error {
	var reasons []string
	for _, err := range errs {
		reasons = append(reasons, err.Error())
	}
	// Labels are checked in map order.
	slices.Sort(reasons)
	return invalid(o, slices.Compact(reasons)...)
}

// reworded puts a command's own words before the API server's refusal, as some commands do.
func reworded(lead string, err error) error {
	if refusal, ok := errors.AsType[*serverError](err); ok {
		return refusef("error: %s %s", lead, refusal.message)
	}
	if refusal, ok := errors.AsType[*invalidError](err); ok {
		o := refusal.object
		return refusef("error: %s %s %q is invalid: %s", lead, o.kind.inGroup(o.kind.name), o.name, aggregate(refusal.reasons))
	}
	return err
}
