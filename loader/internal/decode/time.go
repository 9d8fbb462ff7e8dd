package decode

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// parseTime reads a JSON string or null. It also takes a time as Python saves it, with a space before the hour.
func parseTime(value []byte) (t time.Time, err error) {
	if err = t.UnmarshalJSON(value); err == nil {
		return t, nil
	}
	text := strings.Replace(string(value), " ", "T", 1)
	if t, err = time.Parse(`"`+time.RFC3339+`"`, text); err == nil {
		return t, nil
	}
	return time.Parse(`"2006-01-02T15:04:05Z0700"`, text)
}

// unmarshalTime stands in for the type's own method, which starts a second JSON decoder.
func unmarshalTime(value []byte, t *metav1.Time) (err error) {
	if t.Time, err = parseTime(value); !t.IsZero() {
		t.Time = t.Local()
	}
	return err
}
