package casebook

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/thymus-ops/thymus/internal/patrol/govern"
)

// A Token lets its bearer use the console.
type Token struct {
	Name    string `json:"name"`
	Created Mark   `json:"created"`
	grant
}

// A grant is stored. The secret has 130 random bits, so its digest gives nothing away.
type grant struct {
	Digest   string `json:"sha256"`
	ReadOnly bool   `json:"read_only"`
}

func digestOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// Actor is its bearer's name in the ledger.
func (t *Token) Actor() string { return "token:" + t.Name }

// Bearer returns the token that has a secret, or nil.
func (s *State) Bearer(secret string) *Token {
	digest := digestOf(secret)
	return lastOf(s.Tokens, func(t *Token) bool { return t.Digest == digest })
}

func (s *State) token(name string) *Token {
	return lastOf(s.Tokens, func(t *Token) bool { return strings.EqualFold(t.Name, name) })
}

// A bound on the length here would cost every command milliseconds, to compile.
var tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]*$`)

// CreateToken returns the secret, which is kept nowhere.
func (b *Book) CreateToken(ctx context.Context, name string, readOnly bool, by Word) (secret string, err error) {
	if !tokenName.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return "", fmt.Errorf("%.80q cannot name a token; use up to 64 letters, digits and . _ @ -", name)
	}
	secret = "thymus_" + strings.ToLower(rand.Text())
	return secret, b.decide(ctx, func(s *State) ([]govern.Entry, error) {
		if t := s.token(name); t != nil {
			return nil, fmt.Errorf("the token %s exists; revoke it first, or choose another name", t.Name)
		}
		return []govern.Entry{Entry(TokenCreated, name, by, grant{digestOf(secret), readOnly})}, nil
	})
}

// RevokeToken takes effect with the next request.
func (b *Book) RevokeToken(ctx context.Context, name string, by Word) error {
	return b.decide(ctx, func(s *State) ([]govern.Entry, error) {
		t := s.token(name)
		if t == nil {
			return nil, fmt.Errorf("no token is named %.80q; see: thymus token list", name)
		}
		return []govern.Entry{Entry(TokenRevoked, t.Name, by, nil)}, nil
	})
}
