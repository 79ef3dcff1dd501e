package rows

import (
	"math"
	"strconv"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// usualDetail is [rest] without reflection, for nearly all that is about one instance. It gives up on anything else.
func usualDetail(body codec.Message) (text string, ok bool) {
	var room [160]byte
	o := object{text: room[:0]}
	switch e := body.(type) {
	case *events.InstanceRemoved:
		o.unusual = e.Uid != "" || e.Backdated || e.Was != nil
		o = o.key(e.Nth, e.Added, e.Id, e.Origin).optional("removed_at", e.RemovedAt)
	case *events.InstanceAdded:
		o.unusual = e.Uid != "" || e.Animation != nil || len(e.Values) > 0
		o = o.key(e.Nth, false, e.Id, e.Origin).looks(e.Rotation, e.Scale, e.Custom)
	case *events.InstanceChanged:
		o.unusual = e.Uid != "" || e.Animation != nil || e.ToNth != 0 || e.Revived ||
			len(e.To)+len(e.Values)+len(e.AsDesigned)+len(e.Expect)+len(e.Add) > 0
		o = o.key(e.Nth, e.Added, e.Id, e.Origin).looks(e.Rotation, e.Scale, e.Custom).optional("changed_at", e.ChangedAt)
	case *events.UndoneChange:
		o.unusual = e.Uid != "" || e.Was != nil
		o = o.key(e.Nth, e.Added, e.Id, e.Origin).seq("undoes", e.Undoes)
	default:
		return "", false
	}
	if o.unusual || len(o.text) == 0 {
		return "", !o.unusual
	}
	o.text[0] = '{'
	return string(append(o.text, '}')), true
}

// object is the fields of a JSON object, each after a comma. Like a slice, it is passed by value and so stays on the stack.
type object struct {
	text []byte
	// unusual is set if the text may not be what reflection gives.
	unusual bool
}

func (o object) field(name string) object {
	o.text = append(o.text, `,"`...)
	o.text = append(o.text, name...)
	o.text = append(o.text, `":`...)
	return o
}

func (o object) key(nth uint32, added bool, id *int32, origin uint64) object {
	if nth != 0 {
		o.text = strconv.AppendUint(o.field("nth").text, uint64(nth), 10)
	}
	if added {
		o = o.field("added")
		o.text = append(o.text, "true"...)
	}
	if id != nil {
		o.text = strconv.AppendInt(o.field("id").text, int64(*id), 10)
	}
	return o.seq("origin", origin)
}

func (o object) seq(name string, seq uint64) object {
	if seq != 0 {
		o = o.field(name)
		o.text = append(o.text, '"')
		o.text = append(strconv.AppendUint(o.text, seq, 10), '"')
	}
	return o
}

func (o object) optional(name string, v *float64) object {
	if v == nil {
		return o
	}
	return o.field(name).number(*v, 64)
}

func (o object) looks(rotation, scale, custom []float32) object {
	return o.list("rotation", rotation).list("scale", scale).list("custom", custom)
}

func (o object) list(name string, values []float32) object {
	if len(values) == 0 {
		return o
	}
	o = o.field(name)
	separator := byte('[')
	for _, v := range values {
		o.text = append(o.text, separator)
		o = o.number(float64(v), 32)
		separator = ','
	}
	o.text = append(o.text, ']')
	return o
}

// number keeps well within the sizes that are written without an exponent.
func (o object) number(v float64, bits int) object {
	size := math.Abs(v)
	isPlain := size == 0 || 1e-5 <= size && size <= 1e20
	o.unusual = o.unusual || !isPlain
	o.text = strconv.AppendFloat(o.text, v, 'f', -1, bits)
	return o
}
