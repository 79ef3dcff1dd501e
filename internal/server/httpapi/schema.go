package httpapi

import "google.golang.org/protobuf/reflect/protoreflect"

// schema is a JSON Schema, as far as protobuf's JSON needs one.
type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
}

// schemas holds the messages met so far, by name.
type schemas map[string]*schema

func (all schemas) ofMessage(m protoreflect.MessageDescriptor) *schema {
	switch m.FullName() {
	case "google.protobuf.Timestamp":
		return &schema{Type: "string", Format: "date-time"}
	case "google.protobuf.Value":
		return &schema{Description: "A number, a text or a boolean; null deletes it"}
	}
	name := string(m.Name())
	if all[name] == nil {
		object := &schema{Type: "object", Properties: map[string]*schema{}}
		all[name] = object // Before its fields, which may lead back to it.
		for i := range m.Fields().Len() {
			field := m.Fields().Get(i)
			object.Properties[string(field.Name())] = all.ofField(field)
			if choice := field.ContainingOneof(); choice != nil && !choice.IsSynthetic() {
				if object.Description == "" {
					object.Description = "Has at most one of:"
				}
				object.Description += " " + string(field.Name())
			}
		}
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

func (all schemas) ofField(field protoreflect.FieldDescriptor) *schema {
	switch {
	case field.IsMap():
		return &schema{Type: "object", Values: all.ofValue(field.MapValue())}
	case field.IsList():
		return &schema{Type: "array", Items: all.ofValue(field)}
	default:
		return all.ofValue(field)
	}
}

func (all schemas) ofValue(field protoreflect.FieldDescriptor) *schema {
	switch kind := field.Kind(); kind {
	case protoreflect.MessageKind:
		return all.ofMessage(field.Message())
	case protoreflect.EnumKind:
		choices := &schema{Type: "string"}
		for i := range field.Enum().Values().Len() {
			choices.Enum = append(choices.Enum, string(field.Enum().Values().Get(i).Name()))
		}
		return choices
	case protoreflect.BoolKind:
		return &schema{Type: "boolean"}
	case protoreflect.StringKind:
		return &schema{Type: "string"}
	case protoreflect.BytesKind:
		return &schema{Type: "string", Format: "byte"}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return &schema{Type: "number", Format: kind.String()}
	case protoreflect.Int64Kind, protoreflect.Uint64Kind:
		return &schema{Type: "string", Format: kind.String()}
	default:
		return &schema{Type: "integer", Format: kind.String()}
	}
}
