package access

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/internal/base/files"
)

// The files that Init writes.
const (
	FileName        = "access.yaml"
	CertificateName = "coppice.crt"
	keyName         = "coppice.key"
	NATSName        = "nats.conf"
)

const certificateYears = 2

// Init fills a folder with an access file that has a user of each role, a self-signed
// certificate for some hosts, and the matching configuration of NATS. It replaces nothing.
func Init(dir string, worlds, hosts []string) error {
	f := &File{Format: format, TLS: &TLS{CertificateName, keyName}}
	for _, role := range []Role{Shard, Support, Analytics, Compactor, Admin, Ingest} {
		f.Users = append(f.Users, &User{Name: string(role), Role: role, Secret: rand.Text()})
	}
	f.Users[0].Worlds = worlds
	text, err := yaml.Marshal(f)
	certificate, key, certificateErr := selfSigned(hosts)
	whole, pathErr := filepath.Abs(dir)
	if err := errors.Join(err, certificateErr, pathErr, f.Users[0].check(), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	f.TLS = &TLS{filepath.Join(whole, CertificateName), filepath.Join(whole, keyName)}
	contents := map[string][]byte{FileName: text, CertificateName: certificate, keyName: key, NATSName: f.NATSConfig()}
	for name := range contents {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, and its secrets may be in use; name a new folder", filepath.Join(dir, name))
		}
	}
	for name, data := range contents {
		err = errors.Join(err, files.Write(filepath.Join(dir, name), 0o600, false, func(file *os.File) error {
			_, err := file.Write(data)
			return err
		}))
	}
	return err
}

// ShareWith lets a group read what Init has written, and everyone the certificate, which is no secret.
func ShareWith(dir string, groupID int) error {
	modes := map[string]fs.FileMode{".": 0o755, CertificateName: 0o644, FileName: 0o640, keyName: 0o640, NATSName: 0o640}
	for name, mode := range modes {
		path := filepath.Join(dir, name)
		if err := os.Chown(path, -1, groupID); err != nil {
			return err
		}
		if err := os.Chmod(path, mode); err != nil {
			return err
		}
	}
	return nil
}

func selfSigned(hosts []string) (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Coppice"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(certificateYears, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	for _, host := range append([]string{"localhost", "127.0.0.1", "::1"}, hosts...) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	if certificate, err = x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private); err != nil {
		return nil, nil, err
	}
	key, err = x509.MarshalPKCS8PrivateKey(private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), err
}
