package importer_test

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/coppice/coppice/internal/app/cli/importer"
)

// A general CSV reader or byte-order-mark detector refuses or misreads each of these.
func TestTablesThatLibrariesMisread(t *testing.T) {
	for name, text := range map[string]string{
		"padding after quotes":  "x,y,z,mesh\n1200.5,-2,0,\"Chêne\" \n3,4.25,5,\"Pine\"\n",
		"padding before quotes": "n,x,y,z,mesh\n \"a,b\",1200.5,-2,0,Chêne\n\u200b\"c,d\",3,4.25,5,Pine\n",
		"an empty tabbed cell":  "x\tn\ty\tz\tmesh\n1200.5\t\t-2\t0\t \"Chêne\"\n3\t\t4.25\t5\tPine\n",
		"UTF-32, big-endian":    encode(t, utf32.UTF32(utf32.BigEndian, utf32.UseBOM), cleanTable),
		"UTF-16, big-endian and without a mark": encode(
			t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), cleanTable),
	} {
		t.Run(name, func(t *testing.T) {
			design, err := importer.Design(file("t.csv", text), importer.Options{})
			wantMessage(t, design, err, cleanDesign)
		})
	}
}
