package render

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPageLoadsNothingAndNeedsNoScript(t *testing.T) {
	out := rendered(t, HTML, auditDocument(60), Options{})
	ids, tiles, charts := map[string]bool{}, 0, 0
	var links []string
	for _, node := range pageElements(t, out) {
		if node.Data == "svg" {
			charts++
		}
		for _, attribute := range node.Attr {
			switch attribute.Key {
			case "id":
				ids["#"+attribute.Val] = true
			case "href", "src":
				links = append(links, attribute.Val)
			case "title":
				tiles++
			}
		}
	}
	for _, link := range links {
		if !ids[link] {
			t.Errorf("%s is not a place on the page", link)
		}
	}
	if rows := len(readPage(t, out)); rows != 66 || tiles != 60 || charts != 2 || len(links) != 3 {
		t.Errorf("got %d rows, %d tiles, %d charts and %d links; want 66, 60, 2 and 3", rows, tiles, charts, len(links))
	}
}

// visitorScript uses the page as a reader would, and notes what is visible after each step.
const visitorScript = `addEventListener("load", () => {
  const seen = [];
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.getClientRects().length);
  const look = (step) => {
    const names = visible("tbody tr").map((row) => row.cells[0].textContent.split(".")[0].replace("ip-10-0-0-", ""));
    seen.push([step + ":", names.length, "rows from", names.slice(0, 3), "columns", visible("th").length, "total", visible("tfoot").length,
      document.querySelector(".status span").textContent].join(" ").trim());
  };
  const press = (text) => visible("button, label").find((e) => e.textContent.trim() === text).click();
  const type = (value) => Object.assign(visible("input[type=search]")[0], { value }).dispatchEvent(new Event("input"));
  look("opened");
  press("Show all"); look("unfolded");
  press("Memory free"); look("ascending");
  press("Memory free"); look("descending");
  press("Memory free"); look("restored");
  press("Node"); press("Node"); look("by name");
  type("DISABLED west-1b"); look("filtered");
  type("<b>"); look("no match");
  type(""); press("All columns"); look("cleared");
  document.body.appendChild(document.createElement("output")).textContent = seen.join("\n");
});`

func TestPageSortsAndFiltersInABrowser(t *testing.T) {
	browser := ""
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			browser = path
		}
	}
	if browser == "" {
		t.Skip("neither Chromium nor Chrome is installed")
	}
	page := strings.NewReplacer("script-src ", "script-src "+scriptSource(visitorScript)+" ", "</body>", "<script>"+visitorScript+"</script></body>").
		Replace(rendered(t, HTML, documentOf(nodeTable(30)), Options{}))
	folder := t.TempDir()
	path := filepath.Join(folder, "page.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+folder, "--dump-dom", "file://"+path).Output()
	if err != nil {
		t.Fatalf("%s: %v", browser, err)
	}
	var got []string
	for _, node := range pageElements(t, string(dom)) {
		if node.Data == "output" {
			got = strings.Split(textOf(node), "\n")
		}
	}
	want := []string{
		"opened: 25 rows from 0,1,2 columns 7 total 1 Showing the first 25 of 30 rows.",
		"unfolded: 30 rows from 0,1,2 columns 7 total 1",
		// 512 MiB comes before 1 GiB and 1.5 GiB.
		"ascending: 30 rows from 0,13,26 columns 7 total 1",
		"descending: 30 rows from 21,8,29 columns 7 total 1",
		"restored: 30 rows from 0,1,2 columns 7 total 1",
		"by name: 30 rows from 29,28,27 columns 7 total 1",
		"filtered: 2 rows from 22,1 columns 7 total 0 2 of 30 rows match “disabled west-1b”.",
		"no match: 0 rows from  columns 7 total 0 0 of 30 rows match “<b>”.",
		"cleared: 30 rows from 29,28,27 columns 8 total 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("what the reader sees (-want +got):\n%s", diff)
	}
}
