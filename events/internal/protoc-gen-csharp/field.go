package main

import (
	"fmt"

	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// handWritten names the structs that stand for some messages. The reader and the writer have a method of each name.
var handWritten = map[protoreflect.FullName]string{
	"google.protobuf.Value":     "Value",
	"google.protobuf.Timestamp": "DateTime",
	"coppice.v1.Instance":       "Instance",
}

// vectors names the structs that stand for lists of a fixed length, by the field's kind and name.
var vectors = map[string]string{
	"double at":               "Vec3",
	"double to":               "Vec3",
	"double center":           "Vec3",
	"double extent":           "Vec3",
	"double min":              "Vec3",
	"double max":              "Vec3",
	"double velocity":         "Vec3",
	"double angular_velocity": "Vec3",
	"float rotation":          "Quat",
	"float scale":             "Scale3",
}

// deferred is the message of which a state may hold millions. Its lists stay encoded until they are read.
const deferred = "coppice.v1.InstanceState"

// element says how one value is held and coded.
type element struct {
	typ  string
	wire protowire.Type
	// read is the expression that reads one.
	read string
	// method is the writer's, and cast goes before its argument.
	method, cast string
	// zero is the default, if a value has one, and differs tests %s against it.
	zero, differs string
}

func scalar(typ, method string, wire protowire.Type) element {
	return element{typ: typ, wire: wire, read: "reader." + method + "()", method: method, differs: "%s != default"}
}

var scalars = map[protoreflect.Kind]element{
	protoreflect.BoolKind:   scalar("bool", "Bool", protowire.VarintType),
	protoreflect.Int32Kind:  scalar("int", "Int32", protowire.VarintType),
	protoreflect.Int64Kind:  scalar("long", "Int64", protowire.VarintType),
	protoreflect.Uint32Kind: scalar("uint", "UInt32", protowire.VarintType),
	protoreflect.Uint64Kind: scalar("ulong", "UInt64", protowire.VarintType),
	protoreflect.FloatKind:  scalar("float", "Float", protowire.Fixed32Type),
	protoreflect.DoubleKind: scalar("double", "Double", protowire.Fixed64Type),
	protoreflect.StringKind: {
		typ: "string", wire: protowire.BytesType, read: "reader.String()", method: "String",
		zero: `""`, differs: "!string.IsNullOrEmpty(%s)",
	},
	protoreflect.BytesKind: arrayOf("byte", "Bytes"),
}

func arrayOf(typ, method string) element {
	e := scalar(typ+"[]", method, protowire.BytesType)
	e.zero = "Array.Empty<" + typ + ">()"
	e.differs = "%s is { Length: > 0 }"
	return e
}

func elementOf(field *protogen.Field) (element, error) {
	switch {
	case field.Enum != nil:
		name := string(field.Enum.Desc.Parent().Name())
		e := scalar(name, "Int32", protowire.VarintType)
		e.read = "(" + name + ")" + e.read
		e.cast = "(int)"
		return e, nil
	case field.Message == nil:
		e, known := scalars[field.Desc.Kind()]
		if !known {
			return e, fmt.Errorf("%s has the type %s; add that to scalars", field.Desc.Name(), field.Desc.Kind())
		}
		return e, nil
	case handWritten[field.Message.Desc.FullName()] != "":
		name := handWritten[field.Message.Desc.FullName()]
		return scalar(name, name, protowire.BytesType), nil
	default:
		name := string(field.Message.Desc.Name())
		e := scalar(name, "Message", protowire.BytesType)
		e.read = "reader.Message(new " + name + "())"
		return e, nil
	}
}

// property is the C# of one field.
type property struct {
	*protogen.Field
	name         string
	declarations []string
	// isSet is an expression, and read and write are statements.
	isSet, read, write string
	tag                uint64
}

func propertyOf(field *protogen.Field) (property, error) {
	p := property{Field: field, name: pascal(field.Desc.Name())}
	if p.name == string(field.Parent.Desc.Name()) { // C# keeps a class's own name for its constructors.
		p.name += "Name"
	}
	if field.Desc.IsMap() {
		err := p.asMap()
		return p, err
	}
	e, err := elementOf(field)
	vector := vectors[field.Desc.Kind().String()+" "+string(field.Desc.Name())]
	switch {
	case field.Desc.IsList() && vector != "":
		p.asOptional(scalar(vector, vector, protowire.BytesType))
	case field.Desc.IsPacked() && field.Enum == nil:
		p.asPlain(arrayOf(e.typ, e.method+"s"))
		p.read = fmt.Sprintf("%s = reader.%ss(%[1]s);", p.name, e.method)
	case field.Desc.IsList() && field.Message != nil && field.Message.Desc.FullName() == deferred:
		p.asDeferred(e)
	case field.Desc.IsList():
		p.asList(e)
	case field.Oneof != nil && !field.Oneof.Desc.IsSynthetic():
		p.asChoice(e)
	case field.Desc.HasPresence():
		p.asOptional(e)
	default:
		p.asPlain(e)
	}
	return p, err
}

func (p *property) declare(format string, args ...any) {
	p.declarations = append(p.declarations, fmt.Sprintf(format, args...))
}

func (p *property) setTag(wire protowire.Type) { p.tag = protowire.EncodeTag(p.Desc.Number(), wire) }

func (p *property) writing(e element, value string) string {
	return fmt.Sprintf("writer.%s(%d, %s%s);", e.method, p.Desc.Number(), e.cast, value)
}

// backing is the name of the private field, or of a local variable, for the property.
func (p *property) backing() string { return "_" + p.Desc.JSONName() }

func (p *property) asPlain(e element) {
	initial := ""
	if e.zero != "" {
		initial = " = " + e.zero + ";"
	}
	p.declare("public %s %s { get; set; }%s", e.typ, p.name, initial)
	p.setTag(e.wire)
	p.isSet = fmt.Sprintf(e.differs, p.name)
	p.read = p.name + " = " + e.read + ";"
	p.write = "if (" + p.isSet + ") " + p.writing(e, p.name)
}

func (p *property) asOptional(e element) {
	p.declare("public %s? %s { get; set; }", e.typ, p.name)
	p.setTag(e.wire)
	p.isSet = p.name + " != null"
	p.read = p.name + " = " + e.read + ";"
	p.write = fmt.Sprintf("if (%s is { } %s) %s", p.name, p.backing(), p.writing(e, p.backing()))
}

// asChoice leaves the writing to the message, which has one statement for all the choices.
func (p *property) asChoice(e element) {
	kind := kindsOf(p.Parent) + "." + p.name
	p.declare("public %s? %s", e.typ, p.name)
	p.declare("{")
	p.declare("    get => Kind == %s ? (%s?)_choice : null;", kind, e.typ)
	p.declare("    set => Choose(%s, value);", kind)
	p.declare("}")
	p.setTag(e.wire)
	p.isSet = "Kind == " + kind
	p.read = p.name + " = " + e.read + ";"
}

// declareLazy declares a collection that takes no memory until it is used.
func (p *property) declareLazy(typ string) {
	p.declare("public %s %s => %s ??= new %[1]s();", typ, p.name, p.backing())
	p.declare("private %s? %s;", typ, p.backing())
	p.setTag(protowire.BytesType)
	p.isSet = p.backing() + " is { Count: > 0 }"
}

func (p *property) asList(e element) {
	p.declareLazy("List<" + e.typ + ">")
	p.read = fmt.Sprintf("%s.Add(%s);", p.name, e.read)
	p.write = fmt.Sprintf("if (%s != null) foreach (var item in %[1]s) %s", p.backing(), p.writing(e, "item"))
	if p.Enum != nil {
		p.read = fmt.Sprintf("foreach (int item in reader.Int32s(Array.Empty<int>())) %s.Add((%s)item);", p.name, e.typ)
		numbers := p.backing() + ".ConvertAll(item => (int)item).ToArray()"
		p.write = fmt.Sprintf("if (%s) writer.Int32s(%d, %s);", p.isSet, p.Desc.Number(), numbers)
	}
}

func (p *property) asDeferred(e element) {
	p.declareLazy(e.typ + "List")
	p.read = p.name + ".Add(reader.Delimited());"
	p.write = fmt.Sprintf("%s?.Write(writer, %d);", p.backing(), p.Desc.Number())
}

func (p *property) asMap() error {
	value, err := elementOf(p.Message.Fields[1])
	p.declareLazy("Dictionary<string, " + value.typ + ">")
	p.read = fmt.Sprintf("reader.Entry(%s);", p.name)
	p.write = fmt.Sprintf("if (%s) writer.Map(%d, %s);", p.isSet, p.Desc.Number(), p.backing())
	return err
}
