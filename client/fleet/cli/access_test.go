//go:build fleet

package cli

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// admitted runs status with these variables and flags.
func admitted(t *testing.T, env []string, flags ...string) {
	t.Helper()
	contains(t, run(t, 1, slices.Concat(env, []string{"status"}, flags)...), "no worker is ready")
}

// refused expects even the commands that wait out an outage to fail, and to keep secrets.
func refused(t *testing.T, why string, flags ...string) {
	t.Helper()
	for _, command := range [][]string{{"status"}, {"status", "--watch"}, {"worker"}} {
		output := run(t, 2, append(command, flags...)...)
		if contains(t, output, why); strings.Contains(output, "secret") {
			t.Errorf("%q shows a secret: %s", command, output)
		}
	}
}

func newKey(t *testing.T, kind nkeys.PrefixByte) (pair nkeys.KeyPair, public, seed string) {
	pair, err := nkeys.CreatePair(kind)
	must(t, err)
	public, err = pair.PublicKey()
	must(t, err)
	raw, err := pair.Seed()
	must(t, err)
	return pair, public, string(raw)
}

func TestPasswordsAndNKeys(t *testing.T) {
	t.Parallel()
	_, public, seed := newKey(t, nkeys.PrefixByteUser)
	_, _, other := newKey(t, nkeys.PrefixByteUser)
	_, url := startNATS(t, fmt.Sprintf(`authorization { users: [{user: judge, password: "secret/1"}, {nkey: %s}] }`, public))
	as := func(user string) string { return strings.Replace(url, "//", "//"+user+"@", 1) }
	key := write(t, t.TempDir(), "key", seed)

	admitted(t, nil, "--nats", as("judge:secret%2F1"))
	admitted(t, []string{"NATS_USER=judge", "NATS_PASSWORD=secret/1"}, "--nats", url)
	admitted(t, []string{"NATS_NKEY=" + key}, "--nats", url)
	admitted(t, []string{"NATS_CREDS=absent"}, "--nats", url, "--nkey", key)
	refused(t, "Authorization Violation; check --creds", "--nats", as("judge:secret2"))
	refused(t, "Authorization Violation", "--nats", url, "--nkey", write(t, t.TempDir(), "key", other))
	if log := start(t, ctl(t, "worker", "--verbose", "--nats", as("judge:secret%2F1"))).says(ready).output(); strings.Contains(log, "secret") {
		t.Errorf("the log shows the password: %s", log)
	}
}

func TestTokens(t *testing.T) {
	t.Parallel()
	_, url := startNATS(t, `authorization { token: secret }`)
	admitted(t, []string{"NATS_TOKEN=secret"}, "--nats", url)
	admitted(t, []string{"NATS_USER=secret"}, "--nats", url)
	refused(t, "Authorization Violation", "--nats", strings.Replace(url, "//", "//secret2@", 1))
}

func TestCredentialsFiles(t *testing.T) {
	t.Parallel()
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		must(t, err)
		return token
	}
	operator, operatorID, _ := newKey(t, nkeys.PrefixByteOperator)
	_, systemID, _ := newKey(t, nkeys.PrefixByteAccount)
	account, accountID, _ := newKey(t, nkeys.PrefixByteAccount)
	_, userID, seed := newKey(t, nkeys.PrefixByteUser)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = jwt.NoLimit, jwt.NoLimit
	_, url := startNATS(t, fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %[2]s: %q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator), systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator)))
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), []byte(seed))
	must(t, err)
	admitted(t, nil, "--nats", url, "--creds", write(t, t.TempDir(), "creds", string(creds)))
	refused(t, "Authorization Violation", "--nats", url)
}

// selfSigned returns the files of a certificate for loopback, which is its own authority.
func selfSigned(t *testing.T, name string) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour),
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	dir := t.TempDir()
	return write(t, dir, "cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))),
		write(t, dir, "key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	const advice = "check --tlsca"
	ca, serverKey := selfSigned(t, "server")
	cert, key := selfSigned(t, "judge")
	otherCert, otherKey := selfSigned(t, "judge")
	config := fmt.Sprintf("tls { cert_file: %q, key_file: %q, ca_file: %q, verify: true", ca, serverKey, cert)
	_, url := startNATS(t, config+" }")
	admitted(t, []string{"NATS_CA=" + ca, "NATS_CERT=" + cert, "NATS_KEY=" + key}, "--nats", url)
	refused(t, "unknown authority", "--nats", url, "--tlsca", otherCert, "--tlscert", cert, "--tlskey", key)
	refused(t, advice, "--nats", url, "--tlsca", ca, "--tlscert", otherCert, "--tlskey", otherKey)
	refused(t, advice, "--nats", url, "--tlsca", ca)
	refused(t, advice, "--nats", url, "--tlsca", ca, "--tlscert", cert, "--tlskey", key, "--tlsfirst")

	_, url = startNATS(t, config+", handshake_first: true }")
	start(t, ctl(t, "worker", "--nats", url, "--tlsca", ca, "--tlscert", cert, "--tlskey", key, "--tlsfirst")).says(ready)

	_, url = startNATS(t, "")
	refused(t, "secure connection not available", "--nats", url, "--tlsca", ca)
}
