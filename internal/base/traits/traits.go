// Package traits reads the options by which the schema describes each kind of
// event and its fields. events/schema/coppice/v1/traits.proto defines them.
package traits

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

func option[T any](field protoreflect.FieldDescriptor, extension protoreflect.ExtensionType) T {
	value, _ := proto.GetExtension(field.Options(), extension).(T)
	return value
}

// Of returns the traits of a field of Event's body, or nil if it has none.
func Of(kind protoreflect.FieldDescriptor) *Traits { return option[*Traits](kind, E_Traits) }

// HeldBy returns what a field holds.
func HeldBy(field protoreflect.FieldDescriptor) Holds_Value {
	return option[Holds_Value](field, E_Holds)
}

// IsNeeded reports whether a batch must give a field.
func IsNeeded(field protoreflect.FieldDescriptor) bool { return option[bool](field, E_Needed) }

// IsLogged reports whether only the service may fill a field in.
func IsLogged(field protoreflect.FieldDescriptor) bool { return option[bool](field, E_Logged) }

// ScopeIfSet returns the scope that a field gives its event, if it gives one.
func ScopeIfSet(field protoreflect.FieldDescriptor) Scope_Value {
	return option[Scope_Value](field, E_ScopeIfSet)
}
