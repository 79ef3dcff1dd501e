// Package s3test runs a real S3 server on loopback, for the tests behind the build tag s3. It needs rclone.
package s3test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var listening = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

// Start serves an empty bucket until the test ends, and points the AWS variables at it. It returns a place in that
// bucket, and the folder in which the server keeps the place's files.
func Start(t *testing.T) (place, dir string) {
	t.Helper()
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, "backups"), 0o700); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "rclone", "serve", "s3", root, "--addr", "127.0.0.1:0",
		"--auth-key", "key,secret", "--config", "", "--cache-dir", t.TempDir())
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatalf("%v; install rclone, as .ci/run does", err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		if url := listening.FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			Point(t, url)
			return "s3://backups/coppice", filepath.Join(root, "backups", "coppice")
		}
		t.Log(lines.Text())
	}
	t.Fatal("rclone did not start")
	return "", ""
}

// Point sets the AWS variables for a server of the test's own, so that none of the developer's counts.
func Point(t *testing.T, url string) {
	t.Helper()
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL":            url,
		"AWS_ENDPOINT_URL_S3":         "",
		"AWS_REGION":                  "us-east-1",
		"AWS_ACCESS_KEY_ID":           "key",
		"AWS_SECRET_ACCESS_KEY":       "secret",
		"AWS_SESSION_TOKEN":           "",
		"AWS_SHARED_CREDENTIALS_FILE": absent,
		"AWS_CONFIG_FILE":             absent,
	} {
		t.Setenv(name, value)
	}
}
