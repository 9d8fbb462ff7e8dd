package render

import (
	"html"
	"io"
	"strings"
)

// HTML writes one page that loads nothing.
func HTML(w io.Writer, doc *Document, opts Options) error {
	var text strings.Builder
	if err := Terminal(&text, doc, Options{AllRows: true, Wide: true, Table: opts.Table}); err != nil {
		return err
	}
	_, err := io.WriteString(w, "<!doctype html>\n<meta charset=\"utf-8\">\n<pre>"+html.EscapeString(text.String())+"</pre>\n")
	return err
}
