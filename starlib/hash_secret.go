package starlib

import (
	"crypto/hmac"
	"encoding/hex"
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"golang.org/x/crypto/bcrypt"

	"kite/runtime"
)

const (
	// maxBcryptCost takes seconds. Each step doubles that, and no deadline can stop bcrypt.
	maxBcryptCost = 16
	// maxBcryptPassword is as many bytes as bcrypt reads.
	maxBcryptPassword = 72
)

var plainText = runtime.Shape{Form: runtime.PlainText}

var secretHashes = []*runtime.Builtin{
	{
		Name: "hmac", Doc: "Returns the HMAC of `data` in hexadecimal.",
		Params: []runtime.Param{
			dataType.Arg("key"), dataType.Arg("data"),
			runtime.OneOf("md5", "sha1", "sha256", "sha512").Default("algorithm", starlark.String("sha256")),
		},
		Effect: runtime.Pure, Returns: plainText,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			mac := hmac.New(hashAlgorithms[choice(c, "algorithm")], []byte(textArg(c, "key")))
			mac.Write([]byte(textArg(c, "data")))
			return starlark.String(hex.EncodeToString(mac.Sum(nil))), nil
		},
	},
	{
		Name: "bcrypt",
		Doc: "Returns a bcrypt hash with a new salt, or `reuse` if that is a hash of this password at this cost. " +
			"Pass the stored hash as `reuse`, or each pass rewrites what holds it.",
		Params: []runtime.Param{dataType.Arg("password")},
		Keywords: []runtime.Param{
			runtime.IntRange(bcrypt.MinCost, maxBcryptCost).Default("cost", starlark.MakeInt(bcrypt.DefaultCost)),
			runtime.String.Opt("reuse"),
		},
		Effect: runtime.Varies, Returns: plainText, Run: makeBcrypt,
	},
	{
		Name: "bcrypt_verify", Doc: "Returns whether `hashed` is a bcrypt hash of the password. Text that is no such hash is an error.",
		Params: []runtime.Param{dataType.Arg("password"), dataType.Arg("hashed")},
		Effect: runtime.Local, Returns: runtime.Plain, Run: verifyBcrypt, // too slow to be run as Pure
	},
}

func bcryptPassword(c *runtime.Call) ([]byte, error) {
	password := []byte(textArg(c, "password"))
	if len(password) > maxBcryptPassword {
		return nil, fmt.Errorf("password: longer than the %d bytes that bcrypt reads", maxBcryptPassword)
	}
	return password, nil
}

func makeBcrypt(c *runtime.Call) (starlark.Value, error) {
	password, err := bcryptPassword(c)
	if err != nil {
		return nil, err
	}
	stored := []byte(c.String("reuse"))
	cost, err := bcrypt.Cost(stored)
	if err == nil && cost == c.Int("cost") && bcrypt.CompareHashAndPassword(stored, password) == nil {
		return starlark.String(stored), nil
	}
	hashed, err := bcrypt.GenerateFromPassword(password, c.Int("cost"))
	return starlark.String(hashed), err
}

// errNotBcrypt replaces the library's errors, which quote their input. That may be a password in the wrong place.
var errNotBcrypt = errors.New("hashed: not a bcrypt hash")

func verifyBcrypt(c *runtime.Call) (starlark.Value, error) {
	password, err := bcryptPassword(c)
	if err != nil {
		return nil, err
	}
	hashed := []byte(textArg(c, "hashed"))
	cost, err := bcrypt.Cost(hashed)
	if err != nil {
		return nil, errNotBcrypt
	}
	if cost > maxBcryptCost {
		return nil, fmt.Errorf("hashed: its cost is %d, and the limit is %d", cost, maxBcryptCost)
	}
	err = bcrypt.CompareHashAndPassword(hashed, password)
	if err != nil && !errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
		return nil, errNotBcrypt
	}
	return starlark.Bool(err == nil), nil
}
