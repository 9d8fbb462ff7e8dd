package render

import (
	"archive/zip"
	"encoding/xml"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// workbookParts unpacks a workbook, and checks that each part is well-formed XML.
func workbookParts(t *testing.T, data string) map[string]string {
	t.Helper()
	archive, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	parts := map[string]string{}
	for _, entry := range archive.File {
		part, err := fs.ReadFile(archive, entry.Name)
		if err == nil {
			err = xml.Unmarshal(part, new(struct{}))
		}
		if err != nil {
			t.Fatalf("%s: %v", entry.Name, err)
		}
		parts[entry.Name] = string(part)
	}
	return parts
}

func TestWorkbookFeatures(t *testing.T) {
	data := rendered(t, XLSX, auditDocument(5), Options{})
	if diff := cmp.Diff([]string{"Summary", "Resources", "Findings", "Nodes", "Waits", "Chart data"}, openWorkbook(t, data).GetSheetList()); diff != "" {
		t.Errorf("sheets (-want +got):\n%s", diff)
	}
	parts := workbookParts(t, data)
	for name, wants := range map[string][]string{
		"xl/worksheets/sheet1.xml": {`location="&#39;Nodes&#39;!A1"`, "<drawing "},
		"xl/worksheets/sheet4.xml": {`state="frozen"`, `<autoFilter ref="$A$1:$H$6"`, `sqref="E2:E6"`, "<dataBar", `fitToPage="true"`, "<v>-0.25</v>"},
		"xl/workbook.xml":          {"_xlnm.Print_Titles"},
		"xl/charts/chart1.xml":     {`"stacked"`, "!$B$2:$B$4"},
	} {
		for _, want := range wants {
			if !strings.Contains(parts[name], want) {
				t.Errorf("%s lacks %s", name, want)
			}
		}
	}
}

func TestLongTablesContinueOnAnotherSheet(t *testing.T) {
	twoRowSheets := func(w io.Writer, doc *Document, _ Options) error { return writeWorkbook(w, doc, 2) }
	file := openWorkbook(t, rendered(t, twoRowSheets, documentOf(nodeTable(3)), Options{}))
	got := map[string][]string{}
	for _, sheet := range file.GetSheetList()[1:] {
		columns, _ := file.GetCols(sheet)
		for _, name := range columns[0] {
			got[sheet] = append(got[sheet], strings.TrimSuffix(name, ".eu-west-1.compute.internal"))
		}
	}
	want := map[string][]string{"Nodes": {"Node", "ip-10-0-0-0", "ip-10-0-0-1"}, "Nodes (2)": {"Node", "ip-10-0-0-2", "", "Total"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("first columns (-want +got):\n%s", diff)
	}
}

func TestSheetName(t *testing.T) {
	for title, want := range map[string]string{
		"":                        "Table",
		"summary":                 "summary (2)",
		"By example.com/gpu: [a]": "By example.com gpu (a)",
		"Workloads that lose every replica at once": "Workloads that lose every",
		strings.Repeat("𝐚", 20):                     strings.Repeat("𝐚", 15),
	} {
		if got := sheetName(title, []string{summarySheet}); got != want {
			t.Errorf("sheetName(%q) = %q, want %q", title, got, want)
		}
	}
}
