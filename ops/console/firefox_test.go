//go:build browser

package console_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// firefox is a headless one, driven over WebDriver BiDi. An exception in the page fails the test.
type firefox struct {
	t       testing.TB
	socket  *websocket.Conn
	context string
}

type object = map[string]any

// offline keeps Firefox from looking up any name, and so from calling home.
const offline = `user_pref("network.dns.disabled", true);`

func startFirefox(t testing.TB) browser {
	t.Helper()
	profile := t.TempDir()
	must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(offline), 0o600))
	const origin = "http://127.0.0.1"
	cmd := exec.Command(lookFor(t, "COPPICE_FIREFOX", "firefox-esr"),
		"--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "--remote-allow-origins", origin)
	cmd.Env = append(os.Environ(), "TZ=Europe/Berlin", "HOME="+profile)
	log, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()          // It may have ended already.
		_, _ = io.Copy(io.Discard, log) // Its children hold the log open for as long as they use the profile.
		_ = cmd.Wait()
	})
	var address string
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "BiDi listening on ")
	}
	f := &firefox{t: t}
	f.socket, err = websocket.Dial(address+"/session", "", origin)
	must(t, err)
	f.do("session.new", object{"capabilities": object{}})
	f.do("session.subscribe", object{"events": []string{"log.entryAdded"}})
	var tab struct{ Context string }
	must(t, json.Unmarshal(f.do("browsingContext.create", object{"type": "tab"}), &tab))
	f.context = tab.Context
	f.do("browsingContext.setViewport", object{"context": f.context, "viewport": object{"width": 1440, "height": 900}})
	return f
}

func (f *firefox) try(method string, params object) (json.RawMessage, error) {
	must(f.t, f.socket.SetDeadline(time.Now().Add(servicetest.Patience)))
	must(f.t, websocket.JSON.Send(f.socket, object{"id": 1, "method": method, "params": params}))
	for {
		var answer struct {
			Type, Message string
			Result        json.RawMessage
			Params        struct{ Type, Text string }
		}
		must(f.t, websocket.JSON.Receive(f.socket, &answer))
		switch {
		case answer.Type == "success":
			return answer.Result, nil
		case answer.Type == "error":
			return nil, fmt.Errorf("%s: %s", method, answer.Message)
		case answer.Params.Type == "javascript":
			f.t.Errorf("in the page: %s", answer.Params.Text)
		}
	}
}

func (f *firefox) do(method string, params object) json.RawMessage {
	f.t.Helper()
	result, err := f.try(method, params)
	must(f.t, err)
	return result
}

func (f *firefox) navigate(url string) {
	f.do("browsingContext.navigate", object{"context": f.context, "url": url, "wait": "complete"})
}

func (f *firefox) evaluate(script string) (json.RawMessage, error) {
	result, err := f.try("script.evaluate", object{
		"expression": "Promise.resolve(" + script + ").then(JSON.stringify)", "target": object{"context": f.context}, "awaitPromise": true,
	})
	if err != nil {
		return nil, err
	}
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails *struct{ Text string }
	}
	if err = json.Unmarshal(result, &outcome); outcome.ExceptionDetails != nil {
		err = fmt.Errorf("the script threw %s", outcome.ExceptionDetails.Text)
	}
	return json.RawMessage(outcome.Result.Value), err
}

func (f *firefox) perform(device string, actions ...object) {
	f.do("input.performActions", object{"context": f.context, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefox) keys(text string) {
	const enter = "\uE006"
	var actions []object
	for _, key := range strings.ReplaceAll(text, "\r", enter) {
		actions = append(actions, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.perform("key", actions...)
}

func (f *firefox) click(x, y float64) { f.drag(x, y, x, y) }

func (f *firefox) drag(x, y, toX, toY float64) {
	moveTo := func(x, y float64) object { return object{"type": "pointerMove", "x": int(x), "y": int(y)} }
	f.perform("pointer", moveTo(x, y), object{"type": "pointerDown", "button": 0}, moveTo(toX, toY), object{"type": "pointerUp", "button": 0})
}
