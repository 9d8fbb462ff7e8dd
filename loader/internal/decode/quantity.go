package decode

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The library would work out any power of ten, however long that takes.
const (
	maxQuantityLength = 64
	maxExponent       = 30
)

// Quantity parses an amount of a resource, which must fit 64 bits: as millicores for cpu.
func Quantity(name corev1.ResourceName, text string) (resource.Quantity, error) {
	refuse := func(why string) (resource.Quantity, error) {
		return resource.Quantity{}, &ValueError{strings.TrimSpace(fmt.Sprintf("%.64s %.64q %s", name, text, why))}
	}
	if len(text) > maxQuantityLength {
		return refuse(fmt.Sprintf("is over the limit of %d characters", maxQuantityLength))
	}
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		// A number that is out of range comes back as the nearest in range, and any other text as 0.
		if exponent, _ := strconv.Atoi(text[e+1:]); exponent > maxExponent || exponent < -maxExponent {
			return refuse(fmt.Sprintf("has an exponent over the limit of %d", maxExponent))
		}
	}
	quantity, err := resource.ParseQuantity(text)
	most := float64(math.MaxInt64)
	if name == corev1.ResourceCPU {
		most /= 1000
	}
	switch {
	case err != nil:
		return refuse("is not a quantity such as 250m, 2 or 512Mi")
	case quantity.Sign() < 0:
		return refuse("is negative")
	case quantity.AsApproximateFloat64() > most:
		return refuse("is too large to count")
	}
	return quantity, nil
}

func quantityOf(name corev1.ResourceName, value jsontext.Value) (resource.Quantity, error) {
	switch value.Kind() {
	case 'n':
		return resource.Quantity{}, nil
	case '{', '[':
		return resource.Quantity{}, &ValueError{fmt.Sprintf("%.64s is not a quantity such as 250m, 2 or 512Mi", name)}
	}
	return Quantity(name, strings.TrimSpace(strings.Trim(string(value), `"`)))
}

func unmarshalQuantity(text []byte, quantity *resource.Quantity) (err error) {
	*quantity, err = quantityOf("", text)
	return err
}

func unmarshalResources(decoder *jsontext.Decoder, list *corev1.ResourceList) error {
	*list = nil
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '{' {
		return errors.New("not a mapping")
	}
	var refusal error
	for decoder.PeekKind() != '}' {
		if token, err = decoder.ReadToken(); err != nil {
			return err
		}
		name := corev1.ResourceName(token.String())
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name], err = quantityOf(name, value)
		refusal = cmp.Or(refusal, err)
	}
	_, err = decoder.ReadToken()
	return cmp.Or(err, refusal)
}
