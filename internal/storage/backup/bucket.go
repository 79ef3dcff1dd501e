package backup

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

const (
	// stallAfter is how long a connection may carry nothing. A slow upload takes as long as it needs.
	stallAfter = 30 * time.Second
	// requestTries is few, because the next period tries again with more.
	requestTries = 3
	// S3 takes an upload in up to 10,000 parts. One part is held in memory.
	leastPartBytes = 8 << 20
	plannedParts   = 9000
)

// bucket is a place in S3.
type bucket struct {
	client       *minio.Client
	transport    *http.Transport
	name, prefix string
}

// openBucket takes BUCKET/PREFIX, and all else from the variables that AWS's own tools read.
func openBucket(address string) (*bucket, error) {
	name, prefix, _ := strings.Cut(address, "/")
	if s3utils.CheckValidBucketName(name) != nil || strings.Contains(name, ":") {
		return nil, errors.New("s3:// must go on with a bucket's name, of 3 to 63 letters, digits, dots and hyphens; " +
			"write s3://BUCKET/PREFIX, and put any other server's URL in AWS_ENDPOINT_URL")
	}
	endpoint, err := findEndpoint()
	if err != nil {
		return nil, err
	}
	keys, err := findCredentials()
	if err != nil {
		return nil, err
	}
	transport, err := newTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      keys,
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Transport:  transport,
		MaxRetries: requestTries,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot use the S3 server %s: %w; check AWS_ENDPOINT_URL", endpoint.Host, err)
	}
	return &bucket{client: client, transport: transport, name: name, prefix: strings.Trim(prefix, "/")}, nil
}

func findEndpoint() (*url.URL, error) {
	text := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(text)
	isHTTP := err == nil && (endpoint.Scheme == "http" || endpoint.Scheme == "https")
	if !isHTTP || endpoint.Host == "" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL is not a server's URL; " +
			"give one such as https://s3.example.com:9000, with no user and no path")
	}
	return endpoint, nil
}

// findCredentials never asks a machine's metadata address, which is how most S3 clients go on when they find none.
func findCredentials() (*credentials.Credentials, error) {
	var cause error
	sources := []*credentials.Credentials{credentials.NewEnvAWS(), credentials.NewFileAWSCredentials("", "")}
	for _, keys := range sources {
		value, err := keys.GetWithContext(nil)
		if err == nil && value.AccessKeyID != "" && value.SecretAccessKey != "" {
			return keys, nil
		}
		cause = cmp.Or(err, errors.New("the profile has no keys"))
	}
	return nil, fmt.Errorf("there are no credentials for S3 (%w); set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
		"or AWS_SHARED_CREDENTIALS_FILE and AWS_PROFILE", cause)
}

func newTransport(secure bool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return impatientConn{conn}, nil
	}
	transport.IdleConnTimeout = stallAfter / 2
	bundle := os.Getenv("AWS_CA_BUNDLE")
	if !secure || bundle == "" {
		return transport, nil
	}
	text, err := os.ReadFile(bundle)
	if err != nil {
		return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
	}
	transport.TLSClientConfig.RootCAs = x509.NewCertPool()
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("AWS_CA_BUNDLE: %s has no certificate; name a PEM file", bundle)
	}
	return transport, nil
}

// impatientConn fails once nothing has moved, either way, for stallAfter.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallAfter)) // It fails only if the read does.
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(stallAfter)) // It fails only if the write does.
	return c.Conn.Write(data)
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

func (b *bucket) describe(name string) string { return "s3://" + path.Join(b.name, b.key(name)) }

func (b *bucket) close() { b.transport.CloseIdleConnections() }

func (b *bucket) put(ctx context.Context, name string, content body) error {
	size := content.bytes
	if !content.isExact {
		size = -1
	}
	_, err := b.client.PutObject(ctx, b.name, b.key(name), content.Reader, size, minio.PutObjectOptions{
		PartSize: uint64(max(leastPartBytes, content.bytes/plannedParts)),
		// Every server checks this sum, and not all of them know the signed chunks that would stand in for it.
		SendContentMd5:       true,
		DisableContentSha256: true,
	})
	return b.explain(err)
}

func (b *bucket) get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	return content, b.explain(err)
}

func (b *bucket) list(ctx context.Context, dir string) ([]listed, error) {
	prefix := strings.TrimPrefix(b.key(dir)+"/", "/")
	var found []listed
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		name := strings.Trim(strings.TrimPrefix(object.Key, prefix), "/")
		if name != "" {
			found = append(found, listed{name: name, bytes: object.Size})
		}
	}
	// A listing that is cut off just ends.
	return found, b.explain(ctx.Err())
}

func (b *bucket) remove(ctx context.Context, dir string, names []string) error {
	objects := func(yield func(minio.ObjectInfo) bool) {
		for _, name := range names {
			if !yield(minio.ObjectInfo{Key: b.key(dir + "/" + name)}) {
				return
			}
		}
	}
	results, err := b.client.RemoveObjectsWithIter(ctx, b.name, objects, minio.RemoveObjectsOptions{})
	if err != nil {
		return b.explain(err)
	}
	for result := range results {
		err = cmp.Or(err, result.Err)
	}
	return b.explain(cmp.Or(err, ctx.Err()))
}

func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	where := b.describe("") + " at " + b.client.EndpointURL().Host
	answer, isAnswer := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !isAnswer:
		return fmt.Errorf("cannot reach %s: %w; check the network, and AWS_ENDPOINT_URL", where, err)
	case answer.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", where, fs.ErrNotExist)
	case answer.Code == minio.NoSuchBucket:
		return fmt.Errorf("%s: there is no bucket %s; make it, or name another", where, b.name)
	case answer.StatusCode == http.StatusInsufficientStorage || strings.Contains(answer.Code, "Quota"):
		return fmt.Errorf("%s is full: %w; %s", where, err, remedyForFull)
	case answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s refuses access (%s): %w; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "+
			"and that they may list, get, put and delete there", where, answer.Code, err)
	default:
		return fmt.Errorf("%s answers %s: %w; check AWS_REGION, and that server's log and room",
			where, answer.Code, err)
	}
}
