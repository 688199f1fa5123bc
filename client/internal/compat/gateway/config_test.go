package gateway

import (
	"reflect"
	"strings"
	"testing"
)

const (
	aliceToken = "[[token]]\ntenant = 'alice'\nsecret = '" + testToken + "'\n"
	python     = "[[language]]\nid = 'python'\njudge0_ids = [92]\n"
)

func TestAFileSavedOnWindowsReadsTheSame(t *testing.T) {
	want := File{Tokens: []Token{{Tenant: "alice", Secret: testToken, Share: 2}}, Languages: []Naming{{ID: "python", Judge0IDs: []int{92}}}}
	text := aliceToken + "share = 2\n" + python
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		if got, err := ParseFile([]byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", saved, got, err)
		}
	}
}

func TestABadFileIsRefusedWithoutItsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		aliceToken + "shares = 1":                           `line 4: there is no key "token.shares"`,
		aliceToken + "share = -1":                           "token 1: share",
		aliceToken + "src_dirs = ['tests']":                 "absolute",
		aliceToken + aliceToken:                             "the secret or the tenant of another",
		"[[token]]\nsecret = '" + testToken:                 "line 2",
		"[[token]]\nsecret = '" + testToken + "'":           "needs a tenant",
		"[[token]]\ntenant = 'a'\nsecret = 'short'":         "at least 16",
		python + python:                                     "language 2: judge0_ids: 92",
		"[[language]]\nid = 'c'\nimage = 'no spaces, here'": "language 1: image",
	} {
		cfg := Defaults()
		var err error
		if cfg.File, err = ParseFile([]byte(text)); err == nil {
			_, err = NewCore(cfg, nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testToken) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
