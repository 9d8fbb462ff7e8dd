package decode

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"headroom/loader/internal/scan"
)

// decisiveFields change an answer, and are often indented to the wrong level.
var decisiveFields = []string{
	"resources", "requests", "limits", "replicas", "nodeSelector", "nodeName", "affinity", "nodeAffinity", "podAffinity",
	"podAntiAffinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "runtimeClassName", "hostNetwork",
	"initContainers", "containers", "volumes", "volumeClaimTemplates",
}

// checkSpelling fails where a manifest has a field that Kubernetes does not know, and that looks like one
// that is read: passing over it would silently change the answer. Any other unknown field may be a newer one.
func checkSpelling(text []byte, t reflect.Type, rule *scan.Rule) error {
	var tree any
	if err := json.Unmarshal(text, &tree, lenient); err != nil {
		return nil //nolint:nilerr // decoding reports it, if it is in a field that is read
	}
	return findMisspelt(tree, t, rule, nil)
}

func findMisspelt(tree any, t reflect.Type, rule *scan.Rule, path []string) error {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	switch tree := tree.(type) {
	case []any:
		for i, element := range tree {
			if err := findMisspelt(element, t, rule, append(path, strconv.Itoa(i))); err != nil {
				return err
			}
		}
	case map[string]any:
		if t.Kind() != reflect.Struct {
			return nil
		}
		known := jsonFields(t)
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			var err error
			if fieldType, ok := known[key]; !ok && tree[key] != nil {
				err = suspect(key, known, rule, append(path, key))
			} else if ok && rule.Below(key) != nil {
				err = findMisspelt(tree[key], fieldType, rule.Below(key), append(path, key))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func suspect(key string, known map[string]reflect.Type, rule *scan.Rule, path []string) error {
	for _, name := range slices.Sorted(maps.Keys(known)) {
		if rule.Below(name) != nil && isSlipOf(strings.ToLower(key), strings.ToLower(name)) {
			return fmt.Errorf("%s is not a field, but %s is", strings.Join(path, "."), name)
		}
	}
	if slices.Contains(decisiveFields, key) {
		return fmt.Errorf("%s is not a field at that level: check its indentation", strings.Join(path, "."))
	}
	return nil
}

// isSlipOf reports whether two words differ by no more than one letter added, lost or changed, or two swapped.
func isSlipOf(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		} else if field.Anonymous && field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, jsonFields(field.Type))
		}
	}
	return fields
}
