package document

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// structField is a field of a struct as its json tag describes it.
type structField struct {
	name                string
	index               []int
	omitEmpty, omitZero bool
}

// knownFields caches fieldsOf by type.
var knownFields sync.Map

// fieldsOf lists a struct's fields in order. Those of an embedded struct count as its own, unless it hides them.
func fieldsOf(t reflect.Type) []structField {
	if known, ok := knownFields.Load(t); ok {
		return known.([]structField)
	}
	all := declaredFields(t, nil)
	fields := slices.DeleteFunc(slices.Clone(all), func(f structField) bool {
		hides := func(other structField) bool { return other.name == f.name && len(other.index) < len(f.index) }
		return slices.ContainsFunc(all, hides)
	})
	knownFields.Store(t, fields)
	return fields
}

func declaredFields(t reflect.Type, parent []int) []structField {
	var fields []structField
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, index := options[0], slices.Concat(parent, f.Index)
		switch {
		case tag == "-":
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			fields = append(fields, declaredFields(f.Type, index)...)
		case f.IsExported():
			fields = append(fields, structField{
				name:      cmp.Or(name, f.Name),
				index:     index,
				omitEmpty: slices.Contains(options[1:], "omitempty"),
				omitZero:  slices.Contains(options[1:], "omitzero"),
			})
		}
	}
	return fields
}

// omits reports whether the tag leaves the value out, by the rules of encoding/json.
func (f structField) omits(v reflect.Value) bool {
	return f.omitEmpty && isEmpty(v) || f.omitZero && isZero(v)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		return false
	default:
		return v.IsZero()
	}
}

func isZero(v reflect.Value) bool {
	custom, ok := v.Interface().(interface{ IsZero() bool })
	return v.IsZero() || ok && custom.IsZero()
}

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}
