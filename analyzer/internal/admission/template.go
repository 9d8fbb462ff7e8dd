package admission

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// ValidateTemplate is the check of a workload's pod template, which the API server makes before any pod exists.
func ValidateTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: *template.Spec.DeepCopy()}
	setDefaults(pod)
	errs := validate(pod)
	for _, err := range errs {
		if strings.HasPrefix(err.Field, "spec") {
			err.Field = path.String() + "." + err.Field
		}
	}
	return errs
}
