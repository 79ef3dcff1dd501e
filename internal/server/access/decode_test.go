package access

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const oneShard = `format: 1
users:
  - name: a
    role: shard
    secret: 0123456789abcdef
    worlds: [w]
    control: true
`

func readText(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), FileName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestAnErrorNamesWhatCannotBeSeen(t *testing.T) {
	for _, test := range []struct{ clean, typed, want string }{
		{"    role", "\trole", ":4:1: this line is indented with a tab"},
		{"  - name", "\t- name", ":3:1: this line is indented with a tab"},
		{"secret: ", "secret:\u00a0", ":5:12: this is a no-break space"},
		{"    worlds", "\xa0   worlds", ":6:1: this is a no-break space"},
		{"format: 1", `format: "1"`, ":1: format is a number in quotes"},
		{"true", "'true'", ":7: the value of control is in quotes"},
		{"role", "roll", ":4: this is not as an access file has it"},
	} {
		_, err := readText(t, strings.Replace(oneShard, test.clean, test.typed, 1))
		if err == nil || !strings.Contains(err.Error(), FileName+test.want) {
			t.Errorf("with %q: got %v, want %s", test.typed, err, test.want)
		}
	}
}

func TestAFileFromNotepadIsRead(t *testing.T) {
	f, err := readText(t, "\ufeff"+strings.ReplaceAll(oneShard, "\n", "\r\n"))
	if err != nil || f.WithSecret("0123456789abcdef") == nil {
		t.Errorf("got %v and %v", f, err)
	}
}
